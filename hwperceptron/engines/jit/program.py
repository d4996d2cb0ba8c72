"""What the compiler hands to the engine: machine code and a map of the state that it works on."""

from typing import NamedTuple

Field = tuple[int, int, int]
"""Lowest bit and width of a piece of a word, and the byte at which it is kept."""


class Place(NamedTuple):
    """Where an input, a register (both of depth 1) or a memory is kept."""

    width: int
    depth: int
    offset: int
    stride: int
    fields: tuple[Field, ...]
    """Empty if a word is kept whole, in little-endian order."""


class StateMap(NamedTuple):
    size: int
    image: bytes
    """The state starts as these bytes, followed by zeros."""
    inputs: dict[str, Place]
    registers: dict[str, Place]
    memories: dict[str, Place]


def spread(place: Place, word: int) -> bytes:
    """The bytes that keep a word."""
    if place.fields:
        word = sum((word >> low & (1 << width) - 1) << 8 * at for low, width, at in place.fields)
    return word.to_bytes(place.stride, "little")


def gather(place: Place, row: bytes) -> int:
    """The word that some bytes keep."""
    value = int.from_bytes(row, "little")
    if place.fields:
        return sum((value >> 8 * at & (1 << width) - 1) << low for low, width, at in place.fields)
    return value & (1 << place.width) - 1
