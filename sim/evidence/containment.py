"""Proofs that a fault never shows at a circuit's outputs, mostly because it stays within a few registers."""

import contextlib
import math
from collections.abc import Collection, Sequence
from pathlib import Path

from evidence.aig import Aig
from evidence.circuit import Circuit
from evidence.localization import bits_of, refined
from evidence.miter import miter
from evidence.prover import OutOfTime, Proof, Session, decide, failed_output, verdict

_MOST_COPIED = 16  # registers; a fault that spreads further is seldom contained
_SHORT = 8  # times less than a containment has, for an attempt on two whole copies

# ABC's commands.
_MERGE = "scleanup; lcorr; scorr; iprove"  # proves the two copies' registers equal by induction
_WHOLE_SEARCH = "scleanup; scorr; dc2; pdr -t"
_PROVE = "lcorr; dc2; pdr -n -c"
_FIRST_FAILURE = "bmc3 -F 40 -C 2000"
_SEARCHES = (["bmc3 -F 40 -C 500"], ["bmc3 -F 40 -C 500", "bmc3 -S 39 -F 40 -C 20000"])
"""For a failure, quick and thorough. Many are easier to find in a late cycle than in an early one."""


def harmless(folder: Path, circuit: Circuit, fault: int, seconds: int) -> Proof:
    """Whether the outputs with the switch at `fault` always equal those with it at 0.

    Each of two attempts at containment may take so many `seconds` of CPU time.
    """
    copies = miter(circuit, fault, list(circuit.registers.values()))
    whole = copies.graph.write([copies.outputs_differ])

    def on_whole(method: str) -> Proof:
        return decide(folder, whole, method, math.ceil(seconds / _SHORT))

    if (proof := on_whole(_MERGE)) is not Proof.UNDECIDED:
        return proof
    for tainted in (True, False):
        with contextlib.suppress(OutOfTime):
            if (proof := contain(Session(folder, seconds), circuit, fault, tainted)) is not Proof.UNDECIDED:
                return proof
    return on_whole(_WHOLE_SEARCH)


def contained_without(
    folder: Path, circuit: Circuit, fault: int, seconds: int, freed: Collection[int]
) -> bool:
    """Whether the fault is proved harmless with these latches free, in two attempts of `seconds`."""
    for tainted in (False, True):
        with contextlib.suppress(OutOfTime):
            if contain(Session(folder, seconds), circuit, fault, tainted, freed) is Proof.HOLDS:
                return True
    return False


def contain(
    abc: Session, circuit: Circuit, fault: int, tainted: bool, freed: Collection[int] | None = None
) -> Proof:
    """Copy each register that the fault is found to disturb, until the rest are proved to agree.

    The latches that the proof does without are searched for, unless `freed` gives them.
    """
    copied: list[list[int]] = []
    for _ in range(_MOST_COPIED + 1):
        graph, outputs_differ, will_differ = miter(circuit, fault, copied, tainted)
        reached = [
            (register, some)
            for register, bits in circuit.registers.items()
            if (some := [bit for bit in bits if bit in will_differ])
        ]
        claims = [outputs_differ, *(graph.any_of(will_differ[bit] for bit in bits) for _, bits in reached)]
        failed = failed_output(abc.run(graph.write(claims), _FIRST_FAILURE)) if freed is None else None
        if failed == 0 and not tainted:  # every claim held until then, so two whole copies differ too
            return Proof.FAILS
        if failed is None:
            if freed is None:
                said = _prove(abc, circuit, graph, claims)
            else:
                said = abc.run(graph.write(claims, freed), _PROVE)
            if verdict(said) is Proof.HOLDS:
                return Proof.HOLDS
            failed = failed_output(said)
        if not failed:  # the time ran out, or the outputs' claim failed in what may be a false alarm
            break
        copied += circuit.words(*reached[failed - 1])
    return Proof.UNDECIDED


def _prove(abc: Session, circuit: Circuit, graph: Aig, claims: Sequence[int]) -> str:
    """What ABC says of an abstraction. A claim that fails gets back the parts it needs, for another try."""
    free, searched = set(circuit.parts()), dict[int, int]()
    while True:
        said = abc.run(graph.write(claims, bits_of(free)), _PROVE)
        failed = failed_output(said)
        if failed is None or (tries := searched.get(failed, 0)) == len(_SEARCHES):
            return said
        free = refined(abc, graph, claims[failed], free, _SEARCHES[tries])
        searched[failed] = tries + 1
