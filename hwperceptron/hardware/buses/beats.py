"""What all buses share: beats are gathered into frames, and results are cut into beats."""

import pyrtl

from hwperceptron.hardware.core.comparator import fire_bits
from hwperceptron.hardware.core.packet_check import INPUT_HEADING
from hwperceptron.hardware.interfaces import RawFrames, RegisterPort, ResultStream, Stream
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.marks import label, section, symbol
from hwperceptron.hardware.lib.wires import (
    Wire,
    assemble,
    const,
    drive,
    equals,
    extract,
    incremented,
    join,
    pick,
    resize,
    split,
)
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import Framing, ResultLayout
from hwperceptron.spec.registers import FLUSH, RegisterMap


@section(INPUT_HEADING)
def exemplars_in(clock: Clock, framing: Framing, port: Stream, flush: Wire | None) -> RawFrames:
    """Beats are gathered into frames, each valid one cycle after its last beat.

    A pulse of `flush` ends a packet that has begun, with a truncated frame.
    """
    ready = Wire(1)
    partial, cut = pyrtl.Register(1, "in_partial"), const(0)
    if flush is not None:
        flushing = pyrtl.Register(1, "in_flushing")
        cut = label("in_cut", flushing & partial)
        clock.load(flushing, flush | cut & ~ready, reset=0)
    drive(port.tready, ready & ~cut)
    clock, tvalid, tlast = clock.when(ready), port.tvalid | cut, port.tlast | cut
    on_beat = clock.when(tvalid)
    on_beat.load(partial, ~tlast, reset=0)
    last = clock.register("in_last", tlast)
    if framing.beats == 1:
        data, valid = clock.register("in_data", resize(port.tdata, framing.frame_bits)), tvalid
        truncated = const(0) if flush is None else clock.register("in_truncated", cut)
    else:
        beat = pyrtl.Register(index_bits(framing.beats), "in_beat")
        whole = equals(beat, framing.beats - 1)
        on_beat.load(beat, zero_if(whole | tlast, incremented(beat)), reset=0)
        beats = pyrtl.Register(framing.beats * framing.tdata_bits, "in_data")
        on_beat.load(beats, join([beats[framing.tdata_bits :], port.tdata]), reset=0)
        data, valid = resize(beats, framing.frame_bits), tvalid & (whole | tlast)
        truncated = clock.register("in_truncated", ~whole | cut)
    return RawFrames(clock.register("in_valid", valid, reset=0), ready, data, last, truncated, partial)


@section(INPUT_HEADING)
def flush_command(address_map: RegisterMap, port: RegisterPort) -> Wire:
    """A pulse as a write of CONTROL.flush is done."""
    word = port.address[2:]
    addressed = word == symbol("control_register", const(address_map["CONTROL"].address // 4, len(word)))
    return label("flush", port.ready & port.write & ~port.error & addressed & extract(port.write_data, FLUSH))


@section("Results out: each result is laid out as a frame")
def results_out(clock: Clock, layout: ResultLayout, results: ResultStream, ends: Wire, port: Stream) -> None:
    """It adds no latency: the beats are cut from the result as it waits.

    TLAST is on the last beat of each result that `ends` its packet.
    """
    framing = layout.framing
    fields = [(layout.updated, results.updated), (layout.bad, results.bad), (layout.winner, results.winner)]
    fields.append((layout.fire, zero_if(results.bad, fire_bits(results.z))))
    fields += [(layout.z.item(unit), resize(z, layout.z.bits)) for unit, z in enumerate(results.z)]
    data, last = assemble(framing.beats * framing.tdata_bits, fields), const(1)
    if framing.beats > 1:
        beat, last = clock.when(results.valid & port.tready).modulo_counter("out_beat", framing.beats)
        data = pick(beat, split(data, [framing.tdata_bits] * framing.beats))
    drive(port.tdata, data)
    drive(port.tvalid, results.valid & clock.aresetn)
    drive(port.tlast, last & ends)
    drive(results.ready, port.tready & last)
