"""The stores of one cycle, sorted into a tree of branches by the conditions that they share."""

from collections import Counter
from typing import NamedTuple

from hwperceptron.engines.jit.graph import Node
from hwperceptron.engines.jit.instructions import Instruction
from hwperceptron.engines.jit.lanes import Lanes
from hwperceptron.engines.jit.layout import Column, Layout, Store
from hwperceptron.engines.jit.operations import SIGN, ZERO


class Assignment(NamedTuple):
    column: Column | None
    pointer: Instruction
    value: Instruction


class Scope(NamedTuple):
    condition: Instruction
    items: list["Assignment | Scope"]


Item = Assignment | Scope


def build_scopes(layout: Layout, lanes: Lanes, stores: list[Store]) -> list[Item]:
    # Vectors go first, so that scalar logic takes their lanes rather than computing them again.
    for store in stores:
        if store.column.count > 1:
            lanes.value(store.values)
    return _nest(layout, lanes, stores)


def _nest(layout: Layout, lanes: Lanes, stores: list[Store]) -> list[Item]:
    items: list[Item] = [_assign(lanes, store) for store in stores if not store.guard]
    waiting = [store for store in stores if store.guard]
    while waiting:
        best = Counter(condition for store in waiting for condition in store.guard).most_common(1)[0][0]
        inside = [store for store in waiting if best in store.guard]
        waiting = [store for store in waiting if best not in store.guard]
        shared: list[Node] = [c for c in inside[0].guard if all(c in store.guard for store in inside)]
        inside = [s._replace(guard=tuple([c for c in s.guard if c not in shared])) for s in inside]
        items.append(Scope(lanes.condition((layout.graph.every(shared),)), _nest(layout, lanes, inside)))
    return items


def _assign(lanes: Lanes, store: Store) -> Assignment:
    column = store.column
    value = lanes.fit(store.values, SIGN if column.signed else ZERO, column.bits)
    return Assignment(column, lanes.pointer(column.offset, column.stride, store.address), value)
