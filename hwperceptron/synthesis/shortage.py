"""What a core that does not fit has run out of, and which option would help."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hwperceptron.design import Design, Hidden, LearningHidden
from hwperceptron.errors import for_caller
from hwperceptron.spec import CoreSpec
from hwperceptron.synthesis.flow import Overflow
from hwperceptron.synthesis.parts import PARTS, RESOURCES, Area, Part

_PLACED = {
    "ICESTORM_LC": "logic cells",
    "TRELLIS_COMB": RESOURCES["luts"],
    "TRELLIS_FF": RESOURCES["ffs"],
    "LUT4": RESOURCES["luts"],
    "DFF": RESOURCES["ffs"],
    "TRELLIS_RAMW": "LUT RAMs",
}


class Shortage(NamedTuple):
    resource: str
    needed: int
    available: int
    remedy: str

    def __str__(self) -> str:
        return f"it needs {self.needed:,} {self.resource} of {self.available:,}; {self.remedy}"


def shortages(design: Design, area: Area, part: Part, larger: Sequence[str] = ()) -> list[Shortage]:
    """From the cells. `larger` has any option that chooses an FPGA with room for them."""
    return [
        _shortage(design, area, name, needed, available, larger)
        for name, needed, available in zip(RESOURCES.values(), area, part.capacity, strict=True)
        if needed > available
    ]


def placed_shortage(
    design: Design, area: Area, overflow: Overflow, larger: Sequence[str], note: str = ""
) -> Shortage:
    """From nextpnr's count, which is after packing."""
    cell, needed, available = overflow.args
    return _shortage(design, area, f"{_PLACED.get(cell, cell)}{note}", needed, available, larger)


def larger_part(area: Area, part: Part) -> list[str]:
    """The option for the next part that would hold it, if there is one."""
    alike = {part.family, "ecp5"} if part.family == "ice40" else {part.family}  # whose cells are much alike
    parts = list(PARTS.values())
    for other in parts[parts.index(part) + 1 :]:
        if other.family in alike and other.capacity.dsps and area.fits_in(other.capacity):
            return [f"--part {other.name}"]
    return []


def _shortage(
    design: Design, area: Area, resource: str, needed: int, available: int, larger: Sequence[str]
) -> Shortage:
    options = [*_smaller(design, area, resource, available / needed), *larger]
    return Shortage(resource, needed, available, for_caller("try " + ", or ".join(options)))


def _smaller(design: Design, area: Area, resource: str, share: float) -> Iterator[str]:
    """Options that would take less of the resource, of which the part has this share of what is needed."""
    spec = design.spec
    if resource == RESOURCES["rams"] and spec.memory:
        yield "a smaller --memory"
    if any(isinstance(stage, Hidden | LearningHidden) for stage in design.stages):
        # Most of it is in the hidden layer, and only training sets the size of that.
        if resource != RESOURCES["rams"]:
            yield "training again with fewer --lanes or more --passes"
        yield "training again with fewer --hidden units"
    elif resource == RESOURCES["rams"]:
        yield from _fewer_rams(spec)
    elif spec.bare:
        yield from (_narrower(spec), "another --bus, whose weights go into RAM")
    elif spec.frozen:
        yield from (_narrower(spec), "a learning core with few --lanes")
    elif spec.lanes * share >= 1:
        yield f"--lanes {int(spec.lanes * share)} or fewer"
    elif resource == RESOURCES["dsps"]:
        yield from _fewer_dsps(spec, area, share)
    else:
        yield from _less_logic(spec)


def _fewer_rams(spec: CoreSpec) -> Iterator[str]:
    if spec.banks > 1:
        yield "fewer --banks"
    if spec.events:
        yield "a lower --max-events"
    if spec.lanes > 1:
        yield "fewer --lanes"
    yield _narrower(spec)


def _fewer_dsps(spec: CoreSpec, area: Area, share: float) -> Iterator[str]:
    """For a core that has too many even with one lane."""
    multipliers = spec.lanes * spec.pass_units
    if affordable := int(multipliers * share):
        passes = f"--passes {math.ceil(spec.units / affordable)} or more"
        yield f"--lanes 1 with {passes}" if spec.lanes > 1 else passes
    if area.dsps > multipliers:  # a wide product takes several
        yield _narrower(spec)
    yield "a --frozen core, whose sums need none"


def _less_logic(spec: CoreSpec) -> Iterator[str]:
    if spec.lanes > 1:
        yield "--lanes 1"
    if spec.pass_units > 1:
        yield "more --passes"
    yield _narrower(spec)
    if spec.units > 1:
        yield "fewer --units"


def _narrower(spec: CoreSpec) -> str:
    return f"a narrower --weight-format than {spec.weight_format}"
