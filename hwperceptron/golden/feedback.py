"""Feedback: a layer's last inputs are its own fire bits from the exemplar before."""

from typing import Any, NamedTuple

import numpy as np

from hwperceptron.golden.layer import Exemplar, GoldenLayer, Units, present
from hwperceptron.golden.rules import GoldenRule
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Reals
from hwperceptron.values import Exemplars, Indices, Results


class FedBack(NamedTuple):
    """A recurrent layer's inputs: an exemplar's own, and then the fire bits from the exemplar before."""

    inputs: Reals
    silent: float  # the input from a unit that does not fire

    @classmethod
    def after_reset(cls, spec: CoreSpec) -> "FedBack":
        silent = -1.0 if spec.input_format.bipolar else 0.0
        return cls(np.full(spec.inputs, silent), silent)


def take_inputs(state: FedBack, x: Any, scale: float) -> None:
    for i in range(len(x)):
        state.inputs[i] = x[i] * scale


def keep_fire_bits(state: FedBack, z: Reals) -> None:
    first = len(state.inputs) - len(z)
    for unit in range(len(z)):
        state.inputs[first + unit] = 1.0 if z[unit] >= 0 else state.silent


class GoldenFeedback:
    def __init__(self, layer: GoldenLayer) -> None:
        self.layers, self._state = [layer], FedBack.after_reset(layer.spec)

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        (layer,) = self.layers
        return layer.run(_in_sequence, exemplars, order, layer.spec.units, self._state)


def _in_sequence(
    rule: GoldenRule, units: Units, rows: Any, order: Indices, results: Any, state: FedBack
) -> None:
    (x, scale, labels, learn, _), (z, winner, updated) = rows, results
    for k, row in enumerate(order):
        take_inputs(state, x[row], scale)
        exemplar = Exemplar(state.inputs, None, 1.0, labels[row], learn[row], 0)
        winner[k], updated[k] = present(rule, units, exemplar, z[k])
        keep_fire_bits(state, z[k])
