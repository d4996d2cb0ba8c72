"""The synthesizable file: a comment, the AXI ports, and the very body that the Verilog engines run."""

import re
from collections.abc import Iterable

import pyrtl

from hwperceptron.engines.verilog_text import module_body
from hwperceptron.errors import InputError
from hwperceptron.export import describe
from hwperceptron.export.names import check_name
from hwperceptron.export.ports import ports
from hwperceptron.export.render import render
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import ALONE, Topology
from hwperceptron.values import Weights


def core_verilog(
    spec: CoreSpec, name: str, weights: Weights | None = None, topology: Topology = ALONE
) -> str:
    """All of NAME.v, for a core that holds `weights` after reset."""
    return block_verilog(topology.netlist(spec, weights), name, preamble(spec, name, weights, topology))


def preamble(spec: CoreSpec, name: str, weights: Weights | None, topology: Topology) -> list[str]:
    return [
        *(f"{topic:<10}{text}" for topic, text in describe.summary(spec, weights, topology)),
        "",
        "To make this file again:",
        *(f"  {line}" for line in describe.command(spec, name, weights is not None)),
    ]


def block_verilog(block: pyrtl.Block, name: str, about: Iterable[str] = ()) -> str:
    """Any netlist as one module clocked by `aclk`, under a comment of the lines in `about`."""
    check_name(name)
    body = module_body(block)
    pins = ports(block)
    uses = (found.start() for found in re.finditer(rf"{name}\b(?<![\w'`$]{name})", body))
    in_code = any("//" not in body[body.rfind("\n", 0, at) + 1 : at] for at in uses)
    if in_code or name in (pin.name for pin in pins):
        raise InputError(f"{name!r} names a signal inside the core; use another name, such as {name}_core")
    lines = [part for line in about for part in line.splitlines() or [""]]
    return render("core.v", name=name, about=lines, ports=pins, body=body)
