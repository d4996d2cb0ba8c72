"""Where training stands: all that is needed to carry on as if it had never stopped."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hwperceptron._support.checks import flag, not_negative, one_of, whole
from hwperceptron.data.encoder import SCALES
from hwperceptron.golden.sample import Remembered
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights

KEEPS = ("best", "last", "mean")


@dataclass(frozen=True)
class State:
    last: Weights
    epochs: int = 0
    converged: bool = False
    shuffle: bool = True
    seed: int = 0
    scale: str = "auto"
    keep: str = "best"
    best: Weights | None = None
    best_epoch: int = 0
    total: Weights | None = None  # the sum of the weights at the end of `summed` epochs
    summed: int = 0
    class_weights: tuple[float, ...] | None = None  # by class, how often the host presents each row
    balance: bool = False  # class weights are derived, so that each class comes equally often
    memory: Remembered | None = None  # what the core's memory holds
    inputs_widen: bool = False  # the format was derived, so it may grow to fit what comes later
    weights_widen: bool = False

    def replace(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, which takes as long as a short epoch."""
        state = object.__new__(type(self))
        vars(state).update(vars(self), **changes)
        return state

    def given(self, **fields: Any) -> Self:
        """`replace`, with values from a user or a file."""
        return self.replace(**{name: _checked(name, value) for name, value in fields.items()})

    def starting_at(self, weights: Weights) -> Self:
        """Learning goes on from these weights, and the choice of those to keep starts afresh."""
        converged = self.converged and weights == self.last
        return self.replace(last=weights, converged=converged, best=None, best_epoch=0, total=None, summed=0)

    def on(self, spec: CoreSpec) -> "State":
        """The same for another core, which must hold these weights. One bank is repeated to fill more."""
        last, best = self.last.on(spec), self.best and self.best.on(spec)
        total = self.total and self.total.each(lambda sums, each: np.broadcast_to(sums, each.shape), last)
        return self.replace(last=last, best=best, total=total)


def _checked(name: str, value: Any) -> Any:
    if name in ("epochs", "seed", "best_epoch", "summed"):
        return whole(name, value)
    if name in ("converged", "shuffle", "balance", "inputs_widen", "weights_widen"):
        return flag(name, value)
    if name == "class_weights" and value is not None:
        return tuple(not_negative("a class weight", each) for each in value)
    if name in ("keep", "scale"):
        return one_of(name, value, KEEPS if name == "keep" else SCALES)
    return value
