"""The scaler: each raw code becomes an input, (raw - offset) * gain, rounded and clipped to its format."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyrtl

from hwperceptron.hardware.core.summed_input import product
from hwperceptron.hardware.core.weight_store import WeightStore, read_only
from hwperceptron.hardware.interfaces import Frames
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import fits_signed, zero_if
from hwperceptron.hardware.lib.wires import (
    Wire,
    add,
    any_of,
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
from hwperceptron.hardware.stages.array_access import ArrayAccess
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, Format
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.scaling import GAINS, OFFSETS, gain_format

_STORE_CYCLES, _ARITHMETIC_CYCLES = 2, 3
MOST_CYCLES = _STORE_CYCLES + _ARITHMETIC_CYCLES


class _Operands(NamedTuple):
    offsets: list[Wire]  # by lane, `latency` cycles after their frame
    gains: list[Wire]
    latency: int
    loading: Wire  # they are being initialised


def scaler(
    clock: Clock,
    raw: CoreSpec,
    scaled: CoreSpec,
    initial: Mapping[str, Codes],
    frames: Frames,
    access: ArrayAccess | None,
) -> Frames:
    """Frames of `raw` in, and frames of `scaled` out, one a cycle.

    The latency is 3, or 5 if a packet has several rows. `initial` has the codes of the offsets and gains
    after reset. With no `access` they are constants.
    """
    outer, inner = exemplar_layout(raw), exemplar_layout(scaled)
    advance, ready = Wire(1), Wire(1)
    moving = clock.when(advance)  # the whole pipeline moves together
    operands = (
        _stored(moving, raw, initial, frames, access) if access else _fixed(moving, raw, initial, frames)
    )
    latency = operands.latency + _ARITHMETIC_CYCLES
    valid = moving.delay("valid", frames.valid & ~operands.loading, latency, reset=0)
    drive(advance, ~valid[-1] | ready)
    drive(frames.ready, advance & ~operands.loading)

    codes = moving.delay("raw", frames.data[outer.x.low :][: raw.lanes * outer.x.bits], operands.latency)[-1]
    x = _scaled(
        moving, raw.input_format, scaled.input_format, split(codes, [outer.x.bits] * raw.lanes), operands
    )
    header_or_index = frames.data[: max(outer.bank.end, outer.index.end)]
    kept = [header_or_index, frames.head, frames.last, frames.bad, frames.faults]
    low_bits, head, last, bad, faults = split(moving.delay("marks", join(kept), latency)[-1], map(len, kept))
    bits = inner.framing.frame_bits
    below = [low_bits[: inner.x.low]] if inner.x.low else []  # the header, or an event's index
    data = resize(join([*below, *x]), bits, signed=False)
    if raw.folded:
        data = choose(head, resize(low_bits[: outer.bank.end], bits, signed=False), data)
    busy = any_of([frames.busy, operands.loading, *valid[1:]])
    rehearsal = None if frames.rehearsal is None else moving.delay("rehearsal", frames.rehearsal, latency)[-1]
    return Frames(valid[-1], ready, data, head, last, bad, faults, busy, rehearsal)


def _scaled(clock: Clock, raw: Format, form: Format, codes: list[Wire], operands: _Operands) -> list[Wire]:
    """Each lane's input, `_ARITHMETIC_CYCLES` later. A half rounds up."""
    gain, bits = gain_format(raw), raw.bits + 1
    pairs = zip(codes, operands.offsets, strict=True)
    centred = clock.row(
        "centred", [(resize(a, bits, raw.signed) - resize(b, bits, raw.signed))[:bits] for a, b in pairs]
    )
    gains = clock.row("factor", operands.gains)
    products = clock.row("product", [product(a, b, gain) for a, b in zip(centred, gains, strict=True)])
    spare = raw.fraction + gain.fraction - form.fraction  # bits below the input's step

    def rounded(value: Wire) -> Wire:
        if spare <= 0:
            return shifted(value, -spare)
        return add(value[spare:], join([value[spare - 1], const(0)]), len(value) - spare + 1)

    return clock.row("x", [_clipped(rounded(value), form) for value in products])


