"""The lemma of `framing` for the replay buffer, whose reads also rewind, repeat for passes, and refetch."""

from collections.abc import Iterator

import pyrtl

from evidence.framing import LAST, Buffer, implies
from hwperceptron.hardware.core.overlap import LEAD
from hwperceptron.hardware.lib.idioms import bits_of
from hwperceptron.hardware.lib.wires import Wire, at_least, choose, decremented, equals, incremented, split
from hwperceptron.spec import CoreSpec

_FLAGS = 3


class ReplayBuffer(Buffer):
    memories = ("buffer_data", "buffer_ends")

    def __init__(self, core: pyrtl.Block, spec: CoreSpec) -> None:
        wires = core.wirevector_by_name
        first = "buffer_kept" if "buffer_kept" in wires else "refetch_address"
        super().__init__(core, spec, first, "buffer_write", "frame_data")
        self._overlaps, self._oldest = "refetch_address" in wires, wires["buffer_oldest"]
        self._refetching, self._refetch_at = wires["refetching"], wires.get("refetch_address", self.address)
        self._done, self._ends = self.clock.when(self._refetching).modulo_counter("lemma_done", self.frames)

    def flags(self, word: Wire) -> Wire:
        return word[-_FLAGS:]

    def facts(self) -> Iterator[Wire]:
        """Also, each pass is one packet, and in a refetch a good one."""
        wires, refetching, done = self.wires, self._refetching, self._done
        yield from self.framed(wires["fetch"], wires["rewind"])
        yield choose(refetching, ~at_least(done, self.frames), equals(done, 0))
        yield implies(refetching, (incremented(self._refetch_at) == self._oldest) == self._ends)
        if self.spec.passes > 1:
            latest, begins = wires["latest_pass"], equals(self.place_out, 0)
            anew = equals(latest, self.spec.passes - 1) & ~self.fresh & begins
            yield ~at_least(latest, self.spec.passes)
            yield choose(wires["rewound"], anew, wires["fetched_last"] == begins)
        if self._overlaps:
            yield from self._overlap()
        else:
            yield implies(refetching, wires["fetch"], self.place_out == done, equals(wires["summing"], 0))

    def _overlap(self) -> Iterator[Wire]:
        """The next packet keeps in step behind a refetch, and is not decided until that is over."""
        wires, refetching = self.wires, self._refetching
        led, restart = wires["updating_stages"][LEAD - 1], wires["restart"]
        in_step = [self.place == self.clock.delay("lemma_lead", self._done, LEAD)[-1]]
        if self.spec.passes > 1:
            number = wires["refetch_pass"]
            in_step.append(wires["latest_pass"] == wires["refetch_passes"][-len(number) :])
            yield choose(refetching, ~at_least(number, self.spec.passes), equals(number, 0))
        yield implies(refetching & ~led, equals(wires["summing"], 0))
        yield implies(led & self.fresh & ~restart, *in_step)
        for flag, tap in self._finishing()[LEAD:]:
            yield implies(refetching | led | restart, ~(flag & tap[LAST]))

    def support(self) -> Iterator[Wire]:
        oldest, refetch_at = self._oldest, self._refetch_at
        yield from self.contents(self.place_in, self.wires["in_ready"])
        yield self.in_order(oldest) & equals(self.place_at(oldest), 0)
        yield implies(
            self._refetching,
            (oldest - refetch_at)[: len(oldest)] + self._done == self.frames,
            self.offset(refetch_at) < self.offset(oldest),
            equals(self.place_at(decremented(oldest)), self.frames - 1),
        )
        if self.first is not refetch_at:
            yield implies(self._refetching, equals(self.offset(oldest), self.frames))
        reached = self.wires["buffer_read"]
        yield self.in_order(reached)
        if self.spec.passes > 1:
            final = equals(self.wires["latest_pass"], self.spec.passes - 1)
            yield from self._passes(final)
            reached = choose(final, reached, self.wires["packet_start"])
        yield from self._stages(reached)

    def _passes(self, final: Wire) -> Iterator[Wire]:
        """Another pass goes back to the start of the same packet."""
        wires, ends = self.wires, self.core.memblock_by_name["buffer_ends"]
        start, onward = wires["packet_start"], wires["buffer_read"]
        yield implies(~final, equals(self.place_at(start), 0), self.offset(start) < self.offset(onward))
        for slot in self.slots():
            yield implies(self.holds(slot), pyrtl.as_wires(ends[slot]) == self.stored(slot)[LAST])
        if not self._overlaps:
            yield implies(self._refetching & ~final, start == self.first)

    def _stages(self, reached: Wire) -> Iterator[Wire]:
        """The frames in their last pass fill the slots from the oldest packet's to the one `reached`."""
        wires, oldest, refetching = self.wires, self._oldest, self._refetching
        adrift = wires["restart"] if self._overlaps else refetching
        later = reached
        for stage, (flag, tap) in enumerate(self._finishing(), 1):
            slot = pyrtl.Register(len(oldest), f"lemma_slot{stage}")
            moved = choose(adrift, oldest, later) if stage == 1 else later
            self.clock.load(slot, choose(wires["rewind"], self.next_of(oldest), moved), reset=0)
            follows = incremented(slot, flag) == later
            yield self.in_order(oldest, slot) & (follows | adrift if stage == 1 else follows)
            yield implies(flag, self.holds(slot), tap == self.stored(slot))
            if not self._overlaps:
                yield implies(refetching, slot == oldest)
            later = slot
        summed = decremented(wires["decided_frames"])
        yield (incremented(oldest, summed) == later) & (self.place_at(later) == summed)

    def _finishing(self) -> list[tuple[Wire, Wire]]:
        """For each stage from 1, whether it is summing a frame in its last pass, and the flags there."""
        summing = self.wires["summing"]
        finishing = bits_of(summing & self.wires["final_pass"] if self.spec.passes > 1 else summing)
        taps = [self.flags(self.word), *split(self.wires["frame_flags"], [_FLAGS] * (len(summing) - 1))]
        return list(zip(finishing, taps, strict=True))
