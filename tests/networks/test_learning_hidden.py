"""Hidden units that learn, against the rule's definition in plain NumPy."""

import numpy as np
import pytest
from export.exported import assert_passes, icarus_bench
from scipy.sparse import csr_array

from hwperceptron import CoreSpec, Design, HardwarePerceptron, InputError, Model, train, verify, write_run
from hwperceptron.design import LearningHidden

random = np.random.default_rng(0)
X, Y = random.integers(-3, 4, (200, 5)), random.integers(4, size=200)


def by_hand(model, x, y, recurrent=False):
    """The weights after one pass, and how many steps the hidden units took."""
    arrays, margin = model.weights.arrays, model.spec.margin
    w = np.column_stack([arrays["HIDDEN_WEIGHTS"], arrays["HIDDEN_BIASES"]])
    v = np.column_stack([model.weights.w[0], model.weights.bias[0]])
    fired, steps = np.zeros(len(w) * recurrent), 0
    for row, label in zip(x, y, strict=True):
        inputs = np.concatenate([row, fired, [1]])
        z = w @ inputs
        h, d = np.append(np.where(z >= 0, 1, -1), 1), np.zeros(len(v))
        sums, fired = v @ h, (z >= 0)[: len(fired)]
        if len(v) == 1:
            d[0] = (2 * label - 1) * ((sums[0] >= 0) != label or abs(sums[0]) <= margin)
        elif (
            sums[label] - sums[rival := np.where(np.arange(len(v)) == label, -np.inf, sums).argmax()]
            <= margin
        ):
            d[label], d[rival] = 1, -1
        e = (d @ v)[:-1]
        moving = (abs(z) <= arrays["HIDDEN_WINDOW"]) & (abs(e) > arrays["HIDDEN_DEAD_ZONE"])
        w, v = w + np.outer(np.sign(e) * moving, inputs), np.clip(v + np.outer(d, h), -128, 127)
        steps += moving.sum()
    return w, v, steps


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{}, {"passes": 3, "lanes": 2}, {"events": True}, {"recurrent": True}])
def test_every_layer_follows_the_rule(classes, options):
    x, y = csr_array(X) if "events" in options else X, Y % classes
    first, learnt = (
        train(x, y, hidden=7, scale="none", shuffle=False, epochs=n, **options).model for n in (0, 1)
    )
    w, v, steps = by_hand(first, X, y, "recurrent" in options)
    arrays = learnt.weights.arrays
    assert steps > 20
    assert np.array_equal(np.column_stack([arrays["HIDDEN_WEIGHTS"], arrays["HIDDEN_BIASES"]]), w)
    assert np.array_equal(np.column_stack([learnt.weights.w[0], learnt.weights.bias[0]]), v)


def last(units, lanes, **more):
    return CoreSpec(4, units, lanes, "bipolar", "s4/0", rule="winner", **more)


DESIGNS = {
    "folded": (CoreSpec(3, 3, 1, "s4/1", "s6/1"), last(3, 3), False),
    "in registers": (CoreSpec(3, 4, 3, "u1/0", "s6/0"), last(1, 4, margin=3), False),
    "behind a memory": (
        CoreSpec(3, 2, 3, "s4/1", "s6/1"),
        last(3, 4, memory=4, rehearse=2, raw_format="u8/0"),
        False,
    ),
    "events": (
        CoreSpec(30, 2, 1, "u1/0", "s6/0", events=True, max_events=6),
        last(3, 2, stream_width=8),
        False,
    ),
    "no row to spare for the biases": (CoreSpec(4, 2, 1, "s4/1", "s6/1"), last(3, 1), False),
    "recurrent": (CoreSpec(7, 2, 2, "bipolar", "s6/0"), last(3, 2), True),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_it_is_exact_under_any_traffic_and_hits_every_bin(name):
    own, spec, recurrent = DESIGNS[name]
    report = verify(Design.of(spec, None, (LearningHidden(own, recurrent),)), exemplars=300)
    assert report.failure is None
    assert all(report.coverage.to_json()["bins"][name] for name in report.coverage.network.stage_bins)


def test_the_next_exemplar_is_summed_while_the_last_layer_decides():
    x = np.random.default_rng(1).normal(size=(400, 20))
    model = train(x[:50], Y[:50], hidden=8, passes=4, lanes=1, epochs=0).model
    run = train(x, np.zeros(400, int), resume=model, epochs=2, margin=0).stream
    passes = 4 * (1 + 20)
    assert 0 < run.updates < 100
    assert run.cycles < passes * (run.exemplars + 2 * run.updates + 2)


def test_frozen_hidden_weights_are_in_a_rom_alone():
    model = train(X, Y, hidden=6, passes=2, lanes=1, epochs=1).model
    learning, frozen = (set(each.design.netlist().memblock_by_name) for each in (model, model.freeze()))
    assert {"hidden_weight_ram", "hidden_weight_rom"} <= learning and "hidden_bias_ram" not in learning
    assert {name for name in frozen if "weight" in name} == {"hidden_weight_rom"}


def test_it_learns_what_no_plane_separates():
    x = random.normal(size=(3000, 2))
    y = np.hypot(*x.T) > 1.18
    assert HardwarePerceptron(hidden=32).fit(x[:2000], y[:2000]).score(x[2000:].clip(-3, 3), y[2000:]) > 0.94


def test_a_recurrent_network_learns_to_remember():
    bits = random.integers(2, size=4000)
    x, y = (2 * bits - 1)[:, None], np.roll(bits, 1) ^ bits
    options = {"hidden": 16, "scale": "none", "epochs": 3, "test": (x[3000:], y[3000:]), "details": False}
    assert train(x[:3000], y[:3000], recurrent=True, **options).scores.test.accuracy > 0.95
    assert train(x[:3000], y[:3000], **options).scores.test.accuracy < 0.6


def test_resuming_carries_on_in_every_layer(tmp_path):
    train(X, Y, hidden=6, epochs=2).model.save(tmp_path / "model.json")
    assert train(X, Y, resume=tmp_path, epochs=2).model.text() == train(X, Y, hidden=6, epochs=4).model.text()
    assert train(X, Y, resume=tmp_path, epochs=0, window=3).model.weights.arrays["HIDDEN_WINDOW"] == 3


@pytest.mark.parametrize("frozen", [False, True])
def test_the_export_holds_every_layer(frozen, tmp_path, need):
    need("iverilog")
    run = train(X, Y, hidden=6, passes=2, epochs=3, frozen=frozen)
    write_run(run, tmp_path)
    assert_passes(icarus_bench(tmp_path, "perceptron"), tmp_path / "tb")
    learning = train(X, Y, hidden=6, passes=2, epochs=3).model
    assert np.array_equal(Model.load(tmp_path).infer(X).z, learning.infer(X).z)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 3}, "window= needs hidden units"),
        ({"hidden": 4, "hidden_rule": "fixed", "dead_zone": 1}, "dead_zone= is for hidden units that learn"),
        ({"hidden": 4, "rule": "rosenblatt"}, "from the rule winner"),
        ({"hidden": 4, "window": -1}, "window"),
        ({"hidden": 4, "recurrent": True, "memory": 4}, "cannot rehearse"),
        ({"hidden": 4, "recurrent": True, "shuffle": True}, "in order"),
        ({"hidden": 4, "recurrent": True, "holdout": 0.2}, "sequence"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        train(X, Y, **options)
