import numpy as np
import pytest

from hwperceptron import feed_forward, layer, recurrent, symmetric, train


def _layer(units, inputs, **core):
    rng = np.random.default_rng([units, inputs])
    return layer(rng.integers(-3, 4, (units, inputs)), rng.integers(-1, 2, units), **core)


def _madaline(hidden, **core):
    x = np.random.default_rng(0).normal(size=(8, 5))
    return train(x, np.arange(8) % 2, hidden=hidden, hidden_rule="madaline", epochs=0, **core).model


NETWORKS = {
    "frozen": lambda: feed_forward(_layer(4, 5, input_format="s6/3"), _layer(2, 4)),
    "learning": lambda: feed_forward(
        _layer(4, 3, input_format="s6/3"), _layer(3, 4, input_format="bipolar", lanes=4, margin=2)
    ),
    "deep_folded": lambda: feed_forward(
        _layer(6, 5, input_format="s6/3", lanes=2),
        _layer(5, 6, input_format="bipolar"),
        _layer(4, 5, lanes=3),
        _layer(3, 4, lanes=1, weight_format="s3/0", stream_width=8),
    ),
    "recurrent": lambda: recurrent(_layer(3, 6, input_format="s5/2"), _layer(1, 3, lanes=3)),
    "recurrent_alone": lambda: recurrent(_layer(3, 7, input_format="bipolar", lanes=2)),
    "madaline": lambda: _madaline(3),
    "madaline_folded": lambda: _madaline(4, lanes=2, stream_width=8, weight_format="s8/5"),
    "symmetric": lambda: symmetric(np.zeros((5, 5)), margin=3, weight_format="s3/0"),
    "symmetric_folded": lambda: symmetric(np.zeros((6, 6)), sweeps=2, lanes=4, stream_width=16),
}


@pytest.fixture(params=NETWORKS)
def network(request):
    """A model of each kind, on cores of each shape."""
    return NETWORKS[request.param]()


@pytest.fixture(params=["deep_folded", "recurrent", "madaline", "symmetric"])
def kind(request):
    """One model of each kind."""
    return NETWORKS[request.param]()
