"""Weights that were not learnt here: rounding them into a core, and measuring what that costs."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.data import Classes, Encoder, Table
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.model import Model, Origin, Rows, Score, State, formats
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, Reals
from hwperceptron.training.defaults import given_options
from hwperceptron.training.derive import new_model
from hwperceptron.training.learners import float_classes
from hwperceptron.values import Weights

_UNKNOWN_INPUTS = "s16/8"  # when there are no rows to derive a format from
_MOST_PLACES = 4  # of decimals that someone typed


@dataclass(frozen=True)
class Loaded:
    """A model, and what quantising it cost. The last three need rows, and the accuracies labels too."""

    model: Model
    gain: float  # all weights and biases were multiplied by this, which changes no class
    largest_error: float  # in a weight or bias, after that
    clipped: int  # weights and biases
    agreement: float | None = None  # share of rows on which the core gives the class that its source does
    accuracy: float | None = None
    unquantised_accuracy: float | None = None
    score: Score | None = None  # of the core, from which `accuracy` comes

    def lines(self) -> list[str]:
        spec = self.model.spec
        scaled = "" if self.gain == 1 else f" after scaling by {self.gain:.4g}"
        lines = [
            f"weights in {spec.weight_format}{scaled}: largest error {self.largest_error:.3g}, "
            f"{self.clipped:,} clipped"
        ]
        if self.agreement is not None:
            lines.append(f"with {spec.input_format} inputs, the same class on {self.agreement:.2%} of rows")
        if self.accuracy is not None:
            lines.append(f"accuracy {self.accuracy:.2%}, unquantised {self.unquantised_accuracy:.2%}")
        if self.score is not None:
            lines += self.score.lines(self.model.classes.labels, "rows")
        return lines


def from_weights(
    weights: ArrayLike,
    threshold: ArrayLike = 0.0,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    classes: ArrayLike | None = None,
    engine: str = "jit",
    **core: Any,
) -> Loaded:
    """Units that fire when `weights . x >= threshold`, on unscaled inputs. `weights` has a row per unit.

    Rows `X` choose the input format and measure the loss. `core` takes the options of `CoreSpec`.
    """
    w, core = np.atleast_2d(reals("weights", weights)), given_options(core)
    units, inputs = w.shape[-2:]
    if units == 2:
        raise InputError("two classes take one unit; give the second row of weights less the first")
    known = Classes.of(np.arange(max(2, units)) if classes is None else classes)
    if classes is not None and list(known.labels) != np.asarray(classes).tolist():
        raise InputError("units go by sorted class; sort the classes, and the rows of weights with them")
    rows = None
    if X is None:
        spec = CoreSpec.from_options(
            {"inputs": inputs, "units": units, "input_format": _UNKNOWN_INPUTS} | core
        )
        encoder, origin = Encoder.identity(inputs, spec.events), Origin(unclipped="input_format" not in core)
        model = Model(spec, Weights.zeros(spec), encoder, known, origin=origin)
    else:
        model, rows = _blank(Table.from_arrays(X, y, include="all"), known, core)
    real = shaped(model.spec, w, biases(threshold))
    loaded = load_weights(model, real, "weight_format" not in core)
    if rows is None:
        return loaded
    return measured(loaded, float_classes(Design.of(model.spec, real), rows), rows, engine)


def starting_from(model: Model, weights: Any, threshold: Any, warnings: list[str]) -> Model:
    """An untrained model with these first weights. `warnings` gets a line if they had to be rounded."""
    assert model.state is not None
    w = reals("weights", np.zeros(model.weights.w.shape) if weights is None else weights)
    real = shaped(model.spec, w, biases(0 if threshold is None else threshold))
    loaded = load_weights(model, real, model.state.weights_widen)
    if loaded.largest_error:
        warnings += loaded.lines()
    return loaded.model


def _blank(table: Table, classes: Classes, core: dict[str, Any]) -> tuple[Model, Rows]:
    """A model with zero weights. Deriving one needs labels, so rows without any are lent the first class."""
    lent = classes.decode(np.zeros(len(table))) if table.labels is None else table.labels
    model, rows = new_model(dataclasses.replace(table, labels=lent), core, "none", classes, None)
    return model, rows._replace(labels=None) if table.labels is None else rows


def reals(name: str, values: Any) -> Reals:
    try:
        array = np.asarray(values, np.float64)
    except (ValueError, TypeError):
        raise InputError(f"the {name} must be numbers, as many for each unit") from None
    if not np.isfinite(array).all():
        raise InputError(f"the {name} hold NaN or infinity; give finite numbers")
    return array


def biases(thresholds: Any) -> Reals:
    return 0.0 - reals("thresholds", thresholds)  # unlike negation, this gives no -0.0


def shaped(spec: CoreSpec, w: Reals, bias: Reals) -> Weights:
    """Real weights in the shape of that core's, or an error that says how they differ from it."""
    weights, w = Weights.zeros(spec), np.atleast_2d(w)
    wanted = f"{spec.units} unit(s) of {spec.inputs:,} inputs"
    if w.shape not in (weights.w.shape, weights.w.shape[1:]):
        fix = "give a row for each unit"
        if w.shape[-2:] == (spec.units, spec.inputs + 1):
            fix = "leave the bias out, and give its negative as the threshold"
        elif w.shape[-2] == spec.units:
            fix = "give one for each input"
        raise InputError(f"weights of shape {w.shape} do not fit {wanted}; {fix}")
    if bias.shape not in ((), (1,), (spec.units,), weights.bias.shape):
        raise InputError(f"{bias.size} thresholds do not fit {wanted}; give one for each unit")
    weights.w[...], weights.bias[...] = w, bias
    return weights


