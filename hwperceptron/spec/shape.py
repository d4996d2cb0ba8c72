"""`Shape`: a core's options, and the counts and widths that follow from them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from hwperceptron._support.checks import not_negative
from hwperceptron.spec.formats import Format, index_bits, signed_bits
from hwperceptron.spec.ports import BEAT_BITS, DEFAULT_PORTS


@dataclass(frozen=True, init=False)
class Shape:
    """`CoreSpec` fills the options in and checks them, and says what they mean."""

    inputs: int
    units: int
    lanes: int
    input_format: Format
    weight_format: Format
    rate: float
    margin: float | None
    events: bool
    max_events: int | None
    banks: int
    stream_width: int | None
    frozen: bool
    rule: str
    halvings: int | None
    raw_format: Format | None
    memory: int | None
    rehearse: int | None
    balance: bool
    horizon: int | None
    passes: int
    framing: str
    bus: str

    @property
    def ports(self) -> dict[str, Any]:
        """The options that say how it is connected."""
        return {name: getattr(self, name) for name in DEFAULT_PORTS}

    @property
    def beat_bits(self) -> int | None:
        """The bits that a stream moves at a time, or None for a whole frame."""
        return self.stream_width or BEAT_BITS[self.bus]

    @property
    def bare(self) -> bool:
        return self.bus == "bare"

    @property
    def batches(self) -> bool:
        return self.framing == "batch"

    @cached_property
    def classes(self) -> int:
        """Labels run from 0 to this, less one. A single unit fires for label 1."""
        return max(2, self.units)

    @property
    def unit_labels(self) -> range:
        """The label that each unit fires for."""
        return range(self.classes - self.units, self.classes)

    @cached_property
    def rows(self) -> int:
        """Rows of `lanes` inputs that make up an exemplar."""
        return math.ceil(self.inputs / self.lanes)

    @property
    def pass_units(self) -> int:
        """The units that are summed at once, each with its own multipliers and update adders."""
        return math.ceil(self.units / self.passes)

    @cached_property
    def folded(self) -> bool:
        """Whether an exemplar takes several cycles, so that its sum is accumulated."""
        return self.events or self.rows > 1

    @property
    def weights_in_ram(self) -> bool:
        """With only one row of weights, they are in registers."""
        return self.folded or self.banks > 1 or self.passes > 1

    @property
    def terms(self) -> int:
        """The most products in one sum: an event core's events, or else all the inputs."""
        return self.max_events or self.inputs

    @property
    def resting_input(self) -> float:
        """The value of an input that is not given: zero, unless a dense core has no code for that."""
        return -1.0 if self.input_format.bipolar and not self.events else 0.0

    @property
    def weight_count(self) -> int:
        """Not counting biases."""
        return self.banks * self.units * self.inputs

    @property
    def row_bits(self) -> int:
        return index_bits(self.rows)

    @property
    def pass_bits(self) -> int:
        return index_bits(self.passes)

    @property
    def bank_bits(self) -> int:
        return index_bits(self.banks)

    @property
    def z_fraction(self) -> int:
        return self.input_format.fraction + self.weight_format.fraction

    @cached_property
    def z_step(self) -> float:
        return 2.0**-self.z_fraction

    @property
    def z_range(self) -> tuple[int, int]:
        """The lowest and highest code that the sum can take."""
        x, w = self.input_format, self.weight_format
        products = [a * b for a in (x.min_code, x.max_code) for b in (w.min_code, w.max_code)]
        return (
            self.terms * min(products) + (w.min_code << x.fraction),
            self.terms * max(products) + (w.max_code << x.fraction),
        )

    @property
    def z_bits(self) -> int:
        return signed_bits(*self.z_range)

    @property
    def least_rate(self) -> float:
        return math.ldexp(self.rate, -(self.halvings or 0))

    @property
    def gain(self) -> int:
        """Weight steps that an update adds for each input step."""
        return self.bias_gain >> self.input_format.fraction

    @property
    def bias_gain(self) -> int:
        """Weight steps that an update adds to the bias."""
        return int(Fraction(self.rate) * 2**self.weight_format.fraction)

    def margin_code(self, margin: float) -> int:
        """`margin` in whole steps of z. Rounding it down, or capping it, changes no comparison with a sum."""
        steps = math.floor(Fraction(not_negative("margin", margin)) * 2**self.z_fraction)
        return min(steps, (1 << self.z_bits) - 1)

    @property
    def grid_fraction(self) -> int:
        """The fewest fractional weight bits with which no update is rounded."""
        return self.input_format.fraction + index_bits(Fraction(self.least_rate).denominator)
