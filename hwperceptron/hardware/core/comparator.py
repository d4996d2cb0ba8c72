"""The comparator: which units fire, and which has the largest sum."""

from collections.abc import Sequence
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import Wire, choose, const, equals, join, pick
from hwperceptron.spec.formats import index_bits


def fires(z: Wire) -> Wire:
    """z >= 0. Combinational."""
    return ~z[-1]


def fire_bits(z: Sequence[Wire]) -> Wire:
    return join([fires(value) for value in z])


def latency(units: int) -> int:
    """The cycles that `largest` or `rank` takes: one for each level of its tree."""
    return index_bits(units)


class Largest(NamedTuple):
    unit: Wire
    value: Wire  # only registered, and so in step with `unit`, if a unit was excluded
    z: list[Wire]  # all the sums, delayed to match


def largest(
    clocks: Sequence[Clock], z: list[Wire], excluded: Sequence[Wire] = (), spacing: int = 1, steady: int = 1
) -> Largest:
    """The largest sum, and the lowest unit on a tie. `clocks[k]` enables the cycle that comes k after `z`.

    At most one unit may be `excluded`, which then takes no part. Exemplars come `spacing` cycles apart or
    more, so a register holds the sums for that long. `z` itself holds for `steady` cycles.
    """
    values, units, out = z, list[Wire](), list(excluded)
    for level, clock in enumerate(clocks, 1):
        best, best_units = [], []
        for left in range(0, len(values), 2):
            right = min(left + 1, len(values) - 1)
            right_wins = pyrtl.signed_lt(values[left], values[right]) if right > left else const(0)
            if out and right > left:
                right_wins = out[left] | right_wins & ~out[right]
            best.append(choose(right_wins, values[right], values[left]))
            within = [choose(right_wins, units[right], units[left])] if units else []
            best_units.append(join([*within, right_wins]))
        # Only a unit that has met no other yet can still be the excluded one.
        unopposed = [clock.register(f"best_excluded{level}", out[-1])] if len(out) % 2 else []
        out = [const(0)] * (len(best) - 1) + unopposed if unopposed else []
        values = clock.row(f"best{level}", best) if len(best) > 1 or excluded else best
        units = clock.row(f"best_unit{level}", best_units)
        if level == steady:
            z, steady = clock.row(f"z_delay{level}", z), steady + spacing
    return Largest(units[0] if units else const(0), values[0], z)


class Ranking(NamedTuple):
    """How the label's unit stands against the others."""

    winner: Wire  # the unit with the largest sum, the lowest on a tie
    rival: Wire  # the same among the units other than the label's
    label_z: Wire
    rival_z: Wire
    beaten: Wire  # the winner is the rival


def rank(
    clocks: Sequence[Clock], z: list[Wire], labels: Sequence[Wire], spacing: int = 1
) -> tuple[Ranking, list[Wire]]:
    """The ranking of two or more units, and `z` delayed to match. `labels[k]` is the label k cycles on."""
    rival = largest(clocks, z, [equals(labels[0], unit) for unit in range(len(z))], spacing)
    label_z = pick(labels[0], z)
    for level, clock in enumerate(clocks, 1):
        label_z = clock.register(f"label_z{level}", label_z)
    label = labels[len(clocks)]
    # With the complement of its number below each sum, the lower unit wins a tie.
    rival_wins = pyrtl.signed_lt(join([~label, label_z]), join([~rival.unit, rival.value]))
    winner = choose(rival_wins, rival.unit, label)
    return Ranking(winner, rival.unit, label_z, rival.value, rival_wins), rival.z
