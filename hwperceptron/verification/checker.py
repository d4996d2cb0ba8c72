"""The scoreboard, made stricter: every bit of a result, all weights after every update, and coverage."""

from collections import deque
from typing import NamedTuple

import numpy as np

from hwperceptron.conformance.compare import at_cycle, compare_beats, compare_weights
from hwperceptron.conformance.scoreboard import Scoreboard
from hwperceptron.design import Design
from hwperceptron.simulation.sink import ResultBeats
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, Reals
from hwperceptron.values import Exemplars, Flags, Indices, Results, Weights
from hwperceptron.verification.coverage import FAULT_BINS, Coverage, sum_bins
from hwperceptron.verification.decode import row_inputs
from hwperceptron.verification.stage_bins import Moment
from hwperceptron.verification.watch import WeightWatch

_SMALL = 1 << 13  # with more weights than this, it is quicker to compare only those that either side touched
_ENOUGH = 100  # hits, after which the bins that take a look at the weights are no longer counted
_SATURATIONS = [f"{what}_saturates_{way}" for what in ("weight", "bias") for way in ("high", "low")]


class _Moves(NamedTuple):
    """Where an update would take weights and biases if they had no limits."""

    bank: int
    columns: Indices
    w: Reals
    bias: Reals


class Checker(Scoreboard):
    """With no `watch`, weights are left to the check at the end. With no `coverage`, nothing is counted."""

    def __init__(self, design: Design, watch: WeightWatch | None, coverage: Coverage | None) -> None:
        self.spec, self._watch, self._coverage = design.spec, watch, coverage
        self._value_coverage = coverage if coverage and coverage.sees_sums else None
        self.weight_checks = 0
        super().__init__(design)

    def reset(self) -> None:
        super().reset()
        self._settings = deque[tuple[float, bool]]()  # each good exemplar's margin, and whether it may learn
        self._last = (False, False, 0)  # the last result's updated, bad and bank
        self._touched: tuple[int, Indices] | None = None  # the bank and the inputs of the last update
        self._moves: _Moves | None = None
        if self._watch:
            self._watch.reset()

    def answered(self, answers: ResultBeats) -> None:
        first, results = self.checked, answers.results
        super().answered(answers)
        compare_beats(
            self.design.outlet,
            answers.beats,
            results,
            lambda k: f"exemplar {first + k}{at_cycle(answers.cycles[k])}",
        )
        if self._coverage:
            self._count_order(self._coverage, answers, results)
        if self._value_coverage:
            self._count_values(self._value_coverage, answers, results)

    def _present(self, exemplars: Exemplars, rows: Indices, numbers: Indices) -> Results:
        """Stop the golden model wherever the hardware wrote, and compare the weights there."""
        spec, golden = self.spec, self.layer
        if self._value_coverage:
            margin = np.nan if golden.margin is None else spec.margin_code(golden.margin) * spec.z_step
            self._settings += [(margin, golden.learning)] * len(rows)
        if self._coverage and self._coverage.stage_bins:
            before, results = Moment(self.design, self._golden), super()._present(exemplars, rows, numbers)
            self._coverage.count(**before.hits(exemplars.take(rows)))
            return results
        if not self._watch or not len(rows):
            return super()._present(exemplars, rows, numbers)
        parts, start = [], 0
        while start < len(rows):
            self._compare(self._watch, int(numbers[start]))
            end = int(numbers.searchsorted(self._watch.next_change()))
            saturations = golden.count("saturations")
            parts.append(golden.present(exemplars, rows[start:end]))
            clipped = golden.count("saturations") > saturations
            self._note(self._watch, exemplars, int(rows[end - 1]), parts[-1], clipped)
            if self._coverage and self._coverage.hits["lowest_input_times_lowest_weight"] < _ENOUGH:
                self._count_product(self._coverage, self._watch.weights, exemplars, int(rows[start]))
            start = end
        return Results.join(parts)

    def _compare(self, watch: WeightWatch, number: int) -> None:
        """Compare the weights as they were when exemplar `number` committed."""
        written, ours, theirs = watch.advance(number), watch.weights, self.layer.weights
        if theirs.w.size <= _SMALL:
            same = (ours.w == theirs.w).all()
        else:
            bank, index = watch.inputs_at(np.concatenate([np.zeros(0, np.int64), *written]))
            spots: list[tuple[Indices | int, Indices]] = [(bank, index)]
            if self._touched:
                spots.append(self._touched)
            same = all((ours.w[b, :, i] == theirs.w[b, :, i]).all() for b, i in spots)
        if not (same and (ours.bias == theirs.bias).all()):
            compare_weights(ours, theirs, f"before exemplar {self.checked - self._answered + number}")
        self.weight_checks += 1
        if self._moves and self._coverage:
            self._count_saturations(self._coverage, ours, self._moves)
        self._touched = self._moves = None

    def _count_saturations(self, coverage: Coverage, weights: Weights, moves: _Moves) -> None:
        form = self.spec.weight_format
        w, bias = weights.w[moves.bank][:, moves.columns], weights.bias[moves.bank]
        for name, held, free in (("weight", w, moves.w), ("bias", bias, moves.bias)):
            high, low = (held == form.max) & (free > held), (held == form.min) & (free < held)
            coverage.count(**{f"{name}_saturates_high": high.any(), f"{name}_saturates_low": low.any()})

    def _note(
        self, watch: WeightWatch, exemplars: Exemplars, row: int, results: Results, clipped: bool
    ) -> None:
        """Remember what the last exemplar's update should touch, for the next comparison."""
        if not results.updated[-1]:
            return
        bank, (columns, codes) = int(exemplars.banks[row]), row_inputs(exemplars, row)
        self._touched = bank, columns
        if clipped and self._coverage and min(self._coverage.hits[name] for name in _SATURATIONS) < _ENOUGH:
            margin, d = self.layer.margin, np.zeros(self.spec.units)
            self.design.layer.rule.golden(
                results.z[-1], int(exemplars.labels[row]), -np.inf if margin is None else margin, d
            )
            change, held = self.layer.rate * d, watch.weights
            w = held.w[bank][:, columns] + change[:, None] * exemplars.step * codes
            self._moves = _Moves(bank, columns, w, held.bias[bank] + change)

    def _count_product(self, coverage: Coverage, held: Weights, exemplars: Exemplars, row: int) -> None:
        (columns, codes), form = row_inputs(exemplars, row), self.spec.input_format
        lowest = columns[codes == (form.min_code if form.signed or not self.spec.events else 1)]
        w = held.w[exemplars.banks[row]][:, lowest]
        coverage.count(lowest_input_times_lowest_weight=(w == self.spec.weight_format.min).any())

    def _count_order(self, coverage: Coverage, answers: ResultBeats, results: Results) -> None:
        """The bins for what kind of result follows which."""
        spec, transfer = self.spec, answers.batch.transfer
        rows, sent, good = transfer.rows(answers.batch.positions), transfer.packets.exemplars, ~results.bad
        series = (results.updated, results.bad, sent.banks[rows])
        updated, bad, bank = (np.append(last, now[:-1]) for last, now in zip(self._last, series, strict=True))
        self._last = bool(series[0][-1]), bool(series[1][-1]), int(series[2][-1])
        coverage.count(
            consecutive_updates=updated & results.updated,
            inference_after_update=updated & good & ~sent.learn[rows],
            good_after_bad=bad & good,
        )
        if spec.banks > 1:
            same = bank == series[2]
            coverage.count(
                same_bank_after_update=updated & good & same, other_bank_after_update=updated & good & ~same
            )
        if transfer.packets.faults is not None:
            faults = transfer.packets.faults[rows[results.bad]]
            coverage.count(**{name: faults & fault.value for fault, name in FAULT_BINS.items()})

    def _count_values(self, coverage: Coverage, answers: ResultBeats, results: Results) -> None:
        """The bins for the sums that the hardware sent, and for the inputs behind them."""
        spec, transfer, good = self.spec, answers.batch.transfer, ~results.bad
        rows, sent = transfer.rows(answers.batch.positions)[good], transfer.packets.exemplars
        results = results[good]
        if not len(rows):
            return
        coverage.count(**sum_bins((results.z / spec.z_step).astype(np.int64), coverage.z_range))
        x, form = sent.x[rows], spec.input_format
        active = (x != 0).sum(axis=1)
        coverage.count(
            no_events=(active == 0) & spec.events,
            most_events=active == spec.max_events,
            lowest_input=x.min() == form.min_code,  # an input with no event is zero
            highest_input=x.max() == form.max_code,
        )
        margin, learning = np.array([self._settings.popleft() for _ in rows]).T[:, :, None]
        correct, asked = _correct(spec, sent.labels[rows]), sent.learn[rows, None]
        up, down = asked & correct & (learning == 1), asked & ~correct & (learning == 1)
        ahead = results.z
        if coverage.by_lead:  # the label's unit must lead its rival, and there is no lower margin
            ahead = ahead - np.where(correct, -np.inf, ahead).max(axis=1, keepdims=True)
            down = np.zeros_like(down)
        coverage.count(
            on_upper_margin=up & (ahead == margin),
            above_upper_margin=up & (ahead == margin + spec.z_step),
            on_lower_margin=down & (results.z == -margin) & ~results.fire,
            below_lower_margin=down & (results.z == -margin - spec.z_step),
            mistake_while_frozen=asked & (learning == 0) & (results.fire != correct) & (not spec.frozen),
        )


def _correct(spec: CoreSpec, labels: Codes) -> Flags:
    """Which units should fire for each label."""
    correct: Flags = labels[:, None] == np.array(spec.unit_labels)
    return correct
