"""What `run` has to say, for a reader and as JSON."""

import itertools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hwperceptron._support.words import counted, listed, percent
from hwperceptron.analysis import explain_run
from hwperceptron.area import estimate_area
from hwperceptron.spec.uart import FEWEST_CYCLES_PER_BIT
from hwperceptron.summaries import model as model_words
from hwperceptron.summaries.layout import titled
from hwperceptron.training import Run, Scores
from hwperceptron.training.host_share import host_share


def headline(run: Run) -> str:
    if not run.history:
        return "The weights were only tested: this run learnt nothing."
    epochs = counted(run.state.epochs, "epoch")
    outcome = f"Converged in {epochs}" if run.state.converged else f"Learnt for {epochs}, without converging"
    if run.online_accuracy is not None:
        outcome = f"Learnt in one pass, with {percent(run.online_accuracy)} right as they came"
    since = " since resuming" if run.start.epochs else ""
    return f"{outcome}: {_updates(run)} on {run.port or 'the simulated core'}{since}."


def lines(run: Run) -> Iterator[str]:
    if run.model.design.classifies:
        return Summary(run).lines()
    return itertools.chain(model_words.lines(run.model), titled({"Learning": [headline(run)]}))


class Summary:
    """An interrupted run is not scored, so that the command ends at once."""

    def __init__(
        self,
        run: Run,
        energy: Sequence[float] | None = None,
        written: Sequence[Path] = (),
        started: float = 0.0,
        interrupted: bool = False,
    ) -> None:
        self._run, self._written, self._started, self._interrupted = run, written, started, interrupted
        self._scores = None if interrupted else run.scores
        self._unquantised = None if interrupted else run.unquantised
        counts = run.stream.activity.values()
        self._joules = energy and 1e-12 * sum(n * each for n, each in zip(counts, energy, strict=True))
        self._why = None if interrupted else explain_run(run)

    def lines(self) -> Iterator[str]:
        run, stream = self._run, self._run.stream
        sections = {
            "Data": self._data(),
            "Network": model_words.network(run.model),
            "Core": [run.model.spec.describe()],
            "Area": [model_words.area(run.model)],
            "Learning": self._learning(),
            "Accuracy": self._accuracy(),
            "Host": [host_share(run)] if run.history else [],
            "Numerics": self._numerics(),
            "Cycles": [] if run.port else self._cycles(),
            "Line": self._line(),
            "Traffic": stream.statistics.lines() if stream.statistics else [],
            "Conformance": ["0 mismatches: every result and weight equals the golden model's"],
            "Wrote": [listed([str(path) for path in self._written], 12)] if self._written else [],
        }
        return titled(sections)

    def to_json(self) -> dict[str, Any]:
        run, model, stream = self._run, self._run.model, self._run.stream
        test = self._scores.test if self._scores else None
        bank = 0 if model.spec.banks == 1 else slice(None)
        return {
            "core": model.spec.options(),
            "network": model.design.describe_stages() or None,
            "area": estimate_area(model)._asdict(),
            "data": run.table.reading.to_json(),
            "rows": len(run.table),
            "test_rows": len(run.test_table) if run.test_table else 0,
            "inputs": model.inlet.inputs,
            "classes": model.classes.to_json(),
            "epochs": run.state.epochs,
            "resumed_epochs": run.start.epochs,
            "kept_epoch": run.state.best_epoch or None,
            "converged": run.state.converged,
            "interrupted": self._interrupted,
            "explanation": self._why,
            "exemplars": stream.exemplars,
            "cycles": None if run.port else stream.cycles,
            "port": run.port and run.port.device,
            "line": vars(stream.line) if stream.line.requests else None,
            "updates": stream.updates,
            "mistakes": stream.mistakes,
            "rehearsals": stream.rehearsals,
            "online_accuracy": run.online_accuracy,
            "online_curve": run.online_curve,
            "host": host_share(run),
            "saturations": stream.saturations,
            "clipped": run.clipped,
            "test_clipped": test.clipped if test else None,
            "test_refused": test.refused if test else None,
            "test_repeated": run.repeated if test else None,
            "weight_bits_used": stream.weight_bits,
            "mismatches": 0,  # the first one raises an error, and there is then no summary
            **_accuracies(self._scores),
            **_by_class(self._scores, len(model.classes)),
            "unlearnt_accuracy": run.unlearnt.accuracy if test and run.unlearnt else None,
            "unquantised": _accuracies(self._unquantised),
            "activity": stream.activity | {"joules": self._joules},
            "traffic": stream.statistics and stream.statistics.to_json(),
            "weights": model.weights.w[bank] + 0.0,
            "bias": model.weights.bias[bank] + 0.0,
            "files": [str(path) for path in self._written],
            "seconds": {
                "build": run.build_seconds,
                "simulate": stream.seconds,
                "check": run.check_seconds,
                "total": time.perf_counter() - self._started,
            },
        }

    def _data(self) -> Iterator[str]:
        run, model = self._run, self._run.model
        yield from run.table.reading.lines()
        if model.bank is None:
            yield from model.encoder.lines()
        else:
            yield model.encoder.lines()[0]
            names = [model.bank.input(index).name for index in range(min(3, model.bank.inputs))]
            yield f"banks from 0: {', '.join(names)}{', ...' * (model.bank.inputs > 3)}"
        yield model_words.classes(model)
        if run.test_table:
            source = f"from {run.test_table.reading.source}"
            if model.origin.holdout or model.origin.holdout_last:
                source = "held out" if model.origin.holdout else "held out at the end"
            yield f"{counted(len(run.table), 'training row')}, {len(run.test_table):,} test rows {source}"

    def _learning(self) -> Iterator[str]:
        run, state = self._run, self._run.state
        epochs, updates = counted(state.epochs, "epoch"), _updates(run)
        if run.start.epochs:
            epochs += f" ({run.start.epochs:,} of them resumed)"
        if self._interrupted:
            hint = "" if self._written else "; add --out DIR to save such a model"
            yield f"interrupted after {epochs}{hint}"
        elif not run.epoch_limit:
            yield "none, as --epochs is 0"
        elif run.online:
            yield f"one pass in file order: {updates}"
        else:
            yield f"{'converged' if state.converged else 'did not converge'} in {epochs}: {updates}"
        if run.stream.rehearsals:
            rehearsals = counted(run.stream.rehearsals, "rehearsal")
            yield f"and {counted(run.stream.rehearsal_updates, 'update')} in {rehearsals}"
        if run.start.epochs and (run.start.best or run.start.total):
            yield "resumed from the last weights; --keep last starts from those of the exported core"
        if self._why:
            yield self._why
        if state.summed:
            yield f"kept the mean of the weights of {counted(state.summed, 'epoch')}"
        elif state.best_epoch not in (0, state.epochs):
            yield f"kept the weights of epoch {state.best_epoch:,}, the best on the training rows"
        yield from model_words.weights(run.model)

    def _accuracy(self) -> Iterator[str]:
        run, scores, exact = self._run, self._scores, self._unquantised
        if scores is None or exact is None:
            return
        if run.online_accuracy is not None:
            yield f"{percent(run.online_accuracy)} online, with each row predicted before it is learnt"
        yield _percentages(scores) + (" with the last weights" if run.online else "")
        shown, rows = (scores.test, "test rows") if scores.test else (scores.train, "training rows")
        yield from shown.lines(run.model.classes.labels, rows)
        yield from run.caveats()
        loss = 100 * ((exact.test or exact.train).accuracy - shown.accuracy)
        if loss or _percentages(exact) != _percentages(scores):
            yield f"unquantised {_percentages(exact)}: a quantisation loss of {loss:.1f} points"
        else:
            yield "no quantisation loss: unquantised inputs and weights score the same"

    def _numerics(self) -> Iterator[str]:
        run, stream = self._run, self._run.stream
        parts = [counted(stream.saturations, "saturation"), f"{counted(run.clipped, 'input')} clipped"]
        if self._scores and self._scores.test:
            parts[-1] += f" in the training rows and {self._scores.test.clipped:,} in the test rows"
        if stream.weight_bits:
            parts.append(
                f"{stream.weight_bits} of {run.spec.weight_format.bits} weight bits used in learning"
            )
        yield ", ".join(parts)
        if run.spec.margin and stream.saturations > stream.updates and not run.model.design.is_network:
            yield "weights this narrow may be unable to reach the margin; try a smaller --margin, or explore"

    def _line(self) -> Iterator[str]:
        stream, line, port = self._run.stream, self._run.stream.line, self._run.port
        if line.requests:
            requests = f"{counted(line.requests, 'request')}, of which {line.resent:,} were sent again"
            yield f"{line.bytes / stream.exemplars:,.1f} bytes per exemplar, in {requests}"
            yield (
                f"{stream.exemplars / stream.seconds:,.0f} exemplars/s on {port}"
                if port
                else f"the cycles are those of a simulated line of {FEWEST_CYCLES_PER_BIT} cycles per bit"
            )

    def _cycles(self) -> Iterator[str]:
        run, stream = self._run, self._run.stream
        if not stream.exemplars:
            return
        where = ""
        if run.model.spec != run.spec:  # a frozen model
            where = f" on a learning core with {counted(run.spec.lanes, 'lane')}"
        yield (
            f"{stream.cycles:,}{where}, or {stream.cycles / stream.exemplars:,.2f} per exemplar; "
            f"simulated in {stream.seconds:.2g} s by the {run.engine} engine"
        )
        energy = "" if self._joules is None else f": {self._joules:.3g} J"
        yield (
            f"{stream.synaptic_operations:,} synaptic operations, {stream.weight_reads:,} weight reads, "
            f"{stream.weight_writes:,} writes{energy}"
        )


def _updates(run: Run) -> str:
    return f"{counted(run.stream.updates, 'update')} in {counted(run.stream.exemplars, 'exemplar')}"


def _accuracies(scores: Scores | None) -> dict[str, float | None]:
    return {
        "train_accuracy": scores.train.accuracy if scores else None,
        "test_accuracy": scores.test.accuracy if scores and scores.test else None,
    }


def _by_class(scores: Scores | None, classes: int) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, score in zip(Scores._fields, scores or (None, None), strict=True):
        figures[f"{name}_recall"] = score and score.recall(classes)
        figures[f"{name}_majority"] = score and score.majority
    return figures


def _percentages(scores: Scores) -> str:
    test = f", {percent(scores.test.accuracy)} test" if scores.test else ""
    return f"{percent(scores.train.accuracy)} training{test}"
