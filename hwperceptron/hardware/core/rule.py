"""What a layer gives the hardware half of its learning rule, and what it gets back.

A rule says which units take a step, and which way. The layer does the sums, the step and the replay.
"""

from collections.abc import Callable
from typing import NamedTuple

from hwperceptron.hardware.core.comparator import Ranking
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import Wire
from hwperceptron.spec import CoreSpec


class Summed(NamedTuple):
    """An exemplar whose sums are known."""

    z: list[Wire]  # by unit, signed
    label: Wire
    next_label: Wire  # `label` a cycle early, so that what follows from it alone can come from a register
    margin: Wire  # unsigned, in steps of z
    use_margin: Wire
    ranking: Ranking | None  # if the rule asked for it and there are several units


class Steps(NamedTuple):
    """By unit: whether it takes a step, and if so whether towards firing."""

    taken: list[Wire]
    up: list[Wire]

    @classmethod
    def wires(cls, units: int) -> "Steps":
        """With nothing driven yet."""
        return cls([Wire(1) for _ in range(units)], [Wire(1) for _ in range(units)])


RuleCircuit = Callable[[Clock, CoreSpec, Summed], tuple[list[Wire], list[Wire]]]
"""Gives `Steps`, in the same cycle. There is time for an addition or two.

The clock is for registers that follow from `next_label`.
"""
