"""The data that `train`, `analyze` and `explore` are given, as a table."""

import contextlib
import dataclasses
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from hwperceptron._support.words import listed
from hwperceptron.data import Table, read_table
from hwperceptron.data.arrays import is_frame, label_array
from hwperceptron.data.layout import ColumnChoice, column_list
from hwperceptron.errors import InputError
from hwperceptron.model import Model


@dataclass
class DataOptions:
    """The options of `read_table`. Columns may be given one or several at a time, and are kept as lists."""

    label: str | int | None = None
    drop: ColumnChoice = ()
    include: ColumnChoice = ()
    categories: ColumnChoice = ()
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None

    def __post_init__(self) -> None:
        self.drop, self.include, self.categories = map(
            column_list, (self.drop, self.include, self.categories)
        )

    @classmethod
    def split(cls, options: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Those among a caller's keywords, and the other keywords."""
        names = {field.name for field in dataclasses.fields(cls)}
        others = {name: value for name, value in options.items() if name not in names}
        return cls(**{name: options[name] for name in names & options.keys()}), others

    @property
    def of_file(self) -> dict[str, Any]:
        """Those that say how a file is written. They apply to the test rows too."""
        return {"encoding": self.encoding, "decimal": self.decimal, "header": self.header}

    def including(self, column: str | int | None) -> Self:
        return dataclasses.replace(self, include=[*column_list(self.include), *column_list(column)])

    def numbered_for(self, data: Any) -> Self:
        """With `label` and `drop` as for a file.

        Where a DataFrame's names are numbers, a number is a name.
        """
        names = data.columns.tolist() if is_frame(data) else []
        if not any(isinstance(name, numbers.Integral) for name in names):
            return self

        def number(column: Any) -> int:
            if column not in names:
                raise InputError(
                    f"the DataFrame has no column {column!r}; give one of the names in its columns"
                )
            return names.index(column) + 1

        label = None if self.label is None else number(self.label)
        return dataclasses.replace(self, label=label, drop=list(map(number, column_list(self.drop))))


def read_data(data: Any, y: ArrayLike | None, options: DataOptions, like: Model | None = None) -> Table:
    """Rows with their labels. Given a model, they are read `like` the rows that it was trained on."""
    if isinstance(data, str | os.PathLike) or (is_frame(data) and y is None and options.label is not None):
        if y is not None:
            raise InputError("a file holds its own labels; choose their column with label=")
        if like is not None:
            return like.read(data, labelled=True, **options.of_file)
        return read_table(data, **vars(options.numbered_for(data)))
    if options.label is not None or options.drop:
        raise InputError(
            "label and drop choose the columns of a file or a DataFrame; with y, give X as it should be"
        )
    if like is not None:
        table = like.read(data, **options.of_file)
    elif isinstance(data, Table):
        table = data
    else:
        table = Table.from_arrays(data, None, options.include, options.categories, options.decimal)
    if table.doubt:
        raise InputError(table.doubt)
    return table if y is None else dataclasses.replace(table, labels=label_array(y, len(table)))


def check_columns(model: Model, data: Any, options: DataOptions, bank: str | int | None) -> list[str]:
    """A resumed model keeps its columns, so refuse options that ask for others. Return any warnings."""
    if options.label is None and bank is None and not (options.drop or options.include or options.categories):
        return []  # `partial_fit` comes here for every row
    layout, options = model.encoder.layout, options.numbered_for(data)

    def position(column: str | int) -> int | None:
        with contextlib.suppress(InputError):  # training never saw it
            return layout.find(column, "")
        return None

    def positions(columns: ColumnChoice) -> list[int | None]:
        return [position(column) for column in layout.split(columns)]

    label = options.label
    banked = None if model.bank is None else layout.kept[model.bank.input(0).column]
    included = column_list(options.include)
    named = [column for column in included if column != "all" or column in (layout.names or ())]
    for option, differs in (
        ("--label", label is not None and (layout.label is None or position(label) != layout.label)),
        ("--bank", bank is not None and (banked is None or position(bank) != banked)),
        ("--drop", any(at in layout.kept for at in positions(options.drop))),
        ("--include", any(at in layout.left_out for at in positions(named))),
        ("--categories", any(at not in layout.text for at in positions(options.categories))),
    ):
        if differs:
            raise InputError(f"the resumed model was trained with another {option}; leave it out")
    # `all` cannot be refused: a model that was trained with it may have left out dropped and empty columns.
    missed = sorted(set(layout.left_out) - set(positions(options.drop)))
    if len(named) == len(included) or not missed:
        return []
    names = listed([layout.name(at) for at in missed])
    return [
        f"the resumed model keeps its columns, so --include all does not add {names}; train anew for that"
    ]
