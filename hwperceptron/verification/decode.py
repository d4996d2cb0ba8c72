"""What any run of beats means to a core: the exemplars in it, and what is wrong with each bad packet."""

import dataclasses

import numpy as np

from hwperceptron.engines.base import word_bytes
from hwperceptron.packets import Bytes, Packets, from_bytes
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import Field, exemplar_layout
from hwperceptron.spec.registers import Fault
from hwperceptron.values import Exemplars, Indices


def decode(spec: CoreSpec, beats: Bytes) -> Packets:
    """`beats` are laid out as `Packets.beats` and end with TLAST. A bad packet gets a blank exemplar."""
    layout = exemplar_layout(spec)
    each, size = layout.framing.beats, layout.framing.tdata_bits // 8

    # Gather the beats into frames. A packet's last frame may lack some, and is then filled with zeros.
    starts = np.concatenate([[0], np.flatnonzero(beats[:, size]) + 1])
    lengths = np.diff(starts)  # of each packet, in beats
    counts = -(-lengths // each)  # and in frames
    heads = np.cumsum(counts) - counts  # each packet's first frame
    packet = np.repeat(np.arange(len(counts)), counts)  # each frame's packet
    slots = np.zeros((len(packet) * each, size), np.uint8)
    slots[np.arange(len(beats)) + np.repeat(heads * each - starts[:-1], lengths)] = beats[:, :size]
    frames = slots.reshape(len(packet), each * size)

    # Find each frame's faults. A packet has those of its first faulty frame.
    position = np.arange(len(packet)) - heads[packet]
    last, must_be_last = position == counts[packet] - 1, position == layout.frames - 1
    cut = last & (lengths % each != 0)[packet]
    header = _values(frames[heads], Field("header", 0, layout.bank.end))[:, 0]
    label, learn, bank = ((header & f.mask) >> f.low for f in (layout.label, layout.learn, layout.bank))
    short = cut | last & (position + 1 < layout.fewest_frames)
    flags = Fault.SHORT * short + Fault.LONG * (must_be_last & ~last)
    wrong = Fault.LABEL * learn * (label >= spec.classes) + Fault.BANK * (bank >= spec.banks)
    flags[heads] |= wrong * ~cut[heads]
    index = _values(frames, layout.index)[:, 0] if layout.index.bits else position - 1  # of an event or a row
    falls = (position > 1) & (index <= np.roll(index, 1))
    flags |= (Fault.INDEX * (index >= spec.inputs) + Fault.ORDER * falls) * (position > 0) * ~cut
    faulty = np.flatnonzero(flags)
    bad, first = np.unique(packet[faulty], return_index=True)
    faults = np.zeros(len(counts), np.uint8)
    faults[bad] = flags[faulty[first]]

    # Read the inputs of the good packets.
    good, form = faults == 0, spec.input_format
    body = good[packet] & (position >= spec.folded)
    codes = _codes(spec, frames[body])
    if layout.index.bits:
        from scipy.sparse import csr_array

        ends = np.concatenate([[0], np.cumsum((counts - 1) * good)])
        x = csr_array((codes[:, 0], index[body], ends), shape=(len(counts), spec.inputs))
    else:
        x = np.zeros((len(counts), spec.inputs), form.dtype)
        x[good] = codes.reshape(-1, spec.rows * spec.lanes)[:, : spec.inputs]
    labels, banks = (np.where(good, v, 0).astype(np.uint16) for v in (label * (label < spec.classes), bank))
    exemplars = Exemplars(x, form.step, labels, good & (learn == 1), banks)
    return Packets(spec, exemplars, beats, starts, faults if len(bad) else None)


def abandoned(spec: CoreSpec, data: Bytes) -> Packets:
    """The start of a good packet, from its TDATA, to be sent without TLAST and then flushed.

    That makes it a short packet, or a long one if it has all its beats.
    """
    layout = exemplar_layout(spec)
    beats = np.zeros((len(data), word_bytes(layout.framing.tdata_bits + 1)), np.uint8)
    beats[:, : data.shape[1]], beats[-1, data.shape[1]] = data, 1
    fault = Fault.LONG if len(data) == layout.frames * layout.framing.beats else Fault.SHORT
    packet = dataclasses.replace(decode(spec, beats), faults=np.array([fault], np.uint8))
    return packet.joined(np.ones(1, bool))  # which takes its TLAST away


def row_inputs(exemplars: Exemplars, row: int) -> tuple[Indices, Indices]:
    """The columns of an exemplar, and their codes."""
    x = exemplars.x
    if isinstance(x, np.ndarray):
        return np.arange(x.shape[1]), x[row]
    events = slice(x.indptr[row], x.indptr[row + 1])
    return x.indices[events], x.data[events]


def _codes(spec: CoreSpec, frames: Bytes) -> np.ndarray:
    field, form = exemplar_layout(spec).x, spec.input_format
    if not field.bits:
        return np.ones((len(frames), 1), form.dtype)
    raw = _values(frames, field, spec.lanes)
    if form.signed:
        raw = 2 * raw - 1 if form.bipolar else raw - (raw >> form.bits - 1 << form.bits)
    return raw.astype(form.dtype)


def _values(frames: Bytes, field: Field, count: int = 1) -> Indices:
    """A run of unsigned fields that starts on a byte."""
    return from_bytes(frames[:, field.low // 8 :], field.bits, count).astype(np.int64) & (1 << field.bits) - 1
