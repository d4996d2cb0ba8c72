"""The choice of what enters the pipeline in each cycle.

Exemplars are summed on the present weights and stay in the buffer until they *commit*. When one must
learn, those behind it are flushed, its frames are fetched a second time to update the weights, and
fetching carries on with the exemplar after it. So every exemplar sees every earlier update. Where
`Timing.overlaps`, that second fetch runs beside the next exemplar's, as `overlap.py` describes.
"""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core import overlap, passes
from hwperceptron.hardware.core.replay_buffer import early_last, replay_buffer
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Frames
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.marks import component, label, remark
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    at_least,
    choose,
    const,
    drive,
    equals,
    incremented,
    named,
)
from hwperceptron.spec import CoreSpec

SLACK = 3  # `ready` falls when this few slots are free: two frames may still come, and one is spare


class Requests(NamedTuple):
    """What the rest of the core tells the sequencer."""

    learns: Wire  # the exemplar in the decision stage must learn
    full: Wire  # there is no room for another result
    host_grant: Wire  # the host has this cycle's slot
    barrier: Wire  # the host is changing something: flush, and start again from the oldest exemplar
    hold: Wire  # the host keeps exemplars waiting
    clearing: Wire  # the weights are being initialised
    storing: Wire  # a host write or a clear has not yet reached the weight RAM


class InFlight(NamedTuple):
    """The frames in a pipeline. The lists are indexed by stage: the cycles since a frame was fetched."""

    data: Wire  # the frame in stage 1
    summing: list[Wire]  # a frame that is fetched to be summed
    updating: list[Wire]  # one that is fetched to update the weights
    head: list[Wire]
    last: list[Wire]
    number: list[Wire] | None = None  # of its pass, if there are several
    refetch: overlap.Refetch | None = None  # an update's own flags and inputs, if it shares its stages


class Pipeline(NamedTuple):
    """A learning layer's frames, with their flags by stage, and what becomes of them."""

    frames: InFlight
    ending: list[Wire]  # the last frame of an exemplar's last pass is being summed
    bad: list[Wire]
    rehearsal: list[Wire] | None
    commit: Wire  # the exemplar in the decision stage is final
    update: Wire  # and it learns
    settled: Wire  # the weights are not about to change
    occupied: Wire
    fetch: Wire
    fetch_address: Wire


