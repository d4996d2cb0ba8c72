"""From PyRTL's nets to expressions."""

import collections
import itertools
from collections.abc import Callable, Sequence

import pyrtl

from hwperceptron.hdl.expressions import ARITHMETIC, CONST, NAME, SLICE, Algebra, Expression
from hwperceptron.hdl.marks import marks_of

Wire = pyrtl.WireVector


class Nets:
    """The nets of a block, and the expression for one whose operands are known."""

    def __init__(self, block: pyrtl.Block, algebra: Algebra) -> None:
        self.algebra, self._symbols = algebra, marks_of(block).symbols
        self._uses = collections.Counter(itertools.chain.from_iterable([net.args for net in block.logic]))
        self.drivers = _drivers(block)

    def constant(self, wire: pyrtl.Const) -> Expression:
        return self.algebra.make(CONST, len(wire), (), wire.val, self._symbols.get(wire))

    def expression(self, net: pyrtl.LogicNet, args: Sequence[Expression]) -> Expression:
        """The expression of any net but a memory's, given those of its operands."""
        return self.algebra.slice(self._operation(net, args), 0, net.dests[0].bitwidth)

    def _operation(self, net: pyrtl.LogicNet, args: Sequence[Expression]) -> Expression:
        algebra = self.algebra
        match net.op:
            case "w" | "r":
                return args[0]
            case "~":
                return algebra.inverse(args[0])
            case "n":
                return algebra.inverse(algebra.binary("&", *args))
            case "x":
                return algebra.mux(args[0], args[2], args[1])
            case "c":
                return algebra.concat(args)
            case "s":
                return self._selection(net, args[0])
            case "+" | "-" | "*":
                return algebra.arithmetic(net.op, args, len(net.dests[0]))
        return algebra.binary("==" if net.op == "=" else net.op, *args)

    def _selection(self, net: pyrtl.LogicNet, whole: Expression) -> Expression:
        if whole.op in ARITHMETIC and self._uses[net.args[0]] == 1:  # no one needs the carry
            whole = self.algebra.arithmetic(whole.op, whole.args, max(net.op_param) + 1)
        node, field = self.algebra.select(whole, net.op_param), self._symbols.get(net.dests[0])
        if field and node.op == SLICE and node.args[0].op == NAME and node.param == net.op_param[0]:
            return self.algebra.make(SLICE, node.bits, node.args, node.param, (field, node.param, node.bits))
        return node


def evaluate(
    roots: Sequence[Wire],
    known: dict[Wire, Expression],
    operands: Callable[[Wire], Sequence[Wire]],
    expression: Callable[[Wire], Expression],
) -> None:
    """Add to `known` the expression of each root, after those of its operands, and with no recursion."""
    pending, entered = [*reversed(roots)], set()
    while pending:
        wire = pending.pop()
        if wire in known:
            continue
        if missing := [arg for arg in operands(wire) if arg not in known]:
            if wire in entered:
                raise pyrtl.PyrtlError(f"{wire.name} is in a combinational loop")
            entered.add(wire)
            pending += (wire, *missing)
        else:
            known[wire] = expression(wire)


def _drivers(block: pyrtl.Block) -> dict[Wire, pyrtl.LogicNet]:
    """The one net that drives each wire. PyRTL's own check is slow, so it only explains a fault."""
    nets = [net for net in block.logic if net.dests]
    drivers = {net.dests[0]: net for net in nets}
    undriven = block.wirevector_set.difference(drivers)
    if (
        len(drivers) != len(nets)
        or len(block.wirevector_by_name) != len(block.wirevector_set)
        or not all(isinstance(wire, pyrtl.Input | pyrtl.Const) for wire in undriven)
    ):
        block.sanity_check()
    return drivers
