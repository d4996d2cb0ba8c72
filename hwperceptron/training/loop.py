"""The epochs: in what order rows are presented, when to stop, and which weights to keep."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from hwperceptron.model import State
from hwperceptron.values import Indices, Weights

_SMALL = 8192  # weights, up to which history holds a copy from each epoch
_HISTORY = 1 << 22  # weights in all those copies


class Pass(NamedTuple):
    """What one presentation of the rows did."""

    exemplars: int
    mistakes: int
    updates: int
    weights: Weights
    accuracy: float | None  # of those weights on the rows, if it was asked for


class Learner(Protocol):
    """Something that holds weights and the training rows."""

    rows: int
    weight_count: int

    def passes(self, orders: Iterator[Indices], score: bool) -> Iterator[Pass]:
        """Learn the rows in each order in turn. It may work ahead of what has been asked for."""
        ...

    def accuracy(self, weights: Weights) -> float:
        """Of these weights on the training rows. The learner's own weights stay as they are."""
        ...


class Epoch(NamedTuple):
    number: int  # from 1
    mistakes: int
    updates: int
    accuracy: float | None  # of its final weights on the training rows, if they were scored
    weights: Weights | None  # its final ones, if they are small


def default_epochs(rows: int) -> int:
    return 1000 if rows <= 256 else 20


def epoch_order(rows: int, seed: int, epoch: int, shuffle: bool = True) -> Indices:
    return np.random.default_rng([seed, epoch]).permutation(rows) if shuffle and rows > 1 else np.arange(rows)


def learn(learner: Learner, state: State, epochs: int, score: bool = False) -> Iterator[tuple[Epoch, State]]:
    """Carry on from `state` until an epoch makes no update. `score` scores epochs that `keep` need not."""
    size, first = learner.weight_count, state.epochs + 1
    best = -1.0 if state.best is None or not epochs else learner.accuracy(state.best)
    numbers = range(first, first + epochs)
    orders = (epoch_order(learner.rows, state.seed, number, state.shuffle) for number in numbers)
    for number, done in enumerate(learner.passes(orders, score or state.keep == "best"), first):
        converged = not done.updates and done.exemplars == learner.rows
        if converged and state.converged:
            return  # a run that had never been stopped would not have begun this epoch
        last, accuracy = done.weights, done.accuracy
        state = state.replace(last=last, epochs=number, converged=converged)
        if state.keep == "best" and accuracy is not None and (accuracy > best or converged):
            best, state = accuracy, state.replace(best=last, best_epoch=number)
        elif state.keep == "mean":
            total = Weights(last.w + state.total.w, last.bias + state.total.bias) if state.total else last
            state = state.replace(total=total, summed=state.summed + 1)
        small = size <= _SMALL and size * (number - first) <= _HISTORY
        yield Epoch(number, done.mistakes, done.updates, accuracy, last if small else None), state
        if converged:
            return


def kept(state: State) -> Weights:
    """The weights that `state.keep` asks for. A mean is not yet rounded."""
    if state.total is not None:
        return Weights(state.total.w / state.summed, state.total.bias / state.summed)
    return state.last if state.best is None else state.best
