"""A model in words."""

from collections.abc import Iterator

from hwperceptron._support.words import counted, listed
from hwperceptron.area import estimate_area
from hwperceptron.model import Model
from hwperceptron.summaries.layout import titled
from hwperceptron.values import Weights

_FEW_WEIGHTS = 8


def headline(model: Model) -> str:
    design = model.design
    answers = f"{len(model.classes):,} classes" if design.classifies else "the pattern that they recall"
    kind = "network" if design.is_network else "core"
    return (
        f"A {'frozen ' * model.spec.frozen}{kind} from {counted(model.inlet.inputs, 'input')} to {answers}."
    )


def lines(model: Model) -> Iterator[str]:
    return titled(sections(model))


def sections(model: Model) -> dict[str, list[str]]:
    return {
        "Data": [*model.encoder.lines(), classes(model)] if model.design.classifies else [],
        "Network": list(network(model)),
        "Core": [model.spec.describe()],
        "Area": [area(model)],
        "Unit": list(weights(model)),
    }


def classes(model: Model) -> str:
    return f"{len(model.classes):,} classes: {listed([str(label) for label in model.classes.labels], 10)}"


def area(model: Model) -> str:
    found = estimate_area(model)
    return f"about {found.luts:,} LUTs, {found.describe_blocks()} on an ECP5, in all; synth measures it"


def network(model: Model) -> Iterator[str]:
    yield from model.design.describe_stages()
    if (hidden := model.design.hidden_units) and max(hidden.w.shape) <= _FEW_WEIGHTS:
        yield from (f"hidden unit {number}: {unit}" for number, unit in enumerate(_units(hidden), 1))


def weights(model: Model) -> Iterator[str]:
    """Those of a single unit, if they are few."""
    if model.spec.units == model.spec.banks == 1 and model.spec.inputs <= _FEW_WEIGHTS:
        yield from _units(model.weights)


def _units(weights: Weights) -> Iterator[str]:
    for w, bias in zip(weights.w.reshape(weights.bias.size, -1), weights.bias.flat, strict=True):
        yield f"weights {', '.join(f'{each + 0.0:.10g}' for each in w)}; threshold {0.0 - bias:.10g}"
