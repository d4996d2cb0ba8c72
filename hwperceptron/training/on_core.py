"""A run's epochs on the core: setting it up, and starting again if its weights saturate."""

import contextlib
from collections.abc import Callable

from hwperceptron.conformance import Runner
from hwperceptron.model import formats, runners
from hwperceptron.simulation import Traffic
from hwperceptron.training.learners import CoreLearner, Saturated
from hwperceptron.training.loop import Epoch, learn
from hwperceptron.training.record import Run
from hwperceptron.uart import Port

Progress = Callable[[Epoch, int], None]
"""Called after each epoch, with the number that the last one may have."""

_MUCH_CLIPPING = 0.1  # share of the inputs
_SETTLING_EPOCHS = 3  # a run that has not converged by then is likely to go on
_CHEAP_TO_SCORE = 1 << 16  # rows times weights


def learn_on_core(
    run: Run, traffic: Traffic | None, progress: Progress | None, details: bool
) -> Runner | None:
    """Fill in the run, and return a runner that can go on to serve its model.

    If weights saturate in a format that was derived, start again with a wider one.
    """
    rows, start = run.rows, run.start
    exemplars = run.model.exemplars(rows, learn=True)
    run.clipped = exemplars.clipped
    if run.clipped > _MUCH_CLIPPING * rows.values.size:
        run.warnings.append(
            f"{run.clipped / rows.values.size:.0%} of the inputs lie outside {run.model.input_format}; "
            "use another --input-format or --scale"
        )
    cheap = len(exemplars) * start.last.size <= _CHEAP_TO_SCORE
    score = details and cheap and not run.model.design.keeps_state
    may_widen = start.weights_widen and not isinstance(run.engine, Port)
    while run.epoch_limit:
        with _runner(run, traffic) as runner:
            runner.load_memory(start.memory)
            runner.expect(len(exemplars) * run.epoch_limit, at_most=True)
            learner = CoreLearner(runner, exemplars, may_widen, details)
            run.stream = learner.stream
            try:
                for epoch, state in learn(learner, start, run.epoch_limit, score):
                    run.state = state
                    run.history.append(epoch)
                    if len(run.history) == _SETTLING_EPOCHS and not state.converged:
                        runner.expect(len(exemplars) * (run.epoch_limit - _SETTLING_EPOCHS))
                    if progress:
                        progress(epoch, start.epochs + run.epoch_limit)
            except Saturated:
                run.spec, run.state, run.history = formats.wider(run.spec) or run.spec, start, []
                continue
            finally:
                run.charge(runner)
            runner.check_registers()
            if details:
                runner.memory()  # which checks it
            run.stream.statistics = runner.statistics() if traffic else None
        return None if traffic else runner
    return None


def _runner(run: Run, traffic: Traffic | None) -> contextlib.AbstractContextManager[Runner]:
    """One with traffic serves this run alone, and is closed after it."""
    if traffic:
        return Runner(run.first_design, run.engine, traffic)
    return contextlib.nullcontext(runners.take(run.resumed or run, run.first_design, run.engine))
