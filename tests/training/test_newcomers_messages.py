"""What a newcomer is told where a first attempt goes astray."""

import dataclasses

import pytest

from hwperceptron import HardwarePerceptron, InputError, explore, export_tiny_tapeout, store, train, write_run

ROWS, LABELS = [[1, -1], [-1, 2], [3, 1], [0, -2], [2, 2]], [0, 1, 1, 0, 1]


def test_a_trace_says_why_it_is_not_the_textbooks():
    scaled, rounded = train(ROWS, LABELS, rate=0.1, epochs=1, trace=True).warnings
    assert 'scale="none"' in scaled
    assert "0.1015625" in rounded
    assert train(ROWS, LABELS, rate=0.5, scale="none", epochs=1, trace=True).warnings == []


def test_traffic_options_are_pointed_to_traffic():
    with pytest.raises(InputError, match=r"fifo is set through Traffic"):
        train(ROWS, LABELS, fifo=8)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"random_state": -1}, "^random_state must be"),
        ({"random_state": 1.5}, "^random_state cannot be"),
        ({"class_weight": True}, "^class_weight cannot be"),
        ({"class_weight": {"on": 2}}, "name 'on', which is no class; use some of 0, 1"),
        ({"class_weight": {1: float("inf")}}, "finite weights above 0"),
    ],
)
def test_the_estimator_names_its_own_parameters(parameters, words):
    with pytest.raises(InputError, match=words):
        HardwarePerceptron(**parameters).fit(ROWS, LABELS)


def test_store_takes_or_refuses_the_options_that_it_sets_itself():
    memory = store([[1, -1]], details=False, keep="last").model
    for option in ({"details": True}, {"keep": "best"}, {"resume": memory}):
        with pytest.raises(InputError, match=min(option)):
            store([[1, -1]], **option)


def test_a_run_in_place_of_its_model_is_pointed_to_it(tmp_path):
    with pytest.raises(InputError, match="a run's model"):
        export_tiny_tapeout(train("and"), tmp_path)


def test_weights_too_narrow_for_the_margin_are_pointed_out():
    narrow, usual = (str(train("breast_cancer", epochs=2, weight_format=form)) for form in ("s8/5", None))
    assert "try a smaller margin" in " ".join(narrow.split())
    assert "try a smaller margin" not in " ".join(usual.split())


def test_a_search_gives_the_accuracy_at_each_weight_width():
    found = explore("and", lanes=2, jobs=1)
    narrowest = min(core.spec.weight_format.bits for core in found.candidates)
    best = max(core.accuracy for core in found.candidates if core.spec.weight_format.bits == narrowest)
    assert f"Best accuracy by weight bits: {best:.1%} at {narrowest}," in str(found)


@pytest.mark.parametrize(("given", "meant"), [("random_state", "seed"), ("epoch", "epochs")])
def test_a_keyword_that_train_spells_otherwise_is_named(given, meant):
    with pytest.raises(InputError, match=rf"no keyword {given}; did you mean {meant}\?"):
        train(ROWS, LABELS, **{given: 1})


def test_an_estimator_and_its_model_are_pointed_to_what_takes_them(tmp_path):
    fitted = HardwarePerceptron(epochs=1).fit(ROWS, LABELS)
    with pytest.raises(InputError, match="an estimator's model_"):
        export_tiny_tapeout(fitted, tmp_path)
    with pytest.raises(InputError, match="give a model to export_core"):
        write_run(fitted.model_, tmp_path)
    with pytest.raises(InputError, match=r"compare predict\(data\)"):
        fitted.model_.score(ROWS, LABELS)


def test_a_stream_of_single_rows_is_told_to_name_its_classes():
    with pytest.raises(InputError, match="give the first call classes="):
        HardwarePerceptron().partial_fit(ROWS[:1], LABELS[:1])


def test_a_search_says_why_it_passes_over_a_smaller_core():
    options = {"input_format": "s4/2", "folds": 2, "epochs": 5, "jobs": 1}
    found = explore("wine", **options)
    best = found.recommended
    assert any(core.luts < best.luts and core.accuracy >= best.accuracy for core in found.front)
    assert "smaller cores score as well" in str(found)
    assert "smaller cores" not in str(dataclasses.replace(found, recommended=found.front[0]))
