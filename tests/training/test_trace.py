"""The trace, against the rule worked by hand and against runs that stop part of the way."""

import csv
import io
import json

import numpy as np
import pytest
from scipy.sparse import csr_array

from hwperceptron import (
    InputError,
    Traffic,
    feed_forward,
    from_weights,
    layer,
    recurrent,
    store,
    symmetric,
    train,
)
from hwperceptron.cli.main import main
from hwperceptron.report import report_html
from hwperceptron.simulation import periodic
from hwperceptron.training import trace as tracing

TABLE = "p,q,r,out\n1,0,1,0\n0,1,1,1\n1,1,0,1\n0,0,1,0\n1,1,1,1\n"
# From zero, with C = 1: y is 1 if w.x >= t, then w += (O - y) x and t -= O - y.
BY_HAND = """epoch,p,q,r,z,y,O,updated,w1,w2,w3,t
1,1,0,1,0,1,0,1,-1,0,-1,1
1,0,1,1,-2,0,1,1,-1,1,0,0
1,1,1,0,0,1,1,0,-1,1,0,0
1,0,0,1,0,1,0,1,-1,1,-1,1
1,1,1,1,-2,0,1,1,0,2,0,0
2,1,0,1,0,1,0,1,-1,2,-1,1
2,0,1,1,0,1,1,0,-1,2,-1,1
2,1,1,0,0,1,1,0,-1,2,-1,1
2,0,0,1,-2,0,0,0,-1,2,-1,1
2,1,1,1,-1,0,1,1,0,3,0,0
3,1,0,1,0,1,0,1,-1,3,-1,1
3,0,1,1,1,1,1,0,-1,3,-1,1
3,1,1,0,1,1,1,0,-1,3,-1,1
3,0,0,1,-2,0,0,0,-1,3,-1,1
3,1,1,1,0,1,1,0,-1,3,-1,1
4,1,0,1,-3,0,0,0,-1,3,-1,1
4,0,1,1,1,1,1,0,-1,3,-1,1
4,1,1,0,1,1,1,0,-1,3,-1,1
4,0,0,1,-2,0,0,0,-1,3,-1,1
4,1,1,1,0,1,1,0,-1,3,-1,1
"""
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.integers(0, 9, (12, 3)), np.arange(12) % 3


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE)

    def call(line, status=0):
        assert main(line.split()) == status
        return "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize("core", ["", "--lanes 1", "--events", "--engine pyrtl", "--gaps 0.5 --stalls 0.5"])
def test_a_truth_table_is_traced_as_by_hand(command, tmp_path, core):
    command(f"run table.csv --no-shuffle --trace trace.csv {core}")
    assert (tmp_path / "trace.csv").read_text() == BY_HAND


def test_the_printed_table_and_the_json_are_the_same_and_leave_the_run_alone(command):
    rows = [line.split(",") for line in BY_HAND.splitlines()]
    printed = command("run table.csv --no-shuffle --trace -").splitlines()
    assert [line.split() for line in printed[: len(rows)]] == rows
    plain, traced = (
        json.loads(command(f"run table.csv --no-shuffle --json {more}")) for more in ("", "--trace -")
    )
    assert traced["trace"] == {name: list(map(int, values)) for name, *values in zip(*rows, strict=True)}
    assert (traced["cycles"], traced["weights"]) == (plain["cycles"], plain["weights"])


def test_a_trace_replaces_only_an_unchanged_trace(command, tmp_path):
    command("run table.csv --epochs 1 --trace trace.csv")
    command("run table.csv --no-shuffle --trace trace.csv")
    (tmp_path / "trace.csv").write_text(BY_HAND + "my notes\n")
    for name, text in (("trace.csv", BY_HAND + "my notes\n"), ("table.csv", TABLE)):
        assert "move it" in command(f"run table.csv --trace {name}", status=2)
        assert (tmp_path / name).read_text() == text
    assert "move it" in command("run table.csv --out out --trace out/model.json", status=2)
    command("predict out table.csv")


def test_several_units_follow_the_rule_from_row_to_row():
    trace = train(X, np.array(["a", "b", "c"])[Y], scale="none", epochs=3, passes=2).trace
    x = np.column_stack([*(trace[name] for name in list(trace)[1:4]), -np.ones(trace.rows)])
    for unit in "abc":
        after = np.column_stack([trace[f"{name}[{unit}]"] for name in ("w1", "w2", "w3", "t")])
        before = np.vstack([np.zeros(4), after[:-1]])
        assert np.array_equal(trace[f"z[{unit}]"], (before * x).sum(axis=1))
        assert np.array_equal(after - before, (trace[f"O[{unit}]"] - trace[f"y[{unit}]"])[:, None] * x)
        assert trace[f"O[{unit}]"].sum() == 12


