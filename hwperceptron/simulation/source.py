"""The source: transfers of packets, handed to the bench a window at a time."""

import bisect
from collections import deque

import numpy as np

from hwperceptron.engines.base import Engine
from hwperceptron.errors import InputError
from hwperceptron.packets import Bytes, Packets
from hwperceptron.simulation.bench import BenchShape
from hwperceptron.simulation.ring import Ring
from hwperceptron.simulation.transfer import Batch, Transfer
from hwperceptron.spec.formats import index_bits
from hwperceptron.values import Indices

Starts = Indices | range
"""The beat at which each packet of a window starts, and then the window's end."""


class Source:
    """Offers beats back to back, from the cycle in which they are sent."""

    def __init__(self, engine: Engine, shape: BenchShape) -> None:
        self._engine = engine
        self._beats = Ring(engine, "beats", shape.window_bits)
        self.waiting: deque[Transfer] = deque()  # those with packets not yet loaded
        self._window: tuple[Transfer, int, Starts] | None = None  # its first position, and packet starts
        self._gathered: tuple[Packets, Indices] | None = None  # the rows with which the window begins
        self.limit = 0  # all that has been loaded, as the bench counts it
        self.dropped = 0

    def load(self) -> Batch | None:
        """Refill the window if it has run out, and return any packets that are now certain to go in."""
        batch = None
        if self.waiting and self._engine.get("beats_sent") == self.limit:
            transfer = self.waiting[0]
            starts = self._fill(transfer)
            positions = self._loaded(transfer, starts)
            self._engine.set("beat_origin", self.limit)  # the same few pages serve every short transfer
            self.limit += int(starts[-1])
            self._engine.set("beat_limit", self.limit)
            batch = self._admit(Batch(transfer, positions, None), len(positions))
        if self.waiting:
            self._engine.set("refill_at", self.limit)
        return batch

    def admitted(self) -> Batch | None:
        """After a burst, the packets that it let in."""
        return None

    def beats_to_go(self, transfer: Transfer) -> int:
        """A bound on the beats that must go in before it can finish."""
        if self._window is None or self._window[0] is not transfer:
            return 0
        return self.limit - self._engine.get("beats_sent")

    @property
    def sending(self) -> bool:
        return bool(self.waiting) or self._engine.get("beats_sent") != self.limit

    def reset(self) -> None:
        """Give up on packets that have begun to go in, and take back the others."""
        sent = self._engine.get("beats_sent")
        if self._window and sent != self.limit:
            transfer, first, starts = self._window
            begun = first + bisect.bisect_left(starts, starts[-1] - (self.limit - sent))
            transfer.outstanding -= transfer.loaded - begun
            transfer.loaded = transfer.consumed = begun
            if begun < transfer.count and transfer not in self.waiting:
                self.waiting.appendleft(transfer)
        self.limit = sent
        self._engine.set("beat_limit", sent)

    def forget(self, transfer: Transfer) -> None:
        """Let go of a finished transfer, whose packets may be large."""
        if self._window and self._window[0] is transfer:
            self._window = self._gathered = None

    def _fill(self, transfer: Transfer) -> Starts:
        """Put as many of its next packets in the window as fit."""
        packets, first = transfer.packets, transfer.loaded
        if transfer.order is None or not packets.alike:
            beats, starts = _next_beats(transfer, self._beats.size)
            self._beats.write(0, beats)
            self._gathered = None
            return starts
        each = len(packets.beats) // len(packets)
        rows = transfer.order[first : first + whole_laps(self._beats.size // each, packets)]
        if not self._has_gathered(packets, rows):
            self._beats.gather(packets.beats.reshape(len(packets), each, -1), rows)
            self._gathered = packets, rows
        return range(0, len(rows) * each + 1, each)

    def _has_gathered(self, packets: Packets, rows: Indices) -> bool:
        """Packets that come round and round in one order need be put in the window only once."""
        if self._gathered is None or self._gathered[0] is not packets:
            return False
        return np.array_equal(rows, self._gathered[1][: len(rows)])

    def _loaded(self, transfer: Transfer, starts: Starts) -> Indices:
        """Note that its next packets are in the window, and return their positions."""
        if len(starts) < 2:
            raise InputError("a packet is far longer than any that this core takes; shorten it")
        first, self._window = transfer.loaded, (transfer, transfer.loaded, starts)
        transfer.loaded += len(starts) - 1
        if transfer.loaded == transfer.count:
            self.waiting.popleft()
        return np.arange(first, transfer.loaded)

    def _admit(self, batch: Batch, consumed: int) -> Batch:
        transfer, dropped = batch.transfer, consumed - len(batch.positions)
        transfer.consumed += consumed
        transfer.outstanding += len(batch.positions)
        transfer.dropped += dropped
        self.dropped += dropped
        return batch


class TimedSource(Source):
    """Packets enter a FIFO at their arrival cycles, at most one a cycle, and leave it for the core."""

    def __init__(self, engine: Engine, shape: BenchShape) -> None:
        super().__init__(engine, shape)
        assert shape.fifo is not None
        self._arrivals = Ring(engine, "arrivals", shape.window_bits, np.int64)
        self._starts = Ring(engine, "starts", shape.window_bits, np.uint32)
        self._entries = Ring(engine, "entry_cycles", shape.window_bits, np.int64)
        self._fifo = Ring(engine, "fifo", index_bits(shape.fifo + 1), np.uint32)
        self._arrived = 0
        self._held: tuple[Bytes, Indices] | None = None  # the beats in the bench, and their packet starts

    def load(self) -> None:
        if not self.waiting or self._arrived != self.limit:
            return
        # Packets still in the FIFO move to the front of the window, ahead of the new ones.
        head = self._engine.get("fifo_head")
        queued, offsets = None, np.zeros(1, np.int64)
        if self._held and (count := self._engine.get("fifo_tail") - head):
            old_beats, old_starts = self._held
            begins = self._fifo.read(head, count).astype(np.int64)
            ends = old_starts[np.searchsorted(old_starts, begins, "right")]
            queued, offsets = _gather(old_beats, begins, ends, self._beats.size)
            self._fifo.write(head, offsets[:-1])
        transfer = self.waiting[0]
        beats, starts = _next_beats(transfer, self._beats.size - int(offsets[-1]) - 1)
        positions = self._loaded(transfer, starts)
        beats, starts = beats if queued is None else np.concatenate([queued, beats]), starts + offsets[-1]
        self._held = beats, np.concatenate([offsets[:-1], starts])
        self._beats.write(0, beats)
        self._starts.write(self.limit, starts[:-1])
        times = (
            np.zeros(len(positions), np.int64) if transfer.arrivals is None else transfer.arrivals[positions]
        )
        self._arrivals.write(self.limit, times)
        self.limit += len(positions)
        self._engine.set("packet_limit", self.limit)
        self._engine.set("fifo_drops", transfer.drops)

    def admitted(self) -> Batch | None:
        count = self._engine.get("packets_arrived") - self._arrived
        if not count or not self._window:
            return None
        transfer = self._window[0]
        entries, positions = (
            self._entries.read(self._arrived, count),
            np.arange(transfer.consumed, transfer.consumed + count),
        )
        if transfer.drops:
            entries, positions = entries[entries >= 0], positions[entries >= 0]
        self._arrived += count
        arrived = entries if transfer.arrivals is None else transfer.arrivals[positions]
        return self._admit(Batch(transfer, positions, arrived), count)

    def beats_to_go(self, transfer: Transfer) -> int:
        return 0  # the FIFO may drop them

    @property
    def sending(self) -> bool:
        queued = self._engine.get("fifo_head") != self._engine.get("fifo_tail")
        return bool(self.waiting) or self._arrived != self.limit or queued

    def reset(self) -> None:
        """The bench empties the FIFO by itself."""


def whole_laps(most: int, packets: Packets) -> int:
    """A count of up to `most` that goes round all the packets a whole number of times, if any does."""
    return most - most % len(packets) if 0 < len(packets) <= most else most


def _next_beats(transfer: Transfer, room: int) -> tuple[Bytes, Indices]:
    """The beats of as many of a transfer's next packets as fit, and where each starts."""
    packets, first = transfer.packets, transfer.loaded
    usual = -(-len(packets.beats) // len(packets))
    most = max(1, room // usual)
    if transfer.order is None:
        starts = packets.starts[first : first + most + 1]
        starts = starts[: starts.searchsorted(starts[0] + room, "right")]
        return packets.beats[starts[0] : starts[-1]], starts - starts[0] if first else starts
    rows = transfer.order[first : first + most]
    if not packets.alike:
        return _gather(packets.beats, packets.starts[rows], packets.starts[rows + 1], room)
    beats = packets.beats.reshape(len(packets), -1).take(rows, axis=0).reshape(len(rows) * usual, -1)
    return beats, np.arange(0, min(len(beats), room) + 1, usual)


def _gather(beats: Bytes, begins: Indices, ends: Indices, room: int) -> tuple[Bytes, Indices]:
    """The runs `beats[begin:end]` laid end to end, as many as fit, and where each now starts."""
    starts = np.concatenate([[0], np.cumsum(ends - begins)])
    count = int(np.searchsorted(starts, room, "right")) - 1
    shifts = np.repeat((begins - starts[:-1])[:count], (ends - begins)[:count])
    return beats.take(shifts + np.arange(starts[count]), axis=0), starts[: count + 1]
