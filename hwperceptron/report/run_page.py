"""The page for a training run."""

import dataclasses

import numpy as np

from hwperceptron._support.words import counted, percent
from hwperceptron.analysis import explain_run
from hwperceptron.area import estimate_area
from hwperceptron.design import Hidden, LearningHidden
from hwperceptron.model import Model
from hwperceptron.report import accuracy, facts, learning, weights
from hwperceptron.report.geometry import geometry
from hwperceptron.report.page import Figure, Page, Tile
from hwperceptron.report.timing import pace, timing
from hwperceptron.report.words import short
from hwperceptron.summaries.run import headline
from hwperceptron.training import Run
from hwperceptron.training.host_share import host_share
from hwperceptron.training.stream import StreamRecord

_MOST_TRACED, _WIDEST_TRACE = 64, 20  # rows, and columns


def run_page(run: Run) -> Page:
    model = run.model
    bank = int(np.bincount(run.rows.banks).argmax())
    if curve := run.online_curve:
        history = learning.online_curve(curve, len(run.table))
    else:
        rows = run.stream.exemplars // max(1, len(run.history))
        history = learning.mistakes_per_epoch(
            run.history, run.unquantised_mistakes, rows, run.state.best_epoch
        )
    return Page(
        "Run",
        facts.subject(run.table.reading.source),
        headline(run),
        [_conformance(), _accuracy(run), _recall(run), _cycles(run), _area(model), _core(model)],
        _notes(run),
        {
            "Learning": [*history, accuracy.against_float(run.scores, run.unquantised)],
            "Trace": _trace(run),
            "Geometry": geometry(run, bank),
            "Classes": accuracy.confusion(run.scores, model.classes.labels),
            "Weights": _weights(run, bank),
            "Timing": _timing(run),
            "Setup": [facts.core_figure(model.design), _data(run)],
        },
        _warnings(run),
    )


def _trace(run: Run) -> list[Figure]:
    """Only of a run that is small enough to follow by hand. Not of one on a board, which it would reset."""
    if run.port or (run.stream.statistics and run.stream.statistics.dropped):
        return []
    small = 0 < run.stream.exemplars <= _MOST_TRACED and run.tracer.width <= _WIDEST_TRACE
    return [learning.trace(run.trace)] if small else []


def _conformance() -> Tile:
    """A mismatch raises an error, so a run that exists has none."""
    detail = "every result and weight equals the golden model's, bit for bit"
    return Tile("Conformance", "0 mismatches", detail, "good")


def _accuracy(run: Run) -> Tile:
    train, test = run.scores
    exact = percent((run.unquantised.test or run.unquantised.train).accuracy)
    if test is None and run.online_accuracy is not None:
        detail = f"each row before it was learnt; the last weights get {percent(train.accuracy)} of them"
        return Tile("Online accuracy", percent(run.online_accuracy), detail)
    if test is None:
        detail = f"{exact} in float; no rows were held out to test on"
        return Tile("Training accuracy", percent(train.accuracy), detail)
    detail = f"{exact} in float; {percent(train.accuracy)} on the training rows"
    return Tile("Test accuracy", percent(test.accuracy), detail)


def _recall(run: Run) -> Tile:
    score, classes = run.scores.test or run.scores.train, run.model.classes.labels
    return facts.recall_tile(score.recall(len(classes)), classes, score.majority)


def _streams(run: Run) -> dict[str, StreamRecord]:
    """Those that ran on the model's own core, by what it was doing."""
    learnt_here = run.history and run.model.spec == run.spec
    return ({"training": run.stream} if learnt_here else {}) | {"inferring": run.inference}


def _timing(run: Run) -> list[Figure]:
    """A serial line hides when each result was ready."""
    if statistics := run.stream.statistics:
        return timing(statistics)
    return [] if run.spec.bus == "uart" else pace(_streams(run))


def _cycles(run: Run) -> Tile:
    doing, stream = next(iter(_streams(run).items()))
    if line := stream.line.bytes:
        return Tile(
            "Bytes per exemplar", f"{line / stream.exemplars:,.1f}", f"on the serial line, in {doing}"
        )
    detail = f"{stream.cycles:,} cycles of {doing}; latency {run.inference.latency:,} cycles when idle"
    return Tile("Cycles per exemplar", f"{stream.cycles / stream.exemplars:,.2f}", detail)


def _notes(run: Run) -> list[str]:
    notes = facts.stage_notes(run.model.design)
    return [*notes, why] if (why := explain_run(run)) else notes


def _warnings(run: Run) -> list[str]:
    warnings = [short(warning, 400) for warning in (*run.warnings, *run.caveats())]
    saturates_by_design = any(isinstance(stage, LearningHidden) for stage in run.model.stages)
    if (saturations := run.stream.saturations) and not saturates_by_design:
        warnings.append(
            f"weights hit the limits of {run.spec.weight_format} ({counted(saturations, 'saturation')}); "
            "a wider --weight-format avoids that"
        )
    if (statistics := run.stream.statistics) and statistics.dropped:
        warnings.append(f"the FIFO was full, and dropped {counted(statistics.dropped, 'exemplar')}")
    return warnings


def _weights(run: Run, bank: int) -> list[Figure]:
    model, stream, learnt = run.model, run.stream, "training" in _streams(run)
    peak, saturations = (stream.weight_bits, stream.saturations) if learnt else (None, 0)
    used = weights.weight_range(model.weights, model.spec.weight_format, peak, saturations)
    if any(isinstance(stage, Hidden | LearningHidden) for stage in model.stages):
        used = dataclasses.replace(used, title=f"{used.title} in the last layer")
    return [used, *weights.of_model(model, bank, run.table.image_shape)]


def _core(model: Model) -> Tile:
    if (hidden := model.design.hidden_units) is None:
        return facts.core_tile(model.spec)
    units, spec = counted(hidden.bias.size, "hidden unit"), model.spec
    detail = f"{units}; {spec.weight_format} weights, {spec.describe_learning()}"
    return facts.core_tile(model.inlet, "Network")._replace(detail=detail)


def _area(model: Model) -> Tile:
    area = estimate_area(model)
    detail = f"with {area.describe_blocks()}; an estimate for the whole design"
    return Tile("Area on an ECP5", f"≈{area.luts:,} LUTs", detail)


def _data(run: Run) -> Figure:
    state, tested = run.state, f", {len(run.test_table):,} to test on" if run.test_table else ""
    order = f"shuffled with seed {state.seed}" if state.shuffle else "in file order"
    clipped = counted(run.clipped, "training input")
    if test := run.scores.test:
        clipped += f" and {counted(test.clipped, 'test input')}"
    if run.model.origin.holdout_last and run.test_table:
        tested = f", and the last {len(run.test_table):,} to test on"
    more = [
        ("Rows", f"{len(run.table):,} to learn from{tested}"),
        ("Clipped", f"{clipped} outside {run.model.input_format}"),
        ("Training", f"{order}; keep {state.keep}; {run.port or f'{run.engine} engine'}"),
        ("The host", host_share(run)),
    ]
    return facts.data_figure(run.table, run.model.encoder, run.model.classes.labels, more)
