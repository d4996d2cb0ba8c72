"""An update that shares its pass with the next exemplar's sum.

The learner's frames are read from a copy of the replay buffer, and each rewrites its row of weights. The
next exemplar follows `LEAD` cycles behind, so that each of its frames finds its row on the way to the RAM.
It must keep in step: if a frame is late or bad, it is summed again once the update is over.
"""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.lib.clock import Clock, Ram
from hwperceptron.hardware.lib.marks import label, section
from hwperceptron.hardware.lib.wires import Wire, choose, const, incremented
from hwperceptron.spec.layout import exemplar_layout

LEAD = 2  # a row is written a stage after its operands, and is taken a stage before them


class Refetch(NamedTuple):
    """The frames of an update. The lists are indexed by stage, from 1: its rows' addresses need no frame."""

    inputs: Wire  # in stage 2
    updating: list[Wire]
    head: list[Wire]
    last: list[Wire]  # only high if the last row has spare lanes
    number: list[Wire] | None  # of its pass, if there are several
    restart: Wire  # the next exemplar must not start yet, or has fallen out of step
    kept: Wire  # the first frame that the buffer must keep


@section("The update reads its own copy of the buffer, two cycles ahead of the next exemplar's frames")
def refetch(
    clock: Clock, timing: Timing, data: Wire, write_at: Wire, oldest: Wire, update: Wire, good: Wire
) -> Refetch:
    """`data` is what the buffer takes at `write_at`. `good` is high if stage 1 is summing a good frame.

    `oldest` is the learner's first frame in the cycle of `update`, and then the frame after its last.
    """
    spec, at = timing.spec, timing.operands
    refetching, read_at = pyrtl.Register(1, "refetching"), pyrtl.Register(len(oldest), "refetch_address")
    following = label("refetch_next", incremented(read_at))
    last = label("refetch_last", following == oldest)
    kept: Wire = read_at
    ends, number = last, None
    if spec.passes > 1:
        counted, final = clock.when(refetching & last).modulo_counter("refetch_pass", spec.passes)
        ends, number = last & final, [counted, *clock.delay("refetch_passes", counted, at - 2)]
        kept = clock.when(~refetching).register("buffer_kept", oldest, reset=0)
        following = choose(last, kept, following)
    clock.load(read_at, choose(refetching, following, oldest), reset=0)
    clock.load(refetching, update | refetching & ~ends, reset=0)

    def stages(name: str, flag: Wire, count: int = at, reset: int | None = None) -> list[Wire]:
        line = clock.delay(f"{name}_stages", flag, count - 1, reset)
        return [const(0), *(label(f"{name}_stage{n}", each) for n, each in enumerate(line, 1))]

    updating = stages("updating", refetching, at + 1, reset=0)
    head = stages("refetch_head", clock.register("refetch_head", ~refetching | last))
    restart = pyrtl.Register(1, "restart")
    clock.load(restart, update | updating[1 + LEAD] & (restart | ~good), reset=0)

    field = exemplar_layout(spec).x
    copy = Ram("buffer_copy", spec.lanes * field.bits, len(write_at))
    copy.write(clock, write_at, data[field.low : field.item(spec.lanes - 1).end])
    inputs = clock.when(refetching).register("refetched_stage2", copy[read_at])
    padded = stages("refetch_last", last) if spec.inputs % spec.lanes else [const(0)] * len(head)
    return Refetch(inputs, updating, head, padded, number, restart, kept)
