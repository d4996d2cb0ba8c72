"""LLVM instructions as a graph with no order yet. Equal instructions are one object."""

from collections.abc import Sequence
from typing import Any

from hwperceptron.engines.jit.graph import signed

POINTER = 0
"""In place of a number of bits."""


def padded(lanes: int) -> int:
    """Lanes in the vector that holds `lanes` values. The extra ones are never looked at.

    LLVM takes a vector of any other size apart, lane by lane, whenever it crosses a branch.
    """
    return 1 << (lanes - 1).bit_length()


def type_name(bits: int, lanes: int) -> str:
    element = f"i{bits}" if bits else "ptr"
    return element if lanes == 1 else f"<{lanes} x {element}>"


class Instruction:
    """`text` has a `{}` for each argument. Without arguments it is an operand, such as a constant."""

    __slots__ = ("args", "bits", "id", "lanes", "reads", "text", "type")

    def __init__(
        self, text: str, bits: int, lanes: int, args: tuple["Instruction", ...], number: int
    ) -> None:
        self.text, self.bits, self.lanes, self.args, self.id = text, bits, lanes, args, number
        self.type = type_name(bits, lanes)
        self.reads: object = None
        """For a load of something that the design also writes: that thing."""


class Instructions:
    def __init__(self) -> None:
        self._made: dict[tuple[Any, ...], Instruction] = {}
        self.declarations: dict[str, None] = {}
        self.state = self.make("%state", POINTER, 1)

    def make(self, text: str, bits: int, lanes: int, *args: Instruction) -> Instruction:
        key = (text, bits, lanes, args)
        if key not in self._made:
            self._made[key] = Instruction(text, bits, lanes, args, len(self._made))
        return self._made[key]

    def constant(self, values: Sequence[int], bits: int, lanes: int) -> Instruction:
        """The last value fills the remaining lanes."""
        numbers = [signed(value & (1 << bits) - 1, bits) for value in values]
        if lanes == 1:
            return self.make(_integer(numbers[0], bits), bits, 1)
        if len(set(numbers)) == 1:
            return self.make(f"splat (i{bits} {numbers[0]})", bits, lanes)
        numbers += numbers[-1:] * (lanes - len(numbers))
        return self.make(f"<{', '.join(f'i{bits} {number}' for number in numbers)}>", bits, lanes)

    def binary(self, op: str, a: Instruction, b: Instruction) -> Instruction:
        return self.make(f"{op} {a.type} {{}}, {{}}", 1 if op.startswith("icmp") else a.bits, a.lanes, a, b)

    def immediate(self, op: str, a: Instruction, *values: int) -> Instruction:
        if op in ("shl", "lshr", "ashr") and not any(values):
            return a
        return self.binary(op, a, self.constant(values, a.bits, a.lanes))

    def resize(self, a: Instruction, bits: int, extension: str = "zext") -> Instruction:
        if bits == a.bits:
            return a
        op = "trunc" if bits < a.bits else extension
        return self.make(f"{op} {a.type} {{}} to {type_name(bits, a.lanes)}", bits, a.lanes, a)

    def bitcast(self, a: Instruction, bits: int) -> Instruction:
        lanes = a.bits * a.lanes // bits
        return (
            a
            if bits == a.bits
            else self.make(f"bitcast {a.type} {{}} to {type_name(bits, lanes)}", bits, lanes, a)
        )

    def freeze(self, a: Instruction) -> Instruction:
        """Give the padding some value. LLVM takes all that is computed from an undefined one as undefined."""
        return self.make(f"freeze {a.type} {{}}", a.bits, a.lanes, a)

    def select(self, condition: Instruction, high: Instruction, low: Instruction) -> Instruction:
        text = f"select {condition.type} {{}}, {high.type} {{}}, {low.type} {{}}"
        return self.make(text, high.bits, high.lanes, condition, high, low)

    def shuffle(
        self, a: Instruction, picks: Sequence[int | None], b: Instruction | None = None
    ) -> Instruction:
        """Lanes of `a`, then of `b`, by number. None, and the padding, may be anything."""
        lanes = padded(len(picks))
        if lanes == a.lanes and all(pick in (lane, None) for lane, pick in enumerate(picks)):
            return a
        order = ", ".join(
            f"i32 {'poison' if p is None else p}" for p in [*picks, *[None] * (lanes - len(picks))]
        )
        text = f"shufflevector {a.type} {{}}, {a.type} {{}}, <{lanes} x i32> <{order}>"
        return self.make(text, a.bits, lanes, a, b or self.make("poison", a.bits, a.lanes))

    def extract(self, a: Instruction, lane: int) -> Instruction:
        return self.make(f"extractelement {a.type} {{}}, i32 {lane}", a.bits, 1, a)

    def insert(self, a: Instruction, lane: int, element: Instruction) -> Instruction:
        return self.make(
            f"insertelement {a.type} {{}}, {element.type} {{}}, i32 {lane}", a.bits, a.lanes, a, element
        )

    def broadcast(self, element: Instruction, lanes: int) -> Instruction:
        return self.shuffle(self.insert(self.make("poison", element.bits, lanes), 0, element), [0] * lanes)

    def intrinsic(self, name: str, a: Instruction) -> Instruction:
        """Call a function of one argument that returns a scalar of the argument's element type."""
        callee = f"i{a.bits} @llvm.{name}.{f'v{a.lanes}' if a.lanes > 1 else ''}i{a.bits}"
        self.declarations[f"declare {callee}({a.type})"] = None
        return self.make(f"call {callee}({a.type} {{}})", a.bits, 1, a)

    def pointer(self, offset: int, index: Instruction | None = None, stride: int = 0) -> Instruction:
        base = self.state
        if index:
            base = self.make(
                f"getelementptr inbounds [{stride} x i8], ptr {{}}, i64 {{}}", POINTER, 1, base, index
            )
        return self.make(f"getelementptr inbounds i8, ptr {{}}, i64 {offset}", POINTER, 1, base)

    def load(self, pointer: Instruction, bits: int, lanes: int, reads: object = None) -> Instruction:
        load = self.make(f"load {type_name(bits, lanes)}, ptr {{}}, align 1", bits, lanes, pointer)
        load.reads = reads
        return load


def _integer(number: int, bits: int) -> str:
    # Python refuses to print very long integers in decimal.
    return str(number) if bits <= 64 else f"u0x{number & (1 << bits) - 1:X}"
