"""Weka's ARFF: declarations, then comma-separated rows.

SciPy's reader is not used: it has no text attributes or sparse rows, and gives no line numbers.
"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from hwperceptron.data import cells, limits
from hwperceptron.data.formats.head import Head, Row
from hwperceptron.data.formats.lines import read_lines
from hwperceptron.data.formats.parse import parse_regular, parse_rows
from hwperceptron.data.grid import Grid
from hwperceptron.data.table import Reading
from hwperceptron.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|numeric|real|integer|string|date)", re.I
)
_VALUE = re.compile(rf"(?:{_QUOTED}|[^,\t%])+|%.*")
_IRREGULAR = re.compile(r"""['"%{\\\t\r\n]|^#""")


def read_arff(path: Path) -> Grid:
    lines, number = _lines(path), 0
    names, zeros, text = list[str](), list[str](), set[int]()
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@relation"):
            continue
        if not (match := _ATTRIBUTE.match(line)):
            raise InputError(
                f"line {number} ({cells.quoted(line)}) is neither @data nor a numeric, nominal, string "
                "or date @attribute; correct it"
            )
        levels = _values(match[2][1:-1]) if match[2].startswith("{") else []
        if match[2].lower() in ("string", "date") or not set(levels) <= {"0", "1"}:
            text.add(len(names))
        names.append(cells.clean(_unquoted(match[1])))
        zeros.append(levels[0] if levels else "0")
    if not names:
        raise InputError("there are no @attribute lines; declare each column")
    limits.check_dense(1, len(names))
    head = Head(len(names), [at not in text for at in range(len(names))], names)
    head.skip, reading = number, Reading("", "ARFF")

    def locate(row: int) -> str:
        rows = (number for number, _ in _lines(path) if number > head.skip)
        return f"line {next(itertools.islice(rows, row, None))}"

    within_limit = path.stat().st_size <= 2 * limits.MAX_CELLS  # a cell and its comma take two bytes
    grid = parse_regular(path, ",", head, reading, locate, _IRREGULAR) if within_limit else None
    if grid is None or not grid.rows:
        grid = parse_rows(_rows(lines, zeros), head, reading)
    grid.declared_text = text
    return grid


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = ((number, line.strip()) for number, line in enumerate(read_lines(path), 1))
    return ((number, line) for number, line in lines if line and not line.startswith("%"))


def _rows(lines: Iterator[tuple[int, str]], zeros: list[str]) -> Iterator[Row]:
    for number, line in lines:
        if not line.startswith("{"):
            yield number, _values(line)
            continue
        row = zeros.copy()
        for pair in _values(line[1:].rpartition("}")[0] if "}" in line else "?"):
            match = re.fullmatch(r"(\d{1,9})\s+(.+)", pair)
            if not match or int(match[1]) >= len(row):
                raise InputError(
                    f"line {number} is not {{index value, ...}} with indices below {len(row)}; correct it"
                )
            row[int(match[1])] = _unquoted(match[2])
        yield number, row


def _values(line: str) -> list[str]:
    if "," in line and not re.search("['\"%]", line):
        return [value.strip() for value in line.split(",")]
    values = [value.strip() for value in _VALUE.findall(line)]
    return [_unquoted(value) for value in values if value and not value.startswith("%")]


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] in "'\"":
        return re.sub(r"\\(.)", r"\1", value[1:-1]) if "\\" in value else value[1:-1]
    return value
