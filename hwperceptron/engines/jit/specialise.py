"""The logic of a cycle, simplified by assuming that idle parts stay idle.

Every assumption that the result depends on is checked by the compiled code, which hands over to the
general code when one fails. A wrong guess therefore costs time and never changes a result.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hwperceptron.engines.base import Forecast
from hwperceptron.engines.jit.graph import DagNode, Pack, mask, reachable
from hwperceptron.engines.jit.guards import conjuncts
from hwperceptron.engines.jit.layout import StateLayout, Store
from hwperceptron.engines.jit.profile import Profile
from hwperceptron.engines.jit.state_map import scatter


class Cycle(NamedTuple):
    stores: list[Store]
    on_entry: Pack = ()
    """Conditions for using `stores`. Once true they stay so, unless a store ends the loop."""
    each_cycle: Pack = ()
    """Conditions that must be checked again before every cycle."""


def lasting(layout: StateLayout, snapshot: bytes, forecast: Forecast) -> Profile:
    """The part of a snapshot that lasts, if the forecast's steady and constant values do.

    Every register is supposed to last, until its logic shows that it may not. That can unsettle others.
    """
    places = layout.state.inputs | layout.state.registers
    promised = {places[name].offset for name in (*forecast.steady, *forecast.constant) if name in places}
    for name in forecast.constant.keys() & layout.scalars.keys():
        place = places[name]
        kept = scatter(place, forecast.constant[name] & mask(place.width))
        snapshot = snapshot[: place.offset] + kept + snapshot[place.offset + len(kept) :]
    unknown = {place.offset for place in layout.state.inputs.values()} - promised
    stores = [store for store in layout.stores if not store.address and store.column.offset not in promised]
    while True:
        profile = Profile(layout, [snapshot], unknown)
        rewriter = _Rewriter(layout, profile.stored_value)
        changing = {store.column for store in stores if rewriter.may_change(store)}
        if not changing:
            return profile
        unknown |= {
            column.offset + lane * column.bits // 8 for column in changing for lane in range(column.count)
        }
        stores = [store for store in stores if store.column not in changing]


def without_idle_logic(layout: StateLayout, profile: Profile) -> Cycle:
    graph = layout.graph
    live, assumed = _Rewriter(layout, profile.invariant_value).stores(layout.stores)
    stores = []
    for store in live:
        expected = None if store.address else assumed.get(layout.fields(store.column)[0])
        if expected is None:
            stores.append(store)
            continue
        guard = store.guard
        if not store.overrides:
            differs = graph.invert(graph.compare("eq", store.values[0], expected))
            guard = tuple(dict.fromkeys(guard + conjuncts(graph, differs)))
        stores += [store._replace(guard=guard), layout.exit_when(guard)]
    changing = {store.column for store in stores}
    on_entry: list[DagNode] = []
    each_cycle: list[DagNode] = []
    for node, value in assumed.items():
        varies = any(n.op == "field" and n.param[0] in changing for n in reachable(node.args, set()))
        (each_cycle if varies else on_entry).append(graph.compare("eq", node, value))
    return Cycle(stores, tuple(on_entry), tuple(each_cycle))


def assuming(
    layout: StateLayout, values: Mapping[DagNode, int], stores: list[Store]
) -> tuple[list[Store], dict[DagNode, int]]:
    """What is left of `stores` when some nodes have these values, and the values that it rests on."""
    live, assumed = _Rewriter(layout, values.get).stores(stores)
    return live, {node: value.param for node, value in assumed.items()}


class _Rewriter:
    """Each rewritten node comes with the assumptions that it rests on, as a bit mask."""

    def __init__(self, layout: StateLayout, invariant_value: Callable[[DagNode], int | None]) -> None:
        self.layout, self.graph, self.invariant_value = layout, layout.graph, invariant_value
        self.assumptions: list[tuple[DagNode, DagNode]] = []
        self.rewritten: dict[DagNode, tuple[DagNode, int]] = {}

    def stores(self, stores: list[Store]) -> tuple[list[Store], dict[DagNode, DagNode]]:
        """The stores that can still change something, and the values that were assumed."""
        used, live = 0, []
        for store in stores:
            rewritten, basis = self.store(store)
            live += [rewritten] if rewritten else []
            used |= basis
        return live, dict(pair for bit, pair in enumerate(self.assumptions) if used >> bit & 1)

    def may_change(self, store: Store) -> bool:
        if store.column.count > 1:  # rewriting all its lanes would take long, and seldom tell more
            return not any(self.rewrite(condition)[0].equals(0) for condition in store.guard)
        return self.store(store)[0] is not None

    def store(self, store: Store) -> tuple[Store | None, int]:
        conditions = [self.rewrite(condition) for condition in store.guard]
        for condition, basis in conditions:
            if condition.equals(0):
                return None, basis
        used = 0
        values = [self.rewrite(value) for value in store.values]
        address = [self.rewrite(store.address)] if store.address else []
        for _, basis in conditions + values + address:
            used |= basis
        nodes = tuple([node for node, _ in values])
        if not address and not store.overrides:
            present = self.layout.fields(store.column)
            assumed, basis = self.rewrite(present[0])
            if nodes == present:
                return None, used
            if nodes == (assumed,):
                return None, used | basis
        guard = tuple(dict.fromkeys(f for node, _ in conditions for f in conjuncts(self.graph, node)))
        return store._replace(address=address[0][0] if address else None, guard=guard, values=nodes), used

    def rewrite(self, node: DagNode) -> tuple[DagNode, int]:
        node = self.layout.resolve(node)
        if node not in self.rewritten:
            result, basis = self.simplify(node)
            value = self.invariant_value(result)
            if value is not None:
                basis |= 1 << len(self.assumptions)
                self.assumptions.append((result, self.graph.const(value, node.width)))
                result = self.assumptions[-1][1]
            self.rewritten[node] = result, basis
        return self.rewritten[node]

    def simplify(self, node: DagNode) -> tuple[DagNode, int]:
        args: list[DagNode] = []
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
