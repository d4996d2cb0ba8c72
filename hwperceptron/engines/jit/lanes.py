"""Instructions for packs of nodes: loads, shuffles, reductions, and one vector operation for like lanes.

Regularity is only ever checked, never assumed: lanes that differ are computed apart and then blended.
"""

import itertools
from collections import defaultdict
from collections.abc import Hashable

from hwperceptron.engines.base import word_bytes
from hwperceptron.engines.jit.graph import WORD, DagNode, Pack, mask
from hwperceptron.engines.jit.instructions import Instruction, padded
from hwperceptron.engines.jit.layout import StateColumn, StateLayout, source
from hwperceptron.engines.jit.operations import JUNK, SIGN, ZERO, Operations, Value, container, is_constant

MIN_REDUCTION = 8
MIN_FLAGS = 4


class Lanes(Operations):
    def __init__(self, layout: StateLayout) -> None:
        super().__init__()
        self._layout = layout
        self._values: dict[Pack, Value] = {}
        self._homes: dict[DagNode, tuple[Value, int]] = {}
        """The vector and lane in which a node has already been computed."""
        self._ranks: dict[DagNode, tuple[int, int]] = {}
        self._irreducible: set[DagNode] = set()

    def pointer(self, offset: int, stride: int, address: DagNode | None) -> Instruction:
        return self.code.pointer(offset, self.fit((address,), ZERO, 64) if address else None, stride)

    def value(self, pack: Pack) -> Value:
        if pack not in self._values:
            resolved = tuple([self._layout.resolve(node) for node in pack])
            if resolved != pack:
                value = self.value(resolved)
            elif is_constant(pack):
                value = Value(self.fit(pack, ZERO, container(pack)), ZERO)
            else:
                value = self._scalar(pack[0]) if len(pack) == 1 else self._vector(pack)
            self._values[pack] = value
        return self._values[pack]

    def _scalar(self, node: DagNode) -> Value:
        bits = container((node,))
        if node in self._homes:
            (vector, form), lane = self._homes[node]
            element = self.code.extract(vector, lane)
            return Value(element, ZERO) if node.width == 1 else self._resized(element, form, bits)
        if node.op == "field":
            column, lane = node.param
            return self._resized(*self._load(column, node.args, lane, 1), bits)
        if node.op in ("input", "read"):
            size = self._layout.constant[source(node)].stride
            return self._resized(self._load_bytes(node, 0, 8 * size, 1), ZERO, bits)
        if node.op == "slice" and node.args[0].op in ("input", "read") and node.args[0].width > WORD:
            first, shift = divmod(node.param, 8)
            loaded = self._load_bytes(node.args[0], first, 8 * word_bytes(shift + node.width), 1)
            form = ZERO if loaded.bits == shift + node.width else JUNK
            return self._resized(self.code.immediate("lshr", loaded, shift), form, bits)
        if node.op == "concat":
            return self._flags(node) or self.operate((node,))
        return self._reduction(node) or self.operate((node,))

    def _flags(self, node: DagNode) -> Value | None:
        """A concatenation of one-bit lanes is their vector's mask."""
        if sum(part.width == 1 for part in node.args) < MIN_FLAGS:
            return None
        bits, start = container((node,)), 0
        result = self.code.constant([0], bits, 1)
        for _, group in itertools.groupby(node.args, lambda part: (part.width, self._rank(part)[0])):
            run = tuple(group)
            regular = run[0].width == 1 and len({self._rank(part) for part in run}) >= MIN_FLAGS
            for pack in [run] if regular else [(part,) for part in run]:
                code = self.code.resize(self._mask(pack), bits) if regular else self.fit(pack, ZERO, bits)
                result = self.code.binary("or", result, self.code.immediate("shl", code, start))
                start += len(pack) * pack[0].width
        return Value(result, ZERO)

    def _mask(self, pack: Pack) -> Instruction:
        """One-bit lanes as the bits of an integer."""
        vector = self.code.freeze(self.value(pack).code)
        return self.code.immediate("and", self.code.bitcast(vector, vector.lanes), mask(len(pack)))

    def _with_padding(self, pack: Pack, filler: int) -> Instruction:
        code = self.value(pack).code
        picks = [lane + code.lanes * (lane >= len(pack)) for lane in range(code.lanes)]
        return self.code.shuffle(code, picks, self.code.constant([filler], code.bits, code.lanes))

    def _resized(self, code: Instruction, form: str, bits: int) -> Value:
        return Value(self.code.resize(code, bits, SIGN if form == SIGN else ZERO), form)

    def _load(self, column: StateColumn, address: Pack, lane: int, lanes: int) -> Value:
        offset = column.offset + lane * column.bits // 8
        pointer = self.pointer(offset, column.stride, address[0] if address else None)
        return Value(self.code.load(pointer, column.bits, lanes, column), SIGN if column.signed else ZERO)

    def _load_bytes(self, whole: DagNode, first: int, bits: int, lanes: int) -> Instruction:
        place = self._layout.constant[source(whole)]
        pointer = self.pointer(place.offset + first, place.stride, whole.args[0] if whole.args else None)
        return self.code.load(pointer, bits, lanes)

    def _vector(self, pack: Pack) -> Value:
        distinct = {node: lane for lane, node in enumerate(dict.fromkeys(pack))}
        if len(distinct) == 1:
            form = self.value(pack[:1]).form
            return Value(
                self.code.broadcast(self.fit(pack[:1], form, container(pack)), padded(len(pack))), form
            )
        if len(distinct) < len(pack):
            code, form = self.value(tuple(distinct))
            return Value(self.code.shuffle(code, [distinct[node] for node in pack]), form)
        few_sources = len({node.args for node in pack}) <= max(1, len(pack) // 4)
        groups: dict[tuple[Hashable, ...], list[int]] = defaultdict(list)
        for lane, node in enumerate(pack):
            groups[self._kind(node, few_sources)].append(lane)
        if len(groups) > 1:
            return self._blend(pack, sorted(groups.values(), key=len, reverse=True))
        kind = next(iter(groups))[0]
        if kind == "computed":
            code, form = self._homes[pack[0]][0]
            return Value(self.code.shuffle(code, [self._homes[node][1] for node in pack]), form)
        if kind == "field":
            column = pack[0].param[0]
            code, form = self._load(column, pack[0].args, 0, padded(column.count))
            return self._resized(
                self.code.shuffle(code, [node.param[1] for node in pack]), form, container(pack)
            )
        if kind == "unpack":
            return self._unpack(pack)
        value = self.operate(pack)
        for lane, node in enumerate(pack):
            self._homes.setdefault(node, (value, lane))
        return value

    def _kind(self, node: DagNode, few_sources: bool) -> tuple[Hashable, ...]:
        """Equal for nodes that one vector instruction can produce."""
        if node in self._homes:
            return "computed", self._homes[node][0]
        if node.op == "field":
            return "field", node.param[0], node.args if node.param[0].count > 1 else node
        if node.op == "slice" and (few_sources or node.args[0].width > WORD) and node.width <= WORD - 8:
            return "unpack", node.args[0]
        if node.op in ("input", "read") or any(arg.width > WORD for arg in node.args):
            return "scalar", node
        return node.op, *[arg.width for arg in node.args]

    def _blend(self, pack: Pack, groups: list[list[int]]) -> Value:
        bits, lanes = container(pack), padded(len(pack))
        parts = [tuple([pack[lane] for lane in group]) for group in groups]
        form = self.value(parts[0]).form
        result = self.code.constant([0], bits, lanes)
        for group, part in zip(groups, parts, strict=True):
            code = self.fit(part, form, bits)
            if len(group) == 1:
                result = self.code.insert(result, group[0], code)
                continue
            picks = {lane: index for index, lane in enumerate(group)}
            code = self.code.shuffle(code, [picks.get(lane) for lane in range(len(pack))])
            if group is not groups[0]:
                code = self.code.shuffle(
                    result, [lane + lanes * (lane in picks) for lane in range(len(pack))], code
                )
            result = code
        return Value(result, form)

    def _unpack(self, pack: Pack) -> Value:
        """Slices of one value: move the bytes under each into its lane, then shift."""
        whole, width = pack[0].args[0], pack[0].width
        lows = [node.param for node in pack]
        first = 0
        if whole.op in ("input", "read"):
            first = min(lows) // 8
            data = self._load_bytes(whole, first, 8, padded(max(2, (max(lows) + width + 7) // 8 - first)))
        else:
            data = self.code.bitcast(self.fit((whole,), JUNK, container((whole,))), 8)
        shifts = [low % 8 for low in lows]
        size = word_bytes(max(shifts) + width)
        # Every byte of a lane must be defined, or LLVM may treat the whole lane as undefined.
        picks = [min(low // 8 - first + byte, data.lanes - 1) for low in lows for byte in range(size)]
        spare: list[int | None] = [None] * (padded(len(pack)) * size - len(picks))
        code = self.code.bitcast(self.code.shuffle(data, [*picks, *spare]), 8 * size)
        return self._resized(self.code.immediate("lshr", code, *shifts), JUNK, container(pack))

    def _rank(self, node: DagNode) -> tuple[int, int]:
        """The size of the largest column that feeds a node, and the lane that does."""
        node = self._layout.resolve(node)
        if node not in self._ranks:
            ranks = (
                [(node.param[0].count, node.param[1])]
                if node.op == "field"
                else [self._rank(a) for a in node.args]
            )
            self._ranks[node] = max(ranks, key=lambda rank: rank[0], default=(1, 0))
        return self._ranks[node]

    def _reduction(self, root: DagNode) -> Value | None:
        """A tree of one associative operation over the lanes of a vector."""
        op, graph = root.op, self._layout.graph
        if op not in ("add", "and", "or", "xor") or root.width > WORD or root in self._irreducible:
            return None
        inner, terms = _terms(root)
        groups: dict[Hashable, list[DagNode]] = defaultdict(list)
        for node, extension in terms:
            groups[extension, node.op, node.width, self._rank(node)[0]].append(
                graph.extend(extension, node, root.width)
            )
        reducible = [g for g in groups.values() if len({self._rank(node) for node in g}) >= MIN_REDUCTION]
        if not reducible:
            self._irreducible |= inner
            return None
        bits = container((root,))
        codes = []
        for group in groups.values():
            if group in reducible:
                codes.append(self.code.resize(self._reduce(op, tuple(sorted(group, key=self._rank))), bits))
            else:
                codes += [self.fit((node,), JUNK, bits) for node in group]
        result = codes[0]
        for code in codes[1:]:
            result = self.code.binary(op, result, code)
        return Value(result, JUNK)

    def _reduce(self, op: str, pack: Pack) -> Instruction:
        if op == "add" and all(node.op == ZERO and node.args[0].width == 1 for node in pack):
            return self.code.intrinsic("ctpop", self._mask(tuple([node.args[0] for node in pack])))
        return self.code.intrinsic(f"vector.reduce.{op}", self._with_padding(pack, -(op == "and")))


def _terms(root: DagNode) -> tuple[set[DagNode], list[tuple[DagNode, str]]]:
    """The inner nodes of a tree of `root`'s operation, and its leaves, each with how it widens to `root`."""
    inner: set[DagNode] = set()
    terms, stack = [], [(root, ZERO)]
    while stack:
        node, extension = stack.pop()
        full = node.width == root.width
        if root.op == "add" and (node.op == ZERO or (node.op == SIGN and (full or extension == SIGN))):
            stack.append((node.args[0], node.op))
        elif (
            node.op == root.op
            and node not in inner
            and (full or node.exact_bits()[extension == SIGN] <= node.width)
        ):
            inner.add(node)
            stack += [(arg, extension) for arg in node.args]
        else:
            terms.append((node, extension))
    return inner, terms
