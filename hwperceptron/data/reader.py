"""Reading a table for training, or to go with an encoder that is already fitted."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hwperceptron._support.words import counted
from hwperceptron.data import cells
from hwperceptron.data.arrays import array_grid
from hwperceptron.data.builtin import BUILT_IN, read_built_in
from hwperceptron.data.classes import UNSEEN, Classes
from hwperceptron.data.columns import SAMPLE, Column
from hwperceptron.data.encoder import Encoder
from hwperceptron.data.grid import SPARSE_LABELS, Grid, Hints, row_number
from hwperceptron.data.layout import ColumnChoice, Layout, column_list
from hwperceptron.data.table import Table, decide, read_rows
from hwperceptron.errors import InputError


def read_table(
    source: Any,
    label: str | int | None = None,
    drop: ColumnChoice = (),
    *,
    include: ColumnChoice = (),
    categories: ColumnChoice = (),
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Table:
    """Labelled rows of a built-in name, a path or a DataFrame. Columns go by name, or by number from 1."""
    drop, include, categories = map(column_list, (drop, include, categories))
    if header is None and any(cells.is_word(str(column)) for column in Layout(0).split([label or 1, *drop])):
        header = True

    def label_of(found: Layout) -> int:
        dropped = found.find_all(drop, "--drop")
        last = max(set(range(found.width)) - dropped, default=0)
        if (at := last if label is None else found.find(label, "--label")) in dropped:
            raise InputError(f"{found.name(at)} is both the label and dropped; change --label or --drop")
        return at

    hints = Hints(
        encoding, decimal, header, lambda it: {label_of(it), *it.find_all(categories, "--categories")}
    )
    with _opened(source, hints) as grid:
        if not isinstance(grid.numbers, np.ndarray):
            if drop or categories or label not in (None, 1, "1"):
                raise InputError(
                    "sparse data has no columns to choose; omit --label, --drop and --categories"
                )
            return _sparse(grid, hints, grid.source, labelled=True)
        if label is None and (grid.no_label or grid.source.width < 2):
            raise InputError(grid.no_label or "there is no label column beside the features; add one")
        return decide(grid, hints, label_of(grid.source), grid.source.find_all(drop, ""), include, categories)


def read_for(
    encoder: Encoder,
    source: Any,
    labelled: bool = False,
    classes: Classes | None = None,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Table:
    """Rows to test on (`labelled`) or to predict, read as the encoder's training rows were.

    `source` may also be an array or a sparse matrix.
    """
    layout, is_file = encoder.layout, isinstance(source, str | os.PathLike)

    def as_text(found: Layout) -> set[int]:
        ways, text = layout.places(found, is_file or labelled), set(layout.text)
        words = {
            place for places, _ in ways for at, place in zip(layout.kept, places, strict=True) if at in text
        }
        return words | {label for _, label in ways if labelled and label is not None}

    hints = Hints(
        encoding, decimal, header, as_text, trained=layout, categories=encoder.keys, every_row=not labelled
    )
    with _opened(source, hints) as grid:
        if not isinstance(grid.numbers, np.ndarray):
            return _sparse(grid, hints, layout, labelled)
        if grid.reading.format == "array" and not (grid.text or layout.text or layout.left_out or labelled):
            return Table(grid.numbers, None, layout, grid.reading)  # numbers, with nothing to look for
        places, label = _placed(grid, layout, hints, classes, is_file or labelled)
        table = read_rows(grid, layout, places, hints)
        _refuse_totals(grid, hints)
        if labelled:
            label = _label_place(grid, layout, places) if label is None else label
            column = Column(grid, label, hints, layout.label in layout.declared or label in grid.declared)
            table = dataclasses.replace(table, labels=column.labels(layout.label in layout.text))
        unused = sorted(set(range(grid.source.width)) - {label, *places})
        grid.reading.left_out = {grid.source.name(at): "not used in training" for at in unused}
        grid.reading.warnings += encoder.warnings(table)
        return table


def _refuse_totals(grid: Grid, hints: Hints) -> None:
    """A spreadsheet's last row may add the others up."""
    if 0 in grid.text:
        codes, words = grid.text[0]
        last = cells.word_key(words[codes[-1]].strip())
        if last in ("total", "totals", "grand total", "sum") and last not in hints.categories:
            raise InputError(f"{grid.locate(len(codes) - 1)} holds totals, not an example; delete it")


