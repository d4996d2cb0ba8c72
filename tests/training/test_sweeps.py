"""What one fit leaves for the next."""

import weakref

import numpy as np

from hwperceptron import HardwarePerceptron, train
from hwperceptron._support.collector import uncollected
from hwperceptron.training import scalings


def test_a_kept_scaling_serves_only_the_same_values_and_labels(monkeypatch):
    x = np.random.default_rng(0).normal(size=(2000, 2))
    x[:40, 0] = np.linspace(8, 16, 40)
    in_the_tail, in_the_middle = x[:, 0] > 12, x[:, 1] > 0
    jobs = [(x, in_the_tail), (x, in_the_middle), (x * [1, 2], in_the_middle)]

    def scales():
        return [tuple(train(*job, epochs=0, details=False).model.encoder.scale) for job in jobs]

    first = scales()
    train(*jobs[0], epochs=0, details=False).model.encoder.scale[:] = 5
    again = scales()
    monkeypatch.setattr(scalings, "recall", lambda *_: None)
    assert first == again == scales()
    assert len(set(first)) == 3


def test_a_stream_of_calls_frees_earlier_weights_at_once():
    x, y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 2
    classifier = HardwarePerceptron().partial_fit(x, y).partial_fit(x, y)
    with uncollected():
        earlier = weakref.ref(classifier.partial_fit(x, y).model_.weights)
        classifier.partial_fit(x, y).partial_fit(x, y)
        assert earlier() is None
