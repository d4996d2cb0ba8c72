"""Simulated cores with the scoreboard on."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Self

import simpy
from numpy.typing import ArrayLike

from hwperceptron import registers
from hwperceptron.conformance.activity import Activity
from hwperceptron.conformance.scoreboard import Scoreboard
from hwperceptron.errors import HangError, InputError
from hwperceptron.packets import Packets
from hwperceptron.simulation import Device, Statistics, Traffic
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import ALONE
from hwperceptron.values import Results, Weights

_MOST_POLLS = 1000


class CheckedDevice(Device):
    """A `Device` whose every result and register read is checked. A difference raises `MismatchError`."""

    def __init__(
        self,
        env: simpy.Environment,
        spec: CoreSpec,
        engine: str = "jit",
        weights: Weights | None = None,
        traffic: Traffic | None = None,
        *,
        scoreboard: Scoreboard | None = None,
        **options: Any,
    ) -> None:
        weights = None if weights is None else Weights.of(spec, weights.w, weights.bias)
        self.scoreboard = scoreboard or Scoreboard(spec, weights, options.get("topology", ALONE))
        super().__init__(env, spec, engine, weights, traffic, monitor=self.scoreboard, **options)

    def check_state(self) -> simpy.Process:
        """With nothing more to send: wait for the core, check its counters, and give its checked weights."""

        def check() -> Generator[simpy.Event, Any, Weights]:
            if self.spec.frozen:
                return self.scoreboard.golden.weights.copy()
            window, names = self.host.map, ("STATUS", "ERRORS", *registers.COUNTERS)
            # A read of the bias is answered once the weights are still.
            addresses = [window.bias_address(), *(window[name].address for name in names)]
            for _ in range(_MOST_POLLS):
                responses = yield self.host.access(addresses)
                if not responses["value"][1]:
                    weights = self.peek_weights()
                    self.scoreboard.check_weights(weights, self.cycle)
                    return weights
            raise HangError(f"the core hangs: STATUS still says busy in cycle {self.cycle:,}")

        return self.env.process(check())


@dataclass(frozen=True)
class Presentation:
    """One stream of exemplars through a core."""

    results: Results | None
    exemplars: int
    cycles: int  # from the first beat offered to the last result taken
    updates: int
    mistakes: int
    saturations: int
    seconds: float  # spent simulating; checking is left out
    activity: Activity


class CheckedCore:
    """A `CheckedDevice` in an environment of its own, behind calls that return when the work is done.

    The margin and the weights are set through the registers, so that they need no new circuit.
    """

    def __init__(
        self,
        spec: CoreSpec,
        engine: str = "jit",
        weights: Weights | None = None,
        traffic: Traffic | None = None,
        **options: Any,
    ) -> None:
        started = time.perf_counter()
        self.spec, self._env = spec, simpy.Environment()
        circuit = spec if spec.margin is None else spec.replace(margin=None)
        self.device = CheckedDevice(
            self._env, circuit, engine, weights if spec.frozen else None, traffic, **options
        )
        self._times = traffic.arrivals.schedule() if traffic and traffic.arrivals else None
        self._statistics: Statistics | None = None
        if not spec.frozen:
            host = self.device.host
            try:
                self._wait(
                    host.access(host.map.bias_address())
                    if spec.margin is None
                    else host.set_margin(spec.margin)
                )
                if weights is not None:
                    self.load(weights)
            except BaseException:
                self.close()
                raise
        self.build_seconds = time.perf_counter() - started - self.check_seconds

    @property
    def check_seconds(self) -> float:
        return self.device.scoreboard.seconds

    def present(self, packets: Packets, order: ArrayLike | None = None, keep: bool = True) -> Presentation:
        """Stream the packets numbered in `order`, or all, at the traffic's arrival times if it has any."""
        device, board = self.device, self.device.scoreboard
        names, seen = ("UPDATES", "MISTAKES", "SATURATIONS"), board.exemplars
        before, board.activity = [board.registers[name] for name in names], Activity()
        arrivals = None
        if self._times:
            times = self._times(len(packets) if order is None else len(order))  # type: ignore[arg-type]
            arrivals = times - times[:1] + device.cycle
        if device.traffic and self._statistics is None:
            device.restart_statistics()
        start, started = device.cycle, time.perf_counter() - board.seconds
        delivery = self._wait(device.send(packets, order, arrivals, keep))
        seconds = time.perf_counter() - board.seconds - started
        if device.traffic:
            self._statistics = device.statistics()
        counts = (board.registers[name] - old for name, old in zip(names, before, strict=True))
        exemplars, (updates, mistakes, saturations) = board.exemplars - seen, counts
        results = delivery.results if keep else None
        return Presentation(
            results, exemplars, device.cycle - start, updates, mistakes, saturations, seconds, board.activity
        )

    def weights(self) -> Weights:
        """The hardware's weights. They, its counters and its error flags are checked first."""
        weights: Weights = self._wait(self.device.check_state())
        return weights

    def load(self, weights: Weights) -> None:
        self._wait(self.device.host.load_weights(weights, held=self.device.scoreboard.golden.weights))

    def statistics(self) -> Statistics:
        """From the start of the first `present` to the end of the last."""
        if self._statistics is None:
            raise InputError(
                "there are no statistics; make the core with traffic=Traffic() and present to it"
            )
        return self._statistics

    def close(self) -> None:
        self.device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait(self, event: simpy.Event) -> Any:
        return self._env.run(event)
