"""Whether faults are harmless: a design of any bus is put among legal masters, and turned into gates."""

import functools
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import pyrtl

from evidence.circuit import LEMMA, Circuit
from evidence.containment import contained_without, harmless
from evidence.induction import inductive
from evidence.lemmas import POINTERS, Lemma, first_buffer, watched
from evidence.mutants import SELECT, Mutant, mutate
from evidence.ports import RESET, pins, valid_of
from evidence.prover import OutOfTime, Proof, Session, to_gates
from hwperceptron import engines
from hwperceptron.design import Design
from hwperceptron.export.hdl import block_verilog
from hwperceptron.hardware.lib.wires import Wire, choose, const, drive, new_block

_MASTERS = Path(__file__).parents[2] / "rtl" / "formal" / "masters.sv"
_LARGE_MEMORY, _WIDE_PRODUCT = 2048, 20  # bits
_MEMORIES, _MULTIPLIERS = "m@", "*"  # PyRTL's operators
_WISHBONE_CYCLE = "wb_cyc_i"
_LEMMA_CYCLES = 4  # of induction
_LEMMA_SHARE = 6  # times the time of an attempt, since all a design's mutants share the lemma


def equivalence(design: Design, mutants: Sequence[Mutant], seconds: int) -> Iterator[Proof]:
    """Whether each mutant's outputs equal the sound design's in every cycle, from the same power-up state.

    Large parts are cut out. After what may be a false alarm, the multipliers are put back for another try.
    The last try is on the control logic alone, with the design's lemma if that can be proved.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        @functools.cache
        def gates(cut: str, lemma: Lemma | None = None) -> tuple[Circuit, str]:
            core = mutate(design.netlist(), mutants)
            return _gates(folder, watched(core, design, lemma, supported=False) if lemma else core, cut)

        @functools.cache
        def lemma() -> Lemma | None:
            kind = first_buffer(design)
            return kind if kind and lemma_holds(folder, design, kind, _LEMMA_SHARE * seconds) else None

        for number in range(1, len(mutants) + 1):
            circuit, cut = gates(ops := _MEMORIES + _MULTIPLIERS)
            proof = harmless(folder, circuit, number, seconds)
            if proof is Proof.FAILS and _MULTIPLIERS in cut:
                circuit, cut = gates(ops := _MEMORIES)
                proof = harmless(folder, circuit, number, seconds)
            if proof is Proof.UNDECIDED:
                circuit = gates(ops, kind)[0] if (kind := lemma()) else circuit
                pointers = [bit for name in POINTERS for bit in circuit.registers.get(f"core.{name}", ())]
                if contained_without(folder, circuit, number, seconds, {*circuit.datapath(), *pointers}):
                    proof = Proof.HOLDS
            yield Proof.UNDECIDED if cut and proof is Proof.FAILS else proof


def lemma_holds(folder: Path, design: Design, kind: Lemma, seconds: int) -> bool:
    """Whether its facts and their support are proved of the sound design, in so many seconds."""
    core = watched(design.netlist(), design, kind, supported=True)
    circuit, _ = _gates(folder, core, _MEMORIES + _MULTIPLIERS, kind.memories)
    try:
        return inductive(Session(folder, seconds), circuit.graph, circuit.broken, _LEMMA_CYCLES)
    except OutOfTime:
        return False


def _gates(folder: Path, netlist: pyrtl.Block, ops: str, kept: Collection[str] = ()) -> tuple[Circuit, str]:
    """Without the large parts that have these operators. Also gives the operators of those that it found.

    The memories that are named in `kept` stay, however large.
    """
    core = engines.link([netlist])  # which frees the names of temporary wires
    drivers = {net.dests[0].name: net for net in core.logic if net.dests}
    large = [net for net in core.logic if net.op in ops and _is_large(net, drivers)]
    large = [net for net in large if net.op in _MULTIPLIERS or net.op_param[1].name not in kept]
    _cut_out(core, large)
    shutil.copy(_MASTERS, folder)
    (folder / "core.v").write_text(block_verilog(core, "core"), encoding="utf-8")
    (folder / "observed.sv").write_text(_among_masters(core), encoding="utf-8")
    reads = ["read_verilog core.v", f"read_verilog -sv {_MASTERS.name} observed.sv"]
    blif = to_gates(folder, reads, "observed", zeroed=True)
    return Circuit(folder, blif, SELECT), "".join({net.op for net in large})


def _cut_out(core: pyrtl.Block, parts: list[pyrtl.LogicNet]) -> None:
    """Turn what goes into these memory ports and multipliers into outputs, and what comes out into inputs.

    If two copies always give such a part the same, it always gives them the same, so a proof that they agree
    whatever it gives still holds. A difference may be a false alarm.
    """
    parts = sorted(parts, key=lambda net: [wire.name for wire in (*net.dests, *net.args)])
    with new_block(), pyrtl.set_working_block(core, no_sanity_check=True):
        for number, net in enumerate(parts):
            core.logic.remove(net)
            taken: list[Wire] = list(net.args)
            if net.op == "@":
                taken = [choose(taken[2], wire, const(0, len(wire))) for wire in taken]
            else:
                drive(net.dests[0], pyrtl.Input(len(net.dests[0]), f"from_part{number}"))
            for place, wire in enumerate(taken):
                drive(pyrtl.Output(len(wire), f"to_part{number}x{place}"), wire)


def _is_large(net: pyrtl.LogicNet, drivers: Mapping[str, pyrtl.LogicNet]) -> bool:
    """Of a multiplier or a memory's port. All the ports of one memory get the same answer."""
    if net.op in _MULTIPLIERS:
        return len(net.dests[0]) > _WIDE_PRODUCT
    memory = net.op_param[1]
    reads = [each for each in drivers.values() if each.op == "m" and each.op_param[1] is memory]
    address_bits = max((_used_bits(read.args[0], drivers) for read in reads), default=0)
    return bool(memory.bitwidth << address_bits > _LARGE_MEMORY)


def _used_bits(address: Wire, drivers: Mapping[str, pyrtl.LogicNet]) -> int:
    """Without the zeros that pad it, since a small RAM is declared deeper than it is."""
    net = drivers.get(address.name)
    if net and net.op == "c" and isinstance(net.args[0], pyrtl.Const) and net.args[0].val == 0:
        return len(address) - len(net.args[0])
    return len(address)


def _among_masters(core: pyrtl.Block) -> str:
    """The module `observed`. A master keeps a valid offer up until it is taken; other pins may do anything.

    The first cycle is a reset, and more may come at any time. A Wishbone master begins no cycle straight
    after one, by rule 3.20 of its standard.
    """
    inputs, outputs = pins(core, pyrtl.Input), pins(core, pyrtl.Output)
    del inputs[RESET]
    offers = [pin for pin in inputs if pin.endswith("valid") and pin[:-5] + "ready" in outputs]
    channels = {valid: [pin for pin in inputs if valid_of(pin, inputs) == valid] for valid in offers}
    driven = {pin for valid, payload in channels.items() for pin in (valid, *payload)}
    driven |= {_WISHBONE_CYCLE} & {*inputs}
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
    if _WISHBONE_CYCLE in inputs:
        ports.append("input any_cycle")
        body.append(f"reg was_awake = 0; always @(posedge aclk) was_awake <= {RESET};")
        body.append(f"assign {_WISHBONE_CYCLE} = was_awake && any_cycle;")
    for pin, bits in outputs.items():
        shown = "1" if pin.startswith(("to_part", LEMMA)) else f"{RESET} && {valid_of(pin, outputs) or 1}"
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
