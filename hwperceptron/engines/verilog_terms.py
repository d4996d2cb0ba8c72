"""A netlist's logic as the expressions that a person would write, with the same values.

The operands of every operator are as wide as each other, and those of arithmetic are as wide as its
result, so Verilog's rules for extending operands never come into play.
"""

import collections
import itertools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pyrtl

NAME, CONST, SLICE, JOIN, REPEAT, READ = "name", "const", "slice", "join", "repeat", "read"
SIGNED_PRODUCT = "signed product"
ARITHMETIC = ("+", "-", "*")

_FOLD = {
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"==": operator.eq, "<": operator.lt, ">": operator.gt},
}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_FEW_PARTS = 4  # a concatenation of up to this many is spelt out wherever it is used
_WIDEST_SIGNED = 128  # Verilator limits signed products


@dataclass(frozen=True, eq=False, slots=True)
class Term:
    op: str
    bits: int
    args: tuple["Term", ...]
    detail: Any  # a name, a constant's value, a slice's lowest bit, or a memory's name


def _keeps_name(wire: pyrtl.WireVector) -> bool:
    """Whether the wire keeps its name: PyRTL calls the others tmp0, tmp1 and so on."""
    if isinstance(wire, pyrtl.Const):
        return False
    return isinstance(wire, pyrtl.Input | pyrtl.Output | pyrtl.Register) or not wire.name.startswith("tmp")


