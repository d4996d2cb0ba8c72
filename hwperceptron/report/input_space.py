"""The data, with each unit's line and the lines that it went through."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwperceptron.report import polygons
from hwperceptron.report.chart import BLUE, GREY, INK, ORANGE, PALETTE, Axis, Chart
from hwperceptron.report.page import SIZES, Figure, Gallery, Key, Width
from hwperceptron.report.scene import MOST_ROWS, Sample, Scene, Unit
from hwperceptron.spec.formats import Reals
from hwperceptron.values import Flags

_MOST_LINES = 24
_PANEL_ROWS = 400
_ROUNDS = 20  # of power iteration: any direction of wide spread will do


@dataclass(frozen=True)
class View:
    """A flat sheet in input space: the point (u, v) stands for the inputs `origin + (u, v) @ basis`."""

    points: Reals
    origin: Reals
    basis: Reals
    names: tuple[str, str]

    def line(self, plane: Reals) -> Reals:
        """Where a unit's plane cuts the sheet."""
        return np.append(self.basis @ plane[:-1], self.origin @ plane[:-1] + plane[-1])


def input_space(scene: Scene, width: Width = "full") -> list[Figure]:
    """One chart for a single unit, or a small one for each."""
    sample, units = scene.sample, scene.units
    single = len(scene.classes) == 2
    size = SIZES[width] if single else (340, 280) if len(units) <= 3 else (205, 195)
    colours = [(ORANGE, BLUE)] if single else [(PALETTE[unit.label], GREY) for unit in units]
    sheets = [_unit_sheet(scene, unit, *pair, size) for unit, pair in zip(units, colours, strict=False)]
    moved = any(sheet.has_trail for sheet in sheets)
    caption = _caption(scene, moved)
    keys = [Key(scene.plane_name, INK, "line")] * any(unit.plane is not None for unit in units)
    keys += [Key("during learning, early to late", INK, "fade")] * moved
    keys += [Key("rows that contradict each other", INK, "ring")] * any(unit.circled for unit in units)
    if single:
        classes = [Key(scene.class_name(0), BLUE), Key(scene.class_name(1), ORANGE)]
        return [Figure(_space(scene), sheets[0].chart, caption, classes + keys, width)]

    panels = [(scene.unit_name(unit), sheet.chart) for unit, sheet in zip(units, sheets, strict=True)]
    if len(units) < len(scene.classes):
        caption += f" The first {len(units)} of {len(scene.classes):,} units are shown."
    against = "its rival" if scene.has_rivals else "the rest"
    title, rest = f"{_space(scene)}: each class against {against}", Key("other classes", GREY)
    together = [_all_units(scene)] if sample.inputs == 2 else []
    return [*together, Figure(title, Gallery(panels), caption, [rest, *keys], width="full")]


def view_for(scene: Scene, unit: Unit) -> View:
    """The inputs themselves if there are one or two; otherwise a projection in which the line is exact."""
    x, inputs = scene.sample.x, scene.sample.inputs
    if inputs <= 2:
        encoder = scene.encoder
        offset, scale = (encoder.offset, encoder.scale) if encoder else (np.zeros(inputs), np.ones(inputs))
        points = x * scale + offset
        if inputs == 1:
            points = np.column_stack([points, scene.sample.labels])
        names = scene.input_name(0), "class number" if inputs == 1 else scene.input_name(1)
        return View(points, -offset / scale, np.eye(2, inputs) / scale, names)

    mean, fires = np.asarray(x.mean(axis=0)).ravel(), scene.fires(unit)
    if unit.plane is not None and unit.plane[:-1].any():
        along, bias, name = unit.plane[:-1], unit.plane[-1], "distance from the plane"
    else:
        along = x.T @ (fires - fires.mean())
        bias, name = -along @ mean, "between the means"
    length = float(np.linalg.norm(along)) or 1.0
    along, shift = along / length, (mean @ along + bias) / length
    basis = np.array([along, _widest(x, mean, along)])
    points = x @ basis.T - basis @ mean + (shift, 0)
    return View(points, mean - shift * along, basis, (name, "widest other direction"))


def _widest(x: Any, mean: Reals, along: Reals) -> Reals:
    """The direction at right angles to `along` in which the rows spread most. Sparse rows stay sparse."""
    direction = np.random.default_rng(0).standard_normal(len(mean))
    for _ in range(_ROUNDS):
        direction = x.T @ (x @ direction - mean @ direction)
        before = np.linalg.norm(direction)
        direction -= along * (along @ direction)
        if (length := np.linalg.norm(direction)) <= 1e-9 * before:
            return np.zeros(len(mean))
        direction /= length
    return direction


