"""The FPGAs that a core can be measured on, and how their cells are counted."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from hwperceptron.errors import InputError


class Area(NamedTuple):
    luts: int
    ffs: int
    dsps: int
    rams: int  # block RAMs


RESOURCES = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSPs", "rams": "block RAMs"}

# An ECP5 carry cell takes the two LUTs of a slice, and a LUT RAM takes three slices.
_CELLS = {
    "ecp5": {
        "luts": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        "ffs": {"TRELLIS_FF": 1},
        "dsps": {"MULT18X18D": 1},
        "rams": {"DP16KD": 1},
    },
    "ice40": {
        "luts": {"SB_LUT4": 1},
        "ffs": {"SB_DFF*": 1},
        "dsps": {"SB_MAC16": 1},
        "rams": {"SB_RAM40_4K*": 1},
    },
}


@dataclass(frozen=True)
class Part:
    name: str
    family: str
    capacity: Area
    synth: str  # the Yosys command
    place: str  # the options that select it in nextpnr

    def area(self, cells: Mapping[str, int]) -> Area:
        """From the number of cells of each type."""

        def total(costs: Mapping[str, int]) -> int:
            return sum(
                n * cost
                for cell, n in cells.items()
                for kind, cost in costs.items()
                if fnmatchcase(cell, kind)
            )

        return Area(**{resource: total(costs) for resource, costs in _CELLS[self.family].items()})


def _ecp5(size: int, luts: int, dsps: int, rams: int) -> Part:
    place = f"--{size}k --package CABGA381 --speed 6"
    return Part(f"ecp5-{size}f", "ecp5", Area(luts, luts, dsps, rams), "synth_ecp5", place)


PARTS = {
    part.name: part
    for part in (
        Part("ice40-up5k", "ice40", Area(5280, 5280, 8, 30), "synth_ice40 -dsp", "--up5k --package sg48"),
        Part("ice40-hx8k", "ice40", Area(7680, 7680, 0, 32), "synth_ice40", "--hx8k --package ct256"),
        _ecp5(25, 24288, 28, 56),
        _ecp5(45, 43848, 72, 108),
        _ecp5(85, 83640, 156, 208),
    )
}
"""Smallest first."""

DEFAULT_PART = "ecp5-45f"
_FAMILY_PARTS = {"ecp5": DEFAULT_PART, "ice40": "ice40-up5k"}


def find_part(name: str) -> Part:
    """The part of that name. A family's name stands for its usual part."""
    key = str(name).strip().lower()
    if (key := _FAMILY_PARTS.get(key, key)) not in PARTS:
        raise InputError(f"{name!r} is not a part that can be measured; use one of {', '.join(PARTS)}")
    return PARTS[key]
