"""Logic as the expressions that a person would write, with the same values.

The operands of every operator are as wide as each other, and those of arithmetic are as wide as its
result, so a language's rules for extending operands never come into play.
"""

import functools
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

NAME, CONST, SLICE, CONCAT, REPLICATE, READ = "name", "const", "slice", "concat", "replicate", "read"
SIGNED_PRODUCT = "signed product"
ARITHMETIC = ("+", "-", "*")

_FOLD = {
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"==": operator.eq, "<": operator.lt, ">": operator.gt},
}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"<": ">", ">": "<"}
_FEW_PARTS = 4  # a concatenation of up to this many is written out wherever it is used
_FEWEST_REDUCED = 4  # narrower words are more often numbers than sets of flags
_WIDEST_SIGNED = 128  # Verilator limits signed products


@dataclass(eq=False, slots=True)
class Expression:
    """One node: an operator of `bits` bits on `args`. A multiplexer is "?", with its select first."""

    op: str
    bits: int
    args: tuple["Expression", ...]
    param: Any  # a signal, a constant's value, a slice's lowest bit, or the memory that is read
    symbol: Any = None  # a constant's name; or the name, lowest bit and width of the field that is sliced

    @property
    def reduction(self) -> tuple[str, bool] | None:
        """For a comparison with all zeros or all ones: the reducing operator, and whether to invert it."""
        if self.op not in ("==", "!=") or self.args[1].op != CONST or self.args[1].symbol:
            return None
        value, bits = self.args[1].param, self.args[1].bits
        if (self.op == "==" and bits < _FEWEST_REDUCED) or value not in (0, (1 << bits) - 1):
            return None
        return ("&", self.op == "!=") if value else ("|", self.op == "==")

    @property
    def is_leaf(self) -> bool:
        return self.op in (NAME, CONST) or (self.op == SLICE and self.args[0].op == NAME)


def walk(roots: Iterable[Expression], seen: set[Expression] | None = None) -> Iterator[Expression]:
    """Each node that is not yet `seen`, after its operands. Logic may be too deep for recursion."""
    seen = set() if seen is None else seen
    for root in roots:
        pending = [(root, False)]
        while pending:
            node, ready = pending.pop()
            if ready:
                yield node
            elif node not in seen:
                seen.add(node)
                pending.append((node, True))
                pending += [(arg, False) for arg in reversed(node.args)]


