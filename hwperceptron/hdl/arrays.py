"""How registers and arrays are printed: with a power-up value or not, packed or not, and as loops."""

import copy
from collections.abc import Collection, Iterable, Iterator

from hwperceptron.hdl.expressions import CONST, NAME, SLICE, Expression, walk
from hwperceptron.hdl.loops import Rolled, rolled
from hwperceptron.hdl.module import Kind, Module, Signal, Statement
from hwperceptron.hdl.names import Names
from hwperceptron.hdl.netlist import Definition, Netlist, signal_of


def choose_power_up(netlist: Netlist, signals: Iterable[Signal]) -> None:
    """In a circuit with a reset, only registers that have one get a value. The rest suit RAMs."""
    loads = [s for definition in netlist.definitions for s in definition.statements if s.clocked]
    reset = {signal_of(load.target) for load in loads if load.reset}
    for signal in signals:
        signal.powers_up = signal.kind is Kind.REGISTER and (
            signal in reset or not reset or any(signal.initial)
        )


def pack_arrays(netlist: Netlist, signals: Iterable[Signal], crossing: Collection[Signal]) -> None:
    """An array is one long word if it is a port, or is used otherwise than a word at a time."""
    statements = [statement for each in netlist.definitions for statement in each.statements]
    roots = [root for statement in statements for root in statement.roots]
    whole = {root.param for root in roots if root.op == NAME}
    for node in walk(roots):
        for signal in (arg.param for arg in node.args if arg.op == NAME):
            if node.op != SLICE or node.param % signal.bits + node.bits > signal.bits:
                whole.add(signal)
    for signal in signals:
        signal.packed = signal.bits == 1 or signal in whole or signal in crossing
        signal.packed |= signal.powers_up


def as_loops(netlist: Netlist, definition: Definition, module: Module, names: Names) -> Iterator[Rolled]:
    """The definition's statements. Those of an array become one copy or loops, where they can."""
    algebra, statements = netlist.algebra, definition.statements
    if len(statements) < 2:
        return map(Rolled, statements)
    (signal,) = definition.signals
    if len(statements) < signal.count:
        return map(Rolled, statements)
    if len(set(signal.initial)) > 1:
        statements = _reset_from_table(netlist, signal, statements, module, names)
    alike = len({(s.clocked, s.enables, s.reset, s.connections) for s in statements}) == 1
    if signal.packed and alike:
        value = algebra.concat([statement.value for statement in reversed(statements)])
        if value.is_leaf and value.op != CONST and not (statements[0].reset or signal_of(value).is_array):
            return iter([Rolled(statements[0]._replace(target=netlist.name(signal), value=value))])
    return rolled(statements, signal.shape, algebra)


def _reset_from_table(
    netlist: Netlist, signal: Signal, loads: list[Statement], module: Module, names: Names
) -> list[Statement]:
    """Put the reset values in a constant array, so that words that differ only in those share a loop."""
    if tuple(load.reset[1].param if load.reset else None for load in loads) != signal.initial:
        return loads
    table = copy.copy(signal)
    table.name, table.kind = names.take(f"{signal.name}_at_reset".upper()), Kind.TABLE
    table.note = signal.note._replace(text="the last word first")
    module.signals.insert(0, table)
    module.tables[signal] = table
    whole = netlist.name(table)

    def word(number: int) -> Expression:
        return netlist.algebra.slice(whole, number * signal.bits, signal.bits)

    return [load._replace(reset=(load.reset[0], word(number))) for number, load in enumerate(loads)]
