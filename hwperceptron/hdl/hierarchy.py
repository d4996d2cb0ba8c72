"""A netlist as modules: one for each component, part and memory, under a top module that joins them."""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import pyrtl

from hwperceptron._support.collector import uncollected
from hwperceptron.hdl.expressions import CONST, NAME, SLICE, Expression, walk
from hwperceptron.hdl.finish import Finisher
from hwperceptron.hdl.loops import Rolled, rolled
from hwperceptron.hdl.marks import Component, Marks, Note, marks_of
from hwperceptron.hdl.memory_modules import MemoryModules
from hwperceptron.hdl.module import Kind, Module, Place, Port, Signal, Statement
from hwperceptron.hdl.names import Names
from hwperceptron.hdl.netlist import Definition, Netlist, signal_of
from hwperceptron.hdl.unused import unread


class Language(NamedTuple):
    reserved: Collection[str]  # in lower case
    inner_choices: bool  # a multiplexer may stand inside an expression
    shares_rams: bool  # RAMs with the same ports are one module, whose sizes are parameters


class Location(NamedTuple):
    """Where a wire or a memory of the netlist is to be found."""

    path: list[str]  # the instances that lead there from the top module
    module: Module
    place: Place


class Hierarchy:
    """`modules` starts with the top one, and has each before those that it instantiates.

    `port_groups` gives the order of the top module's ports, under headings. Any others come last.
    """

    @uncollected()
    def __init__(
        self,
        block: pyrtl.Block,
        name: str,
        language: Language,
        clock: str = "clk",
        port_groups: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._language, self._clock, self._marks = language, Signal(clock, 1), marks_of(block)
        netlist = self._netlist = Netlist(block, self._clock)
        self._memories = MemoryModules(netlist, self._marks, self._clock, language.shares_rams).definitions
        self._names, self._module_names = Names({*language.reserved, name.lower()}), Names(language.reserved)
        self._members: dict[Component | None, list[Definition]] = {None: []}
        for definition in sorted(netlist.definitions, key=lambda each: each.origin.position):
            self._members.setdefault(definition.origin.section.component, []).append(definition)
        self._owners = {s: owner for owner, each in self._members.items() for d in each for s in d.signals}
        self._reads = {owner: self._signals_read(each) for owner, each in self._members.items()}
        pins = {self._clock, *netlist.inputs, *netlist.outputs}
        self._crossing = {
            signal
            for owner, signals in self._reads.items()
            for signal in signals
            if self._owners.get(signal) is not owner
        } | pins
        ports = _ports([self._clock, *netlist.inputs], netlist.outputs, port_groups or {}, self._marks)
        self.top = Module(self._module_names.take(name), [], self._clock, ports)
        self.top.name = name
        self._name_signals()
        self._choose_power_up()
        self._pack_arrays()

        self._components = {owner: self._component(owner) for owner in self._members if owner}
        self.modules = [self.top, *self._components.values()]
        self.paths: dict[Module, list[str]] = {self.top: []}
        """The instances that lead to each module. A part may have more."""
        self._shared: dict[tuple[str, ...], str] = {}
        self.top.signals = [
            s for s, owner in self._owners.items() if s not in pins and (not owner or s in self._crossing)
        ]
        for signal in self.top.signals:  # a wire between components is explained where it is driven
            if owner := self._owners[signal]:
                self.top.notes[signal] = f"from {owner.name}"
        instances = [
            Rolled(
                Statement.instance(module, owner.name, [netlist.name(port.signal) for port in module.ports])
            )
            for owner, module in self._components.items()
        ]
        self._finish(self.top, self._members[None], instances)
        for owner, module in self._components.items():
            self._finish(module, self._members[owner])

    def locate(self, wire: str) -> Location:
        """Of an input, an output, a register or a named wire."""
        node = self._netlist.words[wire]
        signal = signal_of(node)
        owner = self._owners.get(signal)
        module = self._components[owner] if owner else self.top
        if node.op == NAME:
            place = Place(signal)
        elif signal.is_array:
            place = Place(signal, node.param // signal.bits)
        else:
            place = Place(signal, None, node.param, node.bits)
        return Location(self.paths[module], module, place)

    def locate_memory(self, memory: str) -> Location:
        module = self._memories[memory].statements[0].module
        assert module
        return Location(self.paths[module], module, Place(module.signals[0]))

    def bottom_up(self) -> list[Module]:
        """Each after those that it instantiates."""
        first_leaf = 1 + len(self._components)
        return [*self.modules[first_leaf:], *self.modules[1:first_leaf], self.top]

    def _signals_read(self, definitions: list[Definition]) -> list[Signal]:
        statements = [statement for definition in definitions for statement in definition.statements]
        roots = [self._netlist.name(self._clock)] * any(statement.clocked for statement in statements)
        roots += [root for statement in statements for root in statement.roots]
        return [node.param for node in walk(roots) if node.op == NAME]

    def _name_signals(self) -> None:
        """Ports have the first choice, and labels the last."""
        ports = [port.signal for port in self.top.ports]
        for signal in dict.fromkeys([*ports, *map(signal_of, self._netlist.words.values()), *self._owners]):
            signal.name = self._names.take(signal.name)

    def _choose_power_up(self) -> None:
        """In a circuit with a reset, only registers that have one get a value. The rest suit RAMs."""
        loads = [s for definition in self._netlist.definitions for s in definition.statements if s.clocked]
        reset = {signal_of(load.target) for load in loads if load.reset}
        for signal in self._owners:
            signal.powers_up = signal.kind is Kind.REGISTER and (
                signal in reset or not reset or any(signal.initial)
            )

    def _pack_arrays(self) -> None:
        """An array is one long word if it is a port, or is used otherwise than a word at a time."""
        statements = [statement for each in self._netlist.definitions for statement in each.statements]
        roots = [root for statement in statements for root in statement.roots]
        whole = {root.param for root in roots if root.op == NAME}
        for node in walk(roots):
            for signal in (arg.param for arg in node.args if arg.op == NAME):
                if node.op != SLICE or node.param % signal.bits + node.bits > signal.bits:
                    whole.add(signal)
        for signal in self._owners:
            signal.packed = signal.bits == 1 or signal in whole or signal in self._crossing
            signal.packed |= signal.powers_up

    def _component(self, owner: Component) -> Module:
        module = Module(self._module_name(owner.name), owner.about, self._clock)
        pins = {port.signal: number for number, port in enumerate(self.top.ports)}
        sources: dict[Component | None, list[Signal]] = {None: []}
        for signal in self._reads[owner]:
            if self._owners.get(signal) is not owner:
                sources.setdefault(self._owners.get(signal), []).append(signal)
        lone = {
            source: each[0]
            for source, each in sources.items()
            if source and sum(s.bits * s.count for s in each) == 1
        }
        for source, signals in sources.items():
            if source in lone:
                continue
            remark = f"from {source.name}" if source else ""
            signals.sort(key=lambda signal: (signal.bits * signal.count, pins.get(signal, len(pins))))
            module.ports += [Port(signal, False, remark) for signal in signals]
        remark = f"from {', '.join(source.name for source in lone)}"
        module.ports += [Port(signal, False, remark) for signal in lone.values()]
        outputs: dict[tuple[object, ...], list[Port]] = {}
        for signal in (signal for definition in self._members[owner] for signal in definition.signals):
            if signal in self._crossing:
                alike = (signal.note.text, signal.kind, signal.bits, signal.count)
                outputs.setdefault(alike, []).append(Port(signal, True, signal.note.text))
            else:
                module.signals.append(signal)
        module.ports += [port for ports in outputs.values() for port in ports]
        return module

    def _module_name(self, name: str) -> str:
        return self._module_names.take(f"{self.top.name}_{name}")

    def _finish(
        self, module: Module, definitions: list[Definition], instances: Sequence[Rolled] = ()
    ) -> None:
        names, sections = self._names.inner(), dict[str, list[Rolled]]()
        for definition in definitions:
            items = sections.setdefault(definition.origin.section.heading, [])
            items += self._rolled(definition, module, names)
        statements = [statement for definition in definitions for statement in definition.statements]
        module.unused = self._unread(module, [*statements, *(each.statement for each in instances)])
        sections |= {"The components": list(instances)} if instances else {}
        Finisher(module, names, self._language.inner_choices).finish(sections)
        for item in (item for items in module.sections.values() for item in items):
            for statement in [item] if isinstance(item, Statement) else item.body:
                if (inner := statement.module) and inner not in self.paths:
                    self.paths[inner] = [*self.paths[module], statement.name]
                    if inner not in self.modules:
                        self._finish_leaf(inner)

    def _finish_leaf(self, module: Module) -> None:
        """A part or a memory, whose names are its own."""
        names = self._names.apart()
        for signal in [port.signal for port in module.ports] + module.signals:
            signal.name = names.take(signal.name)
        key = (module.name, *(port.signal.name for port in module.ports))
        if not module.parameters or key not in self._shared:
            self._shared[key] = self._module_name(module.name)
            self.modules.append(module)
        module.name = self._shared[key]
        statements = [item for item in module.sections[""] if isinstance(item, Statement)]
        module.unused = self._unread(module, statements)
        Finisher(module, names, self._language.inner_choices).finish({"": [*map(Rolled, statements)]})

    def _unread(self, module: Module, statements: list[Statement]) -> list[Place]:
        inputs = [port.signal for port in module.ports if not port.output]
        if any(statement.clocked for statement in statements):
            inputs.remove(self._clock)
        return list(unread([*inputs, *module.signals], statements))

    def _rolled(self, definition: Definition, module: Module, names: Names) -> Iterator[Rolled]:
        algebra, statements = self._netlist.algebra, definition.statements
        if len(statements) < 2:
            return map(Rolled, statements)
        (signal,) = definition.signals
        if len(statements) < signal.count:
            return map(Rolled, statements)
        if len(set(signal.initial)) > 1:
            statements = self._reset_from_table(signal, statements, module, names)
        if signal.packed and len({s._replace(target=None, value=None) for s in statements}) == 1:  # type: ignore[arg-type]
            value = algebra.concat([statement.value for statement in reversed(statements)])
            if value.is_leaf and value.op != CONST and not (statements[0].reset or signal_of(value).is_array):
                return iter([Rolled(statements[0]._replace(target=self._netlist.name(signal), value=value))])
        return rolled(statements, signal.shape, algebra)

    def _reset_from_table(
        self, signal: Signal, loads: list[Statement], module: Module, names: Names
    ) -> list[Statement]:
        """Words that differ only in their reset values can then share a loop."""
        if tuple(load.reset[1].param if load.reset else None for load in loads) != signal.initial:
            return loads
        table = copy.copy(signal)
        table.name, table.kind = names.take(f"{signal.name}_at_reset".upper()), Kind.TABLE
        table.note = signal.note._replace(text="the last word first")
        module.signals.insert(0, table)
        module.tables[signal] = table
        whole = self._netlist.name(table)

        def word(number: int) -> Expression:
            return self._netlist.algebra.slice(whole, number * signal.bits, signal.bits)

        return [load._replace(reset=(load.reset[0], word(number))) for number, load in enumerate(loads)]


def top_ports(block: pyrtl.Block, name: str, clock: str, groups: Mapping[str, Sequence[str]]) -> Module:
    """The top module with its ports alone, which takes no time to make."""
    wires, pins = block.wirevector_by_name.values(), [Signal(clock, 1)]
    inputs, outputs = (
        [Signal(w.name, len(w)) for w in wires if isinstance(w, k)] for k in (pyrtl.Input, pyrtl.Output)
    )
    return Module(name, [], pins[0], _ports(pins + inputs, outputs, groups, marks_of(block)))


def _ports(
    inputs: list[Signal], outputs: list[Signal], groups: Mapping[str, Sequence[str]], marks: Marks
) -> list[Port]:
    headings = {name: heading for heading, names in groups.items() for name in names}
    ranks = {name: rank for rank, name in enumerate(headings)}
    ports = [
        Port(signal, output, marks.notes.get(signal.name, Note("")).text, headings.get(signal.name, ""))
        for output, signals in ((False, inputs), (True, outputs))
        for signal in signals
    ]
    return sorted(ports, key=lambda port: ranks.get(port.signal.name, len(ranks)))
