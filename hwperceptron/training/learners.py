"""The two things that the epochs run on: the simulated core, and the rule with nothing quantised."""

import functools
from dataclasses import dataclass, field

import numpy as np

from hwperceptron.conformance import Activity, CheckedCore
from hwperceptron.fixed import Codes, Format
from hwperceptron.golden import Golden
from hwperceptron.model import CoreCache, Rows, formats
from hwperceptron.model.cores import answers
from hwperceptron.packets import Packets, pack
from hwperceptron.simulation import Statistics
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import ALONE, Topology
from hwperceptron.training.loop import Pass
from hwperceptron.values import Exemplars, Indices, Weights


@dataclass
class StreamTotals:
    """Totals for the training stream. Passes that only score weights are no part of it."""

    exemplars: int = 0
    cycles: int = 0
    updates: int = 0
    mistakes: int = 0
    saturations: int = 0
    seconds: float = 0.0  # spent simulating those cycles
    activity: Activity = field(default_factory=Activity)
    weight_bits: int | None = None  # the fewest that would not have saturated, if that was measured
    statistics: Statistics | None = None  # for a run under traffic


class Saturated(Exception):
    """A weight saturated in a format that is free to grow."""


class OnCore:
    """Learns on a checked core. Under traffic, `scorer` lends a second one, which keeps the trace clean."""

    def __init__(
        self,
        spec: CoreSpec,
        core: CheckedCore,
        weights: Weights,
        exemplars: Exemplars,
        *,
        scorer: CoreCache | None = None,
        may_widen: bool = False,
        measure_bits: bool = False,
        topology: Topology = ALONE,
    ) -> None:
        self.rows = len(exemplars)
        self.stream = StreamTotals(
            weight_bits=formats.bits_needed(weights, spec.weight_format) if measure_bits else None
        )
        self._spec, self._core, self._weights, self._scorer = spec, core, weights, scorer
        self._topology, self._inlet = topology, topology.inlet(spec)
        self._exemplars, self._packets, self._may_widen = exemplars, pack(self._inlet, exemplars), may_widen

    def learn(self, order: Indices) -> Pass:
        stream, before = self.stream, self._weights
        run = self._core.present(self._packets, order, keep=stream.weight_bits is not None)
        if run.saturations and self._may_widen and formats.wider(self._spec):
            raise Saturated
        self._weights = self._core.weights()
        for name in ("exemplars", "cycles", "updates", "mistakes", "saturations", "seconds", "activity"):
            setattr(stream, name, getattr(stream, name) + getattr(run, name))
        if run.results is None or len(run.results) != len(order):  # dropped exemplars cannot be replayed
            stream.weight_bits = None
        elif stream.weight_bits:
            stream.weight_bits = self._bits(stream.weight_bits, before, order[run.results.updated])
        return Pass(run.exemplars, run.mistakes, run.updates, self._weights)

    def accuracy(self, weights: Weights) -> float:
        if self._scorer is not None:
            with self._scorer.holding(self._spec, weights, topology=self._topology) as core:
                return self._accuracy(core)
        if weights is self._weights:
            return self._accuracy(self._core)
        self._core.load(weights)
        accuracy = self._accuracy(self._core)
        self._core.load(self._weights)
        return accuracy

    @functools.cached_property
    def _questions(self) -> Packets:
        return pack(self._inlet, self._exemplars.inferring())

    def _accuracy(self, core: CheckedCore) -> float:
        return share_right(answers(core, [self._questions]).predicted, self._exemplars.labels)

    def _bits(self, least: int, before: Weights, updating: Indices) -> int:
        """Weights peak between the ends of epochs, so replay the updates in ever wider words."""
        form = self._spec.weight_format
        for bits in range(max(least, formats.bits_needed(self._weights, form)), form.bits):
            narrow = Golden(_narrowed(self._spec, bits), before)
            self._topology.rule(narrow).present(self._exemplars, updating)
            if not narrow.saturations:
                return bits
        return form.bits


@functools.lru_cache(maxsize=32)
def _narrowed(spec: CoreSpec, bits: int) -> CoreSpec:
    return spec.replace(weight_format=Format(bits, spec.weight_format.fraction))


class Unquantised:
    """The same rule on the inputs as they were before rounding, with weights that have no bounds."""

    def __init__(self, spec: CoreSpec, weights: Weights, rows: Rows, topology: Topology = ALONE) -> None:
        self._spec, self._rows, self._exemplars = spec, rows, _unrounded(rows, learn=True)
        self._golden = Golden(spec, weights, bounded=False)
        self._topology, self._rule = topology, topology.rule(self._golden)
        self.rows = len(self._exemplars)

    def learn(self, order: Indices) -> Pass:
        before = self._golden.mistakes
        updates = int(self._rule.present(self._exemplars, order).updated.sum())
        return Pass(self.rows, self._golden.mistakes - before, updates, self._golden.weights.copy())

    def accuracy(self, weights: Weights) -> float:
        return share_right(
            float_classes(self._spec, weights, self._rows, self._topology), self._exemplars.labels
        )


def float_classes(spec: CoreSpec, weights: Weights, rows: Rows, topology: Topology = ALONE) -> Codes:
    """The class of each row with neither inputs nor weights quantised."""
    golden = Golden(spec, bounded=False)
    golden.weights = weights  # nothing learns, so millions of them need no copy
    return topology.rule(golden).present(_unrounded(rows, learn=False)).predicted


def share_right(predicted: Codes, labels: Codes) -> float:
    return int(np.count_nonzero(predicted == labels)) / len(labels)


def _unrounded(rows: Rows, learn: bool) -> Exemplars:
    count = len(rows.banks)
    labels = (
        rows.labels.astype(np.uint16) if learn and rows.labels is not None else np.zeros(count, np.uint16)
    )
    return Exemplars(rows.x, 1.0, labels, np.full(count, learn), rows.banks.astype(np.uint16))
