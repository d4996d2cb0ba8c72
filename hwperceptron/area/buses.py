"""What a bus adapter costs, where that is far from the cost of AXI's."""

from collections.abc import Iterator

from hwperceptron.area.parts import Parts, ram
from hwperceptron.design import Design
from hwperceptron.spec.uart import MESSAGE_BYTES


def bus_parts(design: Design) -> Iterator[Parts]:
    if design.spec.bus == "uart":
        yield Parts("added", {"uart": 1})
        yield from [ram(8, MESSAGE_BYTES)] * 2
