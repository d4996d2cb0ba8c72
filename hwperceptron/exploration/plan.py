"""Which trials a search makes, and the candidates that their scores stand for."""

import math
import statistics
from collections.abc import Mapping
from typing import Any

import numpy as np

from hwperceptron._support.checks import whole
from hwperceptron.area import Estimate, estimate_area
from hwperceptron.data import Table
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.exploration import space
from hwperceptron.exploration.cycles import estimate_cycles
from hwperceptron.exploration.folds import assign_folds, sample, splits
from hwperceptron.exploration.result import Candidate, hidden_layer
from hwperceptron.exploration.trials import Study, TrialScore
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Format
from hwperceptron.training import Run
from hwperceptron.training.defaults import given_options
from hwperceptron.training.derive import new_model
from hwperceptron.training.holdout import first_copies
from hwperceptron.values import Indices

ScoresBySpec = Mapping[CoreSpec, list[TrialScore]]

MAX_FOLDS = 20
FEWEST_ROWS = 20  # for cross-validation; fewer are most likely a truth table, of which every row is needed
_EPOCHS, _TRUTH_TABLE_EPOCHS = 20, 100
_QUICK_MULTIPLIERS = 128  # more take longer to compile than they save


class Plan:
    """First every input format with ample weights; then narrower weights for the input formats that pay."""

    needs_weights = False  # to build a candidate's circuit

    @staticmethod
    def learning_options(given: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the user's core options that the cores which are trained take."""
        return dict(given)

    def __init__(
        self,
        start: Run,
        given: Mapping[str, Any],
        training: dict[str, Any],
        folds: int,
        max_rows: int,
        mhz: float,
    ) -> None:
        whole("folds", folds, 2, MAX_FOLDS)
        whole("max_rows", max_rows, FEWEST_ROWS)
        self._start, self._default, self._given, self._mhz = start, start.spec, dict(given), mhz
        self._fixed = set(given_options(self.learning_options(given)))  # options that are not searched
        self.events = max(1, round(start.rows.values.size / len(start.table)))  # in a usual row
        self.folds, self.warnings = folds, list[str]()

        table, seed = start.table, training["seed"]
        if len(table) > max_rows:
            table = self._sample(table, max_rows, seed)
            self.warnings.append(
                f"the search uses {len(table):,} of the {len(start.table):,} rows; see --max-rows"
            )
        if len(np.unique(first_copies(table))) < FEWEST_ROWS and not start.model.design.keeps_state:
            self.folds = 1
            self.warnings.append(
                f"with under {FEWEST_ROWS} different rows, accuracy is that on the training rows"
            )
        epochs = training["epochs"] or (_EPOCHS if self.folds > 1 else _TRUTH_TABLE_EPOCHS)
        if training.get("balance"):
            self.warnings.append("with --balance, each accuracy is the mean of the classes' recalls")
        self.study = self._study(table, self._assign_folds(table, seed), training | {"epochs": epochs})

    def _sample(self, table: Table, rows: int, seed: int) -> Table:
        return sample(table, rows / len(table), seed)

    def _assign_folds(self, table: Table, seed: int) -> Indices:
        return assign_folds(table, self.folds, seed)

    def _study(self, table: Table, fold_of_row: Indices, training: dict[str, Any]) -> Study:
        start, scale = self._start, training["scale"]
        options = start.spec.options() | {"inputs": None, "lanes": None, "margin": "auto"}
        fitted = [
            new_model(rows, options, scale, start.model.classes, None)[0].spec
            for rows, _ in splits(table, fold_of_row)
        ]
        auto = statistics.fmean(spec.margin or 0 for spec in fitted)
        margins = [start.spec.margin] if "margin" in self._fixed else space.margins(start.spec.margin, auto)
        lanes = min(max(1, _QUICK_MULTIPLIERS // start.spec.units), *(spec.most_lanes for spec in fitted))
        return Study(table, fold_of_row, training, margins, self._frozen_formats(), lanes)

    def _frozen_formats(self) -> list[Format]:
        return []

    def first_trials(self) -> list[CoreSpec]:
        spec = self._default.replace(margin=None)
        if "input_format" in self._fixed:
            return [spec]
        weights = spec.weight_format if "weight_format" in self._fixed else None
        return [spec, *space.possible(spec, "input_format", space.input_formats(spec), weight_format=weights)]

    def second_trials(self, scores: ScoresBySpec) -> list[CoreSpec]:
        """An input format pays if it scores better than all that have no more bits."""
        best = {spec: max(statistics.fmean(score.accuracies) for score in scores[spec]) for spec in scores}
        trials, record = [], -math.inf
        for spec in sorted(best, key=lambda spec: (spec.input_format.bits, -best[spec])):
            if best[spec] > record:
                record = best[spec]
                trials += self._narrower(spec)
        return trials

    def _narrower(self, spec: CoreSpec) -> list[CoreSpec]:
        formats = [] if "weight_format" in self._fixed else space.weight_formats(spec)
        return space.possible(spec, "weight_format", formats)

    def candidates(self, scores: ScoresBySpec) -> list[Candidate]:
        return [
            self._candidate(core, score)
            for spec, row in scores.items()
            for score in row
            for core in self._cores(spec, score)
        ]

    def _cores(self, spec: CoreSpec, score: TrialScore) -> list[CoreSpec]:
        """Those that all get this score."""
        spec = spec.replace(margin=score.margin)
        if "lanes" in self._fixed or spec.bare:
            return [spec]
        if "passes" in self._fixed:
            return space.possible(spec, "lanes", space.lane_counts(spec))
        # A second pass does what half the lanes would, so passes only pay with one lane.
        one_pass = spec.replace(lanes=1, passes=1)
        wider = space.possible(one_pass, "lanes", space.lane_counts(one_pass))
        return wider + space.possible(one_pass, "passes", space.pass_counts(spec))

    def default(self, scores: ScoresBySpec) -> Candidate:
        """Its margin is the first that was tried, and its score comes before any frozen one."""
        return self._candidate(self._default, scores[self._default.replace(margin=None)][0])

    def options(self, core: Candidate) -> dict[str, Any]:
        """Those with which `train` makes it, beside the study's `training`."""
        return core.spec.options()

    def _candidate(self, spec: CoreSpec, score: TrialScore) -> Candidate:
        design, frozen = Design.of(spec), score.frozen_luts
        area = estimate_area(design) if frozen is None else Estimate(frozen, score.frozen_dsps)
        return self._scored(design, score, area)

    def _scored(self, design: Design, score: TrialScore, area: Estimate) -> Candidate:
        return Candidate(
            design.spec,
            tuple(score.accuracies),
            score.updating,
            area.luts,
            area.dsps,
            estimate_cycles(design, score.updating, self.events),
            self._mhz,
            recall=tuple(score.recall),
            hidden=hidden_layer(design.stages),
        )


class FrozenPlan(Plan):
    """Learning cores with ample weights find the weights, which are then frozen in each format."""

    needs_weights = True

    @staticmethod
    def learning_options(given: Mapping[str, Any]) -> dict[str, Any]:
        return {
            **given,
            "frozen": False,
            "weight_format": None,
            "lanes": None,
            "passes": None,
            "events": False,
        }

    def _frozen_formats(self) -> list[Format]:
        wanted = {name: self._given.get(name) for name in ("weight_format", "lanes", "passes")}
        constant = self._default.replace(frozen=True, events=self._given.get("events") or False, **wanted)
        return [constant.weight_format] if wanted["weight_format"] else list(space.FROZEN_FORMATS)

    def second_trials(self, scores: ScoresBySpec) -> list[CoreSpec]:
        return []

    def candidates(self, scores: ScoresBySpec) -> list[Candidate]:
        if not (found := super().candidates(scores)):
            raise InputError("these weights are too many for a frozen core; leave out --frozen")
        return found

    def _cores(self, spec: CoreSpec, score: TrialScore) -> list[CoreSpec]:
        formats = [score.frozen_format] if score.frozen_format else []
        return space.possible(spec, "weight_format", formats, margin=score.margin, frozen=True, lanes=None)
