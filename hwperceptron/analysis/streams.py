"""Advice for an online run, from trying other settings on its rows with the golden model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hwperceptron._support.words import as_flags, percent
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.training.defaults import mean_squared_length

if TYPE_CHECKING:
    from hwperceptron.training import Run

_STEADY = {"memory": 1024}
_RECENT = {"memory": 2, "horizon": 2, "rehearse": 8}
_RECENT_MARGIN = 0.5  # of an exemplar's squared length: small, so that a few steps can turn the answer
_MOST_PRODUCTS = 1 << 25  # rows times weights that are tried
_FEWEST_ROWS = 100
_WORTH_SAYING = 0.01


class _Outcome(NamedTuple):
    online: float  # each row predicted before it is learnt
    last: float  # the last weights, on all the rows


def stream_advice(run: "Run") -> Iterator[str]:
    """Sentences on the settings that did clearly better on this stream, if any did.

    They are judged by accuracy, so none is offered to a run that gives some of that up for `--balance`.
    """
    if run.spec.balance:
        return
    count = min(len(run.table), _MOST_PRODUCTS // run.start.last.size)
    if count < _FEWEST_ROWS or run.model.design.keeps_state or (now := _tried(run, count, {})) is None:
        return
    assert run.rows.labels is not None
    labels = run.rows.labels[:count]
    where = "" if count == len(run.table) else f" on the first {count:,} rows"
    repeating = float(np.mean(labels[1:] == labels[:-1]))
    recent: dict[str, Any] = {"rule": run.spec.rule, **_RECENT}
    if not run.model.design.is_network:
        length = mean_squared_length(run.spec, run.rows)
        recent["margin"] = float(f"{_RECENT_MARGIN * run.spec.rate * length:.2g}")
    quick, steady = _tried(run, count, recent), _tried(run, count, _STEADY | {"horizon": None})
    to_beat = max(now.online, repeating, steady.online if steady else 0)
    if quick and quick.online > to_beat + _WORTH_SAYING:
        yield (
            f"The stream drifts, so the core should forget: {as_flags(recent)} scores "
            f"{percent(quick.online)} online{where}, and repeating the last label {percent(repeating)}."
        )
        return
    if repeating > now.online:
        yield f"Labels come in runs, and repeating the last one scores {percent(repeating)} online."
    if steady and not run.spec.memory and steady.last > now.last + _WORTH_SAYING:
        yield (
            f"One pass forgets earlier rows. With {as_flags(_STEADY)} the last weights score "
            f"{percent(steady.last)} on the training rows{where}, and not {percent(now.last)}."
        )


def _tried(run: "Run", count: int, options: dict[str, Any]) -> _Outcome | None:
    try:
        design = Design.of(run.spec.replace(**options), run.start.last, run.model.stages)
    except InputError:  # this design cannot have such a memory
        return None
    golden, exemplars = design.golden(), run.model.exemplars(run.rows.take(slice(count)), learn=True)
    online, last = (
        golden.present(each).predicted == exemplars.labels for each in (exemplars, exemplars.inferring())
    )
    return _Outcome(float(online.mean()), float(last.mean()))
