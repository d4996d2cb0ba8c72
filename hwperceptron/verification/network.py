"""Scenarios for a design with stages or another bus, through its own ports."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from hwperceptron.design import Design
from hwperceptron.golden import GoldenLayer
from hwperceptron.verification.arrays import array_scenarios
from hwperceptron.verification.directed import at_the_ports
from hwperceptron.verification.frozen import aim, weight_codes
from hwperceptron.verification.latency import has_latency
from hwperceptron.verification.randomised import randomised
from hwperceptron.verification.script import Script, has_registers, possible_faults, written
from hwperceptron.verification.stimulus import WHOLE, Piece, Scenario

_UNITS_TRIED, _TRIES = 64, 32
_FEW = 4  # units, inputs and classes
_TIMED = 3  # exemplars in a row
_CYCLES = 1 << 20  # that the exemplars of a scenario may take at the worst


def network_scenarios(design: Design, seed: int, exemplars: int, piece: Piece = WHOLE) -> Iterator[Scenario]:
    first = () if piece.number else _directed(design, seed)
    for scenario in itertools.chain(first, randomised(design, seed, exemplars, piece)):
        yield dataclasses.replace(scenario, name=f"{whole_name(design)}: {scenario.name}")


def _directed(design: Design, seed: int) -> Iterator[Scenario]:
    script = Script(design, np.random.default_rng([seed, 9]))
    _thresholds(script, design.golden().layers[0])
    yield script.scenario("thresholds")
    if design.gated:
        yield from array_scenarios(design, seed)
    yield from at_the_ports(design, seed)
    if design.is_network and has_registers(design):
        yield from written(design, [seed, 16], [_saturation])
    if has_latency(design):
        yield from written(design, [seed, 15], [_cycle_counts])


def _saturation(script: Script) -> None:
    """The last layer learns each of a few classes with weights at an end of their range."""
    form, units = script.spec.weight_format, np.arange(min(script.spec.units, _FEW))
    weights = script.map.weight_address(script.layer_columns[:_FEW, None], units).ravel()
    places = np.append(weights, script.map.bias_address(units))
    script.set_margin(script.widest_margin)
    for limit, label in itertools.product((form.max_code, form.min_code), range(script.inlet.classes)[:_FEW]):
        script.access(places, True, limit)
        script.drain()
        script.send(script.inputs(1), label, True)
        script.drain()
        script.access(places)


def _cycle_counts(script: Script) -> None:
    """Packets that are each alone in the network: inferences, more after some learning, and bad ones."""
    rows = min(_TIMED, max(1, _CYCLES // script.design.longest_exemplar))
    for learn in (False, True):  # the first also waits for every store to be filled after reset
        script.send(script.inputs(1), script.inlet.classes - 1, learn)
        script.send(script.inputs(rows), timed=True)
    faults = possible_faults(script.inlet)
    script.send(script.inputs(len(faults)), faults=list(enumerate(faults)), timed=True)


def whole_name(design: Design) -> str:
    """What the whole design's scenarios and bins are called, beside those of its layer."""
    return "network" if design.stages else "bus"


def _thresholds(script: Script, first: GoldenLayer) -> None:
    """Inputs that put a unit of the first layer just either side of its threshold, and the extremes.

    Only fire bits leave a hidden layer, so a small error in a sum shows nowhere else. A recurrent layer is
    aimed at as though no unit had fired.
    """
    form, random = script.inlet.input_format, script.random
    w, bias = weight_codes(first.spec, first.weights)
    active = script.columns[: script.inlet.terms]  # an event core takes only so many
    w, rows = w[:, active], [[form.min_code], [form.max_code]]
    most_units = min(_UNITS_TRIED, max(1, _CYCLES // script.design.longest_exemplar))
    for unit in random.permutation(len(w))[:most_units]:
        for target in (-1, 0):
            x = aim(random, form, _TRIES, w[unit], target - bias[unit])
            z = x @ w[unit] + bias[unit]
            wrong_side = (z < 0) != (target < 0)
            rows.append(x[np.lexsort((abs(z - target), wrong_side))[0]])
    x = np.zeros((len(rows), len(script.columns)), np.int64)
    x[:, : len(active)] = np.stack(np.broadcast_arrays(*rows))
    script.send(x)
    # An update shows a fire bit even if the next layer has no weight on it.
    script.drain()
    script.set_margin(script.widest_margin)
    script.drain()
    script.send(x, random.integers(script.inlet.classes, size=len(x)), True)
