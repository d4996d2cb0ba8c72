"""Files of arrays: NumPy's npz and npy, SciPy's sparse npz, and MNIST's IDX. Nothing is ever unpickled."""

import math
import re
import tokenize
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron._support.words import listed
from hwperceptron.data import cells, limits
from hwperceptron.data.arrays import array_grid, column_grid, label_array
from hwperceptron.data.formats.lines import Contents, opened
from hwperceptron.data.grid import SPARSE_LABELS, Grid, Hints, Reading, Text
from hwperceptron.errors import InputError

IDX = re.compile(b"\0\0([\x08\x09\x0b-\x0e])([\x01-\x04])")  # the type of the values, and their dimensions
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_FEATURES = ("x", "xtrain", "trainx", "data", "features", "inputs", "images", "trainimages")
_LABELS = ("y", "ytrain", "trainy", "target", "targets", "labels", "label", "trainlabels")
_SPARSE_INDICES = {"indices", "row", "coords", "offsets"}  # each of SciPy's formats saves one of these
_Array = NDArray[Any]


def read_idx(images: Contents, labels: Contents | None, hints: Hints) -> Grid:
    def array(raw: Contents) -> _Array:
        try:
            shape = np.frombuffer(raw, ">u4", raw[3], 4).tolist()
            return np.frombuffer(raw, _IDX_TYPES[raw[2]], offset=4 + 4 * raw[3]).reshape(shape)
        except (ValueError, LookupError):
            raise InputError(
                "this IDX file, or its labels file, is damaged or cut short; copy it again"
            ) from None

    grid = _grid(array(images), None if labels is None else array(labels), hints, Reading("", "IDX"))
    if labels is None:
        grid.no_label = (
            "give the IDX file of images, beside one with labels and idx1 for images and idx3 in its name"
        )
    return grid


def read_npz(raw: Contents, hints: Hints) -> Grid:
    try:
        loaded = np.load(opened(raw), allow_pickle=False)
        lone = isinstance(loaded, np.ndarray)
        arrays = {"data": loaded} if lone else {name: _member(loaded, name) for name in loaded}
        if {"format", "shape", "data"} <= arrays.keys() and arrays.keys() & _SPARSE_INDICES:
            return _sparse_grid(raw, arrays, hints)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, SyntaxError, RuntimeError, tokenize.TokenError) as error:
        raise InputError(f"the arrays cannot be loaded ({error}); save numbers with numpy.savez") from None
    return _dense_grid(arrays, hints)


def _sparse_grid(raw: Contents, arrays: Mapping[str, _Array], hints: Hints) -> Grid:
    from scipy.sparse import load_npz

    matrix = load_npz(opened(raw))
    if hasattr(matrix, "check_format"):  # only the compressed formats have it
        matrix.check_format()
    limits.check_dense(matrix.shape[0], 1)
    numbers, y = array_grid(matrix, hints).numbers, _choose(arrays, _LABELS, [])[1]
    text = {} if y is None else {SPARSE_LABELS: Text.of_numbers(label_array(y, numbers.shape[0]))}
    return Grid(Reading("", "sparse npz"), numbers, text)


def _dense_grid(arrays: Mapping[str, _Array], hints: Hints) -> Grid:
    tables = [name for name, array in arrays.items() if array.ndim > 1]
    features, x = _choose(arrays, _FEATURES, [n for n in tables if arrays[n].shape[1:] != (1,)] or tables)
    if x is None or not x.ndim:
        raise InputError(f"cannot tell which of {listed(list(arrays))} is the data; name the arrays X and y")
    others = {name: array for name, array in arrays.items() if name != features}
    labels, y = _choose(others, _LABELS, [n for n in others if others[n].shape in ((len(x),), (len(x), 1))])
    notes = [f"features from array {features}" + (f", labels from {labels}" if labels else "")]
    if unread := [name for name in others if name != labels]:
        notes.append(f"arrays not read: {listed(unread)}")
    grid = _grid(x, y, hints, Reading("", "NumPy arrays", notes=notes))
    # Settings and column names may come with a table that has its label last. Anything else may be labels.
    doubtful = [
        name
        for name, array in others.items()
        if array.dtype == object
        or (array.size > 1 and (array.dtype.kind not in "SU" or array.shape != x.shape[1:]))
    ]
    if y is None and doubtful:
        grid.no_label = (
            f"cannot tell whether {listed(doubtful)} holds the labels of the {len(x):,} rows of {features}; "
            "save one label for each row as y, or choose a column with --label"
        )
    return grid


def _member(archive: Any, name: str) -> _Array:
    """Pickled objects matter only if they are the data, so an empty array of objects stands for them."""
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
    return np.empty((), object)


def _choose(arrays: Mapping[str, _Array], usual: tuple[str, ...], fitting: list[str]) -> tuple[str, Any]:
    """The array with a usual name, or else the only one of a fitting shape, or else None."""
    named = [name for wanted in usual for name in arrays if cells.name_key(name) == wanted]
    name = named[0] if named else fitting[0] if len(fitting) == 1 else ""
    if name and arrays[name].dtype == object:
        raise InputError(
            f"array {name} holds Python objects, which are never unpickled; "
            "convert it with astype(float) or astype(str), or save a sparse matrix as LIBSVM"
        )
    return name, arrays.get(name)


def _grid(x: _Array, y: _Array | None, hints: Hints, reading: Reading) -> Grid:
    """Labels may also come as one row, or one-hot."""
    names = x.dtype.names if x.ndim == 1 else None
    limits.check_dense(len(x), math.prod(x.shape[1:]))
    columns = [x[name] for name in names] if names else list(x.reshape(len(x), math.prod(x.shape[1:])).T)
    if y is not None:
        several = y.ndim == 2 and y.shape[1] > 1 and y.dtype.kind in "biuf"
        one_hot = several and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all()
        y = y[0] if y.shape == (1, len(x)) else y.argmax(axis=1) if one_hot else y
        columns.append(label_array(y.astype(np.uint8) if y.dtype == bool else y, len(x)))
    if not columns or any(column.ndim != 1 for column in columns):
        raise InputError("a field holds no value or several a row; give each value a field of its own")
    grid = column_grid(columns, names and (*names, "y")[: len(columns)], hints, reading)
    grid.no_label = "the pictures have no labels; save them as y" if y is None and x.ndim > 2 else None
    grid.image_shape = x.shape[1:] if x.ndim == 3 else None
    return grid
