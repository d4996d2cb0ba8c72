"""The machine code for some blocks, shared by all engines that run them, and improved as they do.

The general code handles any state, and is quick to compile. A variant is optimised, and leaves out idle
logic. It is made for a job that is forecast to pay for it, or else from samples of the state once the general
code has run for long enough.
"""

import ctypes
import functools
import hashlib
import importlib
import json
import mmap
import random
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import pyrtl

from hwperceptron._support import cache
from hwperceptron._support.collector import uncollected
from hwperceptron.engines.base import Forecast
from hwperceptron.engines.jit import native
from hwperceptron.engines.jit.netlist import flatten
from hwperceptron.engines.jit.state_map import Place, StateMap
from hwperceptron.engines.wiring import Wiring
from hwperceptron.errors import InputError

SHORT_JOB, LONG_JOB = 400_000, 32_000_000
"""Cycles between which a job gets a variant from its forecast. A longer one can wait for samples."""
WARM_UP = 1 << 20
"""Cycles of general code before the first samples. Each further one waits twice as long."""
LARGE_NETS = 1 << 16
"""All three grow by as much again for each so many nets, which take time to compile but may run as vectors.
"""
MAX_VARIANTS = 8
SNAPSHOTS = 2000
MAX_GAP = 100

_SNAPSHOT_BYTES = 1 << 12  # Control registers come first in the state.
_NEVER = (1 << 63) - 1
_COMPILING = threading.Lock()
_Run = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_void_p)


class Executable:
    @uncollected()
    def __init__(self, blocks: tuple[pyrtl.Block, ...]) -> None:
        if sys.byteorder != "little":
            raise InputError("the jit engine needs a little-endian processor; choose another engine")
        self._netlist = flatten(Wiring(blocks))
        with _COMPILING:
            self._key = cache.digest((*native.host(), _own_source(), self._netlist.digest()))
            entry = cache.cached("jit", [self._key], self._compile)
            header, _, code = entry.partition(b"\n")
            self._libraries = [native.Library(code)]
        size, image, *tables = json.loads(header)
        inputs, registers, memories = ({name: Place(*place) for name, place in t.items()} for t in tables)
        self.map = StateMap(size, bytes.fromhex(image), inputs, registers, memories)
        self.run = _Run(self._libraries[0].address("run"))
        """Releases the GIL. It stops early at `halt`, and when `observe` is due."""
        self._size_factor = 1 + len(self._netlist.nets) // LARGE_NETS
        self._warm_up = WARM_UP * self._size_factor
        self.shared = (ctypes.c_int64 * (MAX_VARIANTS + 2))(self._warm_up)
        """Cycles of general code until `observe` is due, then the variants' addresses."""
        self.shared_address = ctypes.addressof(self.shared)
        self._snapshots: list[bytes] = []
        self._gaps = random.Random(0)
        self._awaits_forecast = True

    @property
    def variants(self) -> int:
        return len(self._libraries) - 1

    def expect(self, state: mmap.mmap, forecast: Forecast) -> None:
        """Prepare for the first job that is not short, or once short ones have added up.

        If later jobs differ, samples will bring variants for them.
        """
        cycles = forecast.cycles // self._size_factor
        if forecast.urgent or (cycles < SHORT_JOB and self.shared[0] > self._warm_up // 2):
            return
        with _COMPILING:
            if self._awaits_forecast and not self.variants and cycles < LONG_JOB:
                snapshot = state[:_SNAPSHOT_BYTES]
                basis = snapshot + repr(forecast[1:]).encode()
                self._add_variant(
                    basis, lambda: _compiler().forecast_variant(self._netlist, snapshot, forecast)
                )
            self._awaits_forecast = False

    def postpone(self) -> None:
        """In place of `observe`, which may stop to compile."""
        self.shared[0] = self._warm_up

    def observe(self, state: mmap.mmap) -> None:
        with _COMPILING:
            if self.shared[0] > 0:
                return
            self._snapshots.append(state[:_SNAPSHOT_BYTES])
            if len(self._snapshots) < SNAPSHOTS:
                # Uneven gaps, so that no phase of a periodic design is missed.
                self.shared[0] = self._gaps.randint(1, MAX_GAP)
                return
            snapshots, self._snapshots = self._snapshots, []
            self._add_variant(
                b"".join(snapshots), lambda: _compiler().sampled_variant(self._netlist, snapshots)
            )

    @uncollected()
    def _add_variant(self, basis: bytes, assembly: Callable[[], str]) -> None:
        # Keyed by its basis too: one tuned to another job would be right, but might stay slow for good.
        key = self._key, hashlib.sha256(basis).hexdigest()
        code = cache.cached("jit-variants", key, lambda: native.object_code(assembly()))
        self._libraries.append(native.Library(code))
        self.shared[self.variants] = self._libraries[-1].address("cycles")
        self.shared[0] = self._warm_up << self.variants if self.variants < MAX_VARIANTS else _NEVER

    def _compile(self) -> bytes:
        text, state = _compiler().general(self._netlist)
        header = [state.size, state.image.hex(), *state[2:]]
        return json.dumps(header).encode() + b"\n" + native.object_code(text, quick=True)


executable = functools.lru_cache(maxsize=32)(Executable)


def _compiler() -> ModuleType:
    """Imported only if the cache lacks something."""
    return importlib.import_module("hwperceptron.engines.jit.compiler")


@functools.cache
def _own_source() -> str:
    return cache.digest(path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].rglob("*.py")))
