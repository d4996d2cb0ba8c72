"""`train`: from data and options to a `Run`."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from hwperceptron._support.checks import flag, whole
from hwperceptron.data import Classes, Table
from hwperceptron.design import Design
from hwperceptron.errors import InputError, for_caller
from hwperceptron.model import Model, Rows, State, formats, runners
from hwperceptron.simulation import Traffic
from hwperceptron.spec.formats import Format
from hwperceptron.training.defaults import is_textbook, with_defaults
from hwperceptron.training.derive import new_model, resumed_model, with_room
from hwperceptron.training.given import starting_from
from hwperceptron.training.hidden import input_options, resumed_options, with_hidden
from hwperceptron.training.keywords import check_keywords
from hwperceptron.training.learning_hidden import HiddenOptions, with_settings
from hwperceptron.training.loop import Epoch, default_epochs, kept
from hwperceptron.training.on_core import Progress, learn_on_core
from hwperceptron.training.outliers import outlier_warnings
from hwperceptron.training.record import Run
from hwperceptron.training.schedule import Schedule
from hwperceptron.training.split import Split, TestOptions
from hwperceptron.training.stream import StreamRecord
from hwperceptron.training.tables import DataOptions, check_columns, read_data
from hwperceptron.training.tails import clipped_inputs
from hwperceptron.training.trace import unlike_a_textbook
from hwperceptron.uart import Port, Target, target
from hwperceptron.values import Weights

_TRAFFIC_OPTIONS = {
    "arrivals",
    "fifo",
    "overflow",
    "gaps",
    "stalls",
    "clock",
    "clock_mhz",
    "vcd",
    "vcd_window",
}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `run` holds the epochs that had finished."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


def train(
    data: Any,
    y: ArrayLike | None = None,
    *,
    label: str | int | None = None,
    drop: Iterable[str | int] | str = (),
    include: Iterable[str | int] | str = (),
    categories: Iterable[str | int] | str = (),
    encoding: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    bank: str | int | None = None,
    classes: ArrayLike | None = None,
    test: Any = None,
    holdout: float | None = None,
    holdout_last: float | None = None,
    epochs: int | None = None,
    shuffle: bool | None = None,
    seed: int | None = None,
    scale: str | None = None,
    keep: str | None = None,
    resume: Model | str | os.PathLike[str] | None = None,
    hidden: int | None = None,
    hidden_rule: str | None = None,
    window: float | None = None,
    dead_zone: float | None = None,
    hidden_spread: float | None = None,
    hidden_format: Format | str | None = None,
    recurrent: bool | None = None,
    online: bool = False,
    balance: bool | Mapping[Any, float] | None = None,
    weights: ArrayLike | None = None,
    threshold: ArrayLike | None = None,
    engine: str = "jit",
    port: str | None = None,
    baud: int | None = None,
    timeout: float | None = None,
    traffic: Traffic | None = None,
    progress: Progress | None = None,
    details: bool = True,
    trace: bool = False,
    **core: Any,
) -> Run:
    """Learn on the simulated core, checking every exemplar against the golden model.

    `data` is a file, a built-in name, a `Table`, or an array, DataFrame or sparse matrix with labels `y`;
    `test` is a file, a `Table` or `(X, y)`. `core` takes the options of `CoreSpec`, and `margin="auto"`;
    `margin=None` is no margin. `balance` may also give each class a weight. The rest are the options of
    `hwperceptron run`. One that is `None` has its default, or its value in the resumed model. Without
    `details`, nothing is measured that the model does not depend on. With `trace`, a run is refused as soon
    as it is too long for `run.trace`.
    """
    given = weights is not None or threshold is not None
    testing = TestOptions(test, holdout, holdout_last)
    units = HiddenOptions(hidden, hidden_rule, window, dead_zone, hidden_spread, hidden_format, recurrent)
    reading = DataOptions(label, drop, include, categories, encoding, decimal, header)
    where = target(engine, port, baud, timeout)
    testing.check()
    _check_first_weights(given, resume is not None, units)
    _check_traffic(traffic, where, core)
    check_keywords(core, train)

    before = resume if resume is None or isinstance(resume, Model) else Model.load(resume)
    if before is not None:
        _check_resumed(before, scale, details)
        testing.check_resumed(before.origin, seed)
    seed = _seed(seed, before)
    in_sequence = bool(recurrent or (before and before.design.keeps_state))
    schedule = Schedule(epochs, shuffle, keep, balance).checked(flag("online", online), in_sequence, holdout)
    before = before and _resumable(before, schedule.keep)
    core = _core_options(core, before, schedule, online)
    finish = _freezing(core, before, hidden is not None and hidden_rule in (None, "learn"))

    table = read_data(data, y, reading.including(bank), before)
    warnings = list(table.reading.warnings)
    if before is not None and not table.sparse:
        warnings += check_columns(before, data, reading, bank)
    known = before.classes if before else None if classes is None else Classes.of(classes)
    split = testing.split(table, before, known, seed)

    if before is None:
        first_layer = core if hidden is None else input_options(units, core)
        scale = scale or ("none" if given else "auto")
        model, rows = new_model(split.training, first_layer, scale, known, bank)
    else:
        core = resumed_options(before, units, core)
        model, rows = resumed_model(before, split.training, core)
    model, test_table, test_rows = _with_test_rows(model, testing, split, reading, core, warnings)
    if before is None:
        if split.held is not None:
            warnings += model.encoder.warnings(split.held)
        if details and scale == "auto":
            warnings += _outlier_warnings(table, model, rows, test_rows if split.held else None)
        model = _with_rule_and_hidden_units(model, rows, units, seed, core, given)
    model = with_settings(model, units)
    if model.inlet.banks > 1 and model.bank is None:
        warnings.append("every row uses bank 0; name the column that chooses the bank with --bank")
    if given:
        model = starting_from(model, weights, threshold, warnings)
    if isinstance(where, Port):  # only now, so that the core is the one that a run with no port would build
        model = model.with_core(bus="uart")

    start = schedule.first_state(model, seed, online, is_new=before is None)
    run = Run(
        model=model,
        spec=model.spec,
        start=start,
        state=start,
        epoch_limit=default_epochs(len(split.training)) if schedule.epochs is None else schedule.epochs,
        history=[],
        stream=StreamRecord(),
        table=split.training,
        rows=rows,
        test_table=test_table,
        test_rows=test_rows,
        clipped=0,
        warnings=warnings,
        engine=where,
        resumed=before,
        online=online,
    )
    if flag("trace", trace):
        progress = _within_trace(run, progress)
        run.warnings += unlike_a_textbook(model, core.get("rate"))
    _learn(run, split, finish, traffic, progress, details)
    _measure(run, trace, details)
    return run


def _check_first_weights(given: bool, resumed: bool, units: HiddenOptions) -> None:
    """They are `given`, those of a `resumed` model, or those of a new layer or network."""
    if resumed and given:
        raise InputError("--resume and --weights both set the first weights; give only one")
    if given and units.units is not None:
        raise InputError(
            "--weights are those of one layer; leave out --hidden, or use feed_forward in Python"
        )
    option = units.first_for_learning() or (units.rule and "hidden-rule")
    if option and units.units is None and not resumed:
        raise InputError(f"--{option} needs hidden units; add --hidden H")


def _check_traffic(traffic: Traffic | None, where: Target, core: Mapping[str, Any]) -> None:
    if misplaced := core.keys() & _TRAFFIC_OPTIONS:
        raise InputError(
            f"in Python, {min(misplaced)} is set through Traffic; give train traffic=Traffic(...)"
        )
    if traffic and isinstance(where, Port):
        raise InputError("a board's serial line sets its own pace; leave out the traffic options and --vcd")


def _check_resumed(model: Model, scale: str | None, details: bool) -> None:
    if details:
        model.check_classifies()
    if model.state and model.state.epochs and scale not in (None, model.state.scale):
        raise InputError(f"the resumed model was fitted with --scale {model.state.scale}; leave out --scale")


def _seed(asked: int | None, before: Model | None) -> int:
    if asked is not None:
        return whole("seed", asked)
    return before.state.seed if before and before.state and before.state.epochs else 0


def _core_options(
    core: Mapping[str, Any], before: Model | None, schedule: Schedule, online: bool
) -> dict[str, Any]:
    """The caller's, as `CoreSpec` takes them. `balance` is a core option only if the core has a memory."""
    options = dict(core)
    if options.get("margin") == "none":
        options["margin"] = None
    if options.get("memory", before and before.spec.memory):
        options["balance"] = schedule.balances_memory
    elif online and schedule.balance:
        raise InputError("with no host, only a memory can balance the classes; add --memory 1024")
    return options


