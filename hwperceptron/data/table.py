"""A table of examples. `decide` settles how training reads a grid; `read_rows` reads any grid that way."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwperceptron._support.words import listed
from hwperceptron.data import identifiers, limits
from hwperceptron.data.arrays import array_grid, label_array
from hwperceptron.data.columns import Column, example
from hwperceptron.data.grid import DECIMALS, Grid, Hints, Matrix, Reading
from hwperceptron.data.layout import ColumnChoice, Layout
from hwperceptron.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of features, with or without labels."""

    values: Matrix  # rows x feature columns. NaN is a missing cell; a text column indexes its `words`
    labels: NDArray[Any] | None
    layout: Layout
    reading: Reading
    words: Mapping[int, Sequence[str]] = field(default_factory=dict)
    image_shape: tuple[int, int] | None = None  # height and width, where each row is known to be a picture
    grid: Grid | None = None  # the whole source, from which a model with another layout reads the rows anew
    rows: NDArray[np.intp] | None = None  # which of the grid's rows these are, if not all
    doubt: str | None = None  # why these rows cannot be trained on, though a model may read them

    @staticmethod
    def from_arrays(
        X: Any,
        y: ArrayLike | None = None,
        include: ColumnChoice = (),
        categories: ColumnChoice = (),
        decimal: str | None = None,
    ) -> "Table":
        """From an array, a DataFrame or a sparse matrix. The options are those of `read_table`."""
        grid = array_grid(X, hints := Hints(decimal=decimal))
        table = Table(grid.numbers, None, grid.source, grid.reading, grid=grid)
        if grid.text or grid.reading.format == "DataFrame" or (categories and not table.sparse):
            try:
                table = decide(grid, hints, None, set(), include, categories)
            except InputError as error:
                table = dataclasses.replace(table, doubt=str(error))
        return table if y is None else dataclasses.replace(table, labels=label_array(y, len(table)))

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def names(self) -> list[str]:
        """Of the feature columns."""
        return [self.layout.name(position) for position in self.layout.kept]

    def take(self, rows: NDArray[Any] | Sequence[int] | slice) -> "Table":
        """Some of the rows. `reading` still describes the whole source."""
        labels = None if self.labels is None else self.labels[rows]
        origins = (np.arange(len(self)) if self.rows is None else self.rows)[rows]
        return dataclasses.replace(self, values=self.values[rows], labels=labels, rows=origins)

    def read_as(self, layout: Layout) -> "Table":
        """The same rows, read from their source as the rows of that layout were."""
        own, grid = self.layout, self.grid
        if (layout == own and not self.doubt) or grid is None or not isinstance(grid.numbers, np.ndarray):
            return self
        alike = len(own.kept) == len(layout.kept) and layout.width != own.width == grid.source.width
        by_position = alike and not (grid.names and layout.names)
        places = own.kept if by_position else layout.places(grid.source, own.label is not None)[-1][0]
        hints = Hints(decimal={"": None, ".": "point", ",": "comma"}[own.decimal or ""], trained=layout)
        reading = dataclasses.replace(self.reading, missing={}, notes=[])
        table = read_rows(dataclasses.replace(grid, reading=reading), layout, places, hints)
        return dataclasses.replace(table if self.rows is None else table.take(self.rows), labels=self.labels)

    def to_dense(self) -> "Table":
        """The same rows with their zeros written out, so that an encoder may centre them."""
        if not self.sparse:
            return self
        limits.check_dense(*self.values.shape)
        return dataclasses.replace(self, values=self.values.toarray())


class _Finding(NamedTuple):
    """What one column of the training rows holds."""

    unit: str | None  # the text around its numbers, which is mostly none; None if it holds words
    why_not: str | None  # why it could teach nothing
    column: Column | None  # if it was read from text


