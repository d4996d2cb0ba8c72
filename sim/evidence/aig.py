"""And-inverter graphs, and the binary AIGER files in which ABC gives and takes them.

A literal is an even number that names a node, or that number plus one for its inverse. 0 is false.
"""

import functools
import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import BinaryIO, Self


class Aig:
    """A node is a gate, a latch that starts at 0, or else an input. Equal gates are made only once."""

    def __init__(self, given: Iterable[int] = ()) -> None:
        """It starts with the `given` nodes as inputs, and numbers new ones after them."""
        self.gates: dict[int, tuple[int, int]] = {}  # each comes after its operands
        self.latches: dict[int, int] = {}  # with their next values
        self._made: dict[tuple[int, int], int] = {}
        self._last = max(given, default=0)

    @classmethod
    def read(cls, data: bytes) -> tuple[Self, dict[int, str], dict[str, int]]:
        """The graph, the names of its inputs and latches, and its outputs by name."""
        graph, file = cls(), io.BytesIO(data)
        inputs, latches, outputs, gates = map(int, file.readline().split()[2:])
        nodes = {b"i": [graph.node() for _ in range(inputs)], b"l": [graph.node() for _ in range(latches)]}
        graph.latches = {latch: int(file.readline()) for latch in nodes[b"l"]}
        literals = [int(file.readline()) for _ in range(outputs)]
        for _ in range(gates):
            gate = graph.node()
            high = gate - _read_number(file)
            graph.gates[gate] = high - _read_number(file), high
        symbols = [line.split() for line in file.read().partition(b"\nc")[0].splitlines()]
        names = {nodes[key[:1]][int(key[1:])]: name.decode() for key, name in symbols if key[:1] in nodes}
        ports = [name.decode() for key, name in symbols if key[:1] == b"o"]
        return graph, names, dict(zip(ports, literals, strict=True))

    def write(self, outputs: Sequence[int], freed: Collection[int] = ()) -> bytes:
        """Only what the outputs depend on. The `freed` latches become inputs."""
        cone = sorted(self.cone(outputs, freed))
        gates = [node for node in cone if node in self.gates]
        latches = [node for node in cone if node in self.latches and node not in freed]
        inputs = sorted({*cone} - {*gates, *latches})
        new = {node: 2 * number for number, node in enumerate([0, *inputs, *latches, *gates])}
        header = f"aig {len(cone)} {len(inputs)} {len(latches)} {len(outputs)} {len(gates)}"
        literals = [mapped(new, each) for each in (*(self.latches[latch] for latch in latches), *outputs)]
        data = bytearray("\n".join([header, *map(str, literals), ""]).encode())
        for gate in gates:
            low, high = sorted(mapped(new, operand) for operand in self.gates[gate])
            for number in (new[gate] - high, high - low):
                while number > 127:
                    data.append(number & 127 | 128)
                    number >>= 7
                data.append(number)
        return bytes(data)

    def cone(self, literals: Iterable[int], freed: Collection[int] = ()) -> set[int]:
        """The nodes that these depend on in any cycle, up to the `freed` latches."""
        found, waiting = {0}, list(literals)
        while waiting:
            if (node := waiting.pop() & ~1) not in found:
                found.add(node)
                if node in self.gates:
                    waiting += self.gates[node]
                elif node in self.latches and node not in freed:
                    waiting.append(self.latches[node])
        return found - {0}

    def node(self) -> int:
        self._last += 2
        return self._last

    def both(self, one: int, other: int) -> int:
        low, high = operands = (one, other) if one < other else (other, one)
        if low == 0 or low == high ^ 1:
            return 0
        if low in (1, high):
            return high
        if operands not in self._made:
            self._made[operands] = gate = self.node()
            self.gates[gate] = operands
        return self._made[operands]

    def either(self, one: int, other: int) -> int:
        return self.both(one ^ 1, other ^ 1) ^ 1

    def xor(self, one: int, other: int) -> int:
        return self.either(self.both(one, other ^ 1), self.both(one ^ 1, other))

    def any_of(self, literals: Iterable[int]) -> int:
        return functools.reduce(self.either, literals, 0)


def mapped(nodes: Mapping[int, int], literal: int) -> int:
    """The literal, with its node replaced if it is one of these."""
    return nodes.get(literal & ~1, literal & ~1) ^ literal & 1


def _read_number(file: BinaryIO) -> int:
    """Seven bits in each byte, the lowest first. The eighth says that more follow."""
    byte = file.read(1)[0]
    return byte if byte < 128 else byte & 127 | _read_number(file) << 7
