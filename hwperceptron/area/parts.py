"""What an estimate is made of, and how Yosys maps multipliers and memories to an ECP5."""

import math
from typing import NamedTuple

from hwperceptron.area.costs import COSTS

DSP_BITS = 18
_NARROW_BITS, _FEW_COLUMNS = 4, 16
_LUT_WORDS, _LUT_RAM_MOST_WORDS = 16, 64
_LUT_ROM_MOST_BITS = 2048  # for each block RAM that it would take
_BLOCK_SHAPES = {512: 36, 1024: 18, 2048: 9, 4096: 4, 8192: 2, 16384: 1}  # words: bits


class Parts(NamedTuple):
    kind: str  # the table of `COSTS` that has the cost of each
    counts: dict[str, float]
    dsps: int = 0
    rams: int = 0

    @property
    def luts(self) -> float:
        return sum(COSTS[self.kind][name] * count for name, count in self.counts.items())


def dsps(*factor_bits: int) -> int:
    """The DSP blocks that one product of signed factors takes."""
    return math.prod(math.ceil(bits / DSP_BITS) for bits in factor_bits)


def ram(bits: int, words: int, cost: str = "buffer_lut_ram") -> Parts:
    """A shallow RAM is columns of LUT RAM. Where Yosys may choose either kind, both are counted."""
    columns = bits * math.ceil(words / _LUT_WORDS)
    in_luts = words <= _LUT_WORDS or (bits <= _NARROW_BITS and columns <= _FEW_COLUMNS)
    counts = {cost: float(columns)} if in_luts or words <= _LUT_RAM_MOST_WORDS else {}
    return Parts("learning", counts, rams=0 if in_luts else _blocks(bits, words))


def rom(bits: int, words: int) -> Parts:
    """Values that reset restores. `bits` counts those of a word that tell its values apart."""
    if bits * words <= _LUT_ROM_MOST_BITS * (blocks := _blocks(bits, words)):
        return Parts("added", {"initial_bits": bits * math.ceil(words / _LUT_WORDS)})
    return Parts("added", {"initial_bits": bits}, rams=blocks)


def _blocks(bits: int, words: int) -> int:
    return min(math.ceil(words / depth) * math.ceil(bits / width) for depth, width in _BLOCK_SHAPES.items())
