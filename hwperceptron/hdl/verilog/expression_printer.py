"""Finished expressions as Verilog."""

from collections.abc import Sequence

from hwperceptron.hdl.expressions import CONCAT, CONST, READ, REPLICATE, SIGNED_PRODUCT, Expression
from hwperceptron.hdl.module import COUNTED, PLACE, Place

_NO_OPERATOR = (PLACE, COUNTED, CONST, CONCAT, REPLICATE, READ)
_PRIMARY = (*_NO_OPERATOR, "~")
_ASSOCIATIVE = ("&", "|", "^", "+")


def literal(value: int, bits: int, binary: bool = False) -> str:
    if bits == 1 or binary:
        return f"{bits}'b{value:0{bits}b}"
    return f"{bits}'d{value}" if value < 1000 else f"{bits}'h{value:X}"


def width(bits: int | str) -> str:
    if isinstance(bits, str):
        return f"[{bits}-1:0] "
    return f"[{bits - 1}:0] " if bits > 1 else ""


def place_text(place: Place) -> str:
    signal, word, low, bits = place
    name = signal.name if word is None else f"{signal.name}[{word}]"
    if low is None:
        return name
    if bits == 1:
        return f"{name}[{low}]"
    if isinstance(low, int) and isinstance(bits, int):
        return f"{name}[{low + bits - 1}:{low}]"
    return f"{name}[{low} +: {bits}]"


def text(node: Expression) -> str:
    """To stand alone in a statement, or in brackets."""
    op, args = node.op, node.args
    if op == PLACE:
        return place_text(node.param)
    if op == CONST:
        return node.symbol or literal(node.param, node.bits)
    if op == COUNTED:
        return f"{node.param}[{node.bits - 1}:0]"
    if op == CONCAT:
        return f"{{{', '.join(map(text, args))}}}"
    if op == REPLICATE:
        return f"{{{node.bits}{{{text(args[0])}}}}}"
    if op == READ:
        return f"{node.param.name}[{text(args[0])}]"
    if op == SIGNED_PRODUCT:
        return f"$signed({text(args[0])}) * $signed({text(args[1])})"
    if op == "~":
        return f"~{operand(args[0])}"
    if op == "?":
        otherwise = text(args[2]) if args[2].op == op else operand(args[2])
        return f"{operand(args[0])} ? {operand(args[1])} : {otherwise}"
    if node.reduction:
        reducer, inverted = node.reduction
        word = text(args[0]) if args[0].op in _NO_OPERATOR else f"({text(args[0])})"
        return f"{'~' * inverted}{reducer}{word}"
    left, right = (text(arg) if op in _ASSOCIATIVE and arg.op == op else operand(arg) for arg in args)
    return f"{left} {op} {operand(args[1]) if op == '+' else right}"


def condition(nodes: Sequence[Expression]) -> str:
    """That all of these bits are high, for an `if`."""
    alone = text if len(nodes) == 1 else operand
    return " && ".join(f"!{operand(node.args[0])}" if node.op == "~" else alone(node) for node in nodes)


def operand(node: Expression) -> str:
    """To stand beside an operator."""
    return text(node) if node.op in _PRIMARY else f"({text(node)})"
