"""The words that a driver reads from a chip, as `Weights`."""

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.spec.arrays import Role
from hwperceptron.values import Weights


def from_words(design: Design, words: ArrayLike) -> Weights:
    """In the order of the C driver's `read_model`: each unit's weights and bias, and then the arrays."""
    spec, arrays = design.spec, [array for array in design.arrays if array.role is Role.MODEL]
    sizes = [spec.banks * spec.units * (spec.inputs + 1), *(len(array.addresses) for array in arrays)]
    given = np.asarray(words)
    if given.dtype.kind not in "iu" or given.shape != (sum(sizes),):
        raise InputError(
            f"give the {sum(sizes):,} whole numbers that the driver's read_model gives, or Weights"
        )
    first, *others = np.split(given.astype(np.uint32), np.cumsum(sizes)[:-1])
    units = spec.weight_format.real(first.astype(np.int32)).reshape(spec.banks, spec.units, -1)
    held = {
        array.name: array.real(part).reshape(array.shape) for array, part in zip(arrays, others, strict=True)
    }
    return Weights(units[..., :-1], units[..., -1], held)