@component("sequencer", "The replay buffer, and the choice of what enters the pipeline in each cycle.")
def sequencer(clock: Clock, timing: Timing, frame: Frames, requests: Requests) -> Pipeline:
    """Takes a frame a cycle, and drives its `ready` from a register. It can be fetched in the next cycle."""
    spec, bits, stages = timing.spec, timing.buffer_bits, timing.decision
    folded, repeats = spec.folded, spec.passes > 1
    _explain(timing)
    write_at = clock.counter("buffer_write", bits, label("frame_moves", frame.moves))
    read_at, oldest = pyrtl.Register(bits, "buffer_read"), pyrtl.Register(bits, "buffer_oldest")
    fetch, rewind = Wire(1, "fetch"), Wire(1, "rewind")
    was_last = Wire(1) if repeats else None
    cursor = None if was_last is None else passes.cursor(clock, spec, read_at, was_last, fetch, rewind)
    address = cursor.address if cursor else read_at
    data, head, last, bad, rehearsal = replay_buffer(clock, timing, frame, write_at, address, fetch)
    number, final = None, [const(1)] * (stages + 1)
    if cursor and was_last is not None:
        drive(was_last, early_last(clock, frame, write_at, address, fetch) if folded else const(1))
        number = clock.delay("pass_stages", cursor.number, timing.operands - 1)
        final = clock.delay("final_pass", equals(cursor.number, spec.passes - 1), stages)

    # An update that does not overlap the next exemplar takes its turn at the buffer's one read port.
    refetching = None if timing.overlaps else pyrtl.Register(1, "refetching")
    its_turn = const(0) if refetching is None else refetching
    summing = clock.delay("summing", fetch & ~its_turn, stages, reset=0, flush=rewind)
    for name, flags in {"summing": summing, "head": head, "last": last, "bad": bad}.items():
        _label_stages(name, flags)

    finishing = [flag & final[stage] for stage, flag in enumerate(summing)] if repeats else summing
    ending = [const(0), *(flag & last[stage] for stage, flag in enumerate(finishing[1:], 1))]
    decided = label("decided", ending[stages])
    commit = named("commit", decided & ~requests.full & ~requests.barrier)
    update = named("update", commit & requests.learns)
    refused = named("no_room", decided & requests.full)
    waiting = pyrtl.Register(1, "waiting_for_sink")
    clock.load(waiting, refused | waiting & requests.full, reset=0)

    following = cursor.following if cursor else incremented(read_at)
    several = folded or repeats  # an exemplar takes more than one fetch
    if several:
        label("buffer_next", following)
        length = pyrtl.Register(bits, "decided_frames")  # of the oldest packet, the one now due included
        counted = choose(finishing[stages], incremented(length), length)
        clock.load(length, choose(rewind | commit, const(1, bits), counted), reset=1)
        clock.when(commit).load(oldest, incremented(oldest, length), reset=0)
    else:
        clock.load(oldest, incremented(oldest, commit), reset=0)

    if refetching is None:
        refetch = overlap.refetch(clock, timing, frame.data, write_at, oldest, update, summing[1] & ~bad[1])
        updating, restart, kept = refetch.updating, refetch.restart, refetch.kept
    else:
        refetch, restart = None, const(0)
        remains = (following != oldest) | ~final[0] if several else const(0)
        clock.load(refetching, update | refetching & remains, reset=0)
        kept = clock.when(~refetching).register("buffer_kept", oldest, reset=0) if several else oldest
        updating = _label_stages(
            "updating",
            clock.delay("updating", refetching, timing.operands + bool(timing.ram_stages), reset=0),
        )
    drive(rewind, any_of([update, refused, requests.barrier, restart]))

    # A refetch is never held up: the host gets no slot meanwhile, and its frames are all in the buffer.
    stale = label("weights_stale", any_of([requests.storing, *updating[1 : 1 + timing.ram_stages]]))
    unready = requests.storing | restart if refetch else stale
    held = any_of([waiting, requests.host_grant, requests.hold, requests.clearing, unready])
    unread = read_at != write_at
    available = label("available", unread | cursor.again if cursor else unread)
    drive(fetch, available & (its_turn | ~label("fetch_held", held)))
    clock.load(read_at, choose(rewind, oldest, choose(fetch, following, read_at)), reset=0)

    used = label("buffer_used", (write_at - kept)[:bits])
    nearly_full = at_least(used, (1 << bits) - SLACK, "nearly_full")
    drive(frame.ready, clock.register("in_ready", ~nearly_full, reset=0))

    # An overlapped update takes the slot of the very cycle in which it is decided.
    claimed = label("deciding_next", ending[stages - 1] & ~bad[stages - 1]) if refetch else its_turn
    settled = label("weights_settled", ~any_of([update, claimed, stale, requests.clearing]))
    occupied = label("occupied", any_of([frame.busy, available, *summing[1:], *updating]))
    traced_address: Wire = read_at
    if repeats:
        traced_address = passes.fetch_count(
            clock, bits + spec.pass_bits, fetch, summing[stages], commit, rewind
        )
    flight = InFlight(data, summing, updating, head, last, number, refetch)
    return Pipeline(flight, ending, bad, rehearsal, commit, update, settled, occupied, fetch, traced_address)


def _explain(timing: Timing) -> None:
    spec = timing.spec
    again = (
        "fetching starts again at that exemplar. This refetch updates the weights, and the exemplars behind "
        "it are then summed anew"
    )
    if timing.overlaps:
        again = (
            "they are summed anew while a refetch of that exemplar updates the weights. The first of them "
            "takes each row as it is written; if one of its frames is late or bad, `restart` has it wait"
        )
    remark(
        f"A frame is fetched in stage 0, meets its weights in stage {timing.operands}, and is decided in "
        f"stage {timing.decision}. Exemplars follow each other on the guess that none will learn, and each "
        "stays in the buffer until it commits, and long enough after for a refetch. When one does learn, "
        f"those behind it were summed on old weights: `rewind` empties the pipeline, and {again}. A host "
        "write, or a full result queue, rewinds in the same way but with no refetch."
    )
    if spec.passes > 1:
        remark(
            f"The datapath has {spec.pass_units} of the {spec.units} units at a time, so each packet is "
            f"fetched {spec.passes} times over to be summed, and as often for an update."
        )


def _label_stages(name: str, flags: list[Wire]) -> list[Wire]:
    for stage, flag in enumerate(flags[1:], 1):
        label(f"{name}_stage{stage}", flag)
    return flags


def from_header(clock: Clock, spec: CoreSpec, name: str, frames: InFlight, value: Wire) -> Wire:
    """In stage 1, what `value` was in the header of the frame that is there."""
    if not spec.folded:
        return value
    held = pyrtl.Register(len(value), f"header_{name}")
    current = label(f"present_{name}", choose(frames.head[1], value, held))
    clock.load(held, current)
    return current
