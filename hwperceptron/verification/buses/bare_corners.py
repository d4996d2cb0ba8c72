"""Corners of a bare core. Its margin is built in, so the weights alone must bring about each update."""

import itertools
from collections.abc import Iterator

import numpy as np

from hwperceptron.design import Design
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Indices
from hwperceptron.verification.buses.bare import WEIGHT_BINS
from hwperceptron.verification.corners import farthest, one_step, overshoots
from hwperceptron.verification.coverage import LOWER_MARGIN, SHARED_PASS, UPPER_MARGIN
from hwperceptron.verification.frozen import aim
from hwperceptron.verification.script import Script, Writer, written
from hwperceptron.verification.stimulus import Pauses, Reset, Scenario, Wait

_TRIES = 16
_MOMENTS = 8  # at which a reset strikes a write


def scenarios(design: Design, seed: int) -> Iterator[Scenario]:
    writers: list[Writer] = [_built_in_margin, _saturation, _refusals, _interrupted_writes]
    return written(design, [seed, 13], [] if design.spec.frozen else writers)


def unreachable(spec: CoreSpec) -> dict[str, str]:
    """The bins that a bare core cannot reach, with the reasons."""
    if spec.frozen:
        return dict.fromkeys(WEIGHT_BINS, "the core is frozen")
    reasons = {
        "a bare core does not speculate": ("stall_during_replay", "reset_during_replay", *SHARED_PASS),
        "a bare core takes one packet at a time": ("host_read_during_exemplar", "host_write_during_exemplar"),
        "a bare core has no CONTROL": ("mistake_while_frozen", "host_flush_in_mid_packet"),
    }
    if spec.margin is None:
        reasons["a bare core has only its built-in margin"] = (*UPPER_MARGIN, *LOWER_MARGIN)
    return {name: reason for reason, names in reasons.items() for name in names}


def _largest(script: Script, last: int) -> Indices:
    """An exemplar whose inputs but the `last` are as far from zero as can be."""
    return np.array([*[farthest(script.spec)] * (script.spec.inputs - 1), last])


def _try(script: Script, x: Indices, codes: Indices, label: int) -> None:
    """Give the last unit these weights, its bias first. Then infer, learn, and infer again."""
    window, unit = script.map, script.spec.units - 1
    script.access([window.bias_address(unit), *window.weight_address(script.columns, unit)], True, codes)
    script.drain()
    script.send([x] * 3, label, [0, 1, 0])
    script.drain()


def _built_in_margin(script: Script) -> None:
    """Sums on the margin and one step either side. Other units sum to zero, so each is a lead too."""
    spec, x = script.spec, _largest(script, one_step(script.spec))
    margin, factors = spec.margin_code(spec.margin or 0), np.append(1 << spec.input_format.fraction, x)
    for (sign, label), more in itertools.product(((1, spec.classes - 1), (-1, 0)), (0, 1, -1)):
        z = sign * (margin + more)
        tries = aim(script.random, spec.weight_format, _TRIES, factors, z)
        script.clear()
        _try(script, x, tries[abs(tries @ factors - z).argmin()], label)


def _saturation(script: Script) -> None:
    """Updates that end on a limit, one step past it and far past it. The other weights make the mistake."""
    spec, form = script.spec, script.spec.weight_format
    for (code, past), way, place in itertools.product(overshoots(spec), (1, -1), (0, -1)):
        x = _largest(script, code)
        steps = way * np.append(spec.bias_gain, spec.gain * x)
        codes, limits = (np.where(sign * steps > 0, form.max_code, form.min_code) for sign in (-1, 1))
        near = limits[place] - steps[place] + np.sign(steps[place]) * past
        codes[place] = np.clip(near, form.min_code, form.max_code)
        # With the other units at zero, the last one steps: up as the label's unit, or down as its rival.
        script.access(script.map.bias_address(np.arange(spec.units - 1)), True, 0)
        _try(script, x, codes, spec.classes - 1 if way > 0 else 0)


def _refusals(script: Script) -> Pauses:
    """Writes that the master can only send as damaged packets, between reads that show them to do nothing."""
    window, form = script.map, script.spec.weight_format
    for address in (window.bias_address(), window.weight_address(script.spec.inputs - 1)):
        script.access(address, True, form.max_code)
        script.access(address, [True, False] * _TRIES, form.min_code, 7)
    return Pauses(host=0.3, seed=2)


def _interrupted_writes(script: Script) -> None:
    """Reset comes wherever the ring stands, and every weight must return to its place."""
    timing = script.design.layer.timing
    span = script.layout.framing.beats + 3 * timing.startup
    for moment in np.unique(np.linspace(1, span, _MOMENTS).astype(int)).tolist():
        script.access(script.map.bias_address(), True, script.spec.weight_format.max_code)
        script.steps += [Wait(script.layout.framing.beats + moment), Reset()]
        script.drain()
        script.send(script.inputs(1))
        script.drain()
