"""The synthesizable file: a comment, and the very modules that the HDL engines run."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import pyrtl

from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.export import describe
from hwperceptron.export.fields import details
from hwperceptron.export.names import check_name
from hwperceptron.export.ports import CLOCK, PORT_GROUPS, ports
from hwperceptron.export.render import pieces, render
from hwperceptron.hdl import Hierarchy
from hwperceptron.hdl.hierarchy import Language
from hwperceptron.hdl.ports import top_ports
from hwperceptron.hdl.text import COLUMNS
from hwperceptron.hdl.verilog import VERILOG, verilog_text
from hwperceptron.hdl.vhdl import VHDL, component_declaration, vhdl_text
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights


class Printer(NamedTuple):
    suffix: str
    language: Language
    text: Callable[[Hierarchy], Iterator[str]]


_ABOUT_COLUMNS = COLUMNS - len("// ")
DEFAULT_LANGUAGE = "verilog"
PRINTERS = {"verilog": Printer("v", VERILOG, verilog_text), "vhdl": Printer("vhd", VHDL, vhdl_text)}


def find_printer(language: str) -> Printer:
    if language not in PRINTERS:
        raise InputError(f"{language!r} is not a language that can be exported; use {' or '.join(PRINTERS)}")
    return PRINTERS[language]


def core_verilog(core: CoreSpec | Design, name: str, weights: Weights | None = None) -> str:
    """All of NAME.v, for a spec, a model or a design. `weights` are those after reset."""
    return "".join(core_pieces(Design.given(core, weights), name, "verilog"))


def core_vhdl(core: CoreSpec | Design, name: str, weights: Weights | None = None) -> str:
    """The same for NAME.vhd."""
    return "".join(core_pieces(Design.given(core, weights), name, "vhdl"))


def block_verilog(block: pyrtl.Block, name: str, about: Iterable[str] = ()) -> str:
    """Any netlist under a top module that is clocked by `aclk`, and a comment of the lines in `about`."""
    return "".join(block_pieces(block, name, about, "verilog"))


def core_pieces(
    design: Design,
    name: str,
    language: str,
    block: pyrtl.Block | None = None,
    command: list[str] | None = None,
) -> Iterator[str]:
    """A core's file, a piece at a time. `block` is the design's netlist, if it is at hand."""
    command = command or describe.command(design.spec, name, design.layer.weights is not None, language)
    about = [f"{topic:<10}{text}" for topic, text in describe.summary(design)]
    for topic, text in details(design):
        about += textwrap.wrap(
            text, _ABOUT_COLUMNS, initial_indent=f"{topic:<10}", subsequent_indent=" " * 10
        )
    about += [
        "",
        "Its constants are for reading, not for changing. To make this file again:",
        *(f"  {line}" for line in command),
    ]
    return block_pieces(block or design.netlist(), name, about, language)


def block_pieces(block: pyrtl.Block, name: str, about: Iterable[str], language: str) -> Iterator[str]:
    check_name(name)
    if name.lower() in (port.name.lower() for port in ports(block)):
        raise InputError(f"{name!r} names a port of the core; use another name, such as {name}_core")
    suffix = find_printer(language).suffix
    lines = [part for line in about for part in line.splitlines() or [""]]
    return pieces(f"core.{suffix}", name=name, about=lines, modules=modules(block, name, suffix))


def modules(block: pyrtl.Block, name: str, suffix: str) -> Iterator[str]:
    """The netlist alone, in the language whose files have this suffix."""
    (printer,) = (printer for printer in PRINTERS.values() if printer.suffix == suffix)
    return printer.text(Hierarchy(block, name, printer.language, CLOCK, PORT_GROUPS))


def vhdl_package(block: pyrtl.Block, name: str) -> str:
    """NAME_pkg.vhd, with which a VHDL design can instantiate the Verilog."""
    return render(
        "package.vhd", name=name, component=component_declaration(top_ports(block, name, CLOCK, PORT_GROUPS))
    )
