"""What the geometry is drawn from: a sample of the rows, and the units' planes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from hwperceptron.analysis.constraints import dense, used_columns
from hwperceptron.data import Encoder
from hwperceptron.fixed import Reals
from hwperceptron.report.words import short
from hwperceptron.values import Flags, Indices

MOST_ROWS = 1200
MOST_UNITS = 10
FEW_INPUTS = 4
_MOST_VALUES = 1 << 21
_FEWEST_ROWS = 60


@dataclass(frozen=True)
class Sample:
    """Some rows, the same ones every time. Of sparse data, only the inputs that those rows use."""

    x: Any
    labels: Indices
    rows: Indices  # where they stand in the data
    columns: Indices
    total: int  # rows that they were drawn from
    inputs: int

    @classmethod
    def of(cls, x: Any, labels: Any, among: Indices | None = None, keep: Sequence[int] = ()) -> Self:
        """Rows from `among`, by default from all. Those in `keep` and a few of each class are sure to be."""
        among, inputs = np.arange(x.shape[0]) if among is None else among, x.shape[1]
        count = min(MOST_ROWS, max(_FEWEST_ROWS, _MOST_VALUES * x.shape[0] // max(1, x.size)))
        shuffled = np.random.default_rng(0).permutation(among)
        order = labels[shuffled]
        rare = [shuffled[order == label][:5] for label in range(MOST_UNITS)]
        rows = np.unique(np.concatenate([shuffled[:count], *rare, np.array(keep[:count], np.int64)]))
        x = x[rows]
        if isinstance(x, np.ndarray) or inputs <= FEW_INPUTS:
            x, columns = dense(x), np.arange(inputs)
        else:
            columns = used_columns(x)
            x = type(x)((x.data, np.searchsorted(columns, x.indices), x.indptr), (len(rows), len(columns)))
        return cls(x, labels[rows].astype(np.int64), rows, columns, len(among), inputs)


class Unit(NamedTuple):
    """A plane is the weights on the sample's columns, and then the bias."""

    label: int  # the class that it fires for
    plane: Reals | None
    trail: Sequence[tuple[str, Reals]] = ()  # the planes that it went through, each with when
    circled: Sequence[int] = ()  # rows of the data to point out


@dataclass(frozen=True)
class Scene:
    sample: Sample
    units: Sequence[Unit]  # the first few
    classes: Sequence[Any]
    encoder: Encoder | None
    plane_name: str

    def fires(self, unit: Unit) -> Flags:
        return np.asarray(self.sample.labels == unit.label)

    def class_name(self, label: int) -> str:
        return short(self.classes[label])

    def input_name(self, index: int) -> str:
        return f"input {index + 1}" if self.encoder is None else short(self.encoder.input(index).name)
