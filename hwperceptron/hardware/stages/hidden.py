"""A hidden layer with fixed weights, whose fire bits are the inputs of what follows."""

from collections.abc import Callable

import pyrtl

from hwperceptron.hardware.core.comparator import fire_bits
from hwperceptron.hardware.interfaces import Frames, Outputs
from hwperceptron.hardware.lib.clock import Clock, memory
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.wires import Wire, assemble, drive, extract, incremented, join, split
from hwperceptron.hardware.stages.exemplars import WholeExemplar, to_frames
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout

_QUEUE_BITS = 5
QUEUED_HEADERS = 1 << _QUEUE_BITS  # more than the stages of most layers, so that the queue holds none up


def hidden_layer(
    clock: Clock,
    inlet: CoreSpec,
    own: CoreSpec,
    following: CoreSpec,
    frames: Frames,
    layer: Callable[[Frames], Outputs],
) -> Frames:
    """Frames of `inlet` in, and frames of `following` out. It adds no latency to that of `layer`.

    The inputs go to `layer`, in frames of `own` with a blank header. The header waits in a queue meanwhile.
    """
    outer, inner = exemplar_layout(inlet), exemplar_layout(own)
    tail, head = (pyrtl.Register(_QUEUE_BITS + 1, f"headers_{end}") for end in ("tail", "head"))
    room, ready = ~(tail - head)[_QUEUE_BITS], Wire(1)
    drive(frames.ready, ready & room)

    x = frames.data[outer.x.low :][: own.lanes * outer.x.bits]
    label = extract(frames.data, outer.label)[: index_bits(inlet.classes)]
    learn = extract(frames.data, outer.learn)
    if own.folded:
        x = zero_if(frames.head, x)
        on_head = clock.when(frames.moves & frames.head)
        label, learn = on_head.register("label", label), on_head.register("learn", learn)
    data = assemble(inner.framing.frame_bits, [(inner.x, x)])
    results = layer(
        frames._replace(valid=frames.valid & room, ready=ready, data=data, rehearsal=None)
    ).results

    header = [label, learn, frames.faults, *([] if frames.rehearsal is None else [frames.rehearsal])]
    pushed = frames.moves & frames.last
    headers = memory("headers_queue", sum(map(len, header)), _QUEUE_BITS)
    clock.when(pushed).write(headers, tail[:-1], join(header))
    clock.load(tail, incremented(tail, pushed), reset=0)
    clock.load(head, incremented(head, results.moves), reset=0)
    label, learn, faults, *rehearsal = split(pyrtl.as_wires(headers[head[:-1]]), map(len, header))

    exemplar = WholeExemplar(
        results.valid, fire_bits(results.z), label, learn, results.bad, faults, *rehearsal
    )
    onward = to_frames(clock, following, exemplar, busy=frames.busy | (head != tail))
    drive(results.ready, onward.moves & onward.last)
    return onward
