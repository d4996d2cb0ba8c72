"""Where each field lies on the two streams.

A packet is a sequence of *frames*, one per cycle of the datapath. A frame is one beat of TDATA, unless
the spec's `beat_bits` is narrower: then it takes several beats, lowest bits first.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.formats import index_bits


class Field(NamedTuple):
    name: str
    low: int
    bits: int
    meaning: str = ""

    @property
    def end(self) -> int:
        return self.low + self.bits

    @property
    def mask(self) -> int:
        return ((1 << self.bits) - 1) << self.low

    def item(self, number: int) -> "Field":
        """One of a run of equal fields that starts with this one."""
        return Field(f"{self.name}[{number}]", self.low + number * self.bits, self.bits, self.meaning)


class Framing(NamedTuple):
    """How the frames of one stream travel."""

    frame_bits: int
    tdata_bits: int

    @property
    def tdata_bytes(self) -> int:
        return self.tdata_bits // 8

    @property
    def beats(self) -> int:
        """Beats in a frame."""
        return math.ceil(self.frame_bits / self.tdata_bits)


@dataclass(frozen=True)
class ExemplarLayout:
    """A folded core takes a header frame, then a frame per row or event. Others take both in one frame."""

    label: Field
    learn: Field
    bank: Field  # no bits with one bank
    index: Field  # no bits in a dense core
    x: Field  # the first lane's; no bits where an event's index says it all
    frames: int  # in a packet; for an event core, at most
    fewest_frames: int
    framing: Framing
    body: Field  # all of a frame but any header: an event, or a row of inputs

    def frames_for(self, events: int) -> int:
        """The frames of a packet with so many active inputs. Only an event core's depend on that."""
        return min(self.frames, self.fewest_frames + events)


@dataclass(frozen=True)
class ResultLayout:
    """One frame. Its fields are aligned as a C struct's would be."""

    updated: Field
    bad: Field
    winner: Field
    fire: Field
    z: Field  # the first unit's
    framing: Framing


class WeightLayout(NamedTuple):
    """A bare core's weight packet, which is as long as an exemplar's and has the same header."""

    unit: Field
    write: Field
    slot: Field
    value: Field


@functools.cache
def weight_layout(spec: CoreSpec) -> WeightLayout:
    unit = Field("unit", 0, _label_bits(spec), "the unit whose weight is written; ignored when reading")
    write = Field("write", unit.end, 1, "1 to write `value`, 0 only to read")
    slot_bits = _whole_bytes(index_bits(spec.inputs + 2))
    slot = Field("slot", write.end, slot_bits, "0 for the bias, or i + 1 for the weight of input i")
    value = Field("value", slot.end, spec.weight_format.bits, f"the new weight, {spec.weight_format}")
    return WeightLayout(unit, write, slot, value)


@functools.cache
def exemplar_layout(spec: CoreSpec) -> ExemplarLayout:
    label = Field("label", 0, _label_bits(spec), "the correct class; ignored when inferring")
    learn = Field("learn", label.end, 1, "1 to learn from this exemplar, 0 only to infer")
    bank = Field("bank", learn.end, _whole_bytes(spec.bank_bits), "the weight set to use")
    form = spec.input_format
    frames = 1 + spec.rows if spec.folded else 1
    index_width, x_bits, fewest_frames = 0, form.bits, frames
    if spec.events:
        index_width = _whole_bytes(max(1, spec.row_bits))
        x_bits = 0 if form.bits == 1 and not form.signed else form.bits
        frames, fewest_frames = 1 + spec.terms, 1
    index = Field("index", 0 if spec.folded else bank.end, index_width, "which input is active")
    x = Field("x", index.end, x_bits, f"an input, {form}")
    least = weight_layout(spec).value.end if spec.bare and not spec.frozen else bank.end
    frame_bits = _whole_bytes(max(least, x.low + spec.lanes * x.bits))
    framing = Framing(frame_bits, spec.beat_bits or frame_bits)
    body = Field("body", index.low, index.bits + spec.lanes * x.bits)
    return ExemplarLayout(label, learn, bank, index, x, frames, fewest_frames, framing, body)


@functools.cache
def result_layout(spec: CoreSpec) -> ResultLayout:
    updated = Field("updated", 0, 1, "some unit learnt from this exemplar")
    bad = Field("bad", 1, 1, "the packet was refused, and every other field is 0")
    winner_bits = _c_integer(index_bits(spec.units))
    winner = Field("winner", winner_bits, winner_bits, "the unit with the largest sum, the lowest on a tie")
    fire = Field("fire", winner.end, spec.units, "one bit per unit: its sum is 0 or more")
    z_bits = _c_integer(spec.z_bits)
    meaning = f"a unit's sum, signed, {spec.z_fraction} bits fractional"
    z = Field("z", math.ceil(fire.end / z_bits) * z_bits, z_bits, meaning)
    frame_bits = z.low + spec.units * z.bits
    return ResultLayout(updated, bad, winner, fire, z, Framing(frame_bits, spec.beat_bits or frame_bits))


def interval(spec: CoreSpec, frames: int) -> int:
    """The cycles that the two streams and the passes need for a packet of `frames` frames and its result."""
    each_frame = max(exemplar_layout(spec).framing.beats, spec.passes)
    return max(frames * each_frame, result_layout(spec).framing.beats)


def _label_bits(spec: CoreSpec) -> int:
    return _whole_bytes(index_bits(spec.classes) + 1) - 1


def _whole_bytes(bits: int) -> int:
    return math.ceil(bits / 8) * 8


def _c_integer(bits: int) -> int:
    return max(8, 1 << index_bits(max(1, bits)))
