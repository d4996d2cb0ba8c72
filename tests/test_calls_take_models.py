"""Every call that builds a core takes a spec or a model alike, and never rounds given weights."""

import numpy as np
import pytest

from hwperceptron import CoreSpec, InputError, Weights, export_core, synthesize, train, verify, write_vectors
from hwperceptron.export import core_verilog


def test_verify_and_vectors_start_from_a_models_weights(tmp_path):
    model = train("and").model
    cycles = verify(model, exemplars=50).cycles
    assert (
        cycles
        == verify(model.spec, model.weights, exemplars=50).cycles
        != verify(model.spec, exemplars=50).cycles
    )
    assert tmp_path / "weights.hex" in write_vectors(model, tmp_path, exemplars=5)


def test_a_path_is_refused_with_the_remedy(tmp_path):
    for call, *out in ([verify], [synthesize], [export_core, tmp_path], [write_vectors, tmp_path]):
        with pytest.raises(InputError, match=r"Model\.load"):
            call("model.json", *out)


def test_verilog_is_not_written_for_weights_that_the_format_cannot_hold():
    with pytest.raises(InputError, match="cannot hold"):
        core_verilog(CoreSpec(2), "core", Weights(np.array([[[1e9, 0.001]]]), np.zeros((1, 1))))
