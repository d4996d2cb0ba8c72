"""Where a memory's exemplars lie: their headers in one RAM, and their rows or events in another."""

import pyrtl

from hwperceptron.hardware.interfaces import Frames
from hwperceptron.hardware.lib.clock import Clock, Ram
from hwperceptron.hardware.lib.idioms import zero_unless
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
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
    split,
    times,
)
from hwperceptron.hardware.stages.array_access import ArrayAccess
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.memory import BANKS, EVENTS, INDICES, INPUTS, LABELS


class SampleStore:
    """Writes the frames that pass into a slot, and reads a slot out as frames again.

    `valid`, `data`, `head` and `last` are the frame that was read, which comes a cycle after it is asked for.
    `host_values` has what the host addresses, 2 cycles after its strobe.
    """

    def __init__(self, clock: Clock, spec: CoreSpec, slots: int, access: ArrayAccess) -> None:
        self._clock, self._spec, self._slots, self._access = clock, spec, slots, access
        self.valid = pyrtl.Register(1, "frame_valid")

    def connect(
        self, seek: Wire, slot: Wire, keeping: Wire, frames: Frames, header: Wire, rows: Wire, ready: Wire
    ) -> None:
        """`seek` chooses `slot`. Then `keeping` writes the frames that move, or else the slot is read.

        A read asks for the `header` until it `has_room`, and then for the `rows` until it has `finished`.
        """
        clock, spec, access, layout = self._clock, self._spec, self._access, exemplar_layout(self._spec)
        most_rows = layout.frames - spec.folded
        self.has_room = ~self.valid | ready
        writes = keeping & frames.moves
        writes_row = writes & ~frames.head if spec.folded else writes

        row, reads_row = pyrtl.Register(most_rows.bit_length(), "row"), Wire(1)
        host_row = resize(access.index(INPUTS, 1)[0], len(row), signed=False)
        first = zero_unless(access.strobe, host_row)
        seeking = seek | access.strobe
        clock.when(seeking | writes_row | reads_row).load(row, choose(seeking, first, incremented(row)))
        by_row = any_of(map(access.chosen, [INPUTS, INDICES] if layout.index.bits else [INPUTS]))
        host_slot = choose(by_row, access.index(INPUTS, 0)[0], access.index(LABELS, 0)[0])
        slot, bits = choose(access.strobe, host_slot, slot), max(1, index_bits(self._slots * most_rows))
        header_address = clock.when(seeking).register("slot", slot)
        start = clock.when(seeking).register("slot_start", times(slot, most_rows, bits))
        row_address = (start + resize(row, bits, signed=False))[:bits]

        def stored(name: str, address: Wire, write: Wire, word: Wire, read: Wire) -> Wire:
            ram = Ram(f"{name}_ram", len(word), len(address))
            ram.write(clock.when(write), address, word)
            return clock.when((read | access.active) & ~write).register(name, ram[address])

        fields = self._header_fields(frames, choose(frames.head, row, incremented(row)))
        word = stored(
            "header", header_address, writes & frames.last, join([*fields.values()]), header & self.has_room
        )
        held = dict(zip(fields, split(word, map(len, fields.values())), strict=True))
        length = held.get(EVENTS, const(most_rows, len(row)))
        empty, final = equals(length, 0), incremented(row) == length
        drive(reads_row, rows & self.has_room & ~empty)
        self.finished = rows & (empty | self.has_room & final)
        body = stored("body", row_address, writes_row, extract(frames.data, layout.body), reads_row)

        shows_header = header & self.has_room if spec.folded else const(0)
        clock.load(self.valid, shows_header | reads_row | self.valid & ~ready, reset=0)
        parts = [(layout.label, held[LABELS]), (layout.learn, const(1))]
        parts += [(layout.bank, held[BANKS])] if BANKS in held else []
        frame_bits, inputs = layout.framing.frame_bits, (layout.body, body)
        if spec.folded:
            self.head = clock.when(self.has_room).register("frame_head", header)
            self.last = choose(self.head, empty, clock.when(reads_row).register("frame_last", final))
            self.data = choose(self.head, assemble(frame_bits, parts), assemble(frame_bits, [inputs]))
        else:
            self.head, self.last, self.data = const(1), const(1), assemble(frame_bits, [*parts, inputs])
        self.host_values = held | self._host_inputs(body)

    def _header_fields(self, frames: Frames, events: Wire) -> dict[str, Wire]:
        """The header fields of the packet whose last frame is passing."""
        spec, layout = self._spec, exemplar_layout(self._spec)
        fields = {LABELS: extract(frames.data, layout.label)[: index_bits(spec.classes)]}
        if spec.bank_bits:
            fields[BANKS] = extract(frames.data, layout.bank)[: spec.bank_bits]
        if spec.folded:
            on_head = self._clock.when(frames.moves & frames.head)
            fields = {
                name: choose(frames.head, value, on_head.register(f"passing_{name.lower()}", value))
                for name, value in fields.items()
            }
        return fields | ({EVENTS: events} if layout.index.bits else {})

    def _host_inputs(self, body: Wire) -> dict[str, Wire]:
        layout, lanes = exemplar_layout(self._spec), self._spec.lanes
        index = {INDICES: body[: layout.index.bits]} if layout.index.bits else {}
        if not layout.x.bits:  # an event with no value stands for 1
            return index | {INPUTS: const(1)}
        codes = split(body[layout.index.bits :], [layout.x.bits] * lanes)
        return index | {INPUTS: pick(self._access.index(INPUTS, 1)[1], codes)}
