"""Addresses for the state, chosen so that lanes lie side by side.

Registers named `stem_0`, `stem_1`, ... become one column. A wide register or memory is cut into the
fields that its readers take from it, and equal neighbours become a column too.
"""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from hwperceptron.engines.base import word_bytes
from hwperceptron.engines.jit.graph import WORD, DagNode, Pack, mask, reachable, signed
from hwperceptron.engines.jit.guards import Change, Guard, conjuncts, find_change
from hwperceptron.engines.jit.instructions import padded
from hwperceptron.engines.jit.lower import LoweredNetlist
from hwperceptron.engines.jit.state_map import HALTED, LIMIT, OWN_BYTES, Place, StateMap, scatter
from hwperceptron.errors import InputError

MIN_LANES = 4
MAX_STATE_BYTES = 1 << 34
_LINE = 64
_LANE_NAME = re.compile(r"(.*?)((?:_\d+)+)")


@dataclass(eq=False)
class StateColumn:
    """Values of one width, each in an integer of `bits`, that are stored together."""

    width: int
    count: int
    bits: int
    signed: bool = False
    """Whether the spare bits copy the sign, rather than being zero."""
    offset: int = 0
    stride: int = 0
    """Bytes from one memory word to the next; 0 for registers."""

    @property
    def size(self) -> int:
        return padded(self.count) * self.bits // 8


class Store(NamedTuple):
    column: StateColumn
    address: DagNode | None
    guard: Guard
    values: Pack
    overrides: bool = False
    """It comes after all stores that do not."""


@dataclass(eq=False)
class _Word:
    """A register or memory that is kept as one or more columns."""

    name: str
    width: int
    depth: int
    ports: list[tuple[DagNode | None, Change]] = field(default_factory=list)
    columns: list[StateColumn] = field(default_factory=list)


