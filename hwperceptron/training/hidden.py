"""`hidden=H`: putting hidden units into the model that training starts from."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from hwperceptron._support.checks import one_of, whole
from hwperceptron.design import Design, Hidden, Layer, LearningHidden, Madaline, Stage
from hwperceptron.errors import InputError
from hwperceptron.model import Model, Rows, formats
from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.formats import Format, Reals, signed_bits
from hwperceptron.spec.limits import MAX_UNITS
from hwperceptron.training.defaults import auto_margin, given_options
from hwperceptron.training.derive import check_as_resumed, fitted_spec
from hwperceptron.training.learning_hidden import HiddenOptions, learning_layers
from hwperceptron.values import Weights

RULES = ("learn", "fixed", "madaline")

_FIRST = ("inputs", "input_format", "lanes")  # options that say how exemplars come in
_SPREAD, _LARGEST = 3, 7  # of the random weights: few digits, and so few adders
_FINEST = 5  # fractional bits of a threshold, against weights that are whole
_SAMPLE = 1024  # rows among which thresholds are placed
_DRAWS = 4  # for each unit, so that those that split the rows as an earlier one does can be passed over
_MOST_FROZEN = 1024  # weights, beyond which a RAM is smaller than adders


def input_options(hidden: HiddenOptions, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options from which to derive a plain model, which `with_hidden` then builds on."""
    if options.get("banks") not in (None, 1):
        raise InputError("hidden units take one set of weights; leave out --banks")
    plain = {name: options.get(name) for name in (*_FIRST, "units", "raw_format", "events", "max_events")}
    if hidden.rule in (None, "learn") and not hidden.recurrent:
        return plain
    if plain["events"] or plain["max_events"]:
        raise InputError("these hidden units take dense inputs; leave out events")
    return plain | {"events": False}


def with_hidden(
    model: Model, rows: Rows, hidden: HiddenOptions, seed: int, options: Mapping[str, Any], textbook: bool
) -> Model:
    """An untrained `model` with hidden units. Options other than those of its inputs go to what learns."""
    assert model.state is not None
    given = given_options(options)
    plain, rule = model.spec, one_of("hidden_rule", hidden.rule or "learn", RULES)
    units = whole("hidden", hidden.units, 2 if rule == "madaline" else 1, MAX_UNITS)
    if model.bank is not None:
        raise InputError("hidden units take one set of weights; leave out --bank")
    if rule != "learn" and (name := hidden.first_for_learning()):
        raise InputError(f"--{name} is for hidden units that learn; leave it out, or leave out --hidden-rule")
    last = {"inputs": units, "units": plain.units, "input_format": formats.BIPOLAR}
    last |= {"lanes": None, "passes": None, "events": False, "max_events": None}
    widens = "weight_format" not in given
    stage: Stage
    if rule == "learn":
        stage, spec, weights = learning_layers(plain, rows, hidden, seed, given, last)
        widens = False  # the narrow format that is derived is meant to saturate
    elif rule == "fixed":
        shape = {name: given.get(name) for name in ("lanes", "passes", "raw_format")}
        stage = Hidden(Design(random_layer(plain, rows.x, units, seed, **shape)))
        defaults = {} if textbook else {"rule": "winner", "margin": "auto"}
        weights = Weights.zeros(spec := fitted_spec(defaults | given | last, _fire_bits(units)))
    else:
        derived = {name: getattr(plain, name) for name in (*_FIRST, "units")}
        stage, spec = Madaline(), fitted_spec(given | derived | {"banks": units}, rows)
        weights = Weights.zeros(spec)
    model = dataclasses.replace(
        model, spec=spec, weights=weights.with_arrays(model.weights.arrays | weights.arrays), stages=(stage,)
    )
    assert model.state is not None
    keep = "best" if textbook or rule == "madaline" else "last"
    state = model.state.replace(last=model.weights, keep=keep, inputs_widen=False, weights_widen=widens)
    return dataclasses.replace(model, state=state)


