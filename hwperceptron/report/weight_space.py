"""Weight space for tiny problems: each exemplar is a plane, and the good weights form a cone.

A row's *demand* is its inputs and a 1, negated if it must not fire. Weights meet it if their product with it
is positive.
"""

import numpy as np

from hwperceptron.analysis.constraints import Constraints
from hwperceptron.analysis.nearest import nearest_point
from hwperceptron.analysis.separability import decide
from hwperceptron.report import polygons
from hwperceptron.report.chart import BLUE, GREEN, GREY, INK, ORANGE, RED, Axis, Chart
from hwperceptron.report.page import SIZES, Figure, Key, Width
from hwperceptron.report.scene import FEW_INPUTS, Scene, Unit
from hwperceptron.spec.formats import Reals

MOST_PLANES = 100
_MOST_NAMED = 8
_MOST_UNITS = 3
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)


def weight_space(scene: Scene) -> list[Figure]:
    """Nothing, unless there are few inputs and few different rows."""
    sample = scene.sample
    if sample.inputs > FEW_INPUTS or len(sample.rows) < sample.total or len(scene.units) > _MOST_UNITS:
        return []
    if scene.has_rivals:  # a row then makes no demand of one unit alone
        return []
    x = np.column_stack([sample.x, np.ones(len(sample.x))])
    if len(np.unique(x, axis=0)) > MOST_PLANES:
        return []
    figures = []
    for unit in scene.units:
        fires = scene.fires(unit)
        demands = np.unique(np.where(fires[:, None], x, -x), axis=0)
        verdict = decide(Constraints.of(x[:, :-1]).signed(fires), [nearest_point])
        inside = np.append(verdict.plane.weights, verdict.plane.bias) if verdict.plane else None
        solid = inside is not None and sample.inputs == 2 and len(scene.units) == 1
        width: Width = "third" if solid or len(scene.units) > 1 else "half"
        figures.append(_section(scene, unit, demands, inside, verdict.separable, width))
        if solid and inside is not None:
            figures.append(_solid(scene, unit, demands, inside))
    return figures


def section(demands: Reals, through: Reals) -> Reals:
    """Each demand as a line in the first two weights, with the others held at their values in `through`."""
    return np.column_stack([demands[:, :2], demands[:, 2:] @ through[2:]])


def _section(
    scene: Scene, unit: Unit, demands: Reals, inside: Reals | None, separable: bool | None, width: Width
) -> Figure:
    size = demands.shape[1]
    through = _anchor(unit, demands, inside)
    path = np.array([plane for _, plane in unit.trail] if size == 2 else []).reshape(-1, 2)
    reach = _reach(through, path)
    names = [*(f"weight of {scene.input_name(index)}" for index in range(size - 1)), "bias"]
    across = reach * SIZES[width][0] / SIZES[width][1]
    chart = Chart(Axis(names[0], -across, across), Axis(names[1], -reach, reach), *SIZES[width])
    lines = section(demands, through)
    for line in lines:
        chart.area(polygons.above(chart.box, -line - (0, 0, 1e-12)), GREY, min(0.17, 0.7 / len(lines)))
    chart.area(polygons.above(chart.box, lines) if inside is not None else [], GREEN, 0.3)
    few, unseen = len(lines) <= _MOST_NAMED, []
    for number, (demand, line) in enumerate(zip(demands, lines, strict=True)):
        colour, row = ORANGE if demand[-1] > 0 else BLUE, _row(demand)
        if (ends := polygons.crossing(chart.box, line)) is not None:
            chart.line(ends, colour, 1.8 if few else 0.6, tip=row)
            if few:
                chart.text(ends[0] + (0.08 + 0.07 * (number % 3)) * (ends[1] - ends[0]), row, colour)
        elif few and not line[:2].any():
            unseen.append(f"The plane of {row} is parallel to the section, which {_side(demand, line)} it.")
    keys = [Key("row that must fire", ORANGE, "line"), Key("must not fire", BLUE, "line")]
    keys += [Key("feasible cone", GREEN, "area")] * (inside is not None)
    on_sheet = unit.plane is not None and np.array_equal(unit.plane[2:], through[2:])
    keys += _path(chart, path, unit.plane[:2] if unit.plane is not None and on_sheet else None, scene)

    held = ", ".join(
        f"{what} = {value + 0.0:.4g}" for what, value in zip(names[2:], through[2:], strict=True)
    )
    outcome = {
        True: "What no row rules out is the cone of weights that get every row right.",
        False: f"Together they rule out everything{', in every section' * bool(held)}: the cone is empty.",
        None: "Whether any weights get every row right is undecided.",
    }[separable]
    caption = [f"A section at {held}."] * bool(held)
    caption += [
        "Each row, as the core gets it, is a plane through the origin, and rules out the grey side.",
        outcome,
    ]
    title = "Weight space" + f" for {scene.class_name(unit.label)}" * (len(scene.classes) > 2)
    return Figure(title, chart, " ".join(caption + unseen), keys, width)