class Algebra:
    """Makes simplified expressions. Equal ones are the same object."""

    def __init__(self) -> None:
        self._interned: dict[tuple[Any, ...], Expression] = {}
        self.aliases: dict[Expression, Expression] = {}
        """Names that stand for a slice. Where such slices adjoin, they are joined up again."""

    def make(
        self, op: str, bits: int, args: Iterable[Expression], param: Any = None, symbol: Any = None
    ) -> Expression:
        key = (op, bits, tuple(args), param, symbol)
        node = self._interned.get(key)
        if node is None:
            node = self._interned[key] = Expression(*key)
        return node

    def const(self, value: int, bits: int) -> Expression:
        return self.make(CONST, bits, (), value & (1 << bits) - 1)

    def inverse(self, node: Expression) -> Expression:
        if node.op == CONST:
            return self.const(~node.param, node.bits)
        if node.op in _OPPOSITE:
            return self.make(_OPPOSITE[node.op], 1, node.args)
        return node.args[0] if node.op == "~" else self.make("~", node.bits, [node])

    def mux(self, condition: Expression, if_true: Expression, if_false: Expression) -> Expression:
        if condition.op == CONST or if_true is if_false:
            return if_true if condition.param else if_false
        return self.make("?", if_true.bits, [condition, if_true, if_false])

    def binary(self, op: str, a: Expression, b: Expression) -> Expression:
        bits = 1 if op in _OPPOSITE else a.bits
        if a.op == b.op == CONST:
            return self.const(_FOLD[op](a.param, b.param), bits)
        if a.op == CONST and op in ("&", "|", "^", "=="):
            a, b = b, a
        if b.op == CONST and op in ("&", "|") and b.param in (0, (1 << bits) - 1):
            return a if bool(b.param) == (op == "&") else b  # the constant changes nothing, or decides all
        if b.op == CONST and op == "==" and a.bits == 1:
            return a if b.param else self.inverse(a)
        if b.op == CONST and op == "==" and not b.param and a.op == CONCAT and len(a.args) <= 2 * _FEW_PARTS:
            parts = [
                part if part.bits == 1 else self.inverse(self.binary(op, part, self.const(0, part.bits)))
                for part in a.args
            ]
            return self.inverse(functools.reduce(functools.partial(self.binary, "|"), reversed(parts)))
        if op in ("&", "|") and a is b:
            return a
        if a.op == CONST and op in _MIRRORED:
            op, a, b = _MIRRORED[op], b, a
        return self.make(op, bits, [a, b])

    def arithmetic(self, op: str, args: Sequence[Expression], bits: int) -> Expression:
        a, b = (
            self.concat([self.const(0, bits - arg.bits), arg])
            if arg.bits < bits
            else self.slice(arg, 0, bits)
            for arg in args
        )
        if op == "*" and bits <= _WIDEST_SIGNED:
            # Synthesis tools know this form for one DSP block, and not all see through the extensions.
            short = [self._unextended(a), self._unextended(b)]
            if any(arg.op == CONCAT and arg.args[0].op == REPLICATE for arg in (a, b)) and short != [a, b]:
                return self.make(SIGNED_PRODUCT, bits, short)
        return self.binary(op, a, b)

    def _unextended(self, node: Expression) -> Expression:
        """A node with the same signed value, less its leading copies of the sign."""
        if node.op != CONCAT:
            return node
        top, rest = node.args[0], self.concat(node.args[1:])
        if top.op == CONST and top.param == 0:
            return self.concat([self.const(0, 1), rest])
        sign = top.args[0] if top.op == REPLICATE else top
        return rest if sign is self.slice(rest, rest.bits - 1, 1) else node

    def select(self, node: Expression, bits: Sequence[int]) -> Expression:
        """Any choice of bits, lowest first."""
        if len(bits) == 1 or bits == tuple(range(bits[0], bits[-1] + 1)):
            return self.slice(node, bits[0], len(bits))
        runs = itertools.groupby(enumerate(bits), key=lambda item: item[1] - item[0])
        spans = [[bit for _, bit in run] for _, run in runs]
        return self.concat([self.slice(node, span[0], len(span)) for span in reversed(spans)])

    def slice(self, node: Expression, low: int, bits: int) -> Expression:
        if bits == node.bits:
            return node
        if node.op == CONST:
            return self.const(node.param >> low, bits)
        if node.op == SLICE:
            return self.make(SLICE, bits, node.args, node.param + low, node.symbol)
        if node.op == REPLICATE:
            return self.concat(node.args * bits)
        if node.op == CONCAT and len(node.args) <= 2 * _FEW_PARTS:
            parts, top = [], node.bits
            for part in node.args:
                bottom = top - part.bits
                first, end = max(low, bottom), min(low + bits, top)
                if first < end:
                    parts.append(self.slice(part, first - bottom, end - first))
                top = bottom
            return self.concat(parts)
        return self.make(SLICE, bits, [node], low)

    def concat(self, parts: Sequence[Expression]) -> Expression:
        """Highest part first."""
        if len(parts) == 1:
            return parts[0]
        merged: list[Expression] = []
        for outer, copies in itertools.groupby(parts):
            count = len(list(copies))
            if count > 1 and outer.bits == 1 and outer.op != CONST:
                outer, count = self.make(REPLICATE, count, [outer]), 1
            inner = outer.args if outer.op == CONCAT and len(outer.args) <= _FEW_PARTS else (outer,)
            for part in inner * count:
                if merged and (whole := self._merged(merged[-1], part)):
                    merged[-1] = whole
                else:
                    merged.append(part)
        return merged[0] if len(merged) == 1 else self.make(CONCAT, sum(part.bits for part in merged), merged)

    def _merged(self, high: Expression, low: Expression) -> Expression | None:
        """Two neighbours in a concatenation as one constant, replication or slice, if they can be."""
        bits = high.bits + low.bits
        if high.op == low.op == CONST:
            return self.const(high.param << low.bits | low.param, bits)
        first, second = (node.args[0] if node.op == REPLICATE else node for node in (high, low))
        if first is second and first.bits == 1:
            return self.make(REPLICATE, bits, [first])
        high, low = self.aliases.get(high, high), self.aliases.get(low, low)
        if high.op == low.op == SLICE and high.args == low.args and high.param == low.param + low.bits:
            return self.slice(low.args[0], low.param, bits)
        return None
