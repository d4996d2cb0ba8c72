"""What every source is read into, before its columns are given their parts."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hwperceptron._support.checks import one_of
from hwperceptron._support.words import counted, listed
from hwperceptron.data import cells
from hwperceptron.data.layout import Layout

Matrix: TypeAlias = Any
"""A 2-D float64 array, or a SciPy CSR array with sorted indices and no stored zeros."""
DECIMALS = {"point": ".", "comma": ","}
SPARSE_LABELS = -1
"""Where a grid's `text` has the labels of sparse data, which stand in none of its columns."""


@dataclass
class Reading:
    """Exactly what was read and how. `warnings` are for standard error; `lines` leaves them out."""

    source: str
    format: str
    rows: int = 0
    columns: int = 0  # all of them, label included; for sparse data, the features
    separator: str | None = None
    header: bool = False
    label: str | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    missing: dict[str, int] = field(default_factory=dict)  # how many cells, by column
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        how = self.format
        if self.separator:
            how += f" separated by {self.separator}, {'with a' if self.header else 'no'} header"
        lines = [f"{self.source}: {counted(self.rows, 'row')} x {counted(self.columns, 'column')} ({how})"]
        if self.label:
            lines.append(f"label: {self.label}")
        if self.left_out:
            lines.append("left out: " + listed([f"{name} ({why})" for name, why in self.left_out.items()]))
        if self.missing:
            total = counted(sum(self.missing.values()), "missing cell")
            lines.append(f"{total}, in {listed(list(self.missing))}")
        return lines + self.notes

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


class Text(NamedTuple):
    """A column of text: row r holds `words[codes[r]]`."""

    codes: NDArray[np.integer[Any]]
    words: Sequence[str]

    @classmethod
    def of(cls, column: Iterable[str]) -> "Text":
        index: dict[str, int] = {}
        return cls(np.fromiter((index.setdefault(cell, len(index)) for cell in column), np.intp), list(index))

    @classmethod
    def of_numbers(cls, column: NDArray[Any]) -> "Text":
        distinct, codes = np.unique(column, return_inverse=True)
        return cls(codes, list(map(cells.spelt, distinct.tolist())))


@dataclass(frozen=True)
class Hints:
    """What is known of a source before it is opened, from the options or from training."""

    encoding: str | None = None
    decimal: str | None = None  # a key of `DECIMALS`
    header: bool | None = None
    # Given the source's width and names, the columns whose spelling matters even if they look like numbers.
    as_text: Callable[[Layout], Collection[int]] = lambda source: ()
    trained: Layout | None = None
    categories: Collection[str] = ()  # the `word_key` of each that training saw
    every_row: bool = False  # whether a row of empty cells needs an answer too

    def __post_init__(self) -> None:
        if self.decimal is not None:
            one_of("decimal", self.decimal, tuple(DECIMALS))

    def mark(self, sign: str, shown: set[str]) -> str | None:
        """The decimal mark by which to read `1.250` or `1,250`, whose `sign` may mean either; None to refuse.

        `shown` are the marks of other numbers. After training they can refuse a value, but never change it.
        """
        if self.decimal or len(shown) > 1:
            return self.decimal and DECIMALS[self.decimal]
        if not self.trained:
            return next(iter(shown), "." if sign == "." else None)
        mark = self.trained.decimal or "."
        if sign != mark and not self.trained.thousands:
            return sign if shown == {sign} else None
        return mark if shown <= {mark} else None


def row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass
class Grid:
    reading: Reading
    numbers: Matrix  # rows x columns, with NaN for a missing cell and anything in the columns of `text`
    text: dict[int, Text] = field(default_factory=dict)  # by column
    names: tuple[str, ...] | None = None
    locate: Callable[[int], str] = row_number  # where the user finds a row, such as `line 12`
    marks: set[str] = field(default_factory=set)  # the decimal marks that the first rows show
    subheader: tuple[str, ...] = ()
    declared: Collection[int] = ()  # columns that the source calls categories
    dates: Collection[int] = ()  # and those that it calls dates
    no_label: str | None = None  # why the last column is not the label, if it is not
    image_shape: tuple[int, int] | None = None
    first_index: int | None = None

    def __post_init__(self) -> None:
        self.reading.rows, self.reading.columns = self.numbers.shape
        self.reading.header = self.names is not None
        self.source = Layout(self.reading.columns, self.names, first_index=self.first_index)
