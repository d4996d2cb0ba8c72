"""A word-level expression graph that simplifies as it is built. Equal expressions are one node."""

import bisect
import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

WORD = 64
"""Values wider than this are cut into the pieces that are used, rather than computed whole."""

ARITHMETIC = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


def mask(width: int) -> int:
    return (1 << width) - 1


def signed(value: int, width: int) -> int:
    return value - (value >> (width - 1) << width)


class DagNode:
    """A `width`-bit value. Arithmetic wraps, and its operands are as wide as its result.

    Leaves: const, input, reg, read(address), field([address]). Wiring: slice, concat (lowest part
    first), zext, sext. Logic: not, and, or, xor, add, sub, mul, eq, ult, mux(select, high, low).
    """

    __slots__ = ("args", "op", "param", "signed_bits", "unsigned_bits", "width")

    def __init__(self, op: str, width: int, args: tuple["DagNode", ...], param: Any) -> None:
        self.op, self.width, self.args, self.param = op, width, args, param
        # Bounds on the bits that the value needs, read as unsigned and as two's complement.
        unsigned = twos = width
        if op == "const":
            unsigned, twos = param.bit_length(), min(param, param ^ mask(width)).bit_length() + 1
        elif op == "zext":
            unsigned = args[0].unsigned_bits
        elif op == "sext":
            twos = args[0].signed_bits
        elif op in ("add", "sub", "mul"):
            unsigned, twos = self.exact_bits()
        elif op == "mux":
            unsigned = max(args[1].unsigned_bits, args[2].unsigned_bits)
            twos = max(args[1].signed_bits, args[2].signed_bits)
        self.unsigned_bits: int = unsigned if unsigned < width else width
        twos = twos if twos <= unsigned else unsigned + 1
        self.signed_bits: int = twos if twos < width else width

    def exact_bits(self) -> tuple[int, int]:
        """Bits in which this sum, difference or product cannot wrap: if unsigned, and if signed."""
        a, b = self.args
        if self.op == "mul":
            # A factor that is never negative adds no sign bit of its own.
            spared = any(x.unsigned_bits < x.signed_bits for x in (a, b))
            return a.unsigned_bits + b.unsigned_bits, a.signed_bits + b.signed_bits - spared
        unsigned = max(a.unsigned_bits, b.unsigned_bits) if self.op == "add" else self.width
        return unsigned + 1, max(a.signed_bits, b.signed_bits) + 1

    @property
    def is_ones(self) -> bool:
        return self.equals(mask(self.width))

    def equals(self, value: int) -> bool:
        return self.op == "const" and self.param == value


Pack = tuple[DagNode, ...]
"""Nodes of one width that are computed side by side. A pack of one is a scalar."""


def reachable(roots: Iterable[DagNode], seen: set[DagNode]) -> list[DagNode]:
    """The nodes under `roots` that are not yet in `seen`, which gains them."""
    found, stack = [], list(roots)
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            found.append(node)
            stack += node.args
    return found


