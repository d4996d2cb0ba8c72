"""Directed scenarios for the arithmetic: each loads weights that put a sum or an update on an edge."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.spec import CoreSpec
from hwperceptron.values import Indices
from hwperceptron.verification.script import Script


def one_input(script: Script, code: int) -> Indices:
    """An exemplar in which only the last input counts."""
    x = np.zeros(len(script.columns), np.int64)
    x[-1] = code
    return x


def one_step(spec: CoreSpec) -> int:
    """An input code of magnitude 1."""
    return 1 if spec.input_format.max_code else -1


def farthest(spec: CoreSpec) -> int:
    """The input code that is farthest from zero."""
    return spec.input_format.min_code or spec.input_format.max_code


def overshoots(spec: CoreSpec) -> list[tuple[int, int]]:
    """Input codes, each with how far past a limit its update is to aim: by nothing, one step, and far."""
    return [(one_step(spec), 0), (one_step(spec), 1), (farthest(spec), 1 << spec.weight_format.bits)]


def place(script: Script, w: ArrayLike, bias: ArrayLike, margin: int | None = None) -> None:
    """Set each unit's last weight and bias, in the last bank. Its other weights are zero, and stay so."""
    spec, units = script.spec, np.arange(script.spec.units)
    script.drain()
    if spec.resting_input:  # no input is ever zero, so updates move every weight
        script.clear()
    script.access(script.map.weight_address(spec.inputs - 1, units, spec.banks - 1), True, w)
    script.access(script.map.bias_address(units, spec.banks - 1), True, bias)
    script.set_margin(margin)
    script.drain()


def _teach(script: Script, code: int, label: int) -> None:
    """Infer, learn, and infer again."""
    script.send([one_input(script, code)] * 3, label, [0, 1, 0], script.spec.banks - 1)


def thresholds(script: Script) -> None:
    """Sums of 0 and one step either side, alike in every unit and with one unit ahead."""
    spec, one = script.spec, one_step(script.spec)
    script.clear()
    for w, label in itertools.product((0, 1, -1), (0, 1)):
        place(script, w, 0)
        _teach(script, one, label)
    for ahead in sorted({0, *script.random.integers(spec.units, size=8).tolist(), spec.units - 1}):
        place(script, 0, np.where(np.arange(spec.units) == ahead, 0, -1))
        _teach(script, one, spec.classes - 1)


def margins(script: Script) -> None:
    """Sums on the margin and one step outside it, on the right side and on the wrong one."""
    spec, one = script.spec, one_step(script.spec)
    script.clear()
    cases = [(1, 0, one), (-1, 0, one), (0, 0, one)]
    for _ in range(3):
        w, bias = script.codes(spec.weight_format, (2,)).tolist()
        cases.append((w, bias, int(script.codes(spec.input_format, (1,))[0])))
    for w, bias, x in cases:
        z = w * x + (bias << spec.input_format.fraction)
        for margin, label in ((abs(z), z >= 0), (abs(z) - 1, z >= 0), (abs(z) - 1, z < 0)):
            place(script, w, bias, max(0, margin))
            _teach(script, x, label)


def leads(script: Script) -> None:
    """One unit ahead of all others by the margin, by one step more, and by nothing."""
    spec, one = script.spec, one_step(script.spec)
    script.clear()
    for label in sorted({0, spec.classes // 2, spec.classes - 1}):
        for lead, margin in ((1, 1), (1, 0), (0, None), (0, 0), (-1, None)):
            place(script, np.where(np.array(spec.unit_labels) == label, lead * one, 0), 0, margin)
            _teach(script, one, label)


def saturation(script: Script) -> None:
    """Updates that end on a limit, one step past it and far past it, both ways."""
    spec, form = script.spec, script.spec.weight_format
    script.clear()
    for code, past in overshoots(spec):
        for limit, inward in ((form.max_code, -1), (form.min_code, 1)):
            w, bias = (
                np.clip(limit + inward * (step - past), form.min_code, form.max_code)
                for step in (abs(code) * spec.gain, spec.bias_gain)
            )
            for label in (0, 1):
                place(script, w, bias, script.widest_margin)
                _teach(script, code, label)


def extreme_sums(script: Script) -> None:
    """Every weight and every input at an end of its range, in the first unit and the last."""
    spec, form, x = script.spec, script.spec.weight_format, script.spec.input_format
    terms, ends = spec.terms, (form.min_code, form.max_code)
    rows = np.zeros((2, len(script.columns)), np.int64)
    rows[:, -terms:] = [[x.min_code], [x.max_code]]
    for w in ends:
        for unit in {0, spec.units - 1}:
            script.access(script.map.weight_address(script.columns[-terms:], unit), True, w)
        for bias in ends:
            script.access(script.map.bias_address(np.array([0, spec.units - 1])), True, bias)
            script.drain()
            script.send(rows)
            script.drain()
        script.send(rows[[0, 1, 1, 0]], [0, 0, 1, 1], True)
        script.drain()
