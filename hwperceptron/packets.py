"""Exemplars into beats, and beats into results, by the layouts in `layout`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron.engines.base import word_bytes
from hwperceptron.errors import InputError
from hwperceptron.layout import Field, Framing, exemplar_layout, result_layout
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Exemplars, Indices, Results

Bytes = NDArray[np.uint8]

_BLOCK = 1 << 19  # inputs packed at a time, which bounds the temporary arrays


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


def pack(spec: CoreSpec, exemplars: Exemplars) -> Packets:
    """The beats for these exemplars. Pack once what you will send many times."""
    layout, x = exemplar_layout(spec), exemplars.x
    if (x.shape[1], exemplars.step, x.dtype) != (
        spec.inputs,
        spec.input_format.step,
        spec.input_format.dtype,
    ):
        raise InputError("these exemplars were quantised for another core; use Exemplars.quantise(spec, ...)")
    count, framing = len(exemplars), layout.framing
    starts = np.arange(count + 1) + x.indptr if spec.events else np.arange(count + 1) * layout.frames
    header = exemplars.labels.astype(np.uint32) << layout.label.low
    header |= exemplars.learn.astype(np.uint32) << layout.learn.low
    header |= exemplars.banks.astype(np.uint32) << layout.bank.low
    beats = _blank_beats(starts, framing)
    step = max(1, _BLOCK * count // max(1, x.size + count))
    for first in range(0, count, step):
        edges = starts[first : first + step + 1]
        rows = slice(first, first + step)
        frames = _frames(spec, x if step >= count else x[rows], header[rows], edges - edges[0])
        _fill(beats[edges[0] * framing.beats : edges[-1] * framing.beats], frames, framing)
    return Packets(spec, exemplars, beats, starts * framing.beats)


def _frames(spec: CoreSpec, x: Any, header: NDArray[Any], starts: Indices) -> Bytes:
    layout = exemplar_layout(spec)
    frames = np.zeros((starts[-1], layout.framing.frame_bits // 8), np.uint8)
    codes = x.data if spec.events else x
    codes = (codes > 0).view(np.uint8) if spec.input_format.bipolar else codes
    if spec.events:
        for field, values in ((layout.index, x.indices), (layout.x, codes)):
            _put(frames, ..., field, np.insert(values, x.indptr[:-1], 0)[:, None])  # zeros under the headers
    else:
        if spec.rows * spec.lanes > spec.inputs:
            codes = _widened(codes, spec.rows * spec.lanes)
        rows = frames.reshape(len(header), layout.frames, -1)[:, -spec.rows :]
        _put(rows, ..., layout.x, codes.reshape(len(header), spec.rows, spec.lanes))
    _put(frames, starts[:-1], Field("header", 0, layout.bank.end), header[:, None])
    return frames


def pack_results(spec: CoreSpec, results: Results) -> Bytes:
    """The beats that a core sends for these results, laid out as `Packets.beats`."""
    layout = result_layout(spec)
    frames = np.zeros((len(results), layout.framing.frame_bits // 8), np.uint8)
    frames[:, 0] = results.updated << layout.updated.low | results.bad << layout.bad.low
    _put(frames, ..., layout.winner, results.winner[:, None])
    _put(frames, ..., layout.fire._replace(bits=1), results.fire.view(np.uint8))
    _put(frames, ..., layout.z, (results.z / spec.z_step).astype(np.int64))
    beats = _blank_beats(np.arange(len(results) + 1), layout.framing)
    _fill(beats, frames, layout.framing)
    return beats


def unpack_results(spec: CoreSpec, beats: Bytes) -> Results:
    """Results from whole frames of beats, a row per beat. Bytes above TDATA are ignored."""
    layout = result_layout(spec)
    frames = beats[:, : layout.framing.tdata_bits // 8]
    if layout.framing.beats > 1:
        frames = np.ascontiguousarray(frames).reshape(-1, layout.framing.beats * frames.shape[1])

    def column(field: Field, kind: str, count: int = 1) -> Any:
        return frames[:, field.low // 8 :][:, : count * field.bits // 8].view(f"<{kind}{field.bits // 8}")

    flags, fire = np.ascontiguousarray(frames[:, 0]), frames[:, layout.fire.low // 8 :]
    if spec.units > 1:
        fire = np.unpackbits(fire[:, : -(-spec.units // 8)], axis=1, count=spec.units, bitorder="little")
    return Results(
        z=column(layout.z, "i", spec.units) * spec.z_step,
        fire=(np.ascontiguousarray(fire[:, : spec.units]) & 1).view(bool),
        winner=column(layout.winner, "u")[:, 0].astype(np.uint16),
        updated=flags & layout.updated.mask != 0,
        bad=flags & layout.bad.mask != 0,
    )


def to_bytes(codes: NDArray[Any], bits: int) -> Bytes:
    """The low `bits` of each code along the last axis, packed end to end, lowest first."""
    size = 1 << max(0, (bits - 1).bit_length() - 3)
    raw = np.ascontiguousarray(codes.astype(f"<u{size}")).view(np.uint8)
    if bits == 8 * size:
        return raw
    if bits == 1:
        return np.packbits(raw & 1, axis=-1, bitorder="little")
    split = np.unpackbits(raw.reshape(*codes.shape, size), axis=-1, count=bits, bitorder="little")
    return np.packbits(split.reshape(*codes.shape[:-1], codes.shape[-1] * bits), axis=-1, bitorder="little")


def from_bytes(raw: Bytes, bits: int, count: int) -> Indices:
    """The inverse of `to_bytes` for `count` signed codes of up to 32 bits in each row."""
    if bits in (8, 16, 32):
        return raw[:, : count * bits // 8].view(f"<i{bits // 8}").astype(np.int64)
    codes = np.empty((len(raw), count), np.int64)
    padded = _widened(raw, raw.shape[1] + 8)
    for item in range(count):
        byte, shift = divmod(item * bits, 8)
        codes[:, item] = padded[:, byte : byte + 8].view("<i8")[:, 0] << 64 - shift - bits >> 64 - bits
    return codes


def _put(frames: Bytes, rows: Any, field: Field, codes: NDArray[Any]) -> None:
    """Write a run of fields that starts on a byte."""
    if field.bits:
        raw = to_bytes(codes, field.bits)
        _whole(frames[..., field.low // 8 : field.low // 8 + raw.shape[-1]])[rows] = _whole(raw)


def _blank_beats(starts: Indices, framing: Framing) -> Bytes:
    """Zero beats, but for TLAST, of packets that start at these frames."""
    beats = np.zeros((starts[-1] * framing.beats, word_bytes(framing.tdata_bits + 1)), np.uint8)
    beats[starts[1:] * framing.beats - 1, framing.tdata_bits // 8] = 1
    return beats


def _fill(beats: Bytes, frames: Bytes, framing: Framing) -> None:
    size = framing.tdata_bits // 8
    if framing.beats * size > frames.shape[1]:
        frames = _widened(frames, framing.beats * size)
    _whole(beats[:, :size])[...] = _whole(frames.reshape(-1, size))


def _whole(rows: Bytes) -> NDArray[np.void]:
    """Each row as one item, which NumPy copies several times faster than a few bytes."""
    return rows.view(f"V{rows.shape[-1]}")


def _widened(rows: NDArray[Any], columns: int) -> NDArray[Any]:
    """`rows` with zeros added on the right. NumPy's `pad` takes ten times as long for a single row."""
    wide = np.zeros((len(rows), columns), rows.dtype)
    wide[:, : rows.shape[1]] = rows
    return wide
