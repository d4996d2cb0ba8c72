"""The boards that a bitstream can be built for. Their pins and clocks are read from litex-boards."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from hwperceptron._support.checks import whole
from hwperceptron.errors import InputError, import_extra
from hwperceptron.spec.uart import DIVISOR_BITS, FEWEST_CYCLES_PER_BIT
from hwperceptron.synthesis.parts import PARTS, Area, Part

_MOST_BAUD_ERROR = 0.02


class Pin(NamedTuple):
    place: str
    standard: str
    pull: str  # UP, DOWN or NONE


class Family(NamedTuple):
    """How nextpnr is given the pins, and how its layout becomes a bitstream."""

    constraints: str  # the suffix of their file
    line: str  # of that file, for one `Pin`
    place: str  # nextpnr's options for that file and for the layout
    packer: str
    pack: str  # its options
    suffix: str


FAMILIES = {
    "ice40": Family(
        "pcf", "set_io {name} {place}", "--pcf pins.pcf --asc layout", "icepack", "layout bits", "bin"
    ),
    "ecp5": Family(
        "lpf",
        'LOCATE COMP "{name}" SITE "{place}";\nIOBUF PORT "{name}" IO_TYPE={standard} PULLMODE={pull};',
        "--lpf pins.lpf --textcfg layout",
        "ecppack",
        "--compress layout bits",
        "bit",
    ),
    "gowin": Family(
        "cst",
        'IO_LOC "{name}" {place};\nIO_PORT "{name}" IO_TYPE={standard} PULL_MODE={pull};',
        "--write layout",  # the part's own options name pins.cst
        "gowin_pack",
        "-d GW1N-9C -o bits layout",
        "fs",
    ),
}


@dataclass(frozen=True)
class Board:
    """`button`, `led` and `held_high` name resources of `platform`, a module of litex-boards."""

    name: str
    title: str
    part: Part
    platform: str
    button: str
    button_label: str
    led: str
    active_low: bool  # both of them
    loader: str  # its name in openFPGALoader
    port: str  # its usual serial port on Linux
    held_high: tuple[str, ...] = ()

    @property
    def family(self) -> Family:
        return FAMILIES[self.part.family]

    @property
    def hertz(self) -> int:
        return round(1e9 / float(self._library().default_clk_period))

    def pins(self) -> dict[str, Pin]:
        """By the names of the top module's ports."""
        library = self._library()
        names = {library.default_clk_name: "clk", self.button: "button", self.led: "led"}
        names |= {name: name for name in ("serial", *self.held_high)}
        for resource in names:
            library.request(resource, 0)
        pulls = {"button": "UP" if self.active_low else "DOWN", "serial_rx": "UP"}
        pins = {}
        for _, (place,), details, (resource, _, part) in library.constraint_manager.get_sig_constraints():
            name = names[resource] + f"_{part}" * bool(part)
            (standard,) = (each.name for each in details if type(each).__name__ == "IOStandard")
            pins[name] = Pin(place, standard, pulls.get(name, "NONE"))
        return pins

    def constraints(self) -> str:
        return "".join(
            f"{self.family.line.format(name=n, **pin._asdict())}\n" for n, pin in self.pins().items()
        )

    def cycles_per_bit(self, baud: int) -> int:
        hertz = self.hertz
        cycles = round(hertz / whole("baud", baud, 1))
        in_range = FEWEST_CYCLES_PER_BIT <= cycles < 1 << DIVISOR_BITS
        if not in_range or abs(hertz / cycles / baud - 1) > _MOST_BAUD_ERROR:
            raise InputError(
                f"the {self.title}'s clock of {hertz / 1e6:g} MHz cannot make {baud:,} baud to within "
                f"{_MOST_BAUD_ERROR:.0%}; use --baud 115200 or 1000000"
            )
        return cycles

    def _library(self) -> Any:
        return import_extra(f"litex_boards.platforms.{self.platform}", "board").Platform()


def _ulx3s(part: Part) -> Board:
    """Unless `wifi_gpio0` is high, its ESP32 may take the FPGA over."""
    size = part.name.removeprefix("ecp5-")
    return Board(
        f"ulx3s-{size}",
        f"ULX3S {size.upper()}",
        part,
        "radiona_ulx3s",
        button="rst",
        button_label="F1",
        led="user_led",
        active_low=False,
        loader="ulx3s",
        port="/dev/ttyUSB0",
        held_high=("wifi_gpio0",),
    )


_ECP5_12F = dataclasses.replace(
    PARTS["ecp5-25f"],
    name="ecp5-12f",
    capacity=Area(12144, 12144, 28, 32),
    place=PARTS["ecp5-25f"].place.replace("--25k", "--12k"),
)

BOARDS: Mapping[str, Board] = {
    board.name: board
    for board in (
        Board(
            "icebreaker",
            "iCEBreaker",
            PARTS["ice40-up5k"],
            "icebreaker",
            button="user_btn_n",
            button_label="the user button",
            led="user_ledg_n",
            active_low=True,
            loader="ice40_generic",
            port="/dev/ttyUSB1",
        ),
        Board(
            "tangnano9k",
            "Tang Nano 9K",
            PARTS["gw1nr-9"],
            "sipeed_tang_nano_9k",
            button="user_btn",
            button_label="the button on pin 3",
            led="user_led",
            active_low=True,
            loader="tangnano9k",
            port="/dev/ttyUSB1",
        ),
        *map(_ulx3s, (_ECP5_12F, *(PARTS[f"ecp5-{size}f"] for size in (25, 45, 85)))),
    )
}
"""Smallest first."""

_ALIASES = {"ulx3s": "ulx3s-85f"}


def find_board(name: str) -> Board:
    key = str(name).strip().lower()
    if (key := _ALIASES.get(key, key)) not in BOARDS:
        raise InputError(f"{name!r} is not a board that can be built for; use one of {', '.join(BOARDS)}")
    return BOARDS[key]
