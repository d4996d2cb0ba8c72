"""Laying out lines of either language."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator

COLUMNS, INDENT = 120, "    "
_REMARK_COLUMN = 48


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (INDENT + line if line else line for line in lines)


def paragraphs(texts: Iterable[str], mark: str) -> Iterator[str]:
    """The texts as lines of comment, which start with `mark`."""
    for text in texts:
        yield from textwrap.wrap(text, COLUMNS, initial_indent=f"{mark} ", subsequent_indent=f"{mark} ")


def remarked(code: str, remark: str, mark: str) -> str:
    return f"{code}  {mark} {remark}" if remark else code


def laid_out(lines: Iterable[str], mark: str) -> Iterator[str]:
    """Whole lines. Remarks are aligned, or put above code that leaves no room, and long code is wrapped."""
    for line in lines:
        code, _, remark = line.partition(f"  {mark} ")
        indent = line[: len(line) - len(line.lstrip())]
        if line.endswith("\n"):  # many lines, which are laid out already
            yield line
        elif not code.strip():
            yield f"{line}\n"
        else:
            *first, last = _wrapped(code.rstrip(), indent + INDENT)
            column = min(_REMARK_COLUMN, COLUMNS - len(f"  {mark} {remark}"))
            beside = remarked(last.ljust(column), remark, mark).rstrip()
            if remark and len(beside) > COLUMNS:
                first, beside = [f"{indent}{mark} {remark[0].upper()}{remark[1:]}", *first], last
            yield from (f"{each}\n" for each in (*first, beside))


def _wrapped(code: str, hanging: str) -> Iterator[str]:
    """The code in lines. Each is broken in its last third, at the space that is least deep in brackets."""
    depths = list(itertools.accumulate((character in "([{") - (character in ")]}") for character in code))
    start, indent = 0, ""
    while len(indent) + len(code) - start > COLUMNS:
        end = start + max(COLUMNS - len(indent), COLUMNS // 2)
        spaces = [at for at in range(end - COLUMNS // 3, min(end + 1, len(code))) if code[at] == " "]
        cut = min(
            spaces, key=lambda at: (depths[at], code[at - 1] not in ",;", -at), default=code.find(" ", end)
        )
        if cut < 0:
            break
        yield indent + code[start:cut].rstrip()
        start, indent = cut + 1, hanging
    yield indent + code[start:]
