"""The rings of a bare layer. Each has its logic at one place, which every word passes in its turn.

The weights go round by slot, and within a slot by unit. Slot 0 has the biases, and slot i + 1 the weights of
input i. The sums go round by unit, in step with them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyrtl

from hwperceptron.hardware.bare.timing import BareTiming
from hwperceptron.hardware.core.update_adder import step_size, update_adder
from hwperceptron.hardware.core.weight_rows import stored_weights
from hwperceptron.hardware.core.weight_store import BIAS, WEIGHT
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_unless
from hwperceptron.hardware.lib.marks import component, label
from hwperceptron.hardware.lib.wires import (
    Wire,
    add,
    choose,
    const,
    equals,
    join,
    named,
    pick,
    resize,
    shifted,
)
from hwperceptron.packets import Bytes
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Format, signed_bits
from hwperceptron.values import Weights

_SLOT, _UNIT = "ring_slot", "ring_unit"


class Place(NamedTuple):
    """Which weight is at the head of the ring."""

    slot: Wire
    unit: Wire
    at_bias: Wire
    last: Wire  # the turn ends with it


class Term(NamedTuple):
    """What becomes of the sum at the head of its ring. With all four low, it is cleared."""

    keep: Wire
    double: Wire
    take: Wire  # the weight is added
    negate: Wire  # with `take`: it is subtracted instead


def place(turning: Clock, spec: CoreSpec) -> Place:
    unit, last_unit = turning.modulo_counter(_UNIT, spec.units) if spec.units > 1 else (const(0), const(1))
    slot, last_slot = turning.when(last_unit).modulo_counter(_SLOT, spec.inputs + 1)
    return Place(slot, unit, label("at_bias", equals(slot, 0)), label("turn_ends", last_slot & last_unit))


def constant_weight(spec: CoreSpec, weights: Weights, at: Place) -> Wire:
    """Of these constant `weights`, the one whose place is at the head of the ring."""
    form = spec.weight_format
    codes = form.quantise(_by_slot(weights)).codes
    if not codes.any():
        return const(0, form.bits)
    return pick(at.slot, [pick(at.unit, [const(code, form.bits) for code in slot]) for slot in codes])


def step(spec: CoreSpec, x: Wire, at: Place) -> Wire:
    """What an update adds to the weight at the head, whose input is `x`."""
    of_weight = step_size(x, spec.input_format, spec.gain)
    bits = max(len(of_weight), signed_bits(0, spec.bias_gain))
    return choose(at.at_bias, const(spec.bias_gain, bits), resize(of_weight, bits))


@component("weights", "A ring of weights. Each goes through the update adder as it leaves the head.")
def weight_ring(turning: Clock, spec: CoreSpec, change: Wire, up: Wire, kept: Wire, other: Wire) -> Wire:
    """Returns the weight at the head. It rejoins the tail moved by `change`, or unless `kept`, as `other`.

    `other` must be zero while `kept` is high. Each register is named for the weight it holds between turns.
    """
    stores = [f"{BIAS}_0", *(f"{WEIGHT}_{index}" for index in range(spec.inputs))]
    bits = spec.weight_format.bits
    ring = [pyrtl.Register(bits, f"{store}_{unit}") for store in stores for unit in range(spec.units)]
    head = named("head_weight", ring[0])
    _turn(turning, ring, label("tail_weight", update_adder(head, change, up, kept).weight | other))
    return head


def input_bit(form: Format, timing: BareTiming, x: Wire, plane: Wire) -> tuple[Wire, Wire]:
    """Whether `x` has a digit in this plane, and whether that digit is -1. Plane 0 is the highest."""
    if form.bipolar:
        return const(1), ~x
    above = timing.planes - form.bits
    digits = [*[const(0)] * above, *(x[bit] for bit in reversed(range(form.bits)))]
    return pick(plane, digits), equals(plane, above) if form.signed else const(0)


@component(
    "sums", "A ring of sums, by Horner's rule: each turn doubles them, and adds one bit of each input."
)
def sum_ring(turning: Clock, spec: CoreSpec, weight: Wire, term: Term) -> list[Wire]:
    """Returns the sums, in order of unit between turns. They wrap on the way, but the totals fit."""
    bits = spec.z_bits
    ring = [pyrtl.Register(bits, f"z_{unit}") for unit in range(spec.units)]
    so_far = zero_unless(term.keep, ring[0]) | zero_unless(term.double, shifted(ring[0], 1)[:bits])
    # Subtracting is adding the complement and one; the extra low bit carries that one in.
    operand = zero_unless(term.take, weight) ^ resize(term.negate, len(weight))
    total = add(join([term.negate, label("so_far", so_far)]), join([term.negate, operand]), bits + 1)[1:]
    _turn(turning, ring, label("tail_z", total))
    return list(ring)


def ring_weights(
    spec: CoreSpec, get: Callable[[str], int], read: Callable[[str, int, int], Bytes]
) -> Weights:
    """As `stored_weights`, wherever the ring stands."""
    turned = get(_SLOT) * spec.units + (get(_UNIT) if spec.units > 1 else 0)
    by_slot = np.roll(_by_slot(stored_weights(spec, get, read)), turned)
    return Weights(by_slot[1:].T[None].copy(), by_slot[:1].copy())


def _by_slot(weights: Weights) -> np.ndarray:
    return np.vstack([weights.bias[0], weights.w[0].T])


def _turn(turning: Clock, ring: list[pyrtl.Register], tail: Wire) -> None:
    for register, value in zip(ring, [*ring[1:], tail], strict=True):
        turning.load(register, value)
