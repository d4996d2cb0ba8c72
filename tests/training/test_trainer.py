import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.linear_model import Perceptron

from hwperceptron import InputError, Model, train
from hwperceptron.simulation import Traffic
from hwperceptron.training import Interrupted

PLAIN = {"scale": "none", "shuffle": False}


def noisy(rows=300, inputs=4, seed=0):
    """Small whole numbers whose labels no plane separates."""
    random = np.random.default_rng(seed)
    x = random.integers(-8, 8, (rows, inputs)).astype(float)
    return x, (x @ np.arange(1, inputs + 1) + random.normal(0, 12, rows) > 0).astype(int)


def by_hand(x, y, epochs):
    """Rosenblatt's rule in file order: the weights, bias last, after every exemplar."""
    w, trail = np.zeros(x.shape[1] + 1), []
    for _ in range(epochs):
        for row, label in zip(np.column_stack([x, np.ones(len(x))]), y, strict=True):
            w = w + (label - (w @ row >= 0)) * row
            trail.append(w)
    return np.array(trail).reshape(epochs, len(x), -1)


def flat(model):
    return np.append(model.weights.w, model.weights.bias).tolist()


def test_digits_gives_the_weights_of_scikit_learn():
    weights = train("digits", keep="last", margin=0, epochs=5, **PLAIN).model.weights
    peer = Perceptron(shuffle=False, tol=None, max_iter=5).fit(*load_digits(return_X_y=True))
    assert np.array_equal(weights.w[0], peer.coef_)
    assert np.array_equal(weights.bias[0], peer.intercept_)


def test_keep_chooses_the_last_the_earliest_best_or_the_rounded_mean():
    x, y = noisy()
    ends = by_hand(x, y, 9)[:, -1]
    right = [np.mean((x @ w[:-1] + w[-1] >= 0) == y) for w in ends]
    expected = {"last": ends[-1], "best": ends[np.argmax(right)], "mean": np.rint(ends.mean(axis=0))}
    assert len({tuple(w) for w in expected.values()}) == 3
    for keep, weights in expected.items():
        run = train(x, y, epochs=9, keep=keep, **PLAIN)
        assert flat(run.model) == weights.tolist()
        assert [epoch.accuracy for epoch in run.history] == right


def test_counts_and_bits_used_are_those_of_the_training_stream():
    x, y = noisy()
    trail = by_hand(x, y, 3).reshape(-1, 5)
    stream = train(x, y, epochs=3, **PLAIN).stream
    assert stream.exemplars == 900
    assert stream.updates == np.diff(trail, axis=0, prepend=0).any(axis=1).sum()
    assert stream.weight_bits == next(
        b for b in range(2, 17) if -(2 ** (b - 1)) <= trail.min() and trail.max() < 2 ** (b - 1)
    )
    for bits, saturates in ((stream.weight_bits, False), (stream.weight_bits - 1, True)):
        assert (
            bool(train(x, y, epochs=3, weight_format=f"s{bits}/0", **PLAIN).stream.saturations) == saturates
        )


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (2, 4), ("no", "yes")])
def test_the_spelling_of_labels_changes_nothing(labels):
    run = train([[1], [2]], labels)
    assert flat(run.model) == flat(train([[1], [2]], [0, 1]).model)
    assert run.model.predict([[1], [2]]).tolist() == list(labels)


@pytest.mark.parametrize("column", [(1e9, 1e9 + 1), (1e308, -1e308), (1e-20, 2e-20)])
def test_extreme_columns_are_learnt(column):
    assert train(np.array(column)[:, None], [0, 1]).scores.train.accuracy == 1


def test_a_constant_column_gets_no_weight():
    assert train([[0.1, 1], [0.1, 2], [0.1, 3]], [0, 1, 1]).model.weights.w[0, 0, 0] == 0


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([[1], [2]], [7, 7], {}, "only one class, 7"),
        ([[1], [2], [3]], [0.1, 0.5, 0.9], {}, "does not look like classes"),
        ([[1], [np.nan]], [0, 1], {}, "NaN"),
        ([[1], [np.inf]], [0, 1], {}, "infinity"),
        ([[1e308], [-1e308]], [0, 1], {"scale": "none"}, 'scale="auto"'),
        ([[1], [2]], [0, 1], {"scale": "none", "rate": 0.25, "weight_format": "s8/0"}, "s10/2"),
        ([[1], [2]], [0, 1], {"inputs": 3}, "inputs=1"),
        ([[1], [2]], [0, 1], {"keep": "first"}, "best, last, mean"),
        ([[1], [2]], [0, 1], {"epochs": -1}, "epochs"),
        ([[1], [2]], [0, 1], {"holdout": 1}, "holdout"),
        ([[1], [2]], [0, 1], {"holdout": 0.5}, "none to test on"),
        ([[1], [2]], [0, 1], {"lane": 1}, "not a core option"),
    ],
)
def test_bad_input_is_refused_with_the_remedy(x, y, options, message):
    with pytest.raises(InputError, match=message):
        train(x, y, **options)


