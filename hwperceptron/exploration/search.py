"""`explore`: from data and needs to a recommended core."""

import dataclasses
import functools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from hwperceptron._support.checks import not_negative
from hwperceptron._support.file_names import EXPLORATION_PAGE, MODEL_FILE
from hwperceptron.area import estimate_area
from hwperceptron.data import Table
from hwperceptron.design import Design
from hwperceptron.errors import InputError, for_caller
from hwperceptron.exploration import choice
from hwperceptron.exploration.journal import Journal, TrialProgress
from hwperceptron.exploration.network_plan import NetworkPlan
from hwperceptron.exploration.plan import FrozenPlan, Plan
from hwperceptron.exploration.result import Candidate, Exploration, Needs
from hwperceptron.export.folder import check_model_folder, write_model_folder
from hwperceptron.model import Model, Score
from hwperceptron.spec.core import OPTIONS
from hwperceptron.spec.corefile import core_text
from hwperceptron.spec.formats import Format
from hwperceptron.synthesis import simulate_pace
from hwperceptron.synthesis import synthesize as measure
from hwperceptron.synthesis.toolchain import find_program
from hwperceptron.training import train
from hwperceptron.training.learning_hidden import HiddenOptions
from hwperceptron.training.tables import DataOptions, read_data

CORE_FILE, JOURNAL_FILE = Path("core.toml"), Path("trials.json")
_RESULT_FILES = (CORE_FILE, MODEL_FILE, EXPLORATION_PAGE)


def explore(
    data: Any,
    y: ArrayLike | None = None,
    *,
    min_accuracy: float | None = None,
    max_luts: int | None = None,
    max_dsps: int | None = None,
    min_throughput: float | None = None,
    clock_mhz: float = 100.0,
    synthesize: bool = False,
    place: bool = False,
    folds: int = 5,
    max_rows: int = 5000,
    epochs: int | None = None,
    keep: str | None = None,
    scale: str = "auto",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: TrialProgress | None = None,
    page: Callable[[Exploration], str] | None = None,
    **options: Any,
) -> Exploration:
    """Search formats, margin and lanes by training on the simulated core, and recommend one core.

    `data` is what `train` takes. `options` are its data options, its options for hidden units that learn,
    and those of `CoreSpec`; one that is given is not searched.
    The rest are the options of `hwperceptron explore`. With `out`, finished trials are kept in that folder,
    and the result is written there in one step, together with the HTML that `page` makes of it.
    """
    started, needs = time.perf_counter(), Needs(min_accuracy, max_luts, max_dsps, min_throughput)
    if not 0 < not_negative("clock_mhz", clock_mhz) < 1e6:
        raise InputError(f"the clock is in MHz and must be above 0, such as 100, not {clock_mhz:g}")
    reading, core = DataOptions.split(options)
    core = _checked_core(core)
    if epochs == 0:
        raise InputError("a search must train its cores; use 1 epoch or more")
    if out is not None:
        check_model_folder(Path(out), [*_RESULT_FILES, JOURNAL_FILE])
    if synthesize or place:  # a missing tool is found before the search, not after it
        find_program("yosys")
    if place:
        find_program("nextpnr-ecp5")

    training: dict[str, Any] = {"keep": keep, "scale": scale, "seed": seed}
    training |= _balance(core.pop("balance", None))
    kind = NetworkPlan if "hidden" in core else FrozenPlan if core.get("frozen") else Plan
    learning = kind.learning_options(core)
    table = read_data(data, y, reading)
    # No epochs: this only checks the options and derives what `run` would.
    start = train(table, epochs=0, details=False, **training, **learning)
    plan = kind(
        start, core, training | {"epochs": epochs, "keep": start.state.keep}, folds, max_rows, clock_mhz
    )
    journal = Journal(plan.study, None if out is None else Path(out, JOURNAL_FILE), jobs, scheduler, progress)
    journal.run(plan.first_trials())
    journal.run(plan.second_trials(journal.scores))

    candidates = choice.smoothed(plan.candidates(journal.scores))
    trained = _Models(start.table, plan)
    build = functools.partial(_built, trained=trained, plan=plan, synthesize=synthesize, place=place)
    finalists = choice.finalists(candidates, needs, build, synthesize or place, place)
    built = {finalist.key: finalist for finalist in finalists}
    candidates = [built.get(candidate.key, candidate) for candidate in candidates]
    recommended = choice.best(finalists, needs)
    model = None if recommended is None else trained(recommended)
    labels = start.model.classes.indices(plan.study.table.labels)
    found = Exploration(
        source=start.table.reading.source,
        rows=len(plan.study.table),
        classes=start.model.classes.to_json(),
        majority=Score(labels, labels).majority,
        folds=plan.folds,
        training=plan.study.training,
        needs=needs,
        default=plan.default(journal.scores),
        candidates=candidates,
        front=choice.pareto_front(candidates),
        finalists=finalists,
        recommended=recommended,
        shortfall=None if recommended else choice.shortfall(candidates, needs, finalists),
        model=model,
        options=trained.options(recommended) if recommended else None,
        trials=len(journal.scores),
        resumed=journal.resumed,
        warnings=[for_caller(warning) for warning in start.warnings + plan.warnings],
        files=[],
        seconds=time.perf_counter() - started,
    )
    if out is not None:
        found.files.extend(write_model_folder(Path(out), _contents(found, page), _RESULT_FILES))
    return found


