"""Parts of a page as Jupyter shows them: with no style sheet, so that they suit any theme."""

from collections.abc import Sequence
from dataclasses import dataclass

from hwperceptron._support.words import listed
from hwperceptron.errors import InputError
from hwperceptron.report.page import SIZES, Figure, Page, template

_SHRINK = 0.9  # so that two figures stand side by side in a cell
_LEADING = {"Run": ("Learning", "Geometry"), "Analysis": ("Geometry",), "Exploration": ("Pareto front",)}
"""The sections whose first figures are shown unasked. Of other kinds of page, all are."""


@dataclass(frozen=True, repr=False)
class Excerpt:
    figures: Sequence[Figure]
    top: Page | None = None  # whose verdict comes first

    @classmethod
    def of(cls, page: Page, titles: Sequence[str]) -> "Excerpt":
        if not titles:
            leading = _LEADING.get(page.kind, page.sections)
            return cls([figure for name in leading for figure in page.sections[name][:1]], page)
        return cls([figure for title in titles for figure in _called(page, title)])

    def __repr__(self) -> str:
        return f"<Figures: {'; '.join(figure.title for figure in self.figures)}>"

    def _repr_html_(self) -> str:
        return template("notebook").render(top=self.top, figures=self.figures, widths=SIZES, shrink=_SHRINK)


def _called(page: Page, title: str) -> Sequence[Figure]:
    every = [figure for figures in page.sections.values() for figure in figures]
    found = page.sections.get(title) or [figure for figure in every if figure.title.startswith(title)]
    if not found:
        titles = [repr(figure.title) for figure in every]
        raise InputError(
            f"this page has no figure or section {title!r}; it has {listed(titles, len(titles))}"
        )
    return found
