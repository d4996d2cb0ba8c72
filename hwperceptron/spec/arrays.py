"""Register arrays: the values that a stage shows the host, a word each, above the layer's own addresses."""

import dataclasses
import enum
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwperceptron.errors import InputError
from hwperceptron.spec.formats import Format, Reals, index_bits
from hwperceptron.spec.layout import Field


class Role(enum.Enum):
    MODEL = "part of the model, and saved with its weights"
    STATE = "the host may write it, and no model holds it"
    VIEW = "read-only"


class Axis(NamedTuple):
    """One dimension of an array. Its elements are in rows of `lanes`, and an address has a field for each."""

    name: str
    size: int
    lanes: int = 1

    @property
    def rows(self) -> int:
        return math.ceil(self.size / self.lanes)


@dataclass(frozen=True)
class RegisterArray:
    """With no axes, it is a single register. A word holds a code of `form`, extended to 32 bits."""

    name: str
    meaning: str
    role: Role
    form: Format
    axes: tuple[Axis, ...] = ()
    reset: float = 0.0  # of every element, unless a model gives them
    most: int | None = None  # a write of a higher code is refused
    address: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def max_code(self) -> int:
        """The highest code that the host may write."""
        return self.form.max_code if self.most is None else self.most

    @cached_property
    def fields(self) -> list[tuple[Field, Field]]:
        """Each axis's row and lane in an address. The last axis is lowest."""
        fields, low = [], 2
        for axis in reversed(self.axes):
            lane = Field(f"{axis.name} lane", low, index_bits(axis.lanes), f"{axis.name} modulo {axis.lanes}")
            meaning = f"{axis.name} divided by {axis.lanes}" if lane.bits else f"which {axis.name}"
            row = Field(axis.name, lane.end, index_bits(axis.rows), meaning)
            fields.append((row, lane))
            low = row.end
        return fields[::-1]

    @property
    def offset_bits(self) -> int:
        return self.fields[0][0].end if self.axes else 2

    @property
    def end(self) -> int:
        return self.address + (1 << self.offset_bits)

    def placed(self, lowest: int) -> "RegisterArray":
        """A copy at the first address from `lowest` that is a multiple of its span."""
        span = 1 << self.offset_bits
        return dataclasses.replace(self, address=math.ceil(lowest / span) * span)

    def address_of(self, *indices: Any) -> Any:
        """The address of an element. The indices may be integers or int64 arrays."""
        address = self.address
        for index, axis, (row, lane) in zip(indices, self.axes, self.fields, strict=True):
            address = address | (index // axis.lanes) << row.low | (index % axis.lanes) << lane.low
        return address

    @cached_property
    def addresses(self) -> NDArray[np.int64]:
        """The address of every element, in the order of a flattened array."""
        every = self.address_of(*np.indices(self.shape, sparse=True))
        return np.broadcast_to(every, self.shape).ravel()

    def after_reset(self) -> Reals:
        """Its values after reset. Those of a view are undefined, and so are NaN."""
        return np.full(self.shape, np.nan if self.role is Role.VIEW else self.reset, float)

    def check(self, values: Reals) -> None:
        """Refuse values that it cannot hold."""
        form = self.form
        if values.shape != self.shape or not np.array_equal(form.rounded(values), values):
            raise InputError(
                f"{self.name} takes an array of shape {self.shape} in {form}; give values that fit"
            )

    def real(self, words: NDArray[np.uint32]) -> Reals:
        return self.form.real(words.astype(np.int32) if self.form.signed else words)
