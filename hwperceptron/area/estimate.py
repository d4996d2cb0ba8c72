"""`estimate_area`: the sum of a design's parts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hwperceptron._support.words import counted
from hwperceptron.area.buses import bus_parts
from hwperceptron.area.parts import Parts
from hwperceptron.area.stages import circuit_parts, gate_parts
from hwperceptron.design import Design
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
    yield from bus_parts(design)
    if design.gated:
        yield from gate_parts(design)
