"""Why a run did not converge: the data, the word widths or the number of epochs."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.analysis.constraints import Constraints, dense, targets
from hwperceptron.analysis.convergence import Guarantee, guarantee, safe_bits, weight_format
from hwperceptron.analysis.nearest import nearest_point
from hwperceptron.analysis.proofs import Contradiction
from hwperceptron.analysis.rounding import quantised, separating_format
from hwperceptron.analysis.separability import Verdict, decide
from hwperceptron.analysis.streams import stream_advice
from hwperceptron.design import Hidden
from hwperceptron.spec.core import DEFAULT_RULE, CoreSpec
from hwperceptron.values import Flags

if TYPE_CHECKING:
    from hwperceptron.training import Run

CHEAP_INPUTS = 128
CHEAP_WEIGHTS = 700  # inputs x units
CHEAP_PRODUCTS = 1_200_000  # rows x inputs x units
_CHEAP_TO_SEARCH = 100_000  # rows x inputs x units, for trying other input formats

_FEW_ROWS = 32
_NEARLY_ALL = 0.95

_STEADY = "--rule winner --margin auto --keep last"
USE_STEADY = f"Use {_STEADY} for steadier weights."


def beyond_one_plane(rows: int, steadier: str = USE_STEADY) -> str:
    """Steadier weights help with noisy data. In a truth table every row counts, so they are no remedy."""
    if rows <= _FEW_ROWS:
        return "Use --hidden H to add hidden units, such as --hidden 8."
    return f"{steadier} For more than one plane, add hidden units with --hidden H."


def explain_run(run: "Run") -> str | None:
    """What to make of a run that did not converge, and what to try next."""
    spec = run.spec
    if run.state.converged or not run.history:
        return None
    if run.online:
        return " ".join(stream_advice(run)) or None
    if spec.margin and not run.history[-1].mistakes:
        return "The last epoch made no mistake, but some rows still lie within the margin."
    if run.only_outliers_wrong:
        return "Only rows with an outlier are still wrong; correct or remove them."
    if run.model.design.is_network:
        return _explain_network(run)
    if spec.margin:
        return _explain_margin(run)
    assert run.rows.labels is not None
    each_for_itself = spec.banks == 1 and (spec.units == 1 or spec.rule == DEFAULT_RULE)
    why = explain(run.rows.x, run.rows.labels, spec, run.stream.saturations) if each_for_itself else None
    return why or f"If no plane separates the classes, {_STEADY} gives steadier weights."


def _explain_margin(run: "Run") -> str:
    """With a margin, the weights are good long before every row is clear of it."""
    usual = "With a margin few runs converge, as rows near the boundary go on causing updates."
    if run.scores.train.accuracy > _NEARLY_ALL:
        return usual
    units = 8 if len(run.table) <= _FEW_ROWS else 128
    return f"{usual} For classes that no plane separates, try --hidden {units}."


def explain(x: Any, labels: ArrayLike, spec: CoreSpec, saturations: int = 0) -> str | None:
    """One or two sentences on a run that did not converge, or None if they would not be cheap or sure."""
    rows, inputs = x.shape
    if not _is_cheap(rows, inputs, spec.units):
        return None
    x, units = dense(x), targets(np.asarray(labels), spec)
    real, seen = Constraints.of(x, decimal=True), Constraints.of(quantised(x, spec))
    verdicts, lost, sure = [], [], True
    for fires in units:
        verdicts.append(after := _decide(seen, fires))
        if after.contradiction:
            before = _decide(real, fires)
            if before.contradiction:
                return _blame_data(before.contradiction, spec, rows)
            lost.append(fires)
            sure &= before.separable is True
    if lost:
        return _blame_inputs(x, lost, spec) if sure else None
    bounds = [
        guarantee(seen.signed(fires), spec, verdict.plane)
        for fires, verdict in zip(units, verdicts, strict=True)
    ]
    proved = [bound for bound in bounds if bound]
    return _blame_weights_or_epochs(proved, spec, saturations) if len(proved) == len(units) else None


def _blame_weights_or_epochs(proved: list[Guarantee], spec: CoreSpec, saturations: int) -> str:
    if saturations and (bits := safe_bits(proved)) > spec.weight_format.bits:
        safe = weight_format(spec, bits)
        remedy = (
            f"--weight-format {safe}, which provably never saturates" if safe else "a wider --weight-format"
        )
        return (
            f"The classes are separable, but the {spec.weight_format} weights saturated. "
            f"Use {remedy}, and more --epochs if need be."
        )
    return (
        "The classes are separable, so training only ran out of epochs: from zero weights it must "
        f"converge within {sum(bound.updates for bound in proved):,} updates if no weight saturates. "
        f"Raise --epochs, or use {_STEADY} for good weights sooner."
    )


def _explain_network(run: "Run") -> str:
    """Behind fixed hidden units, the last layer is a perceptron on their fire bits."""
    spec, labels = run.spec, run.rows.labels
    assert labels is not None
    fixed = isinstance(run.model.stages[0], Hidden) and (spec.units == 1 or spec.rule == DEFAULT_RULE)
    cheap = fixed and _is_cheap(len(labels), spec.inputs, spec.units)
    if cheap and (inputs := run.model.design.layer_inputs(run.rows.x)) is not None:
        bits = Constraints.of(inputs)
        if any(_decide(bits, fires).contradiction for fires in targets(labels, spec)):
            return (
                "These hidden units leave classes that no plane separates, so more epochs cannot help. "
                "Raise --hidden, draw others with --seed, or let them learn with --hidden-rule learn."
            )
    if spec.margin and run.scores.train.accuracy > _NEARLY_ALL:
        return _explain_margin(run)
    return "More --hidden units or more --epochs may get there."


def _is_cheap(rows: int, inputs: int, units: int) -> bool:
    weights = inputs * units
    return inputs <= CHEAP_INPUTS and weights <= CHEAP_WEIGHTS and 0 < rows * weights <= CHEAP_PRODUCTS


def _decide(rows: Constraints, fires: Flags) -> Verdict:
    return decide(rows.signed(fires), [nearest_point])


def _blame_data(contradiction: Contradiction, spec: CoreSpec, rows: int) -> str:
    what = "the classes" if spec.units == 1 else "every class from the rest"
    if (count := len(contradiction.rows)) == 2:
        why = "Two rows have the same inputs and different labels, so nothing can get them all right."
        return f"{why} {USE_STEADY}"
    return (
        f"No plane separates {what} ({count} rows contradict each other), so more epochs cannot help. "
        + beyond_one_plane(rows)
    )


def _blame_inputs(x: Any, lost: list[Flags], spec: CoreSpec) -> str:
    finer = separating_format(x, lost, spec) if x.size * len(lost) <= _CHEAP_TO_SEARCH else None
    return (
        f"The classes are separable, but not once the inputs are quantised to {spec.input_format}. "
        f"Use {_STEADY} for steadier weights, or "
        + (f"--input-format {finer}, which keeps them separable," if finer else "a wider --input-format")
        + " with more --epochs."
    )
