"""Figures of how learning went, and of how well the result classifies."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hwperceptron._support.words import counted, percent
from hwperceptron.model.columns import Columns
from hwperceptron.report.chart import BLUE, GREEN, GREY, ORANGE, Axis, Chart
from hwperceptron.report.page import Cell, Figure, HtmlTable, Key, Tone
from hwperceptron.report.pictures import heat_map
from hwperceptron.report.words import class_name, short
from hwperceptron.training import Epoch, Score, Scores

_MOST_POINTS = 400
_MOST_DOTS = 40
_MOST_CELLS = 20  # classes, up to which the confusion matrix shows its counts
_MOST_LISTED = 10
_ROW_SETS = ("Training", "Test")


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
        caption += " h1 is the first hidden unit. No port shows its z and y, so they are the golden model's."
    return Figure("Exemplar by exemplar", table, caption, width="full")


def envelope(points: Any) -> Any:
    """A long curve's lowest and highest point in each stretch, which is all that a chart could show."""
    if len(points) <= _MOST_POINTS:
        return points
    stretches = np.array_split(np.arange(len(points)), _MOST_POINTS // 2)
    extremes = [each[pick(points[each, 1])] for each in stretches for pick in (np.argmin, np.argmax)]
    return points[np.unique([0, *extremes, len(points) - 1])]


def against_float(fixed: Scores, exact: Scores) -> Figure:
    pairs = [(name, a, b) for name, a, b in zip(_ROW_SETS, fixed, exact, strict=True) if a and b]
    rows: list[list[str | Cell]] = [
        ["Rows", *(f"{len(a.labels):,}" for _, a, _ in pairs)],
        ["Fixed point, on the core", *(Cell(percent(a.accuracy), bar=a.accuracy) for _, a, _ in pairs)],
        ["Unquantised float", *(Cell(percent(b.accuracy), "warn", bar=b.accuracy) for _, _, b in pairs)],
        ["Quantisation loss", *(f"{100 * (b.accuracy - a.accuracy):.1f} points" for _, a, b in pairs)],
        ["Only the core is right", *(f"{_only(a, b):,}" for _, a, b in pairs)],
        ["Only float is right", *(f"{_only(b, a):,}" for _, a, b in pairs)],
    ]
    caption = (
        "The float run follows the same rule in the same order, with unrounded inputs and unbounded weights. "
        "A gap is the price of the word widths, not a conformance failure. It can be negative, since one "
        "different decision changes every later update."
    )
    return Figure(
        "Fixed point against float", HtmlTable(rows, ["", *(name for name, _, _ in pairs)]), caption
    )


def confusion(scores: Scores, classes: Sequence[Any]) -> list[Figure]:
    """On the test rows if there are any, with the classes that fare worst."""
    score, where = (scores.test, "test") if scores.test else (scores.train, "training")
    counts, names = score.confusion(len(classes)), [short(label, 24) for label in classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    caption = "Rows are true classes and columns predicted ones, shaded by share of the row."
    if unseen := int(np.count_nonzero(score.labels < 0)):
        caption += f" Left out: {counted(unseen, 'row')} with a label that training never saw."
    title, per_class = f"Confusion matrix, {where} rows", _per_class(score, classes, where)
    if len(classes) > _MOST_CELLS:
        signed = np.sqrt(shares) * np.where(np.eye(len(classes)), 1, -1)
        caption += " Right answers are blue and wrong ones orange."
        return [Figure(title, heat_map(signed, "confusion matrix", 256), caption), per_class]

    def cell(true: int, said: int) -> Cell:
        count = counts[true, said]
        tone: Tone = "warn" if count and true != said else ""
        return Cell(f"{count:,}" if count else "·", tone, heat=float(np.sqrt(shares[true, said])))

    order = range(len(names))
    rows: list[list[str | Cell]] = [[names[true], *(cell(true, said) for said in order)] for true in order]
    crowded = max(map(len, names)) > (12 if len(names) <= 4 else 4)
    table = HtmlTable(rows, ["true \\ predicted", *names], "matrix turned" if crowded else "matrix")
    return [Figure(title, table, caption, width="full" if len(names) > _MOST_LISTED else "half"), per_class]


def _per_class(score: Score, classes: Sequence[Any], where: str) -> Figure:
    counts = score.confusion(len(classes))
    right, true, said = counts.diagonal(), score.sizes(len(classes)), counts.sum(axis=0)
    shown = np.flatnonzero(true)
    if many := len(shown) > _MOST_LISTED:
        shown = shown[np.argsort(right[shown] / true[shown], kind="stable")[:_MOST_LISTED]]
    wrong = counts - np.diag(right)
    rows: list[list[str | Cell]] = [
        [
            short(classes[label]),
            f"{true[label]:,}",
            Cell(percent(right[label] / true[label]), bar=right[label] / true[label]),
            percent(right[label] / said[label]) if said[label] else "none",
            class_name(classes[wrong[label].argmax()]) if wrong[label].any() else "",
        ]
        for label in shown.tolist()
    ]
    title = f"The {_MOST_LISTED} classes with the lowest recall" if many else "Each class"
    return Figure(
        f"{title}, {where} rows", HtmlTable(rows, ["Class", "Rows", "Recall", "Precision", "Mistaken for"])
    )


def _only(score: Score, other: Score) -> int:
    return int(np.count_nonzero((score.predicted == score.labels) & (other.predicted != other.labels)))
