"""Charts of a search's cores, by area against accuracy or throughput, and a core's figures as text."""

from collections.abc import Callable, Sequence

from hwperceptron._support.words import counted, percent
from hwperceptron.exploration import Candidate, Exploration
from hwperceptron.report.chart import BLUE, GREEN, GREY, INK, ORANGE, RED, Axis, Chart
from hwperceptron.report.page import SIZES, Figure, Key
from hwperceptron.report.words import compact
from hwperceptron.summaries.exploration import margin_of

_MOST_TIPS = 300
_ZOOM = 12  # points of accuracy below the best, under which cores are of no interest
_PALE = "#a5c8f2"


def accuracy_chart(found: Exploration) -> Figure:
    best = 100 * max(core.accuracy for core in found.candidates)
    worst = 100 * min(core.accuracy for core in found.front)
    named = [100 * core.accuracy for core in (found.default, found.recommended) if core]
    needed = [100 * share for share in [found.needs.min_accuracy] if share]
    axis = Axis.around("accuracy", [best, max(worst, best - _ZOOM), *named, *needed], suffix="%")
    chart, keys = _scatter(found, axis, lambda core: 100 * core.accuracy, found.candidates, needed)
    caption = f"Accuracy is {how_scored(found)}. The line is the best that so many LUTs can buy."
    if below := sum(100 * core.accuracy < axis.low for core in found.candidates):
        caption += f" Below the chart: {counted(below, 'core')}."
    caption += " A core that was chosen for its score tends to score a little lower on new rows."
    return Figure("Accuracy against area", chart, caption, keys)


def throughput_chart(found: Exploration) -> Figure:
    least = found.needs.min_accuracy or 0
    accurate = [core for core in found.candidates if core.accuracy >= least]
    needed = [rate for rate in [found.needs.min_throughput] if rate]
    rates = [core.throughput for core in (found.default, *found.candidates)]
    axis = Axis.around("exemplars per second", rates + needed, log=True)
    chart, keys = _scatter(found, axis, lambda core: core.throughput, accurate, needed)
    caption = "The line is the most that so many LUTs can buy" + " at the accuracy needed" * bool(least)
    caption += ". The front weighs accuracy, LUTs, DSPs and throughput together, so here it is a band."
    return Figure("Throughput against area", chart, caption, keys)


def _scatter(
    found: Exploration,
    axis: Axis,
    measure: Callable[[Candidate], float],
    eligible: Sequence[Candidate],
    needed: Sequence[float],
) -> tuple[Chart, list[Key]]:
    """Every core by area and `measure`, with the staircase of the best `eligible` ones."""

    def points(cores: Sequence[Candidate]) -> list[tuple[float, float]]:
        return [(max(1, core.luts), measure(core)) for core in cores]

    budget = [luts for luts in [found.needs.max_luts] if luts]
    areas = [luts for luts, _ in points([found.default, *found.candidates])] + budget
    label = "LUTs (estimates, but for the finalists)" if any_synthesized(found) else "LUTs (estimates)"
    chart = Chart(Axis.around(label, areas, log=True), axis, *SIZES["half"])
    # Thousands of cores fall on far fewer pixels.
    chart.dots(points(found.candidates), GREY, 4, coarse=True, opacity=0.5)
    chart.line(staircase(points(eligible), chart.x.high), INK, 1.2)
    good = set(eligible)
    short_of = [core for core in found.front if core not in good]
    chart.dots(points(short_of), _PALE, 5, coarse=True)
    if len(front := [core for core in found.front if core in good]) > _MOST_TIPS:
        chart.dots(points(front), BLUE, 5, coarse=True)
    else:
        for core in front:
            chart.dots(points([core]), BLUE, 6, tip=_tip(core))
    for value in needed:
        chart.line([(chart.x.low, value), (chart.x.high, value)], RED, 1.2, dashed=True)
    for value in budget:
        chart.line([(value, axis.low), (value, axis.high)], RED, 1.2, dashed=True)
    for name, named, colour in (
        ("default", found.default, ORANGE),
        ("recommended", found.recommended, GREEN),
    ):
        if named:
            chart.dots(points([named]), "#fff", 16)
            chart.dots(points([named]), colour, 12, tip=_tip(named))
            chart.text(points([named])[0], name, INK, down=20 if colour == ORANGE else -10)
    keys = [Key("on the Pareto front", BLUE), Key("beaten by another", GREY)]
    keys += [Key("on the front, but not accurate enough", _PALE)] * bool(short_of)
    return chart, keys + [Key("need", RED, "dash")] * bool(needed or budget)


def staircase(points: Sequence[tuple[float, float]], end: float) -> list[tuple[float, float]]:
    """The corners of the highest value reached at or before each area."""
    corners: list[tuple[float, float]] = []
    for area, value in sorted(points, key=lambda point: (point[0], -point[1])):
        if not corners or value > corners[-1][1]:
            corners += [(area, last) for _, last in corners[-1:]] + [(area, value)]
    return corners + [(end, last) for _, last in corners[-1:]]


def any_synthesized(found: Exploration) -> bool:
    return any(core.synthesized for core in found.finalists)


def how_scored(found: Exploration) -> str:
    return f"by {found.folds}-fold cross-validation" if found.folds > 1 else "on the training rows"


def luts_of(core: Candidate) -> str:
    return f"{'≈' * (not core.synthesized)}{core.luts:,}"


def rate_of(core: Candidate) -> str:
    return "≈" * (not core.placed) + compact(core.throughput, 3)


def _tip(core: Candidate) -> str:
    spec = core.searched
    return (
        f"{spec.input_format} inputs, {spec.weight_format} weights, margin {margin_of(core)}, "
        f"{counted(spec.lanes, 'lane')}{f', {core.passes} passes' * (core.passes > 1)}: "
        f"{percent(core.accuracy)}, {luts_of(core)} LUTs, {rate_of(core)}/s"
    )
