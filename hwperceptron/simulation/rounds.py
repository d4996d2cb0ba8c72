"""One transfer in rounds, such as epochs. Each finds the core idle, as if it had been sent by itself.

A round then costs Python a few calls of the engine, and not a transfer's whole way there and back.
"""

import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from hwperceptron.design import Design
from hwperceptron.engines.base import Engine
from hwperceptron.packets import Packets
from hwperceptron.simulation.sink import Sink
from hwperceptron.simulation.source import Source
from hwperceptron.spec.layout import result_layout
from hwperceptron.values import Indices, Weights


class Finished(NamedTuple):
    start: int  # cycles after the first round's
    cycles: int  # to its last result
    seconds: float  # of the engine, for those cycles
    weights: Weights  # in the stores, once the last update is done


class Rounds:
    """The source stops at the end of each round, and goes on once the sink has had its results.

    Only a layer alone on AXI ports, with no traffic, is sure to be idle after a known wait.
    """

    def __init__(
        self,
        engine: Engine,
        source: Source,
        sink: Sink,
        design: Design,
        packets: Packets,
        orders: Sequence[Indices],
    ) -> None:
        self._engine, self._source, self._sink, self._design = engine, source, sink, design
        self._ends: deque[tuple[int, int]] = deque()
        beats, results = engine.get("beats_sent"), engine.get("results_taken")
        beats_each = result_layout(design.outlet).framing.beats
        for order in orders:
            beats, results = beats + packets.beats_in(order), results + beats_each * len(order)
            self._ends.append((beats, results))
        self.finished: list[Finished] = []
        self.reading_seconds = 0.0  # between the rounds
        self._start = self._cycle = 0
        self._seconds = 0.0

    def run(self, cycles: int) -> int:
        """As the engine's `run`, but a wait for the last update may go beyond `cycles`."""
        engine, first = self._engine, self._cycle
        while self._ends and self._cycle - first < cycles:
            beats, results = self._ends[0]
            engine.set("beat_limit", min(beats, self._source.limit))
            engine.set("result_limit", min(results, self._sink.limit))
            started = time.perf_counter()
            self._cycle += engine.run(cycles - (self._cycle - first))
            self._seconds += time.perf_counter() - started
            if engine.get("results_taken") < results:
                break
            self._finish()
            if results == self._sink.limit:
                break
        return self._cycle - first

    def _finish(self) -> None:
        cycles, started = self._cycle - self._start, time.perf_counter()
        self._cycle += self._engine.run(self._design.longest_exemplar)
        weights = self._design.layer.stored_weights(self._engine)
        self.reading_seconds += time.perf_counter() - started
        self.finished.append(Finished(self._start, cycles, self._seconds, weights))
        self._ends.popleft()
        self._start, self._seconds = self._cycle, 0.0
