"""Values far out in a column's tails, and keeping in range those that tell classes apart.

Standardised inputs are clipped at four deviations. That is right for a glitch, and wrong where a rare class
lies beyond other rows that are clipped too. Only the labels can tell the two apart.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from hwperceptron.data import Encoder, Matrix, limits
from hwperceptron.model import Rows, formats
from hwperceptron.spec.formats import Reals
from hwperceptron.training.outliers import filled_cells
from hwperceptron.values import Indices

_RANGE = formats.STANDARD.max
_ROOM = 2.0  # times as far out as the last row before a boundary, which leaves a margin that is soon learnt
_EVIDENCE = 3.0  # nats that a boundary must gain, beyond what the best of so many places gains by chance
_MOST_SHRINKING = 8.0  # of a column whose ordinary values say more about the class than its tail does


class _Boundary(NamedTuple):
    gain: float  # in log-likelihood of the labels
    below: float  # the last value before it
    beyond: float  # the median of those after it
    decides: bool  # whether the commonest class differs between its sides


def with_tails(encoder: Encoder, rows: Rows) -> Encoder:
    """`encoder`, with a larger scale for each input whose clipping would hide a boundary between classes."""
    assert rows.labels is not None
    low, high = rows.span
    if max(-low, high) <= _RANGE or encoder.inputs > limits.MAX_COLUMNS:  # very wide data has one scale
        return encoder
    factors = np.ones(encoder.inputs)
    clipped = clipped_inputs(rows.x)
    for at, (where, values) in zip(clipped, filled_cells(rows.x, clipped), strict=True):
        factors[at] = max(_shrinking(side * values, rows.labels[where]) for side in (1, -1))
    return encoder if factors.max() == 1 else dataclasses.replace(encoder, scale=encoder.scale * factors)


def clipped_inputs(x: Matrix) -> list[int]:
    """The inputs that have a value outside the range."""
    if isinstance(x, np.ndarray):
        return np.flatnonzero(np.maximum(x.max(axis=0), -x.min(axis=0)) > _RANGE).tolist()
    return list(map(int, np.unique(x.indices[np.abs(x.data) > _RANGE])))


def _shrinking(values: Reals, labels: Indices) -> float:
    """By how much to shrink a column so that the boundaries in its upper tail lie well within the range."""
    factor, evidence = 1.0, 0.0
    while values.max() > factor * _RANGE:
        tail = values > factor * _RANGE / _ROOM
        boundary = _best_boundary(values[tail], labels[tail])
        if boundary is None or not boundary.decides:
            break
        needed, evidence = min(_ROOM * boundary.below, boundary.beyond) / _RANGE, evidence + boundary.gain
        if needed <= factor:
            break
        if needed > _MOST_SHRINKING:
            inside = np.abs(values) <= _RANGE
            rival = _best_boundary(values[inside], labels[inside])
            if rival and rival.gain > evidence:
                break
        factor = needed
    return factor


def _best_boundary(values: Reals, labels: Indices) -> _Boundary | None:
    """The place between two values that best sets one class apart, unless chance would do as well."""
    order = np.argsort(values)
    values, labels = values[order], labels[order]
    places = np.flatnonzero(np.diff(values)) + 1
    if not len(places):
        return None
    classes, gains = np.unique(labels), np.zeros(len(places))
    for label in classes:
        running = np.cumsum(labels == label)
        before, total = running[places - 1], running[-1]
        apart = _likelihood(before, places) + _likelihood(total - before, len(values) - places)
        gains = np.maximum(gains, apart - _likelihood(total, len(values)))
    place = places[gains.argmax()]
    if gains.max() < _EVIDENCE + np.log(len(places) * max(1, len(classes) - 1)):
        return None
    decides = bool(np.bincount(labels[:place]).argmax() != np.bincount(labels[place:]).argmax())
    return _Boundary(float(gains.max()), float(values[place - 1]), float(np.median(values[place:])), decides)


def _likelihood(hits: Indices, rows: Indices | int) -> Reals:
    """The logarithm, for so many rows of a class among so many, at their own rate."""
    return np.asarray(sum(part * np.log(np.maximum(part, 1) / rows) for part in (hits, rows - hits)))
