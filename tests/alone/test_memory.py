"""The memory of exemplars, balance, and online runs."""

import itertools
import json

import numpy as np
import pytest
import simpy
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from hwperceptron import (
    CheckedCore,
    CheckedDevice,
    CoreSpec,
    Exemplars,
    HardwarePerceptron,
    InputError,
    Model,
    Traffic,
    pack,
    train,
    verify,
)
from hwperceptron.cli.main import main

random = np.random.default_rng(0)


def numbered(spec, count, labels=0):
    """Exemplars whose only input is their number."""
    return pack(spec, Exemplars.quantise(spec, np.arange(count)[:, None], labels))


def two_clouds(rows, share=0.5, seed=0):
    random = np.random.default_rng(seed)
    y = (random.random(rows) < share).astype(int)
    return random.normal(size=(rows, 4)) + np.outer(y, [1.5, 1, 0, 0]), y


@pytest.mark.parametrize(
    "options",
    [
        {"units": 3, "lanes": 5, "rule": "winner", "memory": 8, "rehearse": 3},
        {"units": 3, "lanes": 2, "banks": 3, "memory": 10, "rehearse": 4, "balance": True, "horizon": 20},
        {"events": True, "max_events": 3, "memory": 3, "rehearse": 2, "stream_width": 8},
    ],
)
def test_it_is_exact_under_any_traffic_and_hits_every_bin(options):
    report = verify(CoreSpec(5, **options), exemplars=600)
    assert report.failure is None
    assert all(report.coverage.to_json()["bins"][name] for name in report.coverage.network.stage_bins)


