"""Figures of how learning went."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hwperceptron._support.words import counted, percent
from hwperceptron.model.columns import Columns
from hwperceptron.report.chart import BLUE, GREEN, GREY, ORANGE, Axis, Chart
from hwperceptron.report.page import Figure, HtmlTable, Key
from hwperceptron.report.words import short
from hwperceptron.training import Epoch

_MOST_POINTS = 400
_MOST_DOTS = 40


def mistakes_per_epoch(
    history: Sequence[Epoch], unquantised: Sequence[int], rows: int, kept_epoch: int
) -> list[Figure]:
    if not history:
        return []
    curves = [("mistakes on the core", BLUE, [(each.number, each.mistakes) for each in history])]
    if any(each.updates != each.mistakes for each in history):
        curves.append(("updates", GREY, [(each.number, each.updates) for each in history]))
    if unquantised:
        curves.append(("mistakes in float", ORANGE, list(enumerate(unquantised, history[0].number))))
    every = np.concatenate([points for _, _, points in curves])
    chart = Chart(
        Axis.around("epoch", every[:, 0], 0.03, whole=True),
        Axis.from_zero(f"mistakes in {counted(rows, 'row')}", every[:, 1], whole=True),
    )
    for _, colour, points in sorted(curves, key=lambda curve: curve[1] != GREY):
        chart.line(
            envelope(np.array(points)), colour, 2 if len(points) < 100 else 1.2, dashed=colour == ORANGE
        )
    if len(history) <= _MOST_DOTS:
        for each in history:
            tip = f"epoch {each.number:,}: {counted(each.mistakes, 'mistake')}"
            chart.dots((each.number, each.mistakes), BLUE, tip=tip)
    if kept_epoch >= history[0].number:
        chart.rule(kept_epoch, f"kept: epoch {kept_epoch:,}", GREEN)
    keys = [Key(name, colour, "dash" if colour == ORANGE else "line") for name, colour, _ in curves]
    caption = "Rows that the core got wrong as they passed, before it learnt from them."
    return [Figure("Mistakes per epoch", chart, caption, keys)]


def online_curve(curve: Sequence[float], rows: int) -> list[Figure]:
    """`curve` has the accuracy in equal stretches of the stream."""
    ends = np.linspace(0, rows, len(curve) + 1)[1:]
    so_far = np.cumsum(curve) / np.arange(1, len(curve) + 1)
    lines = [("in each stretch", GREY, 100 * np.array(curve)), ("so far", BLUE, 100 * so_far)]
    chart = Chart(
        Axis.from_zero("rows", ends, whole=True),
        Axis.around("% right", np.append(lines[0][2], 100), 0.04),
    )
    for _, colour, values in lines:
        chart.line(np.column_stack([ends, values]), colour, 2 if colour == BLUE else 1.2)
    chart.dots((ends[-1], 100 * so_far[-1]), BLUE, tip=f"{percent(so_far[-1])} over the whole stream")
    stretch = counted(round(rows / len(curve)), "row")
    caption = f"Each row is predicted before it is learnt. A stretch is about {stretch}."
    return [
        Figure("Online accuracy", chart, caption, [Key(name, colour, "line") for name, colour, _ in lines])
    ]


def trace(columns: Columns) -> Figure:
    head, *rows = columns.cells()
    updated = columns["updated"]
    table = HtmlTable(
        rows, [short(name, 24) for name in head], "numbers dense", np.flatnonzero(updated).tolist()
    )
    caption = (
        "z is the summed input less the threshold t, y the output and O the correct one. "
        "The weights are those after the exemplar, read from the circuit. Updates are shaded."
    )
    if "h1.y" in columns:
        caption += (
            " h1 is the first hidden unit. No port shows its z and y, so they are the golden model's. "
            "A layer with bipolar inputs takes a y of 0 as -1."
        )
    return Figure("Exemplar by exemplar", table, caption, width="full")


def envelope(points: Any) -> Any:
    """A long curve's lowest and highest point in each stretch, which is all that a chart could show."""
    if len(points) <= _MOST_POINTS:
        return points
    stretches = np.array_split(np.arange(len(points)), _MOST_POINTS // 2)
    extremes = [each[pick(points[each, 1])] for each in stretches for pick in (np.argmin, np.argmax)]
    return points[np.unique([0, *extremes, len(points) - 1])]
