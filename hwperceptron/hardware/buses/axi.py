"""The AXI adapter: exemplars on `s_axis`, results on `m_axis`, and registers on `s_axil`.

No output depends on an input of the same cycle, except that every VALID is low throughout reset.
"""

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.buses.axi_ports import Lite, lite_ports, stream_ports
from hwperceptron.hardware.buses.beats import flush_command
from hwperceptron.hardware.interfaces import RegisterPort, Stream
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.marks import label, section, symbol
from hwperceptron.hardware.lib.wires import choose, const, drive, equals, join, named

_LITE_HEADING = "AXI4-Lite: the core is handed one access at a time"
LEAST_ADDRESS_BITS = 12  # Intel's Platform Designer takes no narrower slave

PORTS = {
    "AXI4-Stream: exemplars in": [f"s_axis_{signal}" for signal in Stream._fields],
    "AXI4-Stream: results out": [f"m_axis_{signal}" for signal in Stream._fields],
    "AXI4-Lite: registers and weights": [f"s_axil_{signal}" for signal in Lite._fields],
}


def address_bits(used: int) -> int:
    """The width of an AXI4-Lite port's address. Bits above the `used` ones are ignored."""
    return max(used, LEAST_ADDRESS_BITS)


def adapter(clock: Clock, sizes: Sizes) -> Attachment:
    exemplars = stream_ports("s_axis", sizes.exemplars.tdata_bits, master=False)
    results = stream_ports("m_axis", sizes.results.tdata_bits, master=True)
    if not (address_map := sizes.address_map):
        return Attachment(clock, exemplars, results, RegisterPort.idle(None), None)
    used = address_map.address_bits
    port = registers(clock, lite_ports("s_axil", address_bits(used), master=False), used)
    flush = flush_command(address_map, port) if address_map.registers else None
    return Attachment(clock, exemplars, results, port, flush)


@section(_LITE_HEADING)
def registers(clock: Clock, bus: Lite, used: int) -> RegisterPort:
    """An AXI4-Lite slave. Reads and writes that wait together alternate, a write first.

    The request starts one cycle after it is offered, and the response is offered one cycle after `ready`.
    A write with no byte enabled, which converters from full AXI make, is passed on as a harmless read.
    """
    busy, write = pyrtl.Register(1, "axil_busy"), pyrtl.Register(1, "axil_write")
    write_offered = bus.awvalid & bus.wvalid
    awake = clock.when(named("axil_awake", busy | write_offered | bus.arvalid))
    bvalid, rvalid = pyrtl.Register(1, "axil_bvalid"), pyrtl.Register(1, "axil_rvalid")
    awake.load(busy, ~(bvalid & bus.bready | rvalid & bus.rready), reset=0)

    # AXI holds an address and its data until READY, so they are copied first and acknowledged after.
    start = ~busy
    take_write = label("take_write", write_offered & ~(bus.arvalid & write))
    empty = label("empty_write", take_write & equals(bus.wstrb, 0))
    address = choose(take_write, bus.awaddr[:used], bus.araddr[:used])
    on_start = awake.when(start)
    on_start.load(write, take_write, reset=0)
    write_ready = awake.register("axil_write_ready", start & take_write, reset=0)
    drive(bus.awready, write_ready)
    drive(bus.wready, write_ready)
    drive(bus.arready, awake.register("axil_read_ready", start & ~take_write, reset=0))
    valid = pyrtl.Register(1, "host_valid")
    port = RegisterPort.request(
        valid,
        write=on_start.register("host_write", take_write & ~empty, reset=0),
        address=on_start.register("host_address", zero_if(empty, address)),
        write_data=on_start.register("host_write_data", bus.wdata),
        whole_word=on_start.register(
            "host_whole_word", bus.wstrb == symbol("whole_word_mask", const(-1, len(bus.wstrb)))
        ),
    )
    awake.load(valid, start | valid & ~port.ready, reset=0)

    awake.load(bvalid, port.ready & write | bvalid & ~bus.bready, reset=0)
    awake.load(rvalid, port.ready & ~write | rvalid & ~bus.rready, reset=0)
    on_response = awake.when(port.ready)
    response = join([const(0), on_response.register("axil_slverr", port.error, reset=0)])
    drive(bus.bvalid, bvalid & clock.aresetn)
    drive(bus.bresp, response)
    drive(bus.rvalid, rvalid & clock.aresetn)
    drive(bus.rresp, response)
    drive(bus.rdata, on_response.register("axil_rdata", port.read_data, reset=0))
    return port
