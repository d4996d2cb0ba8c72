"""Exemplars into beats, and beats into results, by the layouts in `spec.layout`."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron.engines.base import word_bytes
from hwperceptron.errors import InputError
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes
from hwperceptron.spec.layout import Field, Framing, exemplar_layout, result_layout
from hwperceptron.spec.registers import Fault
from hwperceptron.values import Exemplars, Flags, Indices, Results

Bytes = NDArray[np.uint8]

_UNSIGNED = {size: np.dtype(f"<u{size}") for size in (1, 2, 4, 8)}
_CONTINUES = 2  # beside TLAST in a packet's last beat: the bench holds TLAST low
_BLOCK = 1 << 17  # inputs packed at a time, which bounds the temporary arrays


@dataclass(frozen=True)
class Packets:
    """Beats for the input stream, and what they mean."""

    spec: CoreSpec
    exemplars: Exemplars
    beats: Bytes  # a row per beat, low byte first: TDATA, then TLAST in the bit above it
    starts: Indices  # packet k is beats[starts[k]:starts[k + 1]]
    faults: Bytes | None = None  # per packet, the `Fault` flags that it should raise; None if all are good

    def __len__(self) -> int:
        return len(self.starts) - 1

    def beats_in(self, rows: Indices) -> int:
        """Of these packets together."""
        if self.alike:
            return len(rows) * len(self.beats) // len(self)
        return int((self.starts[rows + 1] - self.starts[rows]).sum())

    def buffer(self) -> Bytes:
        """The bytes of TDATA, end to end: what a DMA sends to a core that takes batches."""
        return self.beats[:, : self._data_bytes].flatten()

    def joined(self, continues: Flags) -> "Packets":
        """A copy in which the packets that `continues` marks are sent without TLAST, as in a batch."""
        beats = self.beats.copy()
        beats[self.starts[1:] - 1, self._data_bytes] = 1 + _CONTINUES * continues
        return dataclasses.replace(self, beats=beats)

    def end_batches(self, rows: Indices) -> Flags:
        """Whether each of these packets is sent with TLAST, or is left short for a flush to end."""
        marks = self.beats[self.starts[rows + 1] - 1, self._data_bytes]
        sent: Flags = marks & _CONTINUES == 0
        return sent if self.faults is None else sent | (self.faults[rows] & Fault.SHORT != 0)

    @functools.cached_property
    def alike(self) -> bool:
        """Whether all the packets are sure to have the same length."""
        layout = exemplar_layout(self.spec)
        return self.faults is None and layout.fewest_frames == layout.frames

    @property
    def _data_bytes(self) -> int:
        return exemplar_layout(self.spec).framing.tdata_bytes


def pack(spec: CoreSpec, exemplars: Exemplars) -> Packets:
    """The beats for these exemplars. Pack once what you will send many times."""
    layout, form, x = exemplar_layout(spec), spec.input_format, exemplars.x
    if (x.shape[1], exemplars.step, x.dtype) != (spec.inputs, form.step, form.dtype):
        raise InputError("these exemplars were quantised for another core; use Exemplars.quantise(spec, ...)")
    count, framing = x.shape[0], layout.framing
    if spec.events:
        starts, put = (np.arange(count + 1) + x.indptr) * framing.beats, _put_events
    else:
        starts, put = np.arange(count + 1) * (layout.frames * framing.beats), _put_rows
    header = exemplars.labels + exemplars.learn * np.uint32(layout.learn.mask)
    if layout.bank.bits:
        header += exemplars.banks * np.uint32(1 << layout.bank.low)
    beats = _blank_beats(starts, framing)
    step = max(1, _BLOCK * count // max(1, x.size + count))
    for first in range(0, count, step):
        end = min(count, first + step)
        part = beats[starts[first] : starts[end]]
        frames = _frames(part, framing)
        put(frames, spec, x, slice(first, end), header[first:end])
        _fill(part, frames, framing)
    return Packets(spec, exemplars, beats, starts)


def _put_rows(frames: Bytes, spec: CoreSpec, x: Any, rows: slice, header: Codes) -> None:
    layout, x = exemplar_layout(spec), x[rows]
    packets, codes = frames.reshape(len(x), layout.frames, -1), _on_the_wire(spec, x)
    if spec.rows * spec.lanes > spec.inputs:
        codes = _padded(codes, spec.rows * spec.lanes)
    _put(packets[:, -spec.rows :], layout.x.low, layout.x.bits, codes.reshape(len(x), spec.rows, spec.lanes))
    _put(packets[:, 0], 0, layout.bank.end, header[:, None])


def _put_events(frames: Bytes, spec: CoreSpec, x: Any, rows: slice, header: Codes) -> None:
    """An event core's frame always fits a machine word."""
    layout, edges = exemplar_layout(spec), x.indptr[rows.start : rows.stop + 1]
    events = slice(edges[0], edges[-1])
    words = x.indices[events].astype(np.int64)
    if layout.x.bits:
        words |= (_on_the_wire(spec, x.data[events]).astype(np.int64) << layout.x.low) & layout.x.mask
    _put(frames, 0, layout.framing.frame_bits, np.insert(words, edges[:-1] - edges[0], header)[:, None])


def _on_the_wire(spec: CoreSpec, codes: Codes) -> Codes:
    return (codes > 0).view(np.uint8) if spec.input_format.bipolar else codes


