"""The page for a search: the recommended core, and the Pareto front that it was chosen from."""

from collections.abc import Callable, Sequence

import numpy as np

from hwperceptron._support.words import counted, percent
from hwperceptron.exploration import Candidate, Exploration
from hwperceptron.report import facts
from hwperceptron.report.chart import BLUE, GREEN, GREY, INK, ORANGE, RED, Axis, Chart
from hwperceptron.report.page import SIZES, Cell, Figure, HtmlTable, Key, Listing, Page, Tile
from hwperceptron.report.words import compact, short
from hwperceptron.spec.corefile import core_text
from hwperceptron.summaries.exploration import headline

_MOST_LISTED = 20
_MOST_TIPS = 300
_ZOOM = 12  # points of accuracy below the best, under which cores are of no interest
_PALE = "#a5c8f2"
_ESTIMATES = "A figure marked ≈ is an estimate, or rests on an assumed clock."


def exploration_page(found: Exploration) -> Page:
    chosen = found.recommended
    setup = [_search(found)]
    if chosen and chosen.hidden:
        caption = "Give run these with the same data. A core file holds no hidden layer."
        options = found.run_options().replace(" --", "\n--").splitlines()
        setup.append(Figure("To train it again", Listing(options), caption))
    elif chosen:
        lines = core_text(chosen.spec).splitlines()[1:]
        setup.append(Figure("core.toml", Listing(lines), "run, export and synth take it with --core."))
    return Page(
        "Exploration",
        facts.subject(found.source),
        headline(found),
        _tiles(found),
        [f"Needs: {_needs(found)}."]
        + ["The weights, lanes and passes are those of the hidden layer."] * bool(found.default.hidden),
        {
            "Pareto front": [_accuracy_chart(found), _throughput_chart(found)],
            "Cores": _tables(found),
            "Setup": setup,
        },
        [short(warning, 400) for warning in [*found.warnings, found.shortfall] if warning],
    )


def _tiles(found: Exploration) -> list[Tile]:
    core, default = found.recommended, found.default
    if core is None:
        return [
            Tile("Recommended", "None", "no core meets the needs", "bad"),
            Tile("Best accuracy", percent(max(each.accuracy for each in found.candidates)), _scored(found)),
            Tile(
                "Least area", f"{_luts(min(found.candidates, key=lambda each: each.luts))} LUTs", "on an ECP5"
            ),
        ]
    source = "by Yosys" if core.synthesized else "an estimate"
    clock = f"{core.mhz:g} MHz ({'by nextpnr' if core.placed else 'assumed'})"
    return [
        _recommended(core),
        Tile(
            "Accuracy",
            percent(core.accuracy),
            f"{_scored(found)}; the default has {percent(default.accuracy)}",
        ),
        facts.recall_tile(core.recall, found.classes, found.majority),
        Tile(
            "Area on an ECP5",
            f"{_luts(core)} LUTs",
            f"and {counted(core.dsps, 'DSP')}, {source}; the default has {_luts(default)} LUTs",
        ),
        Tile("Exemplars per second", _rate(core), f"{core.cycles:,.2f} cycles each at {clock}"),
    ]


def _recommended(core: Candidate) -> Tile:
    tile = facts.core_tile(core.design.inlet if core.hidden else core.spec, "Recommended")
    return tile._replace(detail=core.describe()[0] if core.hidden else tile.detail, tone="good")


def _accuracy_chart(found: Exploration) -> Figure:
    best = 100 * max(core.accuracy for core in found.candidates)
    worst = 100 * min(core.accuracy for core in found.front)
    named = [100 * core.accuracy for core in (found.default, found.recommended) if core]
    needed = [100 * share for share in [found.needs.min_accuracy] if share]
    axis = Axis.around("accuracy", [best, max(worst, best - _ZOOM), *named, *needed], suffix="%")
    chart, keys = _scatter(found, axis, lambda core: 100 * core.accuracy, found.candidates, needed)
    caption = f"Accuracy is {_scored(found)}. The line is the best that so many LUTs can buy."
    if below := sum(100 * core.accuracy < axis.low for core in found.candidates):
        caption += f" Below the chart: {counted(below, 'core')}."
    caption += " A core that was chosen for its score tends to score a little lower on new rows."
    return Figure("Accuracy against area", chart, caption, keys)


def _throughput_chart(found: Exploration) -> Figure:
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
    label = "LUTs" + " (estimates, but for the finalists)" if _synthesized(found) else "LUTs (estimates)"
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


