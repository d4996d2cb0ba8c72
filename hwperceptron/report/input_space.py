"""The data, with each unit's line and the lines that it went through."""

from hwperceptron.report import polygons
from hwperceptron.report.chart import BLUE, GREY, INK, ORANGE, PALETTE
from hwperceptron.report.page import SIZES, Figure, Gallery, Key, Width
from hwperceptron.report.scene import MOST_ROWS, Sample, Scene, Unit
from hwperceptron.report.sheet import PANEL_ROWS, Sheet

_MOST_LINES = 24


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
    return " ".join(parts) + sampled(sample, PANEL_ROWS if len(scene.classes) > 2 else MOST_ROWS)
