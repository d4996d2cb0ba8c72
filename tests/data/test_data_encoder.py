import copy
import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.preprocessing import StandardScaler

from hwperceptron.data import UNSEEN, Classes, Encoder, Table, read_table
from hwperceptron.errors import InputError

FRAME = pd.DataFrame(
    {"size": [1.0, 3.0, np.nan, 8.0], "colour": ["red", None, "red", "blue"], "on": [True, False, True, True]}
)


def encoded(column, **options):
    table = Table.from_arrays(np.array(column)[:, None])
    return Encoder.fit(table, **options).transform(table)[:, 0].tolist()


def test_standardising_agrees_with_scikit_learn_in_either_memory_order():
    x = np.random.default_rng(0).normal(5, 3, (999, 4))
    tables = [Table.from_arrays(x), Table.from_arrays(np.asfortranarray(x))]
    first, second = (Encoder.fit(table).transform(table) for table in tables)
    np.testing.assert_allclose(first, StandardScaler().fit_transform(x), atol=1e-12)
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("column", "inputs"),
    [
        ([0, 1, 1], [0, 1, 1]),
        ([0.1, 0.1, 0.1], [0, 0, 0]),
        ([0.3, 0.1 + 0.2], [0, 0]),
        ([1e-20, 2e-20], [-1, 1]),
        ([1e9, 1e9 + 1], [-1, 1]),
        ([1e308, -1e308], [1, -1]),
    ],
)
def test_awkward_columns(column, inputs):
    assert encoded(column) == pytest.approx(inputs)


def test_overflow_is_refused_with_its_cause():
    with pytest.raises(InputError, match="column 1 has values too far apart"):
        encoded([1.7e308] * 9 + [-1.7e308])


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[1.0, np.nan]], "NaN"),
        (np.array([[np.inf]], np.float32), "infinity"),
        (scipy.sparse.csr_array([[np.nan]]), "NaN"),
        (pd.DataFrame({"a": [np.inf]}), "infinite"),
        ([[1j]], "Complex"),
        ([1, 2], "Reshape"),
        ([[1], [2, 3]], "differ in length"),
        (np.empty((0, 2)), "at least one row"),
    ],
)
def test_bad_arrays(x, message):
    with pytest.raises(InputError, match=message):
        Encoder.fit(Table.from_arrays(x))


@pytest.mark.parametrize("keep_zeros", [False, True])
def test_only_training_rows_are_fitted(keep_zeros):
    table = Table.from_arrays(FRAME)
    encoder = Encoder.fit(table.take([0, 1, 2]), "none", keep_zeros)
    inputs = encoder.transform(table)
    assert (inputs.toarray() if keep_zeros else inputs).tolist() == [
        [1, 1, 0, 1],
        [3, 0, 1, 0],
        [1, 1, 0, 1],
        [8, 0, 0, 1],
    ]
    assert [encoder.input(at).name for at in range(4)] == ["size", "colour=red", "colour=?", "on"]
    assert encoder.unseen(table) == {"colour": 1}


def test_each_input_is_exactly_its_formula_after_saving():
    encoder = Encoder.fit(Table.from_arrays(FRAME))
    shuffled = Table.from_arrays(FRAME[["on", "colour", "size"]].rename(columns=str.upper).iloc[[3]])
    for restored in (
        Encoder.from_json(json.loads(json.dumps(encoder.to_json()))),
        pickle.loads(pickle.dumps(encoder)),
    ):
        rules = map(restored.input, range(5))
        expected = [
            (value - rule.offset) / rule.scale for value, rule in zip([8, 1, 0, 0, 1], rules, strict=True)
        ]
        assert restored.transform(shuffled).tolist() == [expected]
        assert restored.input(0)[3:] == (4.0, np.std([1, 3, 8]), 3.0)


def test_a_stray_word_stops_training_but_a_known_level_does_not_stop_prediction():
    few = Table.from_arrays(pd.DataFrame({"doors": ["2", "4", "5more"]}))
    with pytest.raises(InputError, match=r"row 3, doors: '5more' .*categories=1"):
        Encoder.fit(few)
    encoder = Encoder.fit(Table.from_arrays(pd.DataFrame({"doors": ["2", "4", "5more"] * 2})))
    assert np.array_equal(encoder.transform(few), np.eye(3))