@pytest.mark.parametrize(
    "options",
    [
        {"memory": 8, "rehearse": 2, "raw_format": "u4/0"},
        {"hidden": 3},
        {"hidden": 2, "recurrent": True},
        {"hidden": 3, "hidden_rule": "fixed"},
        {"hidden": 3, "hidden_rule": "madaline"},
        {"frozen": True, "balance": True},
    ],
    ids=str,
)
def test_each_epoch_of_a_staged_design_ends_with_the_weights_that_the_run_read(options):
    run = train(X, Y % 2, epochs=2, **options)
    trace = run.trace
    assert trace.rows == run.stream.exemplars and trace["updated"].sum() == run.stream.updates > 0
    assert (trace["y"] != trace["O"]).sum() == run.stream.mistakes
    for epoch in run.history:
        last, weights = np.flatnonzero(trace["epoch"] == epoch.number)[-1], epoch.weights
        if options.get("hidden_rule") == "madaline":
            assert (trace["h3.w2"][last], trace["h3.t"][last]) == (weights.w[2, 0, 1], -weights.bias[2, 0])
            continue
        assert (trace["w2"][last], trace["t"][last]) == (weights.w[0, 0, 1], -weights.bias[0, 0])
        if "HIDDEN_WEIGHTS" in weights.arrays:
            assert trace["h2.w3"][last] == weights.arrays["HIDDEN_WEIGHTS"][1, 2]


NETWORKS = [
    {"hidden": 3},
    {"hidden": 3, "recurrent": True},
    {"hidden": 3, "events": True},
    {"hidden": 3, "memory": 8, "rehearse": 2, "raw_format": "u4/0"},
    {"hidden": 3, "hidden_rule": "fixed", "raw_format": "u4/0"},
    {"hidden": 3, "hidden_rule": "madaline"},
]


def columns(table, name):
    return np.column_stack([table[name.format(number)] for number in (1, 2, 3)])


@pytest.mark.parametrize("options", NETWORKS, ids=str)
def test_the_hidden_outputs_that_are_shown_give_the_sums_of_the_circuit(options):
    run = train(X, Y % 2, epochs=3, **options)
    trace, sums, kept = run.trace, run.model.sums(X), run.model.weights
    traced, fired = columns(trace, "h{}.y"), columns(sums, "h{}.fire")
    assert len(trace) == run.tracer.width and len(np.unique(traced, axis=0)) > 1
    assert np.array_equal(traced, columns(trace, "h{}.z") >= 0)
    if options.get("hidden_rule") == "madaline":
        assert np.array_equal(trace["z"], traced.sum(axis=1) - 2)
        assert np.array_equal(sums["z"], fired.sum(axis=1) - 2)
        return
    w, t = columns(trace, "w{}")[:-1], trace["t"][:-1]  # as each exemplar left them for the next
    assert np.array_equal(trace["z"][1:], (w * (2 * traced[1:] - 1)).sum(axis=1) - t)
    assert np.array_equal(sums["z"], (2 * fired - 1) @ kept.w[0, 0] + kept.bias[0, 0])


def test_a_hidden_sum_follows_from_the_weights_of_the_row_before():
    trace = train("xor", hidden=3, epochs=20).trace
    w1, w2, t = (trace[f"h2.{name}"][:-1] for name in ("w1", "w2", "t"))
    assert len(set(t)) > 1
    assert np.array_equal(trace["h2.z"][1:], w1 * trace["a"][1:] + w2 * trace["b"][1:] - t)


def test_sums_show_the_hidden_units_of_every_layer(command, tmp_path):
    counts, between = layer([[1, 1], [1, 1]], threshold=[1, 2]), layer([[1, -1]], threshold=1)
    feed_forward(counts, between, layer([-1], threshold=0)).save("xnor.json")
    (tmp_path / "rows.csv").write_text("0,0\n0,1\n1,1\n")
    assert command("predict xnor.json rows.csv --sums").split() == [
        "label,z,fire,h1.z,h1.fire,h2.z,h2.fire,h3.z,h3.fire",
        *("1,0,1,-1,0,-2,0,-1,0", "0,-1,0,0,1,-1,0,0,1", "1,0,1,1,1,0,1,-1,0"),
    ]
    assert json.loads(command("predict xnor.json rows.csv --sums --json"))["hidden_z"][2] == [1, 0, -1]
    counts = layer([[1, 1, 0, 1, 0]] * 3, threshold=[1, 2, 3])
    adder = recurrent(counts, layer([1, -1, 1], threshold=1))
    assert adder.sums([[1, 1], [1, 0], [0, 0]])["h2.fire"].tolist() == [1, 1, 0]  # the carries of 3 + 1


def test_a_resumed_run_carries_on_the_trace():
    whole, rest = train(X, Y, epochs=3).trace, train(X, Y, epochs=2, resume=train(X, Y, epochs=1).model).trace
    assert all(np.array_equal(whole[name][12:], rest[name]) for name in whole)


