"""The statements of an array as loops, wherever they prove to differ only in indices that step evenly."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from hwperceptron.hdl.expressions import CONST, SLICE, Algebra, Expression
from hwperceptron.hdl.module import Statement

LONGEST_LOOP = 1024
"""Vivado gives up on a loop after 2,000 turns, Quartus after 5,000, and older Verilators after this many."""
_SHORTEST_LOOP = 3


class Stepping(NamedTuple):
    """In place of a number in a loop's body: `base`, plus each loop variable times its step."""

    base: int
    steps: tuple[int, ...]


class Rolled(NamedTuple):
    statement: Statement
    ranges: tuple[range, ...] = ()  # none if it stands for itself alone
    axes: tuple[int, ...] = ()  # the array's dimension that each range runs along


class _Form(NamedTuple):
    """A statement with its numbers taken out."""

    shape: Hashable
    numbers: list[int]


class _Run(NamedTuple):
    span: range
    steps: tuple[int, ...]


def rolled(statements: Sequence[Statement], shape: tuple[int, ...], algebra: Algebra) -> Iterator[Rolled]:
    """`statements` drive the words of an array of one or two dimensions, in order."""
    if len(statements) < _SHORTEST_LOOP:
        yield from map(Rolled, statements)
        return
    width = shape[1] if len(shape) == 2 and len(statements) == shape[0] * shape[1] else 1
    forms = [_Listing(statement).form() for statement in statements]
    rows = [list(_runs(forms[first : first + width])) for first in range(0, len(forms), width)]
    row_forms = [
        _Form((first.shape, runs[0].steps) if len(runs) == 1 else number, first.numbers)
        for number, (first, runs) in enumerate(zip(forms[::width], rows, strict=True))
    ]
    for down in _runs(row_forms):
        for across in rows[down.span.start]:
            runs = {axis: run for axis, run in enumerate((down, across)) if len(run.span) > 1}
            covered = [statements[row * width + column] for row in down.span for column in across.span]
            body = _Listing(covered[0]).stepped(list(runs.values()), algebra)
            if body and len(covered) >= _SHORTEST_LOOP:
                yield Rolled(body, tuple(run.span for run in runs.values()), tuple(runs))
            else:
                yield from map(Rolled, covered)


def _runs(forms: Sequence[_Form]) -> Iterator[_Run]:
    start = 0
    while start < len(forms):
        end, steps = start + 1, (0,) * len(forms[start].numbers)
        while end < min(len(forms), start + LONGEST_LOOP) and forms[end].shape == forms[start].shape:
            step = tuple([b - a for a, b in zip(forms[end - 1].numbers, forms[end].numbers, strict=True)])
            if step != steps and (end > start + 1 or min(step) < 0):
                break
            end, steps = end + 1, step
        yield _Run(range(start, end), steps)
        start = end


class _Listing:
    """A statement's nodes, operands first. A leaf is listed at each use, since each may step differently."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._nodes: list[tuple[Expression, tuple[int, ...]]] = []
        self._listed: dict[Expression, int] = {}
        self._roots = tuple(map(self._list, statement.roots))

    def form(self) -> _Form:
        shape: list[Hashable] = [
            self._statement.clocked,
            len(self._statement.enables),
            self._statement.module,
        ]
        numbers = []
        for node, args in self._nodes:
            if _has_number(node):
                numbers.append(node.param)
                signal = node.args[0].param if node.args else None
                within = node.param % signal.bits if signal and signal.is_array else 0
                shape.append((signal, node.bits, within))
            else:
                shape.append(node if node.is_leaf else (node.op, node.bits, args, node.param))
        return _Form((self._roots, *shape), numbers)

    def stepped(self, runs: list[_Run], algebra: Algebra) -> Statement | None:
        """The body of a loop over `runs`. None if a constant steps otherwise than a loop's variable does."""
        made: list[Expression] = []
        all_steps = zip(*(run.steps for run in runs), strict=True)
        for node, args in self._nodes:
            if _has_number(node) and any(steps := next(all_steps, ())):
                base = node.param - sum(s * run.span.start for s, run in zip(steps, runs, strict=True))
                if node.op == CONST and (base, sum(steps)) != (0, 1):
                    return None
                node = algebra.make(node.op, node.bits, node.args, Stepping(base, steps))
            elif not node.is_leaf:
                node = algebra.make(node.op, node.bits, [made[arg] for arg in args], node.param)
            made.append(node)
        return self._statement.with_roots([made[root] for root in self._roots])

    def _list(self, root: Expression) -> int:
        pending = [root]
        while pending and not root.is_leaf:
            node = pending[-1]
            if missing := [arg for arg in node.args if not arg.is_leaf and arg not in self._listed]:
                pending += missing
                continue
            if pending.pop() not in self._listed:
                args = tuple([self._list(arg) if arg.is_leaf else self._listed[arg] for arg in node.args])
                self._listed[node] = len(self._nodes)
                self._nodes.append((node, args))
        if root.is_leaf:
            self._nodes.append((root, ()))
        return self._listed.get(root, len(self._nodes) - 1)


def _has_number(node: Expression) -> bool:
    """Whether it is a plain number or a slice's place, either of which may step in a loop."""
    if node.op == CONST:
        return node.bits > 1 and not node.symbol
    return node.op == SLICE and node.is_leaf
