"""The data, with each unit's line and the lines that it went through."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hwperceptron.fixed import Reals
from hwperceptron.report import polygons
from hwperceptron.report.chart import BLUE, GREY, INK, ORANGE, PALETTE, Axis, Chart
from hwperceptron.report.page import SIZES, Figure, Gallery, Key, Width
from hwperceptron.report.scene import Scene, Unit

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
    caption = _caption(scene)
    keys = [Key(scene.plane_name, INK, "line")] * any(unit.plane is not None for unit in units)
    keys += [Key("during learning, early to late", INK, "fade")] * any(len(unit.trail) > 1 for unit in units)
    keys += [Key("rows that contradict each other", INK, "ring")] * any(unit.circled for unit in units)
    if len(scene.classes) == 2:
        chart = _unit_chart(scene, units[0], ORANGE, BLUE, SIZES[width])
        classes = [Key(f"class {scene.class_name(0)}", BLUE), Key(f"class {scene.class_name(1)}", ORANGE)]
        return [Figure("Input space", chart, caption, classes + keys, width)]

    size = (340, 280) if len(units) <= 3 else (205, 195)
    panels = [
        (scene.class_name(unit.label), _unit_chart(scene, unit, PALETTE[unit.label], GREY, size))
        for unit in units
    ]
    if len(units) < len(scene.classes):
        caption += f" The first {len(units)} of {len(scene.classes):,} units are shown."
    title, rest = "Input space: each class against the rest", Key("other classes", GREY)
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


def _unit_chart(scene: Scene, unit: Unit, colour: str, others: str, size: tuple[int, int]) -> Chart:
    view, fires, panel = view_for(scene, unit), scene.fires(unit), len(scene.classes) > 2
    chart = _blank(scene, view, size)
    if unit.plane is not None:
        chart.area(polygons.above(chart.box, view.line(unit.plane)), colour, 0.08)
    for rows, shade in ((~fires, others), (fires, colour)):
        points = view.points[rows]
        points = points[:: -(-len(points) // _PANEL_ROWS) or 1] if panel else points
        chart.dots(points, shade, _dot_size(scene) * (0.7 if panel else 1), opacity=0.75)
    most = _MOST_LINES // 2 if panel or scene.sample.inputs > 2 else _MOST_LINES
    shown = np.unique(np.linspace(0, len(unit.trail) - 1, min(most, len(unit.trail))).round().astype(int))
    for rank, index in enumerate(shown, 1):
        when, plane = unit.trail[index]
        _draw(chart, view.line(plane), INK, 1, opacity=f"{0.1 + 0.4 * rank / len(shown):.2f}", tip=when)
    if unit.plane is not None:
        _draw(chart, view.line(unit.plane), INK, 2 if panel else 2.8, tip=scene.plane_name)
    if unit.circled:
        points = view.points[np.isin(scene.sample.rows, unit.circled)]
        chart.rings(points, INK, _dot_size(scene) * (0.7 if panel else 1) / 2 + 2)
    return chart


def _all_units(scene: Scene) -> Figure:
    view, labels = view_for(scene, scene.units[0]), scene.sample.labels
    chart = _blank(scene, view, SIZES["full"])
    chart.dots(view.points[labels >= len(scene.units)], GREY, _dot_size(scene), opacity=0.5)
    for unit in scene.units:
        colour = PALETTE[unit.label]
        chart.dots(view.points[scene.fires(unit)], colour, _dot_size(scene), opacity=0.75)
        if unit.plane is not None:
            _draw(chart, view.line(unit.plane), colour, 2, tip=scene.class_name(unit.label))
    keys = [Key(scene.class_name(unit.label), PALETTE[unit.label]) for unit in scene.units]
    caption = (
        "Each line has the colour of its class. Where several units fire, or none, the largest sum wins."
    )
    return Figure("Input space: all units", chart, caption, keys, width="full")


def _blank(scene: Scene, view: View, size: tuple[int, int]) -> Chart:
    pad = 0.3 if len(view.points) <= 16 else 0.06
    named = size[0] > 300 or scene.sample.inputs <= 2
    axes = (
        Axis.around(name * named, values, pad, whole=not (values % 1).any())
        for name, values in zip(view.names, view.points.T, strict=True)
    )
    return Chart(next(axes), next(axes), *size)


def _dot_size(scene: Scene) -> float:
    rows = len(scene.sample.rows)
    return 14 if rows <= 16 else 7 if rows <= 300 else 5


def _draw(chart: Chart, line: Reals, colour: str, width: float, **style: Any) -> None:
    if (ends := polygons.crossing(chart.box, line)) is not None:
        chart.line(ends, colour, width, **style)


def _caption(scene: Scene) -> str:
    sample, planes = scene.sample, [unit.plane is not None and unit.plane[:-1].any() for unit in scene.units]
    parts = ["A unit fires on the tinted side of its line."] * any(planes)
    if sample.inputs <= 2:
        parts.append("Inputs are in the data's own units.")
    else:
        across = ["the distance from the unit's plane, so each row is on its true side"] * any(planes)
        across += ["the direction from the other rows' mean to that of the class"] * (not all(planes))
        parts.append(
            f"A projection of {sample.inputs:,} inputs. Across: {'; with no plane, '.join(across)}. "
            "Up: the direction at right angles to that in which the rows spread most."
        )
        if any(unit.trail for unit in scene.units):
            parts.append("Earlier lines are where earlier planes cut this sheet.")
    if len(sample.rows) < sample.total or (len(scene.classes) > 2 and len(sample.rows) > _PANEL_ROWS):
        parts.append(f"The dots are a sample of the {sample.total:,} rows, before quantisation.")
    return " ".join(parts)
