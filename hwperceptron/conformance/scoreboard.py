"""The scoreboard: everything that a core answers, against the golden model. Equality, never a tolerance."""

import time
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hwperceptron.conformance.compare import at_cycle, compare_results, compare_weights
from hwperceptron.conformance.host_model import HostModel, runs
from hwperceptron.conformance.responses import Check
from hwperceptron.conformance.tally import Tally
from hwperceptron.design import Design
from hwperceptron.errors import MismatchError
from hwperceptron.packets import Packets
from hwperceptron.simulation.accesses import Accesses
from hwperceptron.simulation.sink import ResultBeats
from hwperceptron.simulation.transfer import Batch, pop_packets
from hwperceptron.spec.layout import result_layout
from hwperceptron.spec.registers import register_map
from hwperceptron.values import Exemplars, Indices, Results, Weights


class Note(NamedTuple):
    """The golden model at some moment."""

    results: int  # over all resets
    tally: Tally
    weights: Weights


class Scoreboard:
    """A device's `Monitor`. The golden model follows the hardware, host accesses and resets included.

    It runs behind: a packet is presented to it only once its result, or a later access, has been seen.
    """

    def __init__(self, design: Design) -> None:
        self.design, self._framing = design, result_layout(design.outlet).framing
        self.checked = 0  # results, over all resets
        self.seconds = 0.0
        self._marks: deque[int] = deque()  # counts of packets at which to take a note
        self._notes: list[Note] = []
        self.reset()

    def reset(self) -> None:
        self._golden = self.design.golden()
        self.layer = self._golden.layers[-1]  # the one whose registers and weights the host sees
        self._host = HostModel(self.layer, self.design.registers or register_map(self.design.spec))
        self._waiting: deque[Batch] = deque()  # admitted, but not yet shown to the golden model
        self._expected: deque[Results] = deque()
        self._presented = self._answered = self._good = 0
        self._unanswered: Check | None = None  # for an access that has acted, but has no response yet

    def tally(self) -> Tally:
        """Since the last reset: the good exemplars, the last layer's counters, and every layer's work."""
        count = self.layer.count
        tally = Tally(self._good, count("updates"), count("mistakes"), count("saturations"))
        tally.rehearsals, tally.rehearsal_updates = count("rehearsals"), count("rehearsal_updates")
        for layer in self._golden.layers:
            writes = layer.count("inputs_updated") * layer.spec.units
            operations = layer.count("inputs_summed") * layer.spec.units + writes
            tally.synaptic_operations += operations
            tally.weight_reads += 0 if layer.spec.frozen else operations
            tally.weight_writes += writes
        return tally

    def note_after(self, counts: Iterable[int]) -> list[Note]:
        """A list that gains a note after each of so many more packets."""
        self._marks, self._notes = deque(self._presented + count for count in counts), []
        return self._notes

    def admitted(self, batch: Batch) -> None:
        self._waiting.append(batch)
        if len(batch.positions) < batch.transfer.count:
            self.expect(batch.transfer.count)

    def expect(self, rows: int) -> None:
        """Prepare for a long job."""
        for layer in self._golden.layers:
            layer.expect(rows)

    def accessed(self, accesses: Accesses) -> None:
        started = time.perf_counter()
        if self._unanswered:
            self._unanswered(accesses.responses[:1])
            self._unanswered, accesses = None, accesses.part(1)
        for position, first, end in runs(accesses.responses["position"]):
            self._present_up_to(position)
            self._host.follow(accesses.part(first, end))
        self.seconds += time.perf_counter() - started

    def acted(self, access: Accesses, position: int, busy: bool) -> None:
        """Results of later exemplars can overtake an access's response, so it is applied now."""
        if not self._unanswered:
            self._present_up_to(position)
            self._unanswered = self._host.act(access, busy)

    def answered(self, answers: ResultBeats) -> None:
        started, results = time.perf_counter(), answers.results
        count = len(results)
        self._present_up_to(self._answered + count)
        expected = Results.join(self._expected)
        self._expected.clear()
        if len(expected) > count:
            self._expected.append(expected[count:])
            expected = expected[:count]
        each, tlast = self._framing.beats, answers.beats[:, self._framing.tdata_bits // 8]
        transfer, ends = answers.batch.transfer, np.zeros(len(tlast), np.uint8)
        batches = self.design.spec.batches
        ends[each - 1 :: each] = (
            transfer.packets.end_batches(transfer.rows(answers.batch.positions)) if batches else 1
        )
        framed = np.array_equal(tlast, ends)
        if not (results == expected and framed):

            def place(k: int) -> str:
                row = transfer.rows(answers.batch.positions)[k]
                return f"exemplar {self.checked + k} (row {row}){at_cycle(answers.cycles[k])}"

            compare_results(results, expected, place)
            k = int((tlast != ends).argmax()) // each
            raise MismatchError(f"{place(k)}: TLAST is not on the last beat of a packet's results alone")
        self._answered += count
        self.checked += count
        self.seconds += time.perf_counter() - started

    def check_weights(self, hardware: Weights, cycle: int, note: Note | None = None) -> None:
        """Compare an idle core's weights with the golden model's, as they are now or were at a `note`."""
        started = time.perf_counter()
        results, golden = (note.results, note.weights) if note else (self.checked, self.layer.weights)
        compare_weights(hardware, golden, f"after exemplar {results - 1}{at_cycle(cycle)}")
        self.seconds += time.perf_counter() - started

    def _present(self, exemplars: Exemplars, rows: Indices, numbers: Indices) -> Results:
        """The golden model's answers to good packets, which `numbers` counts from the last reset."""
        return self._golden.present(exemplars, rows)

    def _present_up_to(self, position: int) -> None:
        """Run the golden model until it has seen so many packets since the last reset."""
        while self._presented < position:
            if not self._waiting:
                raise MismatchError("the hardware committed more exemplars than it was sent")
            stop = min(position, self._marks[0]) if self._marks else position
            batch = pop_packets(self._waiting, stop - self._presented)
            self._predict(batch.transfer.packets, batch.transfer.rows(batch.positions))
            if self._marks and self._marks[0] == self._presented:
                self._marks.popleft()
                results = self.checked - self._answered + self._presented
                self._notes.append(Note(results, self.tally(), self.layer.weights.copy()))

    def _predict(self, packets: Packets, rows: Indices) -> None:
        """Work out the results that the next packets must get."""
        numbers = np.arange(self._presented, self._presented + len(rows))
        self._presented += len(rows)
        faults = None if packets.faults is None else packets.faults[rows]
        good, numbers = (rows, numbers) if faults is None else (rows[faults == 0], numbers[faults == 0])
        results = self._present(packets.exemplars, good, numbers)
        self._good += len(good)
        if faults is not None:
            self._host.refused(faults)
            results, answers = Results.zeros(len(rows), self.design.outlet.units), results
            for name, column in vars(results).items():
                column[faults == 0] = getattr(answers, name)
            results.bad[:] = faults != 0
        self._expected.append(results)