def _tables(found: Exploration) -> list[Figure]:
    front, chosen = found.front, found.recommended
    picks = np.unique(np.linspace(0, len(front) - 1, _MOST_LISTED).round().astype(int)).tolist()
    shown = sorted(dict.fromkeys([*(front[k] for k in picks), *filter(None, [chosen])]), key=lambda c: c.luts)
    spread = f" Of the front's {len(front):,}, these are evenly spread; --json lists all." * (
        len(picks) < len(front)
    )
    built = [("default", found.default)]
    built += [("recommended" if core == chosen else "finalist", core) for core in found.finalists]
    caption = (
        "The default is the learning core that run would use. Finalists were built, and their cycles counted."
    )
    named = [("recommended" if core == chosen else "", core) for core in shown]
    return [
        Figure("The default and the finalists", _table(built), f"{caption} {_ESTIMATES}", width="full"),
        Figure("On the front", _table(named), f"By area.{spread} {_ESTIMATES}", width="full"),
    ]


def _table(cores: Sequence[tuple[str, Candidate]]) -> HtmlTable:
    most = max(1, *(core.luts for _, core in cores))
    rows: list[list[str | Cell]] = [
        [
            name,
            str(core.searched.input_format),
            str(core.searched.weight_format),
            _margin(core),
            f"{core.lanes:,}",
            f"{core.passes:,}",
            percent(core.accuracy),
            f"{percent(min(core.fold_accuracies))} to {percent(max(core.fold_accuracies))}",
            Cell(_luts(core), bar=core.luts / most),
            f"{'≈' * (not core.synthesized)}{core.dsps:,}",
            _rate(core),
        ]
        for name, core in cores
    ]
    head = ["", "Inputs", "Weights", "Margin", "Lanes", "Passes"]
    head += ["Accuracy", "Folds", "LUTs", "DSPs", "Exemplars/s"]
    marked = [row for row, (name, _) in enumerate(cores) if name == "recommended"]
    return HtmlTable(rows, head, marked=marked)


def _search(found: Exploration) -> Figure:
    training = ", ".join(f"{name} {value}" for name, value in found.training.items())
    area = (
        "estimates, and Yosys for the finalists"
        if _synthesized(found)
        else "estimates; --synthesize runs Yosys"
    )
    rows = [
        ("Data", f"{short(found.source, 200)}, {counted(found.rows, 'row')}"),
        ("Accuracy", _scored(found)),
        ("Training", training),
        ("Area", area),
        (
            "Trials",
            f"{found.trials:,} in {found.seconds:.1f} s"
            + f", {found.resumed:,} resumed" * bool(found.resumed),
        ),
    ]
    return Figure("Search", HtmlTable(rows, style="facts"))


def _needs(found: Exploration) -> str:
    needs = found.needs
    parts = [
        needs.min_accuracy is not None and f"an accuracy of {100 * needs.min_accuracy:.4g}% or more",
        needs.max_luts is not None and f"at most {counted(needs.max_luts, 'LUT')}",
        needs.max_dsps is not None and f"at most {counted(needs.max_dsps, 'DSP')}",
        needs.min_throughput is not None and f"{compact(needs.min_throughput)} exemplars per second or more",
    ]
    if needs.min_accuracy is None and needs.max_luts is None:
        parts.insert(0, "about the best accuracy")
    aim = "most accurate" if needs.min_accuracy is None and needs.max_luts is not None else "smallest"
    speed = ", however slow" * (needs.min_throughput is None)
    return f"the {aim} core with {', '.join(part for part in parts if part)}{speed}"


def _synthesized(found: Exploration) -> bool:
    return any(core.synthesized for core in found.finalists)


def _scored(found: Exploration) -> str:
    return f"by {found.folds}-fold cross-validation" if found.folds > 1 else "on the training rows"


def _luts(core: Candidate) -> str:
    return f"{'≈' * (not core.synthesized)}{core.luts:,}"


def _rate(core: Candidate) -> str:
    return "≈" * (not core.placed) + compact(core.throughput, 3)


def _margin(core: Candidate) -> str:
    return "none" if core.spec.margin is None else f"{core.spec.margin:g}"


def _tip(core: Candidate) -> str:
    spec = core.searched
    return (
        f"{spec.input_format} inputs, {spec.weight_format} weights, margin {_margin(core)}, "
        f"{counted(spec.lanes, 'lane')}{f', {core.passes} passes' * (core.passes > 1)}: "
        f"{percent(core.accuracy)}, {_luts(core)} LUTs, {_rate(core)}/s"
    )
