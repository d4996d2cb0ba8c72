"""The parts of a bare core, which give its LUTs and also its area in standard cells."""

import numpy as np

from hwperceptron.design import Layer
from hwperceptron.spec.layout import exemplar_layout

CELL_AREAS = {
    "core": 104.4,
    "learns": 728.8,
    "packet_bits": 41.6,
    "ring_bits": 33.8,
    "update_bits": 0.0,
    "sum_bits": 92.9,
    "winner_bits": 62.0,
    "rival_bits": 20.2,
    "margin_bits": 2.4,
    "initial_bits": 2.8,
}
"""Square micrometres of SKY130 cells for each part. `sim/bare_area.py --fit` prints them."""


def bare_counts(layer: Layer) -> dict[str, float]:
    spec, learns, weights = layer.spec, not layer.spec.frozen, layer.initial_weights
    bits, words = spec.weight_format.bits, (spec.inputs + 1) * spec.units
    codes = spec.weight_format.quantise(np.append(weights.w, weights.bias)).codes.astype(np.int64)
    magnitudes = np.where(codes < 0, ~codes, codes)
    used_bits = 1 + int(magnitudes.max()).bit_length() if codes.any() else 0
    return {
        "core": 1,
        "learns": learns,
        "packet_bits": exemplar_layout(spec).framing.frame_bits,
        "ring_bits": words * bits * learns,
        "update_bits": bits * learns,
        "sum_bits": spec.z_bits,
        "winner_bits": (spec.units - 1) * spec.z_bits,
        "rival_bits": (spec.units - 1) * spec.z_bits * (learns and layer.rule.ranked),
        "margin_bits": spec.units * spec.z_bits * (learns and spec.margin is not None),
        "initial_bits": words * used_bits,
    }


def cell_area(layer: Layer) -> int:
    """Square micrometres of cells, before buffers, a clock tree and wires are added."""
    return round(sum(CELL_AREAS[name] * count for name, count in bare_counts(layer).items()))
