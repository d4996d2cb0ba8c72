"""`build`: from a model to the bitstream for a board."""

import contextlib
import hashlib
import os
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from hwperceptron._support import files, tools
from hwperceptron._support.checks import whole
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.export.hdl import core_verilog
from hwperceptron.export.names import DEFAULT_NAME, check_name
from hwperceptron.export.render import render
from hwperceptron.model import Model
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.corefile import core_text
from hwperceptron.spec.uart import DEFAULT_BAUD, DIVISOR_BITS
from hwperceptron.synthesis import flow
from hwperceptron.synthesis.boards import BOARDS, FAMILIES, Board, find_board
from hwperceptron.synthesis.parts import Area
from hwperceptron.synthesis.shortage import Shortage, placed_shortage, shortages
from hwperceptron.synthesis.toolchain import Program, find_packer, find_program
from hwperceptron.uart import on_uart

_HEAD_BYTES = 1024  # of the Verilog, within which the bitstream's digest stands


class _Paths(NamedTuple):
    """The files of a build. Their names differ from an export's, so that a run's folder can hold both."""

    bitstream: Path
    verilog: Path
    constraints: Path
    core: Path
    model: Path

    @classmethod
    def of(cls, name: str, family: str) -> "_Paths":
        suffixes = ("v", FAMILIES[family].constraints, "toml", "json")
        return cls(Path(f"{name}.{FAMILIES[family].suffix}"), *(Path(f"{name}_board.{s}") for s in suffixes))


@dataclass(frozen=True)
class Build:
    spec: CoreSpec
    board: Board
    baud: int
    area: Area  # of the whole board design
    mhz: float  # that the layout would reach
    tools: list[str]
    bitstream: Path
    core_file: Path
    model_file: Path | None
    files: list[Path]

    @property
    def program_command(self) -> str:
        return shlex.join(["openFPGALoader", "-b", self.board.loader, _argument(self.bitstream)])

    def predict_command(self, model: str | os.PathLike[str]) -> str:
        words = ["hwperceptron", "predict", _argument(Path(model)), "DATA", "--port", self.board.port]
        return shlex.join(words + ["--baud", str(self.baud)] * (self.baud != DEFAULT_BAUD))

    def to_json(self) -> dict[str, Any]:
        return {
            "core": self.spec.options(),
            "board": self.board.name,
            "part": self.board.part.name,
            **self.area._asdict(),
            "available": self.board.part.capacity._asdict(),
            "clock_mhz": self.board.hertz / 1e6,
            "program": self.program_command,
            **{name: getattr(self, name) for name in ("mhz", "baud", "tools", "bitstream", "files")},
        }


def build(
    core: CoreSpec | Model,
    board: str | Board,
    out: str | os.PathLike[str],
    *,
    name: str = DEFAULT_NAME,
    baud: int = DEFAULT_BAUD,
    seed: int = 1,
    toolchain: str = "auto",
    progress: Callable[[str], None] = lambda step: None,
) -> Build:
    """Write a bitstream and its sources into `out`, or nothing if the design does not fit or is too slow.

    The core gets the bus uart, and starts from a model's weights. `seed` is the placer's.
    """
    board, folder = board if isinstance(board, Board) else find_board(board), Path(out)
    design, part = on_uart(Design.given(core)), board.part
    design.layer.check_buildable()
    check_name(name)
    whole("seed", seed, 0, (1 << 31) - 1)
    board.cycles_per_bit(baud)
    paths, older = _Paths.of(name, part.family), [path for each in FAMILIES for path in _Paths.of(name, each)]
    files.check_folder(folder, paths, older, _our_bitstreams(folder, name))

    progress("finding the tools (YoWASP takes a minute or two on first use)")
    yosys, nextpnr = find_program("yosys", toolchain), find_program(part.placer, toolchain)
    packer, source = find_packer(board.family.packer, toolchain), core_verilog(design, name)
    progress(f"synthesizing with {yosys.version}")
    mapped = map_board(source, board, name, baud, yosys)
    if lacking := shortages(design, mapped.area, part, _roomier(board, mapped.area)):
        _refuse(board, lacking)
    progress(f"placing and routing with {nextpnr.version}")
    bits, mhz = _bitstream(design, mapped, board, nextpnr, packer, seed)

    contents: dict[Path, files.Contents | bytes] = {
        paths.bitstream: bits,
        paths.verilog: _board_verilog(source, board, name, baud, hashlib.sha256(bits).hexdigest()),
        paths.constraints: f"{'//' if part.family == 'gowin' else '#'} {files.MARK}.\n{board.constraints()}",
        paths.core: core_text(design.spec),
    }
    if isinstance(core, Model):
        contents[paths.model] = core.with_core(bus="uart").pieces()
    with files.locked(folder, create=True):
        written = files.write_folder(folder, contents, older, _our_bitstreams(folder, name))
    return Build(
        spec=design.spec,
        board=board,
        baud=baud,
        area=mapped.area,
        mhz=mhz,
        tools=[yosys.version, nextpnr.version],
        bitstream=folder / paths.bitstream,
        core_file=folder / paths.core,
        model_file=folder / paths.model if paths.model in contents else None,
        files=written,
    )


