"""Rows that are fitted again get the scaling that they would have had anyway."""

import numpy as np

from hwperceptron import train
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
