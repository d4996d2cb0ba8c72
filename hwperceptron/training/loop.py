"""The epochs: in what order rows are presented, when to stop, and which weights to keep."""

import functools
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from hwperceptron.conformance import Tally
from hwperceptron.golden.sample import Remembered
from hwperceptron.model import State
from hwperceptron.spec.formats import Codes
from hwperceptron.training.defaults import TRUTH_TABLE_ROWS
from hwperceptron.training.order import epoch_order
from hwperceptron.values import Indices, Weights

FEW_WEIGHTS = 8192  # weights, up to which history holds a copy from each epoch
_HISTORY = 1 << 22  # weights in all those copies


class Learnt(NamedTuple):
    """What an epoch did."""

    done: Tally
    rows: int  # that were offered
    weights: Weights  # after it


class Learner(Protocol):
    """Something that holds weights and the training rows."""

    labels: Codes

    def learn(self, orders: Iterator[Indices]) -> Iterator[Learnt]:
        """Present the rows in each of these orders. It may work ahead of the epochs that are taken."""

    def memory(self) -> Remembered | None:
        """What the design's memory holds now."""

    def accuracy(self, weights: Weights) -> float:
        """Of these weights on the training rows. The learner's own weights stay as they are."""


class Epoch(NamedTuple):
    number: int  # from 1
    mistakes: int
    updates: int
    accuracy: float | None  # of its final weights on the training rows, if they were scored
    weights: Weights | None  # its final ones, if they are small

    def __repr__(self) -> str:
        """Without the weights, which would hide the rest in a list of epochs."""
        return f"Epoch(number={self.number}, mistakes={self.mistakes}, updates={self.updates})"


def default_epochs(rows: int) -> int:
    return 1000 if rows <= TRUTH_TABLE_ROWS else 20


def learn(learner: Learner, state: State, epochs: int, score: bool = False) -> Iterator[tuple[Epoch, State]]:
    """Carry on from `state` until an epoch makes no update. `score` scores epochs that `keep` need not."""
    size, first = state.last.size, state.epochs + 1
    best = -1.0 if state.best is None or not epochs else learner.accuracy(state.best)
    orders = map(functools.partial(epoch_order, learner.labels, state), range(first, first + epochs))
    for number, (done, rows, last) in enumerate(learner.learn(orders), first):
        converged = not done.updates + done.rehearsal_updates and done.exemplars == rows
        memory = learner.memory()  # which takes in new rows, even if they cause no update
        if converged and state.converged and memory is None:
            return  # a run that had never been stopped would not have begun this epoch
        state = state.replace(last=last, epochs=number, converged=converged, memory=memory)
        accuracy = learner.accuracy(last) if score or state.keep == "best" else None
        if state.keep == "best" and accuracy is not None and (accuracy > best or converged):
            best, state = accuracy, state.replace(best=last, best_epoch=number)
        elif state.keep == "mean":
            total = last.each(np.add, state.total) if state.total else last
            state = state.replace(total=total, summed=state.summed + 1)
        small = size <= FEW_WEIGHTS and size * (number - first) <= _HISTORY
        yield Epoch(number, done.mistakes, done.updates, accuracy, last if small else None), state
        if converged:
            return


def kept(state: State) -> Weights:
    """The weights that `state.keep` asks for. A mean is not yet rounded."""
    if state.total is not None:
        return state.total.each(lambda sums: sums / state.summed)
    return state.last if state.best is None else state.best