def _anchor(unit: Unit, demands: Reals, inside: Reals | None) -> Reals:
    """The unit's own weights, unless a section through them would miss a cone that exists."""
    own = unit.plane if unit.plane is not None and unit.plane.any() else None
    if inside is None:
        return own if own is not None and own[2:].any() else np.append(np.zeros(demands.shape[1] - 1), -1)
    if own is None:
        return inside / (abs(inside).max() or 1)
    box = _SQUARE * _reach(own)
    if polygons.area(polygons.above(box, section(demands, own))) > 1e-6 * polygons.area(box):
        return own
    return inside * float(abs(own).max() / abs(inside).max())


def _solid(scene: Scene, unit: Unit, demands: Reals, inside: Reals) -> Figure:
    """The whole cone for two inputs, cut off square to its axis, with the path that the weights took."""
    axis = inside / np.linalg.norm(inside)
    path = np.array([plane for _, plane in unit.trail]).reshape(-1, 3)
    known = np.vstack([path, axis if unit.plane is None else unit.plane])
    reach = 1.35 * (float(np.linalg.norm(known, axis=1).max()) or 1)
    # Looking from the side, and from a little above, lays the cone across the picture.
    turn = (np.arctan2(axis[1], axis[0]) // (np.pi / 2) + 0.3) * np.pi / 2  # no axis is seen end on
    right = np.array([np.cos(turn), np.sin(turn), 0])
    camera = np.array([right, 0.45 * np.cross((0, 0, 1), right) + (0, 0, 0.9)]).T
    faces = cone_faces(demands, axis, reach)
    arms = np.eye(3) * reach * 0.9
    size = SIZES["third"]
    seen = np.vstack([known, arms, -arms / 3, *faces]) @ camera
    centre, half = (seen.max(0) + seen.min(0)) / 2, (np.ptp(seen, axis=0) / size).max() * 0.58
    across, up = (
        Axis("", c - half * n, c + half * n, hidden=True) for c, n in zip(centre, size, strict=True)
    )
    chart = Chart(across, up, *size)
    names = f"w({scene.input_name(0)})", f"w({scene.input_name(1)})", "bias"
    for arm, name in zip(arms, names, strict=True):
        chart.line(np.array([-arm / 3, arm]) @ camera, GREY, 1)
        chart.text(arm @ camera, name, down=0)
    for demand, face in zip(demands, faces, strict=True):
        chart.area(face @ camera, GREEN, 0.17, stroke=GREEN, tip=f"plane of {_row(demand)}")
    keys = [Key("feasible cone", GREEN, "area")]
    keys += _path(chart, path @ camera, None if unit.plane is None else unit.plane @ camera, scene)
    caption = (
        "The cone's walls are the planes of the rows that bound it. It goes on past where it is cut off."
    )
    moved = " Each update adds a row to the weights, or takes one away." * bool(unit.trail)
    return Figure("The feasible cone", chart, caption + moved, keys, "third")


def cone_faces(demands: Reals, axis: Reals, reach: float) -> list[Reals]:
    """For each demand, the part of its plane that meets all the others, out to `reach` along the axis."""
    frame = np.linalg.svd(axis[None])[2][1:]
    lid = np.column_stack([np.vstack([-axis, frame, -frame]), np.full(5, reach)])
    walls = np.column_stack([demands, np.zeros(len(demands))])
    faces = []
    for number, demand in enumerate(demands):
        sheet = 4 * reach * _SQUARE @ np.linalg.svd(demand[None])[2][1:]
        faces.append(polygons.above(sheet, np.vstack([lid, np.delete(walls, number, axis=0)])))
    return faces


def _path(chart: Chart, path: Reals, end: Reals | None, scene: Scene) -> list[Key]:
    if len(path) > 1:
        chart.line(path, INK, 1.2, opacity=0.75)
        chart.dots(path, INK, 4.5)
    if end is not None:
        chart.dots(end, "#fff", 14)
        chart.dots(end, RED, 10, tip=scene.plane_name)
    keys = [Key("path of learning", INK, "line")] * (len(path) > 1)
    return keys + [Key(scene.plane_name, RED)] * (end is not None)


def _reach(*points: Reals) -> float:
    return 1.7 * (max(float(abs(each).max(initial=0)) for each in points) or 1)


def _row(demand: Reals) -> str:
    return "(" + ", ".join(f"{value + 0.0:.3g}" for value in demand[:-1] * demand[-1]) + ")"


def _side(demand: Reals, line: Reals) -> str:
    return "satisfies" if line[2] > 0 or (line[2] == 0 and demand[-1] > 0) else "fails"
