"""The sink: result beats, matched with the packets that they answer."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hwperceptron.engines.base import Engine
from hwperceptron.errors import MismatchError
from hwperceptron.packets import Bytes, unpack_results
from hwperceptron.simulation.bench import BenchShape
from hwperceptron.simulation.ring import Ring
from hwperceptron.simulation.transfer import Batch, pop_packets
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import result_layout
from hwperceptron.values import Indices, Results

UNKNOWN_CYCLE = -1  # of a result or a response that came over a serial line
RESULTS_AT_ONCE = 1 << 15  # so that the arrays made of them stay in the processor's cache


@dataclass(eq=False)
class ResultBeats:
    """What came out for a batch of packets."""

    batch: Batch
    beats: Bytes  # whole results, laid out as `Packets.beats`
    cycles: Indices  # of each result's last beat
    spec: CoreSpec

    @cached_property
    def results(self) -> Results:
        return unpack_results(self.spec, self.beats)


class Sink:
    """Drains the bench's result log. Results come in order, so each answers the oldest packet expected."""

    def __init__(self, engine: Engine, shape: BenchShape, spec: CoreSpec) -> None:
        self._engine, self._beats_each = engine, result_layout(spec).framing.beats
        self._beats = Ring(engine, "results", shape.result_bits)
        self._cycles = Ring(engine, "result_cycles", shape.result_bits, np.int64)
        self._expected: deque[Batch] = deque()
        self._collected = self._due = 0  # beats, always of whole results
        self.limit = 0  # the count of beats that ends a burst
        self._spec, self._origin = spec, 0  # the count of beats that is logged at the start of the rings
        self.room = (self._beats.size - 1) // self._beats_each  # results that the ring holds

    def expect(self, batch: Batch) -> None:
        self._expected.append(batch)
        self._due += len(batch.positions) * self._beats_each

    @property
    def has_outstanding(self) -> bool:
        return bool(self._expected) and self._engine.get("results_taken") < self._due

    @property
    def uncollected(self) -> int:
        return (self._engine.get("results_taken") - self._collected) // self._beats_each

    def stop_after(self, results: int) -> None:
        """End the next burst after this many results, which the ring must have room for."""
        if self._origin != self._collected == self._engine.get("results_taken"):
            self._origin = self._collected  # the same few pages serve every short transfer
            self._engine.set("result_origin", self._origin)
        self.limit = self._collected + (results or self.room) * self._beats_each
        self._engine.set("result_limit", self.limit)

    def collect(self) -> Iterator[ResultBeats]:
        each, count = self._beats_each, self.uncollected
        while count:
            if not self._expected:
                cycle = self._cycles.read(self._collected - self._origin, 1)[0]
                raise MismatchError(f"cycle {cycle}: the hardware sent a result that answers no packet")
            batch = pop_packets(self._expected, min(count, RESULTS_AT_ONCE))
            first, size = self._collected - self._origin, len(batch.positions) * each
            self._collected += size
            count -= len(batch.positions)
            cycles = self._cycles.read(first, size)[each - 1 :: each]
            yield ResultBeats(batch, self._beats.read(first, size), cycles, self._spec)

    def reset(self) -> None:
        self._expected.clear()
        self._collected = self._due = self._engine.get("results_taken")
