"""A model's encoder, restated column by column for the C header and the datasheet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hwperceptron.data import Encoder


class Column(NamedTuple):
    number: int
    name: str
    input: int  # the first that it sets
    categories: Sequence[str] | None  # None for numbers; empty for text that is left out
    offset: float
    scale: float
    fill: float  # for text, the number of a category
    cased: bool = False  # whether its categories were declared, so that case counts and `NA` is one


def columns(encoder: Encoder, plain: bool) -> Iterator[Column]:
    """The feature columns in order.

    Without `plain`, a table of numbers leaves out those with the usual rule.
    """
    layout, kept, first = encoder.layout, encoder.layout.kept, 0
    numbers: Sequence[int] = range(encoder.columns)
    if not plain and not encoder.categories:
        unusual = (encoder.offset != 0) | (encoder.scale != encoder.usual_scale) | (encoder.fill != 0)
        numbers = np.flatnonzero(unusual).tolist()
    for number in numbers:
        name, words = layout.name(kept[number]), encoder.categories.get(number)
        if not encoder.categories:  # each column is one input, and some may have been skipped
            first = number
        if words is None:
            rule = encoder.input(first)
            yield Column(number, name, first, None, rule.offset, rule.scale, rule.fill)
        else:
            usual = encoder.fill[first : first + len(words)].argmax() if words else 0
            yield Column(number, name, first, words, 0.0, 1.0, float(usual), encoder.cased(number))
        first += 1 if words is None else len(words)


def bank_names(bank: Encoder | None) -> list[str]:
    """What the data calls each bank."""
    return [] if bank is None else [word for words in bank.categories.values() for word in words]
