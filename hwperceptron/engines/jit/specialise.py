"""The logic of a cycle, simplified by assuming that idle parts stay idle.

Every assumption that the result depends on is checked by the compiled code, which hands over to the
general code when one fails. A wrong guess therefore costs time and never changes a result.
"""

from collections.abc import Callable
from typing import NamedTuple

from hwperceptron.engines.jit.graph import Node, Pack, reachable
from hwperceptron.engines.jit.guards import factors
from hwperceptron.engines.jit.layout import Layout, Store


class Cycle(NamedTuple):
    stores: list[Store]
    on_entry: Pack = ()
    """Conditions for using `stores`. Once true they stay so, unless a store ends the loop."""
    each_cycle: Pack = ()
    """Conditions that must be checked again before every cycle."""


def specialise(layout: Layout, steady_value: Callable[[Node], int | None]) -> Cycle:
    return _Rewriter(layout, steady_value).cycle()


class _Rewriter:
    """Each rewritten node comes with the assumptions that it rests on, as a bit mask."""

    def __init__(self, layout: Layout, steady_value: Callable[[Node], int | None]) -> None:
        self.layout, self.graph, self.steady_value = layout, layout.graph, steady_value
        self.assumptions: list[tuple[Node, Node]] = []
        self.rewritten: dict[Node, tuple[Node, int]] = {}

    def cycle(self) -> Cycle:
        graph, used, live = self.graph, 0, []
        for store in self.layout.stores:
            rewritten, basis = self.store(store)
            live += [rewritten] if rewritten else []
            used |= basis
        assumed = dict(pair for bit, pair in enumerate(self.assumptions) if used >> bit & 1)
        stores = []
        for store in live:
            expected = None if store.address else assumed.get(self.layout.fields(store.column)[0])
            if expected is None:
                stores.append(store)
            elif store.overrides:
                stores += [store, self.layout.leave_when(store.guard)]
            elif store.values[0] is not expected:
                differs = graph.invert(graph.compare("eq", store.values[0], expected))
                guard = tuple(dict.fromkeys(store.guard + factors(graph, differs)))
                stores += [store._replace(guard=guard), self.layout.leave_when(guard)]
        changing = {store.column for store in stores}
        on_entry: list[Node] = []
        each_cycle: list[Node] = []
        for node, value in assumed.items():
            below = reachable(node.args, set())
            varies = any(n.op == "field" and n.param[0] in changing for n in below)
            (each_cycle if varies else on_entry).append(graph.compare("eq", node, value))
        return Cycle(stores, tuple(on_entry), tuple(each_cycle))

    def store(self, store: Store) -> tuple[Store | None, int]:
        conditions = [self.rewrite(condition) for condition in store.guard]
        for condition, basis in conditions:
            if condition.equals(0):
                return None, basis
        used = 0
        values = [self.rewrite(value) for value in store.values]
        address = [self.rewrite(store.address)] if store.address else []
        if len(values) == 1 and values[0][0].op == "const" and not address:
            values[0] = values[0][0], values[0][1] | self.rewrite(self.layout.fields(store.column)[0])[1]
        for _, basis in conditions + values + address:
            used |= basis
        guard = dict.fromkeys(factor for node, _ in conditions for factor in factors(self.graph, node))
        nodes = tuple([node for node, _ in values])
        if not address and nodes == self.layout.fields(store.column):
            return None, used
        return store._replace(
            address=address[0][0] if address else None, guard=tuple(guard), values=nodes
        ), used

    def rewrite(self, node: Node) -> tuple[Node, int]:
        node = self.layout.resolve(node)
        if node not in self.rewritten:
            result, basis = self.simplify(node)
            value = self.steady_value(result)
            if value is not None:
                basis |= 1 << len(self.assumptions)
                self.assumptions.append((result, self.graph.const(value, node.width)))
                result = self.assumptions[-1][1]
            self.rewritten[node] = result, basis
        return self.rewritten[node]

    def simplify(self, node: Node) -> tuple[Node, int]:
        args: list[Node] = []
        used = 0
        for arg in node.args:
            result, basis = self.rewrite(arg)
            if result.op == "const":
                if node.op == "mux" and not args:
                    chosen, more = self.rewrite(node.args[1 if result.param else 2])
                    return chosen, basis | more
                decides = (
                    result.param == 0 if node.op in ("and", "mul") else node.op == "or" and result.is_ones
                )
                if decides:
                    return result, basis
            args.append(result)
            used |= basis
        return self.graph.rebuild(node, tuple(args)), used
