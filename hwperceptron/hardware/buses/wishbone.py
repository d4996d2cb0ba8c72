"""The Wishbone adapter: registers, weights and the mailbox, on a 32-bit B4 slave with classic cycles."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.buses.mailbox import mailbox
from hwperceptron.hardware.interfaces import RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.marks import label, section
from hwperceptron.hardware.lib.wires import Wire, drive, equals, shifted
from hwperceptron.spec.mailbox import Mailbox
from hwperceptron.spec.registers import WORD_BITS


class Wishbone(NamedTuple):
    """Named as the slave sees them."""

    cyc_i: Wire
    stb_i: Wire
    we_i: Wire
    adr_i: Wire  # in words
    sel_i: Wire
    dat_i: Wire
    dat_o: Wire
    ack_o: Wire
    err_o: Wire


PORTS = {"Wishbone: registers, weights and the mailbox": [f"wb_{signal}" for signal in Wishbone._fields]}


def pins(sizes: Sizes, master: bool) -> Wishbone:
    bits = {"adr": Mailbox.above(sizes.address_map).address_bits - 2, "sel": WORD_BITS // 8, "dat": WORD_BITS}

    def pin(name: str) -> Wire:
        kind = pyrtl.Input if name.endswith("_o") == master else pyrtl.Output
        return kind(bits.get(name[:3], 1), f"wb_{name}")

    return Wishbone(*map(pin, Wishbone._fields))


def adapter(clock: Clock, sizes: Sizes) -> Attachment:
    return mailbox(clock, sizes.address_map, _slave(clock, pins(sizes, master=False)))


@section("Wishbone: the core is handed one access at a time")
def _slave(clock: Clock, bus: Wishbone) -> RegisterPort:
    """The request starts one cycle after it is offered, and ACK or ERR comes one cycle after `ready`.

    An access that the master gives up still takes effect, but its answer is not passed off as the next one's.
    """
    offered = label("wb_offered", bus.cyc_i & bus.stb_i)
    valid, wanted = pyrtl.Register(1, "host_valid"), pyrtl.Register(1, "wb_wanted")
    answering = pyrtl.Register(1, "wb_answering")
    start = label("wb_start", offered & ~valid & ~answering)
    on_start = clock.when(start)
    port = RegisterPort.request(
        valid,
        write=on_start.register("host_write", bus.we_i, reset=0),
        address=shifted(on_start.register("host_word_address", bus.adr_i, reset=0), 2),
        write_data=on_start.register("host_write_data", bus.dat_i),
        whole_word=on_start.register("host_whole_word", equals(bus.sel_i, -1)),
    )
    clock.load(valid, start | valid & ~port.ready, reset=0)
    clock.load(wanted, start | wanted & offered, reset=0)
    clock.load(answering, port.ready & wanted & offered, reset=0)
    on_done = clock.when(port.ready)
    error = on_done.register("wb_error", port.error, reset=0)
    drive(bus.dat_o, on_done.register("wb_read_data", port.read_data, reset=0))
    drive(bus.ack_o, answering & offered & ~error)
    drive(bus.err_o, answering & offered & error)
    return port
