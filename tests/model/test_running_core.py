"""A model keeps its simulated core between calls, and must never answer from other weights."""

import dataclasses
import pickle

import numpy as np
import pytest

from hwperceptron import HardwarePerceptron, Weights, from_weights

random = np.random.default_rng(2)
X, Y = random.integers(-4, 5, (60, 5)), random.integers(2, size=60)


def test_weights_cannot_be_changed_under_a_model():
    model = from_weights([1, 2, 3, 4, 5]).model
    with pytest.raises(ValueError, match="read-only"):
        model.weights.w[...] = 0
    changed = model.weights.copy()
    changed.w[..., 0] = -1
    assert np.array_equal(model.infer(X).z[:, 0], X @ [1, 2, 3, 4, 5])
    assert np.array_equal(dataclasses.replace(model, weights=changed).infer(X).z[:, 0], X @ [-1, 2, 3, 4, 5])


@pytest.mark.parametrize("frozen", [False, True])
def test_weights_that_were_unsealed_and_changed_are_noticed(frozen):
    model = from_weights([1, 2, 3, 4, 5], frozen=frozen).model
    model.infer(X)
    model = pickle.loads(pickle.dumps(model, protocol=4))  # which gives arrays that can be written
    model.infer(X)
    model.weights.w[..., 0] = -1
    assert np.array_equal(model.infer(X).z[:, 0], X @ [-1, 2, 3, 4, 5])


def test_an_earlier_model_answers_as_before_on_a_core_that_has_learnt_since():
    online = HardwarePerceptron(scale="none").partial_fit(X[:30], Y[:30])
    earlier = online.model_
    later = online.partial_fit(X[30:], Y[30:]).model_
    assert earlier.weights != later.weights != Weights.zeros(later.spec)
    for model in (earlier, later, earlier):
        online.model_ = model
        assert np.array_equal(online.decision_function(X), X @ online.coef_[0] + online.intercept_)
