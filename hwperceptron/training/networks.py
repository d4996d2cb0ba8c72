"""Networks as models, which infer, learn, save and export as those of one core do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron._support.checks import whole
from hwperceptron.data import Classes, Encoder
from hwperceptron.design import Design, Feedback, Hidden, Layer, Stage, Symmetric
from hwperceptron.errors import InputError
from hwperceptron.model import Model, State, formats
from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.limits import MAX_UNITS
from hwperceptron.training.defaults import given_options
from hwperceptron.training.given import biases, reals, shaped
from hwperceptron.training.record import Run
from hwperceptron.training.trainer import train
from hwperceptron.values import Weights

_SYMMETRIC_LANES = 16


def layer(weights: ArrayLike, threshold: ArrayLike = 0.0, **core: Any) -> Layer:
    """Units that fire when `weights . x >= threshold`. `weights` has a row per unit.

    `core` takes the options of `CoreSpec`. By default the inputs are bits, and the core is frozen unless
    it has `lanes` or `passes`. Many units then take turns, unless `passes` is 1. Weights that the format does
    not hold exactly are refused.
    """
    w, core = np.atleast_2d(reals("weights", weights)), given_options(core)
    units, inputs = w.shape[-2:]
    defaults = {"inputs": inputs, "units": units, "input_format": formats.BIT}
    defaults["frozen"] = "lanes" not in core and "passes" not in core
    if not core.get("frozen", defaults["frozen"]):
        defaults["passes"] = CoreSpec.from_options(defaults | core | {"lanes": None}).passes
    spec = CoreSpec.from_options(defaults | core)
    real = shaped(spec, w, biases(threshold))
    return _layer(spec, real, core)


def feed_forward(*layers: Layer) -> Model:
    """Each layer's fire bits are the next one's inputs. The last can learn, unless it is frozen."""
    if len(layers) == 1 and isinstance(layers[0], Layer):
        raise InputError("a feed-forward network takes two or more layers; for one, use from_weights")
    return _in_series(layers, ())


def recurrent(*layers: Layer) -> Model:
    """As `feed_forward`, but the first layer's last inputs are its own fire bits from the row before."""
    return _in_series(layers, (Feedback(),))


def symmetric(weights: ArrayLike, threshold: ArrayLike = 0.0, sweeps: int = 64, **core: Any) -> Model:
    """A Hopfield memory with these weights. `infer(x).fire` is the state in which each row of `x` settles."""
    w, core = reals("weights", weights), given_options(core)
    if w.ndim != 2 or not np.array_equal(w, w.T) or w.diagonal().any():
        raise InputError("give a square table of weights that equals its transpose, with a diagonal of zeros")
    units = whole("the number of units", len(w), 2, MAX_UNITS)
    shape = {"inputs": units, "banks": units, "lanes": min(units, _SYMMETRIC_LANES)}
    spec = CoreSpec.from_options(shape | {"input_format": formats.BIPOLAR} | core)
    stages = (Symmetric(sweeps),)
    rows = shaped(Design.of(spec, None, stages).outlet, w, biases(threshold))
    real = Weights(rows.w.swapaxes(0, 1), rows.bias.T)
    return _model(Design(_layer(spec, real, core), stages))


def store(patterns: ArrayLike, memory: Model | None = None, epochs: int | None = None, **options: Any) -> Run:
    """Teach a symmetric network rows of -1 and +1, until each is stable by the margin.

    Without `memory` the weights start at zero, and the margin is by default the number of units. `options`
    are those of `train`. There are no labels to score, so it keeps the last weights, with no details.
    """
    fixed: dict[str, Any] = {"keep": "last", "details": False}
    for name, value in fixed.items():
        if options.get(name) not in (None, value):
            raise InputError(f"patterns have no labels to score, so {name} is {value!r}; leave it out")
    if "resume" in options:
        raise InputError("store carries on from its memory; give the model as memory=, not as resume=")
    x = reals("patterns", patterns)
    if x.ndim != 2 or not len(x) or not (np.abs(x) == 1).all():
        raise InputError("give one or more patterns, each a row of -1 and +1")
    if memory is None:
        units = whole("the number of units", x.shape[1], 2, MAX_UNITS)
        memory = symmetric(np.zeros((units, units)), margin=units)
    if memory.design.classifies:
        raise InputError("patterns are stored in a symmetric network; give one, or leave the memory out")
    return train(x, np.zeros(len(x), int), resume=memory, epochs=epochs, **options | fixed)


def _layer(spec: CoreSpec, weights: Weights, options: dict[str, Any]) -> Layer:
    spec = spec if "weight_format" in options else formats.holding(spec, weights)
    return Layer.of(spec, Weights.of(spec, weights.w, weights.bias).seal())


def _in_series(layers: Sequence[Layer], before_first: tuple[Stage, ...]) -> Model:
    if not layers or not all(isinstance(each, Layer) for each in layers):
        raise InputError("give each layer as an argument of its own, made with layer(weights, threshold)")
    *hidden, last = [Design(layers[0], before_first), *map(Design, layers[1:])]
    stages = (*(Hidden(design, number) for number, design in enumerate(hidden, 1)), *last.stages)
    return _model(Design(last.layer, stages))


def _model(design: Design) -> Model:
    weights, inlet = design.layer.initial_weights, design.inlet
    state = State(weights, scale="none")
    encoder, classes = Encoder.identity(inlet.inputs), Classes.of(np.arange(inlet.classes))
    return Model(design.spec, weights, encoder, classes, None, state, design.stages)
