"""The typed connections between a bus adapter, the stages and the layer.

On every stream, an item moves in a cycle in which `valid` and `ready` are both high, and holds until then.
Whoever makes a bundle leaves the wires that run the other way undriven, for the receiver to drive.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

from hwperceptron.hardware.lib.wires import Wire, const, drive
from hwperceptron.spec.registers import WORD_BITS, RegisterMap


class Stream(NamedTuple):
    """Beats, with the signals and the rules of AXI4-Stream."""

    tdata: Wire
    tvalid: Wire
    tready: Wire
    tlast: Wire

    @classmethod
    def wires(cls, bits: int) -> Self:
        """With nothing driven yet."""
        return cls(Wire(bits), Wire(1), Wire(1), Wire(1))

    @property
    def moves(self) -> Wire:
        return self.tvalid & self.tready


class RawFrames(NamedTuple):
    """Frames as a bus delivers them, not yet checked."""

    valid: Wire
    ready: Wire
    data: Wire
    last: Wire  # of its packet
    truncated: Wire  # the packet ended before this frame was whole
    partial: Wire  # the bus has begun a packet, and not ended it


class Frames(NamedTuple):
    """Exemplars, a frame at a time. `data` is laid out by `exemplar_layout`."""

    valid: Wire
    ready: Wire
    data: Wire
    head: Wire  # first of its packet
    last: Wire
    bad: Wire  # the packet is refused, and ends here
    faults: Wire  # why: a bit for each of `PACKET_FAULTS`
    busy: Wire  # the sender holds an exemplar, whether or not a frame of it is valid yet
    rehearsal: Wire | None = None  # in a design with a memory: it gets no result, and no counter counts it
    weight_packet: Wire | None = None  # on the bus bare: it is no exemplar, and has the `weight_layout`

    @property
    def moves(self) -> Wire:
        return self.valid & self.ready


class ResultStream(NamedTuple):
    """One result for each packet, in order."""

    valid: Wire
    ready: Wire
    z: list[Wire]  # by unit, signed
    winner: Wire
    updated: Wire
    bad: Wire  # the packet was refused, and the three above are zero

    @property
    def moves(self) -> Wire:
        return self.valid & self.ready


class RegisterPort(NamedTuple):
    """One access at a time. The request holds while `valid` is high, through the cycle of `ready`."""

    valid: Wire
    write: Wire
    address: Wire  # in bytes
    write_data: Wire
    whole_word: Wire  # every byte of `write_data` is meant
    ready: Wire  # pulse: the access is done, and the two below are its response
    read_data: Wire
    error: Wire

    @classmethod
    def request(cls, valid: Wire, write: Wire, address: Wire, write_data: Wire, whole_word: Wire) -> Self:
        return cls(valid, write, address, write_data, whole_word, Wire(1), Wire(WORD_BITS), Wire(1))

    @classmethod
    def idle(cls, address_map: RegisterMap | None) -> Self:
        """For a layer that has no registers, or whose registers nothing reaches."""
        address_bits = address_map.address_bits if address_map else 1
        return cls.request(const(0), const(0), const(0, address_bits), const(0, WORD_BITS), const(0))

    def refuse_all(self) -> None:
        """Answer as a layer with no registers does."""
        drive(self.ready, self.valid)
        drive(self.read_data, const(0, WORD_BITS))
        drive(self.error, const(1))


class Trace(NamedTuple):
    """What a test bench needs to know of the inside. It drives nothing, so synthesis removes it."""

    commit: Wire  # pulse: the next exemplar's place among register accesses is now fixed
    access: Wire  # pulse: the register access takes effect
    busy: Wire  # STATUS.busy
    fetch: Wire  # a frame is read from the replay buffer
    fetch_address: Wire


class Backward(NamedTuple):
    """From a layer that learns to the one that feeds it. There is no `ready`: all must be taken."""

    decided: Wire  # pulse: the next exemplar commits, even if it is a rehearsal or a bad packet
    learns: Wire  # pulse, with `decided`: its errors will follow
    valid: Wire  # once for each row of its inputs, in order
    errors: list[Wire]  # by lane, signed: the weight in the unit that steps up, less that in its rival


class Outputs(NamedTuple):
    results: ResultStream
    trace: Trace
    hold: Wire  # CONTROL.hold
    backward: Callable[[], Backward] | None = None  # adds that stream to a layer that learns


Circuit = Callable[[Frames, RegisterPort], Outputs]
"""Adds a layer, or stages and a layer, to the working block."""
