"""Quick versions of the experiments in sim/."""

import random
import runpy
from pathlib import Path

import numpy as np
import pytest

from hwperceptron import CoreSpec, analyze
from hwperceptron.training.hidden import random_layer

SIM = Path(__file__).parents[2] / "sim"


def test_hidden_units_learn_what_one_unit_provably_cannot():
    script = runpy.run_path(str(SIM / "hidden_units.py"))
    for trial in script["TRIALS"]:
        assert script["impossible"](trial), trial
        assert all(script["epochs_to_learn"](trial, seed) for seed in range(2)), trial


def test_eight_random_units_make_xor_separable_for_nearly_every_seed():
    x, spec = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), CoreSpec(2, input_format="u1/0")
    layers = (random_layer(spec, x, 8, seed).weights for seed in range(100))
    assert sum(analyze(x @ each.w[0].T + each.bias >= 0, [0, 1, 1, 0]).separable for each in layers) >= 95


@pytest.mark.parametrize("bits", [1, 7, 2000])
def test_a_recurrent_network_adds(bits):
    add, numbers = runpy.run_path(str(SIM / "serial_adder.py"))["add"], random.Random(bits)
    for a, b in [(0, 0), (2**bits - 1, 1), (numbers.getrandbits(bits), numbers.getrandbits(bits))]:
        assert add(a, b) == a + b


def test_64_units_hold_24_patterns():
    script = runpy.run_path(str(SIM / "hopfield.py"))
    patterns = script["random_patterns"](24, 64, seed=1)
    found = script["experiment"](patterns, cues_each=4)
    assert (found.stable, found.most_at_once, found.rises) == (24, 1, 0)
    assert found.recalled >= 0.95
    assert found.flips >= 0.95 * 3 * 4 * 24
    assert script["stable"](script["hebb"](patterns), patterns) < 6
