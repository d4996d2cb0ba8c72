"""The buses that a design can have. Each is one adapter."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hwperceptron.hardware.buses import axi, axi_lite, bare, uart, wishbone
from hwperceptron.hardware.buses.attachment import Adapter


class Bus(NamedTuple):
    adapter: Adapter
    ports: Mapping[str, Sequence[str]]  # the names of its pins in order, under headings


BUSES = {
    "axi": Bus(axi.adapter, axi.PORTS),
    "axi-lite": Bus(axi_lite.adapter, axi_lite.PORTS),
    "wishbone": Bus(wishbone.adapter, wishbone.PORTS),
    "bare": Bus(bare.adapter, bare.PORTS),
    "uart": Bus(uart.adapter, uart.PORTS),
}
