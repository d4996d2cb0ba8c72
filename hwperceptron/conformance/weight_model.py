"""What accesses to the weights do to the golden model, and what they should read."""

from typing import Any

import numpy as np

from hwperceptron.conformance.compare import mismatch
from hwperceptron.conformance.responses import ALL_BYTES, Check, check_codes, place
from hwperceptron.golden import GoldenLayer
from hwperceptron.simulation.accesses import Accesses, Records
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import Field
from hwperceptron.spec.registers import RegisterMap
from hwperceptron.values import Flags, Indices


def weight_accesses(window: RegisterMap, layer: GoldenLayer, accesses: Accesses) -> tuple[Flags, Check]:
    """Apply a run of reads or of writes. Return which are good, and the check of their responses."""
    requests, spec, weights = accesses.requests, layer.spec, layer.weights
    meant = accesses.meant if isinstance(accesses.meant, np.ndarray) else None
    cells, good = _decode(window, spec, requests) if meant is None else (meant, np.ones(len(meant), bool))
    bank, unit, index = cells["bank"], cells["unit"], cells["input"]
    w, bias = good & (index >= 0), good & (index < 0)
    writes, expected = requests["writes"][0], np.zeros(len(requests))
    if writes:
        weights.w[bank[w], unit[w], index[w]] = cells["value"][w]
        weights.bias[bank[bias], unit[bias]] = cells["value"][bias]
    else:
        expected[w] = weights.w[bank[w], unit[w], index[w]]
        expected[bias] = weights.bias[bank[bias], unit[bias]]

    def check(responses: Records) -> None:
        check_codes(requests, responses, good)
        values = responses["value"].astype(np.int32) * spec.weight_format.step
        for k in () if writes else np.flatnonzero(values != expected)[:1]:
            what = f"weight {index[k]} of unit {unit[k]}" if w[k] else f"the bias of unit {unit[k]}"
            where = place(requests.item(k), responses.item(k))
            raise mismatch(where, what if good[k] else "RDATA", values[k], expected[k])

    return good, check


def _decode(window: RegisterMap, spec: CoreSpec, requests: Records) -> tuple[dict[str, Any], Flags]:
    """The fields of `WEIGHT_WRITE` for each request, and whether the core should take it."""
    form, addresses = spec.weight_format, requests["address"].astype(np.int64)
    words, codes = addresses & ~3, requests["data"].astype(np.int32)

    def part(field: Field) -> Indices:
        return (addresses & field.mask) >> field.low

    bank, unit, index = (
        part(window.bank),
        part(window.unit),
        part(window.row) * spec.lanes + part(window.lane),
    )
    bias = words == window.bias_address(unit, bank)
    weight = (index < spec.inputs) & (words == window.weight_address(index, unit, bank))
    good = (bank < spec.banks) & (unit < spec.units) & (bias | weight)
    if requests["writes"][0]:
        good &= (requests["strobe"] == ALL_BYTES) & (codes >= form.min_code) & (codes <= form.max_code)
    cells = {"bank": bank, "unit": unit, "input": np.where(bias, -1, index), "value": codes * form.step}
    return cells, good
