"""An analysis in words, and as JSON."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwperceptron._support.words import counted, listed
from hwperceptron.analysis.convergence import Guarantee
from hwperceptron.analysis.diagnosis import USE_STEADY, beyond_one_plane
from hwperceptron.analysis.proofs import Contradiction, Plane
from hwperceptron.analysis.result import Analysis, UnitAnalysis
from hwperceptron.analysis.separability import Verdict
from hwperceptron.spec.core import DEFAULT_RULE

_ANSWERS = {True: "yes", False: "no", None: "undecided"}
_MOST_SHOWN = 8


def headline(analysis: Analysis) -> str:
    if len(analysis.units) > 1:
        apart = sum(bool(unit.before.separable) for unit in analysis.units)
        return (
            f"A plane is proved to separate {apart:,} of the {len(analysis.units):,} classes from the rest."
        )
    return {
        True: "A plane separates the two classes, and it has been checked exactly.",
        False: "No plane separates the two classes: some rows contradict each other, as checked exactly.",
        None: "Neither a plane nor a contradiction passed the exact check.",
    }[analysis.separable]


def lines(analysis: Analysis) -> Iterator[str]:
    """The verdict, each unit's proof, what the theorem promises, and what to do. Rows count from 1."""
    if analysis.table is not None and analysis.encoder is not None:
        yield from [*analysis.table.reading.lines(), *analysis.encoder.lines(), ""]
    form = analysis.spec.input_format
    clipped = f" ({counted(analysis.clipped, 'value')} clipped)" if analysis.clipped else ""
    yield f"Linearly separable: {_ANSWERS[analysis.separable]}"
    yield f"After quantisation to {form}: {_ANSWERS[analysis.separable_quantised]}{clipped}"
    if not analysis.separable and analysis.by_winner is not None:
        yield f"By the largest sum, as predictions are made: {_ANSWERS[analysis.by_winner]}"
    if analysis.truth_table:
        yield ""
        yield from analysis.truth_table.lines()
    for unit in analysis.units:
        yield ""
        rest = analysis.classes[0] if len(analysis.units) == 1 else "the rest"
        yield f"Class {analysis.classes[unit.label]} against {rest}"
        yield f"  as given:   {_proof(unit.before)}"
        yield f"  quantised:  {_proof(unit.after)}"
        yield from _margins(unit)
    yield ""
    yield from advice(analysis)


def advice(analysis: Analysis) -> Iterator[str]:
    """What the findings mean for training, a sentence at a time."""
    if analysis.separable_quantised:
        yield from _promises(analysis)
        yield from _rule_of_the_promises(analysis)
    elif analysis.separable_quantised is None:
        yield "No plane and no contradiction passed the exact check: the classes all but touch."
    else:
        yield from _remedies(analysis)


def _promises(analysis: Analysis) -> Iterator[str]:
    """Of the convergence theorem."""
    form, bits, safe = analysis.spec.weight_format, analysis.safe_weight_bits, analysis.safe_weight_format
    if not bits:
        yield "Training converges if no weight saturates, but the margin is too thin to give a bound."
        return
    yield f"From zero weights, in any order, training converges within {analysis.update_bound:,} updates."
    if bits <= form.bits:
        spare = f", nor would {safe}" if bits < form.bits and safe else ""
        yield f"The {form} weights provably never saturate{spare}."
    elif safe:
        yield (
            f"That holds with --weight-format {safe}, which provably never saturates; "
            f"{form} may do, but has no such proof."
        )
    else:
        yield (
            f"That holds while no weight saturates. To prove it takes {bits} bits, more than this core "
            "can have, so watch the saturations that a run counts."
        )


def _rule_of_the_promises(analysis: Analysis) -> Iterator[str]:
    """The theorem is about units that each learn for themselves, with the margin that was given."""
    spec, run = analysis.spec, analysis.run_spec or analysis.spec
    if run.margin != spec.margin or (run.units > 1 and run.rule != DEFAULT_RULE):
        margin = "none" if spec.margin is None else f"{spec.margin:g}"
        its = f"the rule {run.rule}" + (f" and a margin of {run.margin:.4g}" if run.margin else "")
        yield f"These promises are for --rule {DEFAULT_RULE} --margin {margin}. As it stands, run has {its}."


