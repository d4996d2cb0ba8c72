"""The scoreboard: everything that a core answers, against the golden model. Equality, never a tolerance."""

import time
from collections import deque

import numpy as np

from hwperceptron.conformance.activity import Activity, dense_activity, event_activity
from hwperceptron.conformance.compare import compare_results, compare_weights
from hwperceptron.conformance.host_model import Check, HostModel, runs
from hwperceptron.errors import MismatchError
from hwperceptron.golden import Golden
from hwperceptron.layout import result_layout
from hwperceptron.registers import Fault
from hwperceptron.simulation.host import Accesses, Records
from hwperceptron.simulation.sink import Answers
from hwperceptron.simulation.transfer import Batch, take
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import ALONE, Topology
from hwperceptron.values import Exemplars, Indices, Results, Weights


class Scoreboard:
    """A device's monitor. The golden model follows the hardware, host accesses and resets included."""

    def __init__(self, spec: CoreSpec, weights: Weights | None = None, topology: Topology = ALONE) -> None:
        self.spec, self._initial = spec, weights
        self._topology, self._outlet = topology, topology.outlet(spec)
        self.exemplars = 0  # good ones that the golden model has seen, over all resets
        self.checked = 0  # results, over all resets
        self.activity = Activity()
        self.seconds = 0.0
        self.reset()

    def reset(self) -> None:
        self.golden = Golden(self.spec, self._initial)
        self._rule = self._topology.rule(self.golden)
        self.registers = HostModel(self.golden)
        self._waiting: deque[Batch] = deque()  # admitted, but not yet shown to the golden model
        self._expected: deque[Results] = deque()
        self._presented = self._answered = 0
        self._unanswered: Check | None = None

    def admitted(self, batch: Batch) -> None:
        self._waiting.append(batch)

    def accessed(self, accesses: Accesses) -> None:
        started, (requests, responses) = time.perf_counter(), accesses
        if self._unanswered:
            self._unanswered(responses[:1])
            self._unanswered, requests, responses = None, requests[1:], responses[1:]
        positions = responses["position"]
        for first, end in runs(positions):
            self._present_up_to(int(positions[first]))
            self.registers.follow(requests[first:end], responses[first:end])
        self.seconds += time.perf_counter() - started

    def acted(self, request: Records, position: int, busy: bool) -> None:
        """Results of later exemplars can overtake an access's response, so it is applied now."""
        if not self._unanswered:
            self._present_up_to(position)
            self._unanswered = self.registers.act(request, busy)

    def answered(self, answers: Answers, results: Results) -> None:
        started, count = time.perf_counter(), len(results)
        self._present_up_to(self._answered + count)
        expected = Results.join(self._expected)
        self._expected.clear()
        if len(expected) > count:
            self._expected.append(expected[count:])
            expected = expected[:count]
        framing = result_layout(self._outlet).framing
        tlast = answers.beats[:, framing.tdata_bits // 8].reshape(count, framing.beats)
        if results != expected or not tlast[:, -1].all() or tlast[:, :-1].any():

            def place(k: int) -> str:
                row = answers.batch.transfer.rows(answers.batch.positions)[k]
                return f"exemplar {self.checked + k} (row {row}), cycle {answers.cycles[k]}"

            compare_results(results, expected, place)
            k = int((tlast != (np.arange(framing.beats) == framing.beats - 1)).any(axis=1).argmax())
            raise MismatchError(f"{place(k)}: TLAST is not on the result's last beat alone")
        self._answered += count
        self.checked += count
        self.seconds += time.perf_counter() - started

    def check_weights(self, hardware: Weights, cycle: int) -> None:
        """Compare an idle core's weights with the golden model's."""
        started = time.perf_counter()
        compare_weights(hardware, self.golden.weights, f"after exemplar {self.checked - 1}, cycle {cycle}")
        self.seconds += time.perf_counter() - started

    def _present(self, exemplars: Exemplars, rows: Indices, numbers: Indices) -> Results:
        """The golden model's answers to good packets, which `numbers` counts from the last reset."""
        return self._rule.present(exemplars, rows)

    def _counted(self, exemplars: Exemplars, rows: Indices, numbers: Indices) -> Results:
        """`_present`, with the work of every core added to `activity`."""
        before = [(core, core.exemplars, core.updates) for core in self._rule.cores]
        results = self._present(exemplars, rows, numbers)
        self.exemplars += len(rows)
        for core, seen, updates in before:
            if core.spec.events:
                self.activity += event_activity(core.spec, exemplars, rows, results)
            else:
                self.activity += dense_activity(core.spec, core.exemplars - seen, core.updates - updates)
        return results

    def _present_up_to(self, position: int) -> None:
        while self._presented < position:
            if not self._waiting:
                raise MismatchError("the hardware committed more exemplars than it was sent")
            batch = take(self._waiting, position - self._presented)
            packets, rows = batch.transfer.packets, batch.transfer.rows(batch.positions)
            numbers = np.arange(self._presented, self._presented + len(rows))
            self._presented += len(rows)
            faults = None if packets.faults is None else packets.faults[rows]
            good, numbers = (rows, numbers) if faults is None else (rows[faults == 0], numbers[faults == 0])
            results = self._counted(packets.exemplars, good, numbers)
            if faults is not None and self._topology != ALONE:
                # A network hands its main core every faulty packet as one that is too long.
                faults = np.where(faults, Fault.LONG, 0).astype(np.uint8)
            self.registers.count(faults)
            if faults is not None:
                results, answers = Results.zeros(len(rows), self._outlet.units), results
                for name, column in vars(results).items():
                    column[faults == 0] = getattr(answers, name)
                results.bad[:] = faults != 0
            self._expected.append(results)
