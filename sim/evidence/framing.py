"""A lemma that ABC does not find for itself: packets leave a buffer as whole as they came in.

Logic that only watches is added to a netlist, and numbers each frame with its *place* in its packet.
A buffer gives `facts`, which are of use in other proofs, and the `support` that makes them inductive.
Each is a wire that should always be high. None is trusted: they are proved of each design before use.
"""

import abc
import functools
import itertools
import operator
from collections.abc import Iterator

import pyrtl

from hwperceptron.hardware.lib.clock import Clock, memory
from hwperceptron.hardware.lib.idioms import bits_of, zero_if
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    at_least,
    choose,
    const,
    equals,
    incremented,
    join,
    resize,
)
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import PACKET_FAULTS

LAST = 1  # among a frame's flags: head, last and bad


def implies(condition: Wire, *claims: Wire) -> Wire:
    return ~condition | functools.reduce(operator.and_, claims)


class Buffer(abc.ABC):
    """A ring of checked frames of `spec`, from the pointer `first` up to `free`. A read goes into `word`."""

    memories: tuple[str, ...]  # the ring, and any others that the support reads

    def __init__(self, core: pyrtl.Block, spec: CoreSpec, first: str, free: str, word: str) -> None:
        self.core, self.spec, self.wires = core, spec, core.wirevector_by_name
        self.first, self.free, self.word = self.wires[first], self.wires[free], self.wires[word]
        self.clock, self.frames = Clock(self.wires["aresetn"]), exemplar_layout(spec).frames
        self._ring = core.memblock_by_name[self.memories[0]]
        self.address = self._ring.readport_nets[0].args[0][: len(self.free)]
        self.place_in = zero_if(self.wires["in_dropping"], self.wires["in_position"])
        self.fresh = pyrtl.Register(1, "lemma_fresh")  # `word` has just been read, and is at `place`
        self.place = pyrtl.Register(len(self.place_in), "lemma_place")
        self.place_out = choose(self.fresh, _after(self.place, self.flags(self.word)), self.place)

    @abc.abstractmethod
    def flags(self, word: Wire) -> Wire: ...

    @abc.abstractmethod
    def facts(self) -> Iterator[Wire]: ...

    @abc.abstractmethod
    def support(self) -> Iterator[Wire]: ...

    def framed(self, reads: Wire, restarts: Wire) -> Iterator[Wire]:
        """The facts that the flags of each frame that is read suit its place."""
        self.clock.load(self.fresh, reads & ~restarts, reset=0)
        self.clock.load(self.place, zero_if(restarts, self.place_out), reset=0)
        yield implies(self.fresh, self._suit(self.place, self.flags(self.word)))
        yield ~at_least(self.place, self.frames)

    def contents(self, place: Wire, ready: Wire) -> Iterator[Wire]:
        """The support that each frame, written with its `place`, follows on from the one before it."""
        bits, position = len(self.free), self.wires["in_position"]
        written, _, enable = self._ring.writeport_nets[0].args
        self._places = memory("lemma_places", len(place), bits)
        self.clock.when(enable).write(self._places, written[:bits], place)
        is_head = self.wires["in_head"] == equals(position, 0)
        yield implies(~self.wires["in_dropping"], is_head, ~at_least(position, self.frames))
        yield implies(equals(self.offset(self.free), -1), ~ready)
        for slot in self.slots():
            here, flags = self.place_at(slot), self.stored(slot)
            follows = self.place_at(incremented(slot)) == _after(here, flags)
            yield implies(self.holds(slot), self._suit(here, flags), follows)
        yield self.in_order(self.address) & (self.place_at(self.address) == self.place_out)

    def slots(self) -> list[Wire]:
        return [const(number, len(self.free)) for number in range(1 << len(self.free))]

    def offset(self, pointer: Wire) -> Wire:
        offset: Wire = pointer - self.first
        return offset[: len(pointer)]

    def holds(self, slot: Wire) -> Wire:
        return self.offset(slot) < self.offset(self.free)

    def in_order(self, *pointers: Wire) -> Wire:
        """Whether they lie so from `first` to `free`. Any of them may be equal."""
        offsets = [self.offset(pointer) for pointer in (*pointers, self.free)]
        return ~any_of(later < earlier for earlier, later in itertools.pairwise(offsets))

    def stored(self, slot: Wire) -> Wire:
        return self.flags(pyrtl.as_wires(self._ring[resize(slot, self._ring.addrwidth, signed=False)]))

    def place_at(self, slot: Wire) -> Wire:
        return choose(slot == self.free, self.place_in, pyrtl.as_wires(self._places[slot]))

    def next_of(self, register: Wire) -> Wire:
        return next(net.args[0] for net in self.core.logic if net.op == "r" and net.dests[0] is register)

    def _suit(self, place: Wire, flags: Wire) -> Wire:
        head, last, bad = bits_of(flags)
        ends = bad | equals(place, self.frames - 1)
        return (head == equals(place, 0)) & (last == ends) & ~at_least(place, self.frames)


class GateBuffer(Buffer):
    """The FIFO of the gate, where a bad packet is cut down to one frame."""

    memories = ("gate_fifo",)

    def __init__(self, core: pyrtl.Block, spec: CoreSpec) -> None:
        super().__init__(core, spec, "gate_front", "gate_tail", "gate_read")

    def flags(self, word: Wire) -> Wire:
        faults = len(PACKET_FAULTS)
        return join([word[-faults - 2 : -faults], ~equals(word[-faults:], 0)])

    def facts(self) -> Iterator[Wire]:
        return self.framed(self.next_of(self.first) != self.first, const(0))

    def support(self) -> Iterator[Wire]:
        yield from self.contents(zero_if(self.wires["in_bad"], self.place_in), self.wires["gate_ready"])
        whole = self.wires["gate_end_of_whole_packets"]
        yield self.in_order(whole) & equals(self.place_at(whole), 0)


def _after(place: Wire, flags: Wire) -> Wire:
    return zero_if(flags[LAST], incremented(place))
