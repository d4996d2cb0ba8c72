"""How a new model learns, where the user has not said."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from hwperceptron.model import Model, Rows, formats
from hwperceptron.spec import CoreSpec

MARGIN_LENGTHS = 8  # the margin `auto` is what so many steps add to a usual exemplar's sum
TRUTH_TABLE_ROWS = 256


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are `None`, which are to be derived.

    A margin of `None` is given: it is no margin.
    """
    return {name: value for name, value in options.items() if value is not None or name == "margin"}


def is_textbook(model: Model, rows: Rows, options: Mapping[str, Any], hand_set: bool) -> bool:
    """Whether the run is one that a student would follow by hand, or one that names only a margin."""
    assert model.state is not None
    truth_table = len(rows.banks) <= TRUTH_TABLE_ROWS and formats.holds(formats.BIT, rows.values)
    only_a_margin = options.get("margin") not in (None, "auto") and options.get("rule") is None
    return model.state.scale == "none" or hand_set or truth_table or only_a_margin


def with_defaults(model: Model, rows: Rows, options: Mapping[str, Any]) -> Model:
    """With the rule `winner`, the margin `auto` and the last weights, but for what `options` say."""
    assert model.state is not None
    margin = model.spec.margin if "margin" in options else auto_margin(model.spec, rows)
    spec = model.spec.replace(rule=options.get("rule") or "winner", margin=margin)
    return dataclasses.replace(model, spec=spec, state=model.state.replace(keep="last"))


def auto_margin(spec: CoreSpec, rows: Rows) -> float:
    return on_grid(spec, MARGIN_LENGTHS * spec.rate * mean_squared_length(spec, rows))


def mean_squared_length(spec: CoreSpec, rows: Rows) -> float:
    """Of the quantised inputs, with the bias's input of 1."""
    codes = spec.input_format.quantise(rows.values).codes.reshape(-1)
    squares = float(np.einsum("i,i", codes, codes, dtype=np.float64)) * spec.input_format.step**2
    return 1 + squares / len(rows.banks)


def on_grid(spec: CoreSpec, z: float) -> float:
    return round(z / spec.z_step) * spec.z_step
