"""Induction over a few cycles, for claims that are strong enough to follow from each other."""

import re
from collections.abc import Sequence

from evidence.aig import Aig, mapped
from evidence.prover import Session

_SOLVE = "&get; &glucose2"
_AT_ONCE = 8  # claims; a solver takes far longer over all of them together


def inductive(abc: Session, graph: Aig, claims: Sequence[int], cycles: int) -> bool:
    """Whether these stay low in the first `cycles`, and after any so many in which they all were low."""
    flat, rows = _unrolled(graph, claims, cycles, from_start=True)
    if not _never(abc, flat, flat.any_of(claim for row in rows for claim in row)):
        return False
    flat, (*before, after) = _unrolled(graph, claims, cycles + 1, from_start=False)
    held = flat.any_of(claim for row in before for claim in row) ^ 1
    groups = (after[first : first + _AT_ONCE] for first in range(0, len(after), _AT_ONCE))
    return all(_never(abc, flat, flat.both(held, flat.any_of(group))) for group in groups)


def _never(abc: Session, graph: Aig, literal: int) -> bool:
    if literal < 2:
        return literal == 0
    return re.search("^UNSATISFIABLE", abc.run(graph.write([literal]), _SOLVE), re.MULTILINE) is not None


def _unrolled(
    graph: Aig, claims: Sequence[int], cycles: int, from_start: bool
) -> tuple[Aig, list[list[int]]]:
    """A graph with no latches, and the claims in each cycle. The first state is any, unless `from_start`."""
    cone, flat, rows = sorted(graph.cone(claims)), Aig(), []
    state = {node: 0 if from_start else flat.node() for node in cone if node in graph.latches}
    for _ in range(cycles):
        nodes = dict(state)
        for node in cone:
            if node in graph.gates:
                nodes[node] = flat.both(*(mapped(nodes, operand) for operand in graph.gates[node]))
            elif node not in state:
                nodes[node] = flat.node()
        rows.append([mapped(nodes, claim) for claim in claims])
        state = {latch: mapped(nodes, graph.latches[latch]) for latch in state}
    return flat, rows
