"""What is checked on each bus: the rules that its pins are held to in every cycle, and its coverage bins."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hwperceptron.design import Design
from hwperceptron.spec import CoreSpec
from hwperceptron.verification.buses import axi, axi_lite, bare, bare_corners, mailbox, wishbone
from hwperceptron.verification.cycle_rules import Rules
from hwperceptron.verification.stimulus import Scenario


class BusChecks(NamedTuple):
    rules: Callable[[Design], list[Rules]]
    bins: Sequence[str] = ()
    # A bus that has a layer of its own may bring scenarios for it, from a seed, and rule out some bins.
    scenarios: Callable[[Design, int], Iterable[Scenario]] = lambda design, seed: ()
    unreachable: Callable[[CoreSpec], dict[str, str]] = lambda spec: {}


CHECKS = {
    "axi": BusChecks(lambda design: [axi.BusyRules()] if design.registers else []),
    "axi-lite": BusChecks(axi_lite.rules, mailbox.BINS),
    "wishbone": BusChecks(wishbone.rules, (*mailbox.BINS, *wishbone.BINS)),
    "bare": BusChecks(bare.rules, bare.BINS, bare_corners.scenarios, bare_corners.unreachable),
}


def bus_rules(design: Design) -> list[Rules]:
    """The bench's own ports are AXI whatever the bus, so their rules come first."""
    host = [axi.HostRules()] if design.registers else []
    return [axi.StreamRules(design.registers), *host, *CHECKS[design.spec.bus].rules(design)]
