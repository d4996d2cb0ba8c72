"""What accesses to the stages' register arrays do to the golden model, and what they should read."""

from collections.abc import Mapping, Sequence

import numpy as np

from hwperceptron.conformance.compare import mismatch
from hwperceptron.conformance.responses import ALL_BYTES, WORD, Check, check_codes, place
from hwperceptron.golden import GoldenLayer
from hwperceptron.simulation.accesses import Accesses, Records
from hwperceptron.spec.arrays import RegisterArray, Role
from hwperceptron.spec.formats import Reals
from hwperceptron.spec.registers import RegisterMap
from hwperceptron.values import Flags, Indices


def array_accesses(window: RegisterMap, layer: GoldenLayer, accesses: Accesses) -> tuple[Flags, Check]:
    """Apply a run of reads or of writes. Return which are good, and the check of their responses."""
    requests = accesses.requests
    good, expected = _apply(window.arrays, layer.arrays, accesses)

    def check(responses: Records) -> None:
        check_codes(requests, responses, good)
        wrong = ~requests["writes"] & ~np.isnan(expected) & (responses["value"] != expected % (WORD + 1))
        for k in np.flatnonzero(wrong)[:1]:
            address = requests["address"][k]
            name = next((each.name for each in window.arrays if each.address <= address < each.end), "RDATA")
            where = place(requests.item(k), responses.item(k))
            raise mismatch(where, name, responses["value"][k], int(expected[k]) & WORD)

    return good, check


def _apply(
    arrays: Sequence[RegisterArray], golden: Mapping[str, Reals], accesses: Accesses
) -> tuple[Flags, Reals]:
    """Which accesses are good, and each read's code; NaN if any will do."""
    requests, meant = accesses.requests, accesses.meant
    good, codes = np.zeros(len(requests), bool), np.zeros(len(requests))
    for number, array in enumerate(arrays):
        values = golden[array.name].reshape(-1)
        if isinstance(meant, np.ndarray):  # the driver's writes
            own = meant["array"] == number
            values[meant["element"][own]] = meant["value"][own]
            good |= own
            continue
        own = np.flatnonzero((array.address <= requests["address"]) & (requests["address"] < array.end))
        exists, element = _elements(array, requests["address"][own].astype(np.int64))
        own, element = own[exists], element[exists]
        if not requests["writes"][0]:
            good[own], codes[own] = True, values[element] / array.form.step
        elif array.role is not Role.VIEW:
            given = array.real(requests["data"][own])
            fits = (array.form.min <= given) & (given <= array.max_code * array.form.step)
            fits &= requests["strobe"][own] == ALL_BYTES
            good[own], values[element[fits]] = fits, given[fits]
    return good, codes


def _elements(array: RegisterArray, addresses: Indices) -> tuple[Flags, Indices]:
    """Whether each address within its span is an element's, and which."""
    exists, element = np.ones(len(addresses), bool), np.zeros(len(addresses), np.int64)
    for axis, fields in zip(array.axes, array.fields, strict=True):
        row, lane = ((addresses & field.mask) >> field.low for field in fields)
        index = row * axis.lanes + lane
        exists &= (lane < axis.lanes) & (index < axis.size)
        element = element * axis.size + index
    return exists, element
