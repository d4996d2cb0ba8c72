"""The design that is put to the test, with random weights where it needs some."""

from typing import Any

import numpy as np

from hwperceptron.design import Design
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights
from hwperceptron.verification.script import Script


def random_weights(spec: CoreSpec, seed: int) -> Weights:
    script, form = Script(Design.of(spec), np.random.default_rng([seed, 4])), spec.weight_format
    shape = (spec.banks, spec.units, spec.inputs)
    bias = script.codes(form, shape[:2]) >> int(script.random.integers(form.bits))
    return Weights(form.real(script.codes(form, shape)), form.real(bias))


def design_to_test(core: Any, weights: Weights | None, seed: int) -> Design:
    """As `Design.given`, but a frozen core with no weights gets random ones."""
    design = Design.given(core, weights)
    if design.spec.frozen and design.layer.weights is None:
        script = Script(design, np.random.default_rng([seed, 12]))
        arrays = {each.name: each.form.real(script.codes(each.form, each.shape)) for each in design.arrays}
        return design.with_weights(random_weights(design.spec, seed).with_arrays(arrays))
    return design


def stands_alone(design: Design) -> bool:
    """Whether it is its own `layer_alone`: no stage or bus adapter lies between the bench and the layer."""
    return not design.stages and design.spec.bus == design.layer_alone.spec.bus
