"""What a search is asked for, and what it finds."""

import dataclasses
import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hwperceptron._support.checks import not_negative
from hwperceptron._support.shown import Shown
from hwperceptron._support.words import as_flags
from hwperceptron.design import Design, LearningHidden, Stage
from hwperceptron.errors import InputError
from hwperceptron.model import Model
from hwperceptron.spec import CoreSpec


def hidden_layer(stages: Iterable[Stage]) -> LearningHidden | None:
    return next((stage for stage in stages if isinstance(stage, LearningHidden)), None)


def hidden_passes(stage: LearningHidden, behind: CoreSpec) -> int:
    """The layer behind has an input for each hidden unit, and the stage's spec has those of one pass."""
    return math.ceil(behind.inputs / stage.spec.units)


@dataclass(frozen=True)
class Candidate:
    """One design. Its accuracy is always simulated; the flags say which other figures were measured."""

    spec: CoreSpec  # in a network, of the last layer
    fold_accuracies: tuple[float, ...]
    updating: float  # the share of training exemplars and rehearsals that updated; 0 for a frozen core
    luts: int  # on an ECP5
    dsps: int
    cycles: float  # per exemplar, with that share updating
    mhz: float
    smoothed_accuracy: float = 0.0  # what its options score on average; 0 outside a search's candidates
    simulated: bool = False  # `cycles` was counted; otherwise it is the datasheet's formula
    synthesized: bool = False  # `luts` and `dsps` are Yosys's; otherwise they are estimates
    placed: bool = False  # `mhz` is nextpnr's; otherwise it is assumed
    recall: tuple[float | None, ...] = ()  # by class, over all the folds
    hidden: LearningHidden | None = None

    @property
    def design(self) -> Design:
        """With no weights."""
        return Design.of(self.spec, None, (self.hidden,) if self.hidden else ())

    @property
    def key(self) -> tuple[CoreSpec, LearningHidden | None]:
        """What tells it from the others, whichever of its figures have been measured."""
        return self.spec, self.hidden

    @property
    def searched(self) -> CoreSpec:
        """The layer whose formats and lanes were searched: the hidden one, if it has one."""
        return self.hidden.spec if self.hidden else self.spec

    @property
    def lanes(self) -> int:
        return self.searched.lanes

    @property
    def passes(self) -> int:
        return hidden_passes(self.hidden, self.spec) if self.hidden else self.spec.passes

    def describe(self) -> list[str]:
        return [*self.design.describe_stages(), self.spec.describe()]

    @property
    def accuracy(self) -> float:
        return round(statistics.fmean(self.fold_accuracies), 9)  # so that equal scores compare equal

    @property
    def throughput(self) -> float:
        """Exemplars per second."""
        return self.mhz * 1e6 / self.cycles

    def to_json(self) -> dict[str, Any]:
        return {
            "core": self.spec.options(),
            "network": self.design.describe_stages() or None,
            "input_format": str(self.searched.input_format),
            "hidden_format": self.hidden and str(self.hidden.spec.weight_format),
            "lanes": self.lanes,
            "passes": self.passes,
            "accuracy": self.accuracy,
            "fold_accuracies": self.fold_accuracies,
            "recall": self.recall,
            "smoothed_accuracy": self.smoothed_accuracy or None,
            "luts": self.luts,
            "dsps": self.dsps,
            "synthesized": self.synthesized,
            "updating": self.updating,
            "cycles_per_exemplar": self.cycles,
            "simulated": self.simulated,
            "mhz": self.mhz,
            "placed": self.placed,
            "exemplars_per_second": self.throughput,
        }


@dataclass(frozen=True)
class Needs:
    """`None` is no need."""

    min_accuracy: float | None = None
    max_luts: int | None = None
    max_dsps: int | None = None
    min_throughput: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                not_negative(name, value)
        if (self.min_accuracy or 0) > 1:
            raise InputError(f"min_accuracy is a share from 0 to 1, such as 0.95, not {self.min_accuracy:g}")

    def met_by(self, core: Candidate) -> bool:
        return (
            core.accuracy >= (self.min_accuracy or 0)
            and (self.max_luts is None or core.luts <= self.max_luts)
            and (self.max_dsps is None or core.dsps <= self.max_dsps)
            and core.throughput >= (self.min_throughput or 0)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Exploration(Shown):
    _kind = "exploration"

    source: str  # the data's name
    rows: int  # that the search used
    classes: list[Any]
    majority: float  # the commonest class's share of those rows
    folds: int  # 1 if there were so few rows that cores were scored on their own training rows
    training: dict[str, Any]  # the options of `train` that every core was trained with
    needs: Needs
    default: Candidate  # the learning core that `run` would use
    candidates: list[Candidate]
    front: list[Candidate]  # those that no other beats in accuracy, area and throughput; by LUTs
    finalists: list[Candidate]  # those that were built, in that order
    recommended: Candidate | None  # None if no core meets the needs, and `shortfall` then says why
    shortfall: str | None
    model: Model | None  # the recommended core, trained on all the rows
    options: dict[str, Any] | None  # with which `train` makes that model again
    trials: int  # pairs of formats, each trained at every margin on every fold
    resumed: int  # of those trials, how many an earlier search had finished
    warnings: list[str]
    files: list[Path]
    seconds: float

    def run_options(self) -> str:
        """`options` as `hwperceptron run` takes them."""
        options = dict(self.options or {})
        if "margin" in options and options["margin"] is None:
            options["margin"] = "none"
        return as_flags(options | {"no_events": options.get("events") is False})

    def to_json(self) -> dict[str, Any]:
        plain = "source rows classes majority folds training shortfall trials resumed warnings seconds"
        return {name: getattr(self, name) for name in plain.split()} | {
            "options": self.options,
            "needs": dataclasses.asdict(self.needs),
            "recommended": self.recommended and self.recommended.to_json(),
            "default": self.default.to_json(),
            "finalists": [core.to_json() for core in self.finalists],
            "front": [core.to_json() for core in self.front],
            "candidates": len(self.candidates),
            "files": [str(path) for path in self.files],
        }
