"""The signals of AXI4-Stream and AXI4-Lite, as ports of a netlist."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.interfaces import Stream
from hwperceptron.hardware.lib.wires import Wire
from hwperceptron.spec.registers import WORD_BITS


class Lite(NamedTuple):
    """AXI4-Lite."""

    awaddr: Wire
    awvalid: Wire
    awready: Wire
    wdata: Wire
    wstrb: Wire
    wvalid: Wire
    wready: Wire
    bresp: Wire
    bvalid: Wire
    bready: Wire
    araddr: Wire
    arvalid: Wire
    arready: Wire
    rdata: Wire
    rresp: Wire
    rvalid: Wire
    rready: Wire
    awprot: Wire  # last, for those who connect ports by position
    arprot: Wire


_FROM_SLAVE = {"tready", "awready", "wready", "bresp", "bvalid", "arready", "rdata", "rresp", "rvalid"}


def stream_ports(prefix: str, bits: int, master: bool) -> Stream:
    return Stream(*(_port(prefix, name, bits if name == "tdata" else 1, master) for name in Stream._fields))


def lite_ports(prefix: str, address_bits: int, master: bool) -> Lite:
    return Lite(*(_port(prefix, name, _lite_bits(name, address_bits), master) for name in Lite._fields))


def _lite_bits(name: str, address_bits: int) -> int:
    by_ending = {"addr": address_bits, "data": WORD_BITS, "strb": WORD_BITS // 8, "resp": 2, "prot": 3}
    return by_ending.get(name[-4:], 1)


def _port(prefix: str, name: str, bits: int, master: bool) -> Wire:
    kind = pyrtl.Input if (name in _FROM_SLAVE) == master else pyrtl.Output
    return kind(bits, f"{prefix}_{name}")
