"""A hidden layer's packet buffer, from which an exemplar is fetched once for each group of units.

It has two slots. One exemplar waits in a slot for its verdict while the next is summed from the other, on the
guess that the first will not learn.
"""

from collections.abc import Callable
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core.sequencer import InFlight
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Frames
from hwperceptron.hardware.lib.clock import Clock, Ram
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    assemble,
    choose,
    const,
    drive,
    equals,
    incremented,
    join,
    pick,
)
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout


class Orders(NamedTuple):
    """What the layer tells its buffer. The last three are about the exemplar that waits."""

    stale: Wire  # a write has not yet reached the weights
    learns: Wire  # until it is fetched to update, so that summing the next one must begin again
    update: Wire  # pulse, in the last cycle of `learns`: fetch it
    release: Wire  # pulse: its slot is free


class Fetches(NamedTuple):
    frames: InFlight
    number: list[Wire]  # of the pass, by stage
    finished: Wire  # pulse: the last frame of the last pass is fetched
    occupied: Wire
    of_waiting: Callable[[str, Wire, Wire], Wire]  # what a wire was at a frame of the exemplar that waits


def hidden_buffer(clock: Clock, timing: Timing, frames: Frames, body: Wire, orders: Orders) -> Fetches:
    """Fetches each packet once for each bank, at a frame a cycle, from a cycle after it begins.

    The packet then waits in its slot, and the next one's last fetch is held back until it is released.
    `body` is a frame without its header. A fetched frame gets a header whose bank is the number of its pass.
    """
    spec, layout = timing.spec, exemplar_layout(timing.spec)
    bits, finished, fetch = max(1, index_bits(layout.frames)), Wire(1), Wire(1, "fetch")
    zero, on_frame = const(0, bits), clock.when(frames.moves)
    written, position = pyrtl.Register(bits, "buffer_write"), pyrtl.Register(bits, "buffer_read")
    waiting, second = pyrtl.Register(1, "waiting"), pyrtl.Register(1, "second_pass")
    summed = finished & ~second
    filling = on_frame.when(frames.last).counter("filling_slot", 1)
    oldest = clock.when(orders.release).counter("oldest_slot", 1)
    slot = clock.when(finished | orders.update).counter("fetched_slot", 1)

    def by_slot(name: str, when: Wire, value: Wire) -> list[Wire]:
        return [on_frame.when(when & equals(filling, n)).register(f"{name}_slot{n}", value) for n in (0, 1)]

    whole = [pyrtl.Register(1, f"whole_slot{n}") for n in (0, 1)]
    for n, flag in enumerate(whole):
        filled, freed = frames.moves & frames.last & equals(filling, n), orders.release & equals(oldest, n)
        clock.load(flag, filled | flag & ~freed, reset=0)
    drive(frames.ready, ~pick(filling, whole))
    on_frame.load(written, choose(frames.last, zero, incremented(written)), reset=0)
    ends = by_slot("end", frames.last, written)

    number = pyrtl.Register(max(1, spec.bank_bits), "pass")
    head, last_pass = equals(position, 0), equals(number, spec.banks - 1)
    last = pick(slot, [flag & (position == end) for flag, end in zip(whole, ends, strict=True)])
    available = pick(slot, whole) | (position != written)
    held = any_of([orders.stale, orders.learns, waiting & last & last_pass])
    drive(fetch, second | available & ~held)
    drive(finished, fetch & last & last_pass)
    moving, restart = clock.when(fetch | orders.learns), last | orders.learns
    moving.load(position, choose(restart, zero, incremented(position)), reset=0)
    following = zero_if(last_pass | orders.learns, incremented(number))
    moving.when(restart).load(number, following, reset=0)
    clock.load(waiting, summed | waiting & ~orders.release, reset=0)
    clock.load(second, orders.update | second & ~finished, reset=0)

    buffer = Ram("buffer", len(body), 1 + bits if spec.folded else 1)
    write_at, read_at = (join([written, filling]), join([position, slot])) if spec.folded else (filling, slot)
    buffer.write(on_frame, write_at, body)
    fetched = clock.when(fetch).register("frame", buffer[read_at])
    heads, lasts, numbers = (
        clock.delay(name, value, timing.sums)
        for name, value in (("heads", head), ("lasts", last), ("pass_stages", number))
    )
    header = [(layout.bank, numbers[1])] if spec.bank_bits else []
    frame_bits, inputs = layout.framing.frame_bits, (layout.body, fetched)
    data = assemble(frame_bits, [inputs] if spec.folded else [*header, inputs])
    if spec.folded and header:
        data = choose(heads[1], assemble(frame_bits, header), data)
    summing = clock.delay("summing", fetch & ~second, timing.sums, reset=0)
    updating = clock.delay("updating", second, timing.operands + 1, reset=0)
    return Fetches(
        InFlight(data, summing, updating, heads, lasts),
        numbers,
        finished,
        occupied=any_of([*whole, ~equals(written, 0), *updating]),
        of_waiting=lambda name, when, value: pick(oldest, by_slot(name, when, value)),
    )
