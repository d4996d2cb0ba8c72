"""Comparing candidates: the Pareto front, the one to recommend, and why there may be none."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from hwperceptron._support.words import as_flags
from hwperceptron.exploration.result import Candidate, Needs

_NOISE = 0.01  # scores this close to the best are told apart by their smoothed accuracy
_TOLERANCE = 0.005  # the smoothed accuracy that is given up for area when the user asks for neither
_AMPLE_SPARE_BITS = 7
_SYNTHESIZED_FINALISTS, _MOST_FINALISTS = 3, 12
# Before synthesis, a core may prove smaller than its estimate, or faster than the assumed clock.
_AREA_ALLOWANCE, _CLOCK_ALLOWANCE = 0.8, 3.0


def pareto_front(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that no other matches in accuracy, LUTs, DSPs and throughput and beats in one; by LUTs."""
    costs = np.array([_costs(core) for core in candidates])
    front: list[int] = []
    for number in np.lexsort(costs.T[::-1]):  # whatever beats a core comes before it
        if not (costs[front] <= costs[number]).all(axis=1).any():
            front.append(number)
    return [candidates[number] for number in front]


def smoothed(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Fit accuracy as the sum of one effect each of input format, weight width and margin.

    The best of hundreds of scores owes much to luck in a few rows. An effect is a mean over many cores.
    """

    def levels(core: Candidate) -> tuple[str, ...]:
        spec = core.searched
        # A learning core's weights are ample or not beside its inputs; a frozen core's are scaled to fit.
        bits = spec.weight_format.bits
        width = bits if spec.frozen else min(bits - spec.input_format.bits, _AMPLE_SPARE_BITS)
        return f"input {spec.input_format}", f"width {width}", f"margin {core.spec.margin}"

    rows = [levels(core) for core in candidates]
    names = sorted({name for row in rows for name in row})
    has_level = np.array([[name in row for name in names] for row in rows], float)
    effects = np.linalg.lstsq(has_level, np.array([core.accuracy for core in candidates]))[0]
    return [
        dataclasses.replace(core, smoothed_accuracy=round(float(fitted), 9))
        for core, fitted in zip(candidates, has_level @ effects, strict=True)
    ]


def best(candidates: Sequence[Candidate], needs: Needs) -> Candidate | None:
    """The smallest that meets the needs. If they name no accuracy, it must be about the best they allow."""
    cores = list(filter(needs.met_by, candidates))
    if cores and needs.min_accuracy is None:
        floor = max(core.accuracy for core in cores) - _NOISE
        cores = [core for core in cores if core.accuracy >= floor]
        floor = max(core.smoothed_accuracy for core in cores) - _TOLERANCE * (needs.max_luts is None)
        cores = [core for core in cores if core.smoothed_accuracy >= floor]
    return min(cores, key=_costs, default=None)


def finalists(
    candidates: Sequence[Candidate],
    needs: Needs,
    build: Callable[[Candidate], Candidate],
    synthesize: bool = False,
    place: bool = False,
) -> list[Candidate]:
    """Build the most promising until enough meet the needs. Each corrects the guesses for the next."""
    left, built = {core.key: core for core in candidates}, list[Candidate]()
    wanted, area = (_SYNTHESIZED_FINALISTS, _AREA_ALLOWANCE) if synthesize else (1, 1.0)
    cycles, clock = 1.0, _CLOCK_ALLOWANCE if place else 1.0
    while len(built) < _MOST_FINALISTS and sum(map(needs.met_by, built)) < wanted:
        guesses = [
            dataclasses.replace(
                core, luts=round(core.luts * area), cycles=core.cycles * cycles, mhz=core.mhz * clock
            )
            for core in left.values()
        ]
        if (guess := best(guesses, needs)) is None:
            break
        before = left.pop(guess.key)
        built.append(after := build(before))
        area, cycles, clock = after.luts / before.luts, after.cycles / before.cycles, after.mhz / before.mhz
    return built


def shortfall(candidates: Sequence[Candidate], needs: Needs, built: Sequence[Candidate]) -> str:
    """For each need that alone stands in the way, how far it would have to give."""
    # An estimate that seems to meet the needs has been disproved by the cores that were built.
    candidates = [*built, *(core for core in candidates if not needs.met_by(core))]
    nearest: dict[str, Callable[[list[Candidate]], str]] = {
        "min_accuracy": lambda cores: f"{np.floor(max(core.accuracy for core in cores) * 1e3) / 1e3:g}",
        "max_luts": lambda cores: str(min(core.luts for core in cores)),
        "max_dsps": lambda cores: str(min(core.dsps for core in cores)),
        "min_throughput": lambda cores: str(int(max(core.throughput for core in cores))),
    }
    hints = []
    for name, value in nearest.items():
        others = dataclasses.replace(needs, **{name: None})
        if getattr(needs, name) is not None and (cores := list(filter(others.met_by, candidates))):
            hints.append(as_flags({name: value(cores)}))
    return f"no core meets the needs; {'try ' + ' or '.join(hints) if hints else 'relax two or more of them'}"


def _costs(core: Candidate) -> tuple[float, ...]:
    return core.luts, core.dsps, -core.accuracy, -core.throughput
