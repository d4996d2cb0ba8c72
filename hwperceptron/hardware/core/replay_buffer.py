"""The memories of the replay buffer. The sequencer says where they are written and read."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Frames
from hwperceptron.hardware.lib.clock import Clock, Ram, memory
from hwperceptron.hardware.lib.marks import label
from hwperceptron.hardware.lib.wires import Wire, choose, const, join, split

_LUT_RAM_BITS = 8  # of the address of the deepest narrow memory that Yosys builds of LUTs


class Fetched(NamedTuple):
    """The lists are indexed by stage, from 1."""

    data: Wire  # in stage 1
    head: list[Wire]
    last: list[Wire]
    bad: list[Wire]
    rehearsal: list[Wire] | None


def replay_buffer(
    clock: Clock, timing: Timing, frame: Frames, write_at: Wire, read_at: Wire, fetch: Wire
) -> Fetched:
    """Writes `frame` in every cycle, so the slot at `write_at` must be free. A read takes one cycle."""
    folded, later_stages = timing.spec.folded, timing.decision - 1

    def buffered(name: str, word: Wire) -> Wire:
        buffer = Ram(f"buffer_{name}", len(word), len(write_at))
        buffer.write(clock, write_at, word)
        return clock.when(fetch if folded else None).register(f"frame_{name}", buffer[read_at])

    flags = join([frame.head, frame.last, frame.bad]) if folded else frame.bad
    if folded:
        data, flags = split(buffered("data", join([frame.data, flags])), [len(frame.data), len(flags)])
    else:  # a wide frame has a memory to itself, which a simulator can then copy as whole bytes
        data, flags = buffered("data", frame.data), buffered("bad", flags)
    line = [flags, *clock.delay("frame_flags" if folded else "bad_stages", flags, later_stages)]
    bad = [tap[-1] for tap in line]
    rehearsal = None
    if frame.rehearsal is not None:
        flag = buffered("rehearsal", frame.rehearsal)
        rehearsal = [flag, *clock.delay("rehearsal_stages", flag, later_stages)]
    head, last = ([tap[bit] if folded else const(1) for tap in line] for bit in (0, 1))
    return Fetched(data, head, last, bad, rehearsal)


def early_last(clock: Clock, frame: Frames, write_at: Wire, read_at: Wire, fetch: Wire) -> Wire:
    """A copy of stage 1's `last`, from a memory that is built of LUTs. A block RAM's output comes too late.

    Yosys takes a block RAM for more than 256 words, so 512 flags are kept two to a word. Writing a word also
    writes the slot after `write_at`, which the sequencer keeps free. A deeper buffer gets the block RAM.
    """
    on_fetch = clock.when(fetch)
    if len(write_at) != _LUT_RAM_BITS + 1:
        ends = memory("buffer_ends", 1, len(write_at))
        clock.write(ends, write_at, frame.last)
        return on_fetch.register("fetched_last", pyrtl.as_wires(ends[read_at]))
    ends = memory("buffer_ends", 2, _LUT_RAM_BITS)
    earlier = clock.when(frame.moves).register("earlier_last", frame.last)
    clock.write(ends, write_at[1:], join([choose(write_at[0], earlier, frame.last), frame.last]))
    pair = on_fetch.register("fetched_ends", pyrtl.as_wires(ends[read_at[1:]]))
    return label("fetched_last", choose(on_fetch.register("fetched_odd", read_at[0]), pair[1], pair[0]))
