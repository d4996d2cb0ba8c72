"""Single faults in a netlist, with which to measure how much the checks can see."""

import itertools
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyrtl

from hwperceptron import engines
from hwperceptron.engines.wiring import is_named
from hwperceptron.hardware.lib.wires import Wire, choose, const, drive, equals, new_block

SELECT = "mutant"
"""The input of a mutated netlist: k switches the kth fault on, counting from 1, and 0 none."""

SWAP, STUCK, MUX, CONSTANT = KINDS = ("operator swapped", "bit stuck", "mux inverted", "constant changed")
_SWAPS = {
    "+": "-",
    "-": "+",
    "*": "+",
    "&": "|^",
    "|": "&^",
    "^": "&|",
    "<": ">=",
    ">": "<=",
    "=": "<>",
    "~": "w",
}


class Mutant(NamedTuple):
    kind: str
    wire: str  # what the faulty gate drives
    operator: str = ""  # the new one
    bit: int = 0
    value: int = 0  # of the stuck bit; or, for a constant, which argument it is


def draw_mutants(core: pyrtl.Block, count: int, seed: int, spared: Collection[str] = ()) -> list[Mutant]:
    """Different faults: a kind at random, then a gate that can have it.

    A gate is left out if no output depends on it, or if the nearest named wire that it feeds is `spared`.
    """
    random, feeds = np.random.default_rng([seed, 6]), _nearest_name(core)
    gates = [net for net in _behind_outputs(core) if feeds(net.dests[0].name) not in spared]
    sites = {
        SWAP: [net for net in gates if net.op in _SWAPS],
        STUCK: gates,
        MUX: [net for net in gates if net.op == "x"],
        CONSTANT: [net for net in gates if _constants(net)],
    }
    found: dict[Mutant, None] = {}
    while len(found) < min(count, len(gates)):
        kind = KINDS[random.integers(len(KINDS))]
        if not sites[kind]:
            continue
        net = sites[kind][random.integers(len(sites[kind]))]
        mutant = Mutant(kind, net.dests[0].name)
        if kind == SWAP:
            mutant = mutant._replace(operator=str(random.choice(list(_SWAPS[net.op]))))
        elif kind != MUX:
            value = int(random.integers(2) if kind == STUCK else random.choice(_constants(net)))
            bit = int(random.integers(len(net.dests[0] if kind == STUCK else net.args[value])))
            mutant = mutant._replace(bit=bit, value=value)
        found[mutant] = None
    return list(found)


def mutate(core: pyrtl.Block, mutants: Sequence[Mutant], switched: bool = True) -> pyrtl.Block:
    """A copy that holds every fault behind `SELECT`, so that it is compiled once; or with all of them on."""
    block = engines.link([core])
    with new_block(), pyrtl.set_working_block(block, no_sanity_check=True):
        drivers = {net.dests[0].name: net for net in block.logic if net.dests}
        select = pyrtl.Input(len(mutants).bit_length(), SELECT) if switched else None
        numbered = sorted(enumerate(mutants, 1), key=lambda item: item[1].wire)
        for name, group in itertools.groupby(numbered, lambda item: item[1].wire):
            net = drivers[name]
            block.logic.remove(net)
            value = sound = _gate(net, net.op, net.args)
            for number, mutant in group:
                faulty = _faulty(net, sound, mutant)
                value = faulty if select is None else choose(equals(select, number), faulty, value)
            drive(net.dests[0], value)
    return block


def describe(core: pyrtl.Block, mutants: Sequence[Mutant]) -> list[str]:
    """Each fault in words, with the nearest named wire that it feeds."""
    feeds = _nearest_name(core)
    details = {SWAP: " to {operator}", STUCK: " (bit {bit} at {value})", MUX: "", CONSTANT: " (bit {bit})"}
    return [
        f"{m.kind}{details[m.kind].format(**m._asdict())} at {m.wire}, before {feeds(m.wire)}"
        for m in mutants
    ]


def _behind_outputs(core: pyrtl.Block) -> list[pyrtl.LogicNet]:
    """The gates that synthesis could keep, in the order of their names."""
    drivers: dict[str, list[pyrtl.LogicNet]] = {}
    for net in engines.link([core]).logic:
        drivers.setdefault(net.dests[0].name if net.dests else net.op_param[1].name, []).append(net)
    reached, names = set[str](), {wire.name for wire in core.wirevector_subset((pyrtl.Output,))}
    while names:
        reached |= names
        nets = [net for name in names for net in drivers.get(name, ())]
        names = {argument.name for net in nets for argument in net.args}
        names = (names | {net.op_param[1].name for net in nets if net.op == "m"}) - reached
    return [net for name in sorted(reached) for net in drivers.get(name, ()) if net.op not in "r@"]


def _nearest_name(core: pyrtl.Block) -> Callable[[str], str]:
    """For the name of a wire, that of the nearest named one that it feeds."""
    users: dict[str, list[str]] = {}
    for net in engines.link([core]).logic:
        for argument in net.args:
            users.setdefault(argument.name, []).append(
                net.dests[0].name if net.dests else net.op_param[1].name
            )

    def feeds(name: str) -> str:
        names = [name]
        while names and not any(map(is_named, names)):
            names = sorted({user for name in names for user in users.get(name, ())})
        return next(filter(is_named, names), "nothing")

    return feeds


def _constants(net: pyrtl.LogicNet) -> list[int]:
    return [number for number, argument in enumerate(net.args) if isinstance(argument, pyrtl.Const)]


def _gate(net: pyrtl.LogicNet, op: str, arguments: Sequence[Wire]) -> Wire:
    output = Wire(len(net.dests[0]))
    pyrtl.working_block().add_net(pyrtl.LogicNet(op, net.op_param, tuple(arguments), (output,)))  # type: ignore[call-arg,arg-type]
    return output


def _faulty(net: pyrtl.LogicNet, sound: Wire, mutant: Mutant) -> Wire:
    arguments, mask = list(net.args), 1 << mutant.bit
    if mutant.kind == STUCK:
        return sound | const(mask, len(sound)) if mutant.value else sound & const(~mask, len(sound))
    if mutant.kind == SWAP and net.op == "*":
        return (arguments[0] + arguments[1]).zero_extended(len(sound))
    if mutant.kind == MUX:
        arguments[1:] = arguments[:0:-1]
    elif mutant.kind == CONSTANT:
        old = arguments[mutant.value]
        arguments[mutant.value] = const(old.val ^ mask, len(old))  # type: ignore[attr-defined]
    return _gate(net, mutant.operator or net.op, arguments)