class Terms:
    """Equal terms are the same object."""

    def __init__(self, block: pyrtl.Block) -> None:
        self._made: dict[tuple[Any, ...], Term] = {}
        self._inlined: dict[str, Term] = {}
        self._uses = collections.Counter(wire.name for net in block.logic for wire in net.args)
        self.values: dict[str, Term] = {}
        """What drives each named wire, and what each register loads."""
        nets = list(block)  # in the order of evaluation
        for net in sorted(nets, key=lambda net: net.op == "r"):
            if net.dests:
                (wire,) = net.dests
                term = self._slice(self._of_net(net), 0, len(wire))
                (self.values if _keeps_name(wire) else self._inlined)[wire.name] = term

    def of(self, wire: pyrtl.WireVector) -> Term:
        if isinstance(wire, pyrtl.Const):
            return self._const(wire.val, len(wire))
        return self._make(NAME, len(wire), (), wire.name) if _keeps_name(wire) else self._inlined[wire.name]

    def _of_net(self, net: pyrtl.LogicNet) -> Term:
        args, bits = [self.of(wire) for wire in net.args], len(net.dests[0])
        match net.op:
            case "w" | "r":
                return args[0]
            case "~":
                return self._inverse(args[0])
            case "n":
                return self._inverse(self._binary("&", *args))
            case "x":
                return self._choice(args[0], args[2], args[1])
            case "c":
                return self._join(args)
            case "m":
                return self._make(READ, net.op_param[1].bitwidth, args, net.op_param[1].name)
            case "s":
                whole = args[0]
                if self._uses[net.args[0].name] == 1 and whole.op in ARITHMETIC:  # no one needs the carry
                    whole = self._arithmetic(whole.op, whole.args, max(net.op_param) + 1)
                return self._select(whole, net.op_param)
            case "+" | "-" | "*":
                return self._arithmetic(net.op, args, bits)
        return self._binary("==" if net.op == "=" else net.op, *args)

    def _make(self, op: str, bits: int, args: Iterable[Term], detail: Any = None) -> Term:
        key = (op, bits, tuple(args), detail)
        if key not in self._made:
            self._made[key] = Term(*key)
        return self._made[key]

    def _const(self, value: int, bits: int) -> Term:
        return self._make(CONST, bits, (), value & (1 << bits) - 1)

    def _inverse(self, term: Term) -> Term:
        if term.op == CONST:
            return self._const(~term.detail, term.bits)
        if term.op in _OPPOSITE:
            return self._make(_OPPOSITE[term.op], 1, term.args)
        return term.args[0] if term.op == "~" else self._make("~", term.bits, [term])

    def _choice(self, condition: Term, if_true: Term, if_false: Term) -> Term:
        if condition.op == CONST or if_true is if_false:
            return if_true if condition.detail else if_false
        return self._make("?", if_true.bits, [condition, if_true, if_false])

    def _binary(self, op: str, a: Term, b: Term) -> Term:
        bits = 1 if op in _OPPOSITE else a.bits
        if a.op == b.op == CONST:
            return self._const(_FOLD[op](a.detail, b.detail), bits)
        if a.op == CONST and op in ("&", "|", "^", "=="):
            a, b = b, a
        if b.op == CONST and op in ("&", "|") and b.detail in (0, (1 << bits) - 1):
            return a if bool(b.detail) == (op == "&") else b
        if b.op == CONST and op == "==" and a.bits == 1:
            return a if b.detail else self._inverse(a)
        return self._make(op, bits, [a, b])

    def _arithmetic(self, op: str, args: Sequence[Term], bits: int) -> Term:
        a, b = (
            self._join([self._const(0, bits - arg.bits), arg])
            if arg.bits < bits
            else self._slice(arg, 0, bits)
            for arg in args
        )
        if op == "*" and bits <= _WIDEST_SIGNED:
            # Synthesis tools know this form for one DSP block, and not all see through the extensions.
            short = [self._unextended(a), self._unextended(b)]
            if any(arg.op == JOIN and arg.args[0].op == REPEAT for arg in (a, b)) and short != [a, b]:
                return self._make(SIGNED_PRODUCT, bits, short)
        return self._binary(op, a, b)

    def _unextended(self, term: Term) -> Term:
        """A term with the same signed value, less its leading copies of the sign."""
        if term.op != JOIN:
            return term
        top, rest = term.args[0], self._join(term.args[1:])
        if top.op == CONST and top.detail == 0:
            return self._join([self._const(0, 1), rest])
        sign = top.args[0] if top.op == REPEAT else top
        return rest if sign is self._slice(rest, rest.bits - 1, 1) else term

    def _select(self, term: Term, bits: Sequence[int]) -> Term:
        """Any choice of bits, lowest first."""
        runs = itertools.groupby(enumerate(bits), key=lambda item: item[1] - item[0])
        spans = [[bit for _, bit in run] for _, run in runs]
        return self._join([self._slice(term, span[0], len(span)) for span in reversed(spans)])

    def _slice(self, term: Term, low: int, bits: int) -> Term:
        if bits == term.bits:
            return term
        if term.op == CONST:
            return self._const(term.detail >> low, bits)
        if term.op == SLICE:
            return self._slice(term.args[0], term.detail + low, bits)
        if term.op == REPEAT:
            return self._join(term.args * bits)
        if term.op == JOIN and len(term.args) <= 2 * _FEW_PARTS:
            parts, top = [], term.bits
            for part in term.args:
                bottom = top - part.bits
                first, end = max(low, bottom), min(low + bits, top)
                if first < end:
                    parts.append(self._slice(part, first - bottom, end - first))
                top = bottom
            return self._join(parts)
        return self._make(SLICE, bits, [term], low)

    def _join(self, parts: Sequence[Term]) -> Term:
        """Highest part first."""
        if len(parts) == 1:
            return parts[0]
        merged: list[Term] = []
        for outer in parts:
            for part in outer.args if outer.op == JOIN and len(outer.args) <= _FEW_PARTS else [outer]:
                whole = self._merged(merged[-1], part) if merged else None
                merged[len(merged) - bool(whole) :] = [whole or part]
        return merged[0] if len(merged) == 1 else self._make(JOIN, sum(part.bits for part in merged), merged)

    def _merged(self, high: Term, low: Term) -> Term | None:
        bits = high.bits + low.bits
        if high.op == low.op == CONST:
            return self._const(high.detail << low.bits | low.detail, bits)
        first, second = (term.args[0] if term.op == REPEAT else term for term in (high, low))
        if first is second and first.bits == 1:
            return self._make(REPEAT, bits, [first])
        if high.op == low.op == SLICE and high.args == low.args and high.detail == low.detail + low.bits:
            return self._slice(low.args[0], low.detail, bits)
        return None
