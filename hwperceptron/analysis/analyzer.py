"""`analyze`: what one core can learn of one data set."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.analysis.constraints import Constraints, dense, scaled, targets, used_columns
from hwperceptron.analysis.convergence import guarantee
from hwperceptron.analysis.result import Analysis, UnitAnalysis
from hwperceptron.analysis.rounding import separating_format
from hwperceptron.analysis.separability import Verdict, decide
from hwperceptron.analysis.truth_table import truth_table
from hwperceptron.data import Encoder
from hwperceptron.errors import InputError
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes
from hwperceptron.training.defaults import is_textbook, with_defaults
from hwperceptron.training.derive import features_of, new_model
from hwperceptron.training.tables import DataOptions, read_data
from hwperceptron.values import Exemplars, canonical_csr, real_array, stored_values

MAX_RANK = 2048
"""Of the rows and the inputs in use, whichever are fewer. The exact checks grow with its cube."""
MAX_VALUES = 1 << 26
MAX_WINNER_WEIGHTS = 256
MAX_WINNER_VALUES = 1 << 24


def analyze(data: Any, y: ArrayLike | None = None, *, scale: str = "auto", **options: Any) -> Analysis:
    """Find out what a core can learn of this data. It takes `train`'s data options and core options."""
    reading, core = DataOptions.split(options)
    if core.get("margin") == "none":
        core["margin"] = None
    table = read_data(data, y, reading)
    model, rows = new_model(table, core, scale, None, None)
    features = features_of(table, model.spec.events)
    unscaled = Encoder.fit(features, "none", keep_zeros=model.spec.events).transform(features)
    assert rows.labels is not None
    analysis = analyze_inputs(rows.x, rows.labels, model.spec, unscaled, model.classes.labels)
    run_spec = (
        None if is_textbook(model, rows, core, hand_set=False) else with_defaults(model, rows, core).spec
    )
    return dataclasses.replace(analysis, table=table, encoder=model.encoder, run_spec=run_spec)


def separate(x: Any, fires: ArrayLike) -> Verdict:
    """Can one unit fire on just the rows of `x` that `fires` marks? The answer carries its proof."""
    x, marks = _checked(x), np.asarray(fires)
    if marks.shape != x.shape[:1] or not np.isin(marks, (0, 1)).all():
        raise InputError(f"give one true or false for each of the {x.shape[0]:,} rows")
    return decide(Constraints.of(x, decimal=True).signed(marks.astype(bool)))


def analyze_inputs(
    x: Any, labels: ArrayLike, spec: CoreSpec, unscaled: Any = None, classes: Sequence[Any] | None = None
) -> Analysis:
    """Analyse real inputs `x`, as the quantiser gets them, and their class numbers.

    Scaling a column cannot change separability, but its rounding errors can. So where `x` was scaled, give
    the `unscaled` values too: the verdict before quantisation is then about them, and in their units.
    """
    x = _checked(x)
    given = x if unscaled is None else _checked(unscaled)
    if given.shape != x.shape:
        raise InputError(f"the unscaled values have the shape {given.shape}; give the shape of x, {x.shape}")
    if x.shape[1] != spec.inputs:
        raise InputError(f"the core takes rows of {spec.inputs} inputs, not {x.shape[1]}; use another core")
    if spec.frozen:
        raise InputError("a frozen core does not learn; analyse the core that finds its weights")
    exemplars = Exemplars.quantise(spec, x, labels)
    numbers, rounded = exemplars.labels, exemplars.x * exemplars.step
    rescaled, lossy = _differ(given, x), _differ(x, rounded)
    as_given, seen = Constraints.of(given, decimal=True), Constraints.of(rounded)
    real = Constraints.of(x) if lossy else seen
    unchanged = not (rescaled or lossy or (stored_values(x) % 1).any())  # whole numbers print as they are

    units, lost = [], []  # `lost` has the targets of the units that quantisation leaves with no plane
    for label, fires in zip(spec.unit_labels, targets(numbers, spec), strict=True):
        before = decide(as_given.signed(fires))
        after = before if unchanged else decide(seen.signed(fires))
        bound = ideal = guarantee(seen.signed(fires), spec, after.plane) if after.plane else None
        if lossy:
            known = None if rescaled else before.plane
            ideal = guarantee(real.signed(fires), spec, known) if before.plane else None
        if before.plane and after.contradiction:
            lost.append(fires)
        units.append(UnitAnalysis(label, before, after, ideal, bound))

    apart = all(unit.before.separable for unit in units)
    return Analysis(
        spec=spec,
        x=x,
        labels=numbers,
        classes=tuple(range(spec.classes) if classes is None else classes),
        clipped=exemplars.clipped,
        units=tuple(units),
        by_winner=None if spec.units == 1 else apart or _by_winner(as_given, numbers, spec.units),
        separating_format=separating_format(x, lost, spec) if lost else None,
        truth_table=truth_table(given, numbers == 1, units[0].before) if spec.units == 1 else None,
    )


def _checked(x: Any) -> Any:
    """`x` as finite float64, dense or CSR, and within the limits."""
    x = canonical_csr(x, np.float64) if hasattr(x, "tocsr") else real_array(x).astype(np.float64, copy=False)
    if x.ndim != 2 or 0 in x.shape:
        raise InputError(f"inputs must be a table with rows and columns, not of shape {x.shape}")
    values = stored_values(x)
    if values.size > MAX_VALUES:
        raise InputError(f"analysis takes up to {MAX_VALUES:,} values, not {values.size:,}; use fewer rows")
    if not (abs(values) < 1e150).all():
        raise InputError("inputs must be finite and below 1e150; remove or rescale the others")
    if min(x.shape) > MAX_RANK and (inputs := len(used_columns(x))) > MAX_RANK:
        raise InputError(
            f"{x.shape[0]:,} rows of {inputs:,} inputs are too many to analyse exactly; "
            f"use at most {MAX_RANK:,} rows, or at most {MAX_RANK:,} inputs"
        )
    return x


def _differ(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return not np.array_equal(dense(a), dense(b))
    return bool((a != b).nnz)


def _by_winner(rows: Constraints, labels: Codes, units: int) -> bool | None:
    """Kesler's construction: "my unit's sum beats that one's" is a linear demand on all the weights."""
    count, width = rows.a.shape
    weights = (units - 1) * width  # only differences matter, so the last unit's weights are zero
    if weights > MAX_WINNER_WEIGHTS or count * (units - 1) * weights > MAX_WINNER_VALUES:
        return None
    row, rival = np.nonzero(labels[:, None] != np.arange(units))
    signs = np.eye(units)[labels[row]] - np.eye(units)[rival]
    a = np.hstack([scaled(dense(rows.a[row]), signs[:, [unit]]) for unit in range(units - 1)])
    return decide(Constraints(a, np.arange(weights - 1), weights - 1, rows.decimal)).separable
