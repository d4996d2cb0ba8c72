"""The files of one export: their paths, and their text."""

from collections.abc import Collection
from pathlib import Path

from hwperceptron._support import files
from hwperceptron.design import Design
from hwperceptron.export import describe
from hwperceptron.export.buses import EXPORTS
from hwperceptron.export.c_header import c_header
from hwperceptron.export.datasheet import datasheet
from hwperceptron.export.hdl import DEFAULT_LANGUAGE, PRINTERS, core_pieces, find_printer, vhdl_package
from hwperceptron.export.litex import litex_wrapper
from hwperceptron.export.names import DEFAULT_NAME
from hwperceptron.export.render import render
from hwperceptron.export.testbench import VECTOR_FILES, bench_files, bench_path
from hwperceptron.export.vectors import core_vectors
from hwperceptron.model import Model
from hwperceptron.simulation.masters import master_blocks
from hwperceptron.spec import CoreSpec

_DATASHEET = Path("README.md")


def core_files(
    core: CoreSpec | Model, name: str = DEFAULT_NAME, language: str = DEFAULT_LANGUAGE
) -> dict[Path, str]:
    """The text of each file, by its path within the export."""
    return {path: "".join(text) for path, text in export_contents(core, name, language).items()}


def export_contents(
    core: CoreSpec | Model, name: str, language: str = DEFAULT_LANGUAGE, blank: bool = False
) -> dict[Path, files.Contents]:
    """As `core_files`, with the long texts in pieces."""
    design, model = Design.built(core, blank), core if isinstance(core, Model) else None
    command = describe.command(Design.given(core).spec, name, model is not None, language, blank)
    design.layer.check_buildable()
    block, suffix, bus = design.netlist(), find_printer(language).suffix, EXPORTS[design.spec.bus]
    bench = bench_path(name, suffix)
    fusesoc = render(
        "fusesoc.core", name=name, suffix=suffix, bench=bench, vectors=VECTOR_FILES, ports=bus.ports
    )
    masters = master_blocks(design.spec.bus, design.sizes, host=False)
    contents: dict[Path, files.Contents] = {}
    contents[Path(f"{name}.{suffix}")] = core_pieces(design, name, language, block, command)
    if language == "verilog":
        contents[Path(f"{name}_pkg.vhd")] = vhdl_package(block, name)
    contents[Path(f"{name}.h")] = c_header(design, name, model)
    contents[Path(f"{name}.core")] = fusesoc
    if bus.litex:
        contents[_litex_path(name)] = litex_wrapper(design, name, block, suffix)
    contents[_DATASHEET] = datasheet(design, name, model, block, language, command)
    return contents | bench_files(block, name, core_vectors(design), suffix, *masters)


def _litex_path(name: str) -> Path:
    return Path(f"{name}_litex.py")


def export_paths(name: str, languages: Collection[str] = tuple(PRINTERS), litex: bool = True) -> list[Path]:
    """Those that an export in any of these languages writes."""
    suffixes = [find_printer(language).suffix for language in languages]
    return [
        *(Path(f"{name}.{suffix}") for suffix in suffixes),
        *[Path(f"{name}_pkg.vhd")] * ("verilog" in languages),
        Path(f"{name}.h"),
        Path(f"{name}.core"),
        *[_litex_path(name)] * litex,
        _DATASHEET,
        *(bench_path(name, suffix) for suffix in suffixes),
        *VECTOR_FILES,
    ]
