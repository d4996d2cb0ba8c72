"""What a page is made of, and its HTML. Every string in these parts is plain text, and is escaped."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import jinja2

from hwperceptron import __version__
from hwperceptron._support.files import MARK
from hwperceptron._support.words import printable
from hwperceptron.errors import for_caller
from hwperceptron.report.chart import Chart

Tone = Literal["", "good", "warn", "bad"]
Width = Literal["third", "half", "full"]

SIZES: dict[Width, tuple[int, int]] = {"third": (320, 300), "half": (500, 400), "full": (1040, 400)}
"""Of a large chart, in pixels, so that its text comes out the same size at each width."""


class Tile(NamedTuple):
    """One answer of the verdict."""

    topic: str
    answer: str
    detail: str
    tone: Tone = ""


class Key(NamedTuple):
    """One entry of a legend."""

    text: str
    colour: str
    shape: Literal["dot", "ring", "line", "dash", "area", "fade"] = "dot"


class Cell(NamedTuple):
    """A table cell with a `bar` from -1 to 1 behind its text, or a `heat` from 0 to 1 in its tone."""

    text: str
    tone: Tone = ""
    bar: float | None = None
    heat: float | None = None


@dataclass(frozen=True)
class HtmlTable:
    """The first cell of each row names it. `facts` are words, and `numbers` are set to the right."""

    rows: Sequence[Sequence[str | Cell]]
    head: Sequence[str] = ()
    style: Literal["facts", "numbers", "numbers dense", "matrix", "matrix turned"] = "numbers"
    marked: Collection[int] = ()  # rows that stand out


@dataclass(frozen=True)
class Picture:
    uri: str
    description: str


@dataclass(frozen=True)
class Gallery:
    """Small charts or pictures side by side, each with a name."""

    panels: Sequence[tuple[str, Chart | Picture]]


@dataclass(frozen=True)
class Listing:
    lines: Sequence[str]


@dataclass(frozen=True)
class Figure:
    title: str
    body: Chart | HtmlTable | Gallery | Picture | Listing
    caption: str = ""
    legend: Sequence[Key] = ()
    width: Width = "half"


@dataclass(frozen=True)
class Page:
    """A section with no figures is left out."""

    kind: str
    subject: str
    headline: str
    tiles: Sequence[Tile]
    notes: Sequence[str]
    sections: Mapping[str, Sequence[Figure]]
    warnings: Sequence[str] = ()

    def html(self, command: str | None = None) -> str:
        sections = {title: figures for title, figures in self.sections.items() if figures}
        return template("page").render(
            page=self, sections=sections, command=command, mark=MARK, version=__version__
        )


@functools.cache
def template(name: str) -> jinja2.Template:
    def shown(value: Any) -> Any:
        return printable(value) if type(value) is str else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.filters["for_caller"] = for_caller
    return environment.get_template(f"{name}.html.j2")
