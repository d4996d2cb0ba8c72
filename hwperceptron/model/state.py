"""Where training stands: all that is needed to carry on as if it had never stopped."""

import numbers
from dataclasses import dataclass
from typing import Any

from hwperceptron.errors import InputError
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
            vars(self)[name] = bool(_one_of(name, getattr(self, name), (True, False)))
        _one_of("keep", self.keep, KEEPS)
        _one_of("scale", self.scale, ("auto", "none"))
        if self.holdout is not None:
            vars(self)["holdout"] = share(self.holdout)


def whole(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not 0 <= int(value) < 1 << 64:
        raise InputError(f"{name} must be a whole number from 0 up, not {value!r}")
    return int(value)


def share(holdout: Any) -> float:
    if not isinstance(holdout, numbers.Real) or not 0 < float(holdout) < 1:
        raise InputError(f"holdout is a share of the rows, above 0 and below 1, not {holdout!r}; try 0.2")
    return float(holdout)


def _one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
    return value
