"""A new network whose hidden units learn: its shape, its constants and its first weights, from the data."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hwperceptron._support.checks import not_negative, whole
from hwperceptron.design import LearningHidden
from hwperceptron.errors import InputError
from hwperceptron.model import Model, Rows
from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.formats import Format
from hwperceptron.spec.hidden import BIASES, DEAD_ZONE, WEIGHTS, WINDOW, hidden_arrays
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.limits import MAX_MULTIPLIERS
from hwperceptron.training.defaults import MARGIN_LENGTHS, mean_squared_length
from hwperceptron.values import Weights

_SPREAD = 16  # of the first hidden weights, in steps that a usual active input causes
_OUTPUT_SPREAD = _DEAD_ZONE = 8  # in steps of the output layer
_UNITS_PER_DEAD_STEP = 16  # a small layer cannot spare a unit that never moves, so its dead zone is smaller
_OUTPUT_BITS = 8
_MULTIPLIERS, _ADDERS = 16, 64  # in the hidden layer by default, which suits an ECP5-25F
_LEAST_OUTPUT_ADDERS = 32
_OUTPUT_SHARE = 4  # the output layer's rows take about one cycle to so many of the hidden layer's


class HiddenOptions(NamedTuple):
    """What `train` is told of hidden units. One that is None is derived."""

    units: int | None = None
    rule: str | None = None
    window: float | None = None
    dead_zone: float | None = None
    spread: float | None = None
    weight_format: Format | str | None = None
    recurrent: bool | None = None

    def by_name(self) -> dict[str, Any]:
        names = (
            "hidden",
            "hidden_rule",
            "window",
            "dead_zone",
            "hidden_spread",
            "hidden_format",
            "recurrent",
        )
        return dict(zip(names, self, strict=True))

    def first_for_learning(self) -> str | None:
        """The name of an option that was given, and that only hidden units which learn take."""
        given = [name for name, value in self.by_name().items() if value is not None and value is not False]
        return next((name.replace("_", "-") for name in given if name not in ("hidden", "hidden_rule")), None)


def learning_layers(
    plain: CoreSpec,
    rows: Rows,
    hidden: HiddenOptions,
    seed: int,
    given: Mapping[str, Any],
    last: Mapping[str, Any],
) -> tuple[LearningHidden, CoreSpec, Weights]:
    """`plain` is the core for these rows with no hidden units, and `last` has what the output layer must
    have.
    """
    units = last["inputs"]
    fed_back = units if hidden.recurrent else 0
    own = _hidden_spec(plain, units, fed_back, hidden, given)
    spec = _output_spec(own, {name: value for name, value in given.items() if name != "passes"}, last)

    # A fire bit that is fed back is active always if it is bipolar, and else about half the time.
    feedback = fed_back if plain.input_format.bipolar else fed_back / 2
    length = mean_squared_length(plain, rows) + feedback
    active = 1 + feedback + np.count_nonzero(rows.values) / len(rows.banks)
    spread = _SPREAD * math.sqrt(length / active) if hidden.spread is None else hidden.spread
    window = not_negative("hidden_spread", spread) * math.sqrt(length / 3)  # the spread of the first sums
    random, arrays = np.random.default_rng([seed, 0, 2]), hidden_arrays(own, units, spec.weight_format)
    values = {
        WINDOW: window,
        DEAD_ZONE: min(_DEAD_ZONE, units // _UNITS_PER_DEAD_STEP) * spec.rate,
        BIASES: random.uniform(-spread, spread, units),
        WEIGHTS: random.uniform(-spread, spread, (units, own.inputs)),
    }
    first = {array.name: array.form.rounded(values[array.name]) for array in arrays}
    steps = random.integers(-_OUTPUT_SPREAD, _OUTPUT_SPREAD + 1, (1, spec.units, units))
    w = spec.weight_format.rounded(spec.rate * steps)
    return LearningHidden(own, bool(fed_back)), spec, Weights(w, np.zeros((1, spec.units)), first)


def with_settings(model: Model, hidden: HiddenOptions) -> Model:
    """With any window and dead zone that were given, which a resumed model may change too."""
    asked = {WINDOW: ("window", hidden.window), DEAD_ZONE: ("dead_zone", hidden.dead_zone)}
    changes = {
        array.name: np.minimum(
            not_negative(*asked[array.name]) // array.form.step * array.form.step, array.form.max
        )
        for array in model.design.arrays
        if array.name in asked and asked[array.name][1] is not None
    }
    if not changes or model.state is None:
        return model
    weights, last = (each.with_arrays(each.arrays | changes) for each in (model.weights, model.state.last))
    return dataclasses.replace(model, weights=weights, state=model.state.replace(last=last))


def _hidden_spec(
    plain: CoreSpec, units: int, fed_back: int, hidden: HiddenOptions, given: Mapping[str, Any]
) -> CoreSpec:
    """By default a pass has as many units as suit a small FPGA, and spare room goes to lanes."""
    budget, lanes = _ADDERS if plain.input_format.bits == 1 else _MULTIPLIERS, given.get("lanes")
    if given.get("passes") is None:
        passes = -(-units // max(1, budget // (lanes or 1)))
    else:
        passes = whole("passes", given["passes"], 1, units)
    at_once, inputs = -(-units // passes), plain.inputs + fed_back
    if (lanes or 1) * at_once > MAX_MULTIPLIERS:
        raise InputError(
            f"a pass of {at_once:,} units can have up to {MAX_MULTIPLIERS // at_once} lanes; use that"
        )
    lanes = lanes or min(plain.most_lanes, max(1, budget // at_once))
    form, events, most = plain.input_format, plain.events, plain.max_events
    return CoreSpec(inputs, at_once, lanes, form, hidden.weight_format, events=events, max_events=most)


def _output_spec(own: CoreSpec, given: Mapping[str, Any], last: Mapping[str, Any]) -> CoreSpec:
    """It has the lanes that keep it from holding the hidden layer up, within twice that layer's adders."""
    units, outputs = last["inputs"], last["units"]
    cycles = -(-units // own.units) * exemplar_layout(own).frames_for(own.terms // 4)
    most = max(_LEAST_OUTPUT_ADDERS, 2 * own.lanes * own.units) // outputs
    wanted = min(most, units, MAX_MULTIPLIERS // outputs, -(-units * _OUTPUT_SHARE // cycles))
    lanes = units if wanted == units else 1 << max(0, wanted.bit_length() - 1)
    spec = CoreSpec.from_options({"rule": "winner", **given, **last, "lanes": lanes, "margin": None})
    margin = given.get("margin", "auto")
    step = Format(_OUTPUT_BITS + spec.bias_gain.bit_length() - 1, spec.weight_format.fraction)
    return spec.replace(
        margin=MARGIN_LENGTHS * spec.rate * (units + 1) if margin == "auto" else margin,
        weight_format=given.get("weight_format", step),
    )
