"""`train`: from data and options to a `Run`."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from hwperceptron._support.checks import flag, whole
from hwperceptron.data import Classes
from hwperceptron.design import Design
from hwperceptron.errors import InputError, for_caller
from hwperceptron.model import Model, State, formats, runners
from hwperceptron.model.origin import checked_share
from hwperceptron.simulation import Traffic
from hwperceptron.spec.formats import Format
from hwperceptron.training.defaults import is_textbook, with_defaults
from hwperceptron.training.derive import new_model, resumed_model, with_room
from hwperceptron.training.given import starting_from
from hwperceptron.training.hidden import input_options, resumed_options, with_hidden
from hwperceptron.training.holdout import draw_holdout, held_rows
from hwperceptron.training.learning_hidden import HiddenOptions, with_settings
from hwperceptron.training.loop import Epoch, default_epochs, kept
from hwperceptron.training.on_core import Progress, learn_on_core
from hwperceptron.training.outliers import outlier_warnings
from hwperceptron.training.record import Run
from hwperceptron.training.schedule import Schedule
from hwperceptron.training.stream import StreamRecord
from hwperceptron.training.tables import DataOptions, check_columns, read_data
from hwperceptron.training.tails import clipped_inputs
from hwperceptron.training.trace import unlike_a_textbook
from hwperceptron.uart import Port, target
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
    if misplaced := core.keys() & _TRAFFIC_OPTIONS:
        raise InputError(
            f"in Python, {min(misplaced)} is set through Traffic; give train traffic=Traffic(...)"
        )
    if test is not None and holdout is not None:
        raise InputError("--test and --holdout both choose the test rows; give only one")
    if resume is not None and given:
        raise InputError("--resume and --weights both set the first weights; give only one")
    if given and hidden is not None:
        raise InputError(
            "--weights are those of one layer; leave out --hidden, or use feed_forward in Python"
        )
    units = HiddenOptions(hidden, hidden_rule, window, dead_zone, hidden_spread, hidden_format, recurrent)
    if (
        hidden is None
        and resume is None
        and (name := units.first_for_learning() or (hidden_rule and "hidden-rule"))
    ):
        raise InputError(f"--{name} needs hidden units; add --hidden H")
    where = target(engine, port, baud, timeout)
    if traffic and isinstance(where, Port):
        raise InputError("a board's serial line sets its own pace; leave out the traffic options and --vcd")
    if core.get("margin") == "none":
        core["margin"] = None
    before = resume if resume is None or isinstance(resume, Model) else Model.load(resume)
    if before is not None:
        if details:
            before.check_classifies()
        seed = _seed_as_before(before, seed, holdout, scale, test is not None)
    seed = 0 if seed is None else whole("seed", seed)
    in_sequence = bool(recurrent or (before and before.design.keeps_state))
    schedule = Schedule(epochs, shuffle, keep, balance).checked(flag("online", online), in_sequence, holdout)
    before = before and _resumable(before, schedule.keep)
    if core.get("memory", before and before.spec.memory):
        core["balance"] = schedule.balances_memory
    elif online and balance:
        raise InputError("with no host, only a memory can balance the classes; add --memory 1024")
    finish = _freezing(core, before, hidden is not None and hidden_rule in (None, "learn"))

    reading = DataOptions(label, drop, include, categories, encoding, decimal, header)
    table = read_data(data, y, reading.including(bank), before)
    test_table = None
    if before is not None and not table.sparse:
        check_columns(before, data, reading, bank)
    known = before.classes if before else None if classes is None else Classes.of(classes)
    whole_table, split = table, None
    if before is not None and before.origin.learnt:
        if test is None and (split := before.origin.holdout):
            held = held_rows(table, before, split)
    elif holdout is not None:
        split, held = draw_holdout(table, known or Classes.fit(table), checked_share(holdout), seed)
    if split is not None:
        if held.all():
            raise InputError("the resumed model holds out every one of these rows; give rows to learn too")
        table, test_table = table.take(~held), table.take(held) if held.any() else None

    if before is None:
        plain = core if hidden is None else input_options(units, core)
        model, rows = new_model(table, plain, scale or ("none" if given else "auto"), known, bank)
    else:
        core = resumed_options(before, units, core)
        model, rows = resumed_model(before, table, core)
    warnings = list(table.reading.warnings)
    if test is not None:
        if isinstance(test, tuple):
            test_table = read_data(test[0], test[1], DataOptions(**reading.of_file), model)
        else:
            test_table = model.read(test, labelled=True, **reading.of_file)
        if test_table.labels is None:
            raise InputError("the test rows have no labels; give test=(X, y)")
        warnings += test_table.reading.warnings
    test_rows = None
    if test_table is not None:
        warnings += model.classes.warnings(test_table.labels)
        test_rows = model.encode(test_table)
        model = with_room(model, test_rows, core)
    if details and before is None and model.state and model.state.scale == "auto":
        clipped = clipped_inputs(rows.x) + (clipped_inputs(test_rows.x) if split and test_rows else [])
        warnings += outlier_warnings(whole_table, sorted({model.encoder.input(at).column for at in clipped}))
    if before is None:
        textbook = is_textbook(model, rows, core, given)
        if hidden is not None:
            model = with_hidden(model, rows, units, seed, core, textbook)
        elif not textbook:
            model = with_defaults(model, rows, core)
    model = with_settings(model, units)
    if model.inlet.banks > 1 and model.bank is None:
        warnings.append("every row uses bank 0; name the column that chooses the bank with --bank")
    if given:
        model = starting_from(model, weights, threshold, warnings)

    # Only now, so that the core is the one that was built from a run with no port.
    if isinstance(where, Port):
        model = model.with_core(bus="uart")
    start = schedule.first_state(model, seed, online, is_new=before is None)
    run = Run(
        model=model,
        spec=model.spec,
        start=start,
        state=start,
        epoch_limit=default_epochs(len(table)) if schedule.epochs is None else schedule.epochs,
        history=[],
        stream=StreamRecord(),
        table=table,
        rows=rows,
        test_table=test_table,
        test_rows=test_rows,
        clipped=0,
        warnings=warnings,
        engine=where,
        resumed=before,
        online=online,
    )
    final = finish(model)  # refuses an impossible core before the work, not after it
    if final.spec.frozen and run.epoch_limit and isinstance(where, Port):
        raise InputError(
            "a frozen core cannot learn on a board; train with no --port, and then use predict --port"
        )
    if flag("trace", trace):
        progress = _within_trace(run, progress)
        run.warnings += unlike_a_textbook(model, core.get("rate"))
    runner, interrupted = None, False
    try:
        runner = learn_on_core(run, traffic, progress, details)
    except KeyboardInterrupt:
        if not run.history:
            raise
        interrupted = True
    run.warnings = [for_caller(warning) for warning in run.warnings]
    origin = dataclasses.replace(model.origin, learnt=model.origin.learnt or bool(run.history), holdout=split)
    chosen = _kept_on(run.first_design, run.state).seal()
    run.model = finish(
        dataclasses.replace(model, spec=run.spec, weights=chosen, state=run.state, origin=origin)
    )
    if runner:
        runners.keep(run.model, runner)
    try:
        if trace and not interrupted:
            _ = run.trace
        if details and not interrupted:
            run.measure()
    except KeyboardInterrupt:
        interrupted = True
    if interrupted:
        raise Interrupted(run)
    return run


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


def _seed_as_before(
    model: Model, seed: int | None, holdout: float | None, scale: str | None, tested: bool
) -> int | None:
    """The seed for a resumed run. Options are refused that would test on rows which it once learnt."""
    state, split = model.state, model.origin.holdout
    if state and state.epochs and scale not in (None, state.scale):
        raise InputError(f"the resumed model was fitted with --scale {state.scale}; leave out --scale")
    if model.origin.learnt and split is None and holdout is not None:
        raise InputError(
            "the resumed model records no holdout, so --holdout would test on rows that it has learnt; "
            "give new rows with --test, or train anew"
        )
    redrawn = split and not tested and (holdout not in (None, split.share) or seed not in (None, split.seed))
    if model.origin.learnt and redrawn:
        raise InputError(
            "another --holdout or --seed would test on rows that the resumed model has learnt; leave them out"
        )
    return state.seed if seed is None and state and state.epochs else seed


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
