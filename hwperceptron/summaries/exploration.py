"""A search in words."""

from collections.abc import Iterator

from hwperceptron._support.words import counted, percent
from hwperceptron.exploration import Candidate, Exploration
from hwperceptron.model.score import recall_words
from hwperceptron.summaries.layout import aligned

OF_HIDDEN_LAYER = "The weights, lanes and passes are those of the hidden layer."

_ROWS_SHOWN = 15
_ROW = "{:2}{!s:9}{!s:9}{:>6}{:>7}{:>8}{:>10}{:>9}{:>7}{:>15}"


def headline(found: Exploration) -> str:
    return (
        f"{counted(len(found.candidates), 'core')} compared, from {counted(found.trials, 'trial')} on the "
        f"simulated core; {len(found.front):,} on the Pareto front."
    )


def lines(found: Exploration) -> Iterator[str]:
    scored = f"{found.folds}-fold cross-validation" if found.folds > 1 else "scored on the training rows"
    resumed = f", {found.resumed} of them resumed" if found.resumed else ""
    yield f"{found.source}: {found.rows:,} rows, {scored}, up to {found.training['epochs']:,} epochs"
    yield f"always naming the commonest class would score {percent(found.majority)}"
    yield f"{len(found.candidates):,} cores from {found.trials} trials{resumed}, in {found.seconds:.1f} s"
    yield ""
    yield from _front(found)
    yield from ("", f"Best accuracy by weight bits: {_by_weight_bits(found)}", "")
    yield from aligned(_choices(found))


def some_of_front(found: Exploration, most: int) -> list[Candidate]:
    """So many cores, evenly spread over the front, and the recommended one; in order of area."""
    last = len(found.front) - 1
    cores = {found.front[step * last // (most - 1)] for step in range(most)}
    return sorted(cores | {found.recommended} if found.recommended else cores, key=_order)


def margin_of(core: Candidate) -> str:
    return "none" if core.spec.margin is None else f"{core.spec.margin:g}"


def _front(found: Exploration) -> Iterator[str]:
    shown, count = some_of_front(found, _ROWS_SHOWN), counted(len(found.front), "core")
    if len(shown) < len(found.front):
        count = f"{len(shown)} of {count}"
    yield f"Pareto front ({count}). * is recommended; ~ marks an estimate."
    if found.default.hidden:
        yield OF_HIDDEN_LAYER
    yield _ROW.format(
        "", "inputs", "weights", "margin", "lanes", "passes", "accuracy", "LUTs", "DSPs", "M exemplars/s"
    )
    for core in shown:
        area_mark, rate_mark = "" if core.synthesized else "~", "" if core.placed else "~"
        yield _ROW.format(
            "*" if core is found.recommended else "",
            core.searched.input_format,
            core.searched.weight_format,
            margin_of(core),
            core.lanes,
            core.passes,
            percent(core.accuracy),
            f"{area_mark}{core.luts:,}",
            f"{area_mark}{core.dsps}",
            f"{rate_mark}{core.throughput / 1e6:.4g}",
        )


def _choices(found: Exploration) -> dict[str, list[str]]:
    def described(core: Candidate) -> list[str]:
        return [*core.describe(), _figures(core), f"recall: {recall_words(core.recall, found.classes)}"]

    default, best = found.default, found.recommended
    sections = {"default": described(default)}
    if best:
        sections["recommended"] = described(best)
        if found.needs.min_throughput is None and 2 * best.throughput < default.throughput:
            slower = default.throughput / best.throughput
            sections["recommended"].append(
                f"{slower:.0f} times slower than the default; --min-throughput or --lanes asks for speed"
            )
        rivals = filter(found.needs.met_by, found.front) if found.needs.min_accuracy is None else ()
        if any(_seems_better(core, best) for core in rivals):
            sections["recommended"].append("smaller cores score as well here, but others like them do not")
        if best.hidden:
            sections["train again"] = [f"give run the same data, and {found.run_options()}"]
    if found.files:
        sections["wrote"] = [", ".join(map(str, found.files))]
    return sections


def _seems_better(core: Candidate, best: Candidate) -> bool:
    """Whether only its smoothed accuracy kept it from being recommended."""
    is_lucky = core.accuracy >= best.accuracy and core.smoothed_accuracy < best.smoothed_accuracy
    return is_lucky and core.luts < best.luts


def _by_weight_bits(found: Exploration) -> str:
    best: dict[int, float] = {}
    for core in found.candidates:
        bits = core.searched.weight_format.bits
        best[bits] = max(best.get(bits, 0), core.accuracy)
    return ", ".join(f"{percent(best[bits])} at {bits}" for bits in sorted(best))


def _order(core: Candidate) -> tuple[int, float, float, str]:
    return core.luts, core.accuracy, core.throughput, repr(core.key)


def _figures(core: Candidate) -> str:
    return (
        f"{percent(core.accuracy)} accuracy; {core.luts:,} LUTs and {counted(core.dsps, 'DSP')} "
        f"({'Yosys' if core.synthesized else 'estimate'}); {core.throughput / 1e6:.4g} M exemplars/s "
        f"at {core.mhz:g} MHz ({'nextpnr' if core.placed else 'assumed'})"
    )
