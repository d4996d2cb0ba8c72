"""Each bus's protocol checker: the rules that its pins are held to in every cycle, and its coverage bins."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hwperceptron.design import Design
from hwperceptron.verification.buses import axi, axi_lite, bare, mailbox, wishbone
from hwperceptron.verification.cycle_rules import Rules


class BusChecks(NamedTuple):
    rules: Callable[[Design], list[Rules]]
    bins: Sequence[str] = ()


CHECKS = {
    "axi": BusChecks(lambda design: [axi.BusyRules()] if design.registers else []),
    "axi-lite": BusChecks(axi_lite.rules, mailbox.BINS),
    "wishbone": BusChecks(wishbone.rules, (*mailbox.BINS, *wishbone.BINS)),
    "bare": BusChecks(bare.rules, bare.BINS),
}


def bus_rules(design: Design) -> list[Rules]:
    """The bench's own ports are AXI whatever the bus, so their rules come first."""
    host = [axi.HostRules()] if design.registers else []
    return [axi.StreamRules(design.registers), *host, *CHECKS[design.spec.bus].rules(design)]
