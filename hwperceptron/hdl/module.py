"""A module's signals and statements, in no particular language. The printers take only these."""

import enum
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import pyrtl

from hwperceptron.hdl.expressions import Expression
from hwperceptron.hdl.marks import Note

PLACE, COUNTED = "place", "counted"
"""The leaves of a finished statement besides constants: a `Place`, and a loop's variable as a number."""


class Kind(enum.Enum):
    WIRE = enum.auto()
    REGISTER = enum.auto()
    TABLE = enum.auto()  # a constant array
    MEMORY = enum.auto()


@dataclass(eq=False)
class Signal:
    """A word of `bits` bits, or an array of them. Expressions see an array as one long word."""

    name: str
    bits: int
    kind: Kind = Kind.WIRE
    shape: tuple[int, ...] = ()
    packed: bool = False  # the array is also printed as one long word
    note: Note = field(default_factory=lambda: Note(""))
    initial: tuple[int, ...] = ()  # each word of a register at power-up, or of a table
    type_name: str = ""  # of an array, where a language wants one
    powers_up: bool = False  # Verilog gives it `initial` too; VHDL always does
    rom: pyrtl.RomBlock | None = None

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def all_bits(self) -> int:
        return self.bits * self.count

    @property
    def is_array(self) -> bool:
        """Whether it is printed as an array, and not as one long word."""
        return bool(self.shape) and not self.packed


class Place(NamedTuple):
    """Part of a signal. Numbers that are text are sums and products, which every language writes alike."""

    signal: Signal
    word: int | str | None = None  # of an array
    low: int | str | None = None  # None for the whole word
    bits: int | str = 1


class Port(NamedTuple):
    signal: Signal
    output: bool
    remark: str = ""
    heading: str = ""


class Statement(NamedTuple):
    """An assignment to a wire, or with `clocked` to a register or a memory; or else an instance."""

    target: Expression  # of an instance, its first output if it has any
    value: Expression
    clocked: bool = False
    enables: tuple[Expression, ...] = ()  # all must be high
    reset: tuple[Expression, ...] = ()  # an input and a constant, which it takes while that input is low
    module: "Module | None" = None
    name: str = ""  # of the instance
    connections: tuple[Expression, ...] = ()  # in the order of its module's ports

    @classmethod
    def instance(cls, module: "Module", name: str, connections: list[Expression]) -> Self:
        pairs = zip(module.ports, connections, strict=True)
        first = next((node for port, node in pairs if port.output), connections[0])
        return cls(first, first, module=module, name=name, connections=tuple(connections))

    @property
    def roots(self) -> tuple[Expression, ...]:
        return self.connections or (self.target, *self.enables, self.value, *self.reset)

    def with_roots(self, roots: list[Expression]) -> Self:
        if self.module:
            return self.instance(self.module, self.name, roots)
        at = 1 + len(self.enables)
        enables, reset = tuple(roots[1:at]), tuple(roots[at + 1 :])
        return self._replace(target=roots[0], enables=enables, value=roots[at], reset=reset)


class Range(NamedTuple):
    variable: str
    start: int
    end: int | str


@dataclass
class Loop:
    """Its body for each value of one or two variables, with `signals` anew each time."""

    name: str
    ranges: list[Range]
    body: list[Statement]
    signals: list[Signal] = field(default_factory=list)
    unused: list[Place] = field(default_factory=list)  # of those signals


class Constant(NamedTuple):
    value: int
    bits: int | None = None  # None for an integer
    is_mask: bool = False  # and is best read in binary


@dataclass(eq=False)
class Module:
    name: str
    about: list[str]  # paragraphs
    clock: Signal
    ports: list[Port] = field(default_factory=list)
    parameters: dict[str, int] = field(default_factory=dict)  # modules of one name differ only in these
    constants: dict[str, Constant] = field(default_factory=dict)
    signals: list[Signal] = field(default_factory=list)  # those that are not ports
    widths: dict[Signal, str] = field(default_factory=dict)  # the constants that give some of their widths
    lengths: dict[Signal, str] = field(default_factory=dict)  # and the numbers of their words
    notes: dict[Signal, str] = field(default_factory=dict)  # in place of their own
    registers: list[Signal] = field(default_factory=list)  # those that it loads, ports or not
    tables: dict[Signal, Signal] = field(default_factory=dict)  # the first values of some of those
    sections: dict[str, list[Statement | Loop]] = field(default_factory=dict)  # by heading
    unused: list[Place] = field(default_factory=list)  # the bits that it drops
    remark: str = ""  # beside its instance

    @property
    def items(self) -> list[Statement | Loop]:
        return [item for items in self.sections.values() for item in items]

    def note(self, signal: Signal) -> str:
        return self.notes.get(signal, signal.note.text)


def statements_in(items: Iterable[Statement | Loop]) -> Iterator[Statement]:
    for item in items:
        yield from [item] if isinstance(item, Statement) else item.body


class Guarded(NamedTuple):
    """Loads under all of `enables`."""

    enables: list[Expression]
    body: list["Statement | Guarded"]


def nested(loads: list[Statement], depth: int = 0) -> list[Statement | Guarded]:
    """Loads as nested `if`s, so that each enable is written once. Those with no enable come first."""
    groups: dict[Expression, list[Statement]] = {}
    for load in loads:
        if len(load.enables) > depth:
            groups.setdefault(load.enables[depth], []).append(load)
    found: list[Statement | Guarded] = [load for load in loads if len(load.enables) == depth]
    for group in groups.values():
        shared = depth + 1
        while all(len(s.enables) > shared and s.enables[shared] is group[0].enables[shared] for s in group):
            shared += 1
        found.append(Guarded(list(group[0].enables[depth:shared]), nested(group, shared)))
    return found


def by_reset(loads: list[Statement], text: Callable[[Expression], str]) -> dict[str, list[Statement]]:
    """The loads that have a reset, by its name."""
    groups: dict[str, list[Statement]] = {}
    for load in loads:
        if load.reset:
            groups.setdefault(text(load.reset[0]), []).append(load)
    return groups
