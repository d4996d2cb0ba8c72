"""Writing a scenario step by step: good packets, bad ones, and host accesses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.design import Design
from hwperceptron.packets import Bytes, pack
from hwperceptron.spec import CoreSpec, registers
from hwperceptron.spec.formats import Format
from hwperceptron.spec.layout import Field, exemplar_layout
from hwperceptron.spec.registers import WORD_BITS, Fault, register_map
from hwperceptron.values import Exemplars, Indices, widened
from hwperceptron.verification.decode import decode
from hwperceptron.verification.stimulus import Abandon, Access, Drain, Pauses, Scenario, Send, Step

WHOLE_WORD = 15
_MOST_COLUMNS = 64  # of an event core, so that its exemplars meet each other's weights
_QUICK_ROWS = 1 << 16


def possible_faults(spec: CoreSpec) -> list[Fault]:
    """The kinds of bad packet that can be written in this core's layout."""
    layout = exemplar_layout(spec)
    possible = {
        Fault.SHORT: layout.framing.beats > 1 or layout.fewest_frames > 1,
        Fault.LONG: not spec.batches,
        Fault.LABEL: spec.classes < 1 << layout.label.bits,
        Fault.BANK: spec.banks < 1 << layout.bank.bits,
        Fault.INDEX: spec.inputs < 1 << layout.index.bits,
        Fault.ORDER: layout.frames > layout.fewest_frames + 1,
    }
    return [fault for fault, can in possible.items() if can]


def has_registers(design: Design) -> bool:
    """Whether a host can reach settings and counters, as well as weights."""
    return bool(design.registers and design.registers.registers)


