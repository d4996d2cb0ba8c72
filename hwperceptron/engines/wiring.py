"""How blocks connect, and which names and values a caller may use."""

import re
from collections.abc import Sequence

import pyrtl

from hwperceptron.engines.base import HALT, Words, word_bytes

_AUTOMATIC = re.compile(r"tmp\d|const_\d")


def is_named(name: str) -> bool:
    """Whether the designer chose this name, rather than PyRTL."""
    return not _AUTOMATIC.match(name)


def input_ports(block: pyrtl.Block) -> list[pyrtl.Input]:
    return sorted((w for w in block.wirevector_set if isinstance(w, pyrtl.Input)), key=lambda w: w.name)


def check_value(name: str, bits: int, value: int) -> None:
    if value >> bits:
        raise ValueError(f"{value} does not fit the {bits} unsigned bits of {name}")


def check_span(memory: str, depth: int, start: int, count: int) -> None:
    if start < 0 or count < 0 or start + count > depth:
        raise IndexError(f"{count} words from {start} do not fit the {depth} words of {memory}")


def check_words(memory: str, bits: int, depth: int, start: int, words: Words) -> None:
    if words.ndim != 2 or words.shape[1] != word_bytes(bits) or words.itemsize != 1:
        raise ValueError(f"{memory} takes rows of {word_bytes(bits)} bytes, not {words.dtype} {words.shape}")
    check_span(memory, depth, start, len(words))


class Wiring:
    """The connections between blocks. Where two blocks use one name, it means the earlier block's."""

    def __init__(self, blocks: Sequence[pyrtl.Block]) -> None:
        self.blocks = tuple(blocks)
        self.sources: dict[str, pyrtl.WireVector] = {}
        """The wire that gives each name its value. Those that are `Input`s are the caller's."""
        self.memories: dict[str, pyrtl.MemBlock] = {}
        ports = []
        for block in self.blocks:
            for name in sorted(filter(is_named, block.wirevector_by_name)):
                wire = block.wirevector_by_name[name]
                if isinstance(wire, pyrtl.Input):
                    ports.append(wire)
                elif wire in block.wirevector_set:
                    self.sources.setdefault(name, wire)
            for name, memory in sorted(block.memblock_by_name.items()):
                if is_named(name) and not isinstance(memory, pyrtl.RomBlock):
                    self.memories.setdefault(name, memory)
        for port in ports:
            source = self.sources.setdefault(port.name, port)
            if len(source) != len(port):
                raise ValueError(
                    f"{port.name} has {len(source)} bits in one block and {len(port)} in another"
                )
        self.inputs = {name: wire for name, wire in self.sources.items() if isinstance(wire, pyrtl.Input)}
        self.registers = {name: w for name, w in self.sources.items() if isinstance(w, pyrtl.Register)}
        halt = self.sources.get(HALT)
        self.halt = halt if isinstance(halt, pyrtl.Output) and len(halt) == 1 else None