def _clipped(value: Wire, form: Format) -> Wire:
    """A signed value as a code of `form`, or the nearest end of its range."""
    value = resize(value, max(len(value), form.bits + 1))
    fits = fits_signed(value, form.bits) if form.signed else equals(value[form.bits :], 0)
    end = choose(value[-1], const(form.min_code, form.bits), const(form.max_code, form.bits))
    return choose(fits, value[: form.bits], end)


def _fixed(clock: Clock, raw: CoreSpec, initial: Mapping[str, Codes], frames: Frames) -> _Operands:
    """Offsets and gains that never change: constants, or ROMs if a packet has several rows."""
    address = _row(clock, raw, frames) if raw.rows > 1 else None

    def read(name: str, form: Format) -> list[Wire]:
        return [
            value
            for (value,) in read_only(clock, name.lower(), form.bits, address, _by_row(raw, initial[name]))
        ]

    offsets, gains = read(OFFSETS, raw.input_format), read(GAINS, gain_format(raw.input_format))
    return _Operands(offsets, gains, 0 if address is None else _STORE_CYCLES, const(0))


def _stored(
    clock: Clock, raw: CoreSpec, initial: Mapping[str, Codes], frames: Frames, access: ArrayAccess
) -> _Operands:
    """The stores of offsets and gains. A RAM is filled from `initial` after reset, at a row a cycle."""
    address, latency, loading = None, 0, [const(0)]
    if raw.rows > 1:
        latency, sweeping = _STORE_CYCLES, pyrtl.Register(1, "sweeping")
        swept = clock.when(sweeping).counter("sweep_row", raw.row_bits)
        clock.load(sweeping, sweeping & ~equals(swept, raw.rows - 1), reset=1)
        loading = clock.delay("loading", sweeping, latency + 1, reset=0)
        other = choose(sweeping, swept, access.index(OFFSETS, 0)[0])
        address = choose(sweeping | access.active, other, _row(clock, raw, frames))
    host_slot, lane = access.after(latency), access.index(OFFSETS, 0)[1]
    writing = host_slot & access.write | loading[latency]

    def store(name: str, form: Format) -> list[Wire]:
        held = WeightStore(
            clock, name.lower(), (raw.lanes, 1), form.bits, address, _by_row(raw, initial[name])
        )
        chosen = host_slot & access.write & access.chosen(name)
        enables = [[chosen & equals(lane, number) | loading[latency]] for number in range(raw.lanes)]
        held.write(writing, enables, [[access.data[: form.bits]]] * raw.lanes, loading[latency])
        return [value for (value,) in held.values]

    offsets, gains = store(OFFSETS, raw.input_format), store(GAINS, gain_format(raw.input_format))
    access.answer({OFFSETS: pick(lane, offsets), GAINS: pick(lane, gains)}, host_slot)
    return _Operands(offsets, gains, latency, any_of(loading))


def _by_row(raw: CoreSpec, codes: Codes) -> Codes:
    """A code for each input, as a store holds them: by row and lane, with zeros to fill it."""
    rows = np.zeros((1 << raw.row_bits) * raw.lanes, np.int64)
    rows[: raw.inputs] = codes
    return rows.reshape(-1, raw.lanes, 1)


def _row(clock: Clock, raw: CoreSpec, frames: Frames) -> Wire:
    """The row of inputs that a frame holds."""
    layout = exemplar_layout(raw)
    if layout.index.bits:
        return resize(extract(frames.data, layout.index), raw.row_bits)
    row = pyrtl.Register(raw.row_bits, "row")
    clock.when(frames.moves).load(row, zero_if(frames.head, incremented(row)))
    return row
