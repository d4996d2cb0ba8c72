"""LIBSVM and SVMlight text: a label, then `index:value` for each feature that is not zero.

Arrow parses the pairs. scikit-learn's loader is slow to import, wants numeric labels and names no line.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array

from hwperceptron.data import cells, limits
from hwperceptron.data.columns import ColumnReader
from hwperceptron.data.formats.lines import read_lines
from hwperceptron.data.formats.parse import parse_pairs, release
from hwperceptron.data.grid import Grid, Hints, text_column
from hwperceptron.data.table import Layout, Reading, Table
from hwperceptron.errors import InputError

_BATCH_CHARACTERS = 2**20
_QUERY = re.compile(r"^qid:\d+")
_PAIR_A_LINE = bytes.maketrans(b" \t", b"\n\n")


def read_libsvm(path: Path, hints: Hints) -> Table:
    lines, labels, counts, parts = [], [], [0], []
    for batch in _batches(path):
        lines += [line for line, _, _ in batch]
        labels += [label for _, label, _ in batch]
        counts += [features.count(":") for _, _, features in batch]
        parts.append(_parse(" ".join(features for _, _, features in batch)) or _refuse(batch))
    if not parts:
        raise InputError("there are no rows of data; add at least one")
    indices, data = (np.concatenate(part) for part in zip(*parts, strict=True))
    starts = np.cumsum(counts, dtype=np.int32)
    release(parts)

    def line_of(event: Any) -> str:
        return f"line {lines[np.searchsorted(starts, event, side='right') - 1]}"

    lowest = int(indices.min(initial=1))
    first = lowest if hints.first_index is None else hints.first_index
    if lowest < first:
        where = line_of(indices.argmin())
        raise InputError(f"{where} has feature 0, but training counted from 1; number both files alike")
    indices -= first
    width = int(indices.max(initial=0)) + 1
    limits.check_sparse(width)
    values = csr_array((data, indices, starts), shape=(len(lines), width))
    if not values.has_canonical_format:
        values.sort_indices()
        twice = np.setdiff1d(np.flatnonzero(np.diff(values.indices) == 0) + 1, starts)
        if len(twice):
            raise InputError(
                f"{line_of(twice[0])} gives feature {values.indices[twice[0]] + first} twice; keep one"
            )
    values.eliminate_zeros()

    reading = Reading("", f"LIBSVM, features numbered from {first}", len(lines), width)
    y = None
    if any(labels):
        reading.label = "the first field"
        grid = Grid(
            reading, len(lines), 1, lambda _: text_column(labels), [], lambda row: f"line {lines[row]}"
        )
        y = ColumnReader(grid, 0, reading.label, "").labels()
    return Table(values, y, Layout(width, first_index=first), reading)


def _batches(path: Path) -> Iterator[list[tuple[int, str, str]]]:
    """Line number, label and features of each row, a megabyte at a time."""
    batch, size = [], 0
    for number, line in enumerate(read_lines(path), 1):
        fields = line.partition("#")[0].split(None, 1)
        if fields and not fields[0].startswith("```"):
            label = "" if ":" in fields[0] else fields.pop(0)
            if "," in label:
                raise InputError(f"line {number} has several labels ({cells.quoted(label)}); keep one a row")
            batch.append((number, label, _QUERY.sub("", " ".join(fields))))
            size += len(line)
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse(features: str) -> tuple[Any, Any] | None:
    pairs = parse_pairs(features.encode().translate(_PAIR_A_LINE))
    return pairs if pairs and (pairs[0] >= 0).all() and np.isfinite(pairs[1]).all() else None


def _refuse(batch: list[tuple[int, str, str]]) -> NoReturn:
    line, _, features = next((row for row in batch if not _parse(row[2])), batch[0])
    pair = next((pair for pair in features.split() if not _parse(pair)), features)
    raise InputError(
        f"line {line}: {cells.quoted(pair)} is not index:value, with an index of up to "
        f"{limits.MAX_SPARSE_COLUMNS:,} and a finite value; correct it"
    )
