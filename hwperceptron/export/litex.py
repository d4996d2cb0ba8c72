"""NAME_litex.py: a core with a mailbox, as a peripheral of a LiteX SoC."""

import pyrtl

from hwperceptron.design import Design
from hwperceptron.export.ports import ports
from hwperceptron.export.render import render
from hwperceptron.spec.mailbox import Mailbox


def litex_wrapper(design: Design, name: str, block: pyrtl.Block, suffix: str) -> str:
    span = 1 << Mailbox.above(design.registers).address_bits
    return render("litex.py", name=name, suffix=suffix, bus=design.spec.bus, ports=ports(block), span=span)
