"""Checking what the AXI4-Lite port answers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hwperceptron.conformance.compare import at_cycle, mismatch
from hwperceptron.simulation.accesses import Records
from hwperceptron.simulation.bench import RESPONSE
from hwperceptron.spec.registers import OKAY, SLVERR, WORD_BITS
from hwperceptron.values import Flags

WORD = (1 << WORD_BITS) - 1
ALL_BYTES = 15  # as a write strobe

Record = tuple[Any, ...]
"""One request or response."""
CYCLE, VALUE, CODE, BUSY = map(list(RESPONSE.fields or ()).index, ("cycle", "value", "code", "busy"))

Check = Callable[[Records], None]
"""Raises unless the responses are right."""


def check_codes(requests: Records, responses: Records, good: Flags) -> None:
    for k in np.flatnonzero(responses["code"] != np.where(good, OKAY, SLVERR))[:1]:
        check_code(requests.item(k), responses.item(k), good[k])


def check_code(request: Record, response: Record, good: bool) -> None:
    if response[CODE] != (expected := OKAY if good else SLVERR):
        raise mismatch(place(request, response), "the response", response[CODE], expected)


def place(request: Record, response: Record) -> str:
    address, _, writes, *_ = request
    return f"host {'write' if writes else 'read'} of {address:#x}{at_cycle(response[CYCLE])}"
