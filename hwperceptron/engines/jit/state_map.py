"""Where the compiled code keeps each input, register and memory, and moving words to and from there."""

from typing import NamedTuple

import numpy as np

from hwperceptron.engines.base import Words, word_bytes

_BYTES_AT_ONCE = 1 << 18

LIMIT, HALTED = 0, 8
"""The state starts with two words of the compiled code's own: the cycles to run, and `halt`."""
OWN_BYTES = 12

BitField = tuple[int, int, int]
"""Lowest bit and width of a piece of a word, and the byte at which it is kept."""


class Place(NamedTuple):
    """Where an input, a register (both of depth 1) or a memory is kept."""

    width: int
    depth: int
    offset: int
    stride: int
    fields: tuple[BitField, ...]
    """Empty if a word is kept whole, in little-endian order."""


class StateMap(NamedTuple):
    size: int
    image: bytes
    """The state starts as these bytes, followed by zeros."""
    inputs: dict[str, Place]
    registers: dict[str, Place]
    memories: dict[str, Place]


def scatter(place: Place, word: int) -> bytes:
    """The bytes that keep a word."""
    if place.fields:
        word = sum((word >> low & (1 << width) - 1) << 8 * at for low, width, at in place.fields)
    return word.to_bytes(place.stride, "little")


def gather(fields: tuple[BitField, ...], kept: int) -> int:
    """The word that some bytes keep, given as a little-endian number."""
    return sum((kept >> 8 * at & (1 << width) - 1) << low for low, width, at in fields)


def scatter_rows(place: Place, words: Words) -> Words:
    """`scatter` for many words of a place that has fields."""
    return _move_bits(words, slice(place.width), _kept_bits(place), place.stride)


def gather_rows(place: Place, rows: Words) -> Words:
    return _move_bits(rows, _kept_bits(place), slice(place.width), word_bytes(place.width))


def _kept_bits(place: Place) -> list[int]:
    return [8 * at + bit for _, width, at in place.fields for bit in range(width)]


def _move_bits(rows: Words, source: slice | list[int], target: slice | list[int], size: int) -> Words:
    result = np.zeros((len(rows), size), np.uint8)
    used, step = np.flatnonzero(rows.any(axis=1)), 1 + _BYTES_AT_ONCE // size
    for start in range(0, len(used), step):
        chosen = used[start : start + step]
        bits = np.zeros((len(chosen), 8 * size), np.uint8)
        bits[:, target] = np.unpackbits(rows[chosen], axis=1, bitorder="little")[:, source]
        result[chosen] = np.packbits(bits, axis=1, bitorder="little")
    return result
