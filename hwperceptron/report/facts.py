"""The core and the data in words, as every page gives them."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from hwperceptron import data
from hwperceptron._support.words import counted, listed, percent
from hwperceptron.design import Design
from hwperceptron.export import describe
from hwperceptron.model import Model
from hwperceptron.model.score import recall_words
from hwperceptron.report.page import Figure, HtmlTable, Tile
from hwperceptron.report.words import short
from hwperceptron.spec import CoreSpec
from hwperceptron.summaries.layout import by_title, with_titles

_MOST_STAGES = 4


def stage_notes(design: Design) -> list[str]:
    return [f"{line[0].upper()}{line[1:]}." for line in design.describe_stages()[:_MOST_STAGES]]


def subject(source: str) -> str:
    return "Data given in Python" if source == "X" else short(PurePath(source).name, 80)


def in_bank(model: Model, bank: int) -> str:
    return f" in bank {bank:,}, the busiest of {model.spec.banks:,}" * (model.inlet.banks > 1)


def core_tile(spec: CoreSpec, topic: str = "Core") -> Tile:
    parts = [
        f"{spec.weight_format} weights",
        counted(spec.units, "unit"),
        spec.describe_intake(),
        *[f"{spec.passes:,} passes"] * (spec.passes > 1),
        *[counted(spec.banks, "bank")] * (spec.banks > 1),
        spec.describe_learning(),
    ]
    return Tile(topic, f"{spec.inputs:,} x {spec.input_format}", ", ".join(parts))


def recall_tile(recall: Sequence[float | None], classes: Sequence[Any], majority: float) -> Tile:
    """To stand beside the accuracy, which can be high while a rare class is never found."""
    lowest = min((share for share in recall if share is not None), default=0)
    words = recall_words(recall, [short(label, 24) for label in classes], 3)
    return Tile(
        "Lowest recall", percent(lowest), f"{words}; the commonest class is {percent(majority)} of the rows"
    )


def core_figure(design: Design) -> Figure:
    rows = with_titles(by_title(describe.summary(design)))
    return Figure("Core", HtmlTable(rows, style="facts"))


def data_figure(
    table: data.Table, encoder: data.Encoder, classes: Sequence[Any], more: Sequence[tuple[str, str]] = ()
) -> Figure:
    source, *notes = table.reading.lines()
    rows = [
        ("Source", source),
        *(("", short(note, 400)) for note in notes),
        ("Inputs", short("; ".join(encoder.lines()), 400)),
        ("Classes", listed([short(label) for label in classes], 10)),
        *more,
    ]
    return Figure("Data", HtmlTable(rows, style="facts"))
