"""What a training run leaves: the model, and all that summaries and reports draw."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hwperceptron._support.shown import Shown
from hwperceptron._support.words import counted, percent
from hwperceptron.conformance import Runner
from hwperceptron.data import Table
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.golden.sample import Remembered
from hwperceptron.model import Model, Rows, Score, State, formats, runners, scaling
from hwperceptron.model.columns import Columns
from hwperceptron.packets import pack
from hwperceptron.spec import CoreSpec
from hwperceptron.training.holdout import repeats
from hwperceptron.training.learners import FloatLearner, float_classes, golden_accuracy
from hwperceptron.training.loop import Epoch, kept, learn
from hwperceptron.training.outliers import clip_outliers
from hwperceptron.training.stream import StreamRecord
from hwperceptron.training.tails import clipped_inputs
from hwperceptron.training.trace import Tracer
from hwperceptron.uart import Port, Target
from hwperceptron.values import Flags, Weights

_TIMED_ROWS = 2000
_CURVE_POINTS, _LEAST_STRETCH = 100, 10


class Scores(NamedTuple):
    train: Score
    test: Score | None


@dataclass(eq=False, repr=False)
class Run(Shown):
    """`train` measures the scores before it returns, unless it was interrupted or has no `details`."""

    _kind = "run"

    model: Model
    spec: CoreSpec  # of the core that learnt, which differs from the model's if that is frozen
    start: State
    state: State
    epoch_limit: int
    history: list[Epoch]  # this run's epochs; `state.epochs` counts resumed ones too
    stream: StreamRecord
    table: Table  # the training rows as read, and `rows` the same encoded
    rows: Rows
    test_table: Table | None
    test_rows: Rows | None
    clipped: int  # training inputs outside the input format's range
    warnings: list[str]
    engine: Target
    resumed: Model | None = None  # the model that this run carried on from
    online: bool = False  # one pass in file order, as with no host
    build_seconds: float = 0.0
    check_seconds: float = 0.0

    @property
    def port(self) -> Port | None:
        """Of the board that it ran on. No cycles were then counted."""
        return self.engine if isinstance(self.engine, Port) else None

    @property
    def first_design(self) -> Design:
        """The design that learnt, with the weights that it started from."""
        return Design.of(self.spec, self.start.last, self.model.stages)

    @property
    def tracer(self) -> Tracer:
        return Tracer(self.model, self.first_design, self.rows)

    @cached_property
    def trace(self) -> Columns:
        """A row for each exemplar: its inputs, the circuit's answer, and the weights after it."""
        if self.stream.statistics and self.stream.statistics.dropped:
            raise InputError("a trace cannot follow a stream that drops exemplars; leave out --overflow")
        self.tracer.check_size(self.stream.exemplars)
        return self.tracer.trace(self.start, self.state, self.engine)

    @cached_property
    def curve(self) -> Columns:
        """A row for each epoch. `accuracy` is that of its last weights, or NaN if those are too many."""
        return Columns(
            epoch=np.array([each.number for each in self.history], int),
            mistakes=np.array([each.mistakes for each in self.history], int),
            updates=np.array([each.updates for each in self.history], int),
            accuracy=np.array(list(self._epoch_accuracies()), float),
        )

    def _epoch_accuracies(self) -> Iterator[float | None]:
        """With those of the epochs that the run had no need to score."""
        design = self.first_design
        exemplars = self.model.exemplars(self.rows, learn=True, design=design)
        for epoch in self.history:
            if epoch.accuracy is not None or epoch.weights is None or not design.classifies:
                yield epoch.accuracy
            else:
                yield golden_accuracy(design.with_weights(epoch.weights).golden(), exemplars)

    def measure(self) -> None:
        """Score the model, and time its core."""
        _ = self.scores, self.unquantised, self.inference

    @cached_property
    def inference(self) -> StreamRecord:
        """Of the first rows, back to back through the model's own core."""
        record = StreamRecord()
        runner, inlet = runners.take(self.model, self.model.design, self.engine), self.model.inlet
        first = self.model.exemplars(next(self.rows.take(slice(_TIMED_ROWS)).blocks()))
        record.record(runner.present(pack(inlet, first)))
        self.charge(runner)
        runners.keep(self.model, runner)
        return record

    @property
    def online_accuracy(self) -> float | None:
        """In an online run, the share of rows that were answered rightly before they were learnt."""
        answered = self.stream.exemplars
        return (answered - self.stream.mistakes) / answered if self.online and answered else None

    @property
    def online_curve(self) -> list[float] | None:
        """The same in each of up to 100 equal stretches of the stream."""
        if not self.online or (right := self.stream.right) is None:
            return None
        stretches = np.array_split(right, max(1, min(_CURVE_POINTS, len(right) // _LEAST_STRETCH)))
        return [float(stretch.mean()) for stretch in stretches]

    def charge(self, runner: Runner) -> None:
        """Add the time that it has spent since it was last charged for."""
        build, check = runner.take_seconds()
        self.build_seconds += build
        self.check_seconds += check

    @cached_property
    def scores(self) -> Scores:
        """Of the kept weights, run through the core that is exported."""
        test = self.model.score(self.test_rows, self.engine) if self.test_rows else None
        return Scores(self.model.score(self.rows, self.engine), test)

    @cached_property
    def unlearnt(self) -> Score | None:
        """On the test rows that repeat none of this run's training rows. Held-out rows never do."""
        test = self.scores.test
        if (
            test is None
            or self.test_table is None
            or self.model.origin.holdout
            or not self.model.origin.learnt
        ):
            return test
        new = ~repeats(self.test_table, self.table, self.model)
        return Score(test.labels[new], test.predicted[new]) if new.any() else None

    @property
    def repeated(self) -> int:
        """Test rows that are training rows too."""
        return len(self.test_table or ()) - (len(self.unlearnt.labels) if self.unlearnt else 0)

    def caveats(self) -> Iterator[str]:
        """What else the reader of the accuracy must know about the test rows."""
        test = self.scores.test
        if test and test.refused:
            yield f"the core has no room for {counted(test.refused, 'test row')}, counted as wrong"
        if self.repeated and self.unlearnt:
            yield (
                f"test accuracy is {percent(self.unlearnt.accuracy)} without the "
                f"{counted(self.repeated, 'test row')} that the training rows hold too"
            )
        elif self.repeated:
            yield "every test row is a training row too, so nothing new was tested"

    @cached_property
    def unquantised(self) -> Scores:
        """Of the same run on unrounded inputs with unbounded weights. Any gap is quantisation loss."""
        if self._float_run is None:
            return self.scores
        design = self.first_design.without_scaler.with_weights(self._float_run[0])

        def score(rows: Rows) -> Score:
            assert rows.labels is not None
            return Score(rows.labels, float_classes(design, rows))

        return Scores(score(self._without_outliers[0]), score(self.test_rows) if self.test_rows else None)

    @property
    def only_outliers_wrong(self) -> bool:
        """Whether some training rows are wrong, and each of them has an outlier."""
        outlying = self._without_outliers[1]
        if not outlying.any():
            return False
        wrong = self.scores.train.predicted != self.scores.train.labels
        return bool(wrong.any() and outlying[wrong].all())

    @property
    def unquantised_mistakes(self) -> list[int]:
        """In each epoch of that run."""
        return self._float_run[1] if self._float_run else [epoch.mistakes for epoch in self.history]

    @cached_property
    def _float_run(self) -> tuple[Weights, list[int]] | None:
        if self._lossless():
            return None
        state, mistakes = self.start, []
        learner = FloatLearner(
            self.first_design.without_scaler, self._without_outliers[0], self._scaled_memory()
        )
        for epoch, reached in learn(learner, self.start, self.epoch_limit):
            state = reached
            mistakes.append(epoch.mistakes)
        return kept(state), mistakes

    def _scaled_memory(self) -> Remembered | None:
        """What the memory held at the start, as the float run takes it."""
        held = self.start.memory
        if held is None or not self.spec.raw_format:
            return held
        x = scaling.scaled_values(held.exemplars.x, self.model.encoder)
        return dataclasses.replace(held, exemplars=dataclasses.replace(held.exemplars, x=x))

    @cached_property
    def _without_outliers(self) -> tuple[Rows, Flags]:
        """Clipping outliers is a part of scaling and no quantisation loss, so the float run has it too."""
        suspects = clipped_inputs(self.rows.x) if self.state.scale == "auto" else []
        x, outlying = clip_outliers(self.rows.x, suspects, formats.STANDARD)
        return self.rows._replace(x=x), outlying

    def _lossless(self) -> bool:
        """Whether nothing was rounded, so that the golden model has already made that run."""
        return (
            not self.stream.saturations
            and not any(score and score.refused for score in self.scores)
            and kept(self.state) == self.model.weights
            and all(
                formats.holds(self.model.input_format, r.values) for r in (self.rows, self.test_rows) if r
            )
        )
