"""A flat sheet through input space, as a chart on which rows and planes are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwperceptron.report import polygons
from hwperceptron.report.chart import GREY, INK, PALETTE, Axis, Chart
from hwperceptron.report.page import Key
from hwperceptron.report.scene import Scene, Unit
from hwperceptron.spec.formats import Reals
from hwperceptron.values import Flags

PANEL_ROWS = 400  # the most that a small chart shows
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
        count = len(view.points)
        names = view.names if size[0] > 300 or scene.sample.inputs <= 2 else ("", "")
        across, up = (
            Axis.around(name, values, 0.3 if count <= 16 else 0.06, whole=not (values % 1).any())
            for name, values in zip(names, view.points.T, strict=True)
        )
        self.chart = Chart(across, up, *size)
        self._dot = (14 if count <= 16 else 7 if count <= 300 else 5) * (0.7 if panel else 1)

    def rows(self, chosen: Flags, colour: str) -> None:
        points = self.view.points[chosen]
        step = max(1, -(-len(points) // PANEL_ROWS)) if self._panel else 1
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
