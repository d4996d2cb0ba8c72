"""LIBSVM and SVMlight text: a label, then `index:value` for each feature that is not zero."""

import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file

from hwperceptron.data import cells, limits
from hwperceptron.data.arrays import tidy_sparse
from hwperceptron.data.columns import ColumnReader
from hwperceptron.data.formats.lines import read_lines
from hwperceptron.data.grid import Grid, Hints, text_column
from hwperceptron.data.table import Layout, Reading, Table
from hwperceptron.errors import InputError

_BATCH_CHARACTERS = 2**20


def read_libsvm(path: Path, hints: Hints) -> Table:
    """Labels are taken off before scikit-learn parses the rest, so that they may be words, or absent."""
    numbers, labels, parts = [], [], []
    for batch in _batches(path):
        numbers += [number for number, _, _ in batch]
        labels += [label for _, label, _ in batch]
        parts.append(_parse(batch))
    data = np.concatenate([part.data for part in parts])
    indices = np.concatenate([part.indices for part in parts])
    starts = np.cumsum(np.concatenate([[0], *(np.diff(part.indptr) for part in parts)]))
    del parts

    lowest = int(indices.min(initial=1))
    first = lowest if hints.first_index is None else hints.first_index
    if lowest < first:
        line = numbers[np.searchsorted(starts, indices.argmin(), side="right") - 1]
        raise InputError(f"line {line} has feature 0, but training counted from 1; number both files alike")
    indices -= first
    width = int(indices.max(initial=0)) + 1
    limits.check_sparse(width)
    values = tidy_sparse(csr_array((data, indices, starts.astype(np.int32)), shape=(len(labels), width)))

    reading = Reading("", f"LIBSVM, features numbered from {first}", len(labels), width)
    y = None
    if any(labels):
        reading.label = "the first field"
        grid = Grid(
            reading, len(labels), 1, lambda _: text_column(labels), [], lambda row: f"line {numbers[row]}"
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
            batch.append((number, label, " ".join(fields).rstrip()))
            size += len(line)
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse(batch: list[tuple[int, str, str]]) -> Any:
    """The batch as a sparse matrix. On an error, halve it until the line is found."""
    text = "".join(f"0 {features}\n" for _, _, features in batch)
    try:
        matrix = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)[0]
        if np.isfinite(matrix.data).all():
            return matrix
    except (ValueError, OverflowError):
        pass
    if len(batch) > 1:
        _parse(batch[: len(batch) // 2])
        _parse(batch[len(batch) // 2 :])
    number, _, features = batch[0]
    raise InputError(f"line {number}: {_fault(features)}; write index:value pairs with rising indices")


def _fault(features: str) -> str:
    pairs = [pair for pair in features.split() if not pair.startswith("qid:")]
    for pair in pairs:
        if not re.fullmatch(r"\d{1,9}:[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", pair):
            return f"{cells.quoted(pair)} is not an index of up to {limits.MAX_SPARSE_COLUMNS:,} and a number"
    for before, pair in itertools.pairwise(pairs):
        if int(pair.partition(":")[0]) <= int(before.partition(":")[0]):
            return f"{cells.quoted(pair)} comes after {cells.quoted(before)}"
    return f"{cells.quoted(features)} cannot be read"
