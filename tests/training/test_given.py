import itertools

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

from hwperceptron import InputError, Model, from_classifier, from_weights, layer, symmetric, train

PAIRS = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize(("threshold", "truth"), [(2, [0, 0, 0, 1]), (1, [0, 1, 1, 1]), (0.5, [0, 1, 1, 1])])
def test_textbook_gates(tmp_path, threshold, truth):
    loaded = from_weights([1, 1], threshold, PAIRS, truth)
    assert (loaded.largest_error, loaded.agreement, loaded.accuracy) == (0, 1, 1)
    loaded.model.save(tmp_path / "model.json")
    assert Model.load(tmp_path).predict(PAIRS).tolist() == truth


def test_real_inputs_give_the_expected_sum_without_rows_to_derive_a_format():
    z = from_weights([2, -0.5, 1], 1).model.infer([[5, 3.2, 0.1]]).z[0, 0]
    assert z == pytest.approx(10 - 1.6 + 0.1 - 1, abs=2**-8)


def test_decimal_weights_decide_as_on_paper():
    random, ties = np.random.default_rng(0), 0
    x = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
    for tenths, threshold in [([3, 3, 3], 9), *((random.integers(-9, 10, 3), n) for n in range(-20, 20))]:
        weights = from_weights(np.divide(tenths, 10), threshold / 10).model.weights
        assert np.array_equal(x @ weights.w[0, 0] + weights.bias[0] >= 0, x @ tenths >= threshold)
        ties += (x @ tenths == threshold).sum()
    assert ties > 20


def test_decimal_first_weights_reach_their_threshold_on_the_core():
    x = [[15, 0], [14, 0], [0, 15], [7, 8], [7, 7]]
    run = train(x, [1, 0, 1, 1, 0], weights=[0.3, 0.3], threshold=4.5, epochs=0)
    assert run.scores.train.accuracy == 1


def test_rounding_and_clipping_are_reported():
    loaded = from_weights([0.25, 9], 0, input_format="u1/0", weight_format="s4/0")
    assert (loaded.model.weights.w.ravel().tolist(), loaded.clipped, loaded.largest_error) == ([0, 7], 1, 2)


@pytest.mark.parametrize(
    ("weights", "options"),
    [
        ([1, np.nan], {}),
        ([[1], [2, 3]], {}),
        ([[1], [2]], {}),
        ([1], {"threshold": [1, 2]}),
        ([1], {"classes": ["b", "a"]}),
    ],
)
def test_bad_weights_are_refused(weights, options):
    with pytest.raises(InputError):
        from_weights(weights, **options)


@pytest.mark.parametrize(
    "classifier", [RidgeClassifier(), make_pipeline(StandardScaler(), LogisticRegression())]
)
def test_a_linear_classifier_keeps_its_sums(classifier):
    x, y = load_iris(return_X_y=True)
    loaded = from_classifier(classifier.fit(x, y), x, y, input_format="s14/10")
    assert np.allclose(loaded.model.infer(x).z, classifier.decision_function(x), atol=0.02)
    assert loaded.unquantised_accuracy == classifier.score(x, y)


def test_narrow_weights_fill_their_format_and_the_loss_is_measured():
    x, y = load_breast_cancer(return_X_y=True)
    classifier = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y)
    loaded = from_classifier(classifier, x, y, frozen=True, weight_format="s3/0")
    assert np.abs(loaded.model.weights.w).max() == 3
    assert 0.95 < loaded.agreement == np.mean(loaded.model.predict(x) == classifier.predict(x)) < 1


@pytest.mark.parametrize(
    "classifier", [SVC(), SVC(kernel="linear"), make_pipeline(PolynomialFeatures(), RidgeClassifier())]
)
def test_kernels_and_pairwise_votes_are_refused(classifier):
    x, y = load_iris(return_X_y=True)
    with pytest.raises(InputError, match="linear sum"):
        from_classifier(classifier.fit(x, y), x)


def test_an_option_that_is_none_is_derived():
    unset = dict.fromkeys(("input_format", "weight_format", "lanes", "passes"))
    for rows in (None, PAIRS):
        derived, model = (from_weights([0.3, 1], 1, rows, **core).model for core in ({}, unset))
        assert (model.spec, model.weights, model.origin) == (derived.spec, derived.weights, derived.origin)
    x, y = load_iris(return_X_y=True)
    fitted = RidgeClassifier().fit(x, y)
    assert from_classifier(fitted, x, **unset).model.spec == from_classifier(fitted, x).model.spec
    assert layer([0.5, 1], **unset).spec == layer([0.5, 1]).spec
    assert symmetric([[0, 0.5], [0.5, 0]], **unset).spec == symmetric([[0, 0.5], [0.5, 0]]).spec
