"""The page for an analysis."""

import numpy as np

from hwperceptron.analysis import Analysis, UnitAnalysis, Verdict
from hwperceptron.design import Design
from hwperceptron.report import facts
from hwperceptron.report.input_space import input_space
from hwperceptron.report.page import Cell, Figure, HtmlTable, Listing, Page, Tile, Tone
from hwperceptron.report.scene import MOST_UNITS, Sample, Scene, Unit
from hwperceptron.report.weight_space import weight_space
from hwperceptron.report.weights import weight_pictures
from hwperceptron.report.words import compact, short
from hwperceptron.spec.formats import Reals
from hwperceptron.summaries import analysis as summary

_ANSWERS: dict[bool | None, tuple[str, Tone]] = {
    True: ("Yes", "good"),
    False: ("No", "bad"),
    None: ("Undecided", "warn"),
}
_MOST_LISTED = 40
_MOST_CIRCLED = 12


def analysis_page(analysis: Analysis) -> Page:
    table, encoder, setup = analysis.table, analysis.encoder, [facts.core_figure(Design.of(analysis.spec))]
    if table and encoder:
        setup.append(facts.data_figure(table, encoder, analysis.classes))
    return Page(
        "Analysis",
        facts.subject(table.reading.source if table else "X"),
        summary.headline(analysis),
        _tiles(analysis),
        list(summary.advice(analysis)),
        {"Geometry": _geometry(analysis), "Proof": _proofs(analysis), "Setup": setup},
        [short(warning, 400) for warning in table.reading.warnings] if table else [],
    )


def _tiles(analysis: Analysis) -> list[Tile]:
    def answer(topic: str, separable: bool | None, detail: str) -> Tile:
        return Tile(topic, _ANSWERS[separable][0], detail, _ANSWERS[separable][1])

    spec, bound, bits = analysis.spec, analysis.update_bound, analysis.safe_weight_bits
    given = "the data as given"
    if not analysis.separable and analysis.by_winner is not None:
        given += f"; by the largest sum, as predictions are made: {_ANSWERS[analysis.by_winner][0].lower()}"
    safe = f"; {bits}-bit weights can never saturate" if bits else ""
    return [
        answer("Linearly separable", analysis.separable, given),
        answer(
            "After quantisation",
            analysis.separable_quantised,
            f"as {spec.input_format} inputs, with {analysis.clipped:,} clipped",
        ),
        Tile(
            "Updates to converge",
            "No bound" if bound is None else f"{_bound(bound)} at most",
            "the theorem needs separable rows and a margin" if bound is None else f"in any order{safe}",
        ),
        facts.core_tile(spec),
    ]


def _bound(updates: int) -> str:
    return f"{updates:,}" if updates < 10**9 else f"{updates * 1.01:.2e}"  # rounded up, to stay a bound


def _geometry(analysis: Analysis) -> list[Figure]:
    shown, table, encoder = analysis.units[:MOST_UNITS], analysis.table, analysis.encoder
    proofs = [unit.after.contradiction for unit in shown]
    circled = [proof.rows if proof and len(proof.rows) <= _MOST_CIRCLED else () for proof in proofs]
    sample = Sample.of(
        analysis.spec, analysis.x, analysis.labels, keep=[row for rows in circled for row in rows]
    )
    planes, picked = [_plane(unit) for unit in shown], np.append(sample.columns, -1)
    units = [
        Unit(unit.label, None if plane is None else plane[picked], circled=rows)
        for unit, plane, rows in zip(shown, planes, circled, strict=True)
    ]
    scene = Scene(sample, units, analysis.classes, encoder, "plane of widest margin")
    cones = weight_space(scene)
    figures = input_space(scene, cones[0].width if cones else "full") + cones
    found = [(unit.label, plane[:-1]) for unit, plane in zip(shown, planes, strict=True) if plane is not None]
    if found and table and encoder:
        w, names = np.array([w for _, w in found]), [scene.class_name(label) for label, _ in found]
        figures += weight_pictures(w, names, table.image_shape, encoder, ": the planes of widest margin")
    return figures


def _plane(unit: UnitAnalysis) -> Reals | None:
    found = unit.guarantee
    return None if found is None else np.append(found.plane.weights, found.plane.bias)


def _proofs(analysis: Analysis) -> list[Figure]:
    rows: list[list[str | Cell]] = []
    for unit in analysis.units[:_MOST_LISTED]:
        found = unit.guarantee
        bounds = (
            [compact(found.margin, 4), compact(found.radius, 4), _bound(found.updates)] if found else [""] * 3
        )
        rows.append([short(analysis.classes[unit.label]), _proof(unit.before), _proof(unit.after), *bounds])
    head = ["Unit for class", "As given", "Quantised", "Margin", "Longest row", "Most updates"]
    caption = "Rows count from 1. Margins and lengths are on the quantised inputs, with the bias's input 1."
    caption += f" The first {len(rows)} units are shown." * (len(rows) < len(analysis.units))
    caption += " For each plane and each contradiction in full, see --json."
    figures = [Figure("Each class against the rest", HtmlTable(rows, head), caption, width="full")]
    if analysis.truth_table:
        lines = Listing(list(analysis.truth_table.lines()))
        figures.insert(0, Figure("The truth table as inequalities", lines, width="full"))
    return figures


def _proof(verdict: Verdict) -> Cell:
    if proof := verdict.contradiction:
        rows = [str(row + 1) for row in proof.rows]
        which = f"rows {', '.join(rows)}" if len(rows) <= 4 else f"{len(rows):,} rows"
        return Cell(f"{which} contradict", "bad")
    return Cell("separable", "good") if verdict.plane else Cell("undecided", "warn")
