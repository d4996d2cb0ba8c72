"""The reference engine: PyRTL's own simulator."""

from collections.abc import Sequence
from typing import Any

import pyrtl

from hwperceptron.engines.base import HALT, Forecast, Words
from hwperceptron.engines.merge import merged
from hwperceptron.engines.wiring import Wiring, check_span, check_value, check_words
from hwperceptron.engines.words import from_words, to_words


class PyrtlEngine:
    def __init__(self, blocks: Sequence[pyrtl.Block]) -> None:
        self._wiring = Wiring(blocks)
        self._block = merged(self._wiring)
        self._simulation = _simulation(self._block)
        self._inputs = dict.fromkeys(self._wiring.inputs, 0)

    def set(self, name: str, value: int) -> None:
        check_value(name, len(self._wiring.inputs[name]), value)
        self._inputs[name] = int(value)

    def get(self, name: str) -> int:
        # `inspect` would give the value from before the last clock edge.
        if isinstance(self._simulation, pyrtl.FastSimulation):
            return int(self._simulation.regs[name])
        return int(self._simulation.regvalue[self._block.wirevector_by_name[name]])

    def write(self, memory: str, start: int, words: Words) -> None:
        shape = self._wiring.memories[memory]
        check_words(memory, shape.bitwidth, 1 << shape.addrwidth, start, words)
        self._contents(memory).update(enumerate(from_words(words), start))

    def read(self, memory: str, start: int, count: int) -> Words:
        shape, contents = self._wiring.memories[memory], self._contents(memory)
        check_span(memory, 1 << shape.addrwidth, start, count)
        return to_words((contents.get(address, 0) for address in range(start, start + count)), shape.bitwidth)

    def view(self, memory: str) -> None:
        """Its words are Python's integers."""

    def expect(self, forecast: Forecast) -> None:
        """Its speed does not depend on what comes."""

    def run(self, cycles: int) -> int:
        for done in range(cycles):
            self._simulation.step(self._inputs)
            if self._wiring.halt is not None and self._simulation.inspect(HALT):
                return done + 1
        return max(cycles, 0)

    def close(self) -> None:
        """It holds nothing outside Python."""

    def _contents(self, memory: str) -> dict[int, int]:
        contents: dict[int, int] = self._simulation.inspect_mem(self._block.memblock_by_name[memory])
        return contents


def _simulation(block: pyrtl.Block) -> Any:
    """`FastSimulation`, which turns the netlist into Python source, or else the far slower interpreter."""
    for wire in list(block.wirevector_set):
        if not isinstance(wire, pyrtl.Input | pyrtl.Output | pyrtl.Register):
            wire.name = f"wire {wire.name}"  # not a Python name, so it hides no variable of that source
    rams = [memory for memory in block.memblock_by_name.values() if not isinstance(memory, pyrtl.RomBlock)]
    options: Any = {"tracer": None, "block": block, "memory_value_map": {ram: {} for ram in rams}}
    try:
        return pyrtl.FastSimulation(**options)
    except (RecursionError, ValueError, SyntaxError):  # Python cannot compile wires of many thousand bits
        return pyrtl.Simulation(**options)
