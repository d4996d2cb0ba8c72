"""Weka's ARFF: declarations, then rows.

SciPy's reader is not used: it has no text attributes or sparse rows, and gives no line numbers.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from hwperceptron.data import cells, limits
from hwperceptron.data.columns import Column
from hwperceptron.data.formats.head import Head, Row
from hwperceptron.data.formats.lines import Contents, Line, filled_lines
from hwperceptron.data.formats.parse import parse_regular, parse_rows
from hwperceptron.data.grid import Grid, Hints, Reading
from hwperceptron.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|numeric|real|integer|string|date)", re.I
)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+")
# The same, where a value may hold spaces, as in: dark red, blue
_SPACED = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}](?:[^,\t%{{}}]*[^\s,%{{}}])?")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}


def read_arff(raw: Contents, hints: Hints) -> Grid:
    lines = ((number, text) for number, line in filled_lines(raw) if (text := line.strip())[:1] not in "%")
    names, kinds, levels, number = list[str](), list[str](), dict[int, list[str]](), 0
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            if match[2].startswith("{"):
                levels[len(names)] = _values(match[2][1:-1], _SPACED if "," in match[2] else _TOKEN)
            names.append(cells.clean(_unquoted(match[1])))
            kinds.append(match[2].lower())
        elif not line.lower().startswith("@relation"):
            raise InputError(
                f"line {number} ({cells.quoted(line)}) is neither @data nor a numeric, nominal, string or "
                "date @attribute; correct it, or flatten a relational attribute into those"
            )
    if not names:
        raise InputError("there are no @attribute lines; declare each column")
    limits.check_dense(1, len(names))
    declared = {at for at, values in levels.items() if not set(values) <= {"0", "1"}}
    numeric = [at not in declared and kind not in ("string", "date") for at, kind in enumerate(kinds)]
    # Whatever training saw, this format's numbers have decimal points.
    head = Head(
        Reading("", "ARFF"), replace(hints, decimal="point"), len(names), tuple(names), number, numeric
    )
    zeros = [[*levels.get(at, ()), "0"][0] for at in range(len(names))]
    grid = parse_regular(raw, ",", head, r"""['"%{\\\t\r\n]""") or parse_rows(_rows(lines, zeros), head)
    grid.declared, grid.dates = declared, {at for at, kind in enumerate(kinds) if kind == "date"}
    for column in (Column(grid, at, hints, True) for at in sorted(declared)):
        if undeclared := {*column.words} - {*map(cells.clean, levels[column.at]), *column.missing}:
            word = min(undeclared)
            raise column.refusal(word, f"{cells.quoted(word)} is not declared; add it to the @attribute")
    return grid


def _rows(lines: Iterator[Line], zeros: list[str]) -> Iterator[Row]:
    for number, line in lines:
        sparse = line.startswith("{")
        row = _values(line, _TOKEN if sparse else _SPACED)
        row = row if sparse or len(row) >= len(zeros) else _values(line, _TOKEN)
        if len(row) > 3 and row[-3] == "{" and row[-1] == "}":
            if not re.fullmatch(r"1(\.0*)?", row[-2]):
                raise InputError(
                    f"line {number} has an instance weight, which a core cannot learn; delete it"
                )
            del row[-3:]
        if sparse:
            indices, values, row, closed = row[1:-1:2], row[2:-1:2], zeros.copy(), row[-1] == "}"
            fitting = all(index.isdecimal() and len(index) < 9 and int(index) < len(row) for index in indices)
            if not (closed and fitting and len(indices) == len(values)):
                raise InputError(
                    f"line {number} is not {{index value, ...}} with indices below {len(row)}; fix it"
                )
            for index, value in zip(indices, values, strict=True):
                row[int(index)] = value
        yield number, row


def _values(line: str, token: re.Pattern[str]) -> list[str]:
    return [_unquoted(value) for value in token.findall(line) if value[0] != "%"]


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] in "'\"":
        inside = value[1:-1]
        return re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), inside) if "\\" in inside else inside
    return value
