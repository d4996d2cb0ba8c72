"""A processor on AXI4-Lite."""

import pyrtl

from hwperceptron.hardware.buses import axi_lite
from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.lib.wires import choose, const, drive, resize
from hwperceptron.simulation.bench import Channel
from hwperceptron.simulation.masters.disturbance import Disturbance
from hwperceptron.simulation.masters.processor import processor, strobes


def master(bench: Attachment, sizes: Sizes, disturbance: Disturbance) -> None:
    """Each channel pauses by itself, and carries noise while it is not valid."""
    clock, bus, access = bench.clock, axi_lite.pins(sizes, master=True), processor(bench, sizes, disturbance)
    address = resize(access.address, len(bus.awaddr), signed=False)
    for channel, due, valid, ready, payload in (
        (Channel.AW, access.write, bus.awvalid, bus.awready, [(bus.awaddr, address)]),
        (
            Channel.W,
            access.write,
            bus.wvalid,
            bus.wready,
            [(bus.wdata, access.write_data), (bus.wstrb, strobes(access))],
        ),
        (Channel.AR, ~access.write, bus.arvalid, bus.arready, [(bus.araddr, address)]),
    ):
        waiting, taken = (
            pyrtl.Register(1, f"master_{channel.name.lower()}_{state}") for state in ("waiting", "taken")
        )
        offered = access.valid & due & ~taken & (waiting | ~disturbance.paused[channel])
        clock.load(waiting, offered & ~ready, reset=0)
        clock.load(taken, (taken | offered & ready) & ~access.ready, reset=0)
        drive(valid, offered)
        for pin, value in payload:
            drive(pin, choose(offered, value, resize(disturbance.noise, len(pin))))
    for protection in (bus.awprot, bus.arprot):
        drive(protection, const(0, len(protection)))
    bready, rready = ~disturbance.paused[Channel.B], ~disturbance.paused[Channel.R]
    drive(bus.bready, bready)
    drive(bus.rready, rready)
    drive(access.ready, bus.bvalid & bready | bus.rvalid & rready)
    drive(access.read_data, bus.rdata)
    drive(access.error, choose(bus.bvalid, bus.bresp, bus.rresp)[1])