def test_sparse_rows_show_only_their_inputs_and_banked_rows_their_bank(command, tmp_path):
    x = csr_array(([1.0, 1.0], ([0, 1], [6, 99_999])), (2, 100_000))
    trace = train(x, [0, 1], shuffle=False, epochs=1).trace
    assert len(trace) == 10 and (trace["w7"].tolist(), trace["w100000"].tolist()) == ([-1, -1], [0, 1])
    (tmp_path / "banks.csv").write_text("who,x,out\nann,1,0\nbob,1,1\nann,0,1\n")
    command("run banks.csv --bank who --no-shuffle --epochs 1 --trace trace.csv")
    assert (tmp_path / "trace.csv").read_text().split() == [
        "epoch,x,bank,z,y,O,updated,w1,t",
        *("1,1,0,0,1,0,1,-1,1", "1,1,1,0,1,1,0,0,0", "1,0,0,-1,0,1,1,-1,0"),
    ]


def test_a_symmetric_network_is_traced_and_gives_its_energy():
    trace = store([[1, -1, 1]], epochs=1).trace
    assert [trace[f"O[unit {unit}]"][0] for unit in (1, 2, 3)] == [1, 0, 1]
    assert trace["w2[unit 1]"][0] == trace["w1[unit 2]"][0] < 0
    memory = symmetric([[0, 2], [2, 0]], threshold=[1, 0])
    assert memory.energy([[1, 1], [1, -1], [-1, -1]]).tolist() == [-1, 3, -3]
    assert memory.energy([False, True]) == 1
    with pytest.raises(InputError, match="a state has 2 values"):
        memory.energy([0, 1])
    with pytest.raises(InputError, match="only a symmetric"):
        from_weights([1, 1]).model.energy([1, 1])


def test_a_trace_that_is_too_long_is_refused_at_once(command, monkeypatch, tmp_path):
    monkeypatch.setattr(tracing, "MAX_ROWS", 30)
    assert "at most --epochs 7" in command("run xor --epochs 1000000000 --trace trace.csv", status=2)
    assert not (tmp_path / "trace.csv").exists()
    with pytest.raises(InputError, match="fewer rows"):
        train("iris", trace=True, progress=pytest.fail)
    assert train("and", epochs=0).trace.rows == 0


def test_a_stream_that_drops_exemplars_has_no_trace():
    run = train(X, Y, epochs=1, lanes=1, traffic=Traffic(arrivals=periodic(1), fifo=1, drop=True))
    with pytest.raises(InputError, match="drops exemplars"):
        _ = run.trace
    assert "Exemplar by exemplar" not in report_html(run)


def test_names_and_labels_stay_text(command, tmp_path):
    labels = ["=1+1", 'a,"b"', "<i>c</i>"]
    with (tmp_path / "odd.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["@x", "updated", "out"], *zip([1, 0, 0], [0, 1, 0], labels, strict=True)]
        )
    command("run odd.csv --trace trace.csv --out out")
    head = next(csv.reader(io.StringIO((tmp_path / "trace.csv").read_text())))
    assert head[:4] == ["epoch", "'@x", "updated (input)", "z[<i>c</i>]"] and len(set(head)) == len(head)
    sums = list(csv.DictReader(io.StringIO(command("predict out/model.json odd.csv --sums"))))
    assert [row["label"] for row in sums] == ["'=1+1", *labels[1:]]
    assert "<i>" not in train(tmp_path / "odd.csv").trace._repr_html_()
    (tmp_path / "tag.csv").write_text("x<u>,out\n0,0\n1,1\n")
    page = report_html(train(tmp_path / "tag.csv"))
    assert "<span>x&lt;u&gt;</span>" in page and "<u>" not in page


def test_sums_show_that_several_units_fire_or_none(command, tmp_path):
    from_weights([[1, 0], [0, 2], [-1, -1]], threshold=[1, 1, 1]).model.save("model.json")
    (tmp_path / "rows.csv").write_text("1,1\n0,0\n")
    assert command("predict model.json rows.csv --sums").split() == [
        "label,z[0],fire[0],z[1],fire[1],z[2],fire[2]",
        *("1,0,1,1,1,-3,0", "0,-1,0,-1,0,-1,0"),
    ]
    assert json.loads(command("predict model.json rows.csv --sums --json"))["z"] == [[0, 1, -3], [-1, -1, -1]]


def test_pandas_takes_the_curve_and_the_trace(need):
    need(module="pandas")
    import pandas as pd

    run = train("xor", epochs=30)
    trace, curve = pd.DataFrame(run.trace), pd.DataFrame(run.curve)
    assert trace.groupby("epoch")["updated"].sum().tolist() == curve["updates"].tolist()
    assert len(repr(run.trace).splitlines()) < 45 and "120 rows" in repr(run.trace)


@pytest.mark.parametrize(
    "options", [{}, {"hidden": 4}, {"hidden": 4, "recurrent": True}, {"raw_format": "u8/0", "memory": 4}]
)
def test_the_curve_has_the_accuracy_of_a_run_that_stops_at_each_epoch(options):
    random = np.random.default_rng(0)
    x, y = random.integers(256, size=(60, 3)), random.integers(2, size=60)
    options = options | {"keep": "last"}
    run = train(x, y, epochs=3, details=False, **options)
    assert run.history[0].accuracy is None
    stopped = [train(x, y, epochs=epochs, **options).scores.train.accuracy for epochs in (1, 2, 3)]
    assert run.curve["accuracy"].tolist() == stopped
