"""NAME.h: a driver in one header, for C99 and C++."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwperceptron.design import Design
from hwperceptron.export import describe
from hwperceptron.export.buses import EXPORTS
from hwperceptron.export.columns import bank_names, columns
from hwperceptron.export.render import pieces
from hwperceptron.export.spelling import spelling
from hwperceptron.model import Model
from hwperceptron.spec import uart
from hwperceptron.spec.arrays import Role
from hwperceptron.spec.layout import exemplar_layout, result_layout, weight_layout
from hwperceptron.spec.mailbox import MAILBOX_BUSES, SLOTS, Mailbox
from hwperceptron.spec.registers import WORD_BITS
from hwperceptron.spec.scaling import GAINS, OFFSETS

_BLOCK = 1 << 16  # weights worked on at a time, as there may be millions
_FLOAT_BITS = 22  # of a code that a 32-bit float rounds to exactly
# Formats for a line of 0 to 4 stores. One `%` on a whole block is far quicker than a loop in the template.
_LINES = [f"       {' {0x%02Xu, 0x%02Xu},' * count}\n" for count in range(5)]


def c_header(design: Design, name: str, model: Model | None = None) -> Iterator[str]:
    """The design may be the model's own, or the blank one into which the driver loads it."""
    summary = describe.summary(design)
    design = model.design if model else design
    spec, weights, inlet, outlet = design.spec, design.layer.weights, design.inlet, design.outlet
    encoder = model.host_encoder if model else None
    rules = list(columns(encoder, plain=False)) if encoder else []
    scaled = encoder is not None and bool(encoder.offset.any() or (encoder.scale != 1).any())
    arrays = design.registers.arrays if design.registers else ()
    return pieces(
        "driver.h",
        n=name,
        N=name.upper(),
        spec=spec,
        inlet=inlet,
        outlet=outlet,
        network=design.is_network,
        encoder=encoder,
        nan=f"{name.upper()}_MISSING",
        scaler=_scaler(design) if spec.raw_format else None,
        model_arrays=[array for array in arrays if array.role is Role.MODEL],
        hidden=describe.hidden_fingerprint(design),
        model=model,
        summary=summary,
        packet=exemplar_layout(inlet),
        result=result_layout(outlet),
        map=None if spec.bare else design.registers,
        weight=weight_layout(spec),
        bus_driver=EXPORTS[spec.bus].driver,
        mailbox=Mailbox.above(design.registers) if spec.bus in MAILBOX_BUSES else None,
        uart=uart,
        identity=design.identity,
        slots=SLOTS,
        most_words=design.capacity * result_layout(outlet).framing.beats,
        longest_wait=design.sizes.longest_wait,
        classifies=design.classifies,
        word_bits=WORD_BITS,
        startup=design.layer.timing.startup,
        columns=rules,
        spelling=spelling(rules),
        needs_double=scaled or max(inlet.input_format.bits, spec.weight_format.bits) > _FLOAT_BITS,
        unclipped=model is not None and model.origin.unclipped,
        keeps_zeros=encoder is None or not encoder.offset.any(),
        banks=bank_names(model.bank if model else None),
        stores=_stores(design) if weights and (weights.any() or design.gated) else None,
    )


def _scaler(design: Design) -> dict[str, Any]:
    """The codes that the core's scaler has after reset, and what it does with them."""
    forms = {array.name: array.form for array in design.arrays}
    offsets, gains = (
        forms[name].quantise(design.weights.arrays[name]).codes.tolist() for name in (OFFSETS, GAINS)
    )
    form = design.without_scaler.inlet.input_format
    spare = forms[OFFSETS].fraction + forms[GAINS].fraction - form.fraction
    return {"pairs": list(zip(offsets, gains, strict=True)), "form": form, "spare": spare}


def _stores(design: Design) -> Iterator[str]:
    """Blocks of lines with the address and the word of each value that a clear does not set, four a line."""
    spec, weights, window, parts = design.spec, design.weights, design.registers, []
    assert window is not None
    for name, values in weights.arrays.items():
        array = window.array(name)
        parts.append(
            np.stack([array.addresses, array.form.quantise(values).codes.ravel()], axis=1).astype(np.uint32)
        )
    for address, values in ((window.bias_address, weights.bias), (window.weight_address, weights.w)):
        for flat in np.array_split(np.flatnonzero(values), 1 + values.size // _BLOCK):
            at = np.unravel_index(flat, values.shape)
            codes = spec.weight_format.quantise(values[at]).codes
            parts.append(np.stack([address(*at[::-1]), codes], axis=1).astype(np.uint32))
    pairs = np.concatenate(parts)
    for block in range(0, len(pairs), _BLOCK):
        words = pairs[block : block + _BLOCK].ravel().tolist()
        lines = [min(4, len(words) // 2 - first) for first in range(0, len(words) // 2, 4)]
        yield "".join([_LINES[count] for count in lines]) % tuple(words)
