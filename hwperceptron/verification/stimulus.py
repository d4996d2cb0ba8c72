"""Stimulus as plain data, so that it can be run, shrunk, saved and run again."""

from dataclasses import dataclass
from typing import NamedTuple

from hwperceptron.packets import Bytes, Packets
from hwperceptron.values import Indices


@dataclass(frozen=True, eq=False)
class Send:
    """Queue the packets numbered in `order` on the input stream, and go on at once.

    A `timed` one has an idle core to itself, and must take the cycles that the datasheet's formulas give.
    A layer's packets are all of one length. A design with stages gets them one at a time, and
    a feed-forward network then gets its inferences back to back too.
    """

    packets: Packets
    order: Indices
    timed: bool = False


@dataclass(frozen=True, eq=False)
class Access:
    """Queue AXI4-Lite accesses, and go on at once. A row is: address, writes, data, strobe."""

    rows: Indices


@dataclass(frozen=True, eq=False)
class Abandon:
    """Send the start of a good packet, with no TLAST. Once it is in, end it by writing CONTROL.flush."""

    beats: Bytes  # of TDATA, a row for each


@dataclass(frozen=True)
class Wait:
    cycles: int


@dataclass(frozen=True)
class Drain:
    """Wait for every result and response that is owed."""


@dataclass(frozen=True)
class Reset:
    cycles: int = 1


@dataclass(frozen=True)
class Preset:
    """Wait for the core to be idle, and put `value` in every counter. Counting so far could take hours."""

    value: int


Step = Send | Abandon | Access | Wait | Drain | Reset | Preset


class Pauses(NamedTuple):
    """The chance, in each cycle, that the source, the sink or an AXI4-Lite channel pauses.

    `overlap` is the chance that the host may offer an access while earlier ones are unanswered.
    """

    gaps: float = 0.0
    stalls: float = 0.0
    host: float = 0.0
    seed: int = 0
    overlap: float = 0.0


@dataclass(frozen=True, eq=False)
class Scenario:
    """What is done to one core, from power-up.

    Unless it is `watched`, no wire is recorded: results, registers and the final weights are still checked.
    """

    name: str
    steps: tuple[Step, ...]
    pauses: Pauses
    watched: bool = True

    @property
    def packets(self) -> int:
        return sum(len(step.order) for step in self.steps if isinstance(step, Send))

    @property
    def accesses(self) -> int:
        return sum(len(step.rows) for step in self.steps if isinstance(step, Access))


class Piece(NamedTuple):
    """One of `parts` consecutive stretches of a series of scenarios."""

    number: int
    parts: int

    def of(self, count: int) -> range:
        """Its share of the numbers below `count`."""
        return range(count * self.number // self.parts, count * (self.number + 1) // self.parts)


WHOLE = Piece(0, 1)
