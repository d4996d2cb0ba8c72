"""Grids from what a Python caller holds: arrays, DataFrames and sparse matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron._support.words import counted
from hwperceptron.data import cells, limits
from hwperceptron.data.grid import Grid, Hints, Reading, Text
from hwperceptron.data.layout import Layout
from hwperceptron.errors import InputError
from hwperceptron.values import canonical_csr, stored_values


def is_frame(data: Any) -> bool:
    return hasattr(data, "iloc") and data.ndim == 2


def array_grid(X: Any, hints: Hints) -> Grid:
    sparse = hasattr(X, "tocsr")
    X = X if sparse or is_frame(X) else _as_array(X, "X")
    if X.ndim != 2:
        raise InputError(
            f"X has shape {X.shape}, not rows by columns. Reshape your data: X.reshape(1, -1) is one row, "
            "X.reshape(len(X), -1) one row for each item"
        )
    if 0 in X.shape:
        raise InputError(f"X has shape {X.shape}; give at least one row and one column")
    if is_frame(X):
        return _frame_grid(X, hints)
    if X.dtype.kind not in "biuf" or (X.dtype.kind == "b" and hints.categories and not sparse):
        if sparse:
            raise InputError(f"the sparse matrix holds {X.dtype} values; give real numbers")
        return column_grid(list(X.T), None, hints, Reading("X", "array"))
    if sparse:
        limits.check_sparse(X.shape[1])
    values = canonical_csr(X, np.float64) if sparse else X.astype(np.float64, copy=False)
    if not np.isfinite(stored_values(values)).all():
        row = values.tocoo().row[~np.isfinite(values.data)] if sparse else np.nonzero(~np.isfinite(values))[0]
        raise InputError(f"row {row[0] + 1} holds NaN or infinity; fill or remove such values")
    return Grid(Reading("X", "sparse matrix" if sparse else "array"), values)


def column_grid(
    columns: Sequence[Any], names: tuple[str, ...] | None, hints: Hints, reading: Reading
) -> Grid:
    """From columns of equal length, each an array or `Text`."""
    rows, text = len(columns[0].codes if isinstance(columns[0], Text) else columns[0]), {}
    limits.check_dense(rows, len(columns))
    numbers, as_text = np.empty((rows, len(columns)), order="F"), hints.as_text(Layout(len(columns), names))
    for at, column in enumerate(columns):
        if isinstance(column, Text):
            text[at] = column
        elif column.dtype.kind == "c":
            raise InputError("Complex data not supported; give the real and imaginary parts as two columns")
        elif column.dtype.kind not in "biuf":
            items = column.astype(str) if column.dtype.kind in "SMm" else column
            text[at] = Text.of(map(cells.spelt, items.tolist()))
        elif at in as_text or (column.dtype == bool and not hints.trained):
            text[at] = Text.of_numbers(column)
        else:
            numbers[:, at] = column
    return Grid(reading, numbers, text, names)


def _frame_grid(frame: Any, hints: Hints) -> Grid:
    named = any(isinstance(name, str) for name in frame.columns)
    names = tuple(cells.clean(str(name)) for name in frame.columns.tolist()) if named else None
    dtypes, reading = frame.dtypes.tolist(), Reading("X", "DataFrame")
    if all(dtype.kind in "iuf" for dtype in dtypes) and not hints.as_text(Layout(len(dtypes), names)):
        # One conversion of all the numbers costs about as much as taking out one column.
        return Grid(reading, frame.to_numpy(np.float64, na_value=np.nan), names=names)

    def column(series: Any) -> Any:
        if series.dtype.kind in "iufc" or series.dtype == bool:
            return series.to_numpy(np.float64, na_value=np.nan) if series.hasnans else series.to_numpy()
        try:
            codes, items = series.factorize()
        except TypeError as error:
            raise InputError(f"column {series.name!r} holds neither numbers nor text ({error})") from None
        words = [*map(cells.spelt, items.tolist()), *[""] * int(codes.min() < 0)]
        return Text(codes % len(words), words)

    grid = column_grid([column(series) for _, series in frame.items()], names, hints, reading)
    grid.declared = {at for at, dtype in enumerate(dtypes) if dtype.name == "category"}
    grid.dates = {at for at, dtype in enumerate(dtypes) if dtype.kind in "Mm"}
    return grid


def label_array(y: Any, rows: int | None = None) -> NDArray[Any]:
    labels = _as_array(y, "y")
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y has shape {labels.shape}; give one label for each row")
    if rows is not None and len(labels) != rows:
        raise InputError(
            f"X has {counted(rows, 'row')} but y has {len(labels):,}; give one label for each row"
        )
    return labels


def _as_array(data: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(data)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length; give each as many values") from None
