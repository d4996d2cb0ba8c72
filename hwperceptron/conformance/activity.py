"""The work that a stream of exemplars asks of a core."""

from dataclasses import dataclass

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


def event_activity(spec: CoreSpec, exemplars: Exemplars, rows: Indices, results: Results) -> Activity:
    """Of an event core on these rows."""
    events = exemplars.x.indptr[rows + 1] - exemplars.x.indptr[rows]
    return _activity(spec, int(events.sum()), int(events[results.updated].sum()))


def dense_activity(spec: CoreSpec, exemplars: int, updates: int) -> Activity:
    return _activity(spec, exemplars * spec.inputs, updates * spec.inputs)


def _activity(spec: CoreSpec, summed: int, updated: int) -> Activity:
    operations = (summed + updated) * spec.units
    return Activity(operations, 0 if spec.frozen else operations, updated * spec.units)