def test_identifiers_in_a_frame_make_no_inputs():
    table = Table.from_arrays(pd.DataFrame({"who": [f"p{at}" for at in range(30)], "x": range(30)}))
    encoder = Encoder.fit(table, "none")
    assert [encoder.input(at).name for at in range(encoder.inputs)] == ["x"]
    assert encoder.transform(table.take([7])).tolist() == [[7]]
    assert list(table.reading.left_out) == ["who"]


def test_sparse_data_stays_sparse_and_saves_small():
    x = scipy.sparse.coo_array(([1, 7, 1, 0], ([0, 1, 1, 0], [5, 5, 4_000_000, 9])), shape=(2, 2**22))
    table = Table.from_arrays(x)
    saved = json.dumps(Encoder.fit(table).to_json())
    inputs = Encoder.from_json(json.loads(saved)).transform(table)
    assert len(saved) < 400
    assert inputs.indices.tolist() == [5, 5, 4_000_000]
    assert inputs.data == pytest.approx(np.array([1, 7, 1]) / 17**0.5)


def test_keeping_zeros_is_the_same_for_dense_and_sparse_sources():
    chance = np.random.default_rng(0)
    x = chance.normal(size=(200, 6)) * (chance.random((200, 6)) < 0.3)
    tables = [Table.from_arrays(x), Table.from_arrays(scipy.sparse.csc_array(x))]
    dense, sparse = (Encoder.fit(table, keep_zeros=True).transform(table).toarray() for table in tables)
    assert np.array_equal(dense, sparse)
    assert np.array_equal(dense == 0, x == 0)


def test_a_damaged_encoder_gives_only_input_errors():
    table, chance = Table.from_arrays(FRAME), random.Random(0)
    saved, refused = Encoder.fit(table).to_json(), 0
    for _ in range(1000):
        holder = damaged = {"": copy.deepcopy(saved)}
        key = ""
        while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.85:
            holder = holder[key]
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice(
            [None, True, -1, 0, 2, 10**400, 0.5, float("nan"), "x", [], [[]], [1], {}]
        )
        try:
            encoder = Encoder.from_json(damaged[""])
            assert encoder.transform(table).shape == (4, encoder.inputs)
        except InputError:
            refused += 1
    assert refused > 700


@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], [2, 10], [2.0, 4.0], ["no", "yes"], [False, True]])
def test_any_two_labels_are_classes_zero_and_one(labels):
    classes = Classes.fit(Table.from_arrays([[2], [1]], labels[::-1]))
    restored = Classes.from_json(json.loads(json.dumps(classes.to_json())))
    assert restored.indices(labels).tolist() == [0, 1]
    assert repr(restored.decode([0, 1]).tolist()) == repr(labels)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["cat", "cat"], "only one class, 'cat'"),
        ([0.1, 0.5, 0.9], "does not look like classes"),
        (list(range(50)), "50 different values"),
        ([0, np.nan], "NaN"),
        (np.array([1, "a"], object), "mixed kinds"),
    ],
)
def test_labels_that_are_not_classes(labels, message):
    with pytest.raises(InputError, match=message):
        Classes.fit(Table.from_arrays(np.ones((len(labels), 1)), labels))


def test_a_wrong_label_column_is_answered_with_the_right_one():
    with pytest.raises(InputError, match=r"label=5 \(target\)"):
        Classes.fit(read_table("iris", label=1))


def test_unseen_test_labels_count_as_wrong():
    classes = Classes.of(["yes", "2"])
    assert classes.indices(["Yes.", "maybe"]).tolist() == [1, UNSEEN]
    assert classes.indices([2]).tolist() == [0]
    assert "'maybe'" in classes.warnings(["maybe"])[0]


@pytest.mark.parametrize("saved", [None, [1], [2, 1], [1, 1], [1, "a"], [[1], [2]], [0, float("inf")]])
def test_damaged_classes(saved):
    with pytest.raises(InputError):
        Classes.from_json(saved)
