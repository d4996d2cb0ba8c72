import dataclasses

import numpy as np
import pytest
import simpy

from hwperceptron import Model, train
from hwperceptron.conformance import CheckedCore, CheckedDevice
from hwperceptron.design import Design
from hwperceptron.errors import InputError, MismatchError
from hwperceptron.hardware.frozen import MAX_DIGITS, frozen_latency
from hwperceptron.packets import pack
from hwperceptron.simulation import Traffic
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.limits import MAX_MULTIPLIERS
from hwperceptron.spec.registers import Fault
from hwperceptron.values import Exemplars, Weights


def frozen(inputs, units=1, x="s8/5", w="s8/5", **options):
    return CoreSpec(inputs, units, None, x, w, frozen=True, **options)


SPECS = [
    frozen(30),
    frozen(40, 3, "s3/1", "s4/0"),
    frozen(5, 5, "bipolar", "s6/2", stream_width=8),
    frozen(9, 2, "u4/4", "s2/0", stream_width=32),
    frozen(6, 1, "u1/0", "s4/0"),
    frozen(1, 1, "s1/0", "s3/0"),
    frozen(3, 2, "s18/9", "s32/20", stream_width=64),
]


def random_weights(spec, seed=0):
    form, random = spec.weight_format, np.random.default_rng(seed)
    codes = random.integers(form.min_code, form.max_code + 1, (spec.units, spec.inputs + 1))
    return Weights.of(spec, form.real(codes[:, 1:]), form.real(codes[:, 0]))


def stimulus(spec, weights, count=200):
    """Random rows that ask to learn, after those that give each sum its extremes."""
    form, random = spec.input_format, np.random.default_rng(1)
    signs = np.concatenate([weights.w[0] > 0, weights.w[0] < 0])
    x = [np.where(signs, form.max, form.min), random.uniform(form.min, form.max, (count, spec.inputs))]
    return pack(spec, Exemplars.quantise(spec, np.concatenate(x), 1))


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: f"{spec.inputs}x{spec.input_format}")
def test_results_are_the_weighted_sums_under_gaps_and_stalls(spec):
    weights = random_weights(spec)
    packets = stimulus(spec, weights)
    with CheckedCore(spec, weights=weights, traffic=Traffic(gaps=0.2, stalls=0.5)) as core:
        results = core.present(packets).results
    z = spec.input_format.real(packets.exemplars.x) @ weights.w[0].T + weights.bias[0]
    assert np.array_equal(results.z, z)
    assert np.array_equal(results.winner, z.argmax(axis=1))
    assert not results.updated.any()


@pytest.mark.parametrize("w", [[0, 0], [0, 4], [-1, 0], [-2, -8], [7, 7]])
@pytest.mark.parametrize("bias", [0, -8, 3])
def test_sums_with_few_or_only_negative_terms(w, bias):
    spec = frozen(2, 1, "s2/1", "s4/0")
    x = np.array(np.meshgrid(*[[-1, -0.5, 0, 0.5]] * 2)).reshape(2, -1).T
    with CheckedCore(spec, "pyrtl", Weights.of(spec, w, bias)) as core:
        assert np.array_equal(
            core.present(pack(spec, Exemplars.quantise(spec, x))).results.z[:, 0], x @ w + bias
        )


@pytest.mark.parametrize("spec, interval", [(SPECS[0], 1), (SPECS[1], 1), (SPECS[3], 2)])
def test_latency_is_as_stated_and_the_streams_alone_limit_the_rate(spec, interval):
    weights = random_weights(spec)
    packets = stimulus(spec, weights)
    with CheckedCore(spec, weights=weights) as core:
        latency = core.present(packets, [0]).cycles
        assert latency == frozen_latency(spec, weights)
        assert core.present(packets).cycles == latency + interval * (len(packets) - 1)


@pytest.mark.parametrize("stream_width", [None, 16])
def test_bad_packets_are_refused_and_the_next_is_right(stream_width):
    spec = frozen(4, 3, stream_width=stream_width)
    weights = random_weights(spec)
    packets, framing = stimulus(spec, weights, 2), exemplar_layout(spec).framing
    parts, faults = np.split(packets.beats.copy(), len(packets)), np.zeros(len(packets), np.uint8)
    tlast = framing.tdata_bits // 8
    parts[1][0, 0], faults[1] = 0x80 | spec.classes, Fault.LABEL
    parts[3], faults[3] = np.concatenate([parts[3], parts[3]]), Fault.LONG
    parts[3][framing.beats - 1, tlast] = 0
    if stream_width:
        parts[5], faults[5] = parts[5][-1:], Fault.SHORT
    starts = np.cumsum([0, *map(len, parts)])
    spoilt = dataclasses.replace(packets, beats=np.concatenate(parts), starts=starts, faults=faults)
    with CheckedCore(spec, weights=weights, traffic=Traffic(stalls=0.5)) as core:
        results = core.present(spoilt, np.tile(np.arange(len(parts)), 10)).results
    assert np.array_equal(results.bad, np.tile(faults != 0, 10))
    assert not results.z[results.bad].any()


def test_reset_empties_a_stalled_pipeline():
    spec, env = SPECS[3], simpy.Environment()
    weights = random_weights(spec)
    packets = stimulus(spec, weights)
    device = CheckedDevice(env, spec, weights=weights, traffic=Traffic(stalls=0.8))
    device.send(packets)
    env.run(100)
    env.run(device.reset())
    assert len(env.run(device.send(packets)).results) == len(packets)
    device.close()


def test_the_scoreboard_sees_one_wrong_weight():
    spec = SPECS[4]
    weights, wrong = Weights.of(spec, 1), Weights.of(spec, [1, 1, 1, 1, 1, 2])
    with (
        CheckedCore(spec, weights=weights, netlist=Design.of(spec, wrong).netlist()) as core,
        pytest.raises(MismatchError),
    ):
        core.present(stimulus(spec, weights))


def test_there_is_no_multiplier_memory_or_register_bus():
    block = Design.of(SPECS[1], random_weights(SPECS[1])).netlist()
    assert not block.logic_subset("*m@")
    assert not [name for name in block.wirevector_by_name if name.startswith("s_axil")]


def test_zero_weights_cost_nothing():
    def cost(w):
        spec = frozen(len(w))
        block = Design.of(spec, Weights.of(spec, w, 1)).netlist()
        state = [net.dests[0] for net in block.logic_subset("r") if net.dests[0].name != "in_data"]
        return sum(map(len, state)), sum(len(net.dests[0]) for net in block.logic_subset("+-"))

    assert cost([0, 1.25, 0, 0, -3, 0]) == cost([1.25, -3])


def test_a_core_with_more_inputs_than_a_learner_has_lanes_can_be_saved_and_opened(tmp_path):
    x = np.eye(2, MAX_MULTIPLIERS + 1)
    model = train(x, [0, 1], events=False).model.freeze()
    model.save(tmp_path / "wide.json")
    assert Model.load(tmp_path / "wide.json").design == model.design


def test_too_many_digits_are_refused():
    spec = frozen(MAX_DIGITS // 4 + 1, w="s8/0")
    with pytest.raises(InputError, match=r"20,004 signed binary digits.*narrower"):
        Design.of(spec, Weights.of(spec, 0b1010101)).netlist()
