"""The bench: a netlist that plays arrays into a core's ports and records what comes back.

Being a netlist, it runs inside every engine's cycle loop, so a burst of cycles needs no Python. Its
memories are rings that Python fills and drains between bursts, and it raises `halt` in the cycle in which
one needs attention. Nothing in it depends on where bursts begin and end. Of the design it sees only the
ports, and the `trace_` wires that `hardware.interfaces.Trace` declares.
"""

import enum
import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyrtl

from hwperceptron.engines.base import HALT
from hwperceptron.hardware.buses.axi_ports import Lite, lite_ports, stream_ports
from hwperceptron.hardware.interfaces import Stream
from hwperceptron.hardware.lib.clock import Clock, memory
from hwperceptron.hardware.lib.wires import (
    Wire,
    add,
    any_of,
    choose,
    const,
    drive,
    equals,
    incremented,
    join,
    named,
    new_block,
    resize,
    split,
)
from hwperceptron.spec.formats import index_bits

COUNT_BITS = 64  # cycle numbers and ring positions never wrap
PAUSE_BITS = 16
HOST_BITS = 12
PAUSED = "bench_paused"  # this cycle's word of the `pauses` memory

REQUEST = np.dtype([("address", "<u4"), ("data", "<u4"), ("writes", "?"), ("strobe", "u1"), ("pad", "V6")])
RESPONSE = np.dtype(
    [("cycle", "<i8"), ("position", "<i8"), ("value", "<u4"), ("code", "u1"), ("busy", "?"), ("pad", "V2")]
)
"""`position` counts the packets that had committed, and `busy` is the core's, when the access acted."""

METERS = ("input_stall_cycles", "output_stall_cycles", "source_blocked_cycles", "replay_cycles")


class Channel(enum.IntEnum):
    """The bits of a word in the `pauses` memory. `OVERLAP` is no pause: it lets the host start early."""

    SOURCE, SINK, AW, W, B, AR, R, OVERLAP = range(8)


_REQUESTS = (Channel.AW, Channel.W, Channel.AR)


@dataclass(frozen=True)
class BenchShape:
    """All that a bench's netlist depends on. Designs of the same shape share one."""

    in_bits: int
    out_bits: int
    address_bits: int | None  # None for a core with no AXI4-Lite port
    fetch_address_bits: int
    window_bits: int  # the beat and packet rings hold 2 ** this
    result_bits: int  # and the result rings 2 ** this
    fifo: int | None  # packets; None for a bench with no arrival times and no meters
    pauses: bool
    overlaps: bool  # the host may offer accesses before the last is answered
    sparse_results: bool  # most cycles have none
    batches: bool  # a packet may be marked to go without TLAST


@functools.lru_cache(maxsize=16)
def build_bench(shape: BenchShape) -> pyrtl.Block:
    with new_block() as block:
        clock = Clock(pyrtl.Input(1, "aresetn"))
        cycle = pyrtl.Register(COUNT_BITS, "bench_cycle", reset_value=-1)  # cycle -1 is the first reset
        clock.load(cycle, incremented(cycle))
        paused = [const(0)] * len(Channel)
        if shape.pauses:
            word = named(
                PAUSED, pyrtl.as_wires(memory("pauses", len(Channel), PAUSE_BITS)[cycle[:PAUSE_BITS]])
            )
            paused = [word[channel] for channel in Channel]
        source = stream_ports("s_axis", shape.in_bits, master=True)
        sink = stream_ports("m_axis", shape.out_bits, master=False)
        ready = clock.aresetn & ~paused[Channel.SINK]
        drive(sink.tready, ready)
        taken = sink.tvalid & ready
        halts = [
            _source(clock, shape, source, cycle, paused[Channel.SOURCE]),
            _sink(clock, shape, sink, cycle, paused[Channel.SINK], taken),
        ]
        if shape.address_bits:
            bus = lite_ports("s_axil", shape.address_bits, master=True)
            commit = pyrtl.Input(1, "trace_commit")
            commits = clock.counter("commits", COUNT_BITS, commit)
            limit = pyrtl.Input(COUNT_BITS, "commit_limit")  # 0 for none
            halts.append(~equals(limit, 0) & commit & (incremented(commits) == limit))
            halts.append(_host(clock, bus, cycle, commits, paused, shape.overlaps))
        drive(pyrtl.Output(1, HALT), any_of(halts))
    return block


def _count(clock: Clock, name: str, by: Wire | None = None) -> Wire:
    """A counter that the core's reset does not disturb."""
    count = pyrtl.Register(COUNT_BITS, name)
    clock.load(count, incremented(count, by))
    return count


