import numpy as np
import pytest
from scipy.optimize import minimize

from hwperceptron import CoreSpec
from hwperceptron.analysis import analyze, analyze_inputs
from hwperceptron.conformance import CheckedCore
from hwperceptron.packets import pack
from hwperceptron.values import Exemplars


def problem(seed, rows=30, inputs=3):
    rng = np.random.default_rng(seed)
    x = rng.integers(-12, 13, (rows, inputs)) / 4
    return x, (x @ rng.integers(1, 4, inputs) > rng.integers(-2, 3)).astype(int)


def signed(x, y):
    return np.column_stack([x, np.ones(len(x))]) * np.where(y, 1, -1)[:, None]


def test_the_and_gate_by_hand():
    # (2, 2, -3) gives the four rows 3, 1, 1 and 1, and (1, 1, 1) is the longest row.
    found = analyze("and").units[0].guarantee
    assert (found.margin, found.radius) == pytest.approx((17**-0.5, 3**0.5))
    assert found.updates == 51
    assert analyze("and", rate=0.5, margin=2).update_bound == (3 + 2 * 2 / 0.5) * 17


@pytest.mark.parametrize("seed", range(5))
def test_the_margin_is_the_widest_that_a_general_optimiser_finds(seed):
    x, y = problem(seed)
    a = signed(x, y)
    demands = {"type": "ineq", "fun": lambda v: a @ v - 1, "jac": lambda v: a}
    best = minimize(lambda v: v @ v, np.zeros(4), jac=lambda v: 2 * v, constraints=demands, method="SLSQP")
    found = analyze_inputs(x, y, CoreSpec(3)).units[0].guarantee
    assert found.margin == pytest.approx(best.fun**-0.5, rel=1e-5)


@pytest.mark.parametrize(("rate", "margin"), [(1, None), (1, 0), (0.25, 40), (3, 5)])
@pytest.mark.parametrize("pick", [np.argmin, np.argmax])
def test_no_order_breaks_the_bounds(rate, margin, pick):
    """An adversary presents the worst or the mildest of the rows that cause an update."""
    for seed in range(6):
        x, y = problem(seed)
        spec = CoreSpec(3, input_format="s6/2", rate=rate, margin=margin)
        analysis = analyze_inputs(x, y, spec)
        a, v, updates, largest = signed(x, y), np.zeros(4), 0, 0
        while len(due := np.flatnonzero(a @ v <= (margin or 0))):
            v += rate * a[due[pick(a[due] @ v)]]
            updates, largest = updates + 1, max(largest, abs(v).max())
        assert 0 < updates <= analysis.update_bound
        assert largest <= analysis.safe_weight_format.max


def test_the_bound_can_be_reached():
    # The rows (1, 1) and (1, -1) are orthogonal, so each needs its own updates.
    analysis = analyze_inputs([[1], [-1]], [1, 0], CoreSpec(1, input_format="bipolar"))
    assert analysis.update_bound == 2


def test_the_core_learns_wine_in_the_safe_format_within_the_bound():
    analysis = analyze("wine", margin=8)
    spec = analysis.spec.replace(weight_format=analysis.safe_weight_format)
    packets = pack(spec, Exemplars.quantise(spec, analysis.x, analysis.labels))
    with CheckedCore(spec) as core:
        run = core.present(packets, np.tile(np.arange(178), 200))
    assert not run.results.updated[-178:].any()
    assert 0 < run.updates <= analysis.update_bound and run.saturations == 0


def test_a_format_that_no_core_can_have_is_not_offered():
    spec = CoreSpec(1, input_format="s20/0")
    analysis = analyze_inputs([[500_000], [500_001]], [0, 1], spec)
    assert analysis.safe_weight_bits > 32 and analysis.safe_weight_format is None