class StateLayout:
    def __init__(self, design: LoweredNetlist) -> None:
        self.graph = design.graph
        self.stores: list[Store] = []
        self.constant: dict[str, Place] = {}
        """Inputs and memories that the design never writes, keyed by `source`. They are kept whole."""
        self.scalars: dict[str, DagNode] = {}
        """The field of each register that is a column by itself."""
        self._resolved: dict[DagNode, DagNode] = {}
        self._words: dict[str, _Word] = {}
        self._uses: dict[str, set[tuple[int, int]]] = defaultdict(set)
        self._signed: set[DagNode] = set()
        self._seen: set[DagNode] = set()
        self._image = bytearray()
        self._size = OWN_BYTES
        self._limit = StateColumn(64, 1, 64, offset=LIMIT)
        self._record_reads(
            [design.halt, *design.registers.values(), *(n for w in design.writes for n in w[1:])]
        )
        self._sign_sources(design.registers)

        inputs = {node.param: self._place_constant(source(node), node.width, 1) for node in design.inputs}
        registers: dict[str, Place] = {}
        for pack in _arrays([r for r in design.registers if r.width <= WORD]):
            registers |= self._place_array(pack, tuple([design.registers[r] for r in pack]))
        self._cut_words(design)
        for register in design.registers:
            if register.width > WORD:
                name, value = register.param
                place = registers[name] = self._place_word(self._words[source(register)])
                self._initialise(place.offset, scatter(place, value))
        memories = {}
        for name, width, depth, contents in sorted(design.memories, key=lambda m: (not m.contents, m.depth)):
            word = self._words.get(f"read {name}")
            place = self._place_word(word) if word else self._place_constant(f"read {name}", width, depth)
            memories[name] = place
            if contents:
                self._initialise(place.offset, b"".join(scatter(place, value) for value in contents))
        for cause in conjuncts(self.graph, self.graph.invert(design.halt)):
            guard = conjuncts(self.graph, self.graph.invert(cause))
            halted = Store(StateColumn(1, 1, 32, offset=HALTED), None, guard, (self.graph.const(1, 1),))
            self.stores += [halted, self.exit_when(guard)]
        if self._size > MAX_STATE_BYTES:
            raise InputError(
                f"the jit engine holds at most {MAX_STATE_BYTES >> 30} GiB; use smaller memories"
            )
        # A vector load may reach past the word that it wants, by less than that word's own size.
        slack = _LINE + 2 * max((place.stride for place in self.constant.values()), default=0)
        self.state = StateMap(self._size + slack, bytes(self._image), inputs, registers, memories)

    def resolve(self, node: DagNode) -> DagNode:
        """A register, a memory read or a slice of either, in terms of the fields that are stored."""
        if node.op == "slice":
            whole = self.resolve(node.args[0])
            return (
                node
                if whole is node.args[0]
                else self.resolve(self.graph.slice(whole, node.param, node.width))
            )
        if node.op in ("reg", "read") and node not in self._resolved and source(node) in self._words:
            columns = self._words[source(node)].columns
            self._resolved[node] = self.graph.concat([f for c in columns for f in self.fields(c, node.args)])
        return self._resolved.get(node, node)

    def exit_when(self, guard: Guard) -> Store:
        """End the loop after this cycle, by lowering its limit."""
        return Store(self._limit, None, guard, (self.graph.const(0, 64),))

    def fields(self, column: StateColumn, address: Pack = ()) -> Pack:
        return tuple(
            [self.graph.node("field", column.width, address, (column, i)) for i in range(column.count)]
        )

    def _record_reads(self, roots: list[DagNode]) -> None:
        """Record how the state is read."""
        for node in reachable(roots, self._seen):
            if node.op == "sext":
                self._signed.update(node.args)
            elif node.op == "slice" and node.args[0].op in ("reg", "read") and node.width <= WORD:
                self._uses[source(node.args[0])].add((node.param, node.width))

    def _sign_sources(self, next_values: dict[DagNode, DagNode]) -> None:
        """A register that is copied into a signed one is kept signed too, so that the copy is only a move."""
        waiting = list(self._signed)
        while waiting:
            value = next_values.get(waiting.pop())
            if value and value.op == "reg" and value not in self._signed:
                self._signed.add(value)
                waiting.append(value)

    def _allocate(self, size: int, alignment: int) -> int:
        offset = _aligned(self._size, alignment)
        self._size = offset + size
        return offset

    def _allocate_rows(self, stride: int, depth: int) -> int:
        # The gap keeps the same word of equal memories out of the same cache set.
        return self._allocate(stride * depth + (5 * _LINE if depth > 1 else 0), stride)

    def _initialise(self, offset: int, data: bytes) -> None:
        self._image += bytes(max(0, offset + len(data) - len(self._image)))
        self._image[offset : offset + len(data)] = data

    def _place_constant(self, key: str, width: int, depth: int) -> Place:
        stride = word_bytes(width if depth > 1 else max(width, 32))
        place = self.constant[key] = Place(width, depth, self._allocate_rows(stride, depth), stride, ())
        return place

    def _place_array(self, registers: Pack, values: Pack) -> dict[str, Place]:
        width, count = registers[0].width, len(registers)
        size = word_bytes(width if count > 1 else max(width, 32))
        column = StateColumn(width, count, 8 * size, width > 1 and registers[0] in self._signed)
        column.offset = self._allocate(column.size, column.size)
        self._resolved.update(zip(registers, self.fields(column), strict=True))
        self._store(column, None, find_change(self.graph, registers, values))
        if count == 1:
            self.scalars[registers[0].param[0]] = self._resolved[registers[0]]
        places = {}
        for lane, register in enumerate(registers):
            name, value = register.param
            place = places[name] = Place(width, 1, column.offset + lane * size, size, ())
            kept = signed(value, width) & mask(column.bits) if column.signed else value
            self._initialise(place.offset, scatter(place, kept))
        return places

    def _store(self, column: StateColumn, address: DagNode | None, change: Change) -> None:
        if not any(condition.equals(0) for condition in change.guard):
            self.stores.append(Store(column, address, change.guard, change.values))
        if change.reset:
            self.stores.append(Store(column, None, (change.reset,), change.reset_values, overrides=True))

    def _cut_words(self, design: LoweredNetlist) -> None:
        for register, value in design.registers.items():
            if register.width > WORD:
                ports: list[tuple[DagNode | None, Change]] = [
                    (None, find_change(self.graph, (register,), (value,)))
                ]
                self._words[source(register)] = _Word(register.param[0], register.width, 1, ports)
        depths = {memory.name: memory.depth for memory in design.memories}
        for name, address, data, enable in design.writes:
            word = self._words.setdefault(f"read {name}", _Word(name, data.width, depths[name]))
            word.ports.append((address, Change(conjuncts(self.graph, enable), (data,))))
        waiting = list(self._words)
        while waiting:
            # Cutting one word slices those that it is copied from, so the best known goes first.
            key = max(waiting, key=lambda key: len(self._uses[key]))
            waiting.remove(key)
            word = self._words[key]
            word.columns = _cut(word.width, self._uses[key])
            low = 0
            for column in word.columns:
                for row, change in word.ports:
                    values, constants = (
                        self._split(p, low, column) for p in (change.values, change.reset_values)
                    )
                    self._store(column, row, Change(change.guard, values, change.reset, constants))
                    self._record_reads(list(values))
                low += column.width * column.count

    def _split(self, whole: Pack, low: int, column: StateColumn) -> Pack:
        lows = range(low, low + column.width * column.count, column.width)
        return tuple([self.graph.slice(node, bit, column.width) for node in whole for bit in lows])

    def _place_word(self, word: _Word) -> Place:
        fields, low, end = [], 0, 0
        for column in word.columns:
            column.offset = _aligned(end, column.size)
            end = column.offset + column.size
            for lane in range(column.count):
                fields.append((low, column.width, column.offset + lane * column.bits // 8))
                low += column.width
        whole = all(low == 8 * at for low, _, at in fields) and end <= word_bytes(word.width)
        whole &= all(padded(column.count) == column.count for column in word.columns)
        stride = word_bytes(word.width) if whole else _aligned(end, max(c.size for c in word.columns))
        offset = self._allocate_rows(stride, word.depth)
        for column in word.columns:
            column.offset += offset
            column.stride = stride if word.depth > 1 else 0
        return Place(word.width, word.depth, offset, stride, () if whole else tuple(fields))


def source(node: DagNode) -> str:
    """What an input, register or read node takes its value from."""
    return f"{node.op} {node.param[0] if node.op == 'reg' else node.param}"


def _aligned(offset: int, size: int) -> int:
    step = min(_LINE, 1 << (size - 1).bit_length())
    return -(-offset // step) * step


def _arrays(registers: list[DagNode]) -> list[Pack]:
    """Scalars first, since short offsets make short instructions."""
    groups: dict[tuple[str, int, int], list[tuple[list[int], DagNode]]] = defaultdict(list)
    for register in registers:
        match = _LANE_NAME.fullmatch(register.param[0])
        stem, suffix = match.groups() if match else (register.param[0], "")
        indices = [int(index) for index in suffix.split("_")[1:]]
        groups[stem, register.width, len(indices)].append((indices, register))
    packs: list[Pack] = []
    for group in groups.values():
        lanes = tuple([register for _, register in sorted(group, key=lambda member: member[0])])
        packs += [lanes] if len(lanes) >= MIN_LANES else [(register,) for register in lanes]
    return sorted(packs, key=lambda pack: len(pack) > 1)


def _cut(width: int, uses: set[tuple[int, int]]) -> list[StateColumn]:
    """Columns for a word of which the slices `uses` are read."""
    widths: list[tuple[int, bool]] = []
    end = 0
    for low, size in [*sorted(uses if width > WORD else (), key=lambda use: (use[0], -use[1])), (width, 0)]:
        if low >= end:
            widths += [(min(WORD, low - bit), False) for bit in range(end, low, WORD)]
            widths += [(size, True)] if size else []
            end = low + size
    columns = []
    for (size, used), run in itertools.groupby(widths):
        count, bits = len(list(run)), 8 * word_bytes(size)
        counts = [count] if used and count >= MIN_LANES else [1] * count
        columns += [StateColumn(size, lanes, bits) for lanes in counts]
    return columns
