"""Comparing candidates: the Pareto front, the one to recommend, and why there may be none."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from hwperceptron.explore.result import Candidate, Needs

TOLERANCE = 0.005
"""The accuracy that is given up for area when the user asks for neither."""

_MOST_FINALISTS = 12
_OPTIMISM = 0.8  # until Yosys has spoken, a core whose estimate is a little over the budget may fit


def pareto_front(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that no other matches in accuracy, LUTs, DSPs and throughput and beats in one; by LUTs."""
    costs = np.array([_costs(core) for core in candidates])
    front: list[int] = []
    for number in np.lexsort(costs.T[::-1]):  # whatever beats a core comes before it
        if not (costs[front] <= costs[number]).all(axis=1).any():
            front.append(number)
    return [candidates[number] for number in front]


def settled(needs: Needs, candidates: Sequence[Candidate]) -> Needs:
    """With no word on accuracy or LUTs, ask for nearly the best accuracy that the other needs allow."""
    allowed = [core.accuracy for core in candidates if needs.met_by(core)]
    if needs.min_accuracy is not None or needs.max_luts is not None or not allowed:
        return needs
    return dataclasses.replace(needs, min_accuracy=max(0, round(max(allowed) - TOLERANCE, 9)))


def best(candidates: Sequence[Candidate], needs: Needs) -> Candidate | None:
    """Of those that meet the needs: the smallest if an accuracy is needed, else the most accurate."""

    def rank(core: Candidate) -> tuple[float, ...]:
        return (-core.accuracy if needs.min_accuracy is None else 0, *_costs(core))

    return min(filter(needs.met_by, candidates), key=rank, default=None)


def finalists(
    candidates: Sequence[Candidate], needs: Needs, build: Callable[[Candidate], Candidate], wanted: int
) -> list[Candidate]:
    """Build the most promising until `wanted` meet the needs. Each corrects the guesses for the next."""
    left, built = {core.spec: core for core in candidates}, list[Candidate]()
    area, cycles, clock = _OPTIMISM if wanted > 1 else 1.0, 1.0, 1.0
    while len(built) < _MOST_FINALISTS and sum(map(needs.met_by, built)) < wanted:
        guesses = [
            dataclasses.replace(
                core, luts=round(core.luts * area), cycles=core.cycles * cycles, mhz=core.mhz * clock
            )
            for core in left.values()
        ]
        if (guess := best(guesses, needs)) is None:
            break
        before = left.pop(guess.spec)
        built.append(after := build(before))
        area, cycles, clock = after.luts / before.luts, after.cycles / before.cycles, after.mhz / before.mhz
    return built


def shortfall(candidates: Sequence[Candidate], needs: Needs, built: Sequence[Candidate]) -> str:
    """For each need that alone stands in the way, how far it would have to give."""
    # An estimate that seems to meet the needs has been belied by the cores that were built.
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
            hints.append(f"--{name.replace('_', '-')} {value(cores)}")
    return f"no core meets the needs; {'try ' + ' or '.join(hints) if hints else 'relax two or more of them'}"


def _costs(core: Candidate) -> tuple[float, ...]:
    return core.luts, core.dsps, -core.accuracy, -core.throughput
