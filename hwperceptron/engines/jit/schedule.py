"""Order the instructions of a cycle and write them out, each under the branch that needs it.

State is updated in place, so a load must come before every store to what it reads. Readers are put
before writers where possible; otherwise the load is moved up.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from hwperceptron.engines.jit.instructions import Instruction, type_name
from hwperceptron.engines.jit.order import ScheduleUnit, in_order, least_register_pressure, readers_first
from hwperceptron.engines.jit.scopes import Assignment, Scope, ScopeItem

RARE = 0.25
"""A branch that is taken in no more than this share of cycles."""
BITS_STORED = 512
"""A longer vector is stored as a multiple of this many bits."""
MAX_SORTED = 200
"""Sorting the items of a scope well takes quadratic time. More than this are only put readers first."""
BLOCK_LINES = 200
"""LLVM's time grows with the square of a block's length, so a scope of many items is cut into such blocks."""


class Schedule:
    def __init__(
        self, label: str, checks: list[Instruction], likelihood: float, items: list[ScopeItem], quick: bool
    ) -> None:
        """`lines` continue the block called `label`, and go to `label.exit` if one of `checks` is false.

        If `quick`, no time is spent on a good order.
        """
        self._quick = quick
        self.lines: list[str] = []
        self._prefix = label
        self._block_start = 0
        self._numbers = itertools.count()
        self._names: dict[Instruction, str] = {}
        """The instructions whose values are available."""
        self._emitted: list[Instruction] = []
        self._reloadable: set[Instruction] = set()
        """Loads of scalar registers not yet overwritten. Loading one again beats keeping it past a branch."""
        self._overwritten: set[Instruction] = set()
        self._loads: dict[object, set[Instruction]] = defaultdict(set)
        for code in _cone(*checks, *_operands(items)):
            if code.reads:
                self._loads[code.reads].add(code)
        for check in checks:
            condition, passed = self._emit(check), self._label()
            self.lines.append(
                f"br i1 {condition}, label %{passed}, label %{label}.exit{_weights(likelihood)}"
            )
            self._start(passed)
        self._emit_steps([self._step(item) for item in items])

    def _step(self, item: ScopeItem) -> ScheduleUnit:
        if isinstance(item, Assignment):
            return ScheduleUnit(item, _cone(item.pointer, item.value), self._loads[item.column], [])
        step = ScheduleUnit(item, _cone(item.condition), set(), [self._step(inner) for inner in item.items])
        for inner in step.inner:
            step.needs.update(inner.needs)
            step.clobbers.update(inner.clobbers)
        return step

    def _emit_steps(self, steps: list[ScheduleUnit]) -> None:
        here = self._computed_here(steps)
        last = [step for step in steps if isinstance(step.item, Scope) and step.item.last]
        others = steps[: len(steps) - len(last)]
        many = len(others) > MAX_SORTED
        roughly = many or self._quick
        steps = (
            readers_first(others) if roughly else least_register_pressure(others, here, self._names)
        ) + last
        last_use = {code: index for index, step in enumerate(steps) for code in step.needs}
        for index, (item, needs, clobbers, inner) in enumerate(steps):
            if many and len(self.lines) > self._block_start + BLOCK_LINES:
                self._cut()
            if isinstance(item, Assignment):
                pointer, value = self._emit(item.pointer), self._emit(item.value)
                self._emit_all([code for code in clobbers if last_use.get(code, 0) > index])
                self._store(item, value, pointer)
                self._overwritten |= clobbers
                continue
            condition = self._emit(item.condition)
            # A rare branch repeats what it shares with later items, which shortens live ranges.
            early = clobbers | needs & here if item.likelihood is None or item.likelihood > RARE else clobbers
            self._emit_all([code for code in early if last_use.get(code, 0) > index])
            inside, after = self._label(), self._label()
            self.lines.append(
                f"br i1 {condition}, label %{inside}, label %{after}{_weights(item.likelihood)}"
            )
            evicted, mark = self._evict_reloadable(), len(self._emitted)
            self._start(inside)
            self._emit_steps(inner)
            self.lines.append(f"br label %{after}")
            self._start(after)
            self._evict_since(mark)
            self._names |= {code: name for code, name in evicted.items() if code in self._overwritten}

    def _computed_here(self, steps: list[ScheduleUnit]) -> set[Instruction]:
        """What a scope computes itself. Anything else is repeated in each branch that needs it."""
        here = _cone(*(code for step in steps for code in _own_operands(step.item)))
        wanted = Counter(code for step in steps for code in step.needs - here if code not in self._names)
        if wanted.total() > 3 * len(wanted) + 200:
            here.update(code for code, count in wanted.items() if count > 1)
        return here

    def _store(self, item: Assignment, value: str, pointer: str) -> None:
        """Most of a long vector's padding is left out, and LLVM then drops the work on it."""
        kind, step = item.value.type, max(1, BITS_STORED // item.value.bits)
        lanes = -(-item.column.count // step) * step
        if lanes < item.value.lanes:
            picks, name = ", ".join(f"i32 {lane}" for lane in range(lanes)), f"%{self._label()}"
            self.lines.append(
                f"{name} = shufflevector {kind} {value}, {kind} poison, <{lanes} x i32> <{picks}>"
            )
            kind, value = type_name(item.value.bits, lanes), name
        self.lines.append(f"store {kind} {value}, ptr {pointer}, align 1")

    def _cut(self) -> None:
        """Start a new block. LLVM would undo a plain branch, but it leaves empty assembly code alone."""
        label = self._label()
        self.lines.append(f'callbr void asm sideeffect "", ""() to label %{label} []')
        self._start(label)
        self._evict_reloadable()

    def _evict_reloadable(self) -> dict[Instruction, str]:
        loads, self._reloadable = self._reloadable - self._overwritten, set()
        return {code: self._names.pop(code) for code in loads if code in self._names}

    def _evict_since(self, mark: int) -> None:
        """Leave a branch: what it computed is not available after it."""
        while len(self._emitted) > mark:
            self._names.pop(self._emitted.pop(), None)

    def _emit_all(self, codes: Iterable[Instruction]) -> None:
        for code in in_order(codes):
            self._emit(code)

    def _emit(self, code: Instruction) -> str:
        if not code.args:
            return code.text
        if code not in self._names:
            text = code.text.format(*[self._emit(arg) for arg in code.args])
            self._names[code] = f"%{self._label()}"
            self.lines.append(f"{self._names[code]} = {text}")
            self._emitted.append(code)
            if _loads_scalar_register(code):
                self._reloadable.add(code)
        return self._names[code]

    def _label(self) -> str:
        return f"{self._prefix}.{next(self._numbers)}"

    def _start(self, label: str) -> None:
        self._block_start = len(self.lines)
        self.lines.append(f"{label}:")


def _loads_scalar_register(code: Instruction) -> bool:
    return bool(code.reads) and code.lanes == 1 and not code.args[0].args[0].args


def _weights(likelihood: float | None) -> str:
    if likelihood is None:
        return ""
    taken = round(likelihood * 10_000)
    return f', !prof !{{!"branch_weights", i32 {taken + 1}, i32 {10_001 - taken}}}'


def _cone(*roots: Instruction) -> set[Instruction]:
    """The roots, and all that they are computed from."""
    found, stack = set(), list(roots)
    while stack:
        code = stack.pop()
        if code.args and code not in found:
            found.add(code)
            stack += code.args
    return found


def _own_operands(item: ScopeItem) -> tuple[Instruction, ...]:
    return (item.condition,) if isinstance(item, Scope) else (item.pointer, item.value)


def _operands(items: list[ScopeItem]) -> Iterator[Instruction]:
    for item in items:
        yield from _own_operands(item)
        if isinstance(item, Scope):
            yield from _operands(item.items)
