"""The engine that runs compiled code on a block of state."""

import ctypes
import functools
import json
import mmap
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyrtl

from hwperceptron.engines import cache
from hwperceptron.engines.base import Words
from hwperceptron.engines.jit import native
from hwperceptron.engines.jit.netlist import Netlist, flatten
from hwperceptron.engines.jit.program import Place, StateMap, gather, spread
from hwperceptron.engines.wiring import Wiring, check_span, check_value, check_words, from_words, to_words
from hwperceptron.errors import InputError

_MAX_CYCLES = (1 << 63) - 1
_COMPILING = threading.Lock()


class JitEngine:
    def __init__(self, blocks: Sequence[pyrtl.Block]) -> None:
        self._function, self._map = _program(tuple(blocks))
        # Fresh pages are aligned and zero, and cost nothing until they are touched.
        self._state = mmap.mmap(-1, self._map.size, access=mmap.ACCESS_COPY)
        self._state.write(self._map.image)
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._state))
        self._rows: dict[str, Words] = {}

    def set(self, name: str, value: int) -> None:
        width, _, offset, size, _ = self._map.inputs[name]
        check_value(name, width, value)
        self._state[offset : offset + size] = int(value).to_bytes(size, "little")

    def get(self, name: str) -> int:
        place = self._map.registers[name]
        return gather(place, self._state[place.offset : place.offset + place.stride])

    def write(self, memory: str, start: int, words: Words) -> None:
        place = self._map.memories[memory]
        check_words(memory, place.width, place.depth, start, words)
        if place.fields:
            data = b"".join(spread(place, word) for word in from_words(words))
            words = np.frombuffer(data, np.uint8).reshape(-1, place.stride)
        self._view(memory)[start : start + len(words)] = words

    def read(self, memory: str, start: int, count: int) -> Words:
        place = self._map.memories[memory]
        check_span(memory, place.depth, start, count)
        rows = self._view(memory)[start : start + count]
        if place.fields:
            return to_words((gather(place, row.tobytes()) for row in rows), place.width)
        return rows.copy()

    def run(self, cycles: int) -> int:
        return self._function(self._address, min(cycles, _MAX_CYCLES)) if cycles > 0 else 0

    def close(self) -> None:
        """The state goes with the last reference to the engine, so no call can find it unmapped."""

    def _view(self, memory: str) -> Words:
        if memory not in self._rows:
            _, depth, offset, stride, _ = self._map.memories[memory]
            self._rows[memory] = np.ndarray((depth, stride), np.uint8, self._state, offset)
        return self._rows[memory]


@functools.lru_cache(maxsize=32)
def _program(blocks: tuple[pyrtl.Block, ...]) -> tuple[Callable[[int, int], int], StateMap]:
    if sys.byteorder != "little":
        raise InputError("the jit engine needs a little-endian processor; choose another engine")
    netlist = flatten(Wiring(blocks))
    with _COMPILING:
        key = (*native.host(), _own_source(), repr(netlist))
        header, _, code = cache.cached("jit", key, lambda: _compile(netlist)).partition(b"\n")
        function = native.load(code)
    size, image, *tables = json.loads(header)
    inputs, registers, memories = ({name: Place(*place) for name, place in table.items()} for table in tables)
    return function, StateMap(size, bytes.fromhex(image), inputs, registers, memories)


def _compile(netlist: Netlist) -> bytes:
    from hwperceptron.engines.jit.compiler import translate

    text, state = translate(netlist)
    return json.dumps([state.size, state.image.hex(), *state[2:]]).encode() + b"\n" + native.object_code(text)


@functools.cache
def _own_source() -> str:
    return cache.digest(path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].rglob("*.py")))
