"""What a model records of the rows that it came from. Unlike the training state, freezing keeps this."""

import dataclasses
import numbers
from dataclasses import dataclass
from typing import Any, Self

from hwperceptron._support.checks import flag, whole
from hwperceptron.errors import InputError


@dataclass(frozen=True)
class Holdout:
    """Which rows are test rows, told by their content, so that it holds for any order or choice of rows.

    A row's cells and `salt` are hashed to a number from 0 to 1. The row is held out if that is below the
    cut of its class. The record therefore does not grow with the rows.
    """

    share: float
    seed: int
    salt: int
    cuts: tuple[float, ...]  # by class
    ignored: tuple[int, ...]  # columns that give no input, such as ids, and are not hashed

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        return cls(
            checked_share(saved["share"]),
            whole("seed", saved["seed"]),
            whole("salt", saved["salt"], 0, 2**53),
            tuple(0.0 if cut == 0 else checked_share(cut) for cut in saved["cuts"]),
            tuple(whole("a column", column) for column in saved["ignored"]),
        )


@dataclass(frozen=True)
class HoldoutLast:
    """The test rows are the last of a table in time order.

    The weights have learnt its first `learnt` rows and no others. Their `digest` shows whether a later table
    begins with the same rows.
    """

    share: float
    learnt: int
    digest: int

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        return cls(
            checked_share(saved["share"]),
            whole("learnt", saved["learnt"], 1),
            whole("digest", saved["digest"], 0, 2**53),
        )


@dataclass(frozen=True)
class Origin:
    learnt: bool = False  # the weights were fitted to rows, here or by another classifier
    holdout: Holdout | None = None  # rows that they never learnt
    # The input format was derived to hold unscaled values, so clipping is no part of the model:
    # a larger value calls for a wider core.
    unclipped: bool = False
    holdout_last: HoldoutLast | None = None

    def to_json(self) -> dict[str, Any]:
        """`holdout_last` is an optional key. A reader that ignores it sees a model with no holdout: safe."""
        saved = dataclasses.asdict(self)
        if self.holdout_last is None:
            del saved["holdout_last"]
        return saved

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        holdout = None if saved["holdout"] is None else Holdout.from_json(saved["holdout"])
        last = HoldoutLast.from_json(saved["holdout_last"]) if "holdout_last" in saved else None
        return cls(flag("learnt", saved["learnt"]), holdout, flag("unclipped", saved["unclipped"]), last)


def checked_share(holdout: Any, option: str = "holdout") -> float:
    if not isinstance(holdout, numbers.Real) or not 0 < float(holdout) < 1:
        raise InputError(f"{option} is a share of the rows, above 0 and below 1, not {holdout!r}; try 0.2")
    return float(holdout)
