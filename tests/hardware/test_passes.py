"""Folding over units: the same results as one pass, from fewer multipliers."""

import numpy as np
import pytest

from hwperceptron import CheckedCore, CoreSpec, Exemplars, InputError, layer, pack, train, verify
from hwperceptron.design import Design
from hwperceptron.simulation import Traffic
from hwperceptron.spec.registers import register_map
from hwperceptron.verification.specs import random_weights


def multipliers(design):
    return sum(net.op == "*" for net in design.netlist().logic)


def noise(spec, count, learn=True):
    random = np.random.default_rng(0)
    x = random.normal(size=(count, spec.inputs)) * (random.random((count, spec.inputs)) < 0.5)
    labels, banks = random.integers(spec.classes, size=count), random.integers(spec.banks, size=count)
    return Exemplars.quantise(spec, x, labels, learn & (random.random(count) < 0.7), banks)


@pytest.mark.parametrize(
    "spec",
    [
        CoreSpec(3, 7, 3, rule="winner", margin=1),
        CoreSpec(5, 7, 2, weight_format="s8/5", banks=2),
        CoreSpec(4, 7, events=True),
        CoreSpec(3, 7, 2, memory=8, rehearse=2),
        CoreSpec(8, 7, 1, weight_format="s8/5"),
    ],
    ids=["all at once", "folded", "events", "memory", "overlapping"],
)
def test_every_number_of_passes_gives_the_same_results_under_stalls(spec):
    exemplars, outcomes = noise(spec, 200), []
    for passes in (1, 2, 3, 7):
        core = spec.replace(passes=passes)
        assert register_map(core) == register_map(spec)
        with CheckedCore(core, traffic=Traffic(gaps=0.3, stalls=0.7, seed=passes)) as checked:
            run = checked.present(pack(spec, exemplars))
            outcomes.append((run.results, checked.weights(), run.saturations))
    assert outcomes[0][0].updated.any()
    assert all(outcome == outcomes[0] for outcome in outcomes)


@pytest.mark.parametrize(
    "spec",
    [CoreSpec(3, 13, 3, passes=5), CoreSpec(9, 11, events=True, banks=3, passes=2, rule="winner")],
    ids=["dense", "events"],
)
def test_verify_passes_with_host_accesses_bad_packets_and_resets(spec):
    assert verify(spec, random_weights(spec, 0), exemplars=100).mismatches == 0


def test_a_buffer_that_keeps_its_packet_ends_in_pairs_can_be_filled():
    spec = CoreSpec(130, 2, 1, passes=2)
    design = Design.of(spec)
    assert design.layer.timing.buffered_frames == 512
    assert design.netlist().memblock_by_name["buffer_ends"].addrwidth == 8  # a deeper one is a slow block RAM
    with CheckedCore(spec, traffic=Traffic(stalls=0.99)) as checked:
        assert checked.present(pack(spec, noise(spec, 600))).updates  # an end falls in every slot


def test_only_one_pass_has_multipliers():
    assert [multipliers(Design.of(CoreSpec(4, 10, 2, passes=n))) for n in (1, 2, 3, 10)] == [20, 10, 8, 2]


def test_no_pass_is_empty():
    assert [CoreSpec(4, 10, passes=n).passes for n in (4, 5, 6, 9, 10, 99)] == [4, 5, 5, 5, 10, 10]


@pytest.mark.parametrize(
    "options, lanes, passes",
    [
        ({"units": 8}, 1, 1),
        ({"units": 26}, 1, 4),
        ({"units": 26, "events": True}, 1, 4),
        ({"units": 26, "lanes": 1}, 1, 1),
        ({"units": 26, "passes": 13}, 4, 13),
        ({"units": 20, "input_format": "u1/0"}, 1, 1),
        ({"units": 26, "frozen": True}, 16, 1),
        ({"units": 1, "raw_format": "u12/0"}, 4, 1),
        ({"units": 8, "raw_format": "u12/0"}, 1, 2),
    ],
)
def test_the_default_has_at_most_eight_multipliers_unless_lanes_are_given(options, lanes, passes):
    spec = CoreSpec(16, **options)
    assert (spec.lanes, spec.passes) == (lanes, passes)


def test_a_frozen_core_has_one_pass():
    with pytest.raises(InputError, match="leave out lanes, passes"):
        CoreSpec(4, 3, frozen=True, passes=3)
    assert train("iris", passes=3, epochs=1).model.freeze().spec.passes == 1


def test_fixed_hidden_units_in_ram_take_turns():
    fixed = {"hidden_rule": "fixed", "epochs": 1}
    assert multipliers(train("wine", hidden=96, **fixed).model.design) == 8
    assert multipliers(train("iris", hidden=12, passes=4, lanes=1, **fixed).model.design) == 3
    assert layer(np.ones((40, 2)), lanes=1, input_format="s4/0").spec.pass_units == 8


def test_another_pass_is_not_counted_as_a_replay():
    spec, replays = CoreSpec(4, 3, 2, passes=3), []
    for learn in (False, True):
        with CheckedCore(spec, traffic=Traffic(fifo=4)) as checked:
            run = checked.present(pack(spec, noise(spec, 50, learn)))
            replays.append(checked.statistics().replay_cycles)
    assert replays[0] == 0
    assert replays[1] >= run.updates * 3 * 3 > 0