@pytest.mark.parametrize(
    ("values", "scale", "form"),
    [
        ((0, 1), "auto", "u1/0"),
        ((0, 16), "auto", "s8/5"),
        ((0, 16), "none", "u5/0"),
        ((-1, 1), "none", "bipolar"),
        ((-128, 127), "none", "s8/0"),
        ((-1, 0.375), "none", "s4/3"),
        ((0, 255 / 256), "none", "u8/8"),
        ((0.1, 7.9), "none", "u16/13"),
        ((0, 10**6), "none", "u20/0"),
    ],
)
def test_the_input_format_follows_the_data(values, scale, form):
    assert (
        str(train(np.array(values)[:, None], [0, 1], scale=scale, epochs=0).model.spec.input_format) == form
    )


def test_a_derived_weight_format_grows_and_a_given_one_saturates():
    x, y, options = np.tile([[127], [-127]], (200, 1)), [1, 0] * 200, {"margin": 1e9, "epochs": 2, **PLAIN}
    run = train(x, y, keep="last", **options)
    assert (run.stream.saturations, run.stream.exemplars, flat(run.model)) == (0, 800, [127 * 800, 0])
    assert train(x, y, weight_format="s16/0", **options).stream.saturations
    first = train(x[:2], y[:2], keep="last", **options).model
    assert flat(train(x, y, resume=first, epochs=2).model) == [127 * 804, 0]


def test_the_automatic_margin_follows_the_rate_and_the_mean_squared_length():
    run = train([[3, 4], [0, 1]], [0, 1], scale="none", margin="auto", rate=2, epochs=0)
    assert run.spec.margin == 8 * 2 * (1 + (25 + 1) / 2)


@pytest.mark.parametrize("keep", ["best", "last", "mean"])
@pytest.mark.parametrize("data", ["breast_cancer", "or"])
def test_two_runs_equal_one_of_twice_the_epochs(tmp_path, data, keep):
    options = {"keep": keep, "seed": 3} | ({"margin": "auto", "holdout": 0.2} if data != "or" else {})
    train(data, epochs=8, **options).model.save(tmp_path / "model.json")
    resumed = train(data, epochs=8, resume=tmp_path / "model.json")
    assert resumed.model.text() == train(data, epochs=16, **options).model.text()


def test_resuming_never_tests_on_rows_that_were_learnt():
    model = train("breast_cancer", epochs=1, holdout=0.2).model
    for change in ({"seed": 1}, {"holdout": 0.5}):
        with pytest.raises(InputError, match="has learnt"):
            train("breast_cancer", resume=model, **change)


def test_held_out_rows_are_stratified_and_nothing_is_fitted_on_them():
    x, y = np.arange(100.0)[:, None] ** 2, np.arange(100) < 30
    run = train(x, y, holdout=0.2, epochs=1, margin="auto")
    assert np.bincount(run.scores.test.labels).tolist() == [14, 6]
    assert sorted([*run.table.values[:, 0], *run.test_table.values[:, 0]]) == x[:, 0].tolist()
    alone = train(run.table.values, run.table.labels, epochs=1, margin="auto").model
    assert (alone.spec, flat(alone)) == (run.model.spec, flat(run.model))
    assert run.model.encoder.offset[0] == pytest.approx(run.table.values.mean())


def test_quantisation_loss_is_the_gap_to_the_unrounded_run():
    run = train([[0.1], [0.2]], [0, 1], scale="none", input_format="s8/0", epochs=200)
    assert (run.scores.train.accuracy, run.unquantised.train.accuracy) == (0.5, 1)
    assert run.scores.train.confusion(2).sum(axis=1).tolist() == [1, 1]


def test_ctrl_c_keeps_the_finished_epochs():
    def stop(epoch, _):
        if epoch.number == 3:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        train(*noisy(), progress=stop)
    assert caught.value.run.model.text() == train(*noisy(), epochs=3).model.text()


