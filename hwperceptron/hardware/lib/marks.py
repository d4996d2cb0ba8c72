"""Marks that shape the exported HDL: modules, headings and names. They change no logic and add no gate.

Logic that has no mark is printed in the module that uses it. Registers, named wires and labels that are
called `stem_<n>` or `stem_<lane>_<unit>` become one array, and a loop wherever their logic is alike.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

import pyrtl

from hwperceptron.hdl.marks import Call, Component, Label, Note, Section, marks_of

Function = TypeVar("Function", bound=Callable[..., Any])


@contextlib.contextmanager
def component(name: str, purpose: str = "", title: str = "") -> Iterator[None]:
    """What is built inside is a module. Use it as a decorator or in a `with`, and again to add to it.

    An addition may stand under a heading, its `title`.
    """
    marks, whole = marks_of(pyrtl.working_block()), _scoped(name)
    found = marks.components.setdefault(whole, Component(whole, [], _scoped("")))
    if purpose and purpose not in found.about:
        found.about.insert(0, purpose)
    with _inside(Section(found, title)):
        yield


@contextlib.contextmanager
def section(title: str) -> Iterator[None]:
    """What is built inside stands under this heading in the present module. Use it as `component` is used."""
    with _inside(marks_of(pyrtl.working_block()).section._replace(heading=title)):
        yield


def remark(text: str) -> None:
    """Add a paragraph to the comment above the present component."""
    if present := marks_of(pyrtl.working_block()).section.component:
        present.about.append(text)


def remark_on(memory: pyrtl.MemBlock, text: str) -> None:
    marks_of(pyrtl.working_block()).remarks[memory] = text


def explain(notes: Mapping[str, Note]) -> None:
    """Give the notes on the working block's signals."""
    marks_of(pyrtl.working_block()).notes = notes


def heading(text: str) -> None:
    """Start a section of the present module."""
    _enter(marks_of(pyrtl.working_block()).section._replace(heading=text))


def label(name: str, wire: pyrtl.WireVector) -> pyrtl.WireVector:
    """Name a wire in the HDL alone. One that proves constant, unused or named already is left out."""
    block = pyrtl.working_block()
    marks = marks_of(block)
    marks.labels[wire] = Label(_scoped(name), marks.section, len(block.wirevector_by_name))
    return wire


def label_row(name: str, wires: Sequence[pyrtl.WireVector]) -> list[pyrtl.WireVector]:
    return [label(f"{name}_{number}", wire) for number, wire in enumerate(wires)]


def label_grid(name: str, grid: Sequence[Sequence[pyrtl.WireVector]]) -> list[list[pyrtl.WireVector]]:
    return [label_row(f"{name}_{lane}", row) for lane, row in enumerate(grid)]


def symbol(name: str, wire: pyrtl.WireVector) -> pyrtl.WireVector:
    """Name a constant, or the place of a slice."""
    marks_of(pyrtl.working_block()).symbols[wire] = name
    return wire


def part(purpose: str) -> Callable[[Function], Function]:
    """For a combinational function from wires to a named tuple of wires: one module, used at each call."""

    def decorate(function: Function) -> Function:
        names = list(inspect.signature(function).parameters)

        @functools.wraps(function)
        def marked(*args: Any, **keywords: Any) -> Any:
            result, marks = function(*args, **keywords), marks_of(pyrtl.working_block())
            given = dict(zip(names, args, strict=False)) | keywords
            inputs = {name: wire for name, wire in given.items() if isinstance(wire, pyrtl.WireVector)}
            marks.calls.append(Call(function.__name__, purpose, inputs, result._asdict(), marks.section))
            return result

        return cast(Function, marked)

    return decorate


@contextlib.contextmanager
def _inside(inner: Section) -> Iterator[None]:
    outer = marks_of(pyrtl.working_block()).section
    _enter(inner)
    try:
        yield
    finally:
        _enter(outer)


def _enter(entered: Section) -> None:
    block = pyrtl.working_block()
    marks = marks_of(block)
    marks.section = marks.sections[len(block.wirevector_by_name)] = entered


def _scoped(name: str) -> str:
    return pyrtl.wire.current_name_prefix(name).replace("/", "_") if pyrtl.wire._name_prefix_stack else name
