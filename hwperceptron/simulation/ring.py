"""A bench memory, seen from Python as a ring of records."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hwperceptron.engines.base import Engine
from hwperceptron.values import Indices


class Ring:
    """Positions count up for ever. With no `dtype`, a record is a row of bytes."""

    def __init__(self, engine: Engine, name: str, bits: int, dtype: DTypeLike | None = None) -> None:
        self._engine, self._name, self.size, self._dtype = engine, name, 1 << bits, dtype

    def write(self, position: int, records: NDArray[Any]) -> None:
        if not len(records):
            return
        words = records
        if self._dtype is not None:
            words = np.ascontiguousarray(records, self._dtype).view(np.uint8).reshape(len(records), -1)
        start = position % self.size
        self._engine.write(self._name, start, words[: self.size - start])
        if len(words) > self.size - start:
            self._engine.write(self._name, 0, words[self.size - start :])

    def gather(self, groups: NDArray[Any], chosen: Indices) -> None:
        """From position 0, write the `chosen` of these groups of records, which must exist and fit."""
        count, memory = len(chosen) * groups.shape[1], self._engine.view(self._name)
        if memory is None:
            self.write(0, groups.take(chosen, axis=0).reshape(count, -1))
        else:  # with any other mode, NumPy gathers into a copy first
            groups.take(chosen, 0, memory[:count].reshape(len(chosen), *groups.shape[1:]), mode="clip")

    def read(self, position: int, count: int) -> NDArray[Any]:
        start = position % self.size
        words = self._engine.read(self._name, start, min(count, self.size - start))
        if len(words) < count:
            words = np.concatenate([words, self._engine.read(self._name, 0, count - len(words))])
        return words if self._dtype is None else words.view(self._dtype)[:, 0]
