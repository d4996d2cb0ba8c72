"""What quantisation does to separability."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hwperceptron.analysis.constraints import Constraints
from hwperceptron.analysis.nearest import nearest_point
from hwperceptron.analysis.separability import decide
from hwperceptron.fixed import MAX_BITS, MAX_FRACTION, Format, signed_bits
from hwperceptron.values import Flags

_EXTRA_FRACTIONS = (0, 1, 2, 3, 4, 6, 8, 12, 16)


def quantised(x: Any, form: Format) -> Any:
    """The real values that a core with this input format sees."""
    if isinstance(x, np.ndarray):
        return form.real(form.quantise(x).codes)
    if form.bipolar:
        return quantised(x.toarray(), form)
    return type(x)((quantised(x.data, form), x.indices, x.indptr), shape=x.shape)


def separating_format(x: Any, lost: Sequence[Flags], form: Format) -> Format | None:
    """An input format, little finer than `form`, that clips nothing and keeps the `lost` units separable."""
    low, high = float(x.min()), float(x.max())
    for extra in _EXTRA_FRACTIONS:
        fraction = min(form.fraction + extra, MAX_FRACTION)
        bits = signed_bits(round(low * 2**fraction), round(high * 2**fraction)) - (low >= 0)
        if bits > MAX_BITS:
            break
        if (finer := Format(max(bits, 1), fraction, low < 0)) != form:
            rows = Constraints.of(quantised(x, finer))
            if all(decide(rows.signed(fires), [nearest_point]).separable for fires in lost):
                return finer
    return None
