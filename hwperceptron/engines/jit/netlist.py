"""Linked blocks as plain data, in an order that does not depend on Python's hashing."""

import hashlib
import marshal
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyrtl

from hwperceptron.engines.wiring import Wiring
from hwperceptron.hdl import rom_words


class Memory(NamedTuple):
    name: str
    width: int
    depth: int
    contents: tuple[int, ...] = ()


Net = tuple[str, int, tuple[int, ...], Any]
"""PyRTL's operation (or I, C for an input, a constant), width, positions of the arguments, parameter.

The parameter of a selection of consecutive bits is the lowest one.
"""


@dataclass(frozen=True, eq=False)
class Netlist:
    """Only what can be observed. State that has no name of its own is called `#number`."""

    nets: list[Net]
    """Arguments come before their users."""
    registers: list[tuple[int, int]]
    """The position of each register and of its next value."""
    writes: list[tuple[str, int, int, int]]
    """Memory, address, data and enable."""
    memories: list[Memory]
    halt: int | None

    def digest(self) -> str:
        plain = self.nets, self.registers, self.writes, [tuple(m) for m in self.memories], self.halt
        # Later versions of the format also record which objects are shared, and that varies.
        return hashlib.sha256(marshal.dumps(plain, 2)).hexdigest()


def flatten(wiring: Wiring) -> Netlist:
    return _Flattener(wiring).netlist()


class _Flattener:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.gates: dict[pyrtl.WireVector, pyrtl.LogicNet] = {}
        self.loads: dict[pyrtl.WireVector, pyrtl.LogicNet] = {}
        self.writes: list[list[pyrtl.LogicNet]] = []
        for block in wiring.blocks:
            self.writes.append([])
            for net in block.logic:
                if dests := net.dests:
                    (self.loads if net.op == "r" else self.gates)[dests[0]] = net
                else:
                    self.writes[-1].append(net)
        self.positions: dict[pyrtl.WireVector, int] = {}
        self.nets: list[Net] = []
        self.registers: list[pyrtl.Register] = []
        self.memories = {m: Memory(name, m.bitwidth, 1 << m.addrwidth) for name, m in wiring.memories.items()}

    def netlist(self) -> Netlist:
        for wire in (*self.wiring.inputs.values(), *self.wiring.registers.values()):
            self.visit(wire)
        writes = []
        for ports in self.writes:
            for net in sorted(ports, key=lambda net: (net.op_param[0], [arg.name for arg in net.args])):
                address, data, enable = map(self.visit, net.args)
                writes.append((self.memory(net.op_param[1]), address, data, enable))
        halt = None if self.wiring.halt is None else self.visit(self.wiring.halt)
        # The list grows while it is read, as next values lead to unnamed registers.
        registers = [(self.positions[r], self.visit(self.next_value(r))) for r in self.registers]
        return Netlist(self.nets, registers, writes, list(self.memories.values()), halt)

    def next_value(self, register: pyrtl.Register) -> pyrtl.WireVector:
        if register not in self.loads:
            raise ValueError(f"nothing drives {register.name}")
        return self.loads[register].args[0]

    def memory(self, memory: pyrtl.MemBlock) -> str:
        if memory not in self.memories:
            contents = tuple(rom_words(memory)) if isinstance(memory, pyrtl.RomBlock) else ()
            name = f"#m{len(self.memories)}"
            self.memories[memory] = Memory(name, memory.bitwidth, 1 << memory.addrwidth, contents)
        return self.memories[memory].name

    def visit(self, root: pyrtl.WireVector) -> int:
        positions, nets, stack, entered = self.positions, self.nets, [root], set()
        position, gate = positions.get, self.gates.get
        while stack:
            wire = stack.pop()
            if wire in positions:
                continue
            op, param, args, _ = gate(wire) or self.leaf(wire)  # type: ignore[misc]
            places: Any = tuple(map(position, args))
            if None in places:
                if wire in entered:
                    raise ValueError(f"{wire.name} is in a combinational loop")
                entered.add(wire)
                stack.append(wire)
                stack += args
                continue
            if op == "s" and (len(param) == 1 or param == tuple(range(param[0], param[0] + len(param)))):
                param = param[0]
            elif op == "m":
                param = self.memory(param[1])
            positions[wire] = len(nets)
            nets.append((op, len(wire), places, param))
        return positions[root]

    def leaf(self, wire: pyrtl.WireVector) -> tuple[str, Any, tuple[pyrtl.WireVector, ...], tuple[()]]:
        """What stands in for the net of a wire that no gate drives."""
        if isinstance(wire, pyrtl.Const):
            return "C", int(wire.val), (), ()
        if isinstance(wire, pyrtl.Register):
            self.registers.append(wire)
            name = wire.name if self.wiring.registers.get(wire.name) is wire else f"#r{len(self.registers)}"
            return "r", (name, int(wire.reset_value or 0)), (), ()
        if not isinstance(wire, pyrtl.Input):
            raise ValueError(f"nothing drives {wire.name}")
        source = self.wiring.sources.get(wire.name, wire)
        return ("I", wire.name, (), ()) if source is wire else ("w", None, (source,), ())
