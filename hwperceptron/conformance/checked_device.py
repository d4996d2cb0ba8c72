"""A device with the scoreboard as its monitor."""

import functools
from collections.abc import Generator
from typing import Any

import numpy as np
import simpy

from hwperceptron.conformance.scoreboard import Scoreboard
from hwperceptron.design import Design, Stage
from hwperceptron.errors import HangError
from hwperceptron.golden.sample import Remembered
from hwperceptron.simulation import Device, Traffic, memory_driver
from hwperceptron.spec import CoreSpec, registers
from hwperceptron.values import Exemplars, Indices, Weights

_MOST_POLLS = 1000


class CheckedDevice(Device):
    """A `Device` whose every result and register read is checked. A difference raises `MismatchError`."""

    def __init__(
        self,
        env: simpy.Environment,
        spec: CoreSpec | Design,
        engine: str = "jit",
        weights: Weights | None = None,
        traffic: Traffic | None = None,
        *,
        topology: tuple[Stage, ...] = (),
        scoreboard: Scoreboard | None = None,
        **options: Any,
    ) -> None:
        design = Design.given(spec, weights, topology)
        self.scoreboard = scoreboard or Scoreboard(design)
        super().__init__(env, design, engine, None, traffic, monitor=self.scoreboard, **options)

    def check_state(self) -> simpy.Process:
        """With nothing more to send: wait for the core, check its counters, and give its checked weights."""

        def check() -> Generator[simpy.Event, Any, Weights]:
            yield from self._until_idle()
            weights = self.peek_weights()
            if self.design.gated:
                weights = weights.with_arrays((yield from self.host.read_model_arrays()))
            self.scoreboard.check_weights(weights, self.cycle)
            return weights

        return self.env.process(check())

    def read_memory(self) -> simpy.Process:
        """Its value has the `exemplars` that the design's memory holds."""
        return memory_driver.read_memory(self)

    def load_memory(self, exemplars: Exemplars) -> simpy.Process:
        """Put these in their place. Send no others meanwhile."""
        return memory_driver.load_memory(self, Remembered(exemplars, seen=np.zeros(0)))

    def clear_memory(self) -> simpy.Event:
        return memory_driver.clear_memory(self)

    def check_counters(self) -> simpy.Process:
        """`check_state` without the weights."""
        return self.env.process(self._until_idle())

    @functools.cached_property
    def _polled(self) -> Indices:
        """A read of the bias is answered once the weights are still. STATUS comes next."""
        window, names = self.host.map, ("STATUS", "ERRORS", *registers.COUNTERS)
        return np.array([window.bias_address(), *(window[name].address for name in names)])

    def _until_idle(self) -> Generator[simpy.Event, Any, None]:
        if not self.design.registers:
            return
        if self.spec.bare:  # it does one thing at a time
            yield self.host.access(self.host.map.bias_address())
            return
        for _ in range(_MOST_POLLS):
            responses = yield self.host.access(self._polled)
            if not responses["value"][1]:  # STATUS. The scoreboard has checked every one
                return
        raise HangError(f"the core hangs: STATUS still says busy in cycle {self.cycle:,}")
