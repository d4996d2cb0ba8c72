"""The synthesizable file: a comment, AXI ports in their usual order, and the body that the engines run."""

import re
from collections.abc import Iterable

import pyrtl

from hwperceptron.engines.verilog_text import module_text
from hwperceptron.errors import InputError
from hwperceptron.export.names import check_name
from hwperceptron.files import MARK
from hwperceptron.hardware import build_core
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights


def core_verilog(spec: CoreSpec, name: str, weights: Weights | None = None) -> str:
    """All of NAME.v, for a core that holds `weights` after reset."""
    about = [f"{key} = {value}" for key, value in spec.options().items()]
    return block_verilog(build_core(spec, weights), name, about)


def block_verilog(block: pyrtl.Block, name: str, about: Iterable[str] = ()) -> str:
    """Any netlist as one module clocked by `aclk`, under a comment of the lines in `about`."""
    check_name(name)
    body = module_text(block, "body").partition("    input clk;\n")[2]
    body = re.sub(r"\A(    (input|output)\b.*\n)*", "", body)
    ports = ["input aclk"] + [
        f"{'input' if isinstance(wire, pyrtl.Input) else 'output'} [{len(wire) - 1}:0] {wire.name}".replace(
            "[0:0] ", ""
        )
        for wire in sorted(block.wirevector_subset((pyrtl.Input, pyrtl.Output)), key=lambda wire: wire.name)
    ]
    if name in ("aclk", "clk", *block.wirevector_by_name):
        raise InputError(f"{name!r} names a signal inside the core; use another name, such as {name}_core")
    comment = "".join(f"// {line}\n" for line in (MARK, *about))
    declared = ",\n    ".join(ports)
    return (
        f"{comment}\n// verilator lint_off UNUSEDSIGNAL\nmodule {name} (\n    {declared}\n);\n"
        f"    wire clk = aclk;\n{body}// verilator lint_on UNUSEDSIGNAL\n"
    )
