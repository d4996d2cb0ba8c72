"""The search for a network whose hidden units learn."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hwperceptron.area import estimate_area
from hwperceptron.data import Table
from hwperceptron.design import Design, LearningHidden
from hwperceptron.errors import InputError
from hwperceptron.exploration import space
from hwperceptron.exploration.plan import Plan, ScoresBySpec
from hwperceptron.exploration.result import Candidate, hidden_layer, hidden_passes
from hwperceptron.exploration.trials import Study, TrialScore
from hwperceptron.model import Model
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.limits import MAX_MULTIPLIERS
from hwperceptron.training import train
from hwperceptron.values import Indices

_SEARCHED = ("input_format", "hidden_format", "margin", "lanes", "passes")
_HIDDEN_FORMATS = 3  # narrower ones cannot hold the first weights


@dataclasses.dataclass(frozen=True)
class NetworkStudy(Study):
    """A trial's spec has the hidden layer's formats. Its lanes and passes are the default ones."""

    given: dict[str, Any]  # the user's options, but for those that are searched

    def options(self, spec: CoreSpec) -> dict[str, Any]:
        formats = {"input_format": spec.input_format, "hidden_format": spec.weight_format}
        return self.given | {"events": spec.events, "max_events": spec.max_events} | formats


class NetworkPlan(Plan):
    """As for a core, but the formats, lanes and passes are those of the hidden layer."""

    needs_weights = True

    @staticmethod
    def learning_options(given: Mapping[str, Any]) -> dict[str, Any]:
        if (rule := given.get("hidden_rule")) not in (None, "learn"):
            raise InputError(f"explore searches hidden units that learn; leave out --hidden-rule {rule}")
        if given.get("frozen"):
            raise InputError(
                "explore searches networks as they learn; leave out --frozen, and give it to export "
                "or synth with the model that is found"
            )
        return dict(given)

    def _sample(self, table: Table, rows: int, seed: int) -> Table:
        if self._start.model.design.keeps_state:
            return table.take(np.arange(len(table)) < rows)
        return super()._sample(table, rows, seed)

    def _assign_folds(self, table: Table, seed: int) -> Indices:
        """A sequence is cut into stretches, and its repeated rows are no copies."""
        if self._start.model.design.keeps_state and len(table) >= self.folds:
            return np.arange(len(table)) * self.folds // len(table)
        return super()._assign_folds(table, seed)

    def _study(self, table: Table, fold_of_row: Indices, training: dict[str, Any]) -> Study:
        margin = self._start.spec.margin
        margins = [margin, *([margin / 4] if margin and "margin" not in self._fixed else [])]
        given = {name: value for name, value in self._given.items() if name not in _SEARCHED}
        return NetworkStudy(table, fold_of_row, training, margins, [], 1, given)

    @property
    def _default_trial(self) -> CoreSpec:
        return self._hidden(self._start.model).spec.replace(units=1, lanes=1)

    def first_trials(self) -> list[CoreSpec]:
        spec = self._default_trial
        if "input_format" in self._fixed:
            return [spec]
        weights = spec.weight_format if "hidden_format" in self._fixed else None
        others = space.possible(spec, "input_format", space.input_formats(spec), weight_format=weights)
        return [spec, *(other for other in others if self._designs(other, None, [self._start.model]))]

    def _narrower(self, spec: CoreSpec) -> list[CoreSpec]:
        formats = [] if "hidden_format" in self._fixed else space.weight_formats(spec)[-_HIDDEN_FORMATS:]
        return space.possible(spec, "weight_format", formats)

    def candidates(self, scores: ScoresBySpec) -> list[Candidate]:
        shapes = self._shapes()
        return [
            self._network(design, score)
            for spec, row in scores.items()
            for score in row
            for design in self._designs(spec, score.margin, shapes)
        ]

    def default(self, scores: ScoresBySpec) -> Candidate:
        return self._network(self._start.model.design, scores[self._default_trial][0])

    def options(self, core: Candidate) -> dict[str, Any]:
        assert core.hidden is not None
        shape = {"margin": core.spec.margin, "lanes": core.lanes, "passes": core.passes}
        return self.study.options(core.hidden.spec) | shape

    def _shapes(self) -> list[Model]:
        """Untrained, with each count of lanes and passes that is tried. The last layer's lanes follow."""
        start = self._start
        models = {start.model.design.blank: start.model}
        for lanes, passes in dict.fromkeys(self._lanes_and_passes()):
            options: dict[str, Any] = self.study.training | self._given
            options |= {"lanes": lanes, "passes": passes, "epochs": 0}
            with contextlib.suppress(InputError):
                model = train(start.table, details=False, **options).model
                models.setdefault(model.design.blank, model)
        return list(models.values())

    def _lanes_and_passes(self) -> Iterator[tuple[int, int]]:
        """Each is varied while the other is 1, or as the user gave it."""
        model = self._start.model
        stage, units = self._hidden(model), model.spec.inputs
        lanes = stage.spec.lanes if "lanes" in self._fixed else 1
        passes = hidden_passes(stage, model.spec) if "passes" in self._fixed else 1
        if "passes" not in self._fixed:
            yield from ((lanes, count) for count in space.shares(units, units))
        if "lanes" not in self._fixed:
            most_lanes = min(model.inlet.most_lanes, MAX_MULTIPLIERS // math.ceil(units / passes))
            yield from ((count, passes) for count in space.shares(model.inlet.inputs, most_lanes))

    def _designs(self, trial: CoreSpec, margin: float | None, shapes: list[Model]) -> list[Design]:
        """Those that can be built with the trial's formats. Their first weights only size their ROMs."""
        designs = []
        for model in shapes:
            stage = self._hidden(model)
            with contextlib.suppress(InputError):
                own = stage.spec.replace(input_format=trial.input_format, weight_format=trial.weight_format)
                stages = (dataclasses.replace(stage, spec=own),)
                designs.append(Design.of(model.spec.replace(margin=margin), model.weights, stages))
        return designs

    def _network(self, design: Design, score: TrialScore) -> Candidate:
        return self._scored(design, score, estimate_area(design))

    @staticmethod
    def _hidden(model: Model) -> LearningHidden:
        stage = hidden_layer(model.stages)
        assert stage is not None
        return stage
