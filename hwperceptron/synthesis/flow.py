"""Yosys and nextpnr on any Verilog module that is clocked by `aclk`.

The programs run in a scratch folder and are given relative paths, as YoWASP cannot see `/tmp`.
"""

import contextlib
import hashlib
import json
import re
import subprocess
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hwperceptron._support import tools
from hwperceptron._support.cache import cached
from hwperceptron.errors import InputError
from hwperceptron.synthesis.parts import Area, Part
from hwperceptron.synthesis.toolchain import Program

MOST_MINUTES = 60  # for one layout; the router never gives up by itself
_ASKED_MHZ = 200  # beyond reach, so that the placer does its best on every path
_USE = re.compile(r"^Info:\s+(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", re.MULTILINE)


class Mapped(NamedTuple):
    """A module as an FPGA's cells."""

    area: Area
    top: str
    ports: Mapping[str, Any]
    netlist: bytes  # Yosys's JSON


class Overflow(Exception):
    """nextpnr found too few of some cell. The arguments are its name, the need and the supply."""


def map_cells(verilog: str, top: str, part: Part, yosys: Program, pads: bool = False) -> Mapped:
    """With `pads`, its ports are the chip's pins."""
    synth = part.synth if pads else f"{part.synth} {part.no_pads}"
    script = f"read_verilog core.v; {synth} -top {top}; write_json out.json"
    netlist = run_yosys(yosys, script, {"core.v": verilog.encode()})
    module = json.loads(netlist)["modules"][top]
    cells = Counter(cell["type"] for cell in module["cells"].values())
    return Mapped(part.area(cells), top, module["ports"], netlist)


def add_harness(core: Mapped, part: Part, yosys: Program) -> bytes:
    """A netlist of three pins, with the mapped core untouched and a register on each of its ports."""
    script = (
        "read_json core.json; delete =A:blackbox =A:whitebox; read_verilog harness.v; "
        f"setattr -mod -set keep_hierarchy 1 {core.top}; "
        f"{part.synth} {part.no_pads} -top {core.top}_harness; "
        f"cd {core.top}_harness; {part.pads}; cd; write_json out.json"
    )
    return run_yosys(yosys, script, {"core.json": core.netlist, "harness.v": _harness(core).encode()})


def clock_rate(netlist: bytes, part: Part, nextpnr: Program, seed: int) -> float:
    """The MHz of one placed and routed layout."""
    options = f"{part.place} --seed {seed} --freq {_ASKED_MHZ}"

    def route() -> bytes:
        with scratch_folder({"in.json": netlist, "pins.cst": part.pins.encode()}) as folder:
            return str(place_and_route(folder, nextpnr, options, "--area-only", "a larger --part")).encode()

    return round(float(cached("nextpnr", [nextpnr.version, options, netlist.decode()], route)), 1)


def place_and_route(folder: Path, nextpnr: Program, options: str, otherwise: str, larger: str) -> float:
    """Lay out the folder's in.json, and give the MHz that it reaches.

    A failure suggests the remedy `otherwise`, and if the layout is refused, also a `larger` FPGA.
    """
    command = [nextpnr.path, *f"{options} --json in.json --report out.json --timing-allow-fail".split()]
    try:
        done = tools.run(command, folder, check=False, timeout=60 * MOST_MINUTES)
    except subprocess.TimeoutExpired:
        raise InputError(
            f"{nextpnr.version} had not routed the core after {MOST_MINUTES:g} minutes, so its wires "
            f"are too crowded; try fewer --lanes, more --passes, or {otherwise}"
        ) from None
    for cell, used, available in _USE.findall(done.stdout):
        if int(used) > int(available):
            raise Overflow(cell, int(used), int(available))
    if done.returncode:
        errors = re.findall(r"^ERROR: (.*)", done.stdout, re.MULTILINE) or [done.stdout[-300:]]
        raise InputError(f"{nextpnr.version} failed ({errors[0]}); try {larger}, or {otherwise}")
    clocks = json.loads((folder / "out.json").read_bytes())["fmax"]
    return float(min(clock["achieved"] for clock in clocks.values()))


def _harness(core: Mapped) -> str:
    """Inputs come from a shift register, and outputs fold into one, so that no logic can be dropped."""
    buses, widths, connections = {"input": "stimulus", "output": "response"}, Counter[str](), [".aclk(aclk)"]
    for name, port in core.ports.items():
        if name != "aclk":
            bus, bits = buses[port["direction"]], len(port["bits"])
            connections.append(f".{name}({bus}[{widths[bus]} +: {bits}])")
            widths[bus] += bits
    return f"""
        module {core.top}_harness (input aclk, input serial_in, output serial_out);
            reg [{widths["stimulus"] - 1}:0] stimulus;
            wire [{widths["response"] - 1}:0] response;
            reg [{widths["response"] - 1}:0] captured, folded;
            {core.top} core ({", ".join(connections)});
            always @(posedge aclk) stimulus <= stimulus << 1 | serial_in;
            always @(posedge aclk) captured <= response;
            always @(posedge aclk) folded <= folded << 1 ^ captured;
            assign serial_out = folded[{widths["response"] - 1}];
        endmodule
    """


def run_yosys(yosys: Program, script: str, files: Mapping[str, bytes]) -> bytes:
    """What the script writes to out.json."""

    def synthesize() -> bytes:
        with scratch_folder(files) as folder:
            tools.run([yosys.path, "-q", "-p", script], folder)
            return zlib.compress((folder / "out.json").read_bytes())

    key = [yosys.version, script, *(hashlib.sha256(contents).hexdigest() for contents in files.values())]
    return zlib.decompress(cached("yosys", key, synthesize))


@contextlib.contextmanager
def scratch_folder(files: Mapping[str, bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hwperceptron-") as name:
        for file, contents in files.items():
            Path(name, file).write_bytes(contents)
        yield Path(name)
