"""A search in words."""

from collections.abc import Iterator

from hwperceptron._support.words import counted, percent
from hwperceptron.exploration import Candidate, Exploration
from hwperceptron.model.score import recall_words

_ROWS_SHOWN = 15


def headline(found: Exploration) -> str:
    return (
        f"{counted(len(found.candidates), 'core')} compared, from {counted(found.trials, 'trial')} on the "
        f"simulated core; {len(found.front):,} on the Pareto front."
    )


def lines(found: Exploration) -> Iterator[str]:
    scored = f"{found.folds}-fold cross-validation" if found.folds > 1 else "scored on the training rows"
    resumed = f", {found.resumed} of them resumed" * bool(found.resumed)
    yield f"{found.source}: {found.rows:,} rows, {scored}, up to {found.training['epochs']:,} epochs"
    yield f"always naming the commonest class would score {percent(found.majority)}"
    yield f"{len(found.candidates):,} cores from {found.trials} trials{resumed}, in {found.seconds:.1f} s"
    spread = range(_ROWS_SHOWN)
    shown = {found.front[step * (len(found.front) - 1) // spread[-1]] for step in spread}
    some = f"{len(shown)} of " * (len(shown) < len(found.front))
    front = counted(len(found.front), "core")
    yield f"\nPareto front ({some}{front}). * is recommended; ~ marks an estimate."
    if found.default.hidden:
        yield "The weights, lanes and passes are those of the hidden layer."
    yield "  inputs   weights  margin  lanes  passes  accuracy     LUTs   DSPs  M exemplars/s"
    for core in sorted(shown | {found.recommended} if found.recommended else shown, key=_order):
        spec, area, rate = core.searched, "~" * (not core.synthesized), "~" * (not core.placed)
        margin = "none" if core.spec.margin is None else f"{core.spec.margin:g}"
        yield (
            f"{'*' if core is found.recommended else ' '} {spec.input_format!s:9}{spec.weight_format!s:9}"
            f"{margin:>6}{core.lanes:7}{core.passes:8}{percent(core.accuracy):>10}"
            f"{f'{area}{core.luts:,}':>9}"
            f"{f'{area}{core.dsps}':>7}{f'{rate}{core.throughput / 1e6:.4g}':>15}"
        )
    yield f"\nBest accuracy by weight bits: {_by_weight_bits(found)}\n"
    for name, chosen in (("default", found.default), ("recommended", found.recommended)):
        if chosen:
            for number, line in enumerate(chosen.describe()):
                yield f"{'' if number else name:13}{line}"
            yield f"{'':13}{_figures(chosen)}"
            yield f"{'':13}recall: {recall_words(chosen.recall, found.classes)}"
    best, default = found.recommended, found.default
    if best and found.needs.min_throughput is None and 2 * best.throughput < default.throughput:
        slower = default.throughput / best.throughput
        yield f"{'':13}{slower:.0f} times slower than the default; --min-throughput or --lanes asks for speed"
    if best and best.hidden:
        yield f"{'train again':13}add to run and its data: {found.run_options()}"
    if found.files:
        yield f"{'wrote':13}{', '.join(map(str, found.files))}"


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
