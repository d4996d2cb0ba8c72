"""A layer of threshold units: the summed input, and the step that a rule asks for."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from hwperceptron._support.accelerate import compiled_as, expect, fastest
from hwperceptron.golden.rules import GoldenRule
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Reals
from hwperceptron.values import Exemplars, Indices, Results, Weights

COUNTS = (
    *("exemplars", "mistakes", "updates", "saturations", "inputs_summed", "inputs_updated"),
    *("rehearsals", "rehearsal_updates"),  # which the first three leave out
)
_EXEMPLARS, _MISTAKES, _UPDATES, _SATURATIONS, _SUMMED, _UPDATED = range(6)
_FEW_VALUES = 1 << 17


class Units(NamedTuple):
    """A layer's state, as the loops below take it."""

    w: Reals  # by bank, unit and input
    bias: Reals
    rate: float
    margin: float
    low: float  # the range of a weight
    high: float
    learning: bool
    counts: Indices  # in the order of `COUNTS`
    d: Reals  # room for the rule's directions


class Exemplar(NamedTuple):
    x: Any  # the real inputs are `x * scale`
    columns: Any  # which inputs those are; None for all of them
    scale: float
    label: int
    learn: bool
    bank: int


def present(
    rule: GoldenRule, units: Units, exemplar: Exemplar, z: Reals, errors: Reals | None = None
) -> tuple[int, bool]:
    """Put each unit's sum in `z`, and learn. Return the winner, and whether any unit took a step.

    Each unit that steps adds its weights from before the step, times its direction, to any `errors`.
    """
    x, columns, scale, label, learn, bank = exemplar
    sum_inputs(units, bank, x, columns, scale, z)
    winner, updated = 0, False
    for unit in range(1, len(z)):
        if z[unit] > z[winner]:
            winner = unit
    if learn and units.learning:
        rule(z, label, units.margin, units.d)
        for unit in range(len(z)):
            if units.d[unit] != 0:
                if errors is not None:
                    for i in range(len(errors)):
                        errors[i] += units.d[unit] * units.w[bank, unit, i]
                step(units, bank, unit, units.rate * units.d[unit], x, columns, scale)
                updated = True
    predicted = int(z[0] >= 0) if len(z) == 1 else winner
    units.counts[_EXEMPLARS] += 1
    units.counts[_MISTAKES] += learn and predicted != label
    if updated:
        count_update(units, len(x))
    return winner, updated


def sum_inputs(units: Units, bank: int, x: Any, columns: Any, scale: float, z: Reals) -> None:
    """z = bias + w . x, for each unit."""
    for unit in range(len(z)):
        z[unit] = units.bias[bank, unit] + _dot(units.w[bank, unit], x, columns) * scale
    count_sums(units, len(x))


def count_sums(units: Units, inputs: int) -> None:
    units.counts[_SUMMED] += inputs


def count_update(units: Units, inputs: int) -> None:
    units.counts[_UPDATES] += 1
    units.counts[_UPDATED] += inputs


def step(units: Units, bank: int, unit: int, change: float, x: Any, columns: Any, scale: float) -> None:
    """w += change * x and bias += change. Each stops at the end of its range."""
    w, low, high, saturations = units.w[bank, unit], units.low, units.high, 0
    for i in range(len(x)):
        column = i if columns is None else columns[i]
        moved = w[column] + change * scale * float(x[i])
        w[column] = min(max(moved, low), high)
        saturations += (moved < low) | (moved > high)
    moved = units.bias[bank, unit] + change
    units.bias[bank, unit] = min(max(moved, low), high)
    units.counts[_SATURATIONS] += saturations + ((moved < low) | (moved > high))


def _dot_loop(w: Any, x: Any, columns: Any) -> Any:
    total = 0.0
    for i in range(len(x)):
        total += w[i if columns is None else columns[i]] * x[i]
    return total


@compiled_as(_dot_loop)  # sums of values on the grid are exact in any order
def _dot(w: Any, x: Any, columns: Any) -> Any:
    return (w if columns is None else w[columns]).dot(x)


def _present_dense(rule: GoldenRule, units: Units, rows: Any, order: Indices, results: Any) -> None:
    (x, scale, labels, learn, banks), (z, winner, updated) = rows, results
    for k, row in enumerate(order):
        exemplar = Exemplar(x[row], None, scale, labels[row], learn[row], banks[row])
        winner[k], updated[k] = present(rule, units, exemplar, z[k])


