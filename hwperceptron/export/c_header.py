"""NAME.h: a driver in one header, for C99 and C++."""

import numpy as np

from hwperceptron.export import describe
from hwperceptron.export.columns import bank_names, columns
from hwperceptron.export.render import render
from hwperceptron.export.tables import startup_cycles
from hwperceptron.layout import exemplar_layout, result_layout
from hwperceptron.model import Model
from hwperceptron.registers import WORD_BITS, register_map
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import ALONE
from hwperceptron.values import Weights


def c_header(spec: CoreSpec, name: str, model: Model | None = None) -> str:
    weights, topology = (model.weights, model.topology) if model else (None, ALONE)
    inlet, outlet = topology.inlet(spec), topology.outlet(spec)
    return render(
        "driver.h",
        n=name,
        N=name.upper(),
        spec=spec,
        inlet=inlet,
        outlet=outlet,
        network=topology != ALONE,
        model=model,
        summary=describe.summary(spec, weights, topology),
        packet=exemplar_layout(inlet),
        result=result_layout(outlet),
        map=register_map(spec),
        word_bits=WORD_BITS,
        startup=startup_cycles(spec),
        columns=list(columns(model.encoder, plain=False)) if model else [],
        keeps_zeros=model is None or not model.encoder.offset.any(),
        banks=bank_names(model.bank if model else None),
        stores=[] if weights is None or spec.frozen else _stores(spec, weights),
    )


def _stores(spec: CoreSpec, weights: Weights) -> list[tuple[int, int]]:
    """The address and the word of each weight and bias that is not zero."""
    window, w, bias = register_map(spec), np.nonzero(weights.w), np.nonzero(weights.bias)
    addresses = np.concatenate([window.bias_address(*bias[::-1]), window.weight_address(*w[::-1])])
    codes = spec.weight_format.quantise(np.concatenate([weights.bias[bias], weights.w[w]])).codes
    return list(zip(addresses.tolist(), codes.astype(np.uint32).tolist(), strict=True))
