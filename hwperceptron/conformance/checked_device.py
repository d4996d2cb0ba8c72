"""Devices with the scoreboard as their monitor."""

import abc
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
from hwperceptron.simulation.sink import UNKNOWN_CYCLE
from hwperceptron.spec import CoreSpec, registers
from hwperceptron.uart import SerialDevice
from hwperceptron.uart.client import Line, LineUse
from hwperceptron.values import Exemplars, Indices, Weights

_MOST_POLLS = 1000


class _Checked(memory_driver.Driven, abc.ABC):
    """What a host can check and do on any bus."""

    scoreboard: Scoreboard

    @abc.abstractmethod
    def _stored_weights(self) -> Generator[simpy.Event, Any, tuple[Weights, int]]:
        """Those of an idle core, and the cycle."""

    def check_state(self) -> simpy.Process:
        """With nothing more to send: wait for the core, check its counters, and give its checked weights."""

        def check() -> Generator[simpy.Event, Any, Weights]:
            yield from self._until_idle()
            weights, cycle = yield from self._stored_weights()
            self.scoreboard.check_weights(weights, cycle)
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
        if self.design.spec.bare:  # it does one thing at a time
            yield self.host.access(self.host.map.bias_address())
            return
        for _ in range(_MOST_POLLS):
            responses = yield self.host.access(self._polled)
            if not responses["value"][1]:  # STATUS. The scoreboard has checked every one
                return
        raise HangError(f"the core hangs: STATUS still says busy after {_MOST_POLLS:,} reads")


class CheckedDevice(Device, _Checked):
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

    @property
    def use(self) -> LineUse:
        """It has no serial line."""
        return LineUse()

    def _stored_weights(self) -> Generator[simpy.Event, Any, tuple[Weights, int]]:
        weights = self.peek_weights()
        if self.design.gated:
            weights = weights.with_arrays((yield from self.host.read_model_arrays()))
        return weights, self.cycle


class CheckedSerialDevice(SerialDevice, _Checked):
    """The same on a serial line, which every weight must cross to be seen."""

    overlap_seconds = 0.0

    def __init__(
        self, env: simpy.Environment, design: Design, line: Line, scoreboard: Scoreboard | None = None
    ) -> None:
        self.scoreboard = scoreboard or Scoreboard(design)
        super().__init__(env, design, line, self.scoreboard)

    def expect(self, rows: int) -> None:
        """The line sets the pace."""

    def _stored_weights(self) -> Generator[simpy.Event, Any, tuple[Weights, int]]:
        if not self.design.registers:  # they are constants, and the fingerprint covers them
            return self.design.weights.copy(), UNKNOWN_CYCLE
        return (yield self.host.read_weights()), UNKNOWN_CYCLE
