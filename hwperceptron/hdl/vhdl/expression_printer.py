"""Finished expressions as VHDL-2008. One bit is a `std_logic`, and more are `unsigned`."""

from collections.abc import Collection

from hwperceptron.hdl.expressions import (
    ARITHMETIC,
    CONCAT,
    CONST,
    READ,
    REPLICATE,
    SIGNED_PRODUCT,
    Expression,
)
from hwperceptron.hdl.module import COUNTED, PLACE, Place, Signal

_OPERATORS = {
    **{"&": "and", "|": "or", "^": "xor", "+": "+", "-": "-"},
    **{"==": "?=", "!=": "?/=", "<": "?<", "<=": "?<=", ">": "?>", ">=": "?>="},
}
_ON_ONE_BIT = {"+": "^", "-": "^", "*": "&"}
_PRIMARY = (PLACE, COUNTED, CONST, CONCAT, REPLICATE, READ, SIGNED_PRODUCT, "~")
_ASSOCIATIVE = ("&", "|", "^")


def literal(value: int, bits: int, binary: bool = False) -> str:
    if bits == 1:
        return f"'{value}'"
    if binary:
        return f'"{value:0{bits}b}"'
    return f'{bits}d"{value}"' if value < 1000 else f'{bits}x"{value:X}"'


def less_one(number: int | str) -> int | str:
    return number - 1 if isinstance(number, int) else f"{number}-1"


def place_text(place: Place) -> str:
    signal, word, low, bits = place
    name = signal.name if word is None else f"{signal.name}({word})"
    if low is None:
        return name
    if bits == 1:
        return f"{name}({low})"
    high = low + bits - 1 if isinstance(low, int) and isinstance(bits, int) else f"{low} + {less_one(bits)}"
    return f"{name}({high} downto {low})"


class ExpressionPrinter:
    """`pins` are the signals that are of `std_logic_vector`."""

    def __init__(self, pins: Collection[Signal] = ()) -> None:
        self.pins = pins

    def text(self, node: Expression) -> str:
        """To stand alone, where the type is known. Only there may it be a multiplexer."""
        op, args = node.op, node.args
        if op == PLACE:
            return f"unsigned({place_text(node.param)})" if self.is_pin(node) else place_text(node.param)
        if op == CONST:
            return node.symbol or literal(node.param, node.bits)
        if op == COUNTED:
            return f"to_unsigned({node.param}, {node.bits})"
        if op == CONCAT:
            return " & ".join(map(self.operand, args))
        if op == REPLICATE:
            return f"unsigned'({node.bits - 1} downto 0 => {self.text(args[0])})"
        if op == READ:
            return f"{node.param.name}(to_integer({self.vector(args[0])}))"
        if op == SIGNED_PRODUCT:
            product = f"signed({self.vector(args[0])}) * signed({self.vector(args[1])})"
            if (spare := node.bits - args[0].bits - args[1].bits) < 0:
                return f"resize(unsigned({product}), {node.bits})"
            return f"unsigned(resize({product}, {node.bits}))" if spare else f"unsigned({product})"
        if op == "~":
            return f"not {self.operand(args[0])}"
        if op == "?":
            return f"{self.text(args[1])} when {self.text(args[0])} else {self.text(args[2])}"
        if node.reduction:
            reducer, inverted = node.reduction
            word = self.operand(args[0]) if args[0].op != "~" else f"({self.text(args[0])})"
            return f"{'n' * inverted}{_OPERATORS[reducer]} {word}"
        return self._binary(_ON_ONE_BIT.get(op, op) if node.bits == 1 else op, node)

    def operand(self, node: Expression) -> str:
        """To stand beside an operator."""
        if node.op == CONCAT:
            return f"unsigned'({self.text(node)})"
        return self.text(node) if node.op in _PRIMARY else f"({self.text(node)})"

    def vector(self, node: Expression) -> str:
        """As an `unsigned`, whatever stands round it."""
        if node.bits == 1:
            return f"unsigned'(0 => {self.text(node)})"
        return f"unsigned'({self.text(node)})" if node.op in (CONST, CONCAT) else self.text(node)

    def is_pin(self, node: Expression) -> bool:
        return node.op == PLACE and node.bits > 1 and node.param.signal in self.pins

    def _binary(self, op: str, node: Expression) -> str:
        left, right = (
            self.text(a) if op in _ASSOCIATIVE and a.op == op else self.operand(a) for a in node.args
        )
        if op in ARITHMETIC and node.args[0].op == op == "+":
            left = self.text(node.args[0])
        return f"resize({left} * {right}, {node.bits})" if op == "*" else f"{left} {_OPERATORS[op]} {right}"