def _is_flags(node: DagNode) -> bool:
    """Whether it is separate bits side by side, or a choice between such words."""
    if node.op in ("mux", "zext"):
        return _is_flags(node.args[-1])
    return node.op == "concat" and len(node.args) == node.width > 2


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], DagNode] = {}
        self._slices: dict[tuple[DagNode, int, int], DagNode] = {}

    def node(self, op: str, width: int, args: Pack = (), param: Any = None) -> DagNode:
        key = (op, width, args, param)
        node = self._nodes.get(key)
        if node is None:
            node = self._nodes[key] = DagNode(op, width, args, param)
        return node

    def const(self, value: int, width: int) -> DagNode:
        return self.node("const", width, (), value & mask(width))

    def extend(self, op: str, a: DagNode, width: int) -> DagNode:
        """`a` at another width: truncated, or extended by `op`, which is zext or sext."""
        if width <= a.width:
            return self.slice(a, 0, width)
        if a.op == "const":
            return self.const(signed(a.param, a.width) if op == "sext" else a.param, width)
        if a.op in (op, "zext"):
            return self.node(a.op, width, a.args)
        return self.node(op, width, (a,))

    def top(self, a: DagNode) -> DagNode:
        return self.slice(a, a.width - 1, 1)

    def slice(self, a: DagNode, low: int, width: int) -> DagNode:
        if width == a.width:
            return a
        key = (a, low, width)
        node = self._slices.get(key)
        if node is None:
            node = self._slices[key] = self._slice(a, low, width)
        return node

    def _slice(self, a: DagNode, low: int, width: int) -> DagNode:
        op, high = a.op, low + width
        if op == "const":
            return self.const(a.param >> low, width)
        if op == "slice":
            return self.slice(a.args[0], a.param + low, width)
        if op in ("zext", "sext"):
            inner = a.args[0]
            if low < inner.width:
                return self.extend(op, self.slice(inner, low, min(high, inner.width) - low), width)
            return self.extend(op, self.top(inner), width) if op == "sext" else self.const(0, width)
        if op == "concat":
            parts = []
            for index in range(bisect.bisect(a.param, low) - 1, bisect.bisect_left(a.param, high)):
                part, start = a.args[index], a.param[index]
                first = max(low - start, 0)
                parts.append(self.slice(part, first, min(high - start, part.width) - first))
            return self.concat(parts)
        if op == "sub" and low == a.width - 1 and all(arg.unsigned_bits <= low for arg in a.args):
            return self.compare("ult", self.slice(a.args[0], 0, low), self.slice(a.args[1], 0, low))
        if op == "add" and low == 1 and (carry := self.slice(a.args[0], 0, 1)) is self.slice(a.args[1], 0, 1):
            upper = self.binary(op, self.slice(a.args[0], 1, width), self.slice(a.args[1], 1, width))
            return self.binary(op, upper, self.extend("zext", carry, width))
        if op == "mux" and (a.width > WORD or (width == 1 and _is_flags(a))):
            return self.mux(a.args[0], self.slice(a.args[1], low, width), self.slice(a.args[2], low, width))
        if a.width > WORD:
            if op in ("and", "or", "xor"):
                return self.binary(op, self.slice(a.args[0], low, width), self.slice(a.args[1], low, width))
            if op == "not":
                return self.invert(self.slice(a.args[0], low, width))
        return self.node("slice", width, (a,), low)

    def concat(self, pieces: Sequence[DagNode]) -> DagNode:
        """Join values, lowest first. Repeats of a sign bit become an extension."""
        parts: list[DagNode] = []
        for piece, repeats in itertools.groupby(pieces):
            count = len(list(repeats))
            if piece.width == 1 and piece.op != "const":
                if parts and self.top(parts[-1]) is piece:
                    parts[-1] = self.extend("sext", parts[-1], parts[-1].width + count)
                    continue
                piece, count = self.extend("sext", piece, count), 1
            for part in (piece.args if piece.op == "concat" else (piece,)) * count:
                joined = self._join(parts[-1], part) if parts else None
                if joined:
                    parts[-1] = joined
                else:
                    parts.append(part)
        if len(parts) == 1:
            return parts[0]
        if len(parts) == 2 and (whole := self._whole_sum(*parts)):
            return whole
        *starts, width = itertools.accumulate([part.width for part in parts], initial=0)
        if parts[-1].equals(0):
            return self.extend("zext", self.concat(parts[:-1]), width)
        return self.node("concat", width, tuple(parts), tuple(starts))

    def _join(self, a: DagNode, b: DagNode) -> DagNode | None:
        if a.op == b.op == "const":
            return self.const(a.param | b.param << a.width, a.width + b.width)
        if a.op == b.op == "slice" and a.args == b.args and a.param + a.width == b.param:
            return self.slice(a.args[0], a.param, a.width + b.width)
        return None

    def _whole_sum(self, low: DagNode, high: DagNode) -> DagNode | None:
        """`a + (b << n)`, where the netlist takes the low `n` bits of `a` round its adder."""
        width = low.width + high.width
        if high.op not in ("add", "sub") or width > WORD:
            return None
        upper, other = high.args
        extended = upper.op in ("zext", "sext")
        whole = self.concat([low, upper.args[0] if extended else upper])
        if whole.op == "concat":
            return None
        whole = self.extend(upper.op, whole, width) if extended else whole
        return self.binary(high.op, whole, self.concat([self.const(0, low.width), other]))

    def invert(self, a: DagNode) -> DagNode:
        if a.op == "const":
            return self.const(~a.param, a.width)
        return a.args[0] if a.op == "not" else self.node("not", a.width, (a,))

    def binary(self, op: str, a: DagNode, b: DagNode) -> DagNode:
        width = a.width
        if a.op == b.op == "const":
            return self.const(ARITHMETIC[op](a.param, b.param), width)
        if a.op == "const" and op != "sub":
            a, b = b, a
        if b.op == "const":
            if b.param == 0:
                return b if op in ("and", "mul") else a
            if op == "mul" and b.param == 1:
                return a
            if op in ("and", "or", "xor") and b.is_ones:
                return a if op == "and" else b if op == "or" else self.invert(a)
        if a is b and op not in ("add", "mul"):
            return a if op in ("and", "or") else self.const(0, width)
        if op == "and" and a.op == "and" and b.op == "not" and b.args[0] in a.args:
            return self.const(0, width)
        return self.node(op, width, (a, b))

    def compare(self, op: str, a: DagNode, b: DagNode) -> DagNode:
        if a.op == b.op == "const":
            return self.const(a.param == b.param if op == "eq" else a.param < b.param, 1)
        if a is b or (op == "ult" and b.equals(0)):
            return self.const(op == "eq", 1)
        if op == "eq" and a.op == "const":
            a, b = b, a
        if op == "eq" and a.op == "zext" and b.op == "const" and not b.param >> a.args[0].width:
            return self.compare(op, a.args[0], self.const(b.param, a.args[0].width))
        if op == "eq" and a.width == 1:
            return self.invert(self.binary("xor", a, b))
        return self.node(op, 1, (a, b))

    def mux(self, select: DagNode, high: DagNode, low: DagNode) -> DagNode:
        if select.op == "const":
            return high if select.param else low
        if select.op == "not":
            select, high, low = select.args[0], low, high
        if high.op == "mux" and high.args[0] is select:
            high = high.args[1]
        if low.op == "mux" and low.args[0] is select:
            low = low.args[2]
        return high if high is low else self.node("mux", high.width, (select, high, low))

    def rebuild(self, node: DagNode, args: Pack) -> DagNode:
        """The same operation on other arguments."""
        op = node.op
        if args == node.args:
            return node
        if op in ARITHMETIC:
            return self.binary(op, *args)
        if op in ("eq", "ult"):
            return self.compare(op, *args)
        if op in ("zext", "sext"):
            return self.extend(op, args[0], node.width)
        if op == "slice":
            return self.slice(args[0], node.param, node.width)
        if op == "concat":
            return self.concat(args)
        if op == "mux":
            return self.mux(*args)
        return self.invert(*args) if op == "not" else self.node(op, node.width, args, node.param)

    def every(self, conditions: Iterable[DagNode]) -> DagNode:
        result = self.const(1, 1)
        for condition in conditions:
            result = self.binary("and", result, condition)
        return result
