"""Fixed-point formats. A *code* is the integer that stands for the real value `code * step`."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwperceptron.errors import InputError

MAX_BITS = 32
MAX_FRACTION = 64

Codes = NDArray[np.integer[Any]]
Reals = NDArray[np.float64]

_BLOCK = 1 << 15  # values quantised at a time, so that the float temporaries stay in cache


class Quantised(NamedTuple):
    codes: Codes
    clipped: int


@dataclass(frozen=True)
class Format:
    """`s8/5` is signed with 8 bits, 5 of them fractional; `u1/0` is a bit; `bipolar` is -1 or +1."""

    bits: int
    fraction: int = 0
    signed: bool = True
    bipolar: bool = False

    def __post_init__(self) -> None:
        if not (1 <= self.bits <= MAX_BITS and 0 <= self.fraction <= MAX_FRACTION):
            raise InputError(
                f"the format {self} is out of range; use 1 to {MAX_BITS} bits, "
                f"with a fraction of 0 to {MAX_FRACTION}"
            )
        if self.bipolar and (self.bits, self.fraction, self.signed) != (1, 0, True):
            raise InputError('a bipolar format is one signed bit; use Format.parse("bipolar")')

    @classmethod
    def parse(cls, text: "str | Self") -> Self:
        if isinstance(text, cls):
            return text
        word = str(text).strip().lower()
        if word == "bipolar":
            return cls(1, bipolar=True)
        match = re.fullmatch(r"([su])([0-9]{1,4})(?:/([0-9]{1,4}))?", word)
        if not match:
            raise InputError(
                f"{text!r} is not a format; write s8/5 (signed, 8 bits, 5 of them fractional), "
                "u8/8 (unsigned), u1/0 (a bit) or bipolar"
            )
        return cls(int(match[2]), int(match[3] or 0), match[1] == "s")

    def __str__(self) -> str:
        return "bipolar" if self.bipolar else f"{'s' if self.signed else 'u'}{self.bits}/{self.fraction}"

    def __repr__(self) -> str:
        return repr(str(self))

    @cached_property
    def step(self) -> float:
        return 2.0**-self.fraction

    @cached_property
    def min_code(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @cached_property
    def max_code(self) -> int:
        return 1 if self.bipolar else (1 << (self.bits - self.signed)) - 1

    @cached_property
    def min(self) -> float:
        return self.min_code * self.step

    @cached_property
    def max(self) -> float:
        return self.max_code * self.step

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """The narrowest NumPy integer that holds every code."""
        return np.min_scalar_type(self.min_code if self.signed else self.max_code)

    def quantise(self, values: ArrayLike) -> Quantised:
        """Round half to even, then saturate. For `bipolar`, anything above zero is +1, the rest -1."""
        reals = np.asarray(values)
        codes = np.empty(reals.shape, self.dtype)
        source, target, clipped = reals.reshape(-1), codes.reshape(-1), 0
        for start in range(0, source.size, _BLOCK):
            block = np.asarray(source[start : start + _BLOCK], np.float64)
            least, most = np.minimum.reduce(block), np.maximum.reduce(block)
            if not -math.inf < least <= most < math.inf:
                raise InputError("NaN and infinity have no fixed-point value; remove or replace them")
            if self.min <= least and most <= self.max:
                inside = np.rint(block * (1 / self.step))
            else:
                with np.errstate(over="ignore"):
                    rounded = np.rint(block * (1 / self.step))
                inside = rounded.clip(self.min_code, self.max_code)
                clipped += int(np.count_nonzero(inside != rounded))
            target[start : start + _BLOCK] = np.where(block > 0, 1, -1) if self.bipolar else inside
        return Quantised(codes, clipped)

    def real(self, codes: ArrayLike) -> Reals:
        return np.multiply(codes, self.step, dtype=np.float64)

    def rounded(self, values: ArrayLike) -> Reals:
        """The real values that these become when they are quantised."""
        return self.real(self.quantise(values).codes)


def signed_bits(low: int, high: int) -> int:
    """Bits of the narrowest two's complement number that holds `low` to `high`."""
    return 1 + max(max(high, 0).bit_length(), max(~low, 0).bit_length())


def code_bits(low: int, high: int) -> int:
    """As `signed_bits`, but with no sign bit if no code is negative."""
    return max(1, signed_bits(low, high) - (low >= 0))


def index_bits(count: int) -> int:
    """Bits that tell `count` things apart: none for one thing."""
    return (count - 1).bit_length()
