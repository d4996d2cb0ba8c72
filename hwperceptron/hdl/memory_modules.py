"""Each memory as a module of its own, which an SRAM macro can replace.

Where only registers take a read port's word, and all in the same cycles, they move into the module. That is
the form from which synthesis tools infer a block RAM.
"""

import functools
from collections import Counter

import pyrtl

from hwperceptron._support.words import counted
from hwperceptron.hdl.expressions import CONST, NAME, READ, Expression, walk
from hwperceptron.hdl.marks import Marks
from hwperceptron.hdl.module import Kind, Module, Port, Signal, Statement
from hwperceptron.hdl.netlist import Definition, MemoryUse, Netlist, signal_of


class MemoryModules:
    """Adds an instance of each to the netlist's definitions."""

    def __init__(self, netlist: Netlist, marks: Marks, clock: Signal, shared: bool) -> None:
        self._shared, self._netlist, self._marks, self._clock = shared, netlist, marks, clock
        self._takers = self._registers_by_word()
        self.definitions = {
            memory.name: self._define(memory, use) for memory, use in netlist.memories.items()
        }
        netlist.definitions += self.definitions.values()

    def _registers_by_word(self) -> dict[Signal, list[Definition]]:
        """For each word that is read, the registers that take it, if nothing else does."""
        uses = self._netlist.memories.values()
        takers: dict[Signal, list[Definition]] = {word.param: [] for use in uses for _, word in use.reads}
        others = [node for use in uses for port in use.writes for node in port]
        others += [address for use in uses for address, _ in use.reads]
        for definition in self._netlist.definitions:
            loads = definition.statements
            plain = all(s.clocked and not s.reset and s.value.is_leaf and s.value.op != CONST for s in loads)
            sources = {signal_of(load.value) for load in loads} if plain else set()
            if len(sources) == 1 and sources <= takers.keys() and not any(definition.signals[0].initial):
                takers[sources.pop()].append(definition)
                others += [enable for load in loads for enable in load.enables]
            else:
                others += [root for statement in loads for root in statement.roots]
        shared = {node.param for node in walk(others) if node.op == NAME}
        return {
            word: found
            for word, found in takers.items()
            if word not in shared and len({s.enables for each in found for s in each.statements}) == 1
        }

    def _define(self, memory: pyrtl.MemBlock, use: MemoryUse) -> Definition:
        algebra, bits, rom = self._netlist.algebra, memory.bitwidth, isinstance(memory, pyrtl.RomBlock)
        words = Signal("memory", bits, Kind.MEMORY, (1 << memory.addrwidth,))
        words.rom = memory if isinstance(memory, pyrtl.RomBlock) else None
        suffix = "_rom" if rom else "_ram"
        name = memory.name if memory.name.endswith(("_ram", "_rom")) else memory.name + suffix
        module, body = Module(name, [], self._clock, signals=[words]), list[Statement]()
        shared = self._shared and not rom and len(use.writes) == len(use.reads) == 1
        connections, driven, numbers = [], [], Counter[str]()

        def port(name: str, outer: Expression, kind: Kind | None = None) -> Expression:
            numbers[name] += 1
            numbered = f"{name}{numbers[name]}" if numbers[name] > 1 else name
            signal = Signal(
                numbered, outer.bits, kind or Kind.WIRE, initial=(0,) if kind is Kind.REGISTER else ()
            )
            if shared and not name.endswith("enable"):
                module.widths[signal] = "WIDTH" if name.endswith("data") else "ADDRESS_BITS"
            module.ports.append(Port(signal, output=kind is not None))
            connections.append(outer)
            return self._netlist.name(signal)

        def enabled(name: str, enables: tuple[Expression, ...]) -> tuple[Expression, ...]:
            whole = functools.reduce(functools.partial(algebra.binary, "&"), enables, algebra.const(1, 1))
            return () if whole.op == CONST and whole.param else (port(name, whole),)

        for address, data, enable in use.writes:
            enables = enabled("write_enable", (enable,))
            target = algebra.make(READ, bits, [port("write_address", address)], words)
            body.append(Statement(target, port("write_data", data), True, enables))
        for address, word in use.reads:
            takers = self._takers.get(word.param)
            enables = enabled("read_enable", takers[0].statements[0].enables) if takers else ()
            value = algebra.make(READ, bits, [port("read_address", address)], words)
            outer = self._move_inside(word, takers or [])
            driven.append(outer.param)
            target = port("read_data", outer, Kind.REGISTER if takers else Kind.WIRE)
            body.append(Statement(target, value, bool(takers), enables))
        if any(statement.clocked for statement in body):
            module.ports.insert(0, Port(self._clock, output=False))
            connections.insert(0, self._netlist.name(self._clock))
        module.sections, module.remark = {"": [*body]}, self._marks.remarks.get(memory, "")
        size = f"{1 << memory.addrwidth:,} words of {counted(bits, 'bit')}"
        if shared:
            module.name, size = "sync_ram" if body[-1].clocked else "async_ram", "2 ** ADDRESS_BITS words"
            module.parameters = {"WIDTH": bits, "ADDRESS_BITS": memory.addrwidth}
            module.widths[words], module.lengths[words] = "WIDTH", "2**ADDRESS_BITS"
        module.about = [f"{size}. {_timing(rom, body[len(use.writes) :])}"]
        return Definition(driven, use.origin, [Statement.instance(module, name, connections)])

    def _move_inside(self, word: Expression, takers: list[Definition]) -> Expression:
        """Turn the registers that took `word` into wires, and return what the module is to drive."""
        for definition in takers:
            definition.signals[0].kind, definition.signals[0].initial = Kind.WIRE, ()
            definition.statements = [Statement(load.target, load.value) for load in definition.statements]
        only = takers[0].statements[0] if len(takers) == 1 else None
        if only and only.target.op == NAME and only.value is word:
            self._netlist.definitions.remove(takers[0])
            return only.target
        return word


def _timing(rom: bool, reads: list[Statement]) -> str:
    if not reads:
        return ""
    if not all(read.clocked for read in reads):
        return "A read is combinational."
    if rom:
        return "A read takes a cycle."
    return "A read takes a cycle, and gives the old word if it meets a write."
