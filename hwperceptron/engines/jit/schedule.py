"""Order the instructions of a cycle and write them out, each under the branch that needs it.

State is updated in place, so a load must come before every store to what it reads. Readers are put
before writers where possible; otherwise the load is moved up. Sets of instructions are bit masks.
"""

import functools
import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hwperceptron.engines.jit.instructions import Instruction
from hwperceptron.engines.jit.scopes import Assignment, Item, Scope

LAZY_COST = 8
"""A multiplexer becomes a branch if that can skip this many instructions."""
RARE = 0.25
MAX_SORTED = 200
"""Sorting the items of a scope well takes quadratic time. More than this are only put readers first."""
BLOCK_LINES = 200
"""LLVM's time grows with the square of a block's length, so a scope of many items is cut into such blocks."""


class _Step(NamedTuple):
    item: Item
    needs: int
    clobbers: int


class Schedule:
    def __init__(self, label: str, checks: list[Instruction], likelihood: float, items: list[Item]) -> None:
        """`lines` continue the block called `label`, and go to `label.exit` if one of `checks` is false."""
        self.lines: list[str] = []
        self._prefix = self._block = label
        self._block_start = 0
        self._numbers = itertools.count()
        self._names: dict[Instruction, str] = {}
        self._ready = 0
        self._uses = Counter([*checks, *_operands(items)])
        stack = list(self._uses)
        while stack:
            for arg in stack.pop().args:
                if arg not in self._uses:
                    stack.append(arg)
                self._uses[arg] += 1
        self._order = sorted((code for code in self._uses if code.args), key=lambda code: code.id)
        self._bit: dict[Instruction, int] = {code: index for index, code in enumerate(self._order)}
        self._lazy = {
            c for c in self._order if c.is_choice and any(self._is_worth_skipping(a) for a in c.args[1:])
        }
        self._cone: dict[Instruction, int] = defaultdict(int)
        self._certain: dict[Instruction, int] = defaultdict(int)
        """The part of the cone that is computed whichever way the multiplexers go."""
        self._loads: dict[object, int] = defaultdict(int)
        for index, code in enumerate(self._order):
            cone = certain = 1 << index
            if code.reads:
                self._loads[code.reads] |= cone
            for arg in code.args:
                cone |= self._cone[arg]
                certain |= self._certain[arg]
            if code in self._lazy:
                select, high, low = (self._certain[arg] for arg in code.args)
                certain = 1 << index | select | (high & low)
            self._cone[code], self._certain[code] = cone, certain
        self._reloadable = sum(1 << i for i, c in enumerate(self._order) if _loads_scalar_register(c))
        """Scalar registers not yet overwritten. Loading one again beats keeping it across a branch."""
        for check in checks:
            condition, passed = self._emit(check, 0), self._label()
            self.lines.append(
                f"br i1 {condition}, label %{passed}, label %{label}.exit{_weights(likelihood)}"
            )
            self._start(passed)
        self._emit_items(items)

    def _is_worth_skipping(self, arm: Instruction) -> bool:
        """Whether the instructions that serve only this arm cost enough."""
        released: Counter[Instruction] = Counter()
        cost, stack = 0, [arm]
        while stack and cost < LAZY_COST:
            code = stack.pop()
            released[code] += 1
            if released[code] == self._uses[code]:
                cost += code.cost
                stack += code.args
        return cost >= LAZY_COST

    def _step(self, item: Item) -> _Step:
        if isinstance(item, Assignment):
            return _Step(item, self._cone[item.pointer] | self._cone[item.value], self._loads[item.column])
        needs, clobbers = self._cone[item.condition], 0
        for step in map(self._step, item.items):
            needs, clobbers = needs | step.needs, clobbers | step.clobbers
        return _Step(item, needs, clobbers)

    def _emit_items(self, items: list[Item]) -> None:
        steps = [self._step(item) for item in items]
        here = self._computed_here(steps)
        last = [step for step in steps if isinstance(step.item, Scope) and step.item.last]
        many, others = len(steps) - len(last) > MAX_SORTED, steps[: len(steps) - len(last)]
        steps = (self._readers_first(others) if many else self._sorted(others, here)) + last
        later = _unions([step.needs for step in reversed(steps)])[::-1]
        for (item, needs, clobbers), needed_later in zip(steps, later[1:], strict=True):
            if many and len(self.lines) > self._block_start + BLOCK_LINES:
                self._cut()
            if isinstance(item, Assignment):
                pointer, value = self._emit(item.pointer, here), self._emit(item.value, here)
                self._emit_all(clobbers & needed_later, here)
                self.lines.append(f"store {item.value.type} {value}, ptr {pointer}, align 1")
                self._reloadable &= ~clobbers
                continue
            condition = self._emit(item.condition, here)
            # A rare branch repeats what it shares with later items, which shortens live ranges.
            shared = needs & here if (item.likelihood or 0) > RARE else 0
            self._emit_all((shared | clobbers) & needed_later, here)
            inside, after = self._label(), self._label()
            self.lines.append(
                f"br i1 {condition}, label %{inside}, label %{after}{_weights(item.likelihood)}"
            )
            ready, names = self._ready, self._names.copy()
            self._ready &= ~self._reloadable
            self._start(inside)
            self._emit_items(item.items)
            self.lines.append(f"br label %{after}")
            self._start(after)
            self._ready, self._names = ready & ~self._reloadable, names

    def _computed_here(self, steps: list[_Step]) -> int:
        """What a scope computes itself. Anything else is repeated in each branch that needs it."""
        here = once = twice = total = 0
        for item, _, _ in steps:
            for code in (item.condition,) if isinstance(item, Scope) else (item.pointer, item.value):
                here |= self._certain[code]
        for _, needs, _ in steps:
            needs &= ~(here | self._ready)
            once, twice, total = once | needs, twice | (once & needs), total + needs.bit_count()
        return here | twice if total > 3 * once.bit_count() + 200 else here

    def _sorted(self, steps: list[_Step], here: int) -> list[_Step]:
        """Greedily, to keep few values alive and to move few loads out of their branches."""
        result, loaded = [], self._ready
        while steps:
            before = _unions([step.needs for step in steps])
            after = _unions([step.needs for step in reversed(steps)])[::-1]
            others = [before[index] | after[index + 1] for index in range(len(steps))]
            added = [(s.needs & here | s.clobbers & o) & ~loaded for s, o in zip(steps, others, strict=True)]
            costs = [
                (new & other).bit_count()
                + 4 * (new & ~here).bit_count()
                - (step.needs & loaded & ~other).bit_count()
                for step, new, other in zip(steps, added, others, strict=True)
            ]
            best = costs.index(min(costs))
            loaded |= added[best]
            result.append(steps.pop(best))
        return result

    def _readers_first(self, steps: list[_Step]) -> list[_Step]:
        """A pipeline from its end backwards, so that no value has to be kept while it is overwritten."""
        readers: dict[Instruction, list[int]] = defaultdict(list)
        loads = functools.reduce(operator.or_, self._loads.values(), 0)
        for number, step in enumerate(steps):
            for load in self._members(step.needs & loads):
                readers[load].append(number)
        result: list[_Step] = []
        met: set[int] = set()

        def place(number: int) -> None:
            if number not in met:
                met.add(number)
                for load in self._members(steps[number].clobbers):
                    for reader in readers.pop(load, ()):
                        place(reader)
                result.append(steps[number])

        for number in range(len(steps)):
            place(number)
        return result

    def _cut(self) -> None:
        """Start a new block. LLVM would undo a plain branch, but it leaves empty assembly code alone."""
        label = self._label()
        self.lines.append(f'callbr void asm sideeffect "", ""() to label %{label} []')
        self._start(label)
        self._ready &= ~self._reloadable

    def _members(self, members: int) -> Iterator[Instruction]:
        while members:
            lowest = members & -members
            members ^= lowest
            yield self._order[lowest.bit_length() - 1]

    def _emit_all(self, members: int, here: int) -> None:
        for code in self._members(members & ~self._ready):
            self._emit(code, here)

    def _emit(self, code: Instruction, here: int) -> str:
        if not code.args:
            return code.text
        if not self._ready >> self._bit[code] & 1:
            if code in self._lazy:
                text = self._branch(code, here)
            else:
                text = code.text.format(*[self._emit(arg, here) for arg in code.args])
            self._names[code] = f"%{self._label()}"
            self.lines.append(f"{self._names[code]} = {text}")
            self._ready |= 1 << self._bit[code]
        return self._names[code]

    def _branch(self, code: Instruction, here: int) -> str:
        select, high, low = code.args
        condition = self._emit(select, here)
        arms = self._cone[high] | self._cone[low]
        self._emit_all(arms & here | (self._cone[high] & self._cone[low]), here)
        labels, after, ready = (self._label(), self._label()), self._label(), self._ready
        self.lines.append(f"br i1 {condition}, label %{labels[0]}, label %{labels[1]}")
        incoming = []
        for label, arm in zip(labels, (high, low), strict=True):
            self._start(label)
            incoming.append(f"[{self._emit(arm, self._certain[arm])}, %{self._block}]")
            self.lines.append(f"br label %{after}")
            self._ready = ready
        self._start(after)
        return f"phi {code.type} {', '.join(incoming)}"

    def _label(self) -> str:
        return f"{self._prefix}.{next(self._numbers)}"

    def _start(self, label: str) -> None:
        self._block, self._block_start = label, len(self.lines)
        self.lines.append(f"{label}:")


def _loads_scalar_register(code: Instruction) -> bool:
    return bool(code.reads) and code.lanes == 1 and not code.args[0].args[0].args


def _weights(likelihood: float | None) -> str:
    if likelihood is None:
        return ""
    taken = round(likelihood * 10_000)
    return f', !prof !{{!"branch_weights", i32 {taken + 1}, i32 {10_001 - taken}}}'


def _unions(masks: list[int]) -> list[int]:
    """The union of the first 0, 1, 2, ... masks."""
    return list(itertools.accumulate(masks, operator.or_, initial=0))


def _operands(items: list[Item]) -> Iterator[Instruction]:
    for item in items:
        if isinstance(item, Assignment):
            yield from (item.pointer, item.value)
        else:
            yield item.condition
            yield from _operands(item.items)
