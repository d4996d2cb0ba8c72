"""Engines run PyRTL netlists. They know nothing of perceptrons, and each is imported only when it is used."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from hwperceptron.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pyrtl

    from hwperceptron.engines.base import Engine

__all__ = ["ENGINES", "link", "start"]

_CLASSES = {
    "jit": ("jit.engine", "JitEngine"),
    "pyrtl": ("reference", "PyrtlEngine"),
    "icarus": ("icarus", "IcarusEngine"),
    "verilator": ("verilator", "VerilatorEngine"),
    "ghdl": ("ghdl", "GhdlEngine"),
}

ENGINES = tuple(_CLASSES)


def start(name: str, blocks: Sequence[pyrtl.Block]) -> Engine:
    """A fresh engine running `blocks`, which must not change afterwards."""
    from hwperceptron.engines.rom_check import start_checked

    if name not in _CLASSES:
        raise InputError(f"there is no engine called {name!r}; choose one of {', '.join(ENGINES)}")
    module, cls = _CLASSES[name]
    return start_checked(blocks, getattr(importlib.import_module(f"{__name__}.{module}"), cls))


def link(blocks: Sequence[pyrtl.Block]) -> pyrtl.Block:
    """A new block that holds a copy of each of `blocks`, wired together by name."""
    from hwperceptron.engines.merge import merged
    from hwperceptron.engines.wiring import Wiring

    return merged(Wiring(blocks))
