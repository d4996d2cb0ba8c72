"""Localization abstraction: latches that a proof can do without become inputs, which only adds behaviours.

The search for them is guesswork. Whatever it frees, a proof of what is left holds for the whole circuit.
"""

from collections.abc import Iterable, Sequence

from evidence.aig import Aig
from evidence.circuit import Part
from evidence.prover import Session, failed_output


def refined(abc: Session, graph: Aig, claim: int, free: set[Part], searches: Sequence[str]) -> set[Part]:
    """The parts that can stay `free`, when with all of them free the claim fails.

    Parts are put back, the nearest first, until none of ABC's `searches` finds a failure. Then as many as
    possible are freed again, the dearest and furthest first.
    """
    free, restored = set(free), list[Part]()

    def read(parts: Iterable[Part]) -> list[Part]:
        cone = graph.cone([claim], bits_of(free))
        return [part for part in parts if not cone.isdisjoint(part.bits)]

    def fails(parts: set[Part]) -> bool:
        circuit = graph.write([claim], bits_of(parts))
        return any(failed_output(abc.run(circuit, search)) is not None for search in searches)

    def release(parts: list[Part]) -> None:
        some = read(parts)
        free.update({*parts} - {*some})
        if some and not fails(free | {*some}):
            free.update(some)
        elif half := len(some) // 2:
            release(some[:half])
            release(some[half:])

    while nearest := read(sorted(free)):
        free -= {*nearest}
        restored = nearest + restored
        if not fails(free):
            release(sorted(restored, key=lambda part: -part.cost))
            break
    return free


def bits_of(parts: Iterable[Part]) -> set[int]:
    return {bit for part in parts for bit in part.bits}
