"""The rules of the bus axi-lite: those of AXI4-Lite, and those of the mailbox behind it."""

import numpy as np

from hwperceptron.design import Design
from hwperceptron.hardware.buses.axi_lite import PREFIX
from hwperceptron.verification.buses.axi import LiteRules
from hwperceptron.verification.buses.mailbox import MailboxRules, Transfers
from hwperceptron.verification.cycle_rules import Cycles, Rules

_PORT = f"{PREFIX}_"


def rules(design: Design) -> list[Rules]:
    lite = LiteRules(_PORT)
    return [lite, MailboxRules(design, lite.signals, _transfers)]


def _transfers(cycles: Cycles) -> Transfers:
    """The master makes one access at a time."""
    aw, w, b, ar, r = (cycles.taken(_PORT + channel) for channel in ("aw", "w", "b", "ar", "r"))
    write_address, data, strobe, read_address = (
        cycles.held(_PORT + pin, taken, cycles.number(_PORT + pin))
        for pin, taken in (("awaddr", aw), ("wdata", w), ("wstrb", w), ("araddr", ar))
    )
    offered = cycles.was[_PORT + "awvalid"] | cycles.was[_PORT + "wvalid"] | cycles.was[_PORT + "arvalid"]
    return Transfers(
        done=b | r,
        write=b,
        address=np.where(b, write_address, read_address),
        whole_word=strobe == 0b1111,
        write_data=data,
        read_data=cycles.number(_PORT + "rdata"),
        error=np.where(b, cycles.was[_PORT + "bresp"], cycles.was[_PORT + "rresp"]),
        begins=offered & ~cycles.until("under way", offered, b | r),
    )
