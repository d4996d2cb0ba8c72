"""NumPy's npz and npy files, and SciPy's sparse npz. Nothing is ever unpickled."""

import dataclasses
import math
import tokenize
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron.data import limits
from hwperceptron.data.arrays import array_column, label_array
from hwperceptron.data.grid import Column, Grid
from hwperceptron.data.table import Reading, Table
from hwperceptron.errors import InputError
from hwperceptron.words import listed

_FEATURES = ("x", "x_train", "data", "features", "inputs", "images", "train_images")
_LABELS = ("y", "y_train", "target", "targets", "labels", "label", "train_labels")
_Arrays = dict[str, NDArray[Any]]


def read_npz(path: Path) -> Grid | Table:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"data": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        if {"format", "shape", "data"} <= arrays.keys():
            return _sparse(path, arrays)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, SyntaxError, RuntimeError, tokenize.TokenError) as error:
        raise InputError(
            f"the arrays cannot be loaded ({error}); save plain numbers with numpy.savez"
        ) from None

    features = _choose(arrays, _FEATURES, [name for name, array in arrays.items() if np.ndim(array) > 1])
    if features is None or not np.ndim(arrays[features]):
        raise InputError(f"cannot tell which of {listed(list(arrays))} is the data; name the arrays X and y")
    x = arrays.pop(features)
    labels = _choose(
        arrays, _LABELS, [name for name, array in arrays.items() if np.shape(array) == x.shape[:1]]
    )
    y = None if labels is None else label_array(arrays.pop(labels), len(x))
    flat = x.reshape(len(x), math.prod(x.shape[1:]))
    width = flat.shape[1] + (y is not None)
    limits.check_dense(len(x), width)
    reading = Reading("", "NumPy arrays")
    reading.notes.append(f"features from array {features}" + (f", labels from {labels}" if labels else ""))
    if arrays:
        reading.notes.append(f"arrays not read: {listed(list(arrays))}")

    def column(at: int) -> Column:
        return array_column(y if y is not None and at == width - 1 else flat[:, at])

    label = None if y is None and x.ndim > 2 else -1
    return Grid(reading, len(x), width, column, label=label, image_shape=x.shape[1:] if x.ndim == 3 else None)


def _choose(arrays: _Arrays, usual: tuple[str, ...], fitting: list[str]) -> str | None:
    """The array with a usual name, or else the only one of a fitting shape."""
    named = [name for wanted in usual for name in arrays if name.lower() == wanted]
    return named[0] if named else fitting[0] if len(fitting) == 1 else None


def _sparse(path: Path, arrays: _Arrays) -> Table:
    from scipy.sparse import load_npz

    with path.open("rb") as file:
        matrix = load_npz(file)
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    limits.check_dense(matrix.shape[0], 1)
    labels = _choose(arrays, _LABELS, [])
    table = Table.from_arrays(matrix, arrays[labels] if labels else None)
    return dataclasses.replace(
        table, reading=Reading("", "sparse npz", len(table), matrix.shape[1], label=labels)
    )
