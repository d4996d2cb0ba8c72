"""From a table's cells to real-valued inputs, by rules fitted on the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwperceptron._support.checks import one_of
from hwperceptron._support.words import counted, listed, number_text
from hwperceptron.data import cells, limits, saved, scaling
from hwperceptron.data.grid import Matrix
from hwperceptron.data.layout import Layout
from hwperceptron.data.table import Table
from hwperceptron.errors import InputError
from hwperceptron.spec.formats import Reals

SCALES = ("auto", "none")
ABSENT = "?"  # the category of missing cells, in a text column that had some in training
_BLOCK, _LEAST_ROWS = 1 << 16, 256


class Input(NamedTuple):
    """One input: `(value - offset) / scale` in float64, where a missing value is `fill`.

    For a category the value is 1 when the column holds that word, and otherwise 0.
    """

    name: str
    column: int
    category: str | None
    offset: float
    scale: float
    fill: float


@dataclass(frozen=True, eq=False)
class Encoder:
    """Numeric columns become one input each and text columns one input a category, in column order."""

    layout: Layout
    categories: Mapping[int, Sequence[str]]
    """By column. A text column with none is left out."""
    offset: Reals
    """By input, as are `scale` and `fill`."""
    scale: Reals
    fill: Reals
    sparse: bool
    """Whether zeros stay zeros, and `transform` gives a CSR array."""

    @classmethod
    def fit(cls, table: Table, scale: str = "auto", keep_zeros: bool = False) -> "Encoder":
        one_of("scale", scale, SCALES)
        if not len(table):
            raise InputError("there are no training rows; hold out fewer")
        if table.doubt:
            raise InputError(table.doubt)
        width = table.values.shape[1]
        if table.sparse:
            sizes = scaling.fit_sparse(table.values) if scale == "auto" else np.ones(width)
            return cls(table.layout, {}, np.zeros(width), sizes, np.zeros(width), True)

        categories: dict[int, Sequence[str]] = {}
        rules = []
        for at in range(width):
            column = np.ascontiguousarray(table.values[:, at])
            if at in table.words:
                categories[at], usual = _fit_categories(column, table.words[at])
                rules += [(0.0, 1.0, float(word == usual)) for word in categories[at]]
            else:
                rules.append(scaling.fit_column(column, scale == "auto", not keep_zeros))
        if not rules:
            raise InputError("no column is left to learn from; add one of numbers or categories")
        offset, sizes, fill = np.array(rules).T.copy()
        return cls(table.layout, categories, offset, sizes, fill, keep_zeros)

    @classmethod
    def identity(cls, inputs: int, sparse: bool = False) -> "Encoder":
        """Passes that many numeric columns through as they are, for weights that were set by hand."""
        return cls(Layout(inputs), {}, np.zeros(inputs), np.ones(inputs), np.zeros(inputs), sparse)

    @property
    def inputs(self) -> int:
        return len(self.scale)

    @property
    def usual_scale(self) -> float:
        """The one scale of very wide sparse data, or else 1."""
        return scaling.usual(self.scale, 1.0)

    @property
    def columns(self) -> int:
        """The feature columns of a table."""
        return len(self.layout.kept)

    def input(self, index: int) -> Input:
        column, category = index, None
        if self.categories:
            column = int(np.searchsorted(self._starts, index, side="right")) - 1
            if column in self.categories:
                category = self.categories[column][index - self._starts[column]]
        name = self._name(column) + ("" if category is None else f"={category}")
        return Input(name, column, category, *(float(x[index]) for x in (self.offset, self.scale, self.fill)))

    @np.errstate(over="ignore")
    def transform(self, table: Table) -> Matrix:
        """Rows x inputs, all finite. A category that training never saw sets none of its column's inputs."""
        values, words = self.aligned(table)
        if not isinstance(values, np.ndarray):
            scaled = values.data / self.scale[values.indices]
            if not (finite := np.isfinite(scaled)).all():
                raise self._too_far_apart(values.indices[finite.argmin()])
            return _csr((scaled, values.indices, values.indptr), values.shape)
        if self.categories:
            return self._expand(values, words)
        inputs = np.empty(values.shape)
        for rows in _blocks(values):
            self._scale(values[rows], slice(None), inputs[rows])
        return _csr(inputs, inputs.shape) if self.sparse else inputs

    def unseen(self, table: Table) -> dict[str, int]:
        """How many cells hold a category that training never saw, by column."""
        values, words = self.aligned(table)
        counts = {
            self._name(at): int(np.count_nonzero(self._category(at, values[:, at], words.get(at)) < 0))
            for at, known in self.categories.items()
            if known
        }
        return {name: count for name, count in counts.items() if count}

    def warnings(self, table: Table) -> list[str]:
        """What to tell the user about categories that training never saw."""
        if not (unseen := self.categories and self.unseen(table)):
            return []
        total = counted(sum(unseen.values()), "cell")
        return [f"categories that training never saw set no input: {total}, in {listed(list(unseen))}"]

    def lines(self) -> list[str]:
        """For a summary: what the columns became."""
        bits = sum(map(len, self.categories.values()))
        scaled = int(np.count_nonzero((self.scale != 1) | (self.offset != 0)))
        parts = {
            "scaled with zeros kept" if self.sparse else "standardised": scaled,
            "unscaled": self.inputs - bits - scaled,
            f"one-bit from {counted(sum(map(bool, self.categories.values())), 'text column')}": bits,
        }
        kinds = ", ".join(f"{count:,} {how}" for how, count in parts.items() if count)
        return [f"{counted(self.inputs, 'input')}: {kinds}"]

    def to_json(self) -> dict[str, Any]:
        """Exact. Only the offsets, scales and fill values that are not the usual ones are listed."""
        return saved.write(self.layout, self.categories, self.offset, self.scale, self.fill, self.sparse)

    @classmethod
    def from_json(cls, data: object) -> "Encoder":
        return cls(*saved.read(data))

    @cached_property
    def keys(self) -> set[str]:
        """The `word_key` of every category."""
        return {cells.word_key(word) for words in self.categories.values() for word in words}

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        """The first input of each column, and then the number of inputs."""
        sizes = [len(self.categories[at]) if at in self.categories else 1 for at in range(self.columns)]
        return np.cumsum([0, *sizes])

    @cached_property
    def _indices(self) -> dict[int, dict[str, int]]:
        return {
            at: {cells.word_key(word, self.cased(at)): index for index, word in enumerate(known)}
            for at, known in self.categories.items()
        }

    def cased(self, column: int) -> bool:
        """Whether the column's categories were declared, so that letter case counts and `NA` is one."""
        return self.layout.kept[column] in self.layout.declared

    def _name(self, column: int) -> str:
        return self.layout.name(self.layout.kept[column])

    def aligned(self, table: Table) -> tuple[Matrix, Mapping[int, Sequence[str]]]:
        """The table's values and words, with the columns of training in their order."""
        table = table.read_as(self.layout)
        if table.values.shape[1] != self.columns:
            raise InputError(
                f"X has {table.values.shape[1]} features, but the model is expecting {self.columns}; "
                "give the columns used in training"
            )
        return (table.to_dense() if self.categories or not self.sparse else table).values, table.words

    def _scale(self, values: Reals, inputs: slice | NDArray[np.intp], out: Reals) -> None:
        offset, scale = self.offset[inputs], self.scale[inputs]
        np.divide(np.subtract(values, offset, out), scale, out)
        if np.count_nonzero(np.isfinite(out)) < out.size:
            np.copyto(out, (self.fill[inputs] - offset) / scale, where=np.isnan(values))
            if not (finite := np.isfinite(out).all(axis=0)).all():
                raise self._too_far_apart(np.arange(self.inputs)[inputs][finite.argmin()])

    def _too_far_apart(self, index: int) -> InputError:
        return InputError(
            f"{self.input(int(index)).name} has values too far apart to scale in float64; "
            "divide the column by a large number or leave it out"
        )

    def _category(self, at: int, column: Reals, words: Sequence[str] | None) -> NDArray[np.intp]:
        """Which of a text column's inputs each row sets; -1 for none."""
        missing = np.isnan(column)
        codes: NDArray[Any] = column[~missing]
        if words is None:  # Banks may be numbers, and so are the cells of sparse rows.
            numbers, codes = np.unique(codes, return_inverse=True)
            words = [number_text(number) for number in numbers]
        indices, cased = self._indices[at], self.cased(at)
        known = np.array([indices.get(cells.word_key(word, cased), -1) for word in words], dtype=np.intp)
        chosen = np.full(len(column), self.fill[self._starts[at] : self._starts[at + 1]].argmax())
        chosen[~missing] = known[codes.astype(np.intp)]
        return chosen

    def _expand(self, values: Reals, words: Mapping[int, Sequence[str]]) -> Matrix:
        """Each cell sets at most one input, so work out which, and to what."""
        rows = len(values)
        if not self.sparse and rows * self.inputs > limits.MAX_CELLS:
            widest = max(self.categories, key=lambda at: len(self.categories[at]))
            raise InputError(
                f"{rows:,} rows of {self.inputs:,} inputs are over the limit of {limits.MAX_CELLS:,} cells; "
                f"use --events, or --drop {self._name(widest)!r}, which has the most categories"
            )
        used = [at for at in range(self.columns) if self.categories.get(at, True)]
        starts = self._starts[used]
        chosen = {
            place: self._category(at, values[:, at], words.get(at))
            for place, at in enumerate(used)
            if at in self.categories
        }
        inputs, parts = np.zeros((0 if self.sparse else rows, self.inputs)), []
        for block in _blocks(values):
            amounts = values[block].take(used, axis=1)
            targets = np.tile(starts.astype(np.int32), (len(amounts), 1))
            self._scale(amounts.copy(), starts, amounts)
            for place, categories in chosen.items():
                targets[:, place] += np.maximum(categories[block], 0)
                amounts[:, place] = categories[block] >= 0
            if self.sparse:
                parts.append((amounts.ravel(), targets.ravel()))
            else:
                np.put_along_axis(inputs[block], targets, amounts, axis=1)
        if not self.sparse:
            return inputs
        data, indices = map(np.concatenate, zip(*parts, strict=True))
        return _csr((data, indices, np.arange(rows + 1) * len(used)), (rows, self.inputs))


def _blocks(values: Reals) -> list[slice]:
    """Runs of rows, at least one, that stay in the processor's cache through several passes."""
    step = max(_LEAST_ROWS, _BLOCK // values.shape[1])
    return [slice(first, first + step) for first in range(0, len(values) or 1, step)]


def _fit_categories(column: Reals, words: Sequence[str]) -> tuple[list[str], str | None]:
    """The sorted words that these rows hold, and the one that a missing cell stands for."""
    counts = np.bincount(column[~np.isnan(column)].astype(np.intp), minlength=len(words))
    seen = {words[code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()}
    categories = sorted(seen, key=lambda word: (cells.word_key(word), word))
    if seen and counts.sum() < len(column):
        return [*categories, ABSENT], ABSENT
    return categories, max(categories, key=seen.__getitem__, default=None)


def _csr(parts: Any, shape: tuple[int, ...]) -> Matrix:
    from scipy.sparse import csr_array

    matrix = csr_array(parts, shape=shape)
    if not matrix.data.all():
        matrix = matrix.copy()  # It may share its indices with the table.
        matrix.eliminate_zeros()
    return matrix
