"""Mutation testing: plant single faults in designs' netlists, and count those that `verify` catches.

A catch counts only if the fault shows at the ports in the scenario that fails. Each survivor is put to a
formal proof that no legal traffic can tell it from the sound design, which needs Yosys.

    python sim/mutation.py --mutants 35 --seed 2
"""

import argparse
import dataclasses
import functools
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from evidence import ports
from evidence.equivalence import equivalence
from evidence.mutants import SELECT, Mutant, describe, draw_mutants, mutate
from evidence.prover import Proof
from evidence.targets import TARGETS

from hwperceptron._support import tools
from hwperceptron._support.parallel import parallel_map
from hwperceptron.design import Design
from hwperceptron.engines.base import Words
from hwperceptron.errors import InputError
from hwperceptron.verification.harness import Subject
from hwperceptron.verification.stimulus import Scenario
from hwperceptron.verification.suite import design_scenarios

BATCH = 125  # mutants compiled together

CAUGHT, HARMLESS, MISSED, UNDECIDED = OUTCOMES = "caught", "proved harmless", "missed", "undecided"
_PROVED = {Proof.HOLDS: HARMLESS, Proof.FAILS: MISSED, Proof.UNDECIDED: UNDECIDED}


def judge(batch: tuple[str, list[Mutant]], seconds: int) -> list[tuple[str, str, str]]:
    """For each mutant: its design's name, its outcome and its description."""
    name, mutants = batch
    design = TARGETS[name].design
    core = design.netlist()
    mutated = Subject.of(design, "jit", mutate(core, mutants))
    scenarios = list(design_scenarios(design, seed=0))  # those of `verify` at its defaults
    sound, *faulty = (dataclasses.replace(mutated, straps={SELECT: k}) for k in range(len(mutants) + 1))
    failures, expected = zip(*(ports.play(sound, scenario) for scenario in scenarios), strict=True)
    if any(failures):
        raise InputError(f"the design {name} fails with no fault switched on; run hwperceptron verify on it")
    outcomes = {
        mutant: simulate(subject, scenarios, expected)
        for mutant, subject in zip(mutants, faulty, strict=True)
    }
    unseen = [mutant for mutant in mutants if outcomes[mutant] == UNDECIDED]
    for mutant, proof in zip(unseen, equivalence(design, unseen, seconds), strict=True):
        outcomes[mutant] = _PROVED[proof]
    for mutant in mutants:
        if outcomes[mutant] in (MISSED, UNDECIDED):
            # A switch is only thrown after the first cycle of reset. Build the fault in, as a real one is.
            built_in = Subject.of(design, "jit", mutate(core, [mutant], switched=False))
            if (outcome := simulate(built_in, scenarios, expected)) != UNDECIDED:
                outcomes[mutant] = outcome
    return [(name, outcomes[m], words) for m, words in zip(mutants, describe(core, mutants), strict=True)]


def simulate(subject: Subject, scenarios: Sequence[Scenario], expected: Sequence[Words]) -> str:
    """`expected` has the sound design's outputs in each scenario."""
    outcome = UNDECIDED
    for scenario, sound in zip(scenarios, expected, strict=True):
        failed, outputs = ports.play(subject, scenario)
        if failed and not ports.differ(outputs, sound):  # a check on an inner wire may have come first
            outputs = ports.play(subject, dataclasses.replace(scenario, watched=False))[1]
        if ports.differ(outputs, sound):
            if failed:
                return CAUGHT
            outcome = MISSED
    return outcome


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
    parser.add_argument(
        "--seconds", type=int, default=40, help="of CPU time, for each long attempt at a proof"
    )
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
            print(f"{name}: {dict(counts[name])}", file=sys.stderr)
    except InputError as error:
        parser.error(str(error))
    print("\n".join(table(counts)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
