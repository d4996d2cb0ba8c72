"""Unbounded proofs of safety properties: Yosys turns Verilog into gates, and its ABC searches every state."""

import enum
import math
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from hwperceptron._support import tools
from hwperceptron.design import Design
from hwperceptron.hardware.buses import axi
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.spec.registers import register_map


class Proof(enum.Enum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


def bench_macros(core: CoreSpec | Design, spare_whims: int = 0) -> dict[str, object]:
    """A core's sizes, as the bench in rtl/formal takes them."""
    design = Design.given(core)
    window = design.registers or register_map(design.spec)
    in_bits, address_bits = (
        exemplar_layout(design.inlet).framing.tdata_bits,
        axi.address_bits(window.address_bits),
    )
    bus_bits = in_bits + 2 * address_bits + 45  # TLAST, WDATA, WSTRB, four valids, three readies and reset
    return {
        "IN_BITS": in_bits,
        "OUT_BITS": result_layout(design.outlet).framing.tdata_bits,
        "ADDRESS_BITS": address_bits,
        "WINDOW_BITS": window.address_bits,
        "BUS_WHIMS": bus_bits,
        "WHIM_BITS": bus_bits + spare_whims,
    }


def macro_text(macros: Mapping[str, object]) -> str:
    return "".join(f"`define {name} {value}\n" for name, value in macros.items())


def to_gates(folder: Path, commands: Sequence[str], top: str, zeroed: bool = False) -> str:
    """BLIF for the design that these Yosys commands read. `top`'s one output is high when a property fails.

    State that has no start value may start with any, unless it is `zeroed`.
    """
    script = [
        *commands,
        f"hierarchy -check -top {top}; proc; flatten; opt_clean; memory -nordff",
        "wreduce; opt_expr; opt_clean; techmap",
        "setundef -zero -init" if zeroed else "setundef -zero",
        f"dffunmap; aigmap; opt_clean -purge; write_blif -noalias {top}.blif",
    ]
    (folder / f"{top}.ys").write_text("\n".join(script), encoding="utf-8")
    tools.run(["yosys", "-q", "-s", f"{top}.ys"], cwd=folder)
    return (folder / f"{top}.blif").read_text(encoding="utf-8")


def decide(folder: Path, circuit: str | bytes, method: str, cpu_seconds: int | None = None) -> Proof:
    """Whether the output stays low for ever, by these ABC commands."""
    return verdict(abc(folder, circuit, method, cpu_seconds))


def abc(folder: Path, circuit: str | bytes, method: str, cpu_seconds: int | None = None) -> str:
    """What ABC says when it runs these commands on BLIF text or AIGER bytes. Some have no time limit."""
    if isinstance(circuit, str):
        (folder / "problem.blif").write_text(circuit, encoding="utf-8")
        read = "read_blif problem.blif; undc; strash; zero"
    else:
        (folder / "problem.aig").write_bytes(circuit)
        read = "read_aiger problem.aig"
    commands = f"{read}; {method}; print_status"
    command = [tools.find("yosys-abc"), "-c", commands]
    if cpu_seconds is None:
        return tools.run(command, cwd=folder).stdout
    limited = f'ulimit -c 0; ulimit -t {cpu_seconds}; exec "$@"'
    return tools.run(["sh", "-c", limited, "sh", *command], cwd=folder, check=False).stdout


class OutOfTime(Exception):
    pass


class Session:
    """Runs of ABC that share so many seconds of CPU time with the work between them."""

    def __init__(self, folder: Path, cpu_seconds: float) -> None:
        self._folder, self._deadline = folder, _cpu_seconds() + cpu_seconds

    def run(self, circuit: bytes, method: str) -> str:
        if (left := self._deadline - _cpu_seconds()) <= 0:
            raise OutOfTime
        return abc(self._folder, circuit, method, math.ceil(left))


def _cpu_seconds() -> float:
    """Of this process, and of the programs that it has run."""
    return sum(os.times()[:4])


def verdict(said: str) -> Proof:
    status = said.rpartition("Status = ")[2].split()[:1]
    return {"1": Proof.HOLDS, "0": Proof.FAILS}.get("".join(status), Proof.UNDECIDED)


def failed_output(said: str) -> int | None:
    """The number of the output that ABC found to go high."""
    found = re.search(r"Output +(\d+) of miter .* was asserted", said)
    return int(found[1]) if found else None
