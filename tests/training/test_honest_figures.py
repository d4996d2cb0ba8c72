"""A figure describes the core that is exported, on rows that it never learnt."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from hwperceptron import HardwarePerceptron, InputError, Model, from_classifier, from_weights, train
from hwperceptron.cli.main import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert main(line.split()) == status
        out, call.err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out

    return call


def random_frame(rows=120, seed=0):
    """Column `mark` tells the rows apart, and the labels are random."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "mark": random.permutation(10_000)[:rows] / 7 + 10_000 * seed,
            "gap": np.where(random.random(rows) < 0.2, np.nan, random.normal(size=rows)),
            "colour": random.choice(["red", "green", "blue"], rows),
            "y": random.choice(["no", "yes"], rows, p=[0.7, 0.3]),
        }
    )


def marks(table):
    return set(table.values[:, table.names.index("mark")].round(3))


def rare_rows(rows=600):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, 3))
    return x, (x[:, 0] + random.normal(0, 1, rows) > 2.2).astype(int)


@pytest.mark.parametrize("frozen", [False, True])
def test_no_learnt_row_is_tested_however_the_rows_change(tmp_path, frozen):
    frame, path, saved = random_frame(), tmp_path / "d.csv", tmp_path / "model.json"
    frame.to_csv(path, index=False)
    run = train(path, holdout=0.3, epochs=1, frozen=frozen)
    learnt, held = marks(run.table), marks(run.test_table)
    assert (len(learnt), len(held)) == (84, 36)
    for changed in (
        frame.sort_values("colour"),
        frame[["colour", "gap", "mark", "y"]].assign(colour=frame.colour.str.upper()),
        pd.concat([random_frame(40, seed=1), frame]),
        frame.iloc[50:],
        pd.concat([frame, frame]),
    ):
        run.model.save(saved)
        changed.to_csv(path, index=False, float_format="%.15g")
        run = train(path, resume=saved, epochs=1)
        learnt |= marks(run.table)
        assert not learnt & marks(run.test_table)
        assert held & set(changed.mark.round(3)) <= marks(run.test_table)


def test_sparse_and_dense_rows_are_held_out_alike():
    x, y = rare_rows(100)
    x[x < 0.2] = 0
    first = train(x, y, holdout=0.3, epochs=1, events=True)
    again = train(sparse.csr_array(x[::-1]), y[::-1], resume=first.model, epochs=1)
    assert np.array_equal(again.test_table.values.toarray()[::-1], first.test_table.values)


def test_copies_of_a_row_stay_together_and_the_share_is_still_met():
    frame = random_frame()
    copies = pd.concat([frame] * 3 + [frame.iloc[[0]]] * 200)
    copies.insert(0, "ticket", [f"T{number}x" for number in range(len(copies))])
    for seed in range(5):
        run = train(copies.drop(columns="y"), copies.y, holdout=0.25, epochs=0, seed=seed)
        assert not marks(run.table) & marks(run.test_table)
        assert np.bincount(run.scores.test.labels) == pytest.approx(
            copies.y.value_counts().sort_index().to_numpy() / 4, abs=3
        )


def test_a_holdout_does_not_make_the_model_grow():
    small, large = (train(*rare_rows(rows), holdout=0.2, epochs=1).model.text() for rows in (200, 20_000))
    assert len(large) < len(small) + 50


def test_weights_that_learnt_every_row_get_no_holdout_later():
    x, y = rare_rows()
    for model in (
        train(x, y, epochs=1, frozen=True).model,
        train(x, y, resume=train(x, y, epochs=1, holdout=0.2).model, test=(x, y), epochs=1).model,
        from_classifier(LogisticRegression().fit(x, y), x).model,
    ):
        with pytest.raises(InputError, match="has learnt"):
            train(x, y, resume=model, holdout=0.2)
    assert len(train(x, y, resume=from_weights([1, 0, 0]).model, holdout=0.2, epochs=1).test_table) == 120


