"""Testing on the last rows of a log, and resuming without ever testing on a row that was learnt."""

import json

import numpy as np
import pytest
from scipy.sparse import csr_array

from hwperceptron import InputError, Model, train
from hwperceptron.cli.main import main

X = np.random.default_rng(0).normal(size=(100, 2)).round(3)
Y = (X[:, 0] > X[:, 1]).astype(int)


@pytest.fixture(scope="module")
def model():
    """It has learnt the first 40 rows."""
    return train(X[:50], Y[:50], holdout_last=0.2, epochs=2).model


def rows_tested(run):
    return run.test_table.rows.tolist() if run.test_table else []


def test_it_equals_a_run_on_two_files():
    run = train(X, Y, holdout_last=0.25, online=True)
    apart = train(X[:75], Y[:75], test=(X[75:], Y[75:]), online=True)
    assert run.model.weights == apart.model.weights
    assert run.model.encoder.to_json() == apart.model.encoder.to_json()
    assert run.scores.test.predicted.tolist() == apart.scores.test.predicted.tolist()


def test_two_runs_of_the_command_write_the_model_of_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = (f"{n},{a},{'ab'[n % 2]},{label}\n" for n, ((a, _), label) in enumerate(zip(X, Y, strict=True)))
    (tmp_path / "log.csv").write_text("id,level,valve,fault\n" + "".join(rows))
    for options in ("--holdout-last 0.1 --epochs 1", "--resume out --epochs 1"):
        assert main(f"run log.csv {options} --out out".split()) == 0
        assert "90 training rows, 10 test rows held out at the end" in capsys.readouterr().out
    assert Model.load("out").text() == train("log.csv", holdout_last=0.1, epochs=2).model.text()


@pytest.mark.parametrize(
    ("rows", "share", "first_tested"),
    [(50, None, 40), (100, None, 80), (100, 0.5, 50), (50, 0.1, 45), (44, None, 40), (40, None, 40)],
)
def test_a_log_may_grow_or_lose_test_rows(model, rows, share, first_tested):
    run = train(X[:rows], Y[:rows], resume=model, holdout_last=share, epochs=1)
    assert rows_tested(run) == list(range(first_tested, rows))
    assert any("no row follows the 40 rows" in warning for warning in run.warnings) == (rows == 40)
    assert run.model.origin.holdout_last.learnt == first_tested


def test_a_category_that_first_comes_in_the_test_rows_is_pointed_out(tmp_path):
    valves = ["ab"[n % 2] for n in range(93)] + ["c"] * 7
    rows = (f"{a},{valve},{label}\n" for (a, _), valve, label in zip(X, valves, Y, strict=True))
    (tmp_path / "log.csv").write_text("level,valve,fault\n" + "".join(rows))
    run = train(tmp_path / "log.csv", holdout_last=0.2, epochs=1)
    assert "categories that training never saw set no input: 7 cells, in valve" in run.warnings


def test_rows_that_a_resumed_run_learnt_are_not_tested_later(model):
    grown = train(X, Y, resume=model, epochs=1).model
    assert rows_tested(train(X[:50], Y[:50], resume=grown, epochs=1)) == []
    with pytest.raises(InputError, match="would test on some of the 80 rows"):
        train(X, Y, resume=grown, holdout_last=0.3)


@pytest.mark.parametrize("order", [np.s_[49::-1], np.s_[5:50], np.s_[50:]])
def test_other_rows_are_all_learnt_and_none_is_tested(model, order):
    run = train(X[order], Y[order], resume=model, epochs=1)
    assert run.test_table is None and run.model.origin.holdout_last is None
    assert "do not begin with the 40 rows" in run.warnings[0]
    with pytest.raises(InputError, match="do not begin with the 40 rows"):
        train(X[order], Y[order], resume=model, holdout_last=0.2)


def test_a_model_that_may_have_learnt_the_last_rows_is_not_tested_on_them(model):
    others = (
        train(X, Y, epochs=1).model,
        train(X, Y, epochs=1, holdout=0.2).model,
        train(X[:50], Y[:50], resume=model, test=(X[50:], Y[50:]), epochs=1).model,
        model.with_weights(model.weights),
    )
    for other in others:
        with pytest.raises(InputError, match="records no holdout"):
            train(X[:50], Y[:50], resume=other, holdout_last=0.2)
    with pytest.raises(InputError, match="records no holdout"):
        train(X[:50], Y[:50], resume=model, holdout=0.2)


@pytest.mark.parametrize("options", [{"hidden": 2, "recurrent": True}, {"frozen": True}, {"events": True}])
def test_any_kind_of_model_keeps_its_split(options):
    x = csr_array(X) if "events" in options else X
    model = train(x, Y, holdout_last=0.2, epochs=1, **options).model
    assert rows_tested(train(x, Y, resume=model, epochs=1)) == list(range(80, 100))


def test_only_such_a_model_has_the_key_in_its_file(model):
    assert json.loads(model.text())["origin"]["holdout"] is None  # which is what an older reader goes by
    assert "holdout_last" not in train("and").model.text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"holdout_last": 20}, "a share of the rows"),
        ({"holdout_last": 0.001}, "none to test on"),
        ({"holdout_last": 0.999}, "none to learn"),
        ({"holdout_last": 0.2, "holdout": 0.2}, "give only one"),
        ({"holdout": 0.2, "hidden": 2, "recurrent": True}, "use holdout_last="),
    ],
)
def test_what_cannot_be_done_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        train(X, Y, **options)


def test_a_class_that_lies_on_one_side_alone_is_pointed_out():
    faults = np.arange(100) < 5
    (warning,) = train(X, faults * 7, holdout_last=0.2, epochs=1).warnings
    assert warning.startswith("no test row has the label 7")
    with pytest.raises(InputError, match="leaves only one class to learn"):
        train(X, faults[::-1] * 7, holdout_last=0.2)


def test_a_random_holdout_of_a_log_is_pointed_out():
    in_runs, sorted_by_class = np.arange(100) // 10 % 2, np.arange(100) // 50
    (warning,) = train(X, in_runs, holdout=0.2, epochs=0).warnings
    assert "use holdout_last=0.2" in warning
    for labels in (Y, sorted_by_class):
        assert train(X, labels, holdout=0.2, epochs=0).warnings == []
