"""Mutation testing: plant single faults in designs' netlists, and count those that `verify` catches.

A catch counts only if the fault shows at the ports in the scenario that fails. Each survivor is put to a
formal proof that no legal traffic can tell it from the sound design, which needs Yosys.

    python sim/mutation.py --mutants 50
"""

import argparse
import dataclasses
import functools
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from evidence import ports
from evidence.miter import Miter
from evidence.mutants import SELECT, Mutant, describe, draw_mutants, mutate
from evidence.prover import Proof, bench_macros, macro_text, to_gates
from evidence.targets import TARGETS

from hwperceptron._support import tools
from hwperceptron._support.parallel import parallel_map
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.export.hdl import block_verilog
from hwperceptron.spec import CoreSpec
from hwperceptron.verification.harness import Subject, run_scenario
from hwperceptron.verification.suite import design_scenarios

FORMAL = Path(__file__).parents[1] / "rtl" / "formal"
BATCH = 125  # mutants compiled together

CAUGHT, HARMLESS, MISSED, UNDECIDED = OUTCOMES = "caught", "proved harmless", "missed", "undecided"
_PROVED = {Proof.HOLDS: HARMLESS, Proof.FAILS: MISSED, Proof.UNDECIDED: UNDECIDED}


def judge(batch: tuple[str, list[Mutant]], seconds: int) -> list[tuple[str, str, str]]:
    """For each mutant: its design's name, its outcome and its description."""
    (name, mutants), design = batch, TARGETS[batch[0]].design
    core = design.netlist()
    mutated = Subject.of(design, "jit", mutate(core, mutants))
    scenarios = list(design_scenarios(design, seed=0))  # those of `verify` at its defaults
    sound, *faulty = (dataclasses.replace(mutated, straps={SELECT: k}) for k in range(len(mutants) + 1))
    if any(run_scenario(sound, scenario).mismatch for scenario in scenarios):
        raise InputError(f"the design {name} fails with no fault switched on; run hwperceptron verify on it")
    expected = functools.cache(lambda number: ports.seen(sound, scenarios[number]))

    def caught(subject: Subject) -> bool:
        return any(
            run_scenario(subject, scenario).mismatch
            and ports.differ(ports.seen(subject, scenario), expected(number))
            for number, scenario in enumerate(scenarios)
        )

    survivors = [mutant for mutant, subject in zip(mutants, faulty, strict=True) if not caught(subject)]
    proofs = dict(zip(survivors, equivalence(design, survivors, seconds), strict=True))
    return [
        (name, _PROVED[proofs[mutant]] if mutant in proofs else CAUGHT, words)
        for mutant, words in zip(mutants, describe(core, mutants), strict=True)
    ]


def equivalence(design: CoreSpec | Design, mutants: list[Mutant], seconds: int) -> Iterator[Proof]:
    """Whether each mutant's outputs equal the sound core's in every cycle, from the same power-up state."""
    if not mutants:
        return
    core, bits = Design.given(design).netlist(), len(mutants).bit_length()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(FORMAL, folder, dirs_exist_ok=True)
        frozen = {} if Design.given(design).registers else {"FROZEN": 1}
        (folder / "macros.sv").write_text(macro_text(bench_macros(design) | frozen | {"MUTANT_BITS": bits}))
        (folder / "core.v").write_text(block_verilog(mutate(core, mutants), "core"))
        reads = ["read_verilog core.v", "read_verilog -sv macros.sv masters.sv observed.sv"]
        miter = Miter(folder, to_gates(folder, reads, "observed", zeroed=True), SELECT)
        for number in range(1, len(mutants) + 1):
            yield miter.decide(number, seconds)


def drawn(name: str, count: int, seed: int) -> list[Mutant]:
    design, base = TARGETS[name]
    spared = Design.of(base).netlist().wirevector_by_name if base else {}
    return draw_mutants(design.netlist(), count, seed, spared)


def table(counts: dict[str, Counter[str]]) -> Iterator[str]:
    total = sum(counts.values(), Counter[str]())
    yield f"{'':12}" + "".join(f"{outcome:>17}" for outcome in OUTCOMES)
    for name, row in (*counts.items(), ("all", total)):
        yield f"{name:12}" + "".join(f"{row[outcome]:17,}" for outcome in OUTCOMES)
    if harmful := total.total() - total[HARMLESS]:
        yield f"Caught {total[CAUGHT] / harmful:.1%} of the {harmful:,} that are not proved harmless."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--mutants", type=int, default=10, help="in each design")
    parser.add_argument("--designs", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seed", type=int, default=0, help="chooses the mutants")
    parser.add_argument("--seconds", type=int, default=1, help="for each search of a proof")
    parser.add_argument("--jobs", type=int, help="local processes (default: one per core)")
    parser.add_argument("--scheduler", help="a Dask scheduler's address, in place of local processes")
    parser.add_argument("--verbose", action="store_true", help="also list the harmless survivors")
    args = parser.parse_args()
    if min(args.mutants, args.seconds) < 1 or args.seed < 0:
        parser.error("give one mutant and one second or more, and a seed that is not negative")
    batches = []
    for name in args.designs:
        mutants = drawn(name, args.mutants, args.seed)
        batches += [(name, mutants[first : first + BATCH]) for first in range(0, len(mutants), BATCH)]
    counts = {name: Counter[str]() for name in args.designs}
    try:
        tools.find("yosys")
        task = functools.partial(judge, seconds=args.seconds)
        for outcomes in parallel_map(task, batches, args.jobs, args.scheduler):
            for name, outcome, words in outcomes:
                counts[name][outcome] += 1
                if outcome in (MISSED, UNDECIDED) or (args.verbose and outcome == HARMLESS):
                    print(f"{outcome:<17}{name}: {words}", flush=True)
            print(f"{name}: {counts[name][CAUGHT]:,} of {counts[name].total():,} caught", file=sys.stderr)
    except InputError as error:
        parser.error(str(error))
    print("\n".join(table(counts)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
