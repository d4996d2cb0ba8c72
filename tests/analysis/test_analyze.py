import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from hwperceptron import CoreSpec, InputError, train
from hwperceptron.analysis import Contradiction, analyze, analyze_inputs, explain
from hwperceptron.cli.main import main
from hwperceptron.summaries import analysis as summary

SQUARE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
GATE = CoreSpec(2, input_format="u1/0")


def command(capsys, *words):
    assert main(["analyze", *map(str, words)]) == 0
    out = capsys.readouterr().out
    return json.loads(out) if "--json" in words else out


def test_only_setosa_is_separable():
    analysis = analyze("iris")
    assert [unit.before.separable for unit in analysis.units] == [True, False, False]
    assert (analysis.separable, analysis.by_winner, analysis.update_bound) == (False, False, None)


def test_the_default_format_costs_breast_cancer_its_separability(capsys):
    found = command(capsys, "breast_cancer", "--json")
    assert (found["separable"], found["separable_quantised"]) == (True, False)
    finer = found["separating_input_format"]
    assert f"--input-format {finer}" in command(capsys, "breast_cancer")
    assert command(capsys, "breast_cancer", "--input-format", finer, "--json")["separable_quantised"] is True


def test_a_middle_class_can_still_win():
    analysis = analyze([[0], [1], [2], [3], [4], [5]], list("aabbcc"))
    assert [unit.before.separable for unit in analysis.units] == [True, False, True]
    assert analysis.by_winner is True


def test_xor_is_refuted_in_words(capsys):
    text = command(capsys, "xor")
    assert "row 1: (0, 0) must not fire, so 0 < t" in text
    assert "Adding row 2 and row 3: w1 + w2 >= 2*t." in text
    assert "Adding row 1 and row 4: w1 + w2 < 2*t." in text
    assert "--hidden H" in text


@pytest.mark.parametrize(
    ("gate", "weights", "threshold"), [("and", (1, 1), 2), ("or", (1, 1), 1), ("not", (-1,), 0)]
)
def test_gates_get_the_textbook_weights(gate, weights, threshold):
    table = analyze(gate).truth_table
    assert (table.weights, table.threshold) == (weights, threshold)


def test_a_table_with_other_whole_numbers():
    lines = list(analyze([[-1], [0], [2]], [1, 0, 1]).truth_table.lines())
    assert lines[1].endswith("-w1 >= t") and lines[3].endswith("2*w1 >= t")
    assert lines[4:6] == [
        "Adding row 1 taken 2 times and row 3: 0 >= 3*t.",
        "From row 2 taken 3 times: 0 < 3*t.",
    ]


