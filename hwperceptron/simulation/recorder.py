"""Recording named wires cycle by cycle, in the same way on every engine."""

import collections
import functools
from collections.abc import Sequence
from typing import Protocol

import pyrtl

from hwperceptron.engines.base import Engine, Words
from hwperceptron.hardware.lib.clock import Clock, memory
from hwperceptron.hardware.lib.wires import new_block
from hwperceptron.simulation.bench import COUNT_BITS
from hwperceptron.simulation.ring import Ring

_BITS = 12


class Probe(Protocol):
    """Receives the values of `signals` for the cycles from `window[0]` up to `window[1]`."""

    signals: Sequence[str]
    window: tuple[float, float]

    def record(self, first_cycle: int, values: dict[str, Words]) -> None:
        """`values` has a row of little-endian bytes per cycle."""


def recorder_block(watched: Sequence[pyrtl.Block], probes: Sequence[Probe]) -> pyrtl.Block:
    wires = collections.ChainMap(*(block.wirevector_by_name for block in watched))
    names = sorted({name for probe in probes for name in probe.signals})
    return _recorder(tuple((name, len(wires[name])) for name in names))


@functools.lru_cache(maxsize=16)
def _recorder(signals: tuple[tuple[str, int], ...]) -> pyrtl.Block:
    with new_block() as block:
        recording = pyrtl.Input(1, "recording")
        clock, slot = Clock(recording).when(recording), pyrtl.Input(COUNT_BITS, "bench_cycle")[:_BITS]
        for name, bits in signals:
            clock.write(memory(f"recorded_{name}", bits, _BITS), slot, pyrtl.Input(bits, name))
    return block


class Recorder:
    """Drains `recorder_block`'s memories into the probes."""

    def __init__(self, engine: Engine, probes: Sequence[Probe]) -> None:
        self._engine, self._probes = engine, probes
        self._rings = {name: Ring(engine, f"recorded_{name}", _BITS) for p in probes for name in p.signals}

    def prepare(self, cycle: int) -> float:
        """Get ready for a burst from `cycle`, and return the cycle by which it must end."""
        active = any(probe.window[0] <= cycle < probe.window[1] for probe in self._probes)
        self._engine.set("recording", active)
        edges = [edge for probe in self._probes for edge in probe.window if edge > cycle]
        return min([*edges, cycle + (1 << _BITS) if active else float("inf")])

    def collect(self, first: int, count: int) -> None:
        for probe in self._probes:
            if probe.window[0] <= first < probe.window[1]:
                probe.record(first, {name: self._rings[name].read(first, count) for name in probe.signals})
