"""The work that a stream of exemplars asks of a core."""

from dataclasses import dataclass
from typing import NamedTuple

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


class Tally(NamedTuple):
    """Counts that add up from stream to stream. The last three are those of `Activity`."""

    exemplars: int = 0
    updates: int = 0
    mistakes: int = 0
    saturations: int = 0
    operations: int = 0
    reads: int = 0
    writes: int = 0


class Tallied:
    """Offers a tally's counts as its own."""

    tally: Tally

    @property
    def exemplars(self) -> int:
        return self.tally.exemplars

    @property
    def updates(self) -> int:
        return self.tally.updates

    @property
    def mistakes(self) -> int:
        return self.tally.mistakes

    @property
    def saturations(self) -> int:
        return self.tally.saturations

    @property
    def activity(self) -> Activity:
        return Activity(self.tally.operations, self.tally.reads, self.tally.writes)


def events_in(exemplars: Exemplars, rows: Indices, results: Results) -> tuple[int, int]:
    """How many events of these rows were summed, and how many took part in an update."""
    events = exemplars.x.indptr[rows + 1] - exemplars.x.indptr[rows]
    return int(events.sum()), int(events[results.updated].sum())


def work(spec: CoreSpec, summed: int, updated: int) -> tuple[int, int, int]:
    """The fields of `Activity`, for so many inputs summed and so many updated."""
    operations = (summed + updated) * spec.units
    return operations, 0 if spec.frozen else operations, updated * spec.units
