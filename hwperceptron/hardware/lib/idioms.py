"""Small pieces of combinational logic that many components need."""

import functools
import operator
from collections.abc import Iterable

from hwperceptron.hardware.lib.wires import Wire, choose, const, drive, equals, extract, split
from hwperceptron.spec.layout import Field


def zero_if(condition: Wire, value: Wire) -> Wire:
    return choose(condition, const(0, len(value)), value)


def zero_unless(condition: Wire, value: Wire) -> Wire:
    return choose(condition, value, const(0, len(value)))


def or_of(words: Iterable[Wire]) -> Wire:
    return functools.reduce(operator.or_, words)


def bits_of(word: Wire) -> list[Wire]:
    """Each bit of the word, the lowest first."""
    return split(word, [1] * len(word))


def fits_signed(value: Wire, bits: int) -> Wire:
    """Whether a signed value keeps its meaning when it is cut to its low `bits`."""
    sign = value[bits - 1 :]
    return equals(sign, 0) | equals(sign, -1)


def field_or_zero(word: Wire, field: Field) -> Wire:
    """`extract`, for a field that may have no bits."""
    return extract(word, field) if field.bits else const(0)


def drive_all(targets: Iterable[Wire], values: Iterable[Wire]) -> None:
    for target, value in zip(targets, values, strict=True):
        drive(target, value)