def _label_place(grid: Grid, layout: Layout, features: list[int]) -> int:
    """Where training's label column was not found. If it had none, a spare last column is the label."""
    last = grid.source.width - 1
    if layout.label is None and last not in features and not grid.no_label:
        return last
    name = "" if layout.label is None else f" ({layout.name(layout.label)})"
    raise InputError(f"the label column{name} is missing; add it, or use predict")


def _placed(
    grid: Grid, layout: Layout, hints: Hints, classes: Classes | None, may_have_label: bool
) -> tuple[list[int], int | None]:
    """Where the features stand, and the label.

    Without names, the label and a column that was left out may be taken for each other, so their cells
    decide.
    """

    def could_be(word: str, at: int | None) -> bool:
        if at == layout.label and classes:
            return bool(classes.indices([word])[0] != UNSEEN)
        if at == layout.label:
            return cells.is_word(word) == (at in layout.text)
        return cells.word_key(word) in hints.categories if at in layout.text else cells.is_value(word)

    def holds(place: int, at: int | None) -> bool:
        column = Column(grid, place, hints)
        fitting = [word in cells.MISSING or could_be(word, at) for word in column.words[:SAMPLE]]
        return bool(2 * column.counts[:SAMPLE][fitting].sum() >= column.counts[:SAMPLE].sum())

    ways = layout.places(grid.source, may_have_label)
    if any(places != ways[0][0] for places, _ in ways):
        ways = [
            (places, label)
            for places, label in ways
            if (label is None or holds(label, layout.label)) and all(map(holds, places, layout.kept))
        ]
        if len(ways) != 1:
            raise InputError(
                f"these {grid.source.width} columns may lack the label, or what training left out "
                f"({layout.name(layout.left_out[0])}); add a header, or give both or neither"
            )
    return ways[-1]


def _sparse(grid: Grid, hints: Hints, layout: Layout, labelled: bool) -> Table:
    if labelled and SPARSE_LABELS not in grid.text:
        raise InputError("the rows have no labels; add one to each")
    values, before, columns = grid.numbers, grid.numbers.nnz, len(layout.kept)
    if grid.first_index is not None:  # a LIBSVM file is only as wide as its last feature
        values.resize((grid.reading.rows, columns))
    if values.nnz < before:
        beyond = counted(before - values.nnz, "value")
        grid.reading.warnings.append(f"ignored {beyond} beyond the {columns:,} features of training")
    labels = Column(grid, SPARSE_LABELS, hints).labels() if labelled else None
    return Table(values, labels, layout, grid.reading)


@contextlib.contextmanager
def _opened(source: Any, hints: Hints) -> Iterator[Grid]:
    """The source's contents. Whatever goes wrong inside the block is put down to a file, by name."""
    if not isinstance(source, str | os.PathLike):
        yield array_grid(source, hints)
        return
    name = os.fspath(source)
    try:
        if name in BUILT_IN and (isinstance(source, str) or not Path(name).is_file()):
            grid = read_built_in(name)
        else:
            from hwperceptron.data.formats.files import read_file

            grid = read_file(name, hints)
        if not grid.reading.rows:
            raise InputError("there are no rows of data; add at least one")
        yield grid
        grid.locate = row_number  # which lets go of the file's text
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except MemoryError:
        raise InputError(f"{name}: the table does not fit in memory; use fewer rows or columns") from None
