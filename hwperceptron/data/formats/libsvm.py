"""LIBSVM and SVMlight text: a label, then `index:value` for each feature that is not zero.

Arrow parses the pairs. scikit-learn's loader is slow to import, wants numeric labels and names no line.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from hwperceptron.data import cells, limits
from hwperceptron.data.formats.lines import Contents, filled_lines
from hwperceptron.data.formats.parse import read_columns, values
from hwperceptron.data.grid import SPARSE_LABELS, Grid, Hints, Reading, Text
from hwperceptron.errors import InputError

_EVENT = r"\d+:[-+.\w]+"
_ROW = re.compile(rf"\s*([-+\w.,]+\s+)?(qid:\d+\s+)?{_EVENT}(\s+{_EVENT})*\s*(#.*)?")
# With decimal commas or spaces after the colons. The reader names the fault; as a table it would be nonsense.
_BROKEN = re.compile(r"\s*[-+\w.]+(\s+\d+: ?[-+.,\w]+){2,}\s*")
_QUERY = re.compile(r"^qid:\d+")
_PAIR_A_LINE = bytes.maketrans(b" \t", b"\n\n")


def is_libsvm(top: list[str]) -> bool:
    """A row with no active feature is its label alone, and says nothing."""
    rows = [line for line in top if ":" in line or len(line.split()) > 1 or "," in line]
    return 2 * sum(bool(_ROW.fullmatch(line) or _BROKEN.fullmatch(line)) for line in rows) > len(rows)


def read_libsvm(raw: Contents, hints: Hints) -> Grid:
    from scipy.sparse import csr_array

    lines, labels, rows = _split(raw)
    if not (pairs := _parse(rows)):
        row, pair = _first_fault(rows)
        raise InputError(
            f"line {lines[row]}: {cells.quoted(pair)} is not index:value, with an index of up to "
            f"{limits.MAX_SPARSE_COLUMNS:,} and a finite value; correct it"
        )
    (indices, data), starts = pairs, np.cumsum([0, *(row.count(":") for row in rows)], dtype=np.int32)

    def line_of(event: Any) -> str:
        return f"line {lines[np.searchsorted(starts, event, side='right') - 1]}"

    lowest = min(1, int(indices.min(initial=1)))
    trained = hints.trained
    first = lowest if trained is None or trained.first_index is None else trained.first_index
    if lowest < first:
        raise InputError(
            f"{line_of(indices.argmin())} has feature 0, but training counted from 1; renumber it"
        )
    indices -= first
    limits.check_sparse(width := int(indices.max(initial=0)) + 1)
    matrix = csr_array((data, indices, starts), shape=(len(lines), width))
    if not matrix.has_canonical_format:
        matrix.sort_indices()
        if len(repeated := np.setdiff1d(np.flatnonzero(np.diff(matrix.indices) == 0) + 1, starts)):
            event = repeated[0]
            raise InputError(
                f"{line_of(event)} gives feature {matrix.indices[event] + first} twice; keep one"
            )
    matrix.eliminate_zeros()
    reading = Reading("", f"LIBSVM, features numbered from {first}")
    text = {SPARSE_LABELS: Text.of(labels)} if any(labels) else {}
    return Grid(reading, matrix, text, locate=lambda row: f"line {lines[row]}", first_index=first)


def _split(raw: Contents) -> tuple[list[int], list[str], list[str]]:
    """For each row: the number of its line, its label or nothing, and its pairs."""
    lines, labels, rows = [], [], []
    for number, line in filled_lines(raw):
        fields = line.partition("#")[0].split(None, 1)
        if fields and not fields[0].startswith("```"):
            labels.append("" if ":" in fields[0] else fields.pop(0))
            if "," in labels[-1]:
                raise InputError(f"line {number} has several labels ({cells.quoted(labels[-1])}); keep one")
            lines.append(number)
            rows.append(_QUERY.sub("", " ".join(fields)))
    return lines, labels, rows


def _first_fault(rows: list[str]) -> tuple[int, str]:
    """The first row that does not parse, by bisection since Arrow does not say, and the pair at fault."""
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if _parse(rows[low:middle]) else (low, middle)
    return low, next((pair for pair in rows[low].split() if not _parse([pair])), rows[low])


def _parse(rows: list[str]) -> tuple[Any, Any] | None:
    """The indices and the values; None if anything is not such a pair."""
    raw = " ".join([*rows, "\n"]).encode().translate(_PAIR_A_LINE)
    table = read_columns(raw, [pa.int32(), pa.float64()], delimiter=":", quote_char=False)
    if table is None or table[0].null_count:
        return None
    index, value = table.columns
    indices, data = values(index, np.empty(len(index), np.int32)), values(value, np.empty(len(value)))
    return (indices, data) if (indices >= 0).all() and np.isfinite(data).all() else None
