"""What a core that does not fit has run out of, and which option would help."""

from collections.abc import Sequence
from typing import NamedTuple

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


def shortages(spec: CoreSpec, area: Area, part: Part, larger: Sequence[str] = ()) -> list[Shortage]:
    """From the cells. `larger` has any option that chooses an FPGA with room for them."""
    return [
        Shortage(name, needed, available, _remedy(spec, area, name, available / needed, larger))
        for name, needed, available in zip(RESOURCES.values(), area, part.capacity, strict=True)
        if needed > available
    ]


def placed_shortage(
    spec: CoreSpec, area: Area, overflow: Overflow, larger: Sequence[str], note: str = ""
) -> Shortage:
    """From nextpnr's count, which is after packing."""
    cell, needed, available = overflow.args
    name = f"{_PLACED.get(cell, cell)}{note}"
    return Shortage(name, needed, available, _remedy(spec, area, name, available / needed, larger))


def _remedy(spec: CoreSpec, area: Area, resource: str, share: float, larger: Sequence[str]) -> str:
    """`share` of the core would fit."""
    options, narrower = [], f"a narrower --weight-format than {spec.weight_format}"
    if resource == RESOURCES["rams"]:
        options += ["fewer --banks"] * (spec.banks > 1) + ["a lower --max-events"] * spec.events
        options += ["fewer --lanes"] * (spec.lanes > 1) + [narrower]
    elif spec.bare:
        options += [narrower, "another --bus, whose weights go into RAM"]
    elif spec.frozen:
        options += [narrower, "a learning core with few --lanes"]
    elif spec.lanes * share >= 1:
        options.append(f"--lanes {int(spec.lanes * share)} or fewer")
    elif resource == RESOURCES["dsps"]:
        if units := int(spec.pass_units * spec.lanes * share):
            options.append(
                "--lanes 1 with " * (spec.lanes > 1) + f"--passes {-(-spec.units // units)} or more"
            )
        options += [narrower] * (area.dsps > spec.lanes * spec.pass_units)
        options.append("a --frozen core, which needs none")
    else:
        options += ["--lanes 1"] * (spec.lanes > 1) + ["more --passes"] * (spec.pass_units > 1)
        options += [narrower] + ["fewer --units"] * (spec.units > 1)
    return for_caller("try " + ", or ".join([*options, *larger]))


def larger_part(area: Area, part: Part) -> list[str]:
    """The option for the next part that would hold it, if there is one."""
    larger = list(PARTS.values())[list(PARTS).index(part.name) + 1 :]
    alike = {part.family, "ecp5"} if part.family == "ice40" else {part.family}  # whose cells are much alike
    roomy = [
        p for p in larger if p.family in alike and p.capacity.dsps and all(map(int.__le__, area, p.capacity))
    ]
    return [f"--part {other.name}" for other in roomy[:1]]
