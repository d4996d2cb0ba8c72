"""Small helpers that make PyRTL's silent extensions and truncations explicit."""

import contextlib
import functools
import operator
import re
import threading
from collections.abc import Iterable, Iterator, Sequence

import pyrtl

from hwperceptron._support.collector import uncollected
from hwperceptron.hardware.lib import gates
from hwperceptron.hardware.lib.marks import (
    component,
    symbol,
)
from hwperceptron.spec.layout import Field

Wire = pyrtl.WireVector
Grid = list[list[Wire]]
"""Wires by lane, then by unit. Their registers are named `stem_<lane>_<unit>`."""

_BUILDING = threading.RLock()  # PyRTL's working block and name counters belong to the process


@contextlib.contextmanager
def new_block() -> Iterator[pyrtl.Block]:
    """A working block of our own, whose generated names are the same in every build."""
    with _BUILDING, uncollected():
        pyrtl.wire._reset_wire_indexers()
        pyrtl.memory._reset_memory_indexer()
        block = pyrtl.Block()
        with pyrtl.set_working_block(block, no_sanity_check=True):
            yield block


@contextlib.contextmanager
def scope(name: str, purpose: str) -> Iterator[None]:
    """A component whose wires and memories are called `name_...`."""
    block = pyrtl.working_block()
    first = len(block.wirevector_by_name)
    with component(name, f"{purpose[:1].upper()}{purpose[1:]}."), pyrtl.name_scope(name):
        yield
    # Renaming moves a wire to the end, so renaming all keeps the order in which they were made.
    for wire in list(block.wirevector_by_name.values())[first:]:
        wire.name = _unscoped(wire.name)
    for memory in block.memblock_by_name.values():
        memory.name = _unscoped(memory.name)
    block.memblock_by_name = {memory.name: memory for memory in block.memblock_by_name.values()}


def _unscoped(name: str) -> str:
    """PyRTL joins scopes with a slash, which Verilog forbids, and scopes its own automatic names too."""
    own = name.rpartition("/")[2]
    return own if re.match(r"tmp\d|const_\d", own) else name.replace("/", "_")


def const(value: int, bits: int = 1) -> Wire:
    """`value` in two's complement."""
    return gates.constant(int(value) & (1 << bits) - 1, bits)


def drive(target: Wire, value: Wire) -> None:
    """Connect a wire that was declared earlier."""
    check_widths(target, value)
    target <<= value


def named(name: str, value: Wire) -> Wire:
    wire = Wire(len(value), name)
    drive(wire, value)
    return wire


def choose(condition: Wire, if_true: Wire, if_false: Wire) -> Wire:
    check_widths(if_true, if_false)
    if len(condition) != 1:
        raise pyrtl.PyrtlError(f"{condition.name} has {len(condition)} bits, and so is no condition")
    return gates.gate("x", if_true.bitwidth, (condition, if_false, if_true))


def pick(index: Wire, options: Sequence[Wire]) -> Wire:
    """`options[index]`. An index past the end gives one of the others."""
    if len(options) == 1:
        return options[0]
    bit = (len(options) - 1).bit_length() - 1
    return choose(index[bit], pick(index, options[1 << bit :]), pick(index, options[: 1 << bit]))


def resize(value: Wire, bits: int, signed: bool = True) -> Wire:
    """Extend, or drop high bits."""
    more = bits - value.bitwidth
    if more <= 0:
        return value[:bits] if more else value
    return gates.gate("c", bits, (value[-1],) * more + (value,)) if signed else join([value, const(0, more)])


def shifted(value: Wire, places: int) -> Wire:
    return join([const(0, places), value]) if places else value


def add(a: Wire, b: Wire, bits: int, signed: bool = True) -> Wire:
    """The low `bits` of the sum."""
    return (resize(a, bits, signed) + resize(b, bits, signed))[:bits]


def add_apart(a: Wire, b: Wire, bits: int, signed: bool = True) -> Wire:
    """`add`, as a carry chain of its own.

    Yosys merges additions in series into a tree of LUT full adders, which takes two thirds more area.
    For iCE40 it also folds a sum of two registered products into one DSP, and loses the other product.
    A spare low bit hides both patterns from it, and is optimised away later.
    """
    return add(shifted(a, 1), shifted(b, 1), bits + 1, signed)[1:]


def times(value: Wire, factor: int, bits: int) -> Wire:
    """The low `bits` of an unsigned value times a constant, by shifts and adds."""
    total = const(0, bits)
    for place in (place for place in range(factor.bit_length()) if factor >> place & 1):
        total = add(total, shifted(value, place), bits, signed=False)
    return total


def incremented(value: Wire, by: Wire | None = None) -> Wire:
    """The next value of a counter that wraps."""
    return add(value, const(1) if by is None else by, len(value), signed=False)


def decremented(value: Wire) -> Wire:
    return (value - const(1, len(value)))[: len(value)]


def equals(value: Wire, number: int) -> Wire:
    return value == const(number, len(value))


def at_least(value: Wire, number: int, name: str = "") -> Wire:
    """Unsigned `value >= number`, without a comparison that lint tools would call constant.

    The HDL calls the number `name`, unless it is a power of two.
    """
    if not 0 < number < 1 << len(value):
        return const(number <= 0)
    if name and number.bit_count() > 1:
        return ~(value < symbol(name, const(number, len(value))))
    zeros = (number & -number).bit_length() - 1
    value, number = value[zeros:], number >> zeros
    if number == 1:
        return ~equals(value, 0)
    return equals(value, number) if number == (1 << len(value)) - 1 else ~(value < const(number, len(value)))


def any_of(bits: Iterable[Wire]) -> Wire:
    flags = list(bits)
    if len(flags) > 4:
        return ~equals(join(flags), 0)
    return functools.reduce(operator.or_, flags) if flags else const(0)


def join(parts: Sequence[Wire]) -> Wire:
    """Concatenate, lowest part first."""
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, pyrtl.Const) for part in parts):
        return pyrtl.concat(*reversed(parts))  # which folds them
    return gates.gate("c", sum([part.bitwidth for part in parts]), tuple(reversed(parts)))


def split(word: Wire, widths: Iterable[int]) -> list[Wire]:
    """The inverse of `join`."""
    parts, low = [], 0
    for bits in widths:
        parts.append(word[low : low + bits])
        low += bits
    return parts


def extract(word: Wire, field: Field) -> Wire:
    return symbol(field.name, word[field.low : field.end])


def assemble(bits: int, parts: Iterable[tuple[Field, Wire]]) -> Wire:
    """A word with each wire, zero-extended, in its field, and zeros between."""
    pieces, low = [], 0
    for field, value in sorted(parts, key=lambda part: part[0].low):
        pieces += [const(0, field.low - low), value] if field.low > low else [value]
        low = field.low + len(value)
    return resize(join(pieces), bits, signed=False)


def check_widths(a: Wire, b: Wire) -> None:
    if a.bitwidth != b.bitwidth:
        raise pyrtl.PyrtlError(f"{a.name} has {len(a)} bits but {b.name} has {len(b)}")
