"""The lines of a text file."""

from collections.abc import Iterator
from pathlib import Path

from hwperceptron.data.limits import MAX_LINE_CHARACTERS
from hwperceptron.errors import InputError


def read_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig") as file:
        while line := file.readline(MAX_LINE_CHARACTERS + 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters; give one row a line"
                )
            yield line
