"""Choosing formats for given values, and rounding real weights into one."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from hwperceptron.errors import InputError
from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.formats import MAX_BITS, Format, Reals, code_bits, index_bits, signed_bits
from hwperceptron.spec.limits import EXACT_BITS
from hwperceptron.values import Weights

BIT, BIPOLAR, STANDARD = Format.parse("u1/0"), Format.parse("bipolar"), Format.parse("s8/5")

_BLOCK = 1 << 16
_ROUNDED_BITS = 16  # for values that no workable format holds exactly
_HEADROOM = 4  # bits by which weights must be able to outgrow the inputs


def input_format(values: Reals, scale: str, terms: int) -> Format:
    """The format for these inputs, of which up to `terms` are summed. Unscaled ones are held exactly."""
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if low >= 0 and high <= 1 and _fraction(values, 0) == 0:
        return BIT
    if scale == "auto":
        return STANDARD
    if (low, high) == (-1, 1) and (np.abs(values) == 1).all():
        return BIPOLAR
    most = (EXACT_BITS - _HEADROOM - terms.bit_length()) // 2
    whole = max(0, math.frexp(max(-low, high))[1]) + (low < 0)
    if whole > most + _HEADROOM // 2:
        raise InputError(
            f"values as large as {max(-low, high):g} cannot be summed exactly as they are; use --scale auto"
        )
    fraction = _fraction(values, max(0, most - whole))
    if fraction is None:
        fraction = max(0, min(_ROUNDED_BITS, most) - whole)
    bottom, top = round(low * 2**fraction), round(high * 2**fraction)
    return Format(min(code_bits(bottom, top), max(1, whole + fraction)), fraction, bottom < 0)


def holding(spec: CoreSpec, weights: Weights) -> CoreSpec:
    """`spec` with a weight format that holds these real weights: exactly, or else to 16 bits."""
    values = np.concatenate([weights.w[weights.w != 0], weights.bias.ravel()])
    peak = float(np.abs(values).max())
    whole = 1 + math.frexp(peak)[1]
    fraction = _fraction(values, max(0, min(24, 24 - whole)))
    if fraction is None:
        fraction = max(0, min(24, _ROUNDED_BITS - whole))
    least = Format(2) if spec.frozen else spec.weight_format
    fraction = max(fraction, least.fraction)
    if whole + fraction > MAX_BITS:
        raise InputError(f"a weight of {peak:g} needs over {MAX_BITS} bits; scale the weights down")
    bits = signed_bits(round(values.min() * 2**fraction), round(values.max() * 2**fraction))
    return spec.replace(weight_format=Format(max(bits, least.bits), fraction))


def holds(form: Format, values: Reals) -> bool:
    """Whether quantising these values changes none of them."""
    return all(np.array_equal(form.rounded(block), block) for block in _blocks(values))


def wider(spec: CoreSpec) -> CoreSpec | None:
    """`spec` with up to four more weight bits, if the sum can still be exact."""
    form = spec.weight_format
    for bits in range(form.bits + 4, form.bits, -1):
        with contextlib.suppress(InputError):
            return spec.replace(weight_format=Format(bits, form.fraction))
    return None


def stretched(form: Format, low: float, high: float) -> Format:
    """`form` with the whole bits that these values need. Its step stays, and so every code that it had."""
    ends = np.clip([min(low, form.min), max(high, form.max)], -(2.0**MAX_BITS), 2.0**MAX_BITS)
    bottom, top = (round(end / form.step) for end in ends.tolist())
    if form.min_code <= bottom and top <= form.max_code:
        return form
    return Format(code_bits(bottom, top), form.fraction, bottom < 0)


def rounded(weights: Weights, form: Format, gain: float = 1.0) -> tuple[Weights, int]:
    """The nearest weights in `form` to `gain` times these, and how many were clipped."""
    w, bias = form.quantise(weights.w * gain), form.quantise(weights.bias * gain)
    return Weights(form.real(w.codes), form.real(bias.codes), weights.arrays), w.clipped + bias.clipped


def filling_gain(weights: Weights, form: Format) -> float:
    """1 if `form` holds the weights, else the factor that makes them fill it. No factor changes a class."""
    if rounded(weights, form)[0] == weights:
        return 1.0
    return form.max / float(max(np.abs(weights.w).max(), np.abs(weights.bias).max()))


def bits_needed(weights: Weights, form: Format) -> int:
    """The fewest bits that hold these weights in steps of `form`."""
    low, high = min(weights.w.min(), weights.bias.min()), max(weights.w.max(), weights.bias.max())
    return max(2, signed_bits(int(low / form.step), int(high / form.step)))


def _fraction(values: Reals, most: int) -> int | None:
    """The fewest fractional bits that hold every value, if `most` do."""
    seen = 0
    for block in _blocks(values):
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = block * 2.0**most
            codes = scaled.astype(np.int64)
        if (codes != scaled).any():
            return None
        seen |= int(np.bitwise_or.reduce(codes))
    return max(0, most - index_bits(seen & -seen)) if seen else 0


def _blocks(values: Reals) -> Iterator[Reals]:
    """So that a test can stop at the first value that fails it, and needs little memory."""
    flat = values.reshape(-1)
    return (flat[start : start + _BLOCK] for start in range(0, flat.size, _BLOCK))
