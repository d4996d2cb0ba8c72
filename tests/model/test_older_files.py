"""Files that users have saved keep opening, and keep their meaning.

Those in version1/, version2/ and version3/ are never written again. A new format gets a folder of its own.
"""

from pathlib import Path

import pytest

from hwperceptron import CoreSpec, Model, train
from hwperceptron.spec.corefile import read_core

FIRST, SECOND, THIRD = (Path(__file__).parent / f"version{number}" for number in (1, 2, 3))
PAIRS = "0,0\n0,1\n1,0\n1,1\n"

PREDICTIONS = {
    "dense": ("colour,size\nred,1.5\ngreen,10\nblue,3\nred,?\n", ["keep", "scrap", "rework", "keep"]),
    "event": ("3:1 900:2\n7:1 70000:1\n", [1, -1]),
    "banked": ("a,station\n0,north\n1,north\n0,south\n1,south\n", ["no", "yes", "yes", "no"]),
    "frozen": (PAIRS, [0, 0, 0, 1]),
    "mean": (PAIRS, [0, 1, 1, 1]),
    "hidden": (PAIRS, [0, 1, 1, 0]),
    "madaline": (PAIRS, [0, 1, 1, 0]),
    "recurrent": ("1,1\n1,0\n0,0\n", [0, 0, 1]),  # 3 + 1 = 4, lowest bit first
}


@pytest.fixture(params=[FIRST, SECOND, THIRD], ids=lambda folder: folder.name)
def saved(request):
    return request.param


@pytest.mark.parametrize("kind", PREDICTIONS)
def test_a_saved_model_predicts_as_it_did(saved, kind, tmp_path):
    rows, labels = PREDICTIONS[kind]
    (tmp_path / "rows").write_text(rows)
    assert Model.load(saved / f"{kind}.json").predict(tmp_path / "rows").tolist() == labels


def test_a_saved_half_adder_adds(saved):
    fire = Model.load(saved / "feed_forward.json").infer([[0, 0], [0, 1], [1, 0], [1, 1]]).fire
    assert fire.tolist() == [[0, 0], [1, 0], [1, 0], [0, 1]]


def test_a_saved_memory_recalls_its_patterns(saved):
    cues = [[1, 1, 1, 1, -1, -1, -1, 1], [1, -1, 1, -1, 1, -1, 1, -1]]
    recalled = Model.load(saved / "symmetric.json").infer(cues).fire
    assert recalled.tolist() == [[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]]


def test_a_saved_model_resumes_where_it_stopped(saved):
    run = train("or", resume=saved / "mean.json", epochs=3)
    assert (run.start.keep, run.spec.margin) == ("mean", 4)
    assert run.start.summed == run.start.epochs > 0
    assert run.stream.updates == 0
    assert run.model.weights == Model.load(saved / "mean.json").weights


def test_a_saved_core_file_gives_its_core():
    assert CoreSpec.from_options(read_core(FIRST / "core.toml")) == CoreSpec(
        inputs=300,
        units=3,
        input_format="u4/2",
        weight_format="s12/4",
        rate=0.25,
        margin=1.5,
        events=True,
        max_events=20,
        banks=2,
        stream_width=32,
    )


@pytest.mark.parametrize(
    ("kind", "rows", "labels"),
    [
        ("learning_hidden", [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]),
        ("alone", [[1000, 600], [3000, 610]], ["cold", "warm"]),
        ("passes", [[0, 0, 0, 1], [0, 1, 0, 0]], ["d", "b"]),
    ],
)
def test_a_model_that_needs_format_2_predicts_as_it_did(kind, rows, labels):
    assert Model.load(SECOND / f"{kind}.json").predict(rows).tolist() == labels


def test_a_saved_memory_of_exemplars_is_there_on_resuming():
    run = train([[1000, 600]], ["cold"], resume=SECOND / "alone.json", online=True)
    assert run.state.memory.seen.tolist() == [7, 6]  # it had seen six of each


def test_a_saved_core_file_gives_its_rule_and_memory():
    assert CoreSpec.from_options(read_core(SECOND / "core.toml")) == CoreSpec(
        5, 3, rule="winner", margin=4, passes=3, memory=64, horizon=200, rehearse=4, halvings=2
    )


def test_files_from_before_there_was_a_choice_of_bus_have_axi():
    assert {Model.load(path).spec.bus for path in SECOND.glob("*.json")} == {"axi"}


def test_a_saved_holdout_of_the_last_rows_holds_for_a_log_that_has_grown(tmp_path):
    model = Model.load(THIRD / "holdout_last.json")
    assert model.predict([[0], [9]]).tolist() == ["low", "high"]
    levels = [7 * row % 10 for row in range(40)]  # it has learnt the first 15, of 20
    rows = "".join(f"{level},{'high' if level > 4 else 'low'}\n" for level in levels)
    (tmp_path / "log.csv").write_text("level,state\n" + rows)
    run = train(tmp_path / "log.csv", resume=model, epochs=1)
    assert run.test_table.rows.tolist() == list(range(30, 40))


def test_saved_files_give_their_bus():
    model = Model.load(THIRD / "wishbone.json")
    assert model.spec.bus == "wishbone"
    assert model.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist() == [0, 1, 1, 0]
    assert CoreSpec.from_options(read_core(THIRD / "core.toml")) == CoreSpec(5, 3, bus="axi-lite")
