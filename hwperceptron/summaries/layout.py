"""Lines of text under titles in the margin."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping

from hwperceptron.errors import for_caller

_MARGIN, _WIDTH = 13, 110


def with_titles(sections: Mapping[str, Iterable[str]]) -> list[tuple[str, str]]:
    """Each line beside its section's title, which only the first has. A section with no lines is left out."""
    return [
        (title if number == 0 else "", line)
        for title, lines in sections.items()
        for number, line in enumerate(lines)
    ]


def aligned(sections: Mapping[str, Iterable[str]], margin: int = _MARGIN) -> Iterator[str]:
    """The lines as text, however long they are."""
    return (f"{title:<{margin}}{line}" for title, line in with_titles(sections))


def titled(sections: Mapping[str, Iterable[str]]) -> Iterator[str]:
    """The same with long lines wrapped."""
    wrapper = textwrap.TextWrapper(_WIDTH - _MARGIN, break_long_words=False, break_on_hyphens=False)

    def wrapped(lines: Iterable[str]) -> list[str]:
        # An option and its value may be wrapped apart, so they are spelt first.
        return [part for line in lines for part in wrapper.wrap(for_caller(line))]

    return aligned({title: wrapped(lines) for title, lines in sections.items()})


def by_title(rows: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Sections, from lines that each have their title."""
    sections: dict[str, list[str]] = {}
    for title, line in rows:
        sections.setdefault(title, []).append(line)
    return sections
