"""The last step before printing: loops, named constants, and wires for what cannot be written in place."""

import collections
import itertools
from collections.abc import Iterable, Sequence

from hwperceptron.hdl.expressions import (
    ARITHMETIC,
    CONST,
    NAME,
    READ,
    SIGNED_PRODUCT,
    SLICE,
    Algebra,
    Expression,
    walk,
)
from hwperceptron.hdl.loops import Rolled, Stepping
from hwperceptron.hdl.module import (
    COUNTED,
    PLACE,
    Constant,
    Kind,
    Loop,
    Module,
    Place,
    Range,
    Signal,
    Statement,
)
from hwperceptron.hdl.names import Names
from hwperceptron.hdl.netlist import signal_of
from hwperceptron.hdl.unused import gaps, mask_taken

_LONGEST, _LONGEST_SHARED = 240, 64  # characters, roughly, that are written out in place
_NEVER_COPIED = (*ARITHMETIC, SIGNED_PRODUCT, "?")
_WIRE_SUFFIXES = {"+": "sum", "-": "difference", "*": "product", SIGNED_PRODUCT: "product", "?": "choice"}


class Finisher:
    """Fills in a module. Without `inner_choices`, a multiplexer is only written where it is assigned."""

    def __init__(self, module: Module, names: Names, inner_choices: bool) -> None:
        self.module, self.names, self.inner_choices = module, names, inner_choices
        self.algebra = Algebra()
        self._variables: dict[str, str] = {}

    def finish(self, sections: dict[str, list[Rolled]]) -> None:
        module, rolled = self.module, [item for items in sections.values() for item in items]
        scope = _Scope(self, [item.statement for item in rolled if not item.ranges], module, [])
        loaded = {_driven(item.statement) for item in rolled if item.statement.clocked}
        own = [port.signal for port in module.ports if port.output] + module.signals
        module.registers = [signal for signal in own if signal.kind is Kind.REGISTER and signal in loaded]
        for signal in module.signals:
            self._name_sizes(signal)
        module.sections = {}
        for heading, items in sections.items():
            body = module.sections[heading] = []
            loads = [item.statement for item in items if not item.ranges and item.statement.clocked]
            others = [item for item in items if item.ranges or not item.statement.clocked]
            for ranges, run in itertools.groupby(others, lambda item: item.ranges):
                if ranges:
                    body.append(self._loop(list(run)))
                else:
                    body += scope.statements(item.statement for item in run)
            body += scope.statements(loads)

    def constant(self, name: str, value: int, bits: int | None = None) -> str | None:
        """Declare a named constant, and return its name. None if the name has another use or value."""
        name = name.upper()
        wanted = Constant(value, bits, name.endswith("_MASK"))
        if name not in self.module.constants and self.names.is_free(name):
            self.module.constants[self.names.take(name)] = wanted
        return name if self.module.constants.get(name) == wanted else None

    def _name_sizes(self, signal: Signal) -> None:
        """Give its width and its length as named constants, where its note has names for them."""
        module = self.module
        if (
            signal.bits > 1
            and not module.parameters
            and (width := self.constant(signal.note.width, signal.bits))
        ):
            module.widths[signal] = width
        if signal.is_array:
            signal.type_name = self.names.take(f"{signal.name}_words")
        if signal.kind is not Kind.MEMORY and signal.shape:
            sizes = [self._size(signal, axis) for axis in range(len(signal.shape))]
            module.lengths[signal] = "*".join(map(str, sizes))

    def _size(self, signal: Signal, axis: int) -> int | str:
        counted = signal.note.axes[axis]
        return (counted and self.constant(f"{counted}_count", signal.shape[axis])) or signal.shape[axis]

    def _loop(self, items: list[Rolled]) -> Loop:
        first = max(items, key=lambda item: all(_driven(item.statement).note.axes))
        array, ranges = _driven(first.statement), list[Range]()
        for number, (span, axis) in enumerate(zip(first.ranges, first.axes, strict=True)):
            whole = span.stop == array.shape[axis]
            wanted = (array.note.axes[axis] if whole else "") or "ij"[number]
            if wanted not in self._variables:
                self._variables[wanted] = self.names.take(wanted)
            ranges.append(
                Range(self._variables[wanted], span.start, self._size(array, axis) if whole else span.stop)
            )
        loop = Loop(self.names.take(f"each_{_driven(items[-1].statement).name}"), ranges, [])
        statements = [item.statement for item in items]
        scope = _Scope(self, statements, loop, [each.variable for each in ranges])
        loop.body = scope.statements(statements)
        return loop


