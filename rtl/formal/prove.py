"""Prove the properties in this folder on exported Verilog. Needs Yosys and its yosys-abc.

Every proof is unbounded, and starts from any power-up state. Each is shown not to be vacuous twice:
its `covered` state must be reachable, and it must fail once a fault is planted in the core.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.export.hdl import core_verilog
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hdl import Hierarchy
from hwperceptron.hdl.verilog import VERILOG
from hwperceptron.spec import REFERENCE_CORES, CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import register_map
from hwperceptron.values import Weights

sys.path.insert(0, str(Path(__file__).parents[2] / "sim"))
from evidence.prover import Proof, bench_macros, decide, macro_text, to_gates

HERE = Path(__file__).parent
SEARCH = "dc2; pdr -T 300"  # property-directed reachability
INDUCTION = (
    "scleanup; dc2; dprove -T 300"  # for arithmetic, which merges signals that are equal before it searches
)
BOUNDED = "scleanup; bmc3 -F 60 -T 300"  # enough to find a cover or a planted fault


class Claim(NamedTuple):
    properties: str  # a module, and its file
    spec: CoreSpec
    inner: str  # the core's wires that it looks at, besides weights and inputs
    fault: str  # a wire of the core, and what it is tied to
    loose: str = ""  # wires that are cut from their drivers and take any value, which only adds behaviours
    method: str = SEARCH


GATE = REFERENCE_CORES["gate"]
NARROW = CoreSpec(3, 2, 1, "s3/1", "s4/1", stream_width=8)
EVENTS = CoreSpec(4, 1, 1, "u1/0", "s4/0", events=True, banks=2)
FROZEN = CoreSpec(3, 1, 3, "s3/1", "s4/1", stream_width=8, frozen=True)
STEP = "writing overriding step_up_0"
OPERANDS = "bias_0_0 weight_0_0 weight_1_0 weight_2_0 frame_data"
CLAIMS = {
    "update": Claim("update", CoreSpec(4, 1, 4, "s8/5", "s16/5"), STEP, "weight_2_0[15] 1'b0", "learns_0"),
    "update-large-rate": Claim(
        "update", CoreSpec(2, 1, 2, "s5/1", "s4/2", 5.5), STEP, "weight_1_0[3] 1'b0", "learns_0"
    ),
    "sum": Claim(
        "sum", CoreSpec(3, 1, 3, "s2/1", "s3/1"), "commit bad_stages z_0", "z_0[5] 1'b0", OPERANDS, INDUCTION
    ),
    "handshakes-gate": Claim("handshakes", GATE, "", "out_z_0[0] m_axis_tready"),
    "handshakes-folded": Claim("handshakes", NARROW, "", "axil_busy 1'b0"),
    "handshakes-overlapped": Claim("handshakes", CoreSpec(8, 1, 1, "s2/0", "s3/0"), "", "axil_rvalid 1'b1"),
    "handshakes-events": Claim("handshakes", EVENTS, "", "axil_rvalid 1'b1"),
    "handshakes-frozen": Claim("handshakes", FROZEN, "", "out_valid 1'b1"),
    "weights-registers": Claim("weights", GATE, "commit update", "refetching 1'b1"),
    "weights-ram": Claim("weights", GATE.replace(banks=2), "commit update weight_strobe", "refetching 1'b1"),
}


def check(claim: Claim) -> dict[str, bool]:
    """Whether the property holds, its cover is reached, and its planted fault is found."""
    spec, top = claim.spec, claim.properties
    weights = Weights.of(spec, [1.5, -4, 0.5], -1) if spec.frozen else None
    netlist = Design.of(spec, weights).netlist()
    hierarchy, wires = Hierarchy(netlist, "core", VERILOG, "aclk"), netlist.wirevector_by_name
    macros, inner = _macros(claim, weights)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source in HERE.glob("*.sv*"):
            shutil.copy(source, folder)
        (folder / "core.v").write_text(core_verilog(spec, "core", weights))
        (folder / "macros.sv").write_text(macro_text(macros))

        def inside(name: str) -> str:
            """Where a wire of the netlist, or a bit of one, is in the flattened Verilog."""
            wire, _, bit = name.rstrip("]").partition("[")
            if wire not in wires:
                return name
            path, _, place = hierarchy.locate(wire)
            low = int(place.low or 0) + int(bit or 0)
            high = low if bit else low + len(wires[wire]) - 1
            return f"{'.'.join([*path, place.signal.name])}[{high}:{low}]"

        def exposed(wire: str) -> str:
            """As the port `inner_<wire>`."""
            port, bits = f"inner_{wire}", len(wires[wire])
            if wire in claim.loose.split():
                return f"add -input {port} {bits}; connect -nomap -set {inside(wire)} {port}"
            return f"add -output {port} {bits}; connect -nomap -set {port} {inside(wire)}"

        def outcome(output: str, method: str, fault: str | None = None) -> Proof:
            commands = [
                "read_verilog core.v; hierarchy -top core; proc -noopt; flatten; cd core",
                "setattr -unset init w:*",
                f"connect -nomap -set {' '.join(map(inside, fault.split()))}" if fault else "",
                *map(exposed, inner),
                "cd",
                f"read_verilog -sv macros.sv masters.sv {top}.sv",
                f"delete -port {top}/w:failed {top}/w:covered %u {top}/w:{output} %d",
            ]
            return decide(folder, to_gates(folder, commands, top), method)

        return {
            "holds": outcome("failed", claim.method) is Proof.HOLDS,
            "cover reached": outcome("covered", BOUNDED) is Proof.FAILS,
            "planted fault found": outcome("failed", BOUNDED, claim.fault) is Proof.FAILS,
        }


def _macros(claim: Claim, weights: Weights | None) -> tuple[dict[str, object], list[str]]:
    """The core's sizes as Verilog macros, and the inner wires that are made ports."""
    spec, timing, layout = claim.spec, Timing(claim.spec), exemplar_layout(claim.spec)
    wires = Design.of(spec, weights).netlist().wirevector_by_name
    stored, inputs = (
        [name.format(n) for n in reversed(range(spec.lanes))] for name in ("weight_{}_0", "x_{}")
    )
    inner = [*claim.inner.split(), *stored, *inputs, "bias_0_0"] if claim.inner else []
    loose = claim.loose.split()
    inner += [wire for wire in loose if wire not in inner]
    declared = " ".join(f"wire [{len(wires[wire]) - 1}:0] {wire}, inner_{wire};" for wire in inner)
    for wire in inner:
        declared += f" assign inner_{wire} = {wire};" if wire in loose else f" assign {wire} = inner_{wire};"
    macros = bench_macros(spec, sum(len(wires[wire]) for wire in loose)) | {
        "LANES": spec.lanes,
        "X_BITS": spec.input_format.bits,
        "X_FRACTION": spec.input_format.fraction,
        "W_BITS": spec.weight_format.bits,
        "GAIN": spec.gain,
        "BIAS_GAIN": spec.bias_gain,
        "CONTROL": register_map(spec)["CONTROL"].address,
        "SUM_CYCLES": timing.decision - timing.operands,
        "WINDOW": layout.frames + timing.operands + 2,
        "WEIGHTS": ", ".join(stored),
        "INPUTS": ", ".join(inputs),
        "INNER_WIRES": declared + f" assign {{{', '.join(loose)}}} = whim >> `BUS_WHIMS;" * bool(loose),
    }
    flags = {"FROZEN": spec.frozen, "IN_RAM": timing.ram_stages}
    return macros | {flag: 1 for flag, on in flags.items() if on}, inner


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="CLAIM", help=f"default: all of {', '.join(CLAIMS)}")
    names, failed = parser.parse_args().names or list(CLAIMS), False
    if unknown := [name for name in names if name not in CLAIMS]:
        parser.error(f"there is no claim {unknown[0]!r}; choose from {', '.join(CLAIMS)}")
    for name in names:
        started = time.perf_counter()
        try:
            parts = check(CLAIMS[name])
        except InputError as error:
            parser.error(str(error))
        failed |= not all(parts.values())
        words = ", ".join(part if done else f"NOT SHOWN: {part}" for part, done in parts.items())
        print(f"{name:<24}{words} ({time.perf_counter() - started:.1f} s)", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
