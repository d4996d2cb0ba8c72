"""A short digest of a design, by which a host knows what a board holds."""

import dataclasses
import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from hwperceptron.spec import CoreSpec
from hwperceptron.spec.ports import DEFAULT_PORTS
from hwperceptron.spec.uart import FINGERPRINT_BYTES


def fingerprint(*values: Any) -> bytes:
    """A digest of layers, stages, weights and plain values, which is the same on every machine."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(len(piece).to_bytes(8, "little") + piece)
    return digest.digest()[:FINGERPRINT_BYTES]


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, CoreSpec):
        yield from _pieces(value.options() | DEFAULT_PORTS)
    elif dataclasses.is_dataclass(value):
        compared = [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
        yield from _pieces([type(value).__name__, *compared])
    elif isinstance(value, dict):
        yield from _pieces(sorted(value.items()))
    elif isinstance(value, tuple | list):
        for each in (len(value), *value):
            yield from _pieces(each)
    elif value is None or isinstance(value, str):
        yield str(value).encode()
    else:
        yield (np.asarray(value) + 0.0).astype("<f8").tobytes()  # so that 1 is 1.0, and -0.0 is 0.0
