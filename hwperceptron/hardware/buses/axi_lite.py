"""The AXI4-Lite adapter: registers, weights and the mailbox, all on `s_axi`."""

from hwperceptron.hardware.buses import axi
from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.buses.axi_ports import Lite, lite_ports
from hwperceptron.hardware.buses.mailbox import mailbox
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.spec.mailbox import Mailbox

PREFIX = "s_axi"
PORTS = {"AXI4-Lite: registers, weights and the mailbox": [f"{PREFIX}_{signal}" for signal in Lite._fields]}


def pins(sizes: Sizes, master: bool) -> Lite:
    return lite_ports(PREFIX, axi.address_bits(Mailbox.above(sizes.address_map).address_bits), master)


def adapter(clock: Clock, sizes: Sizes) -> Attachment:
    host = axi.registers(clock, pins(sizes, master=False), Mailbox.above(sizes.address_map).address_bits)
    return mailbox(clock, sizes.address_map, host)
