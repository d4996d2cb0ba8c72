"""Rows as a model's encoder gives them, and whether a core has room for them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from hwperceptron.data import Classes, Encoder, Matrix, Table
from hwperceptron.errors import InputError
from hwperceptron.spec.formats import Format, Reals
from hwperceptron.values import Flags, Indices, stored_values

BLOCK = 1 << 18  # inputs encoded at a time, which stay in the processor's cache


class Rows(NamedTuple):
    """Encoded but unquantised inputs, with each row's class index (if labelled) and bank."""

    x: Matrix
    labels: Indices | None
    banks: Indices

    @classmethod
    def of(cls, table: Table, encoder: Encoder, classes: Classes, bank: Encoder | None) -> Self:
        labels = None if table.labels is None else classes.indices(table.labels)
        if bank is None:
            return cls(encoder.transform(table), labels, np.zeros(len(table), np.int64))
        chosen = bank.transform(table)
        if chosen.nnz < len(table):
            raise InputError(
                f"row {np.diff(chosen.indptr).argmin() + 1} names a bank that training never saw; "
                f"use one such as {bank.input(0).name}"
            )
        return cls(encoder.transform(table), labels, chosen.indices.astype(np.int64))

    @property
    def values(self) -> Reals:
        """The inputs, without the zeros of sparse data."""
        return stored_values(self.x)

    @property
    def most_events(self) -> int:
        """The most non-zero inputs in a row of sparse data; 0 for dense data."""
        return 0 if isinstance(self.x, np.ndarray) else int(np.diff(self.x.indptr).max(initial=0))

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest input, with zero between them."""
        return float(self.values.min(initial=0)), float(self.values.max(initial=0))

    def events(self, form: Format) -> Indices:
        """How many inputs of each row do not round to zero."""
        return self._count(form.quantise(self.values).codes != 0)

    def outside(self, form: Format) -> Flags:
        """Which rows have an input that this format clips."""
        with np.errstate(over="ignore"):
            codes = np.rint(self.values / form.step)
        return self._count((codes < form.min_code) | (codes > form.max_code)) > 0

    def take(self, rows: Flags | slice) -> Self:
        return type(self)(self.x[rows], None if self.labels is None else self.labels[rows], self.banks[rows])

    def blocks(self) -> Iterator[Self]:
        """A few at a time, since packing them takes working memory."""
        count = len(self.banks)
        step = max(1, BLOCK * count // max(1, self.values.size))
        if step >= count:
            return iter([self])
        return (self.take(slice(at, at + step)) for at in range(0, count, step))

    def _count(self, flags: Flags) -> Indices:
        """For each row, of flags that are laid out as `values` is."""
        if isinstance(self.x, np.ndarray):
            return np.asarray(flags.sum(axis=1))
        return np.asarray(np.diff(np.concatenate([[0], flags.cumsum()])[self.x.indptr]))
