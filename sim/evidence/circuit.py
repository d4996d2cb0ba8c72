"""A design as gates, with its latches gathered into registers and memories again by their names."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from evidence.aig import Aig
from evidence.prover import abc

_MEMORY = ".memory"  # how the exported Verilog ends a memory's name
_CONTROL_BITS = 2


class Part(NamedTuple):
    """A register, or a column of a memory."""

    bits: tuple[int, ...]
    cost: int  # a guess at how much harder a proof is with it


class Circuit:
    """From BLIF with every start value known. Its input `switch` selects a fault, or 0 none."""

    def __init__(self, folder: Path, blif: str, switch: str) -> None:
        abc(folder, blif, "scleanup; write_aiger -s tidy.aig")
        self.graph, self._names, self.outputs = Aig.read((folder / "tidy.aig").read_bytes())
        self.registers = self._grouped(self.graph.latches, _stem)
        self.inputs = [node for node in self._names if node not in self.graph.latches]
        self.switch = {
            pin: int(self._names[pin][len(switch) + 1 : -1] or 0)
            for pin in self.inputs
            if _stem(self._names[pin]) == switch
        }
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

    def _grouped(self, bits: Iterable[int], key: Callable[[str], str]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for bit in bits:
            groups.setdefault(key(self._names[bit]), []).append(bit)
        return groups

    def _own_sources(self) -> dict[int, list[int]]:
        """For each bit, the others of its register that its next value depends on."""
        latches = self.graph.latches
        own = {bit: 1 << number for number, bit in enumerate(latches)}
        masks = dict(own)  # for each node, of the latches that it depends on
        for gate, (one, other) in self.graph.gates.items():
            masks[gate] = masks.get(one & ~1, 0) | masks.get(other & ~1, 0)
        return {
            bit: [other for other in bits if other != bit and masks.get(latches[bit] & ~1, 0) & own[other]]
            for register, bits in self.registers.items()
            if not register.endswith(_MEMORY)
            for bit in bits
        }


def _stem(name: str) -> str:
    """A bit's register or memory."""
    return name.partition("[")[0]
