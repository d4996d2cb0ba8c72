"""A model whose core scales its own inputs: the encoder's scaling, and the scaler's offsets and gains.

The two always say the same. The encoder's rows serve for analysis and pictures, and the core gets them as raw
codes.
"""

import dataclasses

import numpy as np

from hwperceptron.data import Encoder, Matrix
from hwperceptron.errors import InputError
from hwperceptron.spec.formats import Format, Reals
from hwperceptron.spec.scaling import GAINS, OFFSETS, gain_format
from hwperceptron.values import Weights, stored_values

_ROUGH = 0.1  # the share by which rounding may change a gain that weights were learnt with


def matched(raw: Format, weights: Weights, encoder: Encoder) -> tuple[Weights, Encoder]:
    """The scaler's values are the weights' if they have any, or else the nearest to the encoder's."""
    if OFFSETS not in weights.arrays:
        weights = weights.with_arrays(weights.arrays | _nearest(raw, encoder, strict=weights.any()))
    offsets, gains = weights.arrays[OFFSETS], weights.arrays.get(GAINS, np.zeros(0))
    if offsets.shape != encoder.offset.shape or gains.shape != offsets.shape or not gains.all():
        raise InputError("a model's scaler has an offset and a gain above 0 for each input; give those")
    if encoder.sparse and offsets.any():
        raise InputError("a model for events keeps zeros zero; give its scaler offsets of 0")
    if np.array_equal(encoder.offset, offsets) and np.array_equal(encoder.scale, 1 / gains):
        return weights, encoder
    return weights, dataclasses.replace(encoder, offset=offsets.copy(), scale=1 / gains)


def without_scaler(weights: Weights) -> Weights:
    return weights.with_arrays(
        {name: each for name, each in weights.arrays.items() if name not in (OFFSETS, GAINS)}
    )


def raw_values(x: Matrix, encoder: Encoder) -> Matrix:
    """The values that the encoder scaled into `x`, to within a rounding error."""
    if isinstance(x, np.ndarray):
        return x * encoder.scale + encoder.offset
    raw = x.copy()
    raw.data = x.data * encoder.scale[x.indices]
    return raw


def scaled_values(raw: Matrix, encoder: Encoder) -> Matrix:
    """The inverse of `raw_values`."""
    if isinstance(raw, np.ndarray):
        return (raw - encoder.offset) / encoder.scale
    x = raw.copy()
    x.data = raw.data / encoder.scale[raw.indices]
    return x


def check_codes(raw: Format, x: Matrix, encoder: Encoder) -> None:
    """Refuse rows whose numbers, which the encoder scaled into `x`, are no codes in `raw`."""
    values = raw_values(x, encoder)
    numbers = stored_values(values)
    wrong = np.abs(raw.rounded(numbers) - numbers) > raw.step / 1000
    if wrong.any():
        first = int(wrong.argmax())
        index = first % encoder.inputs if isinstance(values, np.ndarray) else int(values.indices[first])
        raise InputError(
            f"{encoder.input(index).name} has {numbers.flat[first]:.10g}, which is no code in {raw} "
            f"({raw.min:.10g} to {raw.max:.10g} in steps of {raw.step:g}); convert the columns to such "
            "codes, use a --raw-format that holds them, or leave that out"
        )


def _nearest(raw: Format, encoder: Encoder, strict: bool) -> dict[str, Reals]:
    """With `strict`, a scaling that the scaler cannot follow closely is refused."""
    form = gain_format(raw)
    offsets = raw.rounded(encoder.offset)
    gains = form.real(np.maximum(form.quantise(1 / encoder.scale).codes, 1))
    errors = np.maximum(np.abs(gains * encoder.scale - 1), np.abs(offsets - encoder.offset) * gains / 10)
    if strict and errors.max() > _ROUGH:
        raise InputError(
            f"{encoder.input(int(errors.argmax())).name} was not trained on codes in {raw}; "
            "train on such codes with --raw-format, or leave it out"
        )
    return {OFFSETS: offsets, GAINS: gains}
