import copy
import json
import random

import pytest

from hwperceptron import InputError, Model, train


@pytest.fixture(scope="module", params=[{"keep": "mean"}, {"events": True}])
def model(request):
    return train("iris", epochs=4, **request.param).model


def test_a_model_comes_back_exactly(model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert (loaded.spec, loaded.weights, loaded.state) == (model.spec, model.weights, model.state)
    assert loaded.infer("iris") == model.infer("iris")


def test_another_core_gives_the_same_results_and_a_narrow_one_is_refused(model):
    assert model.freeze().infer("iris") == model.infer("iris")
    with pytest.raises(InputError, match="cannot hold"):
        model.with_core(weight_format="s6/5")


def test_cut_foreign_and_newer_files_are_told_apart(model, tmp_path):
    path, text = tmp_path / "model.json", model.text()
    for content, message in [
        (text[:300], "cut short"),
        ("", "not a model"),
        ("[" * 100_000, "not a model"),
        ('{"weights": []}', "not a model"),
        (text.replace('"version": 3', '"version": 4'), "newer"),
        (text.replace('"inputs": 4', '"inputs": 5'), "damaged"),
        (text.replace('"bias": [[', '"bias": [[0.1, '), "damaged"),
    ]:
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            Model.load(path)


def test_any_damage_gives_a_clear_error_or_a_whole_model(model, tmp_path):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, key
            yield from places(node[key])

    junk = [None, -1, 0.3, 10**30, float("nan"), "x", "weights", [], [[]], {}, True, [1, 2]]
    choose, whole, path, refused = random.Random(0).choice, json.loads(model.text()), tmp_path / "m.json", 0
    for _ in range(600):
        parts = copy.deepcopy(whole)
        node, key = choose(list(places(parts)))
        node[key] = choose(junk)
        path.unlink(missing_ok=True)  # overwriting would wait for the disk
        path.write_text(json.dumps(parts))
        try:
            assert Model.load(path).text()
        except InputError as error:
            assert "m.json" in str(error)
            refused += 1
    assert refused > 400


def test_a_model_given_more_banks_can_be_saved_loaded_and_resumed(model, tmp_path):
    model.with_core(banks=3).save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert (loaded.weights.w == model.weights.w.repeat(3, axis=0)).all()
    resumed, plain = (train("iris", resume=each, epochs=1).model for each in (loaded, model))
    assert (resumed.weights.w[0] == plain.weights.w[0]).all()


def test_a_frozen_model_stays_so_unless_told_otherwise():
    frozen = train("and", frozen=True).model
    assert train("and", resume=frozen).model.spec.frozen
    assert not train("and", resume=frozen, frozen=False).model.spec.frozen


def test_rows_in_blocks_give_the_same_results(model, monkeypatch):
    whole = model.infer("iris")
    monkeypatch.setattr("hwperceptron.model.trained.BLOCK", 50)
    assert model.infer("iris") == whole