@pytest.mark.filterwarnings("ignore:the core clipped")
def test_test_rows_that_were_learnt_are_counted_and_scored_apart(command):
    old, new = random_frame(), random_frame(50, seed=1)
    old.to_csv("d.csv", index=False)
    pd.concat([new, old.iloc[:30]]).to_csv("t.csv", index=False)
    report = command("run d.csv --test t.csv --epochs 2 --out m --json")
    assert report["test_repeated"] == 30
    assert report["unlearnt_accuracy"] == np.mean(Model.load("m").predict(new) == new.y)
    assert "nothing new was tested" in command("run d.csv --test d.csv --epochs 2")


def write_events(path, events):
    """The first feature is the class, and the others fill the row."""
    lines = [
        f"{row % 2} {row % 2 + 1}:1 " + " ".join(f"{3 + row + at}:1" for at in range(events - 1)) + " 9000:1"
        for row in range(20)
    ]
    Path(path).write_text("\n".join(lines) + "\n")


def test_an_event_core_is_scored_with_the_buffer_that_it_is_exported_with(command):
    write_events("thin.svm", 8)
    write_events("full.svm", 70)
    report = command("run thin.svm --test full.svm --out grown --json")
    assert (report["test_accuracy"], report["core"]["max_events"] >= 71) == (1, True)
    report = command("run thin.svm --test full.svm --max-events 20 --out small --json")
    assert (report["test_accuracy"], report["test_refused"], report["test_recall"]) == (0, 20, [0, 0])
    assert ", 0.00% as exported" in command("export small --test full.svm --out a")
    assert command("export small --test full.svm --max-events 71 --out b --json")["loss"]["recall"] == [1, 1]
    with pytest.warns(UserWarning, match="max_events=71"):
        assert Model.load("small").predict("full.svm").tolist() == [0, 1] * 10


@pytest.mark.parametrize(
    "classifier",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.1),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.49),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label=0),
        TunedThresholdClassifierCV(LogisticRegression()),
    ],
)
def test_a_classifier_keeps_its_threshold(classifier):
    x, y = rare_rows()
    loaded = from_classifier(classifier.fit(x, y), x, y, input_format="s16/12")
    fresh = np.random.default_rng(2).normal(1, 1, (2000, 3))
    assert np.mean(loaded.model.predict(fresh) == classifier.predict(fresh)) > 0.999
    assert loaded.agreement == np.mean(loaded.model.predict(x) == classifier.predict(x))
    assert loaded.unquantised_accuracy == np.mean(classifier.predict(x) == y)


def test_a_classifier_that_overrules_its_sums_on_one_row_is_refused():
    class Overruled(LogisticRegression):
        def predict(self, X):
            return np.where(X[:, 1] == x[:, 1].max(), 1 - super().predict(X), super().predict(X))

    x, y = rare_rows()
    with pytest.raises(InputError, match="linear sum"):
        from_classifier(Overruled().fit(x, y), x)


def test_recall_and_the_majority_stand_beside_the_accuracy(command):
    x, y = rare_rows()
    pd.DataFrame(x, columns=list("abc")).assign(y=np.where(y, "fault", "good")).to_csv("d.csv", index=False)
    never = "run d.csv --weights 0,0,0 --threshold -1 --epochs 0"
    report = command(f"{never} --holdout 0.5 --json")
    assert (report["classes"], report["train_recall"], report["test_recall"]) == (
        ["fault", "good"],
        [0, 1],
        [0, 1],
    )
    assert report["test_majority"] == report["test_accuracy"] > 0.9
    for text in (
        command(f"{never} --out m"),
        Path("m/report.html").read_text(),
        command("export m --test d.csv --out e"),
    ):
        assert "0.0% for fault, 100.0% for good" in text
        assert f"{1 - y.mean():.1%}" in text.partition("commonest class")[2][:30]
    report = command("run iris --epochs 2 --out iris --json")
    truth = train("iris", epochs=0).table.labels
    expected = recall_score(truth, Model.load("iris").predict("iris"), average=None)
    assert (report["train_recall"], report["test_recall"]) == (pytest.approx(expected), None)


