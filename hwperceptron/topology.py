"""What lies between the ports and the core that the host sees. `networks` has the ones with more in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from hwperceptron.golden import Golden
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Exemplars, Indices, Results, Weights

if TYPE_CHECKING:
    import pyrtl


class Rule(Protocol):
    """A golden model of all that is between the ports."""

    @property
    def cores(self) -> Sequence[Golden]: ...

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results: ...


@dataclass(frozen=True)
class Topology:
    """A core alone. In a network, `spec` and `weights` are those of its *main core*, the one that learns.

    From outside a network looks like a core: it takes the exemplars of `inlet(spec)`, sends the results of
    `outlet(spec)`, and has the registers and weights of `spec` on its AXI4-Lite port.
    """

    @property
    def keeps_state(self) -> bool:
        """Whether an answer depends on earlier exemplars, even if none learns."""
        return False

    @property
    def classifies(self) -> bool:
        """Whether a result names a class."""
        return True

    def check(self, spec: CoreSpec) -> None:
        """Refuse a main core that does not fit."""

    def check_change(self, spec: CoreSpec, options: Mapping[str, Any]) -> None:
        """Refuse, in the network's terms, options that its main core cannot be given."""

    def inlet(self, spec: CoreSpec) -> CoreSpec:
        return spec

    def outlet(self, spec: CoreSpec) -> CoreSpec:
        return spec

    def netlist(self, spec: CoreSpec, weights: Weights | None = None) -> "pyrtl.Block":
        """The circuit, whose main core holds `weights` after reset. Do not modify it."""
        from hwperceptron.hardware import build_core

        return build_core(spec, weights)

    def rule(self, main: Golden) -> Rule:
        """The golden model of the whole, round that of the main core."""
        return main

    def silence(self, spec: CoreSpec) -> int:
        """More cycles than the rest of the network can add to the wait for one result."""
        return 0

    def describe(self, spec: CoreSpec) -> list[str]:
        """The network in a few lines."""
        return []


ALONE = Topology()
