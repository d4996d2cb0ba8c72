"""`Columns`: a table of results, for a terminal, a CSV file, a notebook or pandas."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron._support.words import counted, number_text, printable

_FEW_ROWS, _FEW_COLUMNS = 40, 30  # beyond which a table shows only its ends
_BLOCK = 1024  # rows that are turned into text at a time
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*\Z)")


class Columns(dict[str, NDArray[Any]]):
    """Arrays of one length, by name. `pandas.DataFrame` takes it as it is."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.values()), ()))

    def csv(self) -> Iterator[str]:
        """The header and then each row, with no line end. Numbers are exact."""
        line = io.StringIO()
        writer = csv.writer(line)
        for cells in self._cells(_no_formula):
            writer.writerow(cells)
            yield line.getvalue().removesuffix(writer.dialect.lineterminator)
            line.seek(0)
            line.truncate()

    def lines(self) -> Iterator[str]:
        """The same, set out in columns for a reader."""
        return _aligned(self.cells())

    def cells(self) -> list[list[str]]:
        """The header and the rows as text."""
        return [list(cells) for cells in self._cells(_one_line)]

    def _shown(self) -> list[list[str]]:
        """`cells`, without the middle of a long or wide table."""
        kept = Columns({name: _ends(self[name], _FEW_ROWS) for name in _ends(list(self), _FEW_COLUMNS)})
        rows = kept.cells()
        if kept.rows < self.rows:
            rows.insert(1 + _FEW_ROWS // 2, ["..."] * len(kept))
        if len(kept) < len(self):
            for cells in rows:
                cells.insert(_FEW_COLUMNS // 2, "...")
        return rows

    def __repr__(self) -> str:
        return "\n".join([*_aligned(self._shown()), self._size()])

    def _repr_html_(self) -> str:
        head, *body = self._shown()
        rows = [_html_row("th", head), *(_html_row("td", cells) for cells in body)]
        return f'<table class="tex2jax_ignore">{"".join(rows)}</table><p>{self._size()}</p>'

    def _size(self) -> str:
        return f"{counted(self.rows, 'row')}, {counted(len(self), 'column')}"

    def _cells(self, spell: Callable[[str], str]) -> Iterator[Sequence[str]]:
        """The header and then each row. `spell` is applied to the user's text."""
        yield [spell(name) for name in self]
        for first in range(0, self.rows, _BLOCK):
            block = (_texts(values[first : first + _BLOCK], spell) for values in self.values())
            yield from zip(*block, strict=True)


def of_unit(name: str, unit: Any, units: int) -> str:
    """The name of a column that each unit has, such as `z[setosa]`."""
    return name if units == 1 else f"{name}[{unit}]"


def _texts(values: NDArray[Any], spell: Callable[[str], str]) -> list[str]:
    if values.dtype.kind != "f":
        return [spell(str(value)) for value in values.tolist()]
    distinct, places = np.unique(values, return_inverse=True)
    texts = list(map(number_text, distinct.tolist()))
    return [texts[place] for place in places.tolist()]


def _no_formula(text: str) -> str:
    """A spreadsheet would run a cell that starts as a formula does."""
    return f"'{text}" if _FORMULA.match(text) else text


def _one_line(text: str) -> str:
    return printable(text, keep="")


def _ends(items: Any, most: int) -> Any:
    if len(items) <= most:
        return items
    return np.concatenate([np.asarray(items[: most // 2]), np.asarray(items[-most // 2 :])])


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.rjust, cells, widths)) for cells in rows)


def _html_row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
