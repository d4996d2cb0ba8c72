"""Every certificate is checked again here, in Python's own fractions, from the values as they print."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification

from hwperceptron import InputError
from hwperceptron.analysis import analyzer, constraints, separate
from hwperceptron.analysis.constraints import Constraints
from hwperceptron.analysis.nearest import Proposal, nearest_point
from hwperceptron.analysis.proofs import contradiction_among, least_sum
from hwperceptron.analysis.separability import decide, linear_program

SQUARE = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])


def proved(x, fires, verdict):
    """The verdict's answer, after checking its certificate."""
    x = x.toarray() if sparse.issparse(x) else np.asarray(x, float)

    def row(i):
        return [Fraction(repr(value)) * (1 if fires[i] else -1) for value in [*x[i].tolist(), 1]]

    if verdict.plane:
        v = [Fraction(w) for w in [*verdict.plane.weights.tolist(), verdict.plane.bias]]
        assert all(sum(a * w for a, w in zip(row(i), v, strict=True) if a) > 0 for i in range(len(x)))
        return True
    proof = verdict.contradiction
    assert 2 <= len(proof.rows) <= x.shape[1] + 2 and min(proof.multipliers) > 0
    assert list(proof.fires) == [bool(fires[i]) for i in proof.rows]
    terms = [[m * a for a in row(i)] for i, m in zip(proof.rows, proof.multipliers, strict=True)]
    assert not any(map(sum, zip(*terms, strict=True)))
    return False


AWKWARD = {
    "plain": lambda x: x,
    "grid": np.rint,
    "tenths": lambda x: np.rint(x) / 10,
    "mixed scales": lambda x: x * 10.0 ** np.linspace(-30, 30, x.shape[1]),
    "far from zero": lambda x: x + 1e9,
    "heavy tails": lambda x: np.exp(4 * x),
    "outlier": lambda x: np.vstack([x[:1] * 1e12, x[1:]]),
    "constant and repeated": lambda x: np.column_stack([x, np.full(len(x), 0.3), np.zeros(len(x)), x[:, 0]]),
    "sparse": lambda x: sparse.csr_array(x * (abs(x) > 0.7)),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_data_gets_a_valid_certificate(kind):
    rng, answers = np.random.default_rng(1), set()
    for _ in range(25):
        x = rng.normal(size=(rng.integers(1, 70), rng.integers(1, 8)))
        fires = x.sum(axis=1) + rng.choice([0, 2]) * rng.normal(size=len(x)) > 0
        x = AWKWARD[kind](x)
        answers.add(proved(x, fires, separate(x, fires)))
    assert answers == {True, False}


@pytest.mark.parametrize("solver", [linear_program, nearest_point])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_each_solver_finds_the_one_bad_row_among_thousands(solver, form, monkeypatch):
    monkeypatch.setattr(constraints, "_DENSE_CELLS", 0)
    x = np.random.default_rng(2).normal(size=(3000, 5)).round(3)
    x[1234] = 0.3
    fires = x @ [1, 2, 3, 4, 5] > 0.0005

    def verdict():
        return decide(Constraints.of(form(x), decimal=True).signed(fires), [solver])

    assert proved(x, fires, verdict())
    fires[1234] = False
    assert not proved(x, fires, verdict())
    assert 1234 in verdict().contradiction.rows


def test_no_row_of_a_contradiction_can_be_spared():
    rng = np.random.default_rng(3)
    x, fires = rng.normal(size=(200, 6)), rng.random(200) > 0.5
    rows = separate(x, fires).contradiction.rows
    for fewer in map(list, itertools.combinations(rows, len(rows) - 1)):
        assert proved(x[fewer], fires[fewer], separate(x[fewer], fires[fewer]))


def test_twin_rows_are_preferred_to_a_longer_contradiction():
    rng = np.random.default_rng(4)
    x, fires = rng.normal(size=(300, 9)), rng.random(300) > 0.5
    x[250], fires[250] = x[17], not fires[17]
    assert separate(x, fires).contradiction.rows == (17, 250)


def test_values_are_the_decimals_that_they_print_as():
    # As binary fractions the middle point is off the line through the others.
    x = [[0.1, 0.7], [0.2, 0.5], [0.3, 0.3]]
    assert separate(x, [1, 0, 1]).contradiction.multipliers == (1, 2, 1)


def test_columns_that_depend_on_each_other_but_for_rounding_are_decided():
    x, y = make_classification(400, 12, n_redundant=4, flip_y=0.3, random_state=0)
    assert not proved(x, y, separate(x, y))


def test_a_gap_far_below_the_solver_tolerance_is_found():
    x, fires = [[0], [1], [1 + 1e-11], [2]], [0, 0, 1, 1]
    assert proved(x, fires, separate(x, fires))


def test_a_million_sparse_inputs():
    rng = np.random.default_rng(5)
    x = sparse.csr_array((np.ones(600), (np.arange(60).repeat(10), rng.choice(10**6, 600))), (60, 10**6))
    fires = rng.random(60) > 0.5
    plane = separate(x, fires).plane
    assert ((x @ plane.weights + plane.bias > 0) == fires).all()
    # Two pairs of rows with the same sum, of which only one pair fires.
    x = sparse.vstack([x[4:], x[[0]] + x[[1]], x[[2]] + x[[3]], x[[0]] + x[[2]], x[[1]] + x[[3]]])
    assert separate(x, [*fires[4:], 1, 1, 0, 0]).contradiction.rows == (56, 57, 58, 59)


def test_the_checks_refuse_what_is_only_nearly_right():
    gate = Constraints.of(SQUARE).signed(np.array([0, 0, 0, 1], bool))
    assert least_sum(gate, np.array([1, 1, -2.0])) is None
    assert least_sum(gate, np.array([1, 1, -2 + 2.0**-52])) == Fraction(1, 2**52)
    assert contradiction_among(gate, np.arange(4)) is None
    line = Constraints.of(np.array([[0, 0], [1, 1 + 2.0**-52], [2, 2]])).signed(np.array([1, 0, 1], bool))
    assert contradiction_among(line, np.arange(3)) is None


def test_a_wrong_solver_gives_undecided_and_never_a_wrong_answer():
    gate = Constraints.of(SQUARE).signed(np.array([0, 0, 0, 1], bool))
    assert decide(gate, [lambda a: Proposal(np.ones(3), np.arange(4), np.ones(4))]).separable is None


@pytest.mark.parametrize(
    ("x", "fires", "message"),
    [
        ([[1], [np.nan]], [0, 1], "finite"),
        ([["a"], ["b"]], [0, 1], "real numbers"),
        ([1, 2], [0, 1], "rows and columns"),
        (np.zeros((0, 2)), [], "rows and columns"),
        (SQUARE, [0, 1], "each of the 4 rows"),
        (SQUARE, [0, 1, 2, 1], "true or false"),
        (sparse.eye_array(analyzer.MAX_RANK + 1), [0] * (analyzer.MAX_RANK + 1), "at most 2,048 rows"),
    ],
)
def test_bad_input_is_refused(x, fires, message):
    with pytest.raises(InputError, match=message):
        separate(x, fires)
