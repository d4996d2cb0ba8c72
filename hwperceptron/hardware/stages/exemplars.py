"""Whole exemplars, with all their inputs side by side, and their conversion from and to frames."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.interfaces import Frames
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import bits_of, zero_if
from hwperceptron.hardware.lib.wires import (
    Wire,
    assemble,
    choose,
    const,
    drive,
    equals,
    extract,
    incremented,
    join,
    pick,
    resize,
    shifted,
    split,
)
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout


class WholeExemplar(NamedTuple):
    """A dense exemplar. It holds while `valid` is high."""

    valid: Wire
    x: Wire  # the first input is lowest
    label: Wire
    learn: Wire
    bad: Wire  # its packet was faulty
    faults: Wire
    rehearsal: Wire | None = None


def from_frames(clock: Clock, spec: CoreSpec, frames: Frames, release: Wire) -> WholeExemplar:
    """Takes one packet, and holds it from the cycle after its last frame until `release` pulses."""
    layout, held = exemplar_layout(spec), pyrtl.Register(1, "held")
    drive(frames.ready, ~held)
    clock.load(held, choose(held, ~release, frames.valid & frames.last), reset=0)
    on_frame, row_bits = clock.when(frames.moves), spec.lanes * layout.x.bits
    x, row = pyrtl.Register(spec.rows * row_bits, "x"), frames.data[layout.x.low :][:row_bits]
    on_frame.load(x, join([x[row_bits:], row]) if spec.folded else row)  # the header falls off the end
    on_head = on_frame.when(frames.head)
    return WholeExemplar(
        held,
        x[: spec.inputs * layout.x.bits],
        label=on_head.register("label", extract(frames.data, layout.label)),
        learn=on_head.register("learn", extract(frames.data, layout.learn)),
        bad=on_frame.register("bad", frames.bad),
        faults=on_frame.register("faults", frames.faults),
    )


def with_fire_bits(
    clock: Clock, inlet: CoreSpec, spec: CoreSpec, frames: Frames, fire: Wire, waiting: Wire
) -> tuple[Frames, Wire]:
    """Frames of `inlet` become frames of `spec`, which has one more input for each bit of `fire`.

    None goes on while `waiting` is high. The flag pulses as an exemplar's last frame does.
    """
    sent, form = Wire(1), spec.input_format
    exemplar = from_frames(clock, inlet, frames, release=sent)
    codes = [resize(shifted(bit, form.fraction), form.bits, signed=False) for bit in bits_of(fire)]
    joined = exemplar._replace(x=join([exemplar.x, *codes]), valid=exemplar.valid & ~waiting)
    onward = to_frames(clock, spec, joined, busy=frames.busy | exemplar.valid)
    drive(sent, onward.moves & onward.last)
    return onward, sent


def to_frames(
    clock: Clock, spec: CoreSpec, exemplar: WholeExemplar, busy: Wire, bank: Wire | None = None
) -> Frames:
    """The exemplar's frames, the first in the same cycle. It is gone when the `last` one `moves`."""
    row_bits = spec.lanes * spec.input_format.bits
    rows = split(resize(exemplar.x, spec.rows * row_bits, signed=False), [row_bits] * spec.rows)
    return _framed(clock, spec, exemplar, busy, bank, rows)


def shifted_out(clock: Clock, spec: CoreSpec, exemplar: WholeExemplar, load: Wire, busy: Wire) -> Frames:
    """As `to_frames`, for inputs that are there only when `load` pulses, before the exemplar is valid.

    They leave through a shift register, whose wires are short however far apart their sources lie.
    """
    row_bits = spec.lanes * spec.input_format.bits
    unsent = pyrtl.Register(spec.rows * row_bits, "unsent")
    frames = _framed(clock, spec, exemplar, busy, None, [unsent[:row_bits]])
    following = resize(unsent[row_bits:], len(unsent), signed=False) if spec.folded else unsent
    loaded = resize(exemplar.x, len(unsent), signed=False)
    clock.when(load | frames.moves & ~frames.head).load(unsent, choose(load, loaded, following))
    return frames


def _framed(
    clock: Clock, spec: CoreSpec, exemplar: WholeExemplar, busy: Wire, bank: Wire | None, rows: list[Wire]
) -> Frames:
    """`rows` has all the rows of inputs, or only the one that is due."""
    layout = exemplar_layout(spec)
    header = [(layout.label, resize(exemplar.label, layout.label.bits, signed=False))]
    header.append((layout.learn, exemplar.learn))
    if bank is not None:
        header.append((layout.bank, bank))
    ready, frame_bits = Wire(1), layout.framing.frame_bits
    if not spec.folded:
        data, head, last = assemble(frame_bits, [*header, (layout.x, rows[0])]), const(1), const(1)
    else:
        position = pyrtl.Register(index_bits(layout.frames), "position")
        words = [assemble(frame_bits, header), *(assemble(frame_bits, [(layout.x, row)]) for row in rows)]
        head, last = equals(position, 0), exemplar.bad | equals(position, layout.frames - 1)
        data = pick(position if len(rows) == spec.rows else ~head, words)
        following = zero_if(last, incremented(position))
        clock.when(exemplar.valid & ready).load(position, following, reset=0)
    return Frames(
        exemplar.valid, ready, data, head, last, exemplar.bad, exemplar.faults, busy, exemplar.rehearsal
    )
