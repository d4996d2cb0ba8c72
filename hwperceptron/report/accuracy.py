"""Figures of how well a run's model classifies."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hwperceptron._support.words import counted, percent
from hwperceptron.report.page import Cell, Figure, HtmlTable, Tone
from hwperceptron.report.pictures import heat_map
from hwperceptron.report.words import class_name, short
from hwperceptron.training import Score, Scores

_MOST_CELLS = 20  # classes, up to which the confusion matrix shows its counts
_MOST_LISTED = 10
_ROW_SETS = ("Training", "Test")


def against_float(fixed: Scores, exact: Scores) -> Figure:
    """A column for the training rows, and one for any test rows."""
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
    """The rows that `score` has right and `other` has wrong."""
    return int(np.count_nonzero((score.predicted == score.labels) & (other.predicted != other.labels)))
