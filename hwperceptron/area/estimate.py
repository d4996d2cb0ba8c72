"""`estimate_area`: the sum of a design's parts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hwperceptron._support.words import counted
from hwperceptron.area.costs import COSTS
from hwperceptron.area.parts import Parts, ram
from hwperceptron.area.stages import circuit_parts, gate_parts
from hwperceptron.design import Design
from hwperceptron.spec.uart import MESSAGE_BYTES
from hwperceptron.values import Weights


class Estimate(NamedTuple):
    luts: int
    dsps: int
    rams: int = 0  # block RAMs, of 18 Kb

    def describe_blocks(self) -> str:
        return f"{counted(self.dsps, 'DSP')} and {counted(self.rams, 'block RAM')}"


def estimate_area(core: Any, weights: Weights | None = None) -> Estimate:
    """The area of what `export` would write for a model or a design, or for a spec and its weights."""
    parts = list(design_parts(Design.given(core, weights)))
    return Estimate(
        round(sum(part.luts for part in parts)),
        sum(part.dsps for part in parts),
        sum(part.rams for part in parts),
    )


def design_parts(design: Design) -> Iterator[Parts]:
    yield from circuit_parts(design)
    if (bus := design.spec.bus) in COSTS["adapters"]:  # what it costs beyond AXI's
        yield Parts("adapters", {bus: 1})
    if bus == "uart":
        yield from [ram(8, MESSAGE_BYTES)] * 2
    if design.gated:
        yield from gate_parts(design)