def test_the_sample_is_uniform_over_the_stream():
    spec = CoreSpec(1, input_format="u16/0", memory=1000, rehearse=0)
    with CheckedCore(spec) as core:
        core.present(numbered(spec, 20_000))
        held = core.memory().exemplars.x[:, 0]
    assert len(set(held)) == 1000
    assert np.abs(np.bincount((held // 4000).astype(int)) - 200).max() < 45  # 3.5 deviations


def test_a_horizon_keeps_recent_exemplars():
    spec = CoreSpec(1, input_format="u16/0", memory=200, rehearse=0, horizon=1000)
    with CheckedCore(spec) as core:
        core.present(numbered(spec, 20_000))
        ages = 20_000 - core.memory().exemplars.x[:, 0]
    assert 750 < ages.mean() < 1250


def test_rehearsals_send_no_result_and_are_not_counted():
    spec = CoreSpec(1, input_format="u8/0", memory=4, rehearse=5)
    with CheckedCore(spec) as core:
        done = core.present(numbered(spec, 10, np.arange(10) % 2))
        counted = core.wait(core.device.host.read("EXEMPLARS", "UPDATES"))
    assert (len(done.results), done.rehearsals) == (10, 50)
    assert counted == [10, done.results.updated.sum()]


def test_a_balanced_memory_rehearses_each_class_equally_often():
    """Every presentation steps, and the inputs count those of each class."""
    spec = CoreSpec(
        2, input_format="u1/0", weight_format="s20/0", margin=1e6, memory=16, rehearse=8, balance=True
    )
    labels = (np.arange(500) % 50 == 0).astype(int)
    with CheckedCore(spec) as core:
        core.present(pack(spec, Exemplars.quantise(spec, np.eye(2)[labels], labels)))
        common, rare = np.abs(core.weights().w[0, 0])
    assert (common - 490, rare - 10) == (499 * 4, 499 * 4 + 8)  # at first there is only the rare one


@pytest.mark.parametrize("events", [False, True])
def test_the_host_reads_loads_and_clears_it(events):
    spec, env = CoreSpec(6, 3, input_format="s4/0", banks=2, events=events, memory=8), simpy.Environment()
    x = random.integers(-8, 8, (5, 6)) * (random.random((5, 6)) < 0.6)
    given = Exemplars.quantise(spec, x, [0, 1, 2, 2, 1], banks=[0, 1, 1, 0, 0])
    with CheckedDevice(env, spec) as device:
        env.run(device.load_memory(given))
        held = env.run(device.read_memory()).exemplars
        assert np.array_equal(held.x.toarray() if events else held.x, x)
        assert (held.labels.tolist(), held.banks.tolist()) == ([0, 1, 2, 2, 1], [0, 1, 1, 0, 0])
        assert not env.run(device.check_state()).any()
        env.run(device.clear_memory())
        assert not len(env.run(device.read_memory()).exemplars)


def test_the_host_is_answered_while_the_sink_takes_nothing():
    spec, env = CoreSpec(1, input_format="u8/0", memory=4), simpy.Environment()
    with CheckedDevice(env, spec, traffic=Traffic(stalls=[True] * 50_000 + [False] * 5000)) as device:
        device.send(numbered(spec, 100))
        env.run(10_000)
        env.run(device.host.read_weights())
        assert env.now < 11_000


def test_one_pass_over_sorted_rows_needs_the_memory():
    (x, y), test = two_clouds(1500), two_clouds(2000, seed=1)
    x, y = x[np.argsort(y)], np.sort(y)
    alone, helped = (train(x, y, test=test, online=True, **more) for more in ({}, {"memory": 512}))
    peer = LogisticRegression().fit(x, y).score(*test)
    assert alone.scores.test.accuracy < peer - 0.05 < peer - 0.03 < helped.scores.test.accuracy


@pytest.mark.parametrize("options", [{}, {"online": True, "memory": 1024}])
def test_balance_finds_a_rare_class(options):
    (x, y), (new, truth) = two_clouds(4000, 0.02), two_clouds(20_000, 0.02, seed=1)
    peer = balanced_accuracy_score(truth, LogisticRegression(class_weight="balanced").fit(x, y).predict(new))
    plain, balanced = (train(x, y, balance=on, details=False, **options).model for on in (False, True))
    with pytest.warns(UserWarning, match="clipped"):
        found = [balanced_accuracy_score(truth, model.predict(new)) for model in (plain, balanced)]
    assert found[0] < 0.7 and found[1] > peer - 0.03


def test_the_estimator_balances_as_train_does():
    x, y = two_clouds(500, 0.1)
    fitted = HardwarePerceptron(class_weight="balanced").fit(x, y)
    assert fitted.model_.weights == train(x, y, balance=True).model.weights != train(x, y).model.weights


@pytest.mark.parametrize("sparse", [False, True])
def test_a_stream_in_two_runs_is_the_stream_in_one(sparse, tmp_path):
    x, y = random.integers(-3, 4, (120, 4)), random.integers(3, size=120)
    x = csr_array(x) if sparse else x
    options = {"online": True, "scale": "none", "memory": 21, "balance": True, "events": sparse, "seed": 4}
    first = train(x[:70], y[:70], **options).model
    first.save(tmp_path / "model.json")
    both, whole = train(x[70:], y[70:], resume=tmp_path, online=True), train(x, y, **options)
    assert both.model.weights == whole.model.weights != train(x, y, **options | {"seed": 5}).model.weights
    assert Model.load(tmp_path).text() == first.text()


def test_a_memory_takes_in_the_rows_of_calls_that_make_no_update():
    x, y = two_clouds(120, 0.5)
    single, together = (
        HardwarePerceptron(memory=16, rehearse=1, shuffle=False).partial_fit(x[:60], y[:60]) for _ in range(2)
    )
    quiet = [single.partial_fit(x[[row]], y[[row]]).converged_ for row in range(60, 120)]
    together.partial_fit(x[60:], y[60:])
    assert (True, True) in itertools.pairwise(quiet)
    assert single.model_.state.memory.seen.sum() == 120
    assert single.model_.weights == together.model_.weights


def test_online_accuracy_predicts_each_row_before_it_is_learnt():
    x, y = random.integers(-3, 4, (400, 3)), random.integers(2, size=400)
    w, right = np.zeros(4), []
    for row, label in zip(np.column_stack([x, np.ones(400)]), y, strict=True):
        right.append((w @ row >= 0) == label)
        w += (not right[-1]) * (2 * label - 1) * row
    run = train(x, y, online=True, scale="none")
    assert run.online_accuracy == np.mean(right)
    assert run.online_curve == pytest.approx(np.mean(np.reshape(right, (40, 10)), axis=1))


def test_the_advice_for_a_drifting_stream_does_what_it_says(tmp_path, capsys):
    x, angle = random.normal(size=(3000, 2)), np.linspace(0, 60, 3000)
    y = x[:, 0] * np.cos(angle) + x[:, 1] * np.sin(angle) > 0
    np.savetxt(tmp_path / "drift.csv", np.column_stack([x, y]), "%.4f", ",")

    def run(*words):
        assert main(["run", str(tmp_path / "drift.csv"), "--online", "--json", *words]) == 0
        return json.loads(capsys.readouterr().out)

    first = run()
    flags, promise = first["explanation"].partition("forget: ")[2].split(" scores ")
    second = run(*flags.split())
    assert second["online_accuracy"] > first["online_accuracy"] + 0.05
    assert promise.startswith(f"{second['online_accuracy']:.1%}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rehearse": 3}, "add memory="),
        ({"online": True, "balance": True}, "add memory="),
        ({"online": True, "epochs": 2}, "one pass"),
        ({"online": True, "keep": "best"}, "last weights"),
        ({"memory": 2, "balance": True}, "memory=3"),
        ({"memory": 8, "horizon": 4}, "horizon"),
        ({"memory": 1 << 17}, "65,536"),
        ({"balance": {7: 1}}, "which is no class"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        train("iris", **options)


@pytest.mark.parametrize(
    "options", [["--memory", "256", "--balance"], ["--margin", "none", "--rule", "rosenblatt"]]
)
def test_a_steady_stream_with_a_rare_class_is_not_said_to_drift(options, tmp_path, capsys):
    random = np.random.default_rng(1)
    fault = random.random(2000) < 0.03
    rows = np.column_stack([random.normal(size=(2000, 2)) + 2.5 * fault[:, None], fault])
    np.savetxt(tmp_path / "pump.csv", rows, "%g", ",")
    assert main(["run", str(tmp_path / "pump.csv"), "--online", *options]) == 0
    summary = capsys.readouterr().out
    assert "online" in summary and "drifts" not in summary
