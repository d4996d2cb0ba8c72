"""The source: transfers of packets, handed to the bench a window at a time."""

from collections import deque

import numpy as np

from hwperceptron.engines.base import Engine
from hwperceptron.errors import InputError
from hwperceptron.packets import Bytes
from hwperceptron.simulation.bench import BenchShape
from hwperceptron.simulation.ring import Ring
from hwperceptron.simulation.transfer import Batch, Transfer
from hwperceptron.spec.formats import index_bits
from hwperceptron.values import Indices


class Source:
    """Offers beats back to back, from the cycle in which they are sent."""

    def __init__(self, engine: Engine, shape: BenchShape) -> None:
        self._engine = engine
        self._beats = Ring(engine, "beats", shape.window_bits)
        self.waiting: deque[Transfer] = deque()  # those with packets not yet loaded
        self._window: tuple[Transfer, int, Indices] | None = None  # its first position, and packet starts
        self._limit = self.dropped = 0

    def load(self) -> Batch | None:
        """Refill the window if it has run out, and return any packets that are now certain to go in."""
        batch = None
        if self.waiting and self._engine.get("beats_sent") == self._limit:
            transfer, positions, beats, _ = self._take(self._beats.size)
            self._beats.write(0, beats)  # the same few pages serve every short transfer
            self._engine.set("beat_origin", self._limit)
            self._limit += len(beats)
            self._engine.set("beat_limit", self._limit)
            batch = self._admit(Batch(transfer, positions, None), len(positions))
        if self.waiting:
            self._engine.set("refill_at", self._limit)
        return batch

    def admitted(self) -> Batch | None:
        """After a burst, the packets that it let in."""
        return None

    def beats_to_go(self, transfer: Transfer) -> int:
        """A bound on the beats that must go in before it can finish."""
        if self._window is None or self._window[0] is not transfer:
            return 0
        return self._limit - self._engine.get("beats_sent")

    @property
    def sending(self) -> bool:
        return bool(self.waiting) or self._engine.get("beats_sent") != self._limit

    def reset(self) -> None:
        """Give up on packets that have begun to go in, and take back the others."""
        sent = self._engine.get("beats_sent")
        if self._window and sent != self._limit:
            transfer, first, starts = self._window
            begun = first + int(np.searchsorted(starts, starts[-1] - (self._limit - sent)))
            transfer.outstanding -= transfer.loaded - begun
            transfer.loaded = transfer.consumed = begun
            if begun < transfer.count and transfer not in self.waiting:
                self.waiting.appendleft(transfer)
        self._limit = sent
        self._engine.set("beat_limit", sent)

    def forget(self, transfer: Transfer) -> None:
        """Let go of a finished transfer, whose packets may be large."""
        if self._window and self._window[0] is transfer:
            self._window = None

    def _take(self, room: int) -> tuple[Transfer, Indices, Bytes, Indices]:
        """As many of the next transfer's packets as fit: their positions, beats and starts."""
        transfer = self.waiting[0]
        packets, first = transfer.packets, transfer.loaded
        usual = -(-len(packets.beats) // len(packets))
        most = max(1, room // usual)
        if transfer.order is None:
            starts = packets.starts[first : first + most + 1]
            starts = starts[: starts.searchsorted(starts[0] + room, "right")]
            beats, starts = packets.beats[starts[0] : starts[-1]], starts - starts[0] if first else starts
        elif packets.alike:
            rows = transfer.order[first : first + most]
            beats = packets.beats.reshape(len(packets), -1).take(rows, axis=0).reshape(len(rows) * usual, -1)
            starts = np.arange(0, min(len(beats), room) + 1, usual)
        else:
            rows = transfer.order[first : first + most]
            beats, starts = gather(packets.beats, packets.starts[rows], packets.starts[rows + 1], room)
        if len(starts) < 2:
            raise InputError("a packet is far longer than any that this core takes; shorten it")
        self._window = transfer, first, starts
        transfer.loaded += len(starts) - 1
        if transfer.loaded == transfer.count:
            self.waiting.popleft()
        return transfer, np.arange(first, transfer.loaded), beats, starts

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
        if not self.waiting or self._arrived != self._limit:
            return
        # Packets still in the FIFO move to the front of the window, ahead of the new ones.
        head = self._engine.get("fifo_head")
        queued, offsets = None, np.zeros(1, np.int64)
        if self._held and (count := self._engine.get("fifo_tail") - head):
            old_beats, old_starts = self._held
            begins = self._fifo.read(head, count).astype(np.int64)
            ends = old_starts[np.searchsorted(old_starts, begins, "right")]
            queued, offsets = gather(old_beats, begins, ends, self._beats.size)
            self._fifo.write(head, offsets[:-1])
        transfer, positions, beats, starts = self._take(self._beats.size - int(offsets[-1]) - 1)
        beats, starts = beats if queued is None else np.concatenate([queued, beats]), starts + offsets[-1]
        self._held = beats, np.concatenate([offsets[:-1], starts])
        self._beats.write(0, beats)
        self._starts.write(self._limit, starts[:-1])
        times = (
            np.zeros(len(positions), np.int64) if transfer.arrivals is None else transfer.arrivals[positions]
        )
        self._arrivals.write(self._limit, times)
        self._limit += len(positions)
        self._engine.set("packet_limit", self._limit)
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
        return bool(self.waiting) or self._arrived != self._limit or queued

    def reset(self) -> None:
        """The bench empties the FIFO by itself."""


def gather(beats: Bytes, begins: Indices, ends: Indices, room: int) -> tuple[Bytes, Indices]:
    """The runs `beats[begin:end]` laid end to end, as many as fit, and where each now starts."""
    starts = np.concatenate([[0], np.cumsum(ends - begins)])
    count = int(np.searchsorted(starts, room, "right")) - 1
    shifts = np.repeat((begins - starts[:-1])[:count], (ends - begins)[:count])
    return beats.take(shifts + np.arange(starts[count]), axis=0), starts[: count + 1]
