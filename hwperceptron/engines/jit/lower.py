"""From PyRTL's nets to the graph, computing only the low bits of each wire that something uses."""

from typing import NamedTuple

from hwperceptron.engines.jit.graph import Graph, Node
from hwperceptron.engines.jit.netlist import Memory, Net, Netlist

_BINARY = {"+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor", "n": "and"}


class Write(NamedTuple):
    memory: str
    address: Node
    data: Node
    enable: Node


class Design(NamedTuple):
    graph: Graph
    inputs: list[Node]
    registers: dict[Node, Node]
    """Each register, whose parameter is its name and first value, with its next value."""
    memories: list[Memory]
    writes: list[Write]
    halt: Node


def lower(netlist: Netlist) -> Design:
    graph = Graph()
    nodes: list[Node] = []
    widths = [net[1] for net in netlist.nets]
    for net, width in zip(netlist.nets, _used_widths(netlist, widths), strict=True):
        nodes.append(_lower_net(graph, net, width, [nodes[arg] for arg in net[2]], widths))
    return Design(
        graph,
        [node for node, net in zip(nodes, netlist.nets, strict=True) if net[0] == "I"],
        {nodes[r]: graph.extend("zext", nodes[value], widths[r]) for r, value in netlist.registers},
        netlist.memories,
        [Write(memory, nodes[a], nodes[d], nodes[e]) for memory, a, d, e in netlist.writes],
        graph.const(0, 1) if netlist.halt is None else nodes[netlist.halt],
    )


def _used_widths(netlist: Netlist, widths: list[int]) -> list[int]:
    used = [1] * len(widths)
    for _, value in netlist.registers:
        used[value] = widths[value]
    for _, address, data, _ in netlist.writes:
        used[address], used[data] = widths[address], widths[data]
    for position in reversed(range(len(widths))):
        op, _, args, param = netlist.nets[position]
        width = used[position]
        for arg in reversed(args):
            if op == "s":
                wanted = max(param[:width]) + 1
            elif op in "<>=m":
                wanted = widths[arg]
            else:
                wanted = min(width, widths[arg])
                if op == "c":
                    width -= wanted
            if wanted > used[arg]:
                used[arg] = wanted
    return used


def _lower_net(graph: Graph, net: Net, width: int, args: list[Node], widths: list[int]) -> Node:
    """At least the low `width` bits of the net."""
    op, full, positions, param = net
    if op == "s":
        if isinstance(param, range):
            return graph.slice(args[0], param[0], width)
        return graph.concat([graph.slice(args[0], bit, 1) for bit in param[:width]])
    if op == "c":
        parts = []
        for arg, position in zip(reversed(args), reversed(positions), strict=True):
            if width:
                parts.append(graph.slice(arg, 0, min(width, widths[position])))
                width -= parts[-1].width
        return graph.concat(parts)
    if op == "C":
        return graph.const(param, full)
    if op in "Irm":
        return graph.node({"I": "input", "r": "reg", "m": "read"}[op], full, tuple(args), param)
    if op in "<>=":
        a, b = reversed(args) if op == ">" else args
        return graph.compare("eq" if op == "=" else "ult", a, b)
    if op == "x":
        return graph.mux(args[0], graph.slice(args[2], 0, width), graph.slice(args[1], 0, width))
    args = [graph.extend("zext", arg, width) for arg in args]
    if op in "w~":
        return args[0] if op == "w" else graph.invert(args[0])
    result = graph.binary(_BINARY[op], args[0], args[1])
    return graph.invert(result) if op == "n" else result
