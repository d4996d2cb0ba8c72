"""Pages that only notebooks show: of a model, of patterns being stored, and of a verification."""

import dataclasses
import math

from hwperceptron.model import Model
from hwperceptron.report import facts, weights
from hwperceptron.report.page import Figure, HtmlTable, Page, Tile
from hwperceptron.summaries import model as model_words
from hwperceptron.summaries import run as run_words
from hwperceptron.summaries import verification as verification_words
from hwperceptron.summaries.layout import with_titles
from hwperceptron.training import Run
from hwperceptron.verification import Verification


def model_page(model: Model) -> Page:
    rows = with_titles(model_words.sections(model))
    sections = {
        "Setup": [Figure("Design", HtmlTable(rows, style="facts"), width="full")],
        "Weights": weights.of_model(model)[::-1],  # any pictures first
    }
    return Page("Model", "", model_words.headline(model), [], [], sections)


def storing_page(run: Run) -> Page:
    """A symmetric network gives no labels, so its run has no accuracy."""
    return dataclasses.replace(model_page(run.model), kind="Storing", headline=run_words.headline(run))


def verification_page(report: Verification) -> Page:
    tiles = [
        Tile("Conformance", "FAIL" if report.failure else "PASS", verification_words.work(report)),
        facts.core_tile(report.spec),
    ]
    headline, notes = verification_words.headline(report), facts.stage_notes(report.design)
    return Page("Verification", "", headline, tiles, notes, {"Coverage": _coverage(report)})


def _coverage(report: Verification) -> list[Figure]:
    """The bins in three columns. A failure cuts the campaign short, so it has none."""
    bins = [
        (entry.name, f"{entry.hits:,}" if entry.hits else "MISSED")
        for entry in report.coverage
        if not entry.unreachable
    ]
    if report.failure or not bins:
        return []
    height = math.ceil(len(bins) / 3)
    rows = [[text for pair in bins[row::height] for text in pair] for row in range(height)]
    return [Figure("Hits in each reachable bin", HtmlTable(rows, style="facts"), width="full")]
