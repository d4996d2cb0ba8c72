"""The reference engine: PyRTL's own simulator."""

from collections.abc import Sequence

import pyrtl

from hwperceptron.engines.base import HALT, Words
from hwperceptron.engines.wiring import Wiring, check_span, check_value, check_words, from_words, to_words


class PyrtlEngine:
    def __init__(self, blocks: Sequence[pyrtl.Block]) -> None:
        self._wiring = Wiring(blocks)
        self._block = self._wiring.merged()
        self._simulation = pyrtl.Simulation(tracer=None, block=self._block)  # type: ignore[arg-type]
        self._inputs = dict.fromkeys(self._wiring.inputs, 0)

    def set(self, name: str, value: int) -> None:
        check_value(name, len(self._wiring.inputs[name]), value)
        self._inputs[name] = int(value)

    def get(self, name: str) -> int:
        # `inspect` would give the value from before the last clock edge.
        return int(self._simulation.regvalue[self._block.wirevector_by_name[name]])

    def write(self, memory: str, start: int, words: Words) -> None:
        shape = self._wiring.memories[memory]
        check_words(memory, shape.bitwidth, 1 << shape.addrwidth, start, words)
        self._contents(memory).update(enumerate(from_words(words), start))

    def read(self, memory: str, start: int, count: int) -> Words:
        shape, contents = self._wiring.memories[memory], self._contents(memory)
        check_span(memory, 1 << shape.addrwidth, start, count)
        return to_words((contents.get(address, 0) for address in range(start, start + count)), shape.bitwidth)

    def run(self, cycles: int) -> int:
        for done in range(cycles):
            self._simulation.step(self._inputs)
            if self._wiring.halt is not None and self._simulation.inspect(HALT):
                return done + 1
        return max(cycles, 0)

    def close(self) -> None:
        pass

    def _contents(self, memory: str) -> dict[int, int]:
        contents: dict[int, int] = self._simulation.memvalue.setdefault(
            self._block.memblock_by_name[memory].id, {}
        )
        return contents
