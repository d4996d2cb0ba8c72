"""The scalings of the last few small tables. A sweep fits the same rows again and again."""

import dataclasses
import hashlib
import threading
from collections.abc import Hashable

from hwperceptron.data import Classes, Encoder, Table

_MOST_CELLS = 1 << 18  # beyond which learning takes far longer than scaling
_MOST_KEPT = 16  # enough for the folds of a cross-validation
_kept: dict[Hashable, Encoder] = {}
_lock = threading.Lock()


def key(table: Table, classes: Classes, keep_zeros: bool) -> Hashable:
    """All that the scaling of a small table of numbers depends on. None for any other table."""
    if table.sparse or table.words or table.doubt or table.labels is None or table.values.size > _MOST_CELLS:
        return None
    digest = hashlib.sha256(table.values.tobytes())
    digest.update(classes.indices(table.labels).tobytes())
    return digest.digest(), table.values.shape, table.values.dtype, keep_zeros


def recall(key: Hashable, table: Table) -> Encoder | None:
    known = _kept.get(key)
    return known and dataclasses.replace(_copy(known), layout=table.layout)


def keep(key: Hashable, encoder: Encoder) -> None:
    if key is not None:
        with _lock:
            _kept[key] = _copy(encoder)
            if len(_kept) > _MOST_KEPT:
                del _kept[next(iter(_kept))]


def _copy(encoder: Encoder) -> Encoder:
    arrays = {name: getattr(encoder, name).copy() for name in ("offset", "scale", "fill")}
    return dataclasses.replace(encoder, **arrays)