def test_an_event_core_learns_what_a_dense_one_does():
    x, y = noisy()
    x[x < 2] = 0
    dense, events = (train(x, y, epochs=3, scale="none", events=mode).model for mode in (False, True))
    assert events.spec.events
    assert flat(events) == flat(dense)


def test_wide_sparse_data_takes_an_event_core_and_a_small_file(tmp_path):
    x = sparse.csr_array((np.ones(6), [5, 70_000, 9, 70_000, 5, 99_999], [0, 2, 4, 6, 6]), (4, 100_000))
    model = train(x, [1, 0, 1, 0]).model
    assert (model.spec.events, str(model.spec.input_format)) == (True, "u1/0")
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 2000
    fuller = sparse.csr_array((np.ones(100), np.arange(100, 200), [0, 100]), (1, 100_000))
    assert Model.load(tmp_path).predict(sparse.vstack([x, fuller])).tolist() == [1, 0, 1, 0, 0]


@pytest.mark.parametrize("names", [("north", "south"), ("3", "12")])
def test_each_bank_learns_its_own_rows(tmp_path, names):
    rows = [
        f"{a},{name},{b},{int(gate([a, b]))}\n"
        for name, gate in zip(names, (all, any), strict=True)
        for a in (0, 1)
        for b in (0, 1)
    ]
    (tmp_path / "d.csv").write_text("a,site,b,y\n" + "".join(rows))
    train(tmp_path / "d.csv", bank="site", shuffle=False).model.save(tmp_path / "model.json")
    model = Model.load(tmp_path)
    for bank, gate in enumerate(("and", "or")):
        assert model.weights.w[bank].tolist() == train(gate, shuffle=False).model.weights.w[0].tolist()
    assert model.predict(tmp_path / "d.csv").tolist() == [0, 0, 0, 1, 0, 1, 1, 1]
    (tmp_path / "e.csv").write_text("site,b,a\n7,1,1\n")
    with pytest.raises(InputError, match="row 1 names a bank"):
        model.predict(tmp_path / "e.csv")


def test_a_frozen_core_gets_its_weights_from_a_learning_one():
    x, y = noisy()
    learnt = np.array(flat(train(x, y, epochs=3, **PLAIN).model))
    model = train(x, y, epochs=3, frozen=True, weight_format="s4/0", **PLAIN).model
    assert model.spec.frozen
    assert flat(model) == np.rint(learnt * 7 / np.abs(learnt).max()).tolist()
    assert np.array_equal(model.predict(x), x @ flat(model)[:-1] + flat(model)[-1] >= 0)
    assert flat(train(x, y, resume=model, epochs=0).model) == flat(model)


def test_traffic_costs_cycles_and_changes_no_weight():
    calm, stalled = (train(*noisy(), epochs=3, traffic=traffic) for traffic in (None, Traffic(stalls=0.8)))
    assert stalled.model.text() == calm.model.text()
    assert stalled.stream.cycles > calm.stream.cycles
    assert stalled.stream.statistics.answered == 900  # the passes that score each epoch are not counted


def test_a_data_frame_that_holds_its_labels_is_read_as_its_file_is(tmp_path):
    x, y = noisy()
    frame = pd.DataFrame(x, columns=list("abcd")).assign(site=np.where(x[:, 0] > 2, "north", None))
    frame.insert(1, "state", np.where(y, "worn", "sound"))
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    ours, theirs = (train(data, label="state", drop="d", test=data, epochs=3) for data in (frame, path))
    assert ours.model.weights == theirs.model.weights
    assert ours.scores.test.accuracy == theirs.scores.test.accuracy > 0.6
    assert ours.model.predict(frame).tolist() == ours.model.predict(path).tolist()
    resumed = (train(data, label="state", resume=ours.model, epochs=2).model for data in (frame, path))
    assert next(resumed).state.last == next(resumed).state.last != ours.state.last
    with pytest.raises(InputError, match=r"label='status'"):
        train(frame, label="status")


def test_a_number_names_a_column_of_a_data_frame_whose_names_are_numbers():
    x, y = noisy()
    frame = pd.DataFrame(np.column_stack([x, y]))
    first = train(frame, label=4, drop=[0], epochs=2).model
    assert first.weights == train(x[:, 1:], y, epochs=2).model.weights
    assert train(frame, label=4, resume=first, epochs=1).state.epochs == 3
    with pytest.raises(InputError, match="no column 5"):
        train(frame, label=5)


@pytest.mark.parametrize("weight", ["2", None, 0, float("nan")])
def test_a_class_weight_must_be_a_number_above_zero(weight):
    with pytest.raises(InputError, match="weights above 0"):
        train("and", balance={1: weight})
