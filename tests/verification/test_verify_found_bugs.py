"""Cores on which a campaign once found a bug."""

from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights
from hwperceptron.verification import verify


def test_a_frozen_adder_whose_operands_cancel():
    spec = CoreSpec(1, 6, 1, "bipolar", "s12/0", frozen=True)
    w = [[-169], [-1804], [-1670], [1581], [1929], [-869]]
    bias = [-1, 0, -1, -1, 0, 0]
    assert verify(spec, Weights.of(spec, w, bias), exemplars=50).failure is None


def test_single_events_keep_to_the_update_penalty():
    spec = CoreSpec(469, 1, 1, "u19/10", "s24/16", rate=0.125, events=True, max_events=1, banks=6)
    assert verify(spec, exemplars=0, seed=135).failure is None
