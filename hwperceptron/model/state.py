"""Where training stands: all that is needed to carry on as if it had never stopped."""

import dataclasses
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwperceptron.checks import flag, one_of, whole
from hwperceptron.data.encoder import SCALES
from hwperceptron.errors import InputError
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
    holdout: float | None = None
    scale: str = "auto"
    keep: str = "best"
    best: Weights | None = None
    best_epoch: int = 0
    total: Weights | None = None  # the sum of the weights at the end of `summed` epochs
    summed: int = 0
    inputs_widen: bool = False  # the format was derived, so it may grow to fit what comes later
    weights_widen: bool = False

    def __post_init__(self) -> None:
        for name in ("epochs", "seed", "best_epoch", "summed"):
            vars(self)[name] = whole(name, getattr(self, name))
        for name in ("converged", "shuffle", "inputs_widen", "weights_widen"):
            vars(self)[name] = flag(name, getattr(self, name))
        one_of("keep", self.keep, KEEPS)
        one_of("scale", self.scale, SCALES)
        if self.holdout is not None:
            vars(self)["holdout"] = share(self.holdout)

    def on(self, spec: CoreSpec) -> "State":
        """The same for another core, which must hold these weights. One bank is repeated to fill more."""
        last = Weights.of(spec, self.last.w, self.last.bias)
        best = self.best and Weights.of(spec, self.best.w, self.best.bias)
        total = self.total and Weights(
            np.broadcast_to(self.total.w, last.w.shape), np.broadcast_to(self.total.bias, last.bias.shape)
        )
        return dataclasses.replace(self, last=last, best=best, total=total)


def share(holdout: Any) -> float:
    if not isinstance(holdout, numbers.Real) or not 0 < float(holdout) < 1:
        raise InputError(f"holdout is a share of the rows, above 0 and below 1, not {holdout!r}; try 0.2")
    return float(holdout)
