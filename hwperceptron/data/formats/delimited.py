"""Text with one row a line: commas, semicolons, tabs, bars or runs of spaces between the cells."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from hwperceptron.data import cells, limits
from hwperceptron.data.formats import typed
from hwperceptron.data.formats.head import Row, check_decimal, first_rows, has_content, is_comment, read_head
from hwperceptron.data.formats.lines import read_lines
from hwperceptron.data.formats.parse import parse_regular, parse_rows
from hwperceptron.data.grid import Grid, Hints
from hwperceptron.data.table import Reading
from hwperceptron.errors import InputError

_SINGLE = {"tabs": "\t", "semicolons": ";", "commas": ",", "bars": "|"}
_RUNS = {"runs of tabs": re.compile(r'"([^"]*)"|([^\t\n]+)'), "spaces": re.compile(r'"([^"]*)"|(\S+)')}


def read_delimited(path: Path, hints: Hints) -> Grid:
    ruled = typed.is_ruled(top := _top(read_lines(path)))

    def lines() -> Iterator[str]:
        return typed.unruled(read_lines(path)) if ruled else read_lines(path)

    top = _top(lines()) if ruled else top
    # To a model that has categories, the marks may be among them.
    if typed.is_marked(top) and not any(map(typed.holds_a_mark, hints.words)):
        sample = first_rows(typed.marked_rows(lines(), top))
        reading = Reading("", "text", separator="spaces and marks")
        return parse_rows(typed.marked_rows(lines(), top), read_head(sample, hints), reading)
    return _separated(path, lines, top, hints, regular=not ruled)


def _separated(
    path: Path, lines: Callable[[], Iterator[str]], top: list[str], hints: Hints, regular: bool
) -> Grid:
    """`regular` says that the `lines` are the file's own, so that Arrow may read it as it is."""
    candidates = [name for name in (*_SINGLE, *_RUNS) if name != "bars" or not _bars_are_in_cells(top)]
    separator = max(candidates, key=lambda separator: _fit(top, separator))
    if not _fit(top, separator) or (hints.width == 1 and hints.decimal == "," and separator == "commas"):
        separator = "semicolons"  # One column, whose numbers may have decimal commas.
    sample = first_rows(_rows(lines(), separator))
    head = read_head(sample, hints)
    if separator != "commas":
        check_decimal(sample, head)
    if head.width * path.stat().st_size > limits.MAX_CELLS * sum(map(len, top)) / len(top):
        limits.check_dense(sum(1 for line in read_lines(path) if line.strip()), head.width)

    def locate(row: int) -> str:
        filled = (line for line, its in _rows(lines(), separator) if line > head.skip and has_content(its))
        return f"line {next(itertools.islice(filled, row, None))}"

    reading = Reading("", "text", separator=separator if head.width > 1 else None)
    if (
        regular
        and separator in _SINGLE
        and (grid := parse_regular(path, _SINGLE[separator], head, reading, locate))
    ):
        return grid
    try:
        return parse_rows(_rows(lines(), separator, head.warnings), head, reading)
    except InputError:
        # Tabs that line columns up may be doubled only far down the file.
        lined_up = (len(row) for line, row in _rows(lines(), "runs of tabs") if row and line > head.skip)
        if separator != "tabs" or any(width != head.width for width in lined_up):
            raise
    reading.separator = "runs of tabs"
    return parse_rows(_rows(lines(), reading.separator), head, reading)


def _top(lines: Iterable[str]) -> list[str]:
    top, size = [], 0
    for line in lines:
        if line.strip() and not is_comment([line.strip()], 1):
            top.append(line)
            size += len(line)
            if len(top) >= 60 or (size > 20_000 and len(top) >= 4):
                break
    return top or [""]


def _bars_are_in_cells(top: list[str]) -> bool:
    """As in the genotype 0|1: the header has none, and another separator cuts it and each row alike."""
    cuts = ({line.count(mark) for line in top} for mark in ",;\t")
    return "|" not in top[0] and any(len(counts) == 1 and 0 not in counts for counts in cuts)


def _fit(lines: list[str], separator: str) -> float:
    """The right separator gives rows of one length, whose cells tend to be numbers."""
    try:
        rows = [row for _, row in _rows(lines, separator, strict=False) if row]
    except InputError:
        return 0.0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if 3 * widths.total() < len(rows) or not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    some = [cell.strip() for row in rows if len(row) == width for cell in row[:20]]
    plausible = sum(not cells.is_word(cell) for cell in some) / len(some)
    # Cutting at spaces also frees the numbers in phrases, so it has to win clearly.
    left_whole = sum(cell.endswith((",", ";")) or "\t" in cell or ";" in cell for cell in some) / len(some)
    return count / len(rows) * (1 + plausible - left_whole / 2) * (0.9 if separator == "spaces" else 1)


def _rows(
    lines: Iterable[str], separator: str, warnings: list[str] | None = None, strict: bool = True
) -> Iterator[Row]:
    if separator in _RUNS:
        for number, line in enumerate(lines, 1):
            if separator == "spaces" and '"' not in line:
                yield number, line.split()
            else:
                yield number, [inside or bare for inside, bare in _RUNS[separator].findall(line)]
        return
    # A stray quote in a comment, or spaces after a closing one, are not broken quoting.
    mark = _SINGLE[separator]
    padded = re.compile(rf'" +(?=[{mark}\n]|$)')
    lines = (
        line.replace('"', "") if line.startswith("# ") else padded.sub('"', line) if '" ' in line else line
        for line in lines
    )
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=strict)
    done = 0
    try:
        for row in reader:
            if reader.line_num > done + 1 and warnings is not None:
                warnings.append(
                    f"lines {done + 1} to {reader.line_num} are one row, as a quoted cell spans them"
                )
                warnings = None
            done = reader.line_num
            yield done, row
    except csv.Error as error:
        raise InputError(
            f"line {done + 1} has a broken quote or an overlong cell ({error}); "
            'close the quote, and write "" for one inside a cell'
        ) from None
