"""Run the exported test bench on the netlist that Yosys makes for an FPGA. Needs native Yosys and Icarus.

    python sim/post_synthesis.py [--part PART] [MODEL.json] [core options]

With no model, it trains one whose weights, first weights and replay buffer are in block RAM. The cells are
Yosys's own simulation models. It has none for the ECP5's multiplier, nor for the block RAMs of the ECP5 and
the 7 series, so those are ours, in sim/cells.
"""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

import jinja2
import numpy as np

from hwperceptron import InputError, Model, export_core, train
from hwperceptron._support import tools
from hwperceptron.cli import options
from hwperceptron.spec import CoreSpec
from hwperceptron.synthesis import Area, flow
from hwperceptron.synthesis.parts import Part, find_part
from hwperceptron.synthesis.toolchain import Program, find_program

CELLS = Path(__file__).with_name("cells")
LIBRARIES = {"ice40": "ice40", "ecp5": "ecp5", "xc7": "xilinx"}  # Yosys's folder for each family
OUR_MODELS = ("MULT18X18D", "DP16KD", "RAMB18E1", "RAMB36E1")
TOP = "netlist"


def trained_model() -> Model:
    """Of 600 inputs, which makes its memories deep enough for any family to choose block RAM."""
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 600))
    return train(x, x @ random.normal(size=600) > 0, epochs=2, lanes=1).model


def cell_models(path: Path, included: set[Path]) -> str:
    """Yosys's models as Icarus 11 takes them: each file included once, and no `$error` outside a process."""
    if path in included:
        return ""
    included.add(path)
    text = re.sub(r"\$error\(.*\);", "", path.read_text(encoding="utf-8"))
    return re.sub(r'`include "(.*)"', lambda found: cell_models(path.with_name(found[1]), included), text)


def write_cells(mapped: flow.Mapped, part: Part, yosys: Program, folder: Path) -> list[str]:
    """Write the netlist and the models of its cells as Verilog, and give the files' names."""
    top = mapped.top
    library = Path(yosys.path).resolve().parents[1] / "share" / "yosys" / LIBRARIES[part.family]
    (folder / "mapped.json").write_bytes(mapped.netlist)
    renames = "; ".join(f"chtype -map {cell} model_{cell}" for cell in OUR_MODELS)
    # What synthesis leaves open, a bitstream sets to zero.
    script = f"read_json mapped.json; hierarchy -top {top}; setundef -zero -params {top}; {renames}"
    script += f"; opt_clean -purge; splitnets; select {top}; write_verilog -noattr -selected mapped.v"
    tools.run([yosys.path, "-q", "-p", script], folder)
    template = jinja2.Template((CELLS / "hard_blocks.v.j2").read_text(encoding="utf-8"))
    (folder / "hard_blocks.v").write_text(template.render(), encoding="utf-8")
    shutil.copy(CELLS / "block_ram.v", folder)
    (folder / "cells.v").write_text(cell_models(library / "cells_sim.v", set()), encoding="utf-8")
    return ["mapped.v", "hard_blocks.v", "block_ram.v", "cells.v"]


def simulate(core: CoreSpec | Model, part: Part) -> tuple[Area, str]:
    """The netlist's area, and what the bench printed."""
    yosys = find_program("yosys", "native")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export_core(core, folder, TOP)
        mapped = flow.map_cells((folder / f"{TOP}.v").read_text(encoding="utf-8"), TOP, part, yosys)
        bench = folder / "tb"
        sources = [f"{TOP}_tb.v", *write_cells(mapped, part, yosys, bench)]
        flags = [
            "-g2012",
            "-DNO_ICE40_DEFAULT_ASSIGNMENTS",
            "-s",
            f"{TOP}_tb",
            "-o",
            "bench.vvp",
        ]
        tools.run(["iverilog", *flags, *sources], bench)
        return mapped.area, tools.run(["vvp", "-n", "bench.vvp"], bench, check=False).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--part", action="append", help=f"may be repeated (default: {', '.join(LIBRARIES)})")
    options.add_source_options(parser)
    args, passed = parser.parse_args(), True
    try:
        parts = [find_part(name) for name in args.part or LIBRARIES]
        if others := [part.name for part in parts if part.family not in LIBRARIES]:
            raise InputError(f"the cells of {others[0]} cannot be simulated here; use {', '.join(LIBRARIES)}")
        core = options.source_from(args) if args.model or options.core_options(args) else trained_model()
        for part in parts:
            area, printed = simulate(core, part)
            passed &= printed.startswith("PASS")
            print(f"{part.name:<12}{area.rams} block RAMs, {area.dsps} DSPs. {printed.partition(chr(10))[0]}")
    except InputError as error:
        parser.error(str(error))
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
