"""What a bus adapter costs beyond AXI's."""

from collections.abc import Iterator

from hwperceptron.area.costs import COSTS
from hwperceptron.area.parts import Parts, ram
from hwperceptron.design import Design
from hwperceptron.spec.uart import MESSAGE_BYTES


def bus_parts(design: Design) -> Iterator[Parts]:
    if (bus := design.spec.bus) in COSTS["adapters"]:
        yield Parts("adapters", {bus: 1})
    if bus == "uart":
        yield from [ram(8, MESSAGE_BYTES)] * 2
