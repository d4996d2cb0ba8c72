"""The planes that each unit went through as it learnt, from the weights read from the circuit."""

from collections.abc import Callable

import numpy as np

from hwperceptron.spec.formats import Reals
from hwperceptron.training import Run
from hwperceptron.values import Weights

Trail = list[tuple[str, Reals]]

_MOST_EPOCHS = 40


def trails(run: Run, planes: Callable[[Weights], Reals]) -> list[Trail]:
    """For each row of what `planes` makes of the weights, the values that it went through, and when."""
    snapshots = sorted(run.stream.snapshots.items())
    moments = [
        ("at the start", run.start.last),
        *((f"after exemplar {count:,}", each) for count, each in snapshots),
    ]
    later = run.history[max(run.stream.snapshots, default=0) // len(run.table) : -1]
    for epoch in later[:: -(-len(later) // _MOST_EPOCHS) or 1]:
        if epoch.weights is not None:
            moments.append((f"after epoch {epoch.number:,}", epoch.weights))
    moments.append((f"after epoch {run.state.epochs:,}", run.state.last))
    found: list[Trail] = [[] for _ in planes(run.start.last)]
    for when, weights in moments if run.history else ():
        for trail, plane in zip(found, planes(weights), strict=True):
            if not trail or not np.array_equal(plane, trail[-1][1]):
                trail.append((when, plane))
    return found
