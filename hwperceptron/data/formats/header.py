"""Telling a row of names, or of units, from a row of data."""

import itertools
from collections import Counter
from collections.abc import Sequence

from hwperceptron.data import cells
from hwperceptron.data.grid import Hints
from hwperceptron.data.layout import Layout
from hwperceptron.errors import InputError

_LABEL_NAMES = frozenset({"label", "labels", "class", "target", "y", "category", "outcome"})
_SURE = 6  # so many cells do not match training's names, or count 0, 1, 2, by chance


def is_header(row: list[str], below: list[list[str]], hints: Hints) -> bool:
    if hints.header is not None:
        return hints.header
    if hints.trained:
        return _is_later_header(row, below, hints.trained, hints)
    return _counts_columns(row, below) or _stands_out(row, below)


def _stands_out(row: list[str], below: list[list[str]]) -> bool:
    """A header has words above numbers, or above categories that it is not one of."""
    words = [cell for cell in row if _unit(cell) != "" and not cells.is_blank(cell)]
    if not (below and words):
        return all(map(cells.is_word, row))
    if 10 * below.count(row) < len(below):  # the header again, as in files that were joined
        below = [other for other in below if other != row]
    shift = int(len(row) == len(below[0]) - 1 and any(other[-1] for other in below))
    named = numbers = 0  # cells above numbers: those unlike them, and those like them
    fresh = recurs = 0  # cells above words: those that are none of the categories, and those that are
    for cell, column in zip(row, list(zip(*below, strict=True))[shift:], strict=False):
        if cells.is_blank(cell):
            continue
        if (unit := _usual_unit(column)) is None:
            recurs += cell in column
            fresh += cell not in column and len(set(column)) < len(column)
        elif _unit(cell) == unit or (cells.is_number(cell) and cell in column):
            numbers += 1
        else:
            named += 1
    if named > numbers:
        return named > recurs
    if not numbers:
        return fresh > 3 * recurs and len(words) >= sum(map(bool, row)) - 1 and len(set(words)) == len(words)
    has_label = any(word.lower() in _LABEL_NAMES for word in words if word != "y" or named)
    return has_label and not recurs and bool(named or fresh)


def _counts_columns(row: list[str], below: list[list[str]]) -> bool:
    """pandas numbers the columns that have no names. A short count shows by the fractions below it."""
    run = [cell for cell in row if cells.is_number(cell)]
    if len(run) < 2 or run not in ([str(first + k) for k in range(len(run))] for first in (0, 1)):
        return False
    columns = list(zip(row, zip(*below, strict=True), strict=False))
    if any(cell in column for cell, column in columns if cells.is_word(cell)):
        return False
    named = any(cells.is_word(cell) and _usual_unit(column) is not None for cell, column in columns)
    fractions = sum(
        cell in run and not any(it.lstrip("-").isdecimal() for it in its) for cell, its in columns
    )
    return bool(below) and (len(run) >= _SURE or named or (len(below) >= 5 and 2 * fractions >= len(run)))


def _is_later_header(row: list[str], below: list[list[str]], trained: Layout, hints: Hints) -> bool:
    """After training the row itself must show it, or it is refused."""

    def is_strange(cell: str) -> bool:
        measured = (number := cells.parse_number(cell)) and number.unit in (trained.units or ())
        return not (measured or cells.is_value(cell) or cells.word_key(cell) in hints.categories)

    names, filled = trained.names or (), [cell for cell in row if cell not in cells.MISSING]
    strange = sum(map(is_strange, filled))  # cells that could not be data
    known = {*map(cells.name_key, names)} & {*map(cells.name_key, filled)}
    same = any(row == [names[at] for at in its if at < len(names)] for its in trained.arrangements)
    if strange and (same or 2 * len(known) > min(len(trained.kept), len(filled))):
        return True
    if 0 < strange >= len(row) - (row[0] == "") and {*trained.kept} - {*trained.text}:
        return True  # all are words, where there should be a number
    doubtful = same or 0 < strange == len(filled) or _counts_columns(row, below)
    if doubtful and (strange == len(filled) or len(filled) < _SURE):
        first = cells.quoted(" ".join(row))
        raise InputError(f"the first row ({first}) may be names or data; give --header or --no-header")
    return doubtful


def is_units(header: list[str], below: list[list[str]], hints: Hints) -> bool:
    """Whether the first row `below` has words above numbers, and nothing that could be data."""
    if len(below) < 2 or any(map(cells.is_number, below[0])):
        return False
    row, found = below[0], False
    columns = itertools.zip_longest(*(other for other in below if other != row), fillvalue="")
    for cell, column in zip(row, columns, strict=False):
        if cell not in cells.MISSING:
            known = cell in column or cells.word_key(cell) in hints.categories or cell.lower() in cells.TRUTHS
            if known and not cells.is_blank(cell):
                return False
            found |= _usual_unit(column) is not None
    if found and (trained := hints.trained):
        before = dict(zip(map(cells.name_key, trained.names or ()), trained.subheader, strict=False))
        now = dict(zip(map(cells.name_key, header), row, strict=False))
        if not before or any(before.get(name, unit) != unit for name, unit in now.items()):
            raise InputError(
                f"the row below the header ({cells.quoted(' '.join(row))}) is neither numbers nor the units "
                "of training; convert the values and delete it, or write ? for a missing value"
            )
    return found


def _usual_unit(column: Sequence[str]) -> str | None:
    """The commonest of the column's first cells, if most are numbers."""
    units = Counter(_unit(cell) for cell in column[:12] if not cells.is_blank(cell))
    return units.most_common(1)[0][0] if units.pop(None, 0) < units.total() else None


def _unit(cell: str) -> str | None:
    return number.unit if (number := cells.parse_number(cell)) and not number.numbered else None