def _remedies(analysis: Analysis) -> Iterator[str]:
    """For data in which the core cannot cut some class off from the rest."""
    spec, run = analysis.spec, analysis.run_spec
    steady = run is not None and run.rule == "winner" and run.margin
    steadier = "For steady weights, run already has the rule winner and a margin." if steady else USE_STEADY
    # The rule `winner` needs only the largest sum to be right.
    hopeless = spec.units == 1 or analysis.by_winner is False
    training = "Training" if hopeless else f"The rule {DEFAULT_RULE}"
    if analysis.separable:
        finer = analysis.separating_format
        yield f"The format {spec.input_format} costs the data its separability. {training} cannot converge."
        yield f"Use --input-format {finer}, which keeps it." if finer else "Try a wider --input-format."
        yield steadier
    elif any(unit.after.contradiction and len(unit.after.contradiction.rows) == 2 for unit in analysis.units):
        yield "The core sees two rows with the same inputs and different labels, so it cannot converge."
        yield steadier
    else:
        yield f"{training} cannot converge, however many epochs it has."
        if analysis.by_winner:
            yield "The largest sum can name every class, so the rule winner can learn them: --rule winner."
        else:
            yield beyond_one_plane(len(analysis.labels), steadier)


def _proof(verdict: Verdict) -> str:
    if proof := verdict.contradiction:
        rows = listed([str(row + 1) for row in proof.rows], _MOST_SHOWN)
        return f"no, rows {rows} contradict each other"
    if (plane := verdict.plane) and len(plane.weights) <= _MOST_SHOWN:
        weights = ", ".join(f"{weight + 0.0:.4g}" for weight in plane.weights)
        return f"yes, by weights of about ({weights}) and bias {plane.bias + 0.0:.4g}"
    return "yes, by a plane that --json lists" if plane else "undecided"


def _margins(unit: UnitAnalysis) -> Iterator[str]:
    if (ideal := unit.unquantised) and ideal is not unit.guarantee:
        yield f"  margin:     {_bound(ideal)} (unquantised)"
    if unit.guarantee:
        yield f"  margin:     {_bound(unit.guarantee)}"


def _bound(found: Guarantee) -> str:
    return f"{found.margin:.4g} with rows up to {found.radius:.4g} long, so at most {found.updates:,} updates"


def to_json(analysis: Analysis) -> dict[str, Any]:
    """Everything, certificates included. Rows count from 1."""
    safe, finer, table = analysis.safe_weight_format, analysis.separating_format, analysis.truth_table
    sparse = not isinstance(analysis.x, np.ndarray)
    return {
        "separable": analysis.separable,
        "separable_quantised": analysis.separable_quantised,
        "separable_by_winner": analysis.by_winner,
        "data": None if analysis.table is None else analysis.table.reading.to_json(),
        "core": analysis.spec.options(),
        "rows": analysis.x.shape[0],
        "inputs": analysis.x.shape[1],
        "classes": list(analysis.classes),
        "clipped": analysis.clipped,
        "update_bound": analysis.update_bound,
        "safe_weight_bits": analysis.safe_weight_bits,
        "safe_weight_format": str(safe) if safe else None,
        "separating_input_format": str(finer) if finer else None,
        "truth_table": list(table.lines()) if table else None,
        "units": [
            {
                "class": analysis.classes[unit.label],
                "before": _verdict(unit.before, unit.unquantised, sparse),
                "after": _verdict(unit.after, unit.guarantee, sparse),
            }
            for unit in analysis.units
        ],
    }


def _verdict(verdict: Verdict, found: Guarantee | None, sparse: bool) -> dict[str, Any]:
    return {
        "separable": verdict.separable,
        "plane": _plane(verdict.plane, sparse) if verdict.plane else None,
        "contradiction": _contradiction(verdict.contradiction) if verdict.contradiction else None,
        "margin": found.margin if found else None,
        "radius": found.radius if found else None,
        "update_bound": found.updates if found else None,
    }


def _plane(plane: Plane, sparse: bool) -> dict[str, Any]:
    if not sparse:
        return {"weights": plane.weights.tolist(), "bias": plane.bias}
    used = np.flatnonzero(plane.weights)
    return {"inputs": (used + 1).tolist(), "weights": plane.weights[used].tolist(), "bias": plane.bias}


def _contradiction(proof: Contradiction) -> dict[str, Any]:
    from flint import fmpz

    return {
        "rows": [row + 1 for row in proof.rows],
        "fires": list(proof.fires),
        # As text, which no JSON reader rounds; and Python's own str() stops at 4,300 digits.
        "multipliers": [str(fmpz(each)) for each in proof.multipliers],
    }
