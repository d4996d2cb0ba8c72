"""A hidden layer that learns.

When the layer behind it learns, each hidden unit that is to blame takes a step.
"""

from typing import Any, NamedTuple

import numpy as np

from hwperceptron.golden.feedback import FedBack, keep_fire_bits, take_inputs
from hwperceptron.golden.layer import (
    Exemplar,
    GoldenLayer,
    Units,
    count_sums,
    count_update,
    present,
    step,
    sum_inputs,
)
from hwperceptron.golden.rules import GoldenRule
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Reals
from hwperceptron.spec.hidden import BIASES, DEAD_ZONE, WEIGHTS, WINDOW
from hwperceptron.values import Exemplars, Indices, Results, Weights


class _Hidden(NamedTuple):
    units: Units
    window: float
    dead_zone: float
    z: Reals  # these three are working space, by unit
    outputs: Reals
    errors: Reals


def _through(
    rule: GoldenRule, last: Units, hidden: _Hidden, exemplar: Exemplar, z: Reals
) -> tuple[int, bool]:
    """As `present`, for both layers, once the hidden units' sums are known."""
    x, columns, scale, label, learn, _ = exemplar
    for j in range(len(hidden.outputs)):
        hidden.outputs[j] = 1.0 if hidden.z[j] >= 0 else -1.0
        hidden.errors[j] = 0.0
    fired = Exemplar(hidden.outputs, None, 1.0, label, learn, 0)
    winner, updated = present(rule, last, fired, z, hidden.errors)
    if updated:
        for j in range(len(hidden.outputs)):
            if abs(hidden.z[j]) <= hidden.window and abs(hidden.errors[j]) > hidden.dead_zone:
                step(hidden.units, 0, j, hidden.units.rate * np.sign(hidden.errors[j]), x, columns, scale)
        count_update(hidden.units, len(x))
    return winner, updated


def _dense(rule: GoldenRule, last: Units, rows: Any, order: Indices, results: Any, hidden: _Hidden) -> None:
    (x, scale, labels, learn, _), (z, winner, updated) = rows, results
    for k, row in enumerate(order):
        sum_inputs(hidden.units, 0, x[row], None, scale, hidden.z)
        exemplar = Exemplar(x[row], None, scale, labels[row], learn[row], 0)
        winner[k], updated[k] = _through(rule, last, hidden, exemplar, z[k])


def _sparse(
    rule: GoldenRule, last: Units, rows: Any, order: Indices, results: Any, hidden: _Hidden, by_input: Reals
) -> None:
    """`by_input` has the hidden weights with a row for each input, so that an event adds one whole row."""
    ((values, columns, starts), scale, labels, learn, _), (z, winner, updated) = rows, results
    for k, row in enumerate(order):
        first, end, sums = starts[row], starts[row + 1], hidden.z
        for j in range(len(sums)):
            sums[j] = hidden.units.bias[0, j]
        for event in range(first, end):
            weights, x = by_input[columns[event]], values[event] * scale
            for j in range(len(sums)):
                sums[j] += weights[j] * x
        count_sums(hidden.units, end - first)
        exemplar = Exemplar(values[first:end], columns[first:end], scale, labels[row], learn[row], 0)
        winner[k], updated[k] = _through(rule, last, hidden, exemplar, z[k])


def _in_sequence(
    rule: GoldenRule, last: Units, rows: Any, order: Indices, results: Any, hidden: _Hidden, state: FedBack
) -> None:
    (x, scale, labels, learn, _), (z, winner, updated) = rows, results
    for k, row in enumerate(order):
        take_inputs(state, x[row], scale)
        sum_inputs(hidden.units, 0, state.inputs, None, 1.0, hidden.z)
        exemplar = Exemplar(state.inputs, None, 1.0, labels[row], learn[row], 0)
        winner[k], updated[k] = _through(rule, last, hidden, exemplar, z[k])
        keep_fire_bits(state, hidden.z)


class GoldenLearningHidden:
    """`spec` has all the hidden units. Their weights are among the arrays of the `last` layer's model."""

    def __init__(self, spec: CoreSpec, last: GoldenLayer, recurrent: bool) -> None:
        first = GoldenLayer(spec, last.rule, None, last.bounded)
        first.weights = Weights(last.arrays[WEIGHTS][None], last.arrays[BIASES][None])
        self.layers, self._state = [first, last], FedBack.after_reset(spec) if recurrent else None

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        first, last = self.layers
        window, dead_zone = (float(last.arrays[name]) for name in (WINDOW, DEAD_ZONE))
        hidden = _Hidden(first.units, window, dead_zone, *np.zeros((3, first.spec.units)))
        units, visits = last.spec.units, 1 + first.spec.units // last.spec.units
        if self._state is not None:
            return last.run(_in_sequence, exemplars, order, units, hidden, self._state, visits=visits)
        if isinstance(exemplars.x, np.ndarray):
            return last.run(_dense, exemplars, order, units, hidden, visits=visits)
        by_input = np.ascontiguousarray(first.weights.w[0].T)
        hidden = hidden._replace(units=hidden.units._replace(w=by_input.T[None]))
        results = last.run(_sparse, exemplars, order, units, hidden, by_input, visits=visits)
        first.weights.w[0] = by_input.T
        return results
