"""`drop`, `include` and `categories` as a Python caller holds them."""

import numpy as np
import pandas as pd
import pytest

from hwperceptron import InputError, analyze, train

UNTRAINED = {"epochs": 0, "details": False}


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    ids = {"id": np.arange(40), "serial no": np.arange(100, 140)}
    measured = {"volts": random.normal(size=40), "amps": random.normal(size=40)}
    return pd.DataFrame(ids | measured | {"gear": np.arange(40) % 3, "y": np.arange(40) % 2})


def test_columns_may_be_named_by_a_pandas_index(frame):
    options = {"drop": frame.columns[1:3], "include": frame.columns[:1], "categories": frame.columns[4:5]}
    for encoder in (
        train(frame, label="y", **options, **UNTRAINED).model.encoder,
        analyze(frame, label="y", **options).encoder,
    ):
        names = [encoder.input(at).name for at in range(encoder.inputs)]
        assert names == ["id", "amps", "gear=0", "gear=1", "gear=2"]


@pytest.mark.parametrize("categories", [np.int64(2), np.array([2, 2])])
def test_columns_may_be_numbered_by_numpy(frame, categories):
    x = frame[["amps", "gear"]].to_numpy()
    assert train(x, frame.y, categories=categories, **UNTRAINED).spec.inputs == 1 + 3


def test_dropping_column_0_of_x_is_refused_as_any_other_is(frame):
    with pytest.raises(InputError, match="give X as it should be"):
        train(pd.DataFrame(frame.to_numpy()), frame.y, drop=0, **UNTRAINED)


@pytest.mark.parametrize("include", ["id", "id,serial no"])
def test_a_resumed_model_cannot_include_what_it_left_out(frame, include):
    model = train(frame, label="y", **UNTRAINED).model
    with pytest.raises(InputError, match="another include"):
        train(frame, label="y", include=include, resume=model, **UNTRAINED)


def test_including_all_says_which_columns_a_resumed_model_still_leaves_out(frame):
    model = train(frame, label="y", **UNTRAINED).model
    (warning,) = train(frame, label="y", include="all", resume=model, **UNTRAINED).warnings
    assert 'include="all" does not add id' in warning
    same = {"label": "y", "include": "all", "drop": "id"} | UNTRAINED
    assert train(frame, resume=train(frame, **same).model, **same).warnings == []