def _present_sparse(rule: GoldenRule, units: Units, rows: Any, order: Indices, results: Any) -> None:
    ((values, columns, starts), scale, labels, learn, banks), (z, winner, updated) = rows, results
    for k, row in enumerate(order):
        first, end = starts[row], starts[row + 1]
        exemplar = Exemplar(values[first:end], columns[first:end], scale, labels[row], learn[row], banks[row])
        winner[k], updated[k] = present(rule, units, exemplar, z[k])


def _usual_type(values: Any) -> Any:
    """Few values go as floats, whatever their format. Each other type takes seconds to compile for."""
    return values.astype(np.float64, order="C", copy=False) if values.size <= _FEW_VALUES else values


class GoldenModel(Protocol):
    """The golden model of a design."""

    @property
    def layers(self) -> Sequence["GoldenLayer"]:
        """From the first to the last."""

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        """Answer, and learn from, the rows numbered in `order`; by default all of them."""


class GoldenLayer:
    """A layer's weights, settings and counters. With `bounded=False` the weights never saturate."""

    def __init__(
        self, spec: CoreSpec, rule: GoldenRule, weights: Weights | None, bounded: bool = True
    ) -> None:
        self.spec, self.rule = spec, rule
        self.weights = Weights.zeros(spec) if weights is None else weights.copy()
        self.rate, self.margin, self.learning, self.bounded = spec.rate, spec.margin, not spec.frozen, bounded
        self.arrays = dict(self.weights.arrays)  # every register array of the design, the model's among them
        self.counts, self._d = np.zeros(len(COUNTS), np.int64), np.zeros(spec.units)
        self._range = (spec.weight_format.min, spec.weight_format.max) if bounded else (-math.inf, math.inf)
        if self.weights.w.shape != (spec.banks, spec.units, spec.inputs):
            raise IndexError("the weights were made for another core")

    @property
    def layers(self) -> tuple["GoldenLayer"]:
        return (self,)

    @property
    def units(self) -> Units:
        margin = -math.inf if self.margin is None else float(self.margin)
        w, bias = self.weights.w, self.weights.bias
        return Units(w, bias, float(self.rate), margin, *self._range, self.learning, self.counts, self._d)

    def count(self, name: str) -> int:
        return int(self.counts[COUNTS.index(name)])

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        if exemplars.x.shape[1] != self.spec.inputs:
            raise IndexError("the exemplars were made for another core")
        loop = _present_dense if isinstance(exemplars.x, np.ndarray) else _present_sparse
        return self.run(loop, exemplars, order, self.spec.units)

    def run(
        self,
        loop: Callable[..., None],
        exemplars: Exemplars,
        order: Indices | None,
        outputs: int,
        *more: Any,
        visits: int = 1,
    ) -> Results:
        """Call `loop(rule, units, rows, order, (z, winner, updated), *more)`, as machine code if that pays.

        `z` has `outputs` columns. The loop presents each row about `visits` times.
        """
        order = np.arange(len(exemplars)) if order is None else np.ascontiguousarray(order, np.int64)
        if len(order) and order.view(np.uint64).max() >= len(exemplars):  # a negative row is then huge
            raise IndexError("the order names a row outside the exemplars")
        order = order.view()
        order.flags.writeable = False  # as some are, so that one piece of machine code serves all
        x = exemplars.x
        arrays = _usual_type(x) if isinstance(x, np.ndarray) else (_usual_type(x.data), x.indices, x.indptr)
        rows = arrays, float(exemplars.step), exemplars.labels, exemplars.learn, exemplars.banks
        results = Results.zeros(len(order), outputs)
        seconds = self._interpreted_seconds(visits * len(order), x.size // max(1, len(exemplars)))
        fastest(loop, self.rule, seconds)(
            self.units, rows, order, (results.z, results.winner, results.updated), *more
        )
        np.greater_equal(results.z, 0, out=results.fire)
        return results

    def expect(self, rows: int) -> None:
        """Say that so many rows are coming, so that a long job is compiled from its start."""
        expect(self._interpreted_seconds(rows, self.spec.terms))

    def _interpreted_seconds(self, rows: int, inputs: int) -> float:
        """A rough estimate. The interpreter updates weights one by one, so wide rows take longer."""
        return 5e-6 * rows * self.spec.units * (1 + inputs // 32)
