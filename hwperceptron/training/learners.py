"""The two things that the epochs run on: the simulated core, and the rule with nothing quantised."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from hwperceptron.conformance import Presentation, Runner, Tally
from hwperceptron.design import Design
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.memory import GoldenMemory
from hwperceptron.golden.sample import Remembered
from hwperceptron.model import Rows, Score, formats
from hwperceptron.packets import pack
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, Format
from hwperceptron.training.loop import FEW_WEIGHTS, Learnt
from hwperceptron.training.stream import StreamRecord
from hwperceptron.values import Exemplars, Indices, Weights

_FEW_ROWS, _FEW_INPUTS = 256, 8  # up to which the first updates are recorded one by one
_SNAPSHOTS = sorted({round(count) for count in np.geomspace(1, 2000, 12)})
_WEIGHTS_AT_ONCE = 1 << 20  # in the copies from epochs that go in together


class Saturated(Exception):
    """A weight saturated in a format that is free to grow."""


class CoreLearner:
    """Learns on `runner`, and reads every epoch's weights from its circuit.

    With `details`, the stream's pace, the weights' first moves and the bits that they need are recorded too.
    """

    def __init__(self, runner: Runner, exemplars: Exemplars, may_widen: bool, details: bool) -> None:
        self._runner, self._design = runner, runner.design
        self._exemplars, self._may_widen, self._details = exemplars, may_widen, details
        self._packets, self._weights = pack(self._design.inlet, exemplars), self._design.weights
        self.labels, self.stream, spec = exemplars.labels, StreamRecord(), self._design.spec
        self._snapshots: list[int] = []
        details = details and not self._design.gated  # behind a gate, updates cannot be followed one by one
        if details:
            self.stream.weight_bits = formats.bits_needed(self._weights, spec.weight_format)
        if details and spec.weight_count <= FEW_WEIGHTS:
            one_by_one = len(exemplars) <= _FEW_ROWS and spec.inputs <= _FEW_INPUTS
            self._snapshots = [*range(1, _FEW_ROWS)] if one_by_one else _SNAPSHOTS

    def learn(self, orders: Iterator[Indices]) -> Iterator[Learnt]:
        """Short epochs go in together. Those after the one that converges are wasted, so few go at first."""
        epochs, likely = 0, 2
        while ahead := list(itertools.islice(orders, self._most_at_once(likely))):
            for learnt in self._together(ahead) if len(ahead) > 1 else [self._alone(ahead[0])]:
                yield learnt
            epochs += len(ahead)
            likely = max(epochs, learnt.done.updates // 2) if epochs > 1 else 1

    def memory(self) -> Remembered | None:
        return self._runner.memory(read=False)

    def accuracy(self, weights: Weights) -> float:
        return golden_accuracy(self._design.with_weights(weights).golden(), self._exemplars)

    def _most_at_once(self, likely: int) -> int:
        self._snapshots = [count for count in self._snapshots if count > self.stream.exemplars]
        fit = self._runner.rows_in_rounds // len(self.labels)
        return 1 if self._snapshots else max(1, min(likely, fit, _WEIGHTS_AT_ONCE // self._weights.size))

    def _alone(self, order: Indices) -> Learnt:
        runner, done = self._runner, self.stream.exemplars
        with runner.device.snapshots(count - done for count in self._snapshots) as taken:
            presented = runner.present(
                self._packets, None if _is_in_order(order, self.labels) else order, self._details
            )
        changed = presented.updates or self._details or self._design.spec.memory
        self._record(order, presented, weights := runner.weights() if changed else self._weights)
        if self._snapshots:
            taken[presented.exemplars] = weights
            self.stream.snapshots |= {done + count: each for count, each in taken.items()}
        return Learnt(presented, len(order), weights)

    def _together(self, orders: list[Indices]) -> Iterator[Learnt]:
        rounds = self._runner.present_rounds(self._packets, orders, self._details)
        for order, (presented, weights) in zip(orders, rounds, strict=True):
            self._record(order, presented, weights)
            yield Learnt(presented, len(order), weights)

    def _record(self, order: Indices, presented: Presentation, weights: Weights) -> None:
        if self._may_widen and presented.saturations and formats.wider(self._design.spec):
            raise Saturated
        before, self._weights = self._weights, weights
        self.stream.record(presented, self._details)
        if self._details and len(presented.results) == len(order):
            self.stream.right = presented.results.predicted == self.labels[order]
        if self.stream.weight_bits and presented.updates:
            self.stream.weight_bits = self._bits_needed(self.stream.weight_bits, before, order, presented)

    def _bits_needed(
        self, least: int, before: Weights, order: Indices, presented: Presentation
    ) -> int | None:
        """Weights peak in mid-epoch, so the golden model repeats the updates in ever wider words."""
        if presented.exemplars < len(order):  # it is not known which were dropped
            return None
        spec, updating = self._design.spec, order[presented.results.updated]
        for bits in range(
            max(least, formats.bits_needed(self._weights, spec.weight_format)), spec.weight_format.bits
        ):
            narrow = Design.of(_narrowed(spec, bits), before, self._design.stages).golden()
            narrow.present(self._exemplars, updating)
            if not narrow.layers[-1].count("saturations"):
                return bits
        return spec.weight_format.bits


def _is_in_order(order: Indices, labels: Codes) -> bool:
    """Such rows go to the bench as they lie, with no gathering."""
    return len(order) == len(labels) and order[0] == 0 and bool((order[1:] > order[:-1]).all())


@functools.lru_cache(maxsize=32)
def _narrowed(spec: CoreSpec, bits: int) -> CoreSpec:
    return spec.replace(weight_format=Format(bits, spec.weight_format.fraction))


class FloatLearner:
    """The same rule on the inputs as they were before rounding, with weights that have no bounds."""

    def __init__(self, design: Design, rows: Rows, remembered: Remembered | None = None) -> None:
        self._design, self._exemplars = design, _unrounded(rows, learn=True)
        self._golden, self.labels = design.golden(bounded=False), self._exemplars.labels
        if remembered and isinstance(self._golden, GoldenMemory):
            self._golden.restore(remembered)

    def learn(self, orders: Iterator[Indices]) -> Iterator[Learnt]:
        layer, names = self._golden.layers[-1], ("updates", "mistakes", "rehearsal_updates")
        for order in orders:
            before = [layer.count(name) for name in names]
            self._golden.present(self._exemplars, order)
            counts = {name: layer.count(name) - was for name, was in zip(names, before, strict=True)}
            yield Learnt(Tally(len(order), **counts), len(order), layer.weights.copy())

    def memory(self) -> None:
        """No run carries on from this one."""

    def accuracy(self, weights: Weights) -> float:
        return golden_accuracy(self._design.with_weights(weights).golden(bounded=False), self._exemplars)


def golden_accuracy(golden: GoldenModel, exemplars: Exemplars) -> float:
    """Of one epoch's weights, with no learning. A run's final scores are those of the circuit."""
    return Score(exemplars.labels, golden.present(exemplars.inferring()).predicted).accuracy


def float_classes(design: Design, rows: Rows) -> Codes:
    """The class of each row with neither inputs nor weights quantised."""
    return design.golden(bounded=False).present(_unrounded(rows, learn=False)).predicted


def _unrounded(rows: Rows, learn: bool) -> Exemplars:
    count = len(rows.banks)
    labels = (
        rows.labels.astype(np.uint16) if learn and rows.labels is not None else np.zeros(count, np.uint16)
    )
    return Exemplars(rows.x, 1.0, labels, np.full(count, learn), rows.banks.astype(np.uint16))
