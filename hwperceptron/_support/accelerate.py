"""Numba, with a private disk cache that is harmless when it is shared, damaged or read-only."""

import collections
import functools
import hashlib
import threading
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hwperceptron._support.cache import private_folder

Function = Callable[..., Any]

_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True}
_CONFIG_LOCK = threading.Lock()
_LOAD_SECONDS = 0.3  # what importing Numba and loading cached code takes
_interpreted_seconds: dict[Any, float] = collections.defaultdict(float)  # for each piece of machine code
_expected_seconds = 0.0
_stand_ins: dict[Function, Function] = {}


def fastest(loop: Function, first: Function, seconds: float) -> Function:
    """`loop` with the function `first` as its first argument, for a call of `seconds` if interpreted.

    It is interpreted until such calls add up to more than loading Numba takes, and is compiled from then on.
    Arguments of other types need other machine code, so their calls are added up apart.
    Neither function, nor any that they call, may allocate an array.
    """

    def call(*arguments: Any) -> Any:
        global _expected_seconds
        code = loop, first, _array_types(arguments)
        _interpreted_seconds[code] += seconds + _expected_seconds
        _expected_seconds = 0.0
        if _interpreted_seconds[code] <= _LOAD_SECONDS:
            return loop(first, *arguments)
        return _compiled(loop, first)(*arguments)

    return call


def expect(seconds: float) -> None:
    """Say that the next call begins so much work, so that a large job is not begun in the interpreter."""
    global _expected_seconds
    if seconds > _LOAD_SECONDS:
        _expected_seconds = seconds


def _array_types(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """What Numba tells apart in the arrays among these values, and in those of the tuples among them."""
    found: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            found.append((value.dtype, value.flags.c_contiguous, value.flags.writeable))
        elif isinstance(value, tuple):
            found += _array_types(value)
    return tuple(found)


def compiled_as(loop: Function) -> Callable[[Function], Function]:
    """Machine code calls `loop` in place of the decorated function, and may reorder its additions."""

    def note(function: Function) -> Function:
        _stand_ins[function] = loop
        return function

    return note


class _Compiled:
    """Numba converts a scalar to the type that it first saw, so give each scalar always as the same type."""

    def __init__(self, loop: Function, first: Function) -> None:
        functions = dict.fromkeys([*_with_callees(loop), *_with_callees(first)])
        for function in functions:
            _teach_numba(function)
        self._function = types.FunctionType(
            _call.__code__, {"__name__": __name__, "_loop": loop, "_first": first}
        )
        # Numba only notices when this file changes, so the others' code is part of the name in its cache.
        self._function.__qualname__ = _digest(
            [_fingerprint(_stand_ins.get(each, each)) for each in functions]
        )
        self._lock = threading.Lock()
        self._dispatcher: Any = None  # Numba's, which picks machine code by the arguments' types

    def __call__(self, *arguments: Any) -> Any:
        if self._dispatcher is None:
            self._compile(arguments)
        try:
            return self._dispatcher(arguments)
        except TypeError:  # it refuses types that it has not been given
            self._compile(arguments)
        return self._dispatcher(arguments)

    def _compile(self, arguments: tuple[Any, ...]) -> None:
        import numba

        signature = (numba.typeof(arguments),)
        with self._lock:
            dispatcher: Any = self._dispatcher or numba.njit(self._function, **_OPTIONS)
            if signature not in dispatcher.overloads:
                dispatcher.add_overload(_cached(self._function, signature).overloads[signature])
                dispatcher.disable_compile()
            self._dispatcher = dispatcher


_compiled = functools.cache(_Compiled)
_loop: Function
_first: Function


def _call(arguments: tuple[Any, ...]) -> Any:
    """Each `_Compiled` has a copy of this, with globals of its own."""
    return _loop(_first, *arguments)  # noqa: F821


def _with_callees(function: Function) -> Iterator[Function]:
    yield function
    for value in _globals_used(function):
        if isinstance(value, types.FunctionType) and value is not function:
            yield from _with_callees(value)


def _globals_used(function: Function) -> list[Any]:
    return [function.__globals__[name] for name in function.__code__.co_names if name in function.__globals__]


def _fingerprint(function: Function) -> tuple[Any, ...]:
    """All that its machine code depends on, but for the functions that it calls."""
    code, captured = function.__code__, [cell.cell_contents for cell in function.__closure__ or ()]
    values = [getattr(value, "_fields", value) for value in _globals_used(function) + captured]
    return code.co_code, code.co_consts, code.co_names, [value for value in values if not callable(value)]


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


@functools.cache
def _teach_numba(function: Function) -> None:
    """Let machine code call a plain function."""
    import numba.extending

    options: Any = _OPTIONS | {
        "forceinline": True,
        "fastmath": {"reassoc"} if function in _stand_ins else False,
    }
    body = _stand_ins.get(function, function)
    numba.extending.overload(function, jit_options=options, strict=False)(lambda *types: body)


def _cached(function: Function, signature: tuple[Any, ...]) -> Any:
    import numba

    # Numba numbers a function's cache files in order of arrival, so two processes can file different
    # signatures under one number. With a name for each signature they cannot.
    copy = types.FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"loop_{function.__qualname__}_{_digest(signature)}"
    dispatcher: Any = numba.njit(copy, **_OPTIONS)
    try:
        folder = _cache_privately(dispatcher)
        try:
            dispatcher.compile(signature)
        except Exception:  # a damaged entry fails in any way that unpickling can
            dispatcher.recompile()  # which empties the cache
            dispatcher.compile(signature)
        for path in (folder, *folder.iterdir()):  # Numba made them as the umask allows
            path.chmod(0o700 if path.is_dir() else 0o600)
    except (RuntimeError, OSError):  # there is nowhere to write
        dispatcher = numba.njit([signature], **_OPTIONS)(copy)
    return dispatcher


def _cache_privately(dispatcher: Any) -> Path:
    """Keep a function's machine code in our cache, and not beside its source. Return its folder."""
    import numba

    config: Any = numba.config
    ours = private_folder("numba")
    with _CONFIG_LOCK:
        usual, config.CACHE_DIR = config.CACHE_DIR, str(ours)
        try:
            dispatcher.enable_caching()
        finally:
            config.CACHE_DIR = usual
    folder = Path(dispatcher.stats.cache_path)
    if folder.parent != ours:
        raise PermissionError(f"Numba cannot write in {ours}")
    return folder
