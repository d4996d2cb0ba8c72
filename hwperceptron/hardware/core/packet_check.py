"""The check of each packet's length, label, bank and events."""

import pyrtl

from hwperceptron.hardware.interfaces import Frames, RawFrames
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.marks import label, section
from hwperceptron.hardware.lib.wires import at_least, const, equals, extract, incremented, join, named
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import PACKET_FAULTS, Fault

INPUT_HEADING = "Exemplars in: beats are gathered into frames, and each packet is checked"


@section(INPUT_HEADING)
def packet_check(clock: Clock, spec: CoreSpec, raw: RawFrames) -> Frames:
    """Raw frames in, checked frames out, in the same cycle.

    The first faulty frame is marked `bad` and ends its packet. The rest of that packet is dropped.
    """
    layout, data = exemplar_layout(spec), raw.data
    on_frame = clock.when(raw.valid & raw.ready)
    head = final = const(1)
    if spec.folded:
        position = pyrtl.Register(index_bits(layout.frames), "in_position")
        on_frame.load(position, zero_if(raw.last, incremented(position)), reset=0)
        head = on_frame.register("in_head", raw.last, reset=1)
        final = equals(position, layout.frames - 1)

    header, body = head & ~raw.truncated, ~head & ~raw.truncated
    wrong_label = label("wrong_label", at_least(extract(data, layout.label), spec.classes, "class_count"))
    faults = {
        Fault.SHORT: raw.truncated,
        Fault.LONG: final & ~raw.last,
        Fault.LABEL: header & extract(data, layout.learn) & wrong_label,
    }
    if layout.bank.bits:
        faults[Fault.BANK] = header & at_least(extract(data, layout.bank), spec.banks, "bank_count")
    if layout.index.bits:
        index = extract(data, layout.index)
        previous = on_frame.register("in_previous_index", index)
        follows_event = on_frame.register("in_follows_event", ~head)
        faults[Fault.INDEX] = body & at_least(index, spec.inputs, "input_count")
        faults[Fault.ORDER] = body & follows_event & ~(previous < index)
    else:
        faults[Fault.SHORT] = raw.truncated | raw.last & ~final

    flags = label("in_faults", join([faults.get(fault, const(0)) for fault in PACKET_FAULTS]))
    bad = named("in_bad", ~equals(flags, 0))
    dropping = pyrtl.Register(1, "in_dropping")
    on_frame.load(dropping, (dropping | bad) & ~raw.last, reset=0)
    valid = named("frame_valid", raw.valid & ~dropping)
    last = label("frame_last", raw.last | bad)
    return Frames(valid, raw.ready, data, head, last, bad, flags, busy=valid | raw.partial)
