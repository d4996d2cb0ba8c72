"""Values so far from the rest of their column that a scale for both would flatten the rest."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from hwperceptron._support.words import counted, listed, number_text
from hwperceptron.data import Encoder, Matrix, Table, limits, scaling
from hwperceptron.spec.formats import Format, Reals
from hwperceptron.values import Flags, Indices

_FAR = 20  # median deviations from the median
_FEW = 10  # outliers are at most one value in so many; more are a part of the column
_FLATTENING = 3  # times by which they must swell the spread: a long tail that does less is ordinary
_EVEN = 0.75  # outliers bring a scaled input's mean size below this; a normal input's is 0.8


def without_outliers(encoder: Encoder, table: Table, x: Matrix) -> Encoder:
    """`encoder`, which made `x` of `table`, with offsets and scales that no outlier has a part in."""
    offset, scale, zeros = encoder.offset.copy(), encoder.scale.copy(), table.sparse
    if encoder.inputs > limits.MAX_COLUMNS and table.sparse:  # one scale serves all such inputs
        suspects = [(slice(None), table.values.data)] if x.nnz and np.abs(x.data).mean() < _EVEN else []
        cells_each = len(table) * encoder.inputs
    else:
        uneven = np.flatnonzero((_mean_sizes(x) < _EVEN) & (scale != 1)).tolist()
        found = filled_cells(table.values, [encoder.input(at).column for at in uneven])
        suspects = [(slice(at, at + 1), values) for at, (_, values) in zip(uneven, found, strict=True)]
        cells_each = len(table)
    for inputs, values in suspects:
        if (far := _outliers(values, zeros * (cells_each - len(values)))).any():
            offset[inputs], scale[inputs], _ = scaling.fit_column(values[~far], True, not encoder.sparse)
    if np.array_equal(scale, encoder.scale):
        return encoder
    return dataclasses.replace(encoder, offset=offset, scale=scale)


def outlier_warnings(table: Table, suspects: Sequence[int]) -> list[str]:
    """A warning that names the furthest outlier in each of these columns, if there is one."""
    named, count = [], 0
    for at, (rows, values) in zip(suspects, filled_cells(table.values, suspects), strict=True):
        if (far := _outliers(values, table.sparse * (len(table) - len(values)))).any():
            count += int(far.sum())
            worst = np.where(far, np.abs(values - np.median(values)), -1).argmax()
            name = table.layout.name(table.layout.kept[at])
            named.append(f"{number_text(values[worst])} for {name} in row {rows[worst] + 1}")
    found = f"{counted(count, 'outlier')}{', such as' if count > 1 else ':'} {listed(named, 3)}"
    return [f"{found}; scaling goes by the other rows, and clips what lies outside"] if count else []


def clip_outliers(x: Matrix, suspects: Sequence[int], form: Format) -> tuple[Matrix, Flags]:
    """Scaled inputs with the outliers of these columns, and nothing else, clipped; and the rows with one."""
    clipped, affected = x, np.zeros(x.shape[0], bool)
    for at, (rows, values) in zip(suspects, filled_cells(x, suspects), strict=True):
        if (far := _outliers(values, x.shape[0] - len(values))).any():
            clipped = x.copy() if clipped is x else clipped
            clipped[rows[far], np.full(far.sum(), at)] = values[far].clip(form.min, form.max)
            affected[rows[far]] = True
    return clipped, affected


def filled_cells(x: Matrix, numbers: Sequence[int]) -> Iterator[tuple[Indices, Reals]]:
    """For each of these columns, the rows that have a value in it, and those values."""
    if isinstance(x, np.ndarray):
        for at in numbers:
            column = np.ascontiguousarray(x[:, at])
            rows = np.flatnonzero(~np.isnan(column))
            yield rows, column[rows]
    elif numbers:
        by_column = x[:, numbers].tocsc()
        for first, end in itertools.pairwise(by_column.indptr):
            yield by_column.indices[first:end], by_column.data[first:end]


@np.errstate(over="ignore", invalid="ignore")
def _outliers(values: Reals, zeros: int) -> Flags:
    """`zeros` counts those of sparse data, which are not among the values.

    Each different value counts once in the medians, so that neither a column of mostly zeros nor a sensor
    that sticks at one reading upsets them.
    """
    distinct = np.unique(np.append(values, 0.0) if zeros else values)
    half = len(distinct) // 2
    distances = np.abs(values - distinct[half])
    far: Flags = distances > _FAR * np.partition(np.abs(distinct - distinct[half]), half)[half]
    while _FEW * np.count_nonzero(far) > len(values) + zeros:  # a second level, such as a sensor that is off
        far = distances > _FAR * distances[far].min()
    if far.any() and _spread(distances) > _FLATTENING * _spread(distances[~far]):
        return far
    return np.zeros(len(values), bool)


def _spread(distances: Reals) -> float:
    """The root mean square of those that are not zero."""
    peak = float(distances.max(initial=0))
    return peak and peak * float(np.sqrt(np.square(distances / peak).sum() / np.count_nonzero(distances)))


def _mean_sizes(x: Matrix) -> Reals:
    """Of each input; in sparse rows, of its values that are not zero."""
    if isinstance(x, np.ndarray):
        blocks = np.array_split(x, 1 + x.size // (1 << 16))  # which stay in the processor's cache
        return np.asarray(sum(np.abs(block).sum(axis=0) for block in blocks) / len(x))
    counts = np.bincount(x.indices, minlength=x.shape[1])
    return np.bincount(x.indices, np.abs(x.data), x.shape[1]) / np.maximum(counts, 1)
