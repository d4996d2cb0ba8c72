"""A model with the weights of a scikit-learn linear classifier."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.data import Classes, Encoder, Table
from hwperceptron.errors import InputError
from hwperceptron.model import Model, Rows, formats
from hwperceptron.spec.formats import Reals
from hwperceptron.training.derive import new_model
from hwperceptron.training.given import Loaded, load_weights, measured, reals, shaped
from hwperceptron.values import Indices, Weights

_MOST_PROBES = 4096
_TIE = 1e-5  # of the largest sum: nearer to a boundary than this, a row may fall either way


def from_classifier(
    classifier: Any,
    X: Any,
    y: ArrayLike | None = None,
    *,
    scale: str = "auto",
    engine: str = "jit",
    **core: Any,
) -> Loaded:
    """A fitted scikit-learn linear classifier, alone or in a pipeline behind linear steps such as scalers.

    Rows `X` fit the scaling and the input format, and measure the loss. Weights that a given
    `weight_format` cannot hold are scaled together to fill it.
    """
    if not hasattr(classifier, "classes_") or not hasattr(classifier, "decision_function"):
        raise InputError(
            "this is not a fitted linear classifier; give one such as LogisticRegression().fit(X, y)"
        )
    table = Table.from_arrays(X, y, include="all")
    if table.words:
        raise InputError("X has text columns; encode them as numbers, and fit the classifier on those")
    predicted = classifier.predict(X)
    # Scales are chosen to keep the boundaries in range that the classifier draws.
    labelled = dataclasses.replace(table, labels=np.asarray(predicted))
    model, rows = new_model(labelled, core, scale, Classes.of(classifier.classes_), None)
    rows = rows._replace(labels=None if table.labels is None else model.classes.indices(table.labels))
    theirs = model.classes.indices(predicted)
    real = _same_decisions(classifier, model, X, rows, theirs)
    model = dataclasses.replace(model, origin=dataclasses.replace(model.origin, learnt=True))
    derived = core.get("weight_format") is None
    gain = 1.0 if derived else formats.filling_gain(real, model.spec.weight_format)
    return measured(load_weights(model, real, derived, gain), theirs, rows, engine)


def _same_decisions(classifier: Any, model: Model, X: Any, rows: Rows, theirs: Indices) -> Weights:
    """Real weights that give these rows the classifier's sums, and the classes that it predicts."""
    real = shaped(model.spec, *_plane(classifier, model.encoder, X))
    z = np.reshape(classifier.decision_function(X), (len(theirs), -1))
    ours = rows.x @ real.w[0].T + real.bias[0]
    if z.shape != ours.shape or not np.allclose(ours, z, atol=1e-3 * np.abs(z).max()):
        raise _not_linear()
    tie = _TIE * np.abs(z).max() + 2 * np.abs(ours - z).max()
    if model.spec.units == 1 and real.w.any():
        threshold = _threshold(classifier, model, real, X, tie)
        real, ours = Weights(real.w, real.bias - threshold), ours - threshold
    sums = ours if model.spec.units > 1 else np.column_stack([np.zeros(len(ours)), ours])
    if (sums.max(axis=1) - sums[np.arange(len(sums)), theirs] > tie).any():
        raise _not_linear()
    return real


def _plane(classifier: Any, encoder: Encoder, X: Any) -> tuple[Reals, Reals]:
    """The classifier's weights and biases on the encoder's inputs."""
    if hasattr(classifier, "coef_"):
        coef = classifier.coef_
        raw = np.atleast_2d(reals("weights", coef.toarray() if hasattr(coef, "toarray") else coef))
        if raw.shape == (1 if len(classifier.classes_) == 2 else len(classifier.classes_), encoder.inputs):
            return raw * encoder.scale, raw @ encoder.offset + classifier.intercept_
        if raw.shape[1] == encoder.inputs:
            raise _not_linear()
    if encoder.inputs > _MOST_PROBES:
        raise InputError(
            f"a pipeline takes up to {_MOST_PROBES:,} inputs; give its last step, with its own X"
        )
    # A linear function is known from its values at the origin and one step along each axis.
    probes = np.vstack([np.zeros(encoder.inputs), np.eye(encoder.inputs)])
    z = np.reshape(classifier.decision_function(_raw(probes, encoder, X)), (len(probes), -1))
    return (z[1:] - z[0]).T, z[0]


def _threshold(classifier: Any, model: Model, real: Weights, X: Any, tie: float) -> float:
    """The sum at which `predict` turns to the second class: 0, unless its threshold was set or tuned."""
    w, bias = real.w[0, 0], real.bias[0, 0]

    def fires(z: float) -> bool:
        row = _raw((z - bias) / (w @ w) * w[None], model.encoder, X)
        return bool(model.classes.indices(classifier.predict(row))[0])

    if fires(tie) and not fires(-tie):
        return 0.0
    low, high = -tie / _TIE**2, tie / _TIE**2
    if fires(low) or not fires(high):
        raise _not_linear()
    while high - low > tie * _TIE:
        middle = (low + high) / 2
        low, high = (low, middle) if fires(middle) else (middle, high)
    return high


def _raw(inputs: Reals, encoder: Encoder, X: Any) -> Any:
    """The rows that give these inputs, as a DataFrame if `X` is one."""
    rows = encoder.offset + inputs * encoder.scale
    return type(X)(rows, columns=X.columns) if hasattr(X, "iloc") else rows


def _not_linear() -> InputError:
    return InputError(
        "the classifier does not choose the largest of one linear sum per class; "
        "give one that does, such as LogisticRegression or LinearSVC"
    )
