"""A sound and a faulty copy of a circuit, side by side, with claims that they agree.

Two whole copies of a core are often more than a model checker can keep in step. So the faulty copy gets
only some latches of its own, and reads the rest from the sound copy. The claims are that the outputs agree,
and so do the next values of the shared latches. By induction on time, two whole copies would then agree too.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evidence.aig import Aig, mapped
from evidence.circuit import Circuit


class Miter(NamedTuple):
    """The literals are high when a claim fails. The sound copy keeps the circuit's latch nodes."""

    graph: Aig
    outputs_differ: int
    will_differ: dict[int, int]  # for each shared latch that the fault reaches


def miter(circuit: Circuit, fault: int, copied: Sequence[Sequence[int]], tainted: bool = False) -> Miter:
    """Each `copied` bit gets a latch that says whether it differs. Invariants about that are short.

    If they are `tainted`, each word gets only one, which says that it may differ. That may be a false alarm.
    """
    nexts = circuit.graph.latches
    graph = Aig([*circuit.inputs, *nexts])
    flags: dict[int, int] = {}
    for word in copied:
        flags |= dict.fromkeys(word, graph.node()) if tainted else {bit: graph.node() for bit in word}
    own = {} if tainted else {bit: graph.xor(bit, flag) for bit, flag in flags.items()}
    sound, faulty = _copy(circuit, graph, {}, 0), _copy(circuit, graph, own, fault)
    taints = _spread(graph, flags) if tainted else {}

    def differs(literal: int) -> int:
        ours, theirs = mapped(sound, literal), mapped(faulty, literal)
        return graph.either(graph.xor(ours, theirs), taints.get(theirs & ~1, 0))

    graph.latches = {bit: mapped(sound, nexts[bit]) for bit in nexts}
    for bit, flag in flags.items():
        graph.latches[flag] = graph.either(graph.latches.get(flag, 0), differs(nexts[bit]))
    real = _unbroken(graph, [mapped(sound, fact) for fact in circuit.broken])
    will_differ = {
        bit: graph.both(real, claim) for bit in nexts if bit not in flags and (claim := differs(nexts[bit]))
    }
    return Miter(graph, graph.both(real, graph.any_of(map(differs, circuit.outputs))), will_differ)


def _unbroken(graph: Aig, facts: Sequence[int]) -> int:
    """High until one of these is. Only an abstraction can break a proved fact, and then no claim fails."""
    if not facts:
        return 1
    earlier = graph.node()
    graph.latches[earlier] = graph.any_of([earlier, *facts])
    return graph.latches[earlier] ^ 1


def _copy(circuit: Circuit, graph: Aig, own: dict[int, int], fault: int) -> dict[int, int]:
    """Add the circuit's gates to the graph, with `own` for some latches. Gives what replaces each node."""
    nodes = own | {pin: fault >> bit & 1 for pin, bit in circuit.switch.items()}
    for gate, (one, other) in circuit.graph.gates.items():
        nodes[gate] = graph.both(mapped(nodes, one), mapped(nodes, other))
    return nodes


def _spread(graph: Aig, flags: dict[int, int]) -> dict[int, int]:
    """For each node, whether other values in the tainted latches could change it.

    A taint passes a gate unless the other operand is an untainted 0.
    """
    taints = dict(flags)
    for gate, (one, other) in list(graph.gates.items()):
        first, second = taints.get(one & ~1, 0), taints.get(other & ~1, 0)
        if first or second:
            through_first = graph.both(first, graph.either(other, second))
            taints[gate] = graph.either(through_first, graph.both(second, one))
    return taints
