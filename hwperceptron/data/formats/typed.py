"""Tables that were typed to be looked at: with ruled lines, or as a truth table with arrows and brackets."""

import re
from collections.abc import Iterable, Iterator, Sequence

from hwperceptron.data.formats.head import Row

_RULE = re.compile(r"(?=.*(---|===|:-|-:|-\+-|--\|--|[\u2500-\u257f]{3}))[-=+|: \u2500-\u257f]+")
_UPRIGHTS = str.maketrans("\u2502\u2503\u2551", "|||")
_LINES_TO_FIRST_RULE = 4

_BIT = re.compile(r"[-+]?[01]|[TF]|true|false", re.IGNORECASE)
# A mark stands between bits. Colons and bars need their spaces, unlike those in the cells 1:1 and 0|1.
_MARK = re.compile(r"[\w)] *(--?>|=>?|\u2192|: ) *[-+\w]|^\(.*\) +[-+\w]+$|\s# ")
_BAR = re.compile(r"\s\|+\s")
_GAP = re.compile(r"--?>|=>?|[\u2192:,;|()]")
_CELL = re.compile(r"(?:(?!--?>)[^\s=>\u2192:,;|()\"])+")
_COMMENT = re.compile(r"(?:^|\s)#(?:\s|$)")


def is_ruled(top: Sequence[str]) -> bool:
    """Whether a line of dashes lies above or below the header, as in Markdown."""
    return any(_RULE.fullmatch(line.strip()) for line in top[:_LINES_TO_FIRST_RULE])


def unruled(lines: Iterable[str]) -> Iterator[str]:
    """Rules become blank lines, which keeps the line numbers, and the bars of a frame go."""
    for line in lines:
        text = line.translate(_UPRIGHTS).strip()
        if _RULE.fullmatch(text):
            yield "\n"
        elif text.startswith("|") and text.endswith("|"):
            yield text[1:-1] + "\n"
        else:
            yield line


def is_marked(top: Sequence[str]) -> bool:
    """Whether most lines are like `0 1 | 1` or `(0, 1) -> 1`, which no one separator can cut."""
    return 2 * sum(map(_is_marked, top)) >= max(1, len(top))


def holds_a_mark(word: str) -> bool:
    return bool(_GAP.search(word) or _COMMENT.search(word))


def marked_rows(lines: Iterable[str], top: Sequence[str]) -> Iterator[Row]:
    """The rows of a table that `is_marked`."""
    width, begun = len(_bits(next(filter(_is_marked, top)))), False
    for number, line in enumerate(lines, 1):
        row = _bits(line)
        # Only a line above the first row can be a header; below it, too many cells are a mistake.
        begun = begun or any(map(_BIT.fullmatch, row[:1]))
        yield number, row if begun or not row else _names(line, width)


def _bits(line: str) -> list[str]:
    return _CELL.findall(_COMMENT.split(line, 1)[0])


def _is_marked(line: str) -> bool:
    if not (_MARK.search(line) or _BAR.search(line)):
        return False
    row = _bits(line)
    if len(row) < 2 or not all(map(_BIT.fullmatch, row)):
        return False
    return bool(_MARK.search(line)) or any(len(_bits(part)) > 1 for part in line.split("|"))


def _names(line: str, width: int) -> list[str]:
    """A name may hold spaces if marks set it apart. Otherwise only the last may, as `A xor B` does."""
    apart = [name.strip() for name in _GAP.split(line) if name.strip()]
    if len(apart) == width:
        return apart
    found = list(_CELL.finditer(line))
    if len(found) <= width:
        return [cell[0] for cell in found]
    return [*(cell[0] for cell in found[: width - 1]), line[found[width - 1].start() :].strip()]