def map_board(core: str, board: Board, name: str, baud: int, yosys: Program) -> flow.Mapped:
    """The Verilog of a core with the bus uart, inside the board's top module, as its FPGA's cells."""
    return flow.map_cells(
        _board_verilog(core, board, name, baud), f"{name}_board", board.part, yosys, pads=True
    )


def _board_verilog(core: str, board: Board, name: str, baud: int, digest: str = "") -> str:
    return render(
        "board.v",
        name=name,
        board=board,
        baud=baud,
        cycles_per_bit=board.cycles_per_bit(baud),
        divisor_bits=DIVISOR_BITS,
        bitstream=_Paths.of(name, board.part.family).bitstream,
        digest=digest,
        core=core.rstrip(),
    )


def _bitstream(
    design: Design, mapped: flow.Mapped, board: Board, nextpnr: Program, packer: str, seed: int
) -> tuple[bytes, float]:
    family, needed = board.family, board.hertz / 1e6
    sources = {"in.json": mapped.netlist, f"pins.{family.constraints}": board.constraints().encode()}
    with flow.scratch_folder(sources) as scratch:
        options = f"{board.part.place} {family.place} --seed {seed} --freq {needed}"
        try:
            mhz = flow.place_and_route(scratch, nextpnr, options, "another --seed", "a larger --board")
        except flow.Overflow as overflow:
            larger = _roomier(board, mapped.area)
            _refuse(board, [placed_shortage(design, mapped.area, overflow, larger)])
        if mhz < needed:
            remedies = ["a narrower --weight-format", "another --seed"]
            if design.spec.lanes > 1 and not design.spec.frozen:
                remedies.insert(0, "fewer --lanes")
            raise InputError(
                f"timing is not met: the design reaches {mhz:.2f} MHz, and the {board.title}'s clock is "
                f"{needed:g} MHz; try {', or '.join(remedies)}"
            )
        tools.run([packer, *family.pack.split()], scratch)
        return (scratch / "bits").read_bytes(), round(mhz, 1)


def _roomier(board: Board, area: Area) -> list[str]:
    """The option for the first larger board that would hold it, if there is one."""
    for other in BOARDS.values():
        room = other.part.capacity
        if other.part.family == "ecp5" and room.luts > board.part.capacity.luts and area.fits_in(room):
            return [f"--board {other.name}"]
    return []


def _refuse(board: Board, lacking: Iterable[Shortage]) -> NoReturn:
    raise InputError(f"the design does not fit the {board.title}: {'. Also, '.join(map(str, lacking))}")


def _our_bitstreams(folder: Path, name: str) -> list[Path]:
    """A bitstream has no room for a checksum, so its digest stands in the Verilog beside it."""
    found = []
    for paths in (_Paths.of(name, family) for family in FAMILIES):
        bitstream, verilog = folder / paths.bitstream, folder / paths.verilog
        with contextlib.suppress(OSError):  # writing explains it
            if bitstream.is_file() and not bitstream.is_symlink() and verilog.is_file():
                with bitstream.open("rb") as bits, verilog.open("rb") as text:
                    if hashlib.file_digest(bits, "sha256").hexdigest().encode() in text.read(_HEAD_BYTES):
                        found.append(paths.bitstream)
    return found


def _argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)
