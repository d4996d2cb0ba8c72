"""`HardwarePerceptron`: the simulated core as a scikit-learn classifier."""

import copy
import numbers
import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.validation import validate_data

from hwperceptron._support.checks import whole
from hwperceptron._support.words import listed
from hwperceptron.data.arrays import is_frame
from hwperceptron.data.classes import NO_LABELS
from hwperceptron.errors import InputError
from hwperceptron.model import Model
from hwperceptron.spec.core import OPTIONS
from hwperceptron.spec.formats import Reals
from hwperceptron.training import train
from hwperceptron.values import Results

_FEW_ROWS = 10  # too few to fit the scaling on for good
_ENOUGH_ROWS = 50  # up to which such a stream is fitted anew at each call
_OPTIONS = [name for name in OPTIONS if name not in ("inputs", "units", "balance")]
_OPTIONS += ["hidden", "hidden_rule", "window", "dead_zone", "hidden_spread", "hidden_format"]


class HardwarePerceptron(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A perceptron that learns and predicts on the simulated core, checked bit for bit.

    The parameters are the options of `hwperceptron run`, with `random_state` for `--seed` and
    `class_weight="balanced"` for `--balance`. One that is `None` is derived from the data, and no margin is
    `margin="none"`. After fitting, `model_` can be saved and exported. `coef_` and
    `intercept_` are the core's weights, which act on the scaled inputs; after `hidden` units they
    are the output layer's, and act on -1 and +1.
    """

    classes_: NDArray[Any]

    def __init__(
        self,
        *,
        input_format: str | None = None,
        weight_format: str | None = None,
        rate: float = 1.0,
        margin: float | str | None = None,
        lanes: int | None = None,
        events: bool | None = None,
        max_events: int | None = None,
        banks: int | None = None,
        bank: str | int | None = None,
        include: Iterable[str | int] | str = (),
        categories: Iterable[str | int] | str = (),
        stream_width: int | None = None,
        frozen: bool = False,
        rule: str | None = None,
        halvings: int | None = None,
        raw_format: str | None = None,
        memory: int | None = None,
        rehearse: int | None = None,
        horizon: int | None = None,
        passes: int | None = None,
        framing: str | None = None,
        bus: str | None = None,
        class_weight: str | dict[Any, float] | None = None,
        hidden: int | None = None,
        hidden_rule: str | None = None,
        window: float | None = None,
        dead_zone: float | None = None,
        hidden_spread: float | None = None,
        hidden_format: str | None = None,
        epochs: int | None = None,
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = 0,
        scale: str = "auto",
        keep: str | None = None,
        engine: str = "jit",
    ) -> None:
        self.input_format = input_format
        self.weight_format = weight_format
        self.rate = rate
        self.margin = margin
        self.lanes = lanes
        self.events = events
        self.max_events = max_events
        self.banks = banks
        self.bank = bank
        self.include = include
        self.categories = categories
        self.stream_width = stream_width
        self.frozen = frozen
        self.rule = rule
        self.halvings = halvings
        self.raw_format = raw_format
        self.memory = memory
        self.rehearse = rehearse
        self.horizon = horizon
        self.passes = passes
        self.framing = framing
        self.bus = bus
        self.class_weight = class_weight
        self.hidden = hidden
        self.hidden_rule = hidden_rule
        self.window = window
        self.dead_zone = dead_zone
        self.hidden_spread = hidden_spread
        self.hidden_format = hidden_format
        self.epochs = epochs
        self.shuffle = shuffle
        self.random_state = random_state
        self.scale = scale
        self.keep = keep
        self.engine = engine

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from zero weights until an epoch makes no update, or for `epochs`."""
        self._opening: list[tuple[Any, ArrayLike]] = []
        return self._learn(X, y, None, epochs=self.epochs, keep=self.keep)

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from these rows once, starting at `coef_`, and keep the last weights.

        The first call fits the scaling, and needs `classes` unless its rows hold them all. After a first
        call of very few rows, the scaling is fitted on all the rows so far until there are enough.
        """
        model = getattr(self, "model_", None)
        if (
            model is not None
            and classes is not None
            and not np.array_equal(np.unique(classes), self.classes_)
        ):
            raise InputError("classes differs from that of the first call; give the same, or leave it out")
        if model is None and classes is None and np.size(y) == 1:
            raise InputError("one row cannot show every class; give the first call classes=")
        self._learn(X, y, model, epochs=1, keep="last", classes=classes)
        if model is None:
            few = len(np.asarray(y)) < _FEW_ROWS and self.scale == "auto" and self.bank is None
            self._opening = [copy.deepcopy((X, y))] if few else []
        elif self._opening:
            self._start_again([*self._opening, copy.deepcopy((X, y))])
        return self

    def _start_again(self, calls: list[tuple[Any, ArrayLike]]) -> None:
        """As if the first call had brought the rows of all these."""
        every, labels = _stacked([X for X, _ in calls]), np.concatenate([np.ravel(y) for _, y in calls])
        assert self.model_.state is not None
        seed, classes = self.model_.state.seed, self.classes_
        self._learn(every, labels, None, epochs=1, keep="last", classes=classes, seed=seed)
        self.classes_, self._opening = classes, calls if len(labels) < _ENOUGH_ROWS else []

    def decision_function(self, X: Any) -> Reals:
        """Each unit's summed input. A single unit gives the second class from 0 up."""
        z = self._infer(X).z
        return z[:, 0] if z.shape[1] == 1 else z

    def predict(self, X: Any) -> NDArray[Any]:
        predicted = self._infer(X).predicted
        labels: NDArray[Any] = self.classes_[predicted]
        return labels

    @property
    def coef_(self) -> Reals:
        """(units, inputs), with an axis for banks in front if there are several."""
        return _without_single_bank(self._fitted().weights.w)

    @property
    def intercept_(self) -> Reals:
        return _without_single_bank(self._fitted().weights.bias)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _learn(self, X: Any, y: ArrayLike | None, model: Model | None, **settings: Any) -> Self:
        if y is None:
            raise InputError(NO_LABELS)
        labels = np.asarray(y)
        labels = labels if labels.ndim == 1 else column_or_1d(labels, warn=True)
        balance = self._balance(model)
        core = {name: value for name in _OPTIONS if (value := getattr(self, name)) is not None}
        if model is None:
            self.__dict__.pop("model_", None)  # a fit that fails must not leave the earlier one half replaced
            settings = {"scale": self.scale, "bank": self.bank, "seed": self._seed()} | settings
            settings |= {"include": self.include, "categories": self.categories}
        elif self.margin == "auto":
            core["margin"] = model.spec.margin  # fitted on the first rows, as the scaling is
        run = train(
            self._validated(X, reset=model is None),
            labels,
            resume=model,
            balance=balance,
            shuffle=self.shuffle,
            engine=self.engine,
            details=False,
            **settings,
            **core,
        )
        if model is None and (left_out := run.table.reading.left_out):
            columns = listed([f"{name} ({why})" for name, why in left_out.items()])
            warnings.warn(f"left out {columns}; name a column in include= to keep it", stacklevel=3)
        self.model_ = run.model
        self.n_iter_, self.converged_, self.history_ = run.state.epochs, run.state.converged, run.history
        if model is None:
            self.cycles_ = self.updates_ = self.saturations_ = 0
            self.classes_ = np.array(run.model.classes.labels, object if labels.dtype == object else None)
            if labels.dtype.kind in "biuf" and settings.get("classes") is None:
                self.classes_ = self.classes_.astype(labels.dtype)
        self.cycles_ += run.stream.cycles
        self.updates_ += run.stream.updates
        self.saturations_ += run.stream.saturations
        return self

    def _infer(self, X: Any) -> Results:
        return self._fitted().infer(self._validated(X, reset=False), self.engine)

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.model_

    def _validated(self, X: Any, reset: bool) -> Any:
        """DataFrames may hold text and gaps. Anything else goes by scikit-learn's rules for numbers."""
        if is_frame(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif reset or not self._plainly_valid(X):
            X = validate_data(self, X, reset=reset, accept_sparse="csr")
        return X

    def _plainly_valid(self, X: Any) -> bool:
        """scikit-learn's validation takes longer than simulating one row, so the usual array skips it."""
        return (
            type(X) is np.ndarray
            and X.dtype.kind in "biuf"
            and X.shape[1:] == (self.n_features_in_,)
            and not hasattr(self, "feature_names_in_")
        )

    def _balance(self, model: Model | None) -> bool | dict[Any, float]:
        """`class_weight` as `train` takes it. It is checked here, so that a refusal gives its own name."""
        weight = self.class_weight
        if not isinstance(weight, dict) and weight not in (None, "balanced"):
            raise InputError(f"class_weight cannot be {weight!r}; use 'balanced', a dict or None")
        if weight and model and model.design.keeps_state:
            raise InputError("a recurrent network's rows are a sequence; leave out class_weight")
        return weight if isinstance(weight, dict) else bool(weight)

    def _seed(self) -> int:
        if isinstance(self.random_state, numbers.Integral):
            return whole("random_state", self.random_state)
        try:
            random = check_random_state(self.random_state)
        except ValueError:
            raise InputError(
                f"random_state cannot be {self.random_state!r}; use a whole number, a RandomState or None"
            ) from None
        return int(random.randint(2**31))


def _stacked(parts: list[Any]) -> Any:
    if is_frame(parts[0]):
        import pandas

        return pandas.concat([pandas.DataFrame(part, columns=parts[0].columns) for part in parts])
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([sparse.csr_array(part) for part in parts])
    return np.vstack(parts)


def _without_single_bank(values: Reals) -> Reals:
    """A read-only view, since writing to it would not reach the core."""
    view: Reals = values[0] if len(values) == 1 else values.view()
    view.flags.writeable = False
    return view
