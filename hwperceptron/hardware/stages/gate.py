"""The gate, which puts exemplars and host accesses in one order for all the stages behind it.

An exemplar is let in once its packet is whole and its result has a place to wait, so it then runs to its end
whatever the source and the sink do. An access is let in once all that was let in before it has ended.
"""

import pyrtl

from hwperceptron.hardware.core.result_queue import Result, result_queue
from hwperceptron.hardware.interfaces import Circuit, Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock, Ram
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    at_least,
    choose,
    const,
    drive,
    equals,
    incremented,
    join,
    scope,
    split,
)
from hwperceptron.spec.formats import index_bits

_SLACK = 2  # `ready` falls when this few slots are free


def gate(
    clock: Clock, packet_frames: int, queue_bits: int, frames: Frames, host: RegisterPort, rest: Circuit
) -> Outputs:
    """Frames and accesses pass to `rest`, and its results back. `2 ** queue_bits` exemplars may be inside.

    A packet goes on 3 cycles after its last frame, or 1 if it has only one, and a bad packet is cut down to
    its last frame. Results take 2 cycles more. An access that is waiting goes before the next exemplar.
    """
    with scope("gate", "let in whole exemplars, and the host between them"):
        hosting, hold = pyrtl.Register(1, "hosting"), Wire(1)
        inside = pyrtl.Register(queue_bits + 1, "exemplars_inside")
        is_open = ~host.valid & ~hold & ~inside[-1]
        if packet_frames > 1:
            onward, admitted = _whole_packets(clock, packet_frames, frames, is_open)
        else:
            onward, admitted = _single_frames(clock, frames, is_open)
        busy = onward.busy | ~equals(inside, 0)
        port = host._replace(valid=hosting)
    # STATUS shows the gate's own work, but the gate must not wait for that to end.
    results, inner, held = rest(onward._replace(busy=busy & hosting), port)[:3]
    with scope("gate", "results wait here, so that nothing behind waits for the sink"):
        drive(hold, held)
        drive(results.ready, const(1))
        queued = result_queue(clock, results.valid, Result(*results[2:]), queue_bits)
        clock.load(inside, (incremented(inside, admitted) - queued.moves)[: len(inside)], reset=0)
        idle = ~onward.valid & ~inner.busy
        clock.load(hosting, choose(hosting, ~host.ready, host.valid & idle), reset=0)
    return Outputs(queued, inner._replace(commit=admitted, busy=busy | inner.busy), held)


def fifo_bits(packet_frames: int) -> int:
    """Address bits of the FIFO, which has room for one packet to come in as another goes out."""
    return index_bits(2 * packet_frames + _SLACK + 1)


def _single_frames(clock: Clock, frames: Frames, is_open: Wire) -> tuple[Frames, Wire]:
    """A register. The flag pulses as a packet is let in."""
    valid, ready = pyrtl.Register(1, "valid"), Wire(1)
    drive(frames.ready, is_open & (~valid | ready))
    clock.load(valid, frames.moves | valid & ~ready, reset=0)
    data, bad, faults = (
        clock.when(frames.moves).register(name, getattr(frames, name)) for name in ("data", "bad", "faults")
    )
    return Frames(valid, ready, data, const(1), const(1), bad, faults, frames.busy), frames.moves


def _whole_packets(clock: Clock, packet_frames: int, frames: Frames, is_open: Wire) -> tuple[Frames, Wire]:
    """A FIFO that gives out only whole packets. The flag pulses as one is let in."""
    bits = fifo_bits(packet_frames)
    tail, whole = pyrtl.Register(bits, "tail"), pyrtl.Register(bits, "end_of_whole_packets")
    fields = [frames.data, frames.head | frames.bad, frames.last, frames.faults]
    fifo, slot = Ram("fifo", sum(map(len, fields)), bits), choose(frames.bad, whole, tail)
    on_frame = clock.when(frames.moves)
    fifo.write(on_frame, slot, join(fields))
    on_frame.load(tail, incremented(slot), reset=0)
    on_frame.when(frames.last).load(whole, incremented(slot), reset=0)

    # A block RAM's output is too slow to steer anything, so each frame moves on to a second register.
    valid, was_read = pyrtl.Register(1, "valid"), pyrtl.Register(1, "was_read")
    ready, reads, moves_up = Wire(1), Wire(1), Wire(1)
    front = clock.counter("front", bits, reads)
    read = clock.when(reads).register("read", fifo[front])
    data, head, last, faults = split(clock.when(moves_up).register("frame", read), map(len, fields))
    between_packets = ~valid | last  # a packet that has begun never runs dry
    drive(moves_up, was_read & (~valid | ready) & (~between_packets | is_open))
    drive(reads, (front != whole) & (~was_read | moves_up))
    clock.load(was_read, reads | was_read & ~moves_up, reset=0)
    clock.load(valid, moves_up | valid & ~ready, reset=0)
    full = at_least((tail - front)[:bits], (1 << bits) - _SLACK)
    drive(frames.ready, clock.register("ready", ~full, reset=0))
    busy = any_of([frames.busy, front != tail, was_read])
    onward = Frames(valid, ready, data, head, last, ~equals(faults, 0), faults, busy)
    return onward, moves_up & between_packets