class Script:
    """The steps of a scenario, as they are written.

    Inputs are given as codes, a column for each of `columns`: every input of a dense core. Packets are for
    the design's `inlet`, and accesses for its layer, `spec`. `map` has every register, even those that the
    design lacks and must refuse. If a host can reach nothing at all, accesses are left out.
    """

    def __init__(self, design: Design, random: np.random.Generator) -> None:
        spec = design.spec
        self.design, self.spec, self.inlet, self.random = design, spec, design.inlet, random
        self.map = register_map(spec).with_arrays(design.arrays if design.gated else ())
        self.steps: list[Step] = []
        self.layout = exemplar_layout(self.inlet)
        self.slow_to_clear = spec.rows * spec.banks > _QUICK_ROWS  # then resets and clears are kept rare
        self.widest_margin = (1 << spec.z_bits) - 1  # a code, with which every exemplar that may learn does
        columns = {each: self._some_columns(each) for each in dict.fromkeys([self.inlet, spec])}
        self.columns, self.layer_columns = columns[self.inlet], columns[spec]

    def _some_columns(self, spec: CoreSpec) -> Indices:
        count = min(spec.inputs, max(_MOST_COLUMNS, spec.terms))
        columns = np.sort(self.random.choice(spec.inputs, count, replace=False))
        columns[0], columns[-1] = 0, spec.inputs - 1
        return columns

    def scenario(self, name: str, pauses: Pauses | None = None, watched: bool = True) -> Scenario:
        return Scenario(name, tuple(self.steps), pauses or Pauses(), watched)

    def drain(self) -> None:
        self.steps.append(Drain())

    def codes(self, form: Format, shape: tuple[int, ...]) -> Indices:
        """Codes of one kind: uniform, the range's ends and zero's neighbours, or of a random magnitude."""
        low, high, kind = form.min_code, form.max_code, self.random.integers(4)
        if form.bipolar:
            return 2 * self.random.integers(2, size=shape) - 1
        if kind == 0:
            return self.random.choice(np.clip([low, low + 1, -1, 0, 1, high - 1, high], low, high), shape)
        limit = 1 << int(self.random.integers(form.bits) if kind == 1 else form.bits)
        return self.random.integers(max(low, -limit), min(high, limit) + 1, shape)

    def inputs(self, rows: int) -> Indices:
        """Random exemplars. In an event core a zero is no event, and most have few events."""
        x = self.codes(self.inlet.input_format, (rows, len(self.columns)))
        if most := self.inlet.max_events:
            usual = self.random.integers(min(most, 12) + 1, size=rows)
            counts = np.where(self.random.random(rows) < 0.03, most, usual)
            x *= self.random.permuted(np.arange(x.shape[1]) < counts[:, None], axis=1)
        return x

    def exemplars(self, x: ArrayLike, labels: ArrayLike, learn: ArrayLike, banks: ArrayLike) -> Exemplars:
        spec, form = self.inlet, self.inlet.input_format
        matrix = widened(spec, np.atleast_2d(x).astype(form.dtype), self.columns)
        labels, learn, banks = (np.full(matrix.shape[0], v, np.uint16) for v in (labels, learn, banks))
        return Exemplars(matrix, form.step, labels, learn.astype(bool), banks)

    def send(
        self,
        x: ArrayLike,
        labels: ArrayLike = 0,
        learn: ArrayLike = False,
        banks: ArrayLike = 0,
        faults: Sequence[tuple[int, Fault]] = (),
        order: Indices | None = None,
        timed: bool = False,
    ) -> None:
        """Send exemplars with noise in every bit that means nothing, spoiling those that `faults` number."""
        packed = pack(self.inlet, self.exemplars(x, labels, learn, banks))
        beats, starts = packed.beats, packed.starts
        self._add_noise(beats, starts, packed.exemplars)
        pieces, done = [], 0
        for number, fault in sorted(dict(faults).items()):
            start, end = starts[number : number + 2]
            pieces += [beats[done:start], self._spoilt(beats[start:end], fault)]
            done = end
        packets = decode(self.inlet, np.concatenate([*pieces, beats[done:]]))
        self.steps.append(Send(packets, np.arange(len(packets)) if order is None else order, timed))

    def abandon(self, frames: int | None = None) -> None:
        """Leave an exemplar that would learn unfinished, after so many frames or any, and flush it.

        In a batch the last beat is never sent, since the exemplar would then be whole without TLAST.
        """
        beats = pack(self.inlet, self.exemplars(self.inputs(1), 1, True, 0)).beats
        if most := len(beats) - self.inlet.batches:
            count = self.random.choice([1, most, int(self.random.integers(most)) + 1])
            count = count if frames is None else min(most, frames * self.layout.framing.beats)
            self.steps.append(Abandon(beats[:count, : self.layout.framing.tdata_bits // 8]))

    def access(
        self,
        addresses: ArrayLike,
        writes: ArrayLike = False,
        data: ArrayLike = 0,
        strobe: ArrayLike = WHOLE_WORD,
    ) -> None:
        if not self.design.registers:
            return
        columns = np.broadcast_arrays(addresses, writes, data, strobe)
        rows = np.stack(columns, -1).reshape(-1, 4).astype(np.int64)
        rows[:, 2] &= (1 << WORD_BITS) - 1
        if self.steps and isinstance(self.steps[-1], Access):
            rows = np.concatenate([self.steps[-1].rows, rows])
            self.steps.pop()
        self.steps.append(Access(rows))

    def read(self, *names: str) -> None:
        self.access([self.map[name].address for name in names])

    def write(self, name: str, value: int) -> None:
        self.access(self.map[name].address, True, value)

    def clear(self) -> None:
        """Zero every weight and bias."""
        if has_registers(self.design):
            self.write("CONTROL", registers.CLEAR.mask)
            return
        units = np.arange(self.spec.units)
        self.access(self.map.bias_address(units), True, 0)
        self.access(self.map.weight_address(self.columns[:, None], units), True, 0)

    def set_margin(self, code: int | None) -> None:
        for number, word in enumerate(self.map.margin_words):
            self.write(word.name, (code or 0) >> number * WORD_BITS)
        self.write("CONTROL", 0 if code is None else registers.USE_MARGIN.mask)

    def _add_noise(self, beats: Bytes, starts: Indices, exemplars: Exemplars) -> None:
        """Flip random bits among those that the core must ignore."""
        spec, layout = self.inlet, self.layout
        each, size = layout.framing.beats, layout.framing.tdata_bits // 8
        last_lanes = spec.inputs - (spec.rows - 1) * spec.lanes
        # The bits that mean something in each kind of frame:
        full_row = (1 << layout.x.low + spec.lanes * layout.x.bits) - 1
        last_row = (1 << layout.x.low + last_lanes * layout.x.bits) - 1
        learning_head = (1 << layout.bank.end) - 1 if spec.folded else full_row
        masks = [full_row, last_row, learning_head, learning_head & ~layout.label.mask]
        kinds = np.zeros(len(beats) // each, np.intp)  # for each frame, its place in `masks`
        kinds[starts[1:] // each - 1] = 1
        kinds[starts[:-1] // each] = np.where(exemplars.learn, 2, 3)
        spare = ~np.array([list(mask.to_bytes(each * size, "little")) for mask in masks], np.uint8)[kinds]
        beats[:, :size] ^= (spare & self._bytes(spare.shape)).reshape(-1, size)

    def _spoilt(self, beats: Bytes, fault: Fault) -> Bytes:
        """The beats of a good packet, changed so that it has this fault."""
        spec, layout, pick = self.inlet, self.layout, self.random.integers
        each, size = layout.framing.beats, layout.framing.tdata_bits // 8
        frames = [int.from_bytes(row.tobytes(), "little") for row in beats[:, :size].reshape(-1, each * size)]

        def put(frame: int, field: Field, value: Any) -> None:
            frames[frame] = frames[frame] & ~field.mask | int(value) << field.low & field.mask

        def beyond(count: int, field: Field) -> int:
            """The first value out of range, one that is in range but for a high bit, or any."""
            high = 1 << int(pick(count.bit_length() - (count & count - 1 == 0), field.bits + 1))
            value = [count, high + int(pick(count)), int(pick(count, 1 << field.bits))][pick(3)]
            return value if count <= value < 1 << field.bits else count

        def lengthen(count: int) -> None:
            """Add rows of noise; or give an event core this many frames, with indices that rise."""
            more = self._bytes((max(0, count - len(frames)), each * size))
            frames.extend(int.from_bytes(row.tobytes(), "little") for row in more)
            for frame, index in zip(range(1, len(frames)), self.columns, strict=False):
                put(frame, layout.index, index)

        length = None
        if fault is Fault.LABEL:
            put(0, layout.label, beyond(spec.classes, layout.label))
            put(0, layout.learn, 1)
        elif fault is Fault.BANK:
            put(0, layout.bank, beyond(spec.banks, layout.bank))
        elif fault is Fault.INDEX:
            lengthen(2)
            put(int(pick(1, len(frames))), layout.index, beyond(spec.inputs, layout.index))
        elif fault is Fault.ORDER:
            lengthen(3)
            frame = int(pick(2, len(frames)))
            put(frame, layout.index, self.columns[frame - 2 if pick(2) else pick(frame - 1)])
        elif fault is Fault.LONG:
            lengthen(layout.frames + int(pick(1, 3 + layout.frames * pick(2))))
            length = len(frames) * each - int(pick(each))
        else:  # in mid-frame, or with too few frames
            shorter = np.arange(1, len(beats))
            too_short = (shorter % each > 0) | (shorter < layout.fewest_frames * each)
            length = int(self.random.choice(shorter[too_short]))
        data = np.frombuffer(b"".join(frame.to_bytes(each * size, "little") for frame in frames), np.uint8)
        spoilt = np.zeros((length or len(frames) * each, beats.shape[1]), np.uint8)
        spoilt[:, :size] = data.reshape(-1, size)[:length]
        spoilt[-1, size] = 1
        return spoilt

    def _bytes(self, shape: tuple[int, ...]) -> Bytes:
        return self.random.integers(256, size=shape, dtype=np.uint8)


Writer = Callable[[Script], Pauses | None]
"""Writes the steps of a scenario, and returns its pauses if it has any."""


def written(design: Design, seed: list[int], writers: Iterable[Writer]) -> Iterator[Scenario]:
    """A scenario from each writer, named after it."""
    for number, write in enumerate(writers):
        script = Script(design, np.random.default_rng([*seed, number]))
        pauses = write(script)
        yield script.scenario(write.__name__.strip("_").replace("_", " "), pauses)
