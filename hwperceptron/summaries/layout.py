"""Lines of text under titles in the margin."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping

from hwperceptron.errors import for_caller

_MARGIN, _WIDTH = 13, 110


def titled(sections: Mapping[str, Iterable[str]]) -> Iterator[str]:
    """A section with no lines is left out."""
    wrapper = textwrap.TextWrapper(_WIDTH - _MARGIN, break_long_words=False, break_on_hyphens=False)
    for title, lines in sections.items():
        # An option and its value may be wrapped apart, so they are spelt first.
        wrapped = (part for line in lines for part in wrapper.wrap(for_caller(line)))
        for number, line in enumerate(wrapped):
            yield f"{'' if number else title:<{_MARGIN}}{line}"
