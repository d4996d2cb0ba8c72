"""The stores of one cycle, sorted into a tree of branches by the conditions that they share."""

from collections import Counter
from typing import NamedTuple

from hwperceptron.engines.jit.graph import DagNode
from hwperceptron.engines.jit.guards import Guard
from hwperceptron.engines.jit.instructions import Instruction
from hwperceptron.engines.jit.lanes import Lanes
from hwperceptron.engines.jit.layout import StateColumn, StateLayout, Store
from hwperceptron.engines.jit.operations import SIGN, ZERO
from hwperceptron.engines.jit.profile import Profile


class Assignment(NamedTuple):
    column: StateColumn
    pointer: Instruction
    value: Instruction


class Scope(NamedTuple):
    condition: Instruction
    likelihood: float | None
    items: list["Assignment | Scope"]
    last: bool = False
    """It must follow every item that is not."""


ScopeItem = Assignment | Scope


class Scopes:
    def __init__(self, layout: StateLayout, lanes: Lanes, profile: Profile | None) -> None:
        self._graph, self._lanes, self._profile = layout.graph, lanes, profile

    def build(self, stores: list[Store]) -> list[ScopeItem]:
        # Vectors go first, so that scalar logic takes their lanes rather than computing them again.
        for store in stores:
            if store.column.count > 1:
                self._lanes.value(store.values)
        items = self._nest([store for store in stores if not store.overrides], ())
        resets = [store for store in stores if store.overrides]
        for guard in dict.fromkeys(store.guard for store in resets):
            condition = self._lanes.condition((self._graph.every(guard),))
            items.append(
                Scope(condition, 0.0, [self._assign(s) for s in resets if s.guard == guard], last=True)
            )
        return items

    def _nest(self, stores: list[Store], outer: Guard) -> list[ScopeItem]:
        items: list[ScopeItem] = [self._assign(store) for store in stores if not store.guard]
        waiting = [store for store in stores if store.guard]
        while waiting:
            best = Counter(condition for store in waiting for condition in store.guard).most_common(1)[0][0]
            inside = [store for store in waiting if best in store.guard]
            waiting = [store for store in waiting if best not in store.guard]
            shared = tuple([c for c in inside[0].guard if all(c in store.guard for store in inside)])
            shared = tuple(filter(_is_coincidence, shared))[:1] or shared
            inside = [s._replace(guard=tuple([c for c in s.guard if c not in shared])) for s in inside]
            condition = self._lanes.condition((self._graph.every(shared),))
            items.append(
                Scope(condition, self._likelihood(shared, outer), self._nest(inside, outer + shared))
            )
        return items

    def _likelihood(self, guard: Guard, given: Guard) -> float | None:
        if _is_coincidence(guard[0]):
            return 0.0
        if self._profile is None:
            return None
        both, outer = (self._profile.likelihood(self._graph.every(g)) for g in (given + guard, given))
        return both / outer if both is not None and outer else None

    def _assign(self, store: Store) -> Assignment:
        column = store.column
        value = self._lanes.fit(store.values, SIGN if column.signed else ZERO, column.bits)
        return Assignment(column, self._lanes.pointer(column.offset, column.stride, store.address), value)


def _is_coincidence(condition: DagNode) -> bool:
    """Long words are seldom equal, so that is tested first and alone."""
    return condition.op == "eq" and all(arg.width >= 32 and arg.op != "const" for arg in condition.args)
