"""Whether faults are harmless: a design of any bus is put among legal masters, and given to a `Miter`."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyrtl

from evidence.miter import Miter
from evidence.mutants import SELECT, Mutant, mutate
from evidence.ports import RESET, pins, valid_of
from evidence.prover import Proof, to_gates
from hwperceptron import engines
from hwperceptron.design import Design
from hwperceptron.export.hdl import block_verilog
from hwperceptron.hardware.lib.wires import Wire, choose, const, drive, new_block

_MASTERS = Path(__file__).parents[2] / "rtl" / "formal" / "masters.sv"
_LARGE_MEMORY, _WIDE_PRODUCT = 2048, 20  # bits


def equivalence(design: Design, mutants: Sequence[Mutant], seconds: int) -> Iterator[Proof]:
    """Whether each mutant's outputs equal the sound design's in every cycle, from the same power-up state."""
    if not mutants:
        return
    core = engines.link([mutate(design.netlist(), mutants)])  # which frees the names of temporary wires
    is_cut = cut_out_large_parts(core)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(_MASTERS, folder)
        (folder / "core.v").write_text(block_verilog(core, "core"), encoding="utf-8")
        (folder / "observed.sv").write_text(_among_masters(core), encoding="utf-8")
        reads = ["read_verilog core.v", f"read_verilog -sv {_MASTERS.name} observed.sv"]
        miter = Miter(folder, to_gates(folder, reads, "observed", zeroed=True), SELECT)
        for number in range(1, len(mutants) + 1):
            proof = miter.decide(number, seconds)
            yield Proof.UNDECIDED if is_cut and proof is Proof.FAILS else proof


def cut_out_large_parts(core: pyrtl.Block) -> bool:
    """Turn what goes into large memories and multipliers into outputs, and what comes out into inputs.

    If two copies always give such a part the same, it always gives them the same, so a proof that they agree
    whatever it gives still holds. A difference may be a false alarm. Return whether there were any.
    """
    large = [net for net in core.logic if _is_large(net)]
    large.sort(key=lambda net: [wire.name for wire in (*net.dests, *net.args)])
    with new_block(), pyrtl.set_working_block(core, no_sanity_check=True):
        for number, net in enumerate(large):
            core.logic.remove(net)
            taken: list[Wire] = list(net.args)
            if net.op == "@":
                taken = [choose(taken[2], wire, const(0, len(wire))) for wire in taken]
            else:
                drive(net.dests[0], pyrtl.Input(len(net.dests[0]), f"from_part{number}"))
            for place, wire in enumerate(taken):
                drive(pyrtl.Output(len(wire), f"to_part{number}x{place}"), wire)
    return bool(large)


def _is_large(net: pyrtl.LogicNet) -> bool:
    if net.op in "m@":
        memory = net.op_param[1]
        return bool(memory.bitwidth << memory.addrwidth > _LARGE_MEMORY)
    return net.op == "*" and len(net.dests[0]) > _WIDE_PRODUCT


def _among_masters(core: pyrtl.Block) -> str:
    """The module `observed`. A master keeps a valid offer up until it is taken; other pins may do anything.

    The first cycle is a reset, and more may come at any time.
    """
    inputs, outputs = pins(core, pyrtl.Input), pins(core, pyrtl.Output)
    del inputs[RESET]
    offers = [pin for pin in inputs if pin.endswith("valid") and pin[:-5] + "ready" in outputs]
    channels = {valid: [pin for pin in inputs if valid_of(pin, inputs) == valid] for valid in offers}
    driven = {pin for valid, payload in channels.items() for pin in (valid, *payload)}
    ports = [f"input [{bits - 1}:0] {pin}" for pin, bits in inputs.items() if pin not in driven]
    body = [
        f"wire [{bits - 1}:0] {pin};"
        for pin, bits in (inputs | outputs).items()
        if pin in driven | {*outputs}
    ]
    for valid, payload in channels.items():
        bits, ready = sum(inputs[pin] for pin in payload), valid[:-5] + "ready"
        ports.append(f"input [{bits}:0] any_{valid}")
        body.append(
            f"any_source #({bits}) {valid}_source "
            f"(aclk, {RESET}, {ready}, any_{valid}, {valid}, {{{', '.join(payload)}}});"
        )
    for pin, bits in outputs.items():
        shown = "1" if pin.startswith("to_part") else f"{RESET} && {valid_of(pin, outputs) or 1}"
        ports.append(f"output [{bits - 1}:0] seen_{pin}")
        body.append(f"assign seen_{pin} = {shown} ? {pin} : 0;")
    return "\n".join(
        [
            f"module observed (input aclk, input stay_awake, {', '.join(ports)});",
            "reg started = 0;",
            "always @(posedge aclk) started <= 1;",
            f"wire {RESET} = started && stay_awake;",
            *body,
            "core core (.*);",
            "endmodule\n",
        ]
    )
