"""Linked blocks as plain data, in an order that does not depend on Python's hashing."""

from typing import Any, NamedTuple

import pyrtl

from hwperceptron.engines.wiring import Wiring, rom_words


class Memory(NamedTuple):
    name: str
    width: int
    depth: int
    contents: tuple[int, ...] = ()


Net = tuple[str, int, tuple[int, ...], Any]
"""PyRTL's operation (or I, C for an input, a constant), width, positions of the arguments, parameter."""


class Netlist(NamedTuple):
    """Only what can be observed. State that has no name of its own is called `#number`."""

    nets: list[Net]
    """Arguments come before their users."""
    registers: list[tuple[int, int]]
    """The position of each register and of its next value."""
    writes: list[tuple[str, int, int, int]]
    """Memory, address, data and enable."""
    memories: list[Memory]
    halt: int | None


def flatten(wiring: Wiring) -> Netlist:
    return _Walk(wiring).netlist()


class _Walk:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.drivers = {net.dests[0]: net for block in wiring.blocks for net in block.logic if net.dests}
        self.positions: dict[pyrtl.WireVector, int] = {}
        self.nets: list[Net] = []
        self.registers: list[pyrtl.Register] = []
        self.memories = {m: Memory(name, m.bitwidth, 1 << m.addrwidth) for name, m in wiring.memories.items()}

    def netlist(self) -> Netlist:
        for wire in (*self.wiring.inputs.values(), *self.wiring.registers.values()):
            self.visit(wire)
        writes = []
        for block in self.wiring.blocks:
            for net in sorted(
                (net for net in block.logic if net.op == "@"),
                key=lambda n: (n.op_param[0], [a.name for a in n.args]),
            ):
                address, data, enable = map(self.visit, net.args)
                writes.append((self.memory(net.op_param[1]), address, data, enable))
        halt = None if self.wiring.halt is None else self.visit(self.wiring.halt)
        # The list grows while it is read, as next values lead to unnamed registers.
        registers = [(self.positions[r], self.visit(self.driver(r).args[0])) for r in self.registers]
        return Netlist(self.nets, registers, writes, list(self.memories.values()), halt)

    def driver(self, wire: pyrtl.WireVector) -> pyrtl.LogicNet:
        if wire not in self.drivers:
            raise ValueError(f"nothing drives {wire.name}")
        return self.drivers[wire]

    def memory(self, memory: pyrtl.MemBlock) -> str:
        if memory not in self.memories:
            contents = tuple(rom_words(memory)) if isinstance(memory, pyrtl.RomBlock) else ()
            name = f"#m{len(self.memories)}"
            self.memories[memory] = Memory(name, memory.bitwidth, 1 << memory.addrwidth, contents)
        return self.memories[memory].name

    def visit(self, root: pyrtl.WireVector) -> int:
        positions, stack, entered = self.positions, [root], set()
        while stack:
            wire = stack[-1]
            if wire in positions:
                stack.pop()
                continue
            op, args, param = self.describe(wire)
            waiting = [arg for arg in args if arg not in positions]
            if waiting:
                if wire in entered:
                    raise ValueError(f"{wire.name} is in a combinational loop")
                entered.add(wire)
                stack += waiting
                continue
            if op == "s" and param == tuple(range(param[0], param[0] + len(param))):
                param = range(param[0], param[0] + len(param))
            positions[wire] = len(self.nets)
            self.nets.append((op, len(wire), tuple([positions[arg] for arg in args]), param))
        return positions[root]

    def describe(self, wire: pyrtl.WireVector) -> tuple[str, tuple[pyrtl.WireVector, ...], Any]:
        if isinstance(wire, pyrtl.Const):
            return "C", (), int(wire.val)
        if isinstance(wire, pyrtl.Register):
            self.registers.append(wire)
            name = wire.name if self.wiring.registers.get(wire.name) is wire else f"#r{len(self.registers)}"
            return "r", (), (name, int(wire.reset_value or 0))
        if isinstance(wire, pyrtl.Input):
            source = self.wiring.sources.get(wire.name, wire)
            return ("I", (), wire.name) if source is wire else ("w", (source,), None)
        net = self.driver(wire)
        return net.op, net.args, self.memory(net.op_param[1]) if net.op == "m" else net.op_param
