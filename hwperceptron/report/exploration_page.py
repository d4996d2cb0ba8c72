"""The page for a search: the recommended core, and the Pareto front that it was chosen from."""

from collections.abc import Sequence

from hwperceptron._support.words import counted, percent
from hwperceptron.exploration import Candidate, Exploration
from hwperceptron.report import facts
from hwperceptron.report.page import Cell, Figure, HtmlTable, Listing, Page, Tile
from hwperceptron.report.pareto import (
    accuracy_chart,
    any_synthesized,
    how_scored,
    luts_of,
    rate_of,
    throughput_chart,
)
from hwperceptron.report.words import compact, short
from hwperceptron.spec.corefile import core_text
from hwperceptron.summaries.exploration import OF_HIDDEN_LAYER, headline, margin_of, some_of_front

_MOST_LISTED = 20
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
    notes = [f"Needs: {_needs(found)}."]
    if found.default.hidden:
        notes.append(OF_HIDDEN_LAYER)
    return Page(
        "Exploration",
        facts.subject(found.source),
        headline(found),
        _tiles(found),
        notes,
        {
            "Pareto front": [accuracy_chart(found), throughput_chart(found)],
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
            Tile(
                "Best accuracy", percent(max(each.accuracy for each in found.candidates)), how_scored(found)
            ),
            Tile(
                "Least area",
                f"{luts_of(min(found.candidates, key=lambda each: each.luts))} LUTs",
                "on an ECP5",
            ),
        ]
    source = "by Yosys" if core.synthesized else "an estimate"
    clock = f"{core.mhz:g} MHz ({'by nextpnr' if core.placed else 'assumed'})"
    return [
        _recommended(core),
        Tile(
            "Accuracy",
            percent(core.accuracy),
            f"{how_scored(found)}; the default has {percent(default.accuracy)}",
        ),
        facts.recall_tile(core.recall, found.classes, found.majority),
        Tile(
            "Area on an ECP5",
            f"{luts_of(core)} LUTs",
            f"and {counted(core.dsps, 'DSP')}, {source}; the default has {luts_of(default)} LUTs",
        ),
        Tile("Exemplars per second", rate_of(core), f"{core.cycles:,.2f} cycles each at {clock}"),
    ]


def _recommended(core: Candidate) -> Tile:
    tile = facts.core_tile(core.design.inlet if core.hidden else core.spec, "Recommended")
    return tile._replace(detail=core.describe()[0] if core.hidden else tile.detail, tone="good")


def _tables(found: Exploration) -> list[Figure]:
    front, chosen = found.front, found.recommended
    shown, spread = some_of_front(found, _MOST_LISTED), ""
    if len(shown) < len(front):
        spread = f" Of the front's {len(front):,}, these are evenly spread; --json lists all."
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
            margin_of(core),
            f"{core.lanes:,}",
            f"{core.passes:,}",
            percent(core.accuracy),
            f"{percent(min(core.fold_accuracies))} to {percent(max(core.fold_accuracies))}",
            Cell(luts_of(core), bar=core.luts / most),
            f"{'≈' * (not core.synthesized)}{core.dsps:,}",
            rate_of(core),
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
        if any_synthesized(found)
        else "estimates; --synthesize runs Yosys"
    )
    resumed = f", {found.resumed:,} resumed" if found.resumed else ""
    rows = [
        ("Data", f"{short(found.source, 200)}, {counted(found.rows, 'row')}"),
        ("Accuracy", how_scored(found)),
        ("Training", training),
        ("Area", area),
        ("Trials", f"{found.trials:,} in {found.seconds:.1f} s{resumed}"),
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