def _source(clock: Clock, shape: BenchShape, port: Stream, cycle: Wire, paused: Wire) -> Wire:
    """An AXI4-Stream master that offers the `beats` ring, a beat a cycle and with no latency.

    Returns halt, which is high as the ring runs out.
    """
    beats = memory("beats", shape.in_bits + 1 + shape.batches, shape.window_bits)
    taken, last = Wire(1), Wire(1)
    sent = _count(clock, "beats_sent", taken)
    if shape.fifo is None:
        address = sent - pyrtl.Input(COUNT_BITS, "beat_origin")
        available = sent != pyrtl.Input(COUNT_BITS, "beat_limit")
        halt = taken & (incremented(sent) == pyrtl.Input(COUNT_BITS, "refill_at"))
    else:
        address, available, halt = _fifo(clock, shape, shape.fifo, cycle, taken, last)
    beat = pyrtl.as_wires(beats[address[: shape.window_bits]])
    valid = available
    if shape.pauses:  # AXI forbids taking an offer back
        offered = pyrtl.Register(1, "beat_offered")
        valid = available & (offered | ~paused)
        clock.load(offered, valid & ~port.tready, reset=0)
    if shape.fifo is not None:
        _count(clock, "input_stall_cycles", valid & ~port.tready)
    drive(taken, valid & port.tready)
    drive(last, beat[shape.in_bits])
    drive(port.tdata, beat[: shape.in_bits])
    drive(port.tlast, last & ~beat[-1] if shape.batches else last)
    drive(port.tvalid, valid)
    return halt


def _fifo(
    clock: Clock, shape: BenchShape, depth: int, cycle: Wire, taken: Wire, last: Wire
) -> tuple[Wire, Wire, Wire]:
    """A FIFO of whole packets, one arrival a cycle. Returns the beat's address, its validity, and halt."""
    bits, slot_bits = shape.window_bits, index_bits(depth + 1)
    arrivals, starts = memory("arrivals", COUNT_BITS, bits), memory("starts", 32, bits)
    queue, entries = memory("fifo", 32, slot_bits), memory("entry_cycles", COUNT_BITS, bits)
    limit, drops = pyrtl.Input(COUNT_BITS, "packet_limit"), pyrtl.Input(1, "fifo_drops")
    admit, drop = Wire(1), Wire(1)
    arrived, tail = _count(clock, "packets_arrived", admit | drop), _count(clock, "fifo_tail", admit)
    head = pyrtl.Register(COUNT_BITS, "fifo_head")
    clock.load(head, choose(clock.aresetn, incremented(head, taken & last), tail))
    occupancy = (tail - head)[:slot_bits]
    empty, full = equals(occupancy, 0), equals(occupancy, depth)

    due = clock.aresetn & (arrived != limit) & ~(cycle < arrivals[arrived[:bits]])
    drive(admit, due & ~full)
    drive(drop, due & full & drops)
    start = pyrtl.as_wires(starts[arrived[:bits]])
    clock.write(queue, tail[:slot_bits], start)
    clock.write(entries, arrived[:bits], choose(drop, const(-1, COUNT_BITS), cycle))
    _count(clock, "source_blocked_cycles", due & full & ~drops)
    histogram = memory("occupancy_cycles", COUNT_BITS, slot_bits)
    clock.write(histogram, occupancy, incremented(pyrtl.as_wires(histogram[occupancy])))

    offset = pyrtl.Register(32, "beat_offset")
    clock.when(taken).load(offset, choose(last, const(0, 32), incremented(offset)), reset=0)
    address = add(choose(empty, start, pyrtl.as_wires(queue[head[:slot_bits]])), offset, 32)
    return address, clock.aresetn & (~empty | admit), (admit | drop) & (incremented(arrived) == limit)


def _sink(clock: Clock, shape: BenchShape, port: Stream, cycle: Wire, paused: Wire, taken: Wire) -> Wire:
    """Logs each beat `taken` in `results`, and its cycle in `result_cycles`. Returns halt, at the limit."""
    count = _count(clock, "results_taken", taken)
    # Writing the next free slot in every cycle is quicker than a branch that is hard to predict.
    log = clock.when(taken if shape.sparse_results else None)
    slot = (count - pyrtl.Input(COUNT_BITS, "result_origin"))[: shape.result_bits]
    log.write(memory("results", shape.out_bits + 1, len(slot)), slot, join([port.tdata, port.tlast]))
    log.write(memory("result_cycles", COUNT_BITS, len(slot)), slot, cycle)
    if shape.fifo is not None:
        _count(clock, "output_stall_cycles", port.tvalid & paused)
        _count(clock, "replay_cycles", _replaying(clock, shape.fetch_address_bits))
    return taken & (incremented(count) == pyrtl.Input(COUNT_BITS, "result_limit"))


def _replaying(clock: Clock, bits: int) -> Wire:
    """High while the core fetches a frame that it has fetched before."""
    fetch, fresh = pyrtl.Input(1, "trace_fetch"), pyrtl.Register(bits, "first_unfetched")
    again = pyrtl.Input(bits, "trace_fetch_address") != fresh
    clock.load(fresh, incremented(fresh, fetch & ~again), reset=0)
    return fetch & again