def one_epoch(weights, x, y):
    w = np.append(weights.w, weights.bias)
    for row, label in zip(np.column_stack([x, np.ones(len(x))]), y, strict=True):
        w = w + (label - (w @ row >= 0)) * row
    return w.tolist()


@pytest.mark.parametrize("keep", ["best", "mean", "last"])
def test_keep_last_and_edited_weights_resume_from_the_chips_weights(tmp_path, keep):
    x, y = rare_rows(200)
    x = np.rint(4 * x)
    model = train(x, y, epochs=12, keep=keep, scale="none", shuffle=False).model
    assert (model.state.last == model.weights) == (keep == "last")

    def after_an_epoch(start, **options):
        last = train(x, y, resume=start, epochs=1, **options).state.last
        return np.append(last.w, last.bias).tolist()

    assert after_an_epoch(model, keep="last") == one_epoch(model.weights, x, y)
    parts = json.loads(model.text())
    parts["weights"]["w"][0][0][1] += 50
    (tmp_path / "model.json").write_text(json.dumps(parts))
    edited = Model.load(tmp_path).weights
    for start in (tmp_path, dataclasses.replace(model, weights=edited)):
        assert after_an_epoch(start) == one_epoch(edited, x, y)
        assert train(x, y, resume=start, epochs=0).model.weights == edited


SMALL = "a,b,y\n" + "".join(f"{a},{b},{int(a >= b)}\n" for a in range(4) for b in range(4))


@pytest.mark.parametrize("more", ["", "--frozen"])
def test_values_beyond_a_derived_format_get_the_class_on_paper(command, more):
    Path("d.csv").write_text(SMALL)
    Path("t.csv").write_text("a,b,y\n200,90,1\n90,200,0\n-5,-2,0\n")
    run = f"run d.csv --weights 1,-1 --epochs 0 {more}"
    command(f"{run} --out m")
    report = command("predict m t.csv --json")
    assert (report["labels"], report["clipped"]) == ([1, 0, 0], 6)
    assert "--input-format s9/0" in command.err
    loss = command("export m --test t.csv --out e --json")["loss"]
    assert (loss["accuracy_after"], loss["refused"], loss["clipped"]) == (0, 3, 6)
    report = command(f"{run} --test t.csv --json")
    assert (report["test_accuracy"], report["test_clipped"], report["core"]["input_format"]) == (1, 0, "s9/0")
    assert "and 6 in the test rows" in command(f"{run} --test t.csv --input-format u2/0")


def test_python_tells_of_clipping_too():
    model = from_weights([1, -2], threshold=10).model
    with pytest.warns(UserWarning, match="would clip 1 input"):
        assert model.predict([[200, 90]]).tolist() == [1]
    with pytest.raises(InputError, match=r"row 2 has 1e\+30 for column 2"):
        model.predict([[0, 0], [1, 1e30]])
    with pytest.warns(UserWarning, match="clipped 1 input outside s16/8"):
        chosen = from_weights([1, -2], threshold=10, input_format="s16/8").model
        assert chosen.predict([[200, 90]]).tolist() == [0]
    with pytest.warns(UserWarning, match="clipped 2 inputs"):
        HardwarePerceptron(epochs=1).fit(*rare_rows()).predict([[1e3, -1e3, 0]])


def test_a_network_refuses_values_beyond_its_derived_format():
    model = train([[0, 0], [0, 3], [3, 0], [3, 3]], [0, 1, 1, 0], scale="none", hidden=4, epochs=1).model
    with pytest.raises(InputError, match="row 1 has 200 for column 1"):
        model.predict([[200, 1]])
