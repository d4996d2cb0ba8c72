"""Learning rules from outside the package train, verify and export through its public names alone."""

import numpy as np
import pyrtl
import pytest
from export.exported import assert_passes, icarus_bench

from hwperceptron import (
    CoreSpec,
    InputError,
    MismatchError,
    Model,
    Rule,
    add_rule,
    export_core,
    train,
    verify,
)

random = np.random.default_rng(0)
X, Y = random.integers(-8, 8, (80, 3)), random.integers(3, size=80)


def timid_circuit(clock, spec, summed):
    """Only a unit that fails to fire steps."""
    targets = [summed.label == label for label in spec.unit_labels]
    return [target & z[-1] for target, z in zip(targets, summed.z, strict=True)], targets


def timid_directions(z, label, margin, d):
    for unit in range(len(z)):
        d[unit] = 1 if label == (1 if len(z) == 1 else unit) and z[unit] < 0 else 0


def stern_circuit(clock, spec, summed):
    """Only a wrong winner steps, downwards."""
    winner = summed.ranking.winner
    taken = [(winner == unit) & (winner != summed.label) for unit in range(spec.units)]
    return taken, [pyrtl.Const(0)] * spec.units


def stern_directions(z, label, margin, d):
    winner = np.argmax(z)
    for unit in range(len(z)):
        d[unit] = -1 if unit == winner and unit != label else 0


add_rule(Rule("timid", "A unit that fails to fire steps up.", timid_circuit, timid_directions))
add_rule(Rule("stern", "A wrong winner steps down.", stern_circuit, stern_directions, ranked=True))
add_rule(Rule("split", "Its halves differ.", stern_circuit, timid_directions, ranked=True))


def test_it_trains_as_it_says():
    w = np.zeros((3, 4))
    for row, label in zip(np.column_stack([X, np.ones(len(X))]), Y, strict=True):
        if (winner := (w @ row).argmax()) != label:
            w[winner] -= row
    weights = train(X, Y, rule="stern", scale="none", shuffle=False, epochs=1).model.weights
    assert np.array_equal(np.column_stack([weights.w[0], weights.bias[0]]), w)


@pytest.mark.parametrize("rule", ["timid", "stern"])
@pytest.mark.parametrize("shape", [{"lanes": 5}, {"lanes": 2, "banks": 2}, {"events": True}, {"bus": "bare"}])
def test_it_verifies(rule, shape):
    report = verify(CoreSpec(5, 3, rule=rule, **shape), exemplars=500)
    assert report.failure is None
    assert report.coverage.hits["consecutive_updates"]


def test_halves_that_differ_are_caught():
    with pytest.raises(MismatchError):
        train(X, Y, rule="split")
    assert verify(CoreSpec(3, 3, rule="split")).mismatches


def test_it_is_saved_and_exported(tmp_path, need):
    need("iverilog")
    train(X, Y, rule="stern", epochs=2).model.save(tmp_path / "model.json")
    model = Model.load(tmp_path)
    export_core(model, tmp_path / "out")
    assert model.spec.rule == "stern"
    assert "A wrong winner steps down." in (tmp_path / "out" / "README.md").read_text()
    assert_passes(icarus_bench(tmp_path / "out", "perceptron"), tmp_path / "out" / "tb")


def test_an_unknown_or_second_rule_of_a_name_is_refused():
    with pytest.raises(InputError, match="no rule 'bold'"):
        train(X, Y, rule="bold")
    with pytest.raises(InputError, match="already a rule"):
        add_rule(Rule("timid", "Another.", stern_circuit, stern_directions))


@pytest.mark.parametrize("rule", ["stern", "split"])
def test_two_jobs_know_the_rule_and_give_the_report_of_one(rule):
    one, two = (verify(CoreSpec(3, 3, 3, rule=rule), exemplars=100, jobs=jobs) for jobs in (1, 2))
    assert one.mismatches == (rule == "split")
    assert [entry[:2] for entry in one.played] == [entry[:2] for entry in two.played]
    assert one.to_json() | {"seconds": 0} == two.to_json() | {"seconds": 0}
