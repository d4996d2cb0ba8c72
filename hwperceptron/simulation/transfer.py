"""One `send`, from its arguments to what became of it."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import simpy
from numpy.typing import ArrayLike

from hwperceptron.errors import InputError
from hwperceptron.packets import Packets
from hwperceptron.simulation.traffic import LAST_CYCLE
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.values import Indices, Results


class Delivery(NamedTuple):
    """What became of the packets of one `send`. The arrays are empty if it was told not to keep them."""

    results: Results
    answered: Indices  # each result's position in the order sent
    cycles: Indices  # when each result's last beat left the core
    dropped: int  # by a full FIFO
    lost: int  # in the FIFO or the core at a reset


@dataclass(eq=False)
class Transfer:
    """The packets of one `send`, and how far they have got. A *position* counts along `order`."""

    done: simpy.Event
    packets: Packets
    order: Indices | None
    arrivals: Indices | None  # in the bench's cycles
    count: int
    drops: bool = False
    keep: bool = True
    awaited: bool = True
    """By a process that may look at the monitor, which must by then have seen its results."""
    loaded: int = 0  # packets handed to the bench
    consumed: int = 0  # packets that went in or were dropped
    outstanding: int = 0  # results still to come for those
    dropped: int = 0
    lost: int = 0
    kept: list[tuple[Results, Indices, Indices]] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        done: simpy.Event,
        spec: CoreSpec,
        packets: Packets,
        order: ArrayLike | None,
        arrivals: ArrayLike | None,
        origin: int,
    ) -> Self:
        """From the arguments of `send`, which are refused if they do not suit `spec`."""
        if not isinstance(packets, Packets) or not (
            packets.spec is spec or _same_packets(packets.spec, spec)
        ):
            raise InputError(
                "send packets made for this core, with pack(spec, Exemplars.quantise(spec, ...))"
            )
        rows = times = None
        if order is not None:
            given = np.asarray(order)
            rows = given.astype(np.int64, copy=given.flags.writeable)  # the caller may go on to change it
            if rows.ndim != 1 or (  # a negative number is a vast one when it is read as unsigned
                rows.size and (given.dtype.kind not in "iu" or rows.view(np.uint64).max() >= len(packets))
            ):
                raise InputError(f"the order must be a list of packet numbers from 0 to {len(packets) - 1}")
        count = len(packets) if rows is None else len(rows)
        if arrivals is not None:
            given = np.asarray(arrivals)
            if given.shape != (count,) or not (given < LAST_CYCLE).all() or (given[1:] < given[:-1]).any():
                raise InputError(f"give {count:,} arrival cycles, one for each packet sent, that never fall")
            times = np.maximum(np.ceil(given).astype(np.int64) - origin, 0)
        return cls(done, packets, rows, times, count)

    @property
    def finished(self) -> bool:
        return self.consumed == self.count and not self.outstanding

    def rows(self, positions: Indices) -> Indices:
        """The numbers of the packets that are sent at these positions, which rise."""
        if self.order is None:
            return positions
        if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
            return self.order[positions[0] : positions[-1] + 1]
        return self.order[positions]

    def least_cycles(self, cycle: int, uncollected: int) -> int:
        """A bound on how soon it can finish: a cycle brings at most one arrival and one result."""
        to_last_arrival = 0 if self.arrivals is None else int(self.arrivals[-1]) - cycle
        return max(self.outstanding - uncollected, self.count - self.consumed, to_last_arrival)

    def delivery(self, spec: CoreSpec, origin: int) -> Delivery:
        if self.kept:
            parts, *columns = zip(*self.kept, strict=True)
            results = Results.join(parts)
            answered, cycles = (each[0] if len(each) == 1 else np.concatenate(each) for each in columns)
        else:
            results, answered, cycles = Results.zeros(0, spec.units), *np.zeros((2, 0), np.int64)
        return Delivery(results, answered, cycles + origin, self.dropped, self.lost)


class Batch(NamedTuple):
    """Packets of one transfer that the core will see, in order."""

    transfer: Transfer
    positions: Indices
    arrived: Indices | None  # the cycles that their latency counts from

    def part(self, rows: slice) -> "Batch":
        return Batch(
            self.transfer, self.positions[rows], None if self.arrived is None else self.arrived[rows]
        )


def pop_packets(batches: deque[Batch], most: int) -> Batch:
    """Remove and return up to `most` packets of the first batch."""
    if len(batches[0].positions) <= most:
        return batches.popleft()
    taken, batches[0] = batches[0].part(slice(most)), batches[0].part(slice(most, None))
    return taken


def _same_packets(a: CoreSpec, b: CoreSpec) -> bool:
    def meaning(spec: CoreSpec) -> tuple[object, ...]:
        return exemplar_layout(spec), spec.inputs, spec.lanes, spec.input_format, spec.classes, spec.banks

    return meaning(a) == meaning(b)
