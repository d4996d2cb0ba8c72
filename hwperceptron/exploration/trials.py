"""Scoring one pair of formats by cross-validation on the simulated core. Workers run this."""

import dataclasses
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hwperceptron.area import estimate_area
from hwperceptron.data import Table
from hwperceptron.errors import InputError
from hwperceptron.exploration.folds import splits
from hwperceptron.model import Model, Score, formats
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Format
from hwperceptron.spec.ports import DEFAULT_PORTS
from hwperceptron.training import Run, train
from hwperceptron.values import Indices


class TrialScore(NamedTuple):
    """Plain values, so that JSON holds them."""

    margin: float | None
    frozen_format: str | None  # None for the learning core itself
    accuracies: list[float]
    recall: list[float | None]  # by class, over all the folds
    updating: float
    frozen_luts: int | None  # estimated from the first fold's weights
    frozen_dsps: int = 0  # those of a scaler


@dataclass(frozen=True)
class Study:
    """All that the trials of one search share."""

    table: Table
    fold_of_row: Indices
    training: dict[str, Any]
    margins: list[float | None]
    frozen_formats: list[Format]
    lanes: int  # results are the same at every lane count, so all trials use one that simulates quickly

    def options(self, spec: CoreSpec) -> dict[str, Any]:
        """Those of `train` for this trial."""
        derived = {"inputs": None, "units": None}  # a fold may lack a rare category
        return spec.options() | derived | DEFAULT_PORTS | {"lanes": self.lanes, "passes": 1}

    def trial(self, spec: CoreSpec) -> list[TrialScore]:
        """Train a learning core at each margin; score it, and its weights frozen in each format."""
        classes, scores = np.unique(np.asarray(self.table.labels)), []
        for margin in self.margins:
            options: dict[str, Any] = self.options(spec) | self.training | {"margin": margin}
            runs = [
                train(rows, test=test, classes=classes, details=False, **options)
                for rows, test in splits(self.table, self.fold_of_row)
            ]
            figures = self._figures(runs, [run.model for run in runs])
            scores.append(TrialScore(margin, None, *figures, _share_updating(runs), None))
            scores += self._frozen_scores(spec, margin, runs)
        return scores

    def _frozen_scores(self, spec: CoreSpec, margin: float | None, runs: list[Run]) -> Iterator[TrialScore]:
        for form in self.frozen_formats:
            try:
                area = estimate_area(runs[0].model.freeze(form).with_core(**spec.ports))
            except InputError:  # past a frozen core's limits
                continue
            figures = self._figures(runs, [_as_if_frozen(run.model, form) for run in runs])
            yield TrialScore(margin, str(form), *figures, 0.0, area.luts, area.dsps)

    def _figures(self, runs: list[Run], models: list[Model]) -> tuple[list[float], list[float | None]]:
        """The accuracy in each fold, and each class's recall over them all."""
        classes, scores = len(models[0].classes), []
        for run, model in zip(runs, models, strict=True):
            assert run.test_rows is not None
            scores.append(model.score(run.test_rows))
        labels = np.concatenate([score.labels for score in scores])
        recall = Score(labels, np.concatenate([score.predicted for score in scores])).recall(classes)
        if self.training.get("balance"):  # plain accuracy rewards ignoring a rare class
            return [_mean_recall(score, classes) for score in scores], recall
        return [score.accuracy for score in scores], recall


def _mean_recall(score: Score, classes: int) -> float:
    return statistics.fmean(share for share in score.recall(classes) if share is not None)


def _share_updating(runs: list[Run]) -> float:
    updates = sum(run.stream.updates + run.stream.rehearsal_updates for run in runs)
    return updates / sum(run.stream.exemplars + run.stream.rehearsals for run in runs)


def _as_if_frozen(model: Model, form: Format) -> Model:
    """The frozen core's weights, scaled onto the learning core: the same classes, and no new circuit."""
    frozen, own = model.freeze(form), model.spec.weight_format
    if form.bits > own.bits:
        return frozen
    weights = formats.rounded(frozen.weights, own, own.step / form.step)[0]
    return dataclasses.replace(model, weights=weights)