def _with_test_rows(
    model: Model,
    testing: TestOptions,
    split: Split,
    reading: DataOptions,
    core: Mapping[str, Any],
    warnings: list[str],
) -> tuple[Model, Table | None, Rows | None]:
    """The model on a core with room for any test rows, and those rows as read and as encoded."""
    table = split.held
    warnings += split.warnings(model.classes)
    if testing.test is not None:
        table = testing.read(model, reading)
        warnings += table.reading.warnings
    if table is None:
        return model, None, None
    warnings += model.classes.warnings(table.labels)
    rows = model.encode(table)
    return with_room(model, rows, core), table, rows


def _outlier_warnings(table: Table, model: Model, rows: Rows, held: Rows | None) -> list[str]:
    """`table` has both the training rows and any that were held out."""
    clipped = clipped_inputs(rows.x) + (clipped_inputs(held.x) if held else [])
    return outlier_warnings(table, sorted({model.encoder.input(at).column for at in clipped}))


def _with_rule_and_hidden_units(
    model: Model, rows: Rows, units: HiddenOptions, seed: int, core: dict[str, Any], given: bool
) -> Model:
    """A new model, with any hidden units, and with the rule and margin that are the default for its rows."""
    textbook = is_textbook(model, rows, core, given)
    if units.units is not None:
        return with_hidden(model, rows, units, seed, core, textbook)
    return model if textbook else with_defaults(model, rows, core)


