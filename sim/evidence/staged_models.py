"""Small trained models with stages: some to fit the area estimate on, some to check it."""

from typing import Any

import numpy as np

from hwperceptron import Model, train

FITTING = [
    {"inputs": 6, "lanes": 2},
    {"inputs": 5, "lanes": 1, "memory": 256},
    {"inputs": 4, "lanes": 2, "raw_format": "u12/0"},
    {"inputs": 4, "hidden": 8, "passes": 4, "lanes": 1},
    {"inputs": 12, "classes": 3, "hidden": 64, "passes": 16, "lanes": 1},
    {"inputs": 8, "classes": 3, "lanes": 1, "memory": 96, "balance": True},
    {"inputs": 4, "hidden": 5, "hidden_rule": "madaline", "lanes": 1},
    {"inputs": 6, "hidden": 12, "passes": 2, "lanes": 1, "frozen": True},
    {"inputs": 4, "bus": "uart"},
    {"inputs": 6, "hidden": 24, "passes": 2, "lanes": 1},
    {"inputs": 2, "hidden": 3, "hidden_rule": "madaline"},
    {"inputs": 3, "hidden": 4, "hidden_rule": "fixed"},
    {"inputs": 4, "raw_format": "u12/0", "frozen": True},
]
CHECKING = [
    {"inputs": 5, "raw_format": "u12/0", "memory": 1024, "lanes": 1},
    {"inputs": 16, "classes": 4, "hidden": 32, "passes": 8, "lanes": 2},
    {"inputs": 4, "hidden": 8, "hidden_rule": "fixed"},
    {"inputs": 3, "hidden": 8, "recurrent": True, "passes": 4, "lanes": 1},
    {"inputs": 6, "raw_format": "u10/0", "frozen": True},
    {"inputs": 20, "lanes": 4, "memory": 16, "horizon": 100},
]


def trained(inputs: int, classes: int = 2, **options: Any) -> Model:
    """On blobs of codes that any of the raw formats holds."""
    random = np.random.default_rng(inputs)
    y = np.arange(120) % classes
    x = random.normal(500, 40, (classes, inputs))[y] + random.normal(0, 40, (len(y), inputs))
    return train(x.round(), y, epochs=1, details=False, **options).model
