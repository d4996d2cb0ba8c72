"""The networks' golden models. Every sum and update in them is made by `Golden`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hwperceptron.golden import Golden
from hwperceptron.values import Exemplars, Flags, Indices, Results


class ChainRule:
    def __init__(self, cores: Sequence[Golden], recurrent: bool) -> None:
        self.cores = cores
        self._state = np.zeros((1, cores[0].spec.units), bool) if recurrent else None

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        rows = slice(None) if order is None else order
        x, step = exemplars.x[rows], exemplars.step
        labels, learn = exemplars.labels[rows], exemplars.learn[rows]
        for core in self.cores:
            batch = _exemplars(x, step, labels, learn & (core is self.cores[-1]))
            results = self._steps(batch) if core is self.cores[0] else core.present(batch)
            if core is not self.cores[-1]:
                x, step = _inputs(self.cores[self.cores.index(core) + 1], results.fire), 1.0
        return results

    def _steps(self, batch: Exemplars) -> Results:
        """The first layer's results."""
        core = self.cores[0]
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
        for k, row in _numbered(exemplars, order):
            label = exemplars.labels[row]
            copies = _exemplars(exemplars.x[[row] * units], exemplars.step, label, False, np.arange(units))
            asked = hidden.present(copies)
            voted = vote.present(_exemplars(_inputs(vote, asked.fire.T), 1.0, 0, False))
            results.z[k], results.fire[k] = voted.z[0], voted.fire[0]
            if exemplars.learn[row] and voted.fire[0, 0] != label:
                nearest = np.where(asked.fire != label, np.abs(asked.z), np.inf).argmin()
                copies.learn[nearest] = True
                results.updated[k] = hidden.present(copies, np.array([nearest])).updated[0]
        return results


class SymmetricRule:
    def __init__(self, core: Golden, sweeps: int) -> None:
        self.cores, self._sweeps = (core,), sweeps

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        (core,) = self.cores
        units, w = core.spec.inputs, core.weights.w[:, 0]
        results = Results.zeros(len(exemplars if order is None else order), units)
        visit = _exemplars(np.zeros((1, units), np.int8), 1.0, 0, False)
        state = visit.x[0]
        for k, row in _numbered(exemplars, order):
            state[:] = exemplars.x[row] * exemplars.step
            visit.learn[0] = learn = exemplars.learn[row]
            for _ in range(self._sweeps):
                before = state.copy()
                for unit in range(units):
                    visit.banks[0], visit.labels[0] = unit, state[unit] > 0
                    visited = core.present(visit)
                    results.z[k, unit], results.fire[k, unit] = visited.z[0, 0], visited.fire[0, 0]
                    if visited.updated[0]:
                        w[unit, unit] = 0
                        w[:, unit] = w[unit]
                        results.updated[k] = True
                    if not learn:
                        state[unit] = 1 if visited.fire[0, 0] else -1
                if (state == before).all():
                    break
        return results


def _numbered(exemplars: Exemplars, order: Indices | None) -> Iterator[tuple[int, int]]:
    return enumerate(range(len(exemplars)) if order is None else order.tolist())


def _inputs(core: Golden, fire: Flags) -> Any:
    """Fire bits as real inputs of `core`."""
    return np.where(fire, np.int8(1), np.int8(-1 if core.spec.input_format.bipolar else 0))


def _exemplars(x: Any, step: float, labels: Any, learn: Any, banks: Any = 0) -> Exemplars:
    rows = len(x)
    columns = np.full(rows, labels, np.uint16), np.full(rows, learn, bool), np.full(rows, banks, np.uint16)
    return Exemplars(np.ascontiguousarray(x), step, *columns)