def resumed_options(model: Model, hidden: HiddenOptions, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that concern the last layer. The rest must say what the resumed model has."""
    inlet, first = model.design.without_scaler.inlet, next(iter(model.stages), None)
    has: dict[str, Any] = dict.fromkeys(hidden.by_name()) | {"recurrent": model.design.keeps_state}
    if isinstance(first, Madaline):
        has |= {"hidden": model.spec.banks, "hidden_rule": "madaline"}
    elif isinstance(first, Hidden | LearningHidden):
        has |= {"hidden": model.spec.inputs, "hidden_rule": "fixed" if isinstance(first, Hidden) else "learn"}
        has |= {name: getattr(inlet, name) for name in (*_FIRST, "events")}
        if options.get("margin") == "auto":  # it is fitted to fire bits, which are as they were
            spec = model.spec.replace(rate=options.get("rate") or model.spec.rate, weight_format=None)
            options = {**options, "margin": auto_margin(spec, _fire_bits(spec.inputs))}
    if isinstance(first, Hidden):
        has["passes"] = first.design.spec.passes
    if isinstance(first, LearningHidden):
        has |= {"hidden_format": first.spec.weight_format, "passes": options.get("passes")}
        has |= {"hidden_spread": hidden.spread, "window": hidden.window, "dead_zone": hidden.dead_zone}
    given = {**options, **hidden.by_name()}
    for name, value in has.items():
        check_as_resumed(name, given.pop(name, None), value)
    if given.get("banks") == inlet.banks:
        del given["banks"]
    return given


def _fire_bits(units: int) -> Rows:
    """A row to fit the last layer's margin to. Its inputs are -1 or +1, so all rows are equally long."""
    return Rows(np.ones((1, units)), None, np.zeros(1, np.int64))


def random_layer(plain: CoreSpec, x: Reals, units: int, seed: int, **given: Any) -> Layer:
    """Random planes, each through a gap between two of the rows `x`, so that it tells some apart.

    It may be `given` its `lanes` and `passes`, and the `raw_format` of a scaler that shares the multipliers.
    """
    random, form = np.random.default_rng([seed, 0, 1]), plain.input_format
    sample = form.rounded(x[random.permutation(len(x))[:_SAMPLE]])
    w = np.rint(random.normal(0, _SPREAD, (_DRAWS * units, plain.inputs))).clip(-_LARGEST, _LARGEST)
    w *= 2.0 ** min(0, _FINEST - form.fraction)
    projected = sample @ w.T
    thresholds = np.ceil(np.array([_gap(column, random) for column in projected.T]) / form.step) * form.step

    splits = (projected >= thresholds).T
    splits ^= splits[:, :1]  # a unit and its opposite tell the same rows apart
    useful = np.zeros(len(w), bool)
    useful[np.unique(np.packbits(splits, axis=1), axis=0, return_index=True)[1]] = True
    chosen = np.argsort(~(useful & splits.any(axis=1)), kind="stable")[:units]
    weights = Weights(w[None, chosen], 0.0 - thresholds[None, chosen])

    codes = np.append(weights.w, weights.bias) / form.step
    bits = max(signed_bits(int(codes.min()), int(codes.max())), form.fraction + 2)
    lanes, passes = given.get("lanes"), given.get("passes")
    frozen = lanes is None and passes is None and units * plain.inputs <= _MOST_FROZEN
    shape = {"inputs": plain.inputs, "units": units, "input_format": form, "frozen": frozen}
    shape |= {"weight_format": Format(bits, form.fraction), "passes": passes}
    fitted = CoreSpec.from_options(shape | {"raw_format": given.get("raw_format")})
    spec = fitted.replace(lanes=fitted.lanes if lanes is None else lanes, raw_format=None)
    return Layer.of(spec, Weights.of(spec, weights.w, weights.bias).seal())


def _gap(values: Reals, random: np.random.Generator) -> float:
    """The middle of a random gap between values."""
    distinct = np.unique(values)
    return float(distinct[random.integers(max(1, len(distinct) - 1)) :][:2].mean())