def _host(clock: Clock, port: Lite, cycle: Wire, commits: Wire, paused: list[Wire], overlaps: bool) -> Wire:
    """An AXI4-Lite master that makes the accesses in `requests`. They are answered in that order.

    Each is offered a cycle after it starts, unless its channel pauses, and is logged in `responses` as it is
    answered. Returns halt, which is high with the last response.
    """
    limit = pyrtl.Input(COUNT_BITS, "request_limit")
    count, begun = pyrtl.Register(COUNT_BITS, "requests_done"), pyrtl.Register(1 + overlaps, "requests_open")
    active = ~equals(begun, 0) if overlaps else begun
    working = clock.when(clock.aresetn & (count != limit) | active)
    slot, following = count[:HOST_BITS], incremented(count, begun) if overlaps else count
    request = pyrtl.as_wires(memory("requests", 8 * REQUEST.itemsize, HOST_BITS)[following[:HOST_BITS]])
    address, data, writes, strobe = split(request, [32, 32, 8, 8])
    address, writes = resize(address, len(port.awaddr), signed=False), writes[0]
    owed, offer = (
        {channel: pyrtl.Register(1, f"request_{channel.name.lower()}_{what}") for channel in _REQUESTS}
        for what in ("owed", "on")
    )
    starts = ~active
    if overlaps:
        more = paused[Channel.OVERLAP] & (following != limit) & ~equals(begun, -1)
        kinds = pyrtl.Register(2, "request_kinds")
        starts = starts | more & _keeps_order(writes, kinds[1], {c: owed[c] | offer[c] for c in _REQUESTS})
        working.when(starts).load(kinds, join([writes, kinds[0]]), reset=0)
        start = working.when(starts & writes)
        drive(port.araddr, working.when(starts & ~writes).register("request_read_address", address))
        address, final = start.register("request_address", address), incremented(count) == limit
    else:
        start = working.when(starts)
        drive(port.araddr, address := start.register("request_address", address))
        final = start.register("request_final", incremented(count) == limit)
    drive(port.awaddr, address)
    for protection in (port.awprot, port.arprot):
        drive(protection, const(0, len(protection)))
    drive(port.wdata, start.register("request_data", data))
    drive(port.wstrb, start.register("request_strobe", strobe[: len(port.wstrb)]))

    due = {c: owed[c] | starts & (~writes if c is Channel.AR else writes) for c in _REQUESTS}
    held = {c: due[c] & paused[c] for c in _REQUESTS}
    if overlaps:  # the later of two accesses is offered with the earlier at the soonest
        write_is_later = choose(starts, writes, kinds[0])
        read_held, write_held = held[Channel.AR], held[Channel.AW] | held[Channel.W]
        behind = {
            c: ~write_is_later & write_held if c is Channel.AR else write_is_later & read_held for c in held
        }
        held = {c: held[c] | due[c] & behind[c] for c in held}
    for channel, valid, ready in (
        (Channel.AW, port.awvalid, port.awready),
        (Channel.W, port.wvalid, port.wready),
        (Channel.AR, port.arvalid, port.arready),
    ):
        working.load(owed[channel], held[channel], reset=0)
        working.load(offer[channel], due[channel] & ~held[channel] | offer[channel] & ~ready, reset=0)
        drive(valid, offer[channel])
    bready, rready = ~paused[Channel.B], ~paused[Channel.R]
    drive(port.bready, bready)
    drive(port.rready, rready)
    done = (port.bvalid & bready | port.rvalid & rready) & active & clock.aresetn
    working.load(begun, (incremented(begun, starts) - done)[:2] if overlaps else ~done, reset=0)
    working.load(count, incremented(count, done))

    acts, acted = pyrtl.Input(1, "trace_access"), pyrtl.Register(1, "request_acted")
    working.load(acted, (acted | acts) & ~done, reset=0)
    acting = working.when(acts)
    position, busy = acting.register("request_position", commits), pyrtl.Input(1, "trace_busy")
    status = [choose(port.bvalid, port.bresp, port.rresp), acting.register("request_busy", busy)]
    response = join([cycle, position, port.rdata, *(resize(flag, 8, signed=False) for flag in status)])
    log = memory("responses", 8 * RESPONSE.itemsize, HOST_BITS)
    working.when(done).write(log, slot, resize(response, log.bitwidth, signed=False))
    return done & final


def _keeps_order(writes: Wire, wrote: Wire, waiting: Mapping[Channel, Wire]) -> Wire:
    """Whether an access that is begun now must come after those before it. `wrote` is the last but one.

    Its own channels must be free. One of the other kind may be waiting, if that one goes next.
    """
    write, read = waiting[Channel.AW] | waiting[Channel.W], waiting[Channel.AR]
    return choose(writes, ~write & (~read | wrote), ~read & ~(write & wrote))
