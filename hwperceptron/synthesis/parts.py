"""The FPGAs that a core can be measured on, and how their cells are counted."""

import math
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

    def fits_in(self, capacity: "Area") -> bool:
        return all(used <= available for used, available in zip(self, capacity, strict=True))


RESOURCES = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSPs", "rams": "block RAMs"}

# An ECP5 carry cell takes the two LUTs of a slice, and a LUT RAM takes three slices.
_CELLS: dict[str, dict[str, Mapping[str, float]]] = {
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
    # A LUT RAM takes four LUTs, and the DSPs are counted as multipliers of 18 x 18 bits.
    "gowin": {
        "luts": {"LUT[1-4]": 1, "ALU": 1, "RAM16S*": 4},
        "ffs": {"DFF*": 1},
        "dsps": {"MULT9X9": 0.5, "MULT18X18": 1, "MULT36X36": 4},
        "rams": dict.fromkeys(("SP", "SPX9", "SDPB", "SDPX9B", "DPB", "DPX9B", "pROM", "pROMX9"), 1),
    },
    # Block RAMs are counted in halves, of 18 Kb.
    "xc7": {
        "luts": {
            **dict.fromkeys(("LUT[1-6]", "INV", "SRL*", "RAM32X1S", "RAM64X1S"), 1),
            **dict.fromkeys(("RAM32X1D", "RAM64X1D", "RAM128X1S"), 2),
            **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
        },
        "ffs": {"FD*": 1},
        "dsps": {"DSP48E1": 1},
        "rams": {"RAMB18E1": 1, "RAMB36E1": 2},
    },
}


@dataclass(frozen=True)
class Part:
    name: str
    family: str
    capacity: Area
    synth: str  # the Yosys command
    place: str  # the options that select it in nextpnr; none if nextpnr cannot place it
    no_pads: str = ""  # what keeps that command from putting buffers on the ports
    pads: str = ""  # the command that then puts them on the harness alone
    pins: str = ""  # constraints for the harness, if nextpnr will not choose its pins

    @property
    def placer(self) -> str:
        return f"nextpnr-{'himbaechel-' * (self.family == 'gowin')}{self.family}"

    def area(self, cells: Mapping[str, int]) -> Area:
        """From the number of cells of each type."""

        def total(costs: Mapping[str, float]) -> int:
            return math.ceil(
                sum(
                    n * cost
                    for cell, n in cells.items()
                    for kind, cost in costs.items()
                    if fnmatchcase(cell, kind)
                )
            )

        return Area(**{resource: total(costs) for resource, costs in _CELLS[self.family].items()})


def _ecp5(size: int, luts: int, dsps: int, rams: int) -> Part:
    place = f"--{size}k --package CABGA381 --speed 6"
    return Part(f"ecp5-{size}f", "ecp5", Area(luts, luts, dsps, rams), "synth_ecp5", place)


def _xc7(name: str, luts: int, dsps: int, rams: int) -> Part:
    return Part(
        name, "xc7", Area(luts, 2 * luts, dsps, rams), "synth_xilinx -flatten", "", "-noiopad -noclkbuf"
    )


_GW1NR9 = Part(
    "gw1nr-9",
    "gowin",
    Area(8640, 6480, 20, 26),
    "synth_gowin",
    "--device GW1NR-LV9QN88PC6/I5 --vopt family=GW1N-9C --vopt cst=pins.cst",
    "-noiopads",
    "iopadmap -bits -inpad IBUF O:I -outpad OBUF I:O",
    'IO_LOC "aclk" 52;\nIO_LOC "serial_in" 18;\nIO_LOC "serial_out" 17;\n',
)

PARTS = {
    part.name: part
    for part in (
        Part("ice40-up5k", "ice40", Area(5280, 5280, 8, 30), "synth_ice40 -dsp", "--up5k --package sg48"),
        Part("ice40-hx8k", "ice40", Area(7680, 7680, 0, 32), "synth_ice40", "--hx8k --package ct256"),
        _ecp5(25, 24288, 28, 56),
        _ecp5(45, 43848, 72, 108),
        _ecp5(85, 83640, 156, 208),
        _GW1NR9,
        _xc7("xc7a35t", 20800, 90, 100),
        _xc7("xc7z020", 53200, 220, 280),
        _xc7("xc7a100t", 63400, 240, 270),
    )
}
"""By maker, smallest first."""

DEFAULT_PART = "ecp5-45f"
_FAMILY_PARTS = {
    "ecp5": DEFAULT_PART,
    "ice40": "ice40-up5k",
    "gowin": "gw1nr-9",
    "xc7": "xc7a35t",
    "xilinx": "xc7a35t",
}


def find_part(name: str) -> Part:
    """The part of that name. A family's name stands for its usual part."""
    key = str(name).strip().lower()
    if (key := _FAMILY_PARTS.get(key, key)) not in PARTS:
        raise InputError(f"{name!r} is not a part that can be measured; use one of {', '.join(PARTS)}")
    return PARTS[key]
