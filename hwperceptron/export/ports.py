"""A netlist's ports, in the order in which their bus's documents list them."""

from typing import NamedTuple

import pyrtl

from hwperceptron.design.buses import BUSES
from hwperceptron.hdl.verilog import width

CLOCK = "aclk"
PORT_GROUPS = {"": [CLOCK, "aresetn"]} | {
    heading: list(names) for bus in BUSES.values() for heading, names in bus.ports.items()
}
_USUAL = [name for names in PORT_GROUPS.values() for name in names]


class Port(NamedTuple):
    name: str
    direction: str
    bits: int

    @property
    def range(self) -> str:
        return width(self.bits)


def ports(block: pyrtl.Block) -> list[Port]:
    found = [
        Port(wire.name, "input" if isinstance(wire, pyrtl.Input) else "output", len(wire))
        for wire in block.wirevector_set
        if isinstance(wire, pyrtl.Input | pyrtl.Output)
    ]
    found.sort(key=lambda port: (_USUAL.index(port.name) if port.name in _USUAL else len(_USUAL), port.name))
    return [Port(CLOCK, "input", 1), *found]
