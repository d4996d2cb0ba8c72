"""Unsigned integers as the words of an engine's memory, and back."""

from collections.abc import Iterable

import numpy as np

from hwperceptron.engines.base import Words, word_bytes


def to_words(values: Iterable[int], bits: int) -> Words:
    size = word_bytes(bits)
    data = bytearray().join(value.to_bytes(size, "little") for value in values)
    return np.frombuffer(data, np.uint8).reshape(-1, size)


def from_words(words: Words) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in words]
