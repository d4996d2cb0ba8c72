"""The two ways a job can fail: the user's input is at fault, or the hardware is."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad data, options or files, or a missing tool. The message names the cause and the remedy."""


class MismatchError(Exception):
    """The hardware did not do what the golden model or the bus protocol demands."""


class HangError(MismatchError):
    """The hardware owes an answer and has stopped moving."""


def install_hint(extra: str) -> str:
    """How to get an optional part of the package."""
    return f'install it with: pip install ".[{extra}]" (in a clone of hwperceptron)'


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"this needs the package {module}; {install_hint(extra)}") from None
