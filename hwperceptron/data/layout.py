"""How training read its source, and finding those columns again in another."""

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from hwperceptron._support.words import counted, listed
from hwperceptron.data.cells import clean, name_key, quoted
from hwperceptron.errors import InputError

ColumnChoice: TypeAlias = Iterable[str | int] | str | int
"""Columns as an option gives them: names, or numbers from 1."""


@dataclass(frozen=True)
class Layout:
    """All that training decided about its source. Columns go by their position there, from 0."""

    width: int
    names: tuple[str, ...] | None = None
    label: int | None = None
    left_out: tuple[int, ...] = ()
    text: tuple[int, ...] = ()  # the columns that hold words, the label's included; the others hold numbers
    declared: tuple[int, ...] = ()  # those in which letter case counts, and `NA` is a category
    units: tuple[str, ...] | None = ()  # each column's `Number.unit`, if any has one; None if not recorded
    decimal: str | None = None
    thousands: bool = False  # whether the mark that is not `decimal` stood between thousands
    subheader: tuple[str, ...] = ()  # the row of units below the header
    first_index: int | None = None  # the number of a LIBSVM file's first feature

    @cached_property
    def kept(self) -> Sequence[int]:
        """The position in the source of each of the table's columns."""
        others = {self.label, *self.left_out} - {None}
        return [at for at in range(self.width) if at not in others] if others else range(self.width)

    def name(self, position: int) -> str:
        if self.names and self.names[position]:
            return self.names[position]
        if self.first_index is not None:
            return f"feature {position + self.first_index}"
        return f"column {position + 1}"

    def unit(self, position: int) -> str | None:
        return None if self.units is None else self.units[position] if self.units else ""

    def find(self, column: str | int, option: str) -> int:
        """A column by name, or by its number from 1. A number that is also a name is taken as the name."""
        text = clean(str(column))
        if isinstance(column, str) and (at := self._named(text)) is not None:
            return at
        if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= self.width:
            return int(text) - 1
        names = f"one of {listed(list(map(quoted, self.names)), 12)}, or " if self.names else ""
        raise InputError(
            f"{option} {quoted(text)} is not a column; give {names}a number from 1 to {self.width}"
        )

    def split(self, columns: ColumnChoice | None) -> Iterable[str | int]:
        """`a,b` is two columns and `all` is every one, unless a column has that very name."""
        for column in column_list(columns):
            if not isinstance(column, str) or column in (self.names or ()):
                yield column
            else:
                yield from range(1, self.width + 1) if column == "all" else filter(None, column.split(","))

    def find_all(self, columns: ColumnChoice | None, option: str) -> set[int]:
        return {self.find(column, option) for column in self.split(columns)}

    @cached_property
    def arrangements(self) -> list[list[int]]:
        """The columns that later rows may have: with and without those left out, and then with the label."""
        label = self.width if self.label is None else self.label
        unlabelled = [[at for at in range(self.width) if at != label], list(self.kept)]
        return unlabelled + [sorted([*columns, label]) for columns in unlabelled]

    def places(self, source: "Layout", may_have_label: bool = True) -> list[tuple[list[int], int | None]]:
        """Each way in which `source` may hold the table: where the features stand, and where the label."""
        if source.names and self.names and source.names != self.names:
            found = {at: place for at in self.kept if (place := source._named(self.names[at])) is not None}
            if absent := [quoted(self.name(at)) for at in self.kept if at not in found]:
                raise InputError(f"the model needs the column {listed(absent)}; add it, named as in training")
            if len(set(found.values())) < len(found):
                raise InputError("training had columns of one name; give the same columns, in that order")
            return [
                ([*found.values()], None if self.label is None else source._named(self.names[self.label]))
            ]
        label, ways = self.width if self.label is None else self.label, []
        for columns in self.arrangements[: 4 if may_have_label or source.names else 2]:
            if len(columns) == source.width:
                position = {old: new for new, old in enumerate(columns)}
                ways.append(([position[at] for at in self.kept], position.get(label)))
        if not ways:
            raise InputError(
                f"there are {counted(source.width, 'column')}, but the model is expecting "
                f"{len(self.arrangements[0])} besides the label; give the columns of training, in their order"
            )
        return ways

    def _named(self, name: str) -> int | None:
        """The column with that exact name, or else with another spelling of it."""
        alike = self._by_key.get(name_key(name), [])
        found = [at for at in alike if self.name(at) == name] or alike
        if len(found) > 1:
            numbers = listed([str(at + 1) for at in found])
            raise InputError(f"columns {numbers} are all called {quoted(name)}; give each its own name")
        return found[0] if found else None

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for at, name in enumerate(self.names or ()):
            positions.setdefault(name_key(name), []).append(at)
        return positions


def column_list(columns: ColumnChoice | None) -> list[str | int]:
    """One column, several or none, as a list."""
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | int | numbers.Integral) else list(columns)
