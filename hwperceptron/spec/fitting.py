"""The passes and lanes with which a core fits a small FPGA, which are those that it gets by default."""

import math
from typing import NamedTuple

from hwperceptron.spec.formats import Format

_MULTIPLIERS = 8  # what an iCE40 UP5K has, of 16 x 16 bits
_ROW_BITS = 160  # of weights in a word of RAM, whose pipeline its logic cells have room for
_REGISTER_BITS = 384  # of weights that are all in registers
_ADDERS = 32  # for one-bit inputs, which need no multipliers


class Budget(NamedTuple):
    """A small FPGA's multipliers or adders, and how many a lane takes for each unit and for a scaler."""

    total: int
    each_unit: int
    scaler: int
    weight_bits: int

    def passes(self, units: int) -> int:
        """The fewest passes with which one lane fits."""
        return math.ceil(units / max(1, (self.total - self.scaler) // self.each_unit))

    def lanes(self, inputs: int, pass_units: int, one_set: bool) -> int:
        """The most lanes that fit. `one_set` of weights, for one bank and one pass, may be in registers."""
        most = self.total // (pass_units * self.each_unit + self.scaler)
        lane_bits = pass_units * self.weight_bits
        in_registers = most >= inputs and one_set
        if not in_registers or inputs * lane_bits > _REGISTER_BITS:
            most = min(most, _ROW_BITS // lane_bits)
        rows = math.ceil(inputs / max(1, most))
        return math.ceil(inputs / rows)


def small_fpga(x: Format, w: Format, raw: Format | None) -> Budget:
    """The budget for these formats of inputs, weights and any raw codes."""
    if x.bits == 1:
        return Budget(_ADDERS, 1, 0, w.bits)
    each_unit = _dsp_slices(x.bits + (not x.signed)) * _dsp_slices(w.bits)
    # A difference of raw codes has one bit more, and a signed gain four more.
    scaler = _dsp_slices(raw.bits + 1) * _dsp_slices(raw.bits + 4) if raw else 0
    return Budget(_MULTIPLIERS, each_unit, scaler, w.bits)


def _dsp_slices(bits: int) -> int:
    """The parts into which a signed factor is cut. A single bit that is left over takes only LUTs."""
    return max(1, math.ceil((bits - 1) / 16))
