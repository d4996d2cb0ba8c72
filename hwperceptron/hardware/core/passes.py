"""Folding over units: a packet is fetched once for each group of units that shares the datapath.

Pass p has the units from `p * spec.pass_units` on. The last pass may have spare places, which never learn.
"""

import math
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core.rule import Steps
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import bits_of, zero_if
from hwperceptron.hardware.lib.marks import heading, label
from hwperceptron.hardware.lib.wires import (
    Wire,
    at_least,
    choose,
    const,
    equals,
    incremented,
    join,
    pick,
    resize,
    split,
)
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits

_DIVIDER_STAGES = 3  # cycles from a host's request to its row's address


class Cursor(NamedTuple):
    """The frame that is fetched next."""

    address: Wire
    following: Wire  # the address after it
    again: Wire  # it begins another pass of the same packet
    number: Wire  # of its pass


def cursor(clock: Clock, spec: CoreSpec, onward: Wire, was_last: Wire, fetch: Wire, rewind: Wire) -> Cursor:
    """Points at `onward`, or back at the packet's start if the latest fetch `was_last` and passes remain."""
    latest, start = pyrtl.Register(spec.pass_bits, "latest_pass"), pyrtl.Register(len(onward), "packet_start")
    rewound = pyrtl.Register(1, "rewound")
    final, begins = equals(latest, spec.passes - 1), label("pass_begins", rewound | was_last)
    again = label("fetch_again", was_last & ~final)
    number = choose(begins, zero_if(final, incremented(latest)), latest)
    after_rewind = const(spec.passes - 1, len(latest))
    clock.load(latest, choose(rewind, after_rewind, choose(fetch, number, latest)), reset=spec.passes - 1)
    clock.load(rewound, rewind | rewound & ~fetch, reset=1)
    clock.when(begins & final).load(start, onward, reset=0)
    following = choose(again, incremented(start), incremented(onward))
    address = label("fetch_address", choose(again, start, onward))
    return Cursor(address, following, again, label("pass_number", number))


def fetch_count(clock: Clock, bits: int, fetch: Wire, summed: Wire, commit: Wire, rewind: Wire) -> Wire:
    """For a test bench: the fetches counted as if none were replayed. Another pass is no replay."""
    heading("For a test bench to tell a replay from another pass. Synthesis removes it")
    fetched, done, committed = (pyrtl.Register(bits, f"turn_{n}") for n in ("fetched", "summed", "committed"))
    clock.load(fetched, choose(rewind, committed, incremented(fetched, fetch)), reset=0)
    clock.load(done, choose(rewind & ~commit, committed, incremented(done, summed)), reset=0)
    clock.when(commit).load(committed, incremented(done), reset=0)
    return fetched


def gathered(clock: Clock, spec: CoreSpec, z: list[Wire]) -> list[Wire]:
    """Every unit's sum, when `z` has those of the last pass. `clock` is enabled at the end of each pass."""
    sums = z
    for number in reversed(range(spec.passes - 1)):
        sums = clock.row(f"pass_sum_{number}", sums[: len(z)]) + sums
    return sums[: spec.units]


def steps_of_pass(clock: Clock, taken: Wire, up: Wire, number: Wire, width: int) -> Steps:
    """The steps of the `width` units in pass `number`. `taken` and `up` have a bit per unit. Latency 1."""
    passes = math.ceil(len(taken) / width)

    def chosen(name: str, every: Wire) -> list[Wire]:
        groups = split(resize(label(f"all_{name}", every), passes * width, signed=False), [width] * passes)
        return clock.row(f"pass_{name}", bits_of(label(f"next_{name}", pick(number, groups))))

    return Steps(chosen("taken", taken), chosen("up", up))


def place_of_unit(clock: Clock, spec: CoreSpec, unit: Wire) -> tuple[Wire, Wire]:
    """A unit's pass and its place in that pass, by long division. `unit` must hold for 3 cycles first."""
    width, place_bits = spec.pass_units, max(1, index_bits(spec.pass_units))
    if width.bit_count() == 1:
        return unit[index_bits(width) :], unit[:place_bits] if width > 1 else const(0)
    rest, digits, per_stage = unit, list[Wire](), math.ceil(spec.pass_bits / _DIVIDER_STAGES)
    for digit in reversed(range(spec.pass_bits)):
        fits = at_least(rest, width << digit)
        rest = choose(fits, (rest - const(width << digit, len(rest)))[: len(rest)], rest)
        rest, digits = rest[: place_bits + digit], [fits, *digits]
        if digit % per_stage == 0:
            rest = clock.register(f"host_remainder{digit}", rest)
            digits = [clock.register(f"host_quotient{digit}", join(digits))]
    return digits[0], rest