def decide(
    grid: Grid,
    hints: Hints,
    label: int | None,
    drop: set[int],
    include: ColumnChoice,
    categories: ColumnChoice,
) -> Table:
    """The training table: each column's kind is settled, and those that could teach nothing are left out."""
    source, reading = grid.source, grid.reading
    included = source.find_all(include, "--include")
    declared = {*grid.declared, *source.find_all(categories, "--categories")}
    kept = _features(grid, hints, label, drop, included, declared)
    columns = {at: finding.column for at, finding in kept.items() if finding.column}
    units = {at: finding.unit for at, finding in kept.items() if finding.unit}
    reading.notes += [f"{source.name(at)} holds numbers written like {example(units[at])}" for at in units]
    text, labels = {at for at, finding in kept.items() if finding.unit is None}, None
    if label is not None:
        labels = Column(grid, label, hints, label in declared).labels()
        if isinstance(labels[0], str):
            text.add(label)

    signs = {pair for column in columns.values() for pair in column.marks}
    marks = {DECIMALS[hints.decimal]} if hints.decimal else grid.marks | {mark for _, mark in signs}
    layout = dataclasses.replace(
        source,
        label=label,
        left_out=tuple(at for at in range(source.width) if at != label and at not in kept),
        text=tuple(sorted(text)),
        declared=tuple(sorted(declared & text)),
        units=tuple(units.get(at, "") for at in range(source.width)) if units else (),
        decimal=min(marks) if len(marks) == 1 else None,
        thousands=any(sign != mark for sign, mark in signs),
        subheader=grid.subheader,
    )
    if layout.decimal == ",":
        reading.notes.append("numbers have decimal commas")
    return dataclasses.replace(read_rows(grid, layout, layout.kept, hints, columns), labels=labels)


def _features(
    grid: Grid, hints: Hints, label: int | None, drop: set[int], included: set[int], declared: set[int]
) -> dict[int, _Finding]:
    """The columns to learn from. The grid's `reading` is told why each of the others is left out."""
    source, reading = grid.source, grid.reading
    left_out = dict.fromkeys({*grid.dates} - {label, *included, *declared}, identifiers.DATES)
    left_out |= dict.fromkeys(drop, "--drop")
    others = sorted(set(range(source.width)) - {label, *left_out})
    found = {at: _examine(grid, at, hints, at in declared) for at in others}
    for at, finding in found.items():
        if finding.why_not and (finding.why_not == identifiers.EMPTY or at not in included):
            left_out[at] = finding.why_not

    features = source.width - (label is not None)
    if len(left_out) == features:  # a number that is all there is must be the input
        left_out = {at: why for at, why in left_out.items() if why != identifiers.IDS or found[at].column}
    reading.left_out = {source.name(at): left_out[at] for at in sorted(left_out)}
    if len(left_out) == features:
        why = listed([f"{name}: {why}" for name, why in reading.left_out.items()])
        raise InputError(f"no column is left to learn from ({why}); add one, or keep one with --include")
    return {at: finding for at, finding in found.items() if at not in left_out}


def _examine(grid: Grid, at: int, hints: Hints, declared: bool) -> _Finding:
    values, unit, column = grid.numbers[:, at], "", None
    if at in grid.text or declared:
        column = Column(grid, at, hints, declared)
        if (shared := column.unit()) is None:
            return _Finding(None, identifiers.why_not_text(column), column)
        values, unit = column.numbers(shared), shared
    like_an_array = grid.reading.format == "DataFrame" and not grid.names and column is None
    if grid.image_shape or like_an_array:  # every column of these is an input
        return _Finding(unit, None, column)
    name = grid.names[at] if grid.names else None
    return _Finding(unit, identifiers.why_not_numbers(values, name, first=at == 0), column)


def read_rows(
    grid: Grid,
    layout: Layout,
    places: Sequence[int],
    hints: Hints,
    columns: Mapping[int, Column] | None = None,
) -> Table:
    """The features of `layout`, from those `places` in the grid. `columns` saves making them again."""
    text, declared, words = set(layout.text), set(layout.declared), {}
    written = text | {at for at, unit in enumerate(layout.units or ()) if "%" in unit}
    from_text = [k for k, at in enumerate(layout.kept) if at in written or places[k] in grid.text]
    side_by_side = not from_text and list(places) == list(range(places[0], places[0] + len(places)))
    values = grid.numbers[:, slice(places[0], places[-1] + 1) if side_by_side else list(places)]
    for k in from_text:
        at = layout.kept[k]
        column = columns[at] if columns else Column(grid, places[k], hints, at in declared)
        if at in text:
            values[:, k], words[k] = column.categories()
        else:
            values[:, k] = column.numbers(layout.unit(at))
    for k in np.flatnonzero(~np.isfinite(values).all(axis=0)).tolist():
        name, infinite = grid.source.name(places[k]), np.isinf(values[:, k])
        if infinite.any():
            place = grid.locate(int(infinite.argmax()))
            raise InputError(f"{place}, {name}: the value is infinite or too large; correct it")
        grid.reading.missing[name] = int(np.isnan(values[:, k]).sum())
    return Table(
        values, None, layout, grid.reading, words, None if layout.left_out else grid.image_shape, grid
    )
