"""The comparator: which units fire, which must learn, and which wins."""

from collections.abc import Sequence
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.wires import Clock, Wire, add, choose, const, join


class Winner(NamedTuple):
    unit: Wire
    z: list[Wire]  # the sums, delayed to match


def fires(z: Wire) -> Wire:
    """z >= 0. Combinational."""
    return ~z[-1]


def margin_offset(correct: Wire, margin: Wire, use_margin: Wire) -> Wire:
    """What to add to z so that the margin moves the threshold against the correct output.

    A unit that should fire is safe when z - margin - 1 >= 0, and one that should not when z + margin < 0.
    """
    wide = margin.zero_extended(len(margin) + 1)
    return choose(use_margin, choose(correct, ~wide, wide), const(0, len(wide)))


def must_learn(z: Wire, correct: Wire, offset: Wire) -> Wire:
    """Whether the output is wrong, or right by no more than the margin. Combinational."""
    return fires(add(z, offset, len(offset) + 1)) ^ correct


def winner(clock: Clock, z: list[Wire], valid: Sequence[Wire]) -> Winner:
    """The largest sum, lowest index on a tie. One cycle per halving; `valid[k]` is high k cycles on."""
    best: list[tuple[Wire, Wire | None]] = [(value, None) for value in z]
    level = 0
    while len(best) > 1:
        stage, values, indices = clock.when(valid[level]), [], []
        for left in range(0, len(best), 2):
            (a, a_index), (b, b_index) = best[left], best[min(left + 1, len(best) - 1)]
            right_wins = pyrtl.signed_lt(a, b) if left + 1 < len(best) else const(0)
            values.append(choose(right_wins, b, a))
            within = [] if a_index is None or b_index is None else [choose(right_wins, b_index, a_index)]
            indices.append(join([*within, right_wins]))
        level += 1
        values = stage.row(f"best{level}", values) if len(values) > 1 else values
        best = list(zip(values, stage.row(f"best_unit{level}", indices), strict=True))
        z = stage.row(f"z_delay{level}", z)
    index = best[0][1]
    return Winner(const(0) if index is None else index, z)