class _Scope:
    """A module or a loop's body. What is shared, sliced or long becomes a wire, named after its user."""

    def __init__(
        self, finisher: Finisher, statements: Sequence[Statement], home: Module | Loop, variables: list[str]
    ) -> None:
        self._finisher, self._home, self._variables = finisher, home, variables
        self._done: dict[Expression, Expression] = {}
        self._lengths: dict[Expression, int] = {}
        self._seen: set[Expression] = set()
        enables = {enable: None for statement in statements for enable in statement.enables}
        roots = [*enables, *(root for s in statements for root in s._replace(enables=()).roots)]
        self._uses = collections.Counter(roots)
        self._wired: set[Expression] = set()
        self._taken: dict[Expression, int] = dict.fromkeys(roots, -1)  # a mask of the bits that are used
        for node in walk(roots):
            self._uses.update(node.args)
            for arg in (arg for arg in node.args if not arg.is_leaf):
                self._taken[arg] = self._taken.get(arg, 0) | mask_taken(node)
            inner = node.args[: 2 if node.op == "?" else None]  # a choice may end in another
            self._wired.update(node.args if node.op == SLICE else filter(self._must_be_assigned, inner))
            self._wired.update(arg for arg in node.args if arg.op == SIGNED_PRODUCT)
        for statement in statements:
            self._wired.update(filter(self._must_be_assigned, (*statement.enables, *statement.connections)))

    def statements(self, statements: Iterable[Statement]) -> list[Statement]:
        """The finished statements, each after the wires that it needs."""
        body: list[Statement] = []
        for statement in statements:
            owner, roots = _word_name(statement), statement.roots
            for node in walk(roots, self._seen):
                self._done[node] = self._finished(node, node is statement.value, owner, body)
            if statement.module:
                statement = statement._replace(name=self._finisher.names.take(f"u_{statement.name}"))
            body.append(statement.with_roots([self._done[root] for root in roots]))
        return body

    def _must_be_assigned(self, node: Expression) -> bool:
        """A signed product takes its width from what it is assigned to."""
        return node.op == SIGNED_PRODUCT or (node.op == "?" and not self._finisher.inner_choices)

    def _finished(self, node: Expression, alone: bool, owner: str, body: list[Statement]) -> Expression:
        make, args = self._finisher.algebra.make, [self._done[arg] for arg in node.args]
        if node.op == CONST:
            self._lengths[node] = len(node.symbol or "8'd0")
            if isinstance(node.param, Stepping):
                return make(COUNTED, node.bits, (), self._variables[node.param.steps.index(1)])
            has_name = node.symbol and node.bits > 1
            name = self._finisher.constant(node.symbol, node.param, node.bits) if has_name else None
            return make(CONST, node.bits, (), node.param, name)
        if node.op in (NAME, SLICE):
            place = Place(node.param) if node.op == NAME else self._place(args[0].param.signal, node)
            self._lengths[node] = len(place.signal.name) + 6 * (node.op == SLICE)
            return make(PLACE, node.bits, (), place)
        length = self._lengths[node] = sum([self._lengths[arg] + 3 for arg in node.args])
        value = make(node.op, node.bits, args, node.param)
        shared = self._uses[node] > 1 and (node.op in _NEVER_COPIED or length > _LONGEST_SHARED)
        if node.op == READ or not (node in self._wired or shared or (length > _LONGEST and not alone)):
            return value
        suffix = _WIRE_SUFFIXES.get(node.op, "term" if node.bits == 1 else "bits")
        suffix = "wide" if node.op == "+" and node in self._wired else suffix  # only some bits are used
        wire = Signal(self._finisher.names.take(f"{owner}_{suffix}"), node.bits)
        self._home.signals.append(wire)
        self._home.unused += gaps(wire, self._taken[node])
        self._lengths[node] = len(wire.name)
        body.append(Statement(make(PLACE, node.bits, (), Place(wire)), value))
        return body[-1].target

    def _place(self, signal: Signal, node: Expression) -> Place:
        constant = self._finisher.constant
        base, steps = node.param if isinstance(node.param, Stepping) else (node.param, ())
        if signal.is_array:
            word, low = divmod(base, signal.bits)
            index = self._sum(word, [step // signal.bits for step in steps])
            return Place(signal, index, None if node.bits == signal.bits else low, node.bits)
        if signal.shape and node.bits == signal.bits > 1 and not any(n % signal.bits for n in (base, *steps)):
            index = self._sum(base // signal.bits, [step // signal.bits for step in steps])
            if (width := constant(signal.note.width, signal.bits)) and index != 0:
                return Place(
                    signal, None, f"{width}*({index})" if " " in str(index) else f"{width}*{index}", width
                )
        if node.symbol and not steps:
            field, low, bits = node.symbol
            if start := constant(f"{field}_{'low' if bits > 1 else 'bit'}", low):
                width = constant(f"{field}_width", bits) if node.bits == bits > 1 else None
                return Place(
                    signal, None, f"{start} + {base - low}" if base > low else start, width or node.bits
                )
        return Place(signal, None, self._sum(base, steps), node.bits)

    def _sum(self, base: int, steps: Sequence[int]) -> int | str:
        pairs = zip(steps, self._variables, strict=False)
        terms = " + ".join(name if step == 1 else f"{step}*{name}" for step, name in pairs if step)
        if not terms:
            return base
        return f"{terms} {'+' if base > 0 else '-'} {abs(base)}" if base else terms


def _word_name(statement: Statement) -> str:
    """The name of what it drives. One word of an array has its number, unless a loop runs over them."""
    signal, target = _driven(statement), statement.target
    if target.op == SLICE and signal.shape and not isinstance(target.param, Stepping):
        return f"{signal.name}_{target.param // signal.bits}"
    return signal.name


def _driven(statement: Statement) -> Signal:
    target = statement.target
    return target.param if target.op == READ else signal_of(target)