def test_the_json_certificate_holds_for_the_text_of_the_file(tmp_path, capsys):
    rng = np.random.default_rng(0)
    rows = [[f"{value:.2f}" for value in rng.normal(50, 9, 3)] + [rng.choice(["a", "b"])] for _ in range(40)]
    (tmp_path / "d.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    proof = command(capsys, tmp_path / "d.csv", "--json")["units"][0]["before"]["contradiction"]
    totals = {"a": 0, "b": 0}
    for number, times in zip(proof["rows"], proof["multipliers"], strict=True):
        *cells, label = rows[number - 1]
        totals[label] += int(times) * np.array([*map(Fraction, cells), 1])
    assert totals["a"].all() and (totals["a"] == totals["b"]).all()


def test_multipliers_of_any_length_reach_json():
    proof = Contradiction((0, 1), (10**5000, 1), (True, False))
    assert summary._contradiction(proof)["multipliers"][0] == "1" + "0" * 5000


def test_sparse_and_dense_rows_get_the_same_answers():
    rng = np.random.default_rng(1)
    x = rng.integers(1, 4, (80, 12)) * (rng.random((80, 12)) < 0.3)
    y = x @ rng.normal(size=12) > 0
    dense, events = analyze(x, y, scale="none"), analyze(sparse.csr_array(x), y, scale="none", events=True)
    assert sparse.issparse(events.x) and events.update_bound == dense.update_bound > 0
    plane = summary.to_json(events)["units"][0]["before"]["plane"]
    assert ((x[:, np.array(plane["inputs"]) - 1] @ plane["weights"] + plane["bias"] > 0) == y).all()


@pytest.mark.parametrize(
    ("labels", "spec", "message"),
    [
        ([0, 1, 2, 0], GATE, "from 0 to 1"),
        ([0, 1], GATE, "one for each"),
        ([0, 1, 1, 0], CoreSpec(3), "3 inputs"),
        ([0, 1, 1, 0], CoreSpec(2, frozen=True), "does not learn"),
    ],
)
def test_inputs_that_do_not_fit_the_core_are_refused(labels, spec, message):
    with pytest.raises(InputError, match=message):
        analyze_inputs(SQUARE, labels, spec)


@pytest.mark.parametrize(
    ("x", "labels", "spec", "saturations", "parts"),
    [
        (SQUARE, [0, 1, 1, 0], GATE, 0, ["4 rows contradict", "help. Use --hidden H"]),
        (np.tile(SQUARE, (9, 1)), [0, 1, 1, 0] * 9, GATE, 0, ["--hidden H", "--rule winner --margin auto"]),
        (SQUARE, [0, 0, 0, 1], GATE, 0, ["51 updates", "--epochs"]),
        (
            sparse.csr_array(SQUARE),
            [0, 0, 0, 1],
            GATE.replace(weight_format="s2/0"),
            3,
            ["--weight-format s5/0"],
        ),
        (SQUARE[[0, 1, 1]], [0, 0, 1], GATE, 0, ["same inputs and different labels"]),
        (np.array([[-1], [0.001], [0.012]]), [0, 0, 1], CoreSpec(1), 0, ["s8/5", "--input-format s7/6"]),
    ],
)
def test_explain_blames_the_right_thing(x, labels, spec, saturations, parts):
    why = explain(x, labels, spec, saturations)
    assert all(part in why for part in parts), why


def test_an_analysis_prints_as_its_summary():
    assert "Adding row 2 and row 3" in str(analyze("xor"))
    assert "Linearly separable: yes" in str(analyze_inputs(SQUARE, [0, 0, 0, 1], GATE))


def test_explain_does_not_look_at_large_data():
    class Unreadable:
        shape = (60_000, 784)

    assert explain(Unreadable(), None, CoreSpec(784, 10)) is None


def test_explain_does_not_load_scipy():
    code = (
        "import sys, numpy, hwperceptron.analysis as a, hwperceptron as h;"
        "assert a.explain(numpy.array([[0], [1], [2]]), [0, 1, 0], h.CoreSpec(1));"
        "sys.exit('scipy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_classes_that_only_the_largest_sum_tells_apart_are_not_called_hopeless():
    x, y = [[-2], [0], [2]], [0, 1, 2]  # no threshold cuts the middle class off
    options = {"scale": "none", "rule": "winner"}
    assert train(x, y, **options, details=False).state.converged
    advice = " ".join(summary.advice(analyze(x, y, **options)))
    assert "Training cannot converge" not in advice
    assert "The rule rosenblatt cannot converge" in advice and "the rule winner can learn them" in advice


@pytest.mark.parametrize("scale", ["auto", "none"])
def test_the_advice_says_whether_run_is_steady_by_default(scale):
    x, y = np.arange(40)[:, None] * 0.5, np.arange(40) % 3 == 0
    run = train(x, y, scale=scale, epochs=0, details=False)
    steady = (run.spec.rule, bool(run.spec.margin), run.state.keep) == ("winner", True, "last")
    advice = " ".join(summary.advice(analyze(x, y, scale=scale)))
    assert steady == (scale == "auto") == ("run already has" in advice) != ("Use --rule winner" in advice)


@pytest.mark.parametrize(
    ("data", "options", "differs"),
    [
        ("wine", {}, True),
        ("wine", {"rule": "rosenblatt"}, True),
        ("wine", {"rule": "winner", "margin": None}, True),
        ("wine", {"rule": "rosenblatt", "margin": "none"}, False),
        ("wine", {"margin": 2}, False),
        ("and", {}, False),
    ],
)
def test_the_bounds_name_their_rule_where_run_has_another(data, options, differs):
    run = train(data, **options, epochs=0, details=False)
    analysis = analyze(data, **options)
    assert (run.spec.rule != "rosenblatt" or run.spec.margin != analysis.spec.margin) == differs
    assert ("are for --rule rosenblatt --margin none" in " ".join(summary.advice(analysis))) == differs
