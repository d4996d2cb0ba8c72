"""`explore` and the pace of designs with hidden units that learn, a memory or a scaler."""

import shlex

import numpy as np
import pytest

from hwperceptron import CoreSpec, InputError, Model, train
from hwperceptron.area import estimate_area
from hwperceptron.cli.main import main
from hwperceptron.design import Design
from hwperceptron.exploration import explore
from hwperceptron.exploration.cycles import estimate_cycles
from hwperceptron.synthesis import simulate_pace

QUICK = {"folds": 2, "epochs": 2, "jobs": 1}


def test_a_network_is_found_saved_and_trained_again_by_the_options_that_are_shown(tmp_path, capsys):
    command = "explore iris --hidden 4 --input-format s4/2 --hidden-format s9/2 --folds 2 --epochs 2 --jobs 1"
    assert main([*command.split(), "--max-dsps", "2", "--out", str(tmp_path / "found")]) == 0
    options = capsys.readouterr().out.split("the same data, and ")[1].splitlines()[0]
    assert main(["run", "iris", *shlex.split(options), "--out", str(tmp_path / "again")]) == 0
    found, again = (Model.load(tmp_path / name) for name in ("found", "again"))
    assert found.design == again.design and found.weights == again.weights
    assert found.spec.inputs == 4 and estimate_area(found).dsps <= 2
    assert not (tmp_path / "found" / "core.toml").exists()
    assert "To train it again" in (tmp_path / "found" / "exploration.html").read_text(encoding="utf-8")


def test_a_recurrent_network_is_scored_on_stretches_of_its_sequence():
    bits = np.random.default_rng(0).integers(2, size=3000)
    options = {"input_format": "bipolar", "hidden_format": "s12/0", "lanes": 1, "scale": "none"}
    found = explore(
        2 * bits[:, None] - 1, bits ^ np.roll(bits, 1), hidden=16, recurrent=True, **options, **QUICK
    )
    assert found.folds == 2 and found.recommended.accuracy > 0.8  # one row alone tells nothing
    assert len({core.passes for core in found.candidates}) > 3


def test_a_memory_and_a_scaler_count_and_a_balanced_search_scores_recall():
    random = np.random.default_rng(0)
    rare = np.arange(200) % 10 == 0
    codes = np.rint(random.normal(500, 40, (200, 2)) + 60 * rare[:, None])
    core = {
        "raw_format": "u10/0",
        "memory": 8,
        "rehearse": 2,
        "input_format": "s4/1",
        "weight_format": "s8/1",
    }
    found = explore(codes, rare, balance=True, margin=4, **core, **QUICK)
    best = found.recommended
    assert found.model.spec.balance and found.model.state.balance
    assert best.accuracy == pytest.approx(np.mean(best.recall))
    assert best.dsps == 2 * best.lanes and best.cycles > 3 * best.spec.rows
    assert best.luts > 1.5 * estimate_area(best.spec.replace(memory=None, raw_format=None)).luts


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hidden": 4, "frozen": True}, "leave out frozen=True"),
        ({"hidden": 4, "hidden_rule": "fixed"}, "hidden units that learn"),
        ({"window": 4}, "add hidden="),
    ],
)
def test_what_is_not_searched_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        explore("iris", **options)


def test_the_pace_of_a_memory_counts_its_rehearsals():
    design = Design.of(CoreSpec(4, lanes=1, memory=64, rehearse=8))
    (idle, quick), (share, slow) = simulate_pace(design, [0, 0.25]).cycles.items()
    assert idle == 0 and share == pytest.approx(0.25, abs=0.08)
    assert 9 * 5 <= quick < slow  # a header and four rows, nine times
    assert estimate_cycles(design, share, 4) == pytest.approx(slow, rel=0.25)


def test_the_pace_of_a_balanced_memory_is_that_of_a_stream_with_every_class():
    x = np.random.default_rng(0).normal(size=(300, 4))
    run = train(x, x[:, 0] > 0, lanes=4, memory=64, rehearse=8, balance=True, online=True)
    (idle, quick), (share, slow) = simulate_pace(run.model.design, [0, 0.25]).cycles.items()
    assert idle == 0 and share == pytest.approx(0.25, abs=0.1)
    assert [quick, slow] == pytest.approx([run.stream.cycles / 300] * 2, rel=0.1)


def test_the_formula_for_hidden_units_is_near_to_the_simulation():
    design = train("iris", hidden=8, passes=4, epochs=0).model.design
    for share, cycles in simulate_pace(design, [0, 0.5]).cycles.items():
        assert estimate_cycles(design, share, 4) == pytest.approx(cycles, abs=6)
