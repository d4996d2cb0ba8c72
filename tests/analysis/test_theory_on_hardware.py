"""Quick versions of the experiments in sim/."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from hwperceptron.analysis import analyze, separate

SIM = Path(__file__).parents[2] / "sim"


@pytest.fixture(scope="module")
def textbook():
    return runpy.run_path(str(SIM / "textbook_units.py"))


@pytest.mark.parametrize(("inputs", "threshold_functions"), [(1, 4), (2, 14), (3, 104)])  # OEIS A000609
def test_the_core_learns_just_the_threshold_functions_within_their_bounds(inputs, threshold_functions):
    found = runpy.run_path(str(SIM / "boolean_functions.py"))["census"](inputs)
    assert found.learnt.sum() == threshold_functions
    assert found.agrees


def test_the_textbook_cases_hold(textbook):
    checks = dict(textbook["checks"]())
    assert len(checks) == 11
    assert [seen for seen, expected in checks.items() if not expected] == []


def test_the_textbook_weights_work(textbook):
    assert (1, 1, 2) in textbook["working_settings"]((0, 0, 0, 1))
    assert {(1, 1, 1), (1, 1, 0.5)} <= textbook["working_settings"]((0, 1, 1, 1))


def test_shifted_patterns_are_separable_just_when_their_weights_differ(textbook):
    rng = np.random.default_rng(0)
    for first, second in rng.integers(3, 6, (20, 2)):
        patterns = ["".join(rng.permutation(list("1" * lit + "0" * (16 - lit)))) for lit in (first, second)]
        assert separate(*textbook["shifted_patterns"](*patterns)).separable == (first != second)


def test_the_public_data_experiment_on_bundled_data():
    script = runpy.run_path(str(SIM / "separability.py"))
    iris, wine = analyze("iris"), analyze("wine")
    assert script["agrees"](iris, script["Known"]([0]))
    assert not script["agrees"](iris, script["Known"]([0, 2]))
    assert script["learns"](wine.table, wine)
