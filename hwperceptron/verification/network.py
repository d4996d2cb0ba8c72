"""Scenarios for a whole network, through its own ports. Its main core has been through the rest alone."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from hwperceptron.golden import Golden
from hwperceptron.networks import Symmetric
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import Topology
from hwperceptron.values import Weights
from hwperceptron.verification.directed import directed
from hwperceptron.verification.frozen import aim, weight_codes
from hwperceptron.verification.randomised import randomised
from hwperceptron.verification.script import Script
from hwperceptron.verification.stimulus import Scenario, Send

_UNITS_TRIED, _TRIES = 64, 32
_CYCLES = 1 << 20  # that the exemplars of a scenario may take at the worst


def network_scenarios(
    spec: CoreSpec, weights: Weights | None, topology: Topology, seed: int, exemplars: int
) -> Iterator[Scenario]:
    script = Script(spec, np.random.default_rng([seed, 9]), topology)
    _thresholds(script, topology.rule(Golden(spec, weights)).cores[0])
    for scenario in itertools.chain(
        [script.scenario("thresholds")],
        directed(spec, seed, topology),
        randomised(spec, seed, exemplars, topology),
    ):
        named = dataclasses.replace(scenario, name=f"network: {scenario.name}")
        yield from _apart(named) if isinstance(topology, Symmetric) and scenario.pauses.overlap else [named]


def _apart(scenario: Scenario) -> Iterator[Scenario]:
    """The scenario with one access at a time, and then its overlapping accesses with no exemplars.

    The bench must know whether a read or a write that wait together goes first, which AXI leaves open.
    A symmetric network's own accesses, as it mirrors an update, change whose turn that is.
    """
    yield dataclasses.replace(scenario, pauses=scenario.pauses._replace(overlap=0.0))
    steps = tuple(step for step in scenario.steps if not isinstance(step, Send))
    yield dataclasses.replace(scenario, name=f"{scenario.name}, host alone", steps=steps)


def _thresholds(script: Script, first: Golden) -> None:
    """Inputs that put a unit of the first layer just either side of its threshold, and the extremes.

    Only fire bits leave a hidden layer, so a small error in a sum shows nowhere else. A recurrent layer is
    aimed at as though no unit had fired.
    """
    spec, form, random = script.spec, script.inlet.input_format, script.random
    w, bias = weight_codes(first.spec, first.weights)
    w, rows = w[:, : script.inlet.inputs], [[form.min_code], [form.max_code]]
    for unit in random.permutation(len(w))[: min(_UNITS_TRIED, max(1, _CYCLES // script.silence))]:
        for target in (-1, 0):
            x = aim(random, form, _TRIES, w[unit], target - bias[unit])
            z = x @ w[unit] + bias[unit]
            rows.append(x[np.lexsort((abs(z - target), (z < 0) != (target < 0)))[0]])
    x = np.stack(np.broadcast_arrays(*rows))
    script.send(x)
    if not spec.frozen:  # an update shows a fire bit even if the next layer has no weight on it
        script.drain()
        script.set_margin((1 << spec.z_bits) - 1)
        script.drain()
        script.send(x, random.integers(script.inlet.classes, size=len(x)), True)
