"""How `Weights` lie in the weight stores, in both directions."""

import functools
from collections.abc import Callable

import numpy as np

from hwperceptron.hardware.core.weight_store import BIAS, WEIGHT, address_bits
from hwperceptron.packets import Bytes, from_bytes
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes
from hwperceptron.values import Weights


def to_rows(spec: CoreSpec, weights: Weights, bias_row: bool = False) -> dict[str, Codes]:
    """Each store's codes by address, lane and unit. With `bias_row`, each bank's last row has its biases."""
    bits, form, width = address_bits(spec), spec.weight_format, spec.pass_units

    def rows(name: str, lanes: int, values: np.ndarray) -> Codes:
        codes = np.zeros((1 << bits[name], lanes, width), form.dtype)
        for number in range(spec.passes):
            group = form.quantise(values[:, number * width :][:, :width]).codes.transpose(0, 2, 1)
            _by_pass(spec, codes)[: spec.banks, number, : group.shape[1], : group.shape[2]] = group
        return codes

    w, bias = rows(WEIGHT, spec.lanes, weights.w), rows(BIAS, 1, weights.bias[:, :, None])
    if bias_row:
        _by_pass(spec, w)[:, :, -spec.lanes] = _by_pass(spec, bias)[:, :, 0]
    return {WEIGHT: w, BIAS: bias}


def from_rows(spec: CoreSpec, rows: np.ndarray) -> np.ndarray:
    """A store's values by bank, unit and input, from those by address, lane and unit."""
    used = _by_pass(spec, rows)[: spec.banks, : spec.passes, : spec.inputs].transpose(0, 1, 3, 2)
    return used.reshape(spec.banks, spec.passes * spec.pass_units, -1)[:, : spec.units]


def _by_pass(spec: CoreSpec, rows: np.ndarray) -> np.ndarray:
    """A view by bank, pass, input and unit."""
    return rows.reshape(1 << spec.bank_bits, 1 << spec.pass_bits, -1, spec.pass_units)


@functools.lru_cache(maxsize=8)
def _register_names(store: str, lanes: int, units: int) -> list[str]:
    return [f"{store}_{lane}_{unit}" for lane in range(lanes) for unit in range(units)]


def stored_weights(
    spec: CoreSpec, get: Callable[[str], int], read: Callable[[str, int, int], Bytes]
) -> Weights:
    """The weights that a simulated core holds, given ways to look at its registers and memories."""
    bits, form = address_bits(spec), spec.weight_format

    def stored(name: str, lanes: int) -> np.ndarray:
        if bits[name]:
            codes = from_bytes(read(f"{name}_ram", 0, 1 << bits[name]), form.bits, lanes * spec.pass_units)
        else:
            raw = np.array([*map(get, _register_names(name, lanes, spec.pass_units))])
            codes = np.where(raw > form.max_code, raw - (1 << form.bits), raw)
        values: np.ndarray = np.multiply(from_rows(spec, codes), form.step, order="C")
        return values

    return Weights(stored(WEIGHT, spec.lanes), stored(BIAS, 1)[:, :, 0])
