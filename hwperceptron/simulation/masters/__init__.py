"""For each bus but AXI, a netlist that stands between the bench and the design, and drives that bus's pins.

Towards the bench a master has the ports of an AXI core, so runs and tests are the same on every bus.
That of uart serves only exported benches, since its host is the package `uart`.
"""

import functools
from collections.abc import Callable

import pyrtl

from hwperceptron.hardware.buses import axi
from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import new_block
from hwperceptron.simulation.masters import axi_lite, bare, uart, wishbone
from hwperceptron.simulation.masters.disturbance import Disturbance

Master = Callable[[Attachment, Sizes, Disturbance], None]
"""Takes the bench's streams and register accesses, as a design would."""

MASTERS: dict[str, Master] = {
    "axi-lite": axi_lite.master,
    "wishbone": wishbone.master,
    "bare": bare.master,
    "uart": uart.master,
}


def master_blocks(bus: str, sizes: Sizes, pauses: bool = False, host: bool = True) -> list[pyrtl.Block]:
    """Nothing for AXI.

    With `pauses` the master follows the bench's. Without `host` it has only the streams.
    """
    return [_master_block(bus, sizes, pauses, host)] if bus in MASTERS else []


@functools.lru_cache(maxsize=16)
def _master_block(bus: str, sizes: Sizes, pauses: bool, host: bool) -> pyrtl.Block:
    with new_block() as block:
        clock = Clock(pyrtl.Input(1, "aresetn"))
        bench = axi.adapter(clock, sizes if host else sizes._replace(address_map=None))
        MASTERS[bus](bench, sizes, Disturbance.of_bench(clock) if pauses else Disturbance.none())
    return block
