"""The engine that runs compiled code on a block of state."""

import contextlib
import ctypes
import mmap
from collections.abc import Sequence

import numpy as np
import pyrtl

from hwperceptron.engines.base import Forecast, Words
from hwperceptron.engines.jit.executable import executable
from hwperceptron.engines.jit.state_map import HALTED, gather, gather_rows, scatter_rows
from hwperceptron.engines.wiring import check_span, check_value, check_words

_LARGE_BYTES = 1 << 23
_MAX_CYCLES = (1 << 63) - 1


class JitEngine:
    def __init__(self, blocks: Sequence[pyrtl.Block]) -> None:
        self._code = executable(tuple(blocks))
        self._map = self._code.map
        self._urgent = False
        # Fresh pages are aligned and zero, and cost nothing until they are touched.
        try:
            self._state = mmap.mmap(-1, self._map.size, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise MemoryError(f"there is no room for {self._map.size:,} bytes of state") from error
        for place in self._map.memories.values():
            if place.depth * place.stride >= _LARGE_BYTES:
                _prefer_huge_pages(self._state, place.offset, place.depth * place.stride)
        self._state.write(self._map.image)
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._state))
        self._rows = {
            name: np.ndarray((depth, stride), np.uint8, self._state, offset)
            for name, (_, depth, offset, stride, _) in self._map.memories.items()
        }

    def set(self, name: str, value: int) -> None:
        width, _, offset, size, _ = self._map.inputs[name]
        check_value(name, width, value)
        self._state[offset : offset + size] = int(value).to_bytes(size, "little")

    def get(self, name: str) -> int:
        width, _, offset, size, fields = self._map.registers[name]
        kept = int.from_bytes(self._state[offset : offset + size], "little")
        return gather(fields, kept) if fields else kept & (1 << width) - 1

    def write(self, memory: str, start: int, words: Words) -> None:
        place = self._map.memories[memory]
        check_words(memory, place.width, place.depth, start, words)
        self._rows[memory][start : start + len(words)] = scatter_rows(place, words) if place.fields else words

    def read(self, memory: str, start: int, count: int) -> Words:
        place = self._map.memories[memory]
        check_span(memory, place.depth, start, count)
        rows = self._rows[memory][start : start + count]
        return gather_rows(place, rows) if place.fields else rows.copy()

    def view(self, memory: str) -> Words | None:
        return None if self._map.memories[memory].fields else self._rows[memory]

    def expect(self, forecast: Forecast) -> None:
        self._urgent = forecast.urgent
        self._code.expect(self._state, forecast)

    def run(self, cycles: int) -> int:
        code, done = self._code, 0
        while done < cycles:
            done += code.run(self._address, min(cycles - done, _MAX_CYCLES), code.shared_address)
            if code.shared[0] <= 0 and self._urgent:
                code.postpone()
            elif code.shared[0] <= 0:
                code.observe(self._state)
            if self._state[HALTED]:
                break
        return done

    def close(self) -> None:
        """The state goes with the last reference to the engine, so no call can find it unmapped."""


def _prefer_huge_pages(state: mmap.mmap, offset: int, size: int) -> None:
    """Scattered reads of a large memory otherwise spend most of their time translating addresses."""
    if hasattr(mmap, "MADV_HUGEPAGE"):
        with contextlib.suppress(OSError):
            state.madvise(mmap.MADV_HUGEPAGE, offset - offset % mmap.PAGESIZE, size)