def pack_results(spec: CoreSpec, results: Results) -> Bytes:
    """The beats that a core sends for these results, laid out as `Packets.beats`."""
    layout = result_layout(spec)
    beats = _blank_beats(np.arange(len(results) + 1) * layout.framing.beats, layout.framing)
    frames = _frames(beats, layout.framing)
    record = frames.view(_result_record(spec, frames.shape[1]))[:, 0]
    record["flags"] = results.updated << layout.updated.low | results.bad << layout.bad.low
    record["winner"], record["z"] = results.winner, results.z / spec.z_step
    record["fire"] = np.packbits(results.fire, axis=1, bitorder="little")
    _fill(beats, frames, layout.framing)
    return beats


def unpack_results(spec: CoreSpec, beats: Bytes) -> Results:
    """Results from whole frames of beats, a row per beat. Bytes above TDATA are ignored."""
    layout, frames = result_layout(spec), beats
    if layout.framing.beats > 1:
        size = layout.framing.tdata_bytes
        frames = np.ascontiguousarray(beats[:, :size]).reshape(-1, layout.framing.beats * size)
    record = frames.view(_result_record(spec, frames.shape[1]))[:, 0]
    flags, fire = record["flags"].copy(), record["fire"]
    fire = np.unpackbits(fire, 1, spec.units, "little") if spec.units > 1 else fire.copy() & 1
    return Results(
        record["z"] * spec.z_step,
        fire.view(bool),
        record["winner"].astype(np.uint16),
        (flags & layout.updated.mask).astype(bool),
        (flags & layout.bad.mask).astype(bool),
    )


def unpack_buffer(spec: CoreSpec, buffer: Any) -> Results:
    """Results from the bytes that a DMA received."""
    data, framing = np.frombuffer(buffer, np.uint8), result_layout(spec).framing
    if len(data) % (size := result_bytes(spec)):
        raise InputError(
            f"{len(data):,} bytes are not whole results of {size:,} bytes; give only those received"
        )
    return unpack_results(spec, data.reshape(-1, framing.tdata_bytes))


def result_bytes(spec: CoreSpec) -> int:
    framing = result_layout(spec).framing
    return framing.beats * framing.tdata_bytes


@functools.cache
def _result_record(spec: CoreSpec, size: int) -> np.dtype[np.void]:
    """A result's frame, in a row of `size` bytes."""
    layout = result_layout(spec)
    fields: dict[str, tuple[Field, Any]] = {
        "flags": (layout.updated, "u1"),
        "winner": (layout.winner, f"<u{layout.winner.bits // 8}"),
        "fire": (layout.fire, ("u1", (math.ceil(spec.units / 8),))),
        "z": (layout.z, (f"<i{layout.z.bits // 8}", (spec.units,))),
    }
    offsets, formats = zip(*((field.low // 8, kind) for field, kind in fields.values()), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


def to_bytes(codes: NDArray[Any], bits: int) -> Bytes:
    """The low `bits` of each code along the last axis, packed end to end, lowest first."""
    size = 1 << max(0, (bits - 1).bit_length() - 3)  # bytes of the narrowest integer that holds a code
    raw = codes.astype(_UNSIGNED[size], order="C").view(np.uint8)
    if bits == 8 * size:
        return raw
    if bits % 8 == 0 and codes.shape[-1] == 1:
        return raw[..., : bits // 8]
    if bits == 1:
        return np.packbits(raw & 1, axis=-1, bitorder="little")
    split = np.unpackbits(raw.reshape(*codes.shape, size), axis=-1, count=bits, bitorder="little")
    return np.packbits(split.reshape(*codes.shape[:-1], codes.shape[-1] * bits), axis=-1, bitorder="little")


def from_bytes(raw: Bytes, bits: int, count: int) -> Codes:
    """The inverse of `to_bytes` for `count` signed codes of up to 32 bits in each row."""
    if bits in (8, 16, 32):
        return raw[:, : count * bits // 8].view(f"<i{bits // 8}")
    codes = np.empty((len(raw), count), np.int64)
    padded = _padded(raw, raw.shape[1] + 8)
    for item in range(count):
        byte, shift = divmod(item * bits, 8)
        word = padded[:, byte : byte + 8].view("<i8")[:, 0]
        codes[:, item] = (word << (64 - shift - bits)) >> (64 - bits)  # which extends the sign
    return codes


def _put(frames: Bytes, low: int, bits: int, codes: Codes) -> None:
    """Write a run of fields that starts on a byte."""
    raw = to_bytes(codes, bits)
    _copy(frames[..., low // 8 : low // 8 + raw.shape[-1]], raw)


def _blank_beats(starts: Indices, framing: Framing) -> Bytes:
    """Zero beats, but for TLAST, of packets that start at these beats."""
    beats = np.zeros((starts[-1], word_bytes(framing.tdata_bits + 1)), np.uint8)
    beats[:, framing.tdata_bytes][starts[1:] - 1] = 1
    return beats


def _frames(beats: Bytes, framing: Framing) -> Bytes:
    """A row for each frame of these beats, to be written and then passed to `_fill`."""
    if framing.beats == 1:
        return beats
    return np.zeros((len(beats) // framing.beats, framing.beats * framing.tdata_bytes), np.uint8)


def _fill(beats: Bytes, frames: Bytes, framing: Framing) -> None:
    if frames is not beats:
        _copy(beats[:, : framing.tdata_bytes], frames.reshape(-1, framing.tdata_bytes))


def _copy(target: Bytes, source: Bytes) -> None:
    """NumPy copies many rows several times faster as one item each than as a few bytes."""
    if len(source) > 1:
        target, source = (rows.view(f"V{rows.shape[-1]}") for rows in (target, source))
    target[...] = source


def _padded(rows: NDArray[Any], columns: int) -> NDArray[Any]:
    """`rows` with zeros added on the right. NumPy's `pad` takes ten times as long for a single row."""
    wide = np.zeros((len(rows), columns), rows.dtype)
    wide[:, : rows.shape[1]] = rows
    return wide