def _learn(
    run: Run,
    split: Split,
    finish: Callable[[Model], Model],
    traffic: Traffic | None,
    progress: Progress | None,
    details: bool,
) -> None:
    """Run the epochs, and give the run its final model. After Ctrl-C, that is of the finished epochs."""
    final = finish(run.model)  # refuses an impossible core before the work, not after it
    if final.spec.frozen and run.epoch_limit and run.port:
        raise InputError(
            "a frozen core cannot learn on a board; train with no --port, and then use predict --port"
        )
    runner, interrupted = None, False
    try:
        runner = learn_on_core(run, traffic, progress, details)
    except KeyboardInterrupt:
        if not run.history:
            raise
        interrupted = True
    run.warnings = [for_caller(warning) for warning in run.warnings]
    origin = split.origin_of(run.model, learnt=bool(run.history))
    chosen = _kept_on(run.first_design, run.state).seal()
    run.model = finish(
        dataclasses.replace(run.model, spec=run.spec, weights=chosen, state=run.state, origin=origin)
    )
    if runner:
        runners.keep(run.model, runner)
    if interrupted:
        raise Interrupted(run)


def _measure(run: Run, trace: bool, details: bool) -> None:
    """Do now what the run would do when asked, so that Ctrl-C here still leaves the caller its model."""
    try:
        if trace:
            _ = run.trace
        if details:
            run.measure()
    except KeyboardInterrupt:
        raise Interrupted(run) from None


def _within_trace(run: Run, progress: Progress | None) -> Progress:
    """`progress`, with a check of the trace's size now and after each epoch."""
    tracer = run.tracer
    tracer.check_size(len(run.table) * bool(run.epoch_limit))

    def checked(epoch: Epoch, last: int) -> None:
        tracer.check_size(run.stream.exemplars)
        if progress:
            progress(epoch, last)

    return checked


def _freezing(core: dict[str, Any], before: Model | None, hidden: bool) -> Callable[[Model], Model]:
    """A frozen core cannot learn, so a learning one finds its weights.

    Take the frozen core's options out of `core`, and return what makes the final model of the learnt one.
    """
    asked = core.pop("frozen", None)
    frozen = bool(before and before.spec.frozen) if asked is None else asked
    if not frozen:
        return lambda model: model
    if not hidden:  # or else they are the hidden layer's
        core.pop("lanes", None)
        core.pop("passes", None)
    constants = core.pop("weight_format", None) or (before.spec.weight_format if before else None)
    return lambda model: model.freeze(constants)


def _resumable(model: Model, keep: str | None) -> Model:
    """A run carries on where it stopped, unless its weights were changed or it is to keep others.

    It then starts from the model's weights, which are those of the exported core.
    """
    state = model.state
    if state is None or (keep in (None, state.keep) and _kept_on(model.design, state) == model.weights):
        return model
    return dataclasses.replace(model, state=state.starting_at(model.weights))


def _kept_on(design: Design, state: State) -> Weights:
    """A mean is rounded to the design's formats."""
    weights = kept(state)
    if state.total is None:
        return weights
    forms = {array.name: array.form for array in design.arrays}
    arrays = {name: forms[name].rounded(each) for name, each in weights.arrays.items()}
    return formats.rounded(weights.with_arrays(arrays), design.spec.weight_format)[0]
