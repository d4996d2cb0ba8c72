"""Numba, with a disk cache that is harmless when it is shared, damaged or read-only."""

import hashlib
import types
from collections.abc import Callable
from typing import Any

import numpy as np

_compiled: dict[tuple[Any, ...], Callable[..., Any]] = {}


def compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """`function` as machine code for arguments of these types. It must allocate no arrays."""
    kinds = (
        (a.dtype, a.flags.writeable, a.flags.c_contiguous) if isinstance(a, np.ndarray) else type(a)
        for a in arguments
    )
    key = (function, *kinds)
    if key not in _compiled:
        _compiled[key] = _compile(function, arguments)
    return _compiled[key]


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    import numba

    signature = tuple(map(numba.typeof, arguments))
    # Numba numbers a function's cache files in order of arrival, so two processes can file different
    # signatures under one number. With a name for each signature they cannot.
    copy = types.FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ += "_" + hashlib.sha256(repr(signature).encode()).hexdigest()[:12]
    options: dict[str, Any] = {"nogil": True, "_nrt": False}
    dispatcher: Any = numba.njit(copy, **options)
    try:
        dispatcher.enable_caching()
        try:
            dispatcher.compile(signature)
        except Exception:  # a damaged entry fails in any way that unpickling can
            dispatcher.recompile()  # which empties the cache
            dispatcher.compile(signature)
    except (RuntimeError, OSError):  # there is nowhere to write
        dispatcher = numba.njit(copy, **options)
    return dispatcher
