"""A netlist as modules: one for each component, part and memory, under a top module that joins them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import pyrtl

from hwperceptron._support.collector import uncollected
from hwperceptron.hdl.arrays import as_loops, choose_power_up, pack_arrays
from hwperceptron.hdl.expressions import NAME, walk
from hwperceptron.hdl.finish import Finisher
from hwperceptron.hdl.loops import Rolled
from hwperceptron.hdl.marks import Component, marks_of
from hwperceptron.hdl.memory_modules import MemoryModules
from hwperceptron.hdl.module import Module, Place, Signal, Statement, statements_in
from hwperceptron.hdl.names import Names
from hwperceptron.hdl.netlist import Definition, Netlist, signal_of
from hwperceptron.hdl.ports import grouped_ports, input_ports, output_ports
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
        ports = grouped_ports([self._clock, *netlist.inputs], netlist.outputs, port_groups or {}, self._marks)
        self.top = Module(self._module_names.take(name), [], self._clock, ports)
        self.top.name = name
        self._name_signals()
        choose_power_up(netlist, self._owners)
        pack_arrays(netlist, self._owners, self._crossing)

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
        """Where an input, an output, a register or a named wire is."""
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
        """The modules, each after those that it instantiates."""
        first_leaf = 1 + len(self._components)
        return [*self.modules[first_leaf:], *self.modules[1:first_leaf], self.top]

    def _signals_read(self, definitions: list[Definition]) -> list[Signal]:
        statements = [statement for definition in definitions for statement in definition.statements]
        clocked = any(statement.clocked for statement in statements)
        roots = [self._netlist.name(self._clock)] if clocked else []
        roots += [root for statement in statements for root in statement.roots]
        return [node.param for node in walk(roots) if node.op == NAME]

    def _name_signals(self) -> None:
        """Ports have the first choice, and labels the last."""
        ports = [port.signal for port in self.top.ports]
        for signal in dict.fromkeys([*ports, *map(signal_of, self._netlist.words.values()), *self._owners]):
            signal.name = self._names.take(signal.name)

    def _component(self, owner: Component) -> Module:
        module = Module(self._module_name(owner.name), owner.about, self._clock)
        sources: dict[Component | None, list[Signal]] = {None: []}
        for signal in self._reads[owner]:
            if self._owners.get(signal) is not owner:
                sources.setdefault(self._owners.get(signal), []).append(signal)
        own = [signal for definition in self._members[owner] for signal in definition.signals]
        module.signals = [signal for signal in own if signal not in self._crossing]
        module.ports = input_ports(sources, self.top.ports)
        module.ports += output_ports(signal for signal in own if signal in self._crossing)
        return module

    def _module_name(self, name: str) -> str:
        return self._module_names.take(f"{self.top.name}_{name}")

    def _finish(
        self, module: Module, definitions: list[Definition], instances: Sequence[Rolled] = ()
    ) -> None:
        names, sections = self._names.inner(), dict[str, list[Rolled]]()
        for definition in definitions:
            items = sections.setdefault(definition.origin.section.heading, [])
            items += as_loops(self._netlist, definition, module, names)
        statements = [statement for definition in definitions for statement in definition.statements]
        module.unused = self._unread(module, [*statements, *(each.statement for each in instances)])
        if instances:
            sections["The components"] = list(instances)
        Finisher(module, names, self._language.inner_choices).finish(sections)
        for statement in statements_in(module.items):
            if (inner := statement.module) and inner not in self.paths:
                self.paths[inner] = [*self.paths[module], statement.name]
                if inner not in self.modules:
                    self._finish_leaf(inner)

    def _finish_leaf(self, module: Module) -> None:
        """Finish the module of a part or a memory, whose names need not differ from those outside it."""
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
