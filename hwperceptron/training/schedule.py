"""What the host is asked to do in training: how many epochs, in what order, and which weights to keep."""

import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from hwperceptron._support.checks import flag, whole
from hwperceptron._support.words import listed
from hwperceptron.errors import InputError
from hwperceptron.model import Model, State
from hwperceptron.spec.memory import GENERATOR, first_state


class Schedule(NamedTuple):
    """One that is None has its default, or its value in the resumed model."""

    epochs: int | None
    shuffle: bool | None
    keep: str | None
    balance: bool | Mapping[Any, float] | None

    def checked(self, online: bool, in_sequence: bool, holdout: float | None) -> Self:
        """An online run and a recurrent network take the rows in order, and keep the last weights."""
        schedule = self._replace(epochs=None if self.epochs is None else whole("epochs", self.epochs))
        if online and ((schedule.epochs or 0) > 1 or isinstance(self.balance, Mapping)):
            raise InputError("--online is one pass over the rows; leave out --epochs and any class weights")
        if in_sequence and self.balance:
            raise InputError("a recurrent network's rows are a sequence; leave out --balance")
        if in_sequence and holdout is not None:
            raise InputError(
                "a recurrent network's rows are a sequence; use --holdout-last in place of --holdout"
            )
        if not online and not in_sequence:
            return schedule
        if self.shuffle or self.keep not in (None, "last"):
            what = "--online" if online else "a recurrent network"
            raise InputError(
                f"{what} takes the rows in order and keeps the last weights; leave out --shuffle and --keep"
            )
        epochs = 1 if online and schedule.epochs is None else schedule.epochs
        return schedule._replace(epochs=epochs, shuffle=False, keep="last")

    @property
    def balances_memory(self) -> bool | None:
        """Class weights are the host's alone."""
        return None if self.balance is None else self.balance is True

    def first_state(self, model: Model, seed: int, online: bool, is_new: bool) -> State:
        assert model.state is not None
        settings = {"seed": seed, "shuffle": self.shuffle, "keep": self.keep}
        state = model.state.given(**{name: value for name, value in settings.items() if value is not None})
        if isinstance(self.balance, Mapping):
            state = state.given(balance=False, class_weights=_class_weights(model, self.balance))
        elif self.balance is not None or online:
            state = state.replace(
                balance=flag("balance", self.balance or False) and not online, class_weights=None
            )
        last = model.design.with_weights(state.last).weights
        if is_new and GENERATOR in last.arrays:
            last = last.with_arrays(last.arrays | {GENERATOR: first_state(seed)}).seal()
        return state.replace(last=last, memory=state.memory if model.spec.memory else None)


def _class_weights(model: Model, given: Mapping[Any, float]) -> list[float]:
    """By class number. A class that is not named weighs 1."""
    weights, indices = [1.0] * len(model.classes), model.classes.indices(np.array(list(given)))
    for (label, weight), index in zip(given.items(), indices, strict=True):
        if index < 0:
            known = listed([repr(each) for each in model.classes.labels], 10)
            raise InputError(f"the class weights name {label!r}, which is no class; use some of {known}")
        if not isinstance(weight, numbers.Real) or not 0 < float(weight) < math.inf:
            raise InputError(f"the class {label!r} cannot weigh {weight!r}; give finite weights above 0")
        weights[index] = weight
    return weights
