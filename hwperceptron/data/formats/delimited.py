"""Text with one row a line: commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from hwperceptron.data import cells
from hwperceptron.data.formats.head import Row, is_comment, read_head
from hwperceptron.data.formats.lines import Contents, Line, filled_lines
from hwperceptron.data.formats.parse import parse_regular, parse_rows
from hwperceptron.data.grid import Grid, Hints, Reading
from hwperceptron.errors import InputError

_ALONE = "line ends"  # there is one column
_MARKS = "spaces and marks"  # a truth table such as `0 1 -> 1`
_SINGLE = {"tabs": "\t", "semicolons": ";", "commas": ",", "bars": "|", _ALONE: "\x1f"}
_RUNS = {"runs of tabs": re.compile(r'"([^"]*)"|([^\t]+)'), "spaces": re.compile(r'"([^"]*)"|(\S+)')}

_RULE = re.compile(r"\s*(?=.*(---|===|:-|-:|-\+-|--\|--|[\u2500-\u257f]{3}))[-=+|: \u2500-\u257f]+")
_UPRIGHTS = str.maketrans("\u2502\u2503\u2551", "|||")
_TIME = r"(?:[\d/-]{8,10}[ T])?\d\d:\d\d:\d\d(?:[.:]\d+)?"
# What a serial monitor puts before a line, and the brackets round a printed tuple or list.
_WRAPPED = re.compile(
    rf"(?:\[{_TIME}\] *+(?![,;\t])|{_TIME}(?: *-?> *|:? +(?=(?![-+]\d{{4}})[-+]?\d+(?:\.\d+)?[,;].*[,;.])))?"
    r"(?:\s*[(\[{<]([^][(){}<>]*)[)\]}>],?\s*|(.*))"
)
_GAP = re.compile(r'--?>|=>?|[\u2192:,;|()"]')
_BITS = re.compile(r"(\s*([-+]?[01]|[TF]|true|false)\b){2,}\s*", re.IGNORECASE)
# A mark stands between bits. Colons and bars need their spaces, unlike those in the cells 1:1 and 0|1.
_MARK = re.compile(
    r"[\w)] *(--?>|=>?|\u2192|: ) *[-+\w]|^\(.*\) +[-+\w]+$|\s# |\w[ ,;]+\w+\s\|+\s"
    r"|^(?=.*\w +\w)[^,;|]*[,;|][^,;|]*$"
)


def read_delimited(raw: Contents, hints: Hints) -> Grid:
    top = _first_lines(raw)
    ruled = any(_RULE.fullmatch(text) for _, text in top[:4])
    bare = list(_unwrapped(top, ruled))
    plain, separator = bare == top, _separator(bare, hints)

    def rows() -> Iterator[Row]:
        return _rows(filled_lines(raw) if plain else _unwrapped(filled_lines(raw), ruled), separator)

    head = read_head(rows(), hints, Reading("", "text", separator=separator))
    grid = parse_regular(raw, _SINGLE[separator], head) if plain and separator in _SINGLE else None
    return grid or parse_rows(rows(), head)


def _first_lines(raw: Contents) -> list[Line]:
    """Enough to judge the separator by: fewer if they are long, and comments only if that is all."""
    top = list(itertools.islice((line for line in filled_lines(raw) if not is_comment([line[1]], 1)), 60))
    top = top or list(itertools.islice(filled_lines(raw), 60))
    longest = max((len(text) for _, text in top), default=1)
    return top[: max(4, 20_000 // longest)]


def _separator(lines: list[Line], hints: Hints) -> str:
    """By the name that a summary gives it."""
    marked = sum(bool(_MARK.search(text) and _BITS.fullmatch(" ".join(_bits(text)))) for _, text in lines)
    if 2 * marked >= max(1, len(lines)) and not any(map(_GAP.search, hints.categories)):
        return _MARKS
    return max((*_SINGLE, *_RUNS), key=lambda separator: _fit(lines, separator, hints))


def _unwrapped(lines: Iterable[Line], ruled: bool) -> Iterator[Line]:
    """Without what surrounds the cells. A table is `ruled` if it has lines of dashes, as in Markdown."""
    for number, text in lines:
        if ruled:
            text = re.sub(
                r"^\s*\|(.*)\|\s*$", r"\1", "" if _RULE.fullmatch(text) else text.translate(_UPRIGHTS)
            )
        if (match := _WRAPPED.fullmatch(text)) and (text := match[match.lastindex or 0]):
            yield number, text


def _fit(lines: list[Line], separator: str, hints: Hints) -> float:
    """The right separator gives rows of one length, whose cells tend to be numbers or known categories."""
    if separator != _ALONE and not any(_SINGLE.get(separator, "") in text for _, text in lines):
        return 0.0
    rows = [row for _, row in _rows(lines, separator, strict=False)]
    alone = separator == _ALONE and hints.trained and len(hints.trained.kept) == 1
    widths = Counter(len(row) for row in rows if len(row) > 1 or alone)
    if 3 * widths.total() < len(rows) or not widths:
        return 0.01 * (separator == _ALONE)
    width, count = widths.most_common(1)[0]
    if separator == "bars" and len(rows[0]) == 1 and re.search("[,;\t]", lines[0][1]):
        count //= 2  # as in the genotype 0|1, below a header that has another separator
    some = [cell.strip() for row in rows[-12:] if len(row) == width for cell in row[:20]] or ["?"]
    known = sum(not cells.is_word(cell) or cells.word_key(cell) in hints.categories for cell in some)
    left_whole = sum(cell.endswith((",", ";")) or "\t" in cell or ";" in cell for cell in some)
    # Cutting at spaces also frees the numbers in phrases, so it has to win clearly.
    odds = 0.9 if separator == "spaces" else 1.01 if alone and hints.mark(",", set()) == "," else 1
    return count / len(rows) * (1 + (known - left_whole / 2) / len(some)) * odds


def _bits(text: str) -> list[str]:
    return _GAP.sub(" ", re.split(r"(?:^|\s)#(?:\s|$)", text)[0]).split()


def _marked_rows(lines: Iterable[Line]) -> Iterator[Row]:
    """Of a truth table such as `0 1 | 1`. Its last name may hold spaces, and any if marks set it apart."""
    lines = [(number, text) for number, text in lines if _bits(text)]
    first, width = next((n, len(_bits(text))) for n, text in lines if _BITS.fullmatch(" ".join(_bits(text))))
    for number, text in lines:
        apart = [name.strip() for name in _GAP.split(text) if name.strip()]
        names = apart if len(apart) == width else " ".join(_bits(text)).split(" ", width - 1)
        yield number, names if number < first else _bits(text)


def _rows(lines: Iterable[Line], separator: str, strict: bool = True) -> Iterator[Row]:
    if separator == _MARKS:
        yield from _marked_rows(lines)
    elif separator in _RUNS:
        for number, text in lines:
            if separator == "spaces" and '"' not in text:
                yield number, text.split()
            else:
                yield number, [inside or bare for inside, bare in _RUNS[separator].findall(text)]
    else:
        padded, numbers = re.compile(rf'" +(?=[{_SINGLE[separator]}]|$)'), []

        def texts() -> Iterator[str]:
            for number, text in lines:
                numbers.append(number)
                if '"' in text:  # a stray quote in a comment, or spaces after a closing one, break nothing
                    text = text.replace('"', "") if text.startswith("# ") else padded.sub('"', text)
                yield text + "\n"

        try:
            for row in csv.reader(
                texts(), delimiter=_SINGLE[separator], skipinitialspace=True, strict=strict
            ):
                yield numbers[0], row
                numbers.clear()
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"line {numbers[0]} has a broken quote or an overlong cell ({error}); "
                    'close the quote, and write "" for one inside a cell'
                ) from None
