"""The work that a stream of exemplars asks of a core."""

from dataclasses import dataclass

import numpy as np

from hwperceptron.spec import CoreSpec
from hwperceptron.values import Exemplars, Indices, Results


@dataclass(frozen=True)
class Activity:
    """Counts of single weights, biases aside. Sums that a flush throws away are not counted.

    A dense core works on every input, an event core on the active ones. A synaptic operation is one
    multiply-accumulate or one update addition, and each reads a weight. An update rewrites its rows
    whole, so it touches every unit's weights.
    """

    synaptic_operations: int = 0
    weight_reads: int = 0
    weight_writes: int = 0

    def __add__(self, other: "Activity") -> "Activity":
        return Activity(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


def activity_of(spec: CoreSpec, exemplars: Exemplars, rows: Indices, results: Results) -> Activity:
    if spec.events:
        events = exemplars.x.indptr[rows + 1] - exemplars.x.indptr[rows]
        summed, updated = int(events.sum()), int(events[results.updated].sum())
    else:
        summed, updated = len(rows) * spec.inputs, int(np.count_nonzero(results.updated)) * spec.inputs
    operations = (summed + updated) * spec.units
    return Activity(operations, 0 if spec.frozen else operations, updated * spec.units)