def load_weights(model: Model, real: Weights, derive: bool, gain: float = 1.0) -> Loaded:
    """`model` with `gain` times these weights. With `derive`, its weight format is chosen to hold them."""
    spec = formats.holding(model.spec, real) if derive else model.spec
    weights, clipped = formats.rounded(real, spec.weight_format, gain)
    if gain == 1 and not clipped:
        weights = _keeping_ties(real, weights, spec)
    error = max(np.abs(weights.w - gain * real.w).max(), np.abs(weights.bias - gain * real.bias).max())
    state = (model.state or State(weights, scale="none", weights_widen=derive)).replace(last=weights)
    model = dataclasses.replace(model, spec=spec, weights=weights, state=state)
    return Loaded(model, gain, float(error), clipped)


def _keeping_ties(real: Weights, near: Weights, spec: CoreSpec) -> Weights:
    """0.3 + 0.3 + 0.3 reaches 0.9, but the nearest binary fractions fall short, so thresholds give way.

    With weights of a few decimal places, a sum that does not reach the threshold misses it by a whole gap.
    A unit's threshold moves only if all its rounding errors fit in that gap: it then decides as on paper,
    for every input of the format, or failing that for inputs of -1, 0 and 1.
    """
    if near == real:
        return near
    for places in range(1, _MOST_PLACES + 1):
        if all(np.array_equal(values.round(places), values) for values in (real.bias, real.w)):
            break
    else:
        return near
    form, error, bias = spec.weight_format, near.w - real.w, near.bias
    rounded_up, rounded_down = error.clip(min=0).sum(axis=-1), error.clip(max=0).sum(axis=-1)
    inputs = spec.input_format
    for low, high, step in ((-1.0, 1.0, 1.0), (inputs.min, inputs.max, inputs.step)):
        least, most = low * rounded_up + high * rounded_down, high * rounded_up + low * rounded_down
        moved = np.ceil((real.bias - least) / form.step) * form.step
        fits = (moved - real.bias + most < step / 10**places) & (moved <= form.max)
        bias = np.where(fits, moved, bias)
    return Weights(near.w, bias + 0.0)


def measured(loaded: Loaded, theirs: Codes, rows: Rows, engine: str) -> Loaded:
    """`theirs` is each row's class according to the source of the weights."""
    against = loaded.model.score(rows._replace(labels=theirs.astype(np.int64)), engine)
    loaded = dataclasses.replace(loaded, agreement=against.accuracy)
    if rows.labels is None:
        return loaded
    score, exact = dataclasses.replace(against, labels=rows.labels), Score(rows.labels, theirs).accuracy
    return dataclasses.replace(loaded, accuracy=score.accuracy, unquantised_accuracy=exact, score=score)
