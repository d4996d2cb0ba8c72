"""The networks' golden models. Every sum and update in them is made by `Golden`."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hwperceptron.golden import Golden
from hwperceptron.values import Exemplars, Flags, Indices, Results

_BLOCK = 1 << 20  # inputs that are copied at a time


class ChainRule:
    def __init__(self, cores: Sequence[Golden], recurrent: bool) -> None:
        self.cores = cores
        self._state = np.zeros((1, cores[0].spec.units), bool) if recurrent else None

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
        """The first layer's results."""
        if self._state is None:
            return core.present(batch)
        x = np.hstack([batch.x * batch.step, np.zeros((len(batch), core.spec.units))])
        joined, results = (
            _exemplars(x, 1.0, batch.labels, batch.learn),
            Results.zeros(len(batch), core.spec.units),
        )
        for k in range(len(batch)):
            x[k, -core.spec.units :] = _inputs(core, self._state)[0]
            result = core.present(joined, np.array([k]))
            self._state = result.fire
            for name, column in vars(results).items():
                column[k] = getattr(result, name)[0]
        return results


class MadalineRule:
    def __init__(self, hidden: Golden, vote: Golden) -> None:
        self.cores = (hidden, vote)

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        (hidden, vote), results = self.cores, Results.zeros(len(exemplars if order is None else order), 1)
        units = hidden.spec.banks
        for places, rows in _groups(exemplars, order, units):
            label, banks = exemplars.labels[rows[0]], np.arange(len(rows) * units) % units
            copies = _exemplars(exemplars.x[rows.repeat(units)], exemplars.step, label, False, banks)
            asked = hidden.present(copies)
            voted = vote.present(_exemplars(_inputs(vote, asked.fire.reshape(-1, units)), 1.0, 0, False))
            results.z[places], results.fire[places] = voted.z, voted.fire
            if exemplars.learn[rows[0]] and voted.fire[0, 0] != label:
                nearest = np.where(asked.fire != label, np.abs(asked.z), np.inf).argmin()
                copies.learn[nearest] = True
                results.updated[places] = hidden.present(copies, np.array([nearest])).updated
        return results


class SymmetricRule:
    def __init__(self, core: Golden, sweeps: int) -> None:
        self.cores, self._sweeps = (core,), sweeps

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        (core,) = self.cores
        units, w = core.spec.inputs, core.weights.w[:, 0]
        results = Results.zeros(len(exemplars if order is None else order), units)
        for places, rows in _groups(exemplars, order, 1):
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


def _groups(exemplars: Exemplars, order: Indices | None, copies: int) -> Iterator[tuple[Indices, Indices]]:
    """Places in `order`, and their rows: one that learns alone, and those that only infer together."""
    rows = np.arange(len(exemplars)) if order is None else np.asarray(order)
    learning, most = np.flatnonzero(exemplars.learn[rows]), max(1, _BLOCK // (copies * exemplars.x.shape[1]))
    edges = np.unique([*range(0, len(rows), most), *learning, *learning + 1, len(rows)])
    for first, end in itertools.pairwise(edges):
        yield np.arange(first, end), rows[first:end]


def _inputs(core: Golden, fire: Flags) -> Any:
    """Fire bits as real inputs of `core`."""
    return np.where(fire, np.int8(1), np.int8(-1 if core.spec.input_format.bipolar else 0))


def _exemplars(x: Any, step: float, labels: Any, learn: Any, banks: Any = 0) -> Exemplars:
    rows = len(x)
    columns = np.full(rows, labels, np.uint16), np.full(rows, learn, bool), np.full(rows, banks, np.uint16)
    return Exemplars(np.ascontiguousarray(x), step, *columns)