def _checked_core(core: dict[str, Any]) -> dict[str, Any]:
    """The options of a core, and those of hidden units that were given."""
    of_hidden = HiddenOptions().by_name()
    if unknown := sorted(core.keys() - {*OPTIONS, *of_hidden}):
        raise InputError(f"{unknown[0]!r} is neither an option of explore nor a core option; leave it out")
    return {name: value for name, value in core.items() if value is not None or name not in of_hidden}


def _balance(asked: Any) -> dict[str, Any]:
    """It is an option of training: of the host's epochs as well as of any memory."""
    if asked and asked is not True:
        raise InputError("a search weighs the classes equally or not at all; give balance=True")
    return {"balance": True} if asked else {}


def _contents(found: Exploration, page: Callable[[Exploration], str] | None) -> dict[Path, str]:
    contents = {}
    if model := found.model:
        if not model.stages:  # a core file holds no hidden layer
            contents[CORE_FILE] = core_text(model.spec)
        contents[MODEL_FILE] = model.text()
    if page:
        contents[EXPLORATION_PAGE] = page(found)
    return contents


class _Models:
    """Each candidate trained on all the rows, once."""

    def __init__(self, table: Table, plan: Plan) -> None:
        self._table, self._plan, self._models = table, plan, dict[object, Model]()

    def options(self, core: Candidate) -> dict[str, Any]:
        options = self._plan.options(core) | self._plan.study.training
        return {name: str(value) if isinstance(value, Format) else value for name, value in options.items()}

    def __call__(self, core: Candidate) -> Model:
        if core.key not in self._models:
            run = train(self._table, details=False, **self.options(core))
            run.model.score(run.rows)  # a frozen core's circuit has not yet been checked on these rows
            self._models[core.key] = run.model
        return self._models[core.key]


def _built(core: Candidate, trained: _Models, plan: Plan, synthesize: bool, place: bool) -> Candidate:
    """With the figures of its own circuit. Yosys gets the model: it holds the weights from all the rows."""
    source = trained(core) if plan.needs_weights or synthesize or place else core.spec
    design = Design.given(source)
    (cycles,) = simulate_pace(design, [core.updating], plan.events).cycles.values()
    area = estimate_area(design)
    core = dataclasses.replace(core, cycles=cycles, simulated=True, luts=area.luts, dsps=area.dsps)
    if not (synthesize or place):
        return core
    real = measure(source, area_only=not place, seeds=1, updating=())
    luts, dsps = real.area.luts, real.area.dsps
    return dataclasses.replace(
        core, luts=luts, dsps=dsps, synthesized=True, mhz=real.mhz or core.mhz, placed=real.mhz is not None
    )