class Sheet:
    """A chart of the sample as seen for one unit, on which rows and planes are drawn."""

    def __init__(self, scene: Scene, unit: Unit, size: tuple[int, int], panel: bool = False) -> None:
        self._scene, self._panel = scene, panel
        self.has_trail = False  # an earlier line can be seen
        self.view = view = view_for(scene, unit)
        count, named = len(view.points), size[0] > 300 or scene.sample.inputs <= 2
        axes = (
            Axis.around(name * named, values, 0.3 if count <= 16 else 0.06, whole=not (values % 1).any())
            for name, values in zip(view.names, view.points.T, strict=True)
        )
        self.chart = Chart(next(axes), next(axes), *size)
        self._dot = (14 if count <= 16 else 7 if count <= 300 else 5) * (0.7 if panel else 1)

    def rows(self, chosen: Flags, colour: str) -> None:
        points = self.view.points[chosen]
        step = max(1, -(-len(points) // _PANEL_ROWS)) if self._panel else 1
        self.chart.dots(points[::step], colour, self._dot, opacity=0.75)

    def every_class(self) -> list[Key]:
        """Each of the first few in a colour of its own."""
        scene, labels = self._scene, self._scene.sample.labels
        colours = PALETTE[: len(scene.classes)]
        self.rows(labels >= len(colours), GREY)
        for label, colour in enumerate(colours):
            self.rows(labels == label, colour)
        keys = [Key(scene.class_name(label), colour) for label, colour in enumerate(colours)]
        return keys + [Key("other classes", GREY)] * (len(scene.classes) > len(colours))

    def circle(self, rows: Sequence[int]) -> None:
        self.chart.rings(self.view.points[np.isin(self._scene.sample.rows, rows)], INK, self._dot / 2 + 2)

    def plane(self, plane: Reals, colour: str, width: float, **style: Any) -> None:
        if (ends := polygons.crossing(self.chart.box, self.view.line(plane))) is not None:
            self.chart.line(ends, colour, width, **style)

    def trail(self, trail: Sequence[tuple[str, Reals]], kept: Reals | None, most: int) -> None:
        """The planes that cross the chart, but for any that would lie under the `kept` one."""
        visible = [
            (when, plane)
            for when, plane in trail
            if polygons.crossing(self.chart.box, self.view.line(plane)) is not None
            and (kept is None or not np.array_equal(plane, kept))
        ]
        shown = np.linspace(0, len(visible) - 1, min(most, len(visible))).round().astype(int)
        for rank, index in enumerate(shown, 1):
            when, plane = visible[index]
            self.plane(plane, INK, 1, opacity=f"{0.1 + 0.4 * rank / len(shown):.2f}", tip=when)
        self.has_trail |= bool(visible)


def _unit_sheet(scene: Scene, unit: Unit, colour: str, others: str, size: tuple[int, int]) -> Sheet:
    panel = len(scene.classes) > 2
    sheet, fires = Sheet(scene, unit, size, panel), scene.fires(unit)
    if unit.plane is not None:
        sheet.chart.area(polygons.above(sheet.chart.box, sheet.view.line(unit.plane)), colour, 0.08)
    sheet.rows(~fires, others)
    sheet.rows(fires, colour)
    sheet.trail(unit.trail, unit.plane, _MOST_LINES // 2 if panel or scene.sample.inputs > 2 else _MOST_LINES)
    if unit.plane is not None:
        sheet.plane(unit.plane, INK, 2 if panel else 2.8, tip=scene.plane_name)
    if unit.circled:
        sheet.circle(unit.circled)
    return sheet


def _all_units(scene: Scene) -> Figure:
    sheet = Sheet(scene, scene.units[0], SIZES["full"])
    keys = sheet.every_class()
    for unit in scene.units:
        if unit.plane is not None:
            sheet.plane(unit.plane, PALETTE[unit.label], 2, tip=scene.unit_name(unit))
    caption = "Each line has the colour of its class. " + (
        "It is where that class ties with its rival."
        if scene.has_rivals
        else "Where several units fire, or none, the largest sum wins."
    )
    return Figure(f"{_space(scene)}: all units", sheet.chart, caption, keys, "full")


def sampled(sample: Sample, most: int = MOST_ROWS) -> str:
    """A sentence for a caption, if some rows are not drawn."""
    partial = len(sample.rows) < sample.total or len(sample.rows) > most
    return f" The dots are a sample of the {sample.total:,} rows." * partial


def _space(scene: Scene) -> str:
    return "The last layer's inputs" if scene.fired else "Input space"


def _caption(scene: Scene, moved: bool) -> str:
    sample, planes = scene.sample, [unit.plane is not None and unit.plane[:-1].any() for unit in scene.units]
    tint = "A unit fires on its line and on the tinted side."
    if scene.has_rivals:
        tint = "On the tinted side a unit's sum beats that of its rival, which is most often the runner-up."
    parts = [tint] * any(planes)
    if sample.inputs <= 2:
        parts += ["Rows are quantised, and shown in the data's own units."] * (not scene.fired)
    else:
        across = ["the distance from the unit's plane, so that each row is on its true side"] * any(planes)
        across += ["the direction from the other rows' mean to that of the class"] * (not all(planes))
        what = "hidden units' fire bits" if scene.fired else "quantised inputs"
        parts.append(
            f"A projection of {sample.inputs:,} {what}. Across: {'; with no plane, '.join(across)}. "
            "Up: the direction at right angles to that in which the rows spread most."
        )
        if moved:
            parts.append("Earlier lines are where earlier planes cut this sheet.")
    return " ".join(parts) + sampled(sample, _PANEL_ROWS if len(scene.classes) > 2 else MOST_ROWS)
