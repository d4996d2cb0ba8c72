"""A netlist as statements on signals, each with its place in the circuit.

PyRTL's own writer sorts statements by name and numbers its wires, which no reviewer can follow. These keep
the order in which the circuit was built, and take resets and enables back out of the multiplexers in front
of each register.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyrtl

from hwperceptron.hdl.expressions import CONST, NAME, SLICE, Algebra, Expression, walk
from hwperceptron.hdl.graph import Nets, Wire, evaluate
from hwperceptron.hdl.marks import Call, Label, marks_of
from hwperceptron.hdl.module import Module, Signal, Statement
from hwperceptron.hdl.parts import Parts
from hwperceptron.hdl.signals import Group, Homes, groups, is_named, note_on


@dataclass(eq=False)
class Definition:
    """The statements that drive some signals: one, or one for each word of the first."""

    signals: list[Signal]
    origin: Label
    statements: list[Statement]


@dataclass
class MemoryUse:
    origin: Label
    writes: list[list[Expression]] = field(default_factory=list)  # address, data and enable
    reads: list[tuple[Expression, Expression]] = field(default_factory=list)  # address, and the word's name


class Netlist:
    """`words` has what each input, output, register and named wire has become."""

    def __init__(self, block: pyrtl.Block, clock: Signal) -> None:
        self.algebra, self._marks = Algebra(), marks_of(block)
        self._nets, self._homes = Nets(block, self.algebra), Homes(block, self._marks)
        self._known: dict[Wire, Expression] = {}
        self._names: dict[Wire, Expression] = {}
        self._values: dict[Wire, Expression] = {}
        wires, drivers = list(block.wirevector_by_name.values()), self._nets.drivers
        inputs = [wire for wire in wires if isinstance(wire, pyrtl.Input)]
        for wire in inputs:
            self._known[wire] = self.name(Signal(wire.name, len(wire)))
        self.inputs: list[Signal] = [self._known[wire].param for wire in inputs]
        named = {w: self._homes.of(drivers[w], w.name) for w in wires if w in drivers and is_named(w)}
        labels = {w: label for w, label in self._marks.labels.items() if w in drivers and w not in named}
        self._calls = self._find_calls(Parts(self._nets, self._marks, clock), labels)
        self._groups: dict[Signal, Group] = {}
        for group in groups(named | labels, self._marks):
            self._declare(group)
        self._known |= {wire: self._names[wire] for wire in named if isinstance(wire, pyrtl.Register)}
        self.outputs = [signal_of(self._names[wire]) for wire in named if isinstance(wire, pyrtl.Output)]
        self.memories = self._find_memories(block)
        wires = [*inputs, *named]
        self.words = dict(zip((wire.name for wire in wires), self._expressions(wires), strict=True))
        roots = [
            node for use in self.memories.values() for port in (*use.writes, *use.reads) for node in port
        ]
        self.definitions = self._define_all([*self.words.values(), *roots])

    def name(self, signal: Signal) -> Expression:
        return self.algebra.make(NAME, signal.all_bits, (), signal)

    def _find_calls(self, parts: Parts, labels: dict[Wire, Label]) -> dict[Wire, tuple[Call, Module]]:
        """The instance behind each output of a part. Outputs that have no label are given one."""
        calls = {}
        for number, call in enumerate(self._marks.calls):
            if not any(wire in calls for wire in call.outputs.values()) and (module := parts.module(call)):
                for name, wire in call.outputs.items():
                    calls[wire] = call, module
                    origin = self._homes.of(self._nets.drivers[wire], f"{call.part}{number}_{name}")
                    labels[wire] = origin._replace(name=labels.get(wire, origin).name, section=call.section)
        return calls

    def _declare(self, group: Group) -> None:
        signal, whole = group.signal, self.name(group.signal)
        self._groups[signal] = group
        for number, (wire, _) in enumerate(group.members):
            self._names[wire] = self.algebra.slice(whole, number * signal.bits, signal.bits)

    def _find_memories(self, block: pyrtl.Block) -> dict[pyrtl.MemBlock, MemoryUse]:
        uses: dict[pyrtl.MemBlock, MemoryUse] = {}
        nets = [net for net in block.logic if net.op in "m@"]
        nets.sort(
            key=lambda net: sorted((self._homes.positions[w] for w in net.args + net.dests), reverse=True)
        )
        self._read_words: dict[Wire, Expression] = {}
        for net in (net for net in nets if net.dests):
            name, origin = net.op_param[1].name, self._homes.of(net, "")
            note = note_on(f"{name}_word", origin.section, self._marks)
            self._read_words[net.dests[0]] = self.name(
                Signal(f"{name}_word", net.op_param[1].bitwidth, note=note)
            )
        for net in nets:
            memory, args = net.op_param[1], self._expressions(net.args)
            use = uses.setdefault(memory, MemoryUse(self._homes.of(net, memory.name)))
            if net.dests:
                use.reads.append((args[0], self._read_words[net.dests[0]]))
            else:
                use.writes.append(args)
        return uses

    def _expressions(self, wires: Sequence[Wire]) -> list[Expression]:
        evaluate(wires, self._known, self._operands, self._expression)
        return [self._known[wire] for wire in wires]

    def _operands(self, wire: Wire) -> Sequence[Wire]:
        if wire in self._calls:
            return list(self._calls[wire][0].inputs.values())
        return () if isinstance(wire, pyrtl.Const) else self._nets.drivers[wire].args

    def _expression(self, wire: Wire) -> Expression:
        if isinstance(wire, pyrtl.Const):
            return self._nets.constant(wire)
        name, net = self._names.get(wire), self._nets.drivers[wire]
        if name and wire in self._calls:
            return name
        if net.op == "m":
            value = self.algebra.slice(self._read_words[wire], 0, len(wire))
        else:
            value = self._nets.expression(net, [self._known[arg] for arg in net.args])
        if name is None:
            return value
        redundant = self._is_word(value) if is_named(wire) else value.op in (NAME, CONST)
        if redundant and name.op == NAME and not isinstance(wire, pyrtl.Output):  # a second name is left out
            return value
        if name.op == NAME and value.op == SLICE and value.is_leaf:
            self.algebra.aliases[name] = value
        self._values[wire] = value
        return name

    def _is_word(self, node: Expression) -> bool:
        """Whether it is an input, register or wire that is sure to be printed as one word."""
        if node.op != NAME or node.param.shape:
            return False
        return node.param in self._groups or node.param in self.inputs

    def _define_all(self, roots: list[Expression]) -> list[Definition]:
        """Define every signal that `roots` depend on. An instance goes with its first output."""
        definitions, seen = [], set[Expression]()
        while roots:
            found = [self._groups.get(node.param) for node in walk(roots, seen) if node.op == NAME]
            roots = []
            for signal, members in filter(None, found):
                statements = [self._statement(wire) for wire, _ in members]
                roots += [root for statement in statements for root in statement.roots]
                pairs = zip(statements, members, strict=True)
                own = [statement for statement, (wire, _) in pairs if statement.target is self._names[wire]]
                definitions.append(Definition([signal], members[0][1], own))
        return definitions

    def _statement(self, wire: Wire) -> Statement:
        target = self._names[wire]
        if wire in self._calls:
            call, module = self._calls[wire]
            outputs = [self._names[each] for each in call.outputs.values()]
            name = f"{signal_of(outputs[0]).name.split('_')[0]}_{call.part}"  # as in bias_update_adder
            return Statement.instance(module, name, self._expressions(self._operands(wire)) + outputs)
        if not isinstance(wire, pyrtl.Register):
            self._expressions([wire])
            return Statement(target, self._values[wire])
        net = self._nets.drivers[wire]
        value, reset, enables = self._nets.expression(net, self._expressions(net.args)), (), []
        if value.op == "?" and value.args[2].op == CONST and value.args[0].param in self.inputs:
            reset, value = (value.args[0], value.args[2]), value.args[1]  # type: ignore[assignment]
        while value.op == "?" and value.args[2] is target:
            enables.append(value.args[0])
            value = value.args[1]
        return Statement(target, value, True, tuple(enables), reset)


def signal_of(node: Expression) -> Signal:
    """The signal of a name, or of a slice of a name."""
    signal: Signal = node.param if node.op == NAME else node.args[0].param
    return signal
