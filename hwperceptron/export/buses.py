"""The parts of an export that differ from bus to bus."""

from typing import NamedTuple


class BusExport(NamedTuple):
    ports: str  # in a few words
    datasheet: str  # a template with the macros of `datasheet_axi.md.j2`
    driver: str | None = None  # a template that is added to the C header
    litex: bool = False  # it gets a LiteX wrapper


EXPORTS = {
    "axi": BusExport("AXI4-Stream ports", "datasheet_axi.md.j2"),
    "axi-lite": BusExport("an AXI4-Lite port", "datasheet_mailbox.md.j2", "driver_mailbox.h.j2", litex=True),
    "wishbone": BusExport("a Wishbone port", "datasheet_mailbox.md.j2", "driver_mailbox.h.j2", litex=True),
    "bare": BusExport("byte streams", "datasheet_bare.md.j2", "driver_bare.h.j2"),
    "uart": BusExport("a serial port", "datasheet_uart.md.j2", "driver_uart.h.j2"),
}
