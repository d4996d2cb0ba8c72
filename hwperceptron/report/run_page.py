"""The page for a training run."""

import numpy as np

from hwperceptron.analysis import explain
from hwperceptron.data.table import counted
from hwperceptron.report import facts, learning, replay, weights
from hwperceptron.report.input_space import input_space
from hwperceptron.report.page import Figure, Page, Tile
from hwperceptron.report.scene import MOST_UNITS, Sample, Scene, Unit
from hwperceptron.report.timing import timing
from hwperceptron.report.weight_space import weight_space
from hwperceptron.report.words import percent, short
from hwperceptron.simulation import Statistics
from hwperceptron.training import Run


def run_page(run: Run) -> Page:
    model, opening = run.model, replay.Opening.of(run)
    statistics = run.stream.statistics or replay.metered(run, opening)
    bank = int(np.bincount(run.rows.banks).argmax())
    history = learning.mistakes_per_epoch(run.history, [], len(run.table), run.state.best_epoch)
    return Page(
        "Run",
        facts.subject(run.table),
        _headline(run),
        [_conformance(run), _accuracy(run), _cycles(run, statistics), facts.core_tile(model.spec)],
        _notes(run),
        {
            "Learning": [*history, learning.against_float(run.scores, run.unquantised)],
            "Geometry": _geometry(run, opening, bank),
            "Classes": learning.confusion(run.scores, model.classes.labels),
            "Weights": _weights(run, bank),
            "Timing": timing(statistics, _measured(run, statistics)),
            "Setup": [facts.core_figure(model.spec, model.weights), _data(run)],
        },
        [short(warning, 400) for warning in run.warnings],
    )


def _headline(run: Run) -> str:
    if not run.history:
        return "The weights were only tested: this run learnt nothing."
    outcome = "Converged" if run.state.converged else "Did not converge"
    return (
        f"{outcome} in {counted(run.state.epochs, 'epoch')}, with {counted(run.stream.updates, 'update')} "
        f"in {counted(run.stream.exemplars, 'exemplar')} on the simulated core."
    )


def _conformance(run: Run) -> Tile:
    """A mismatch raises an error, so a run that exists has none."""
    detail = "every result and weight equals the golden model's, bit for bit"
    return Tile("Conformance", "0 mismatches", detail, "good")


def _accuracy(run: Run) -> Tile:
    train, test = run.scores
    exact = percent((run.unquantised.test or run.unquantised.train).accuracy)
    if test is None:
        detail = f"{exact} in float; no rows were held out to test on"
        return Tile("Training accuracy", percent(train.accuracy), detail)
    detail = f"{exact} in float; {percent(train.accuracy)} on the training rows"
    return Tile("Test accuracy", percent(test.accuracy), detail)


def _cycles(run: Run, statistics: Statistics) -> Tile:
    latency = f"median latency {statistics.latency.percentile(50):,}"
    if run.history and not run.model.spec.frozen:
        each = run.stream.cycles / run.stream.exemplars
        return Tile(
            "Cycles per exemplar", f"{each:,.2f}", f"{run.stream.cycles:,} cycles of training; {latency}"
        )
    each = statistics.cycles / statistics.answered
    doing = "training on a learning core" if run.stream.statistics else "inferring"
    return Tile("Cycles per exemplar", f"{each:,.2f}", f"{doing}; {latency}")


def _notes(run: Run) -> list[str]:
    if run.state.converged or not run.history or run.spec.banks > 1 or run.spec.margin:
        return []
    assert run.rows.labels is not None
    why = explain(run.rows.x, run.rows.labels, run.spec, run.stream.saturations)
    return [why] if why else []


def _measured(run: Run, statistics: Statistics) -> str:
    if run.stream.statistics:
        return "Measured over the whole training stream, under the traffic that was asked for."
    count, spec = counted(statistics.answered, "exemplar"), run.model.spec
    if spec.frozen or not run.history:
        return (
            f"Measured by simulating the {'frozen ' * spec.frozen}core as it infers on {count}, back to back."
        )
    if statistics.answered == run.stream.exemplars:
        return "Measured by simulating the training again with meters on, with no pause between epochs."
    return (
        f"Measured by simulating the first {count} of training again, back to back and with meters on. "
        "Updates are commonest early, so later exemplars tend to wait less."
    )


def _geometry(run: Run, opening: replay.Opening, bank: int) -> list[Figure]:
    model, labels = run.model, facts.unit_labels(run.spec)[:MOST_UNITS]
    sample = Sample.of(run.rows.x, run.rows.labels, np.flatnonzero(run.rows.banks == bank))
    kept = replay.planes(model.weights, bank, len(labels), sample.columns)
    trails = replay.trails(run, opening, bank, len(labels), sample.columns)
    units = [Unit(*parts) for parts in zip(labels, kept, trails, strict=True)]
    scene = Scene(sample, units, model.classes.labels, model.encoder, f"kept weights{_in_bank(run, bank)}")
    cones = weight_space(scene, model.spec)
    return input_space(scene, cones[0].width if cones else "full") + cones


def _weights(run: Run, bank: int) -> list[Figure]:
    model, stream, where = run.model, run.stream, _in_bank(run, bank)
    w, names = model.weights.w[bank], [short(model.classes.labels[k]) for k in facts.unit_labels(run.spec)]
    learnt = bool(run.history) and not model.spec.frozen
    peak, saturations = (stream.weight_bits, stream.saturations) if learnt else (None, 0)
    return [
        weights.weight_range([model.weights], model.spec.weight_format, peak, saturations),
        weights.largest_weights(w, model.weights.bias[bank], model.encoder, names, where),
        *weights.weight_pictures(w, names, run.table.image_shape, model.encoder, where),
    ]


def _in_bank(run: Run, bank: int) -> str:
    return f" in bank {bank:,}, the busiest of {run.spec.banks:,}" * (run.spec.banks > 1)


def _data(run: Run) -> Figure:
    state, tested = run.state, f", {len(run.test_table):,} to test on" if run.test_table else ""
    order = f"shuffled with seed {state.seed}" if state.shuffle else "in file order"
    more = [
        ("Rows", f"{len(run.table):,} to learn from{tested}"),
        ("Clipped", f"{counted(run.clipped, 'training input')} outside {run.spec.input_format}"),
        ("Training", f"{order}; keep {state.keep}; {run.cores.engine} engine"),
    ]
    return facts.data_figure(run.table, run.model.encoder, run.model.classes.labels, more)
