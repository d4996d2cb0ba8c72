"""A small truth table as inequalities on weights and threshold, solved or refuted in a student's words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwperceptron.analysis.constraints import dense
from hwperceptron.analysis.proofs import Contradiction, Plane
from hwperceptron.analysis.separability import Verdict
from hwperceptron.values import Flags

MAX_TABLE_INPUTS = 5
MAX_TABLE_ROWS = 32
_LARGEST_VALUE = 9


@dataclass(frozen=True)
class Inequality:
    """What one row demands. In weight space it is one side of a plane through the origin."""

    inputs: tuple[int, ...]
    fires: bool

    def __str__(self) -> str:
        return f"{_weighted(self.inputs)} {'>=' if self.fires else '<'} t"


@dataclass(frozen=True)
class TruthTable:
    """An inequality for each row, and whole `weights` and a `threshold` that meet them all, if any do."""

    inequalities: tuple[Inequality, ...]
    weights: tuple[int, ...] | None
    threshold: int | None
    contradiction: Contradiction | None

    def lines(self) -> Iterator[str]:
        count = len(self.inequalities[0].inputs)
        total = " + ".join(f"w{i}*x{i}" for i in range(1, count + 1))
        yield f"The unit fires when {total} reaches its threshold t. Each row makes one demand:"
        for number, each in enumerate(self.inequalities, 1):
            inputs = ", ".join(map(str, each.inputs))
            yield f"  row {number}: ({inputs}) must {'fire, so    ' if each.fires else 'not fire, so'} {each}"
        if self.weights is not None:
            values = ", ".join(f"w{i} = {weight}" for i, weight in enumerate(self.weights, 1))
            yield f"All of them hold for {values}, t = {self.threshold}."
        elif self.contradiction:
            yield from self._refutation(self.contradiction)

    def _refutation(self, proof: Contradiction) -> Iterator[str]:
        for fires, sign in ((True, ">="), (False, "<")):
            steps = zip(proof.rows, proof.multipliers, proof.fires, strict=True)
            side = [(row, times) for row, times, must_fire in steps if must_fire == fires]
            names = [f"row {row + 1}" + (f" taken {times} times" if times > 1 else "") for row, times in side]
            inputs = sum(times * np.array(self.inequalities[row].inputs, object) for row, times in side)
            threshold = _term(sum(times for _, times in side), "t")
            verb = "Adding" if len(side) > 1 else "From"
            yield f"{verb} {_and(names)}: {_weighted(np.atleast_1d(inputs))} {sign} {threshold}."
        yield f"One sum cannot both reach {threshold} and stay below it, so no weights and threshold work."


def truth_table(x: Any, fires: Flags, verdict: Verdict) -> TruthTable | None:
    """The table, if `x` is a few rows of a few small whole numbers."""
    if x.shape[0] > MAX_TABLE_ROWS or x.shape[1] > MAX_TABLE_INPUTS:
        return None
    x = dense(x)
    if (x != x.round()).any() or abs(x).max() > _LARGEST_VALUE:
        return None
    rows = x.astype(np.int64)
    inequalities = tuple(map(Inequality, map(tuple, rows.tolist()), fires.tolist()))
    weights, threshold = _whole_solution(rows, fires, verdict.plane) if verdict.plane else (None, None)
    return TruthTable(inequalities, weights, threshold, verdict.contradiction)


def _whole_solution(rows: Any, fires: Flags, plane: Plane) -> tuple[tuple[int, ...], int]:
    """Magnify the plane until rounding its weights does no harm, which its margin makes sure of."""
    direction, size = plane.weights / (abs(plane.weights).max() or 1.0), 0
    while True:
        weights = np.rint(direction * size).astype(np.int64)
        sums = rows @ weights
        threshold = sums[fires].min() if fires.any() else sums.max() + 1
        if (sums[~fires] < threshold).all():
            return tuple(weights.tolist()), int(threshold)
        size += 1 + size // 16


def _term(times: int, name: str) -> str:
    return name if times == 1 else f"{times}*{name}"


def _weighted(inputs: Iterable[int]) -> str:
    terms = [f"{'-' if x < 0 else '+'} {_term(abs(x), f'w{i}')}" for i, x in enumerate(inputs, 1) if x]
    text = " ".join(terms) or "+ 0"
    return text[2:] if text[0] == "+" else f"-{text[2:]}"


def _and(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
