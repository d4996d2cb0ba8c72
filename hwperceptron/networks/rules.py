"""The networks' golden models. Every sum and update in them is made by `Golden`."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hwperceptron.golden import Golden
from hwperceptron.values import Exemplars, Flags, Indices, Results

_BLOCK = 1 << 20  # inputs that are copied at a time
_AHEAD = 256  # rows whose states are guessed


class ChainRule:
    def __init__(self, cores: Sequence[Golden], recurrent: bool) -> None:
        self.cores = cores
        self._state = np.zeros(cores[0].spec.units, bool) if recurrent else None

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        rows = slice(None) if order is None else order
        x, step = exemplars.x[rows], exemplars.step
        labels, learn = exemplars.labels[rows], exemplars.learn[rows]
        first, *later = self.cores
        results = self._steps(first, _exemplars(x, step, labels, learn & (not later)))
        for core in later:
            batch = _exemplars(_inputs(core, results.fire), 1.0, labels, learn & (core is later[-1]))
            results = core.present(batch)
        return results

    def _steps(self, core: Golden, batch: Exemplars) -> Results:
        """The first layer's results.

        A recurrent one answers many rows at once, from guesses at their states. Answers are right up to the
        first wrong guess, and those beyond it are the next guesses.
        """
        if self._state is None:
            return core.present(batch)
        count, units = len(batch), core.spec.units
        x = np.hstack([batch.x * batch.step, np.zeros((count, units))])
        joined, results = _exemplars(x, 1.0, batch.labels, batch.learn), Results.zeros(count, units)
        for rows, _ in _groups(batch, None):
            at, end = rows[0], rows[-1] + 1
            while at < end:
                ahead = slice(at, min(end, at + _AHEAD))
                x[at, -units:] = _inputs(core, self._state)
                guessed = core.present(joined, np.arange(at, ahead.stop))
                states, guesses = _inputs(core, guessed.fire[:-1]), x[ahead, -units:][1:]
                right = _up_to_first((states != guesses).any(axis=1), len(guessed))
                core.exemplars -= len(guessed) - right
                for name, column in vars(results).items():
                    column[ahead] = getattr(guessed, name)
                guesses[:], self._state, at = states, guessed.fire[right - 1], at + right
        return results


class MadalineRule:
    def __init__(self, hidden: Golden, vote: Golden) -> None:
        self.cores = (hidden, vote)

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        """Many rows are asked at once. Answers beyond the first row that learns are thrown away."""
        (hidden, vote), order = self.cores, np.arange(len(exemplars)) if order is None else np.asarray(order)
        units, results, at, ahead = hidden.spec.banks, Results.zeros(len(order), 1), 0, 1
        while at < len(order):
            rows = order[at : at + ahead]
            labels, banks = exemplars.labels[rows], np.arange(len(rows) * units) % units
            copies = _exemplars(exemplars.x[rows.repeat(units)], exemplars.step, 0, False, banks)
            asked = hidden.present(copies)
            fire, z = asked.fire.reshape(-1, units), asked.z.reshape(-1, units)
            voted = vote.present(_exemplars(_inputs(vote, fire), 1.0, 0, False))
            results.z[at : at + ahead], results.fire[at : at + ahead] = voted.z, voted.fire
            learns = exemplars.learn[rows] & (voted.fire[:, 0] != labels)
            right = _up_to_first(learns, len(rows))
            hidden.exemplars -= (len(rows) - right) * units
            vote.exemplars -= len(rows) - right
            if learns[k := right - 1]:
                nearest = k * units + np.where(fire[k] != labels[k], np.abs(z[k]), np.inf).argmin()
                copies.labels[nearest], copies.learn[nearest] = labels[k], True
                results.updated[at + k] = hidden.present(copies, np.array([nearest])).updated[0]
            at, ahead = at + right, min(2 * right + 16, 1 + _BLOCK // (units * hidden.spec.inputs))
        return results


class SymmetricRule:
    def __init__(self, core: Golden, sweeps: int) -> None:
        self.cores, self._sweeps = (core,), sweeps

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        (core,) = self.cores
        units, w = core.spec.inputs, core.weights.w[:, 0]
        results = Results.zeros(len(exemplars if order is None else order), units)
        for places, rows in _groups(exemplars, order):
            states, learn = (exemplars.x[rows] * exemplars.step).astype(np.int8), exemplars.learn[rows[0]]
            for _ in range(self._sweeps):
                visit = _exemplars(states.copy(), 1.0, 0, learn)
                for unit in range(units):
                    visit.banks[:], visit.labels[:] = unit, visit.x[:, unit] > 0
                    visited = core.present(visit)
                    results.z[places, unit], results.fire[places, unit] = visited.z[:, 0], visited.fire[:, 0]
                    if visited.updated[0]:
                        w[unit, unit] = 0
                        w[:, unit] = w[unit]
                        results.updated[places] = True
                    if not learn:
                        visit.x[:, unit] = _inputs(core, visited.fire[:, 0])
                changed = (visit.x != states).any(axis=1)
                if not changed.any():
                    break
                states, places = visit.x[changed], places[changed]
        return results


def _groups(exemplars: Exemplars, order: Indices | None) -> Iterator[tuple[Indices, Indices]]:
    """Places in `order`, and their rows: one that learns alone, and those that only infer together."""
    rows = np.arange(len(exemplars)) if order is None else np.asarray(order)
    learning, most = np.flatnonzero(exemplars.learn[rows]), max(1, _BLOCK // exemplars.x.shape[1])
    edges = np.unique([*range(0, len(rows), most), *learning, *learning + 1, len(rows)])
    for first, end in itertools.pairwise(edges):
        yield np.arange(first, end), rows[first:end]


def _up_to_first(flags: Flags, otherwise: int) -> int:
    """How many there are up to and including the first that is set."""
    return int(flags.argmax()) + 1 if flags.any() else otherwise


def _inputs(core: Golden, fire: Flags) -> Any:
    """Fire bits as real inputs of `core`."""
    return np.where(fire, np.int8(1), np.int8(-1 if core.spec.input_format.bipolar else 0))


def _exemplars(x: Any, step: float, labels: Any, learn: Any, banks: Any = 0) -> Exemplars:
    rows = len(x)
    columns = np.full(rows, labels, np.uint16), np.full(rows, learn, bool), np.full(rows, banks, np.uint16)
    return Exemplars(np.ascontiguousarray(x), step, *columns)
