"""A design as gates, with its latches gathered into registers and memories again by their names."""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from evidence.aig import Aig
from evidence.prover import abc

_MEMORY = ".memory"  # how the exported Verilog ends a memory's name
_CONTROL_BITS = 2
_COUNTER_BITS = 6  # the most that a count of rows or frames is taken to have
_COPY_SOURCES = 3  # of a bit that holds, or takes one of two others
LEMMA = "lemma_broken"


class Part(NamedTuple):
    """A register, or a column of a memory."""

    bits: tuple[int, ...]
    cost: int  # a guess at how much harder a proof is with it


class Circuit:
    """From BLIF with every start value known. Its input `switch` selects a fault, or 0 none.

    The output `LEMMA` is no port. Its bits are in `broken`, and a miter takes it that they are never high.
    """

    def __init__(self, folder: Path, blif: str, switch: str) -> None:
        abc(folder, blif, "scleanup; write_aiger -s tidy.aig")
        self.graph, self._names, outputs = Aig.read((folder / "tidy.aig").read_bytes())
        self.outputs = [literal for name, literal in outputs.items() if not _stem(name).endswith(LEMMA)]
        self.broken = [literal for name, literal in outputs.items() if _stem(name).endswith(LEMMA)]
        self.registers = self._grouped(self.graph.latches, _stem)
        self.inputs = [node for node in self._names if node not in self.graph.latches]
        self.switch = {
            pin: int(self._names[pin][len(switch) + 1 : -1] or 0)
            for pin in self.inputs
            if _stem(self._names[pin]) == switch
        }
        self._sources = self._source_masks()
        self._follows = self._own_sources()
        # A delay line's bits follow one or two of its others. A counter's follow more, and data's none.
        self._delay_lines = {
            register
            for register, bits in self.registers.items()
            if 0 < max(len(self._follows.get(bit, ())) for bit in bits) < min(3, len(bits) - 1)
        }

    def words(self, register: str, bits: Iterable[int]) -> list[list[int]]:
        """Those of its bits that are overwritten together."""
        if register.endswith(_MEMORY):
            return list(self._grouped(bits, lambda name: name.partition("]")[0]).values())
        stages, left = [], set(bits)
        while register in self._delay_lines and left:
            stages.append([bit for bit in sorted(left) if left.isdisjoint(self._follows[bit])] or [min(left)])
            left -= {*stages[-1]}
        return stages or [sorted(left)]

    def parts(self) -> Iterator[Part]:
        """Delay lines are cheap, since they say which stages of a pipeline hold anything."""
        for register, bits in self.registers.items():
            if register.endswith(_MEMORY):
                columns = self._grouped(bits, lambda name: name.partition("]")[2]).values()
                yield from (Part(tuple(column), _CONTROL_BITS + 1) for column in columns)
            else:
                yield Part(tuple(bits), max(_CONTROL_BITS, 0 if register in self._delay_lines else len(bits)))

    def datapath(self) -> set[int]:
        """A guess: the bits of memories, and of wide registers that are more than a copy of others."""
        found = {bit for name, bits in self.registers.items() if name.endswith(_MEMORY) for bit in bits}
        stored = sum(map(_mask, found))
        for register, bits in self.registers.items():
            ignored = stored | functools.reduce(operator.and_, (self._sources[bit] for bit in bits))
            copies = all((self._sources[bit] & ~ignored).bit_count() <= _COPY_SOURCES for bit in bits)
            if not (copies or len(bits) <= _COUNTER_BITS or register in self._delay_lines):
                found.update(bits)
        return found

    def _grouped(self, bits: Iterable[int], key: Callable[[str], str]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for bit in bits:
            groups.setdefault(key(self._names[bit]), []).append(bit)
        return groups

    def _source_masks(self) -> dict[int, int]:
        """For each latch, a mask of those that its next value depends on."""
        masks = {bit: _mask(bit) for bit in self.graph.latches}
        for gate, (one, other) in self.graph.gates.items():
            masks[gate] = masks.get(one & ~1, 0) | masks.get(other & ~1, 0)
        return {bit: masks.get(following & ~1, 0) for bit, following in self.graph.latches.items()}

    def _own_sources(self) -> dict[int, list[int]]:
        """For each bit, the others of its register that its next value depends on."""
        return {
            bit: [other for other in bits if other != bit and self._sources[bit] & _mask(other)]
            for register, bits in self.registers.items()
            if not register.endswith(_MEMORY)
            for bit in bits
        }


def _mask(node: int) -> int:
    return 1 << node // 2


def _stem(name: str) -> str:
    """A bit's register or memory."""
    return name.partition("[")[0]
