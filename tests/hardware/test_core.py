"""Whole cores. The scoreboard checks every result; these tests add traffic and their own oracles."""

import dataclasses

import numpy as np
import pyrtl
import pytest
import simpy

from hwperceptron import CoreSpec, MismatchError
from hwperceptron.conformance import CheckedCore, CheckedDevice
from hwperceptron.design import Design
from hwperceptron.hardware.core import update_adder
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.lib.wires import choose, equals
from hwperceptron.hardware.rules import rosenblatt
from hwperceptron.packets import pack
from hwperceptron.simulation import Traffic
from hwperceptron.spec.layout import interval
from hwperceptron.spec.registers import OKAY, SLVERR, Fault
from hwperceptron.values import Exemplars, Weights

SHAPES = {
    "registers": CoreSpec(5, 1, 5),
    "folded": CoreSpec(7, 3, 2),
    "overlapping": CoreSpec(15, 2, 2),
    "banked": CoreSpec(3, 2, 3, "bipolar", "s5/0", banks=3),
    "events": CoreSpec(12, 1, events=True),
    "narrow stream": CoreSpec(6, 3, 6, stream_width=16),
}
every_shape = pytest.mark.parametrize("spec", SHAPES.values(), ids=SHAPES)


def noise(spec, count, seed=0, learn=None):
    random = np.random.default_rng(seed)
    x = random.uniform(spec.input_format.min, spec.input_format.max, (count, spec.inputs))
    labels, banks = random.integers(spec.classes, size=count), random.integers(spec.banks, size=count)
    return Exemplars.quantise(spec, x, labels, learn, banks)


@pytest.mark.parametrize("seed", range(12))
def test_every_lane_count_gives_the_same_results_under_random_stalls(seed):
    random = np.random.default_rng(seed)
    form = str(random.choice(["s8/5", "u6/6", "s3/0", "u1/0", "bipolar", "s12/4"]))
    spec = CoreSpec(
        int(random.integers(2, 8)),
        int(random.choice([1, 2, 5])),
        input_format=form,
        rate=float(random.choice([1, 0.25, 3, 0.1])),
        margin=[None, 0, 2.5][seed % 3],
    )
    if seed % 2:  # narrow enough to saturate
        spec = spec.replace(weight_format=f"s{spec.weight_format.fraction + 3}/{spec.weight_format.fraction}")
    exemplars, outcomes = noise(spec, 300, seed, learn=random.random(300) < 0.8), []
    for lanes in range(1, spec.inputs + 1):
        folded = spec.replace(lanes=lanes)
        traffic = Traffic(gaps=random.uniform(0, 0.6), stalls=random.uniform(0, 0.9), seed=lanes)
        with CheckedCore(folded, traffic=traffic) as checked:
            run = checked.present(pack(folded, exemplars))
            outcomes.append((run.results, checked.weights(), run.saturations))
    assert outcomes[0][0].updated.any()
    assert all(outcome == outcomes[0] for outcome in outcomes)


def test_an_event_core_equals_a_dense_one():
    random = np.random.default_rng(0)
    x, labels = (
        random.normal(size=(500, 40)) * (random.random((500, 40)) < 0.06),
        random.integers(3, size=500),
    )
    assert not x.any(axis=1).all(), "some exemplars should be empty"
    outcomes = []
    for spec in (CoreSpec(40, 3, margin=1), CoreSpec(40, 3, margin=1, events=True)):
        with CheckedCore(spec) as checked:
            run = checked.present(pack(spec, Exemplars.quantise(spec, x, labels)))
            outcomes.append((run.results, checked.weights()))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("engine", ["jit", "pyrtl"])
def test_corner_sums(engine):
    spec = CoreSpec(2, 3, 2, "s8/0", "s8/0")
    x = Exemplars.quantise(spec, [[0, 0], [1, 0], [-128, -128]])
    with CheckedCore(spec, engine, Weights.of(spec, [[3, -128], [3, 0], [1, 0]])) as checked:
        checked.load(Weights.of(spec, [[3, 0], [3, 0], [1, 0]]))
        results = checked.present(pack(spec, x)).results
        checked.load(Weights.of(spec, -128))
        extreme = checked.present(pack(spec, x), [2]).results
    assert results.fire[0].all(), "z = 0 fires"
    assert (results.z[1].tolist(), results.winner[1]) == ([3, 3, 1], 0)
    assert extreme.z.tolist() == [[32768] * 3]


def test_an_event_core_keeps_its_cycle_budget():
    timing = Timing(CoreSpec(16384, events=True))
    assert interval(timing.spec, 1 + 100) <= 100 + 4
    assert timing.update_penalty(1 + 100) <= 100 + 12


def test_one_bit_inputs_use_no_multipliers():
    def multipliers(form):
        return sum(net.op == "*" for net in Design.of(CoreSpec(4, 1, 4, form, rate=3)).netlist().logic)

    assert [multipliers(form) for form in ("u1/0", "bipolar", "s2/0")] == [0, 0, 4]


@every_shape
def test_no_output_depends_on_an_input_of_the_same_cycle(spec):
    """But for the reset, throughout which AXI wants every VALID low."""
    block = Design.of(spec).netlist()
    drivers = {net.dests[0]: net for net in block.logic if net.op not in "r@"}
    cone = set(frontier := block.wirevector_subset(pyrtl.Output))
    while frontier := {arg for wire in frontier if wire in drivers for arg in drivers[wire].args} - cone:
        cone |= frontier
    assert cone & block.wirevector_subset(pyrtl.Register)
    assert {wire.name for wire in cone & block.wirevector_subset(pyrtl.Input)} == {"aresetn"}


@every_shape
def test_the_host_reads_and_writes_while_exemplars_stream(spec):
    env = simpy.Environment()
    device = CheckedDevice(env, spec, traffic=Traffic(gaps=0.2, stalls=0.3, host_pauses=0.4))
    host, seen = device.host, []

    def meddle():
        for step in range(30):
            yield env.timeout(step * 7 % 41)
            seen.append((yield host.read_weights()))
            action = step % 5
            yield (
                [host.clear, host.freeze, lambda: host.freeze(False), lambda: host.set_margin(2)][action]()
                if (action < 4)
                else host.load_weights(Weights.of(spec, 1, -2))
            )

    sent = device.send(pack(spec, noise(spec, 4000)))
    env.run(env.process(meddle()))
    assert not sent.triggered, "the host should have worked during the stream"
    assert len(env.run(sent).results) == 4000
    assert env.run(device.check_state()) == env.run(host.read_weights())
    assert seen[0] != seen[-1]


def test_the_core_identifies_itself_and_counts():
    spec = CoreSpec(3, 1, 2, "u4/2", "s4/2", margin=1.5)
    env = simpy.Environment()
    device = CheckedDevice(env, spec)
    names = ("INPUTS", "SHAPE", "INPUT_FORMAT", "WEIGHT_FORMAT", "RATE", "MARGIN", "CONTROL")
    assert env.run(device.host.read(*names)) == [3, 0x20001, 0x204, 0x10204, 4, 24, 2]
    # z = 0 fires wrongly, and 3.75 overflows all three weights. Then z = -1 is right, but within the margin.
    env.run(device.send(pack(spec, Exemplars.quantise(spec, [[3.75] * 3, [0] * 3, [1] * 3], [0, 0, 0]))))
    assert env.run(device.check_state()) == Weights.of(spec, -2, -2)
    assert env.run(device.host.read("EXEMPLARS", "MISTAKES", "UPDATES", "SATURATIONS")) == [3, 1, 2, 3]


def test_bad_accesses_are_refused_and_flagged():
    env, spec = simpy.Environment(), SHAPES["folded"]
    device = CheckedDevice(env, spec)
    host, at = device.host, device.host.map.weight_address
    refused = [
        (0xFC, 0, 15),
        (0, 1, 15),
        (at(7), 1, 15),
        (at(0, 3), 1, 15),
        (at(0), 1 << 15, 15),
        (at(0), 1, 3),
    ]
    addresses, data, strobes = zip(*refused, (at(6, 2), -5, 15), strict=True)
    assert env.run(host.access(addresses, True, data, strobes))["code"].tolist() == [SLVERR] * 6 + [OKAY]
    assert env.run(host.read("ERRORS")) == Fault.ACCESS
    assert np.flatnonzero(env.run(device.check_state()).w).tolist() == [2 * 7 + 6]
    host.write("ERRORS", Fault.ACCESS)
    assert env.run(host.read("ERRORS")) == 0


@pytest.mark.parametrize("fault", [Fault.SHORT, Fault.LONG, Fault.LABEL], ids=lambda fault: fault.name)
def test_a_bad_packet_is_flagged_and_changes_nothing(fault):
    spec = SHAPES["folded"]
    good = pack(spec, noise(spec, 3))
    first, middle, last = np.split(good.beats.copy(), 3)
    if fault is Fault.LABEL:
        middle[0, 0] = 0x80 | spec.classes
    else:
        middle = middle[[0, 1, -1] if fault is Fault.SHORT else [0, *[1] * 100, -1]]
    starts, faults = np.cumsum([0, len(first), len(middle), len(last)]), np.array([0, fault, 0], np.uint8)
    spoilt = dataclasses.replace(good, beats=np.vstack([first, middle, last]), starts=starts, faults=faults)
    with CheckedCore(spec) as clean, CheckedCore(spec) as checked:
        results = checked.present(spoilt).results
        assert results.bad.tolist() == [False, True, False]
        assert results[~results.bad] == clean.present(good, [0, 2]).results
        assert checked.weights() == clean.weights()
        assert checked.device.env.run(checked.device.host.read("ERRORS")) == fault


@every_shape
def test_reset_at_any_cycle_restores_the_initial_weights(spec):
    initial, packets = Weights.of(spec, np.arange(spec.inputs) % 3 - 1, 1), pack(spec, noise(spec, 6))
    env = simpy.Environment()
    device = CheckedDevice(env, spec, weights=initial)
    fresh = env.run(device.send(packets)).results
    for delay in range(1, 60):
        sent = device.send(packets)
        env.run(env.now + delay)
        device.reset()
        env.run(sent)
        env.run(device.reset())
        assert env.run(device.send(packets)).results == fresh
    env.run(device.host.clear())
    assert not env.run(device.check_state()).any()


def strictly_above(z):
    return ~z[-1] & ~equals(z, 0)


def wrapping(weight, step, up, enable):
    wide, zero = step.sign_extended(len(weight)), pyrtl.Const(0, len(weight))
    total = choose(up, weight + wide, weight - wide)[: len(weight)]
    return update_adder.Update(choose(enable, total, zero), pyrtl.Const(0))


@pytest.mark.parametrize(
    ("module", "name", "broken", "message"),
    [
        (rosenblatt, "fires", strictly_above, r"exemplar 0 \(row 0\), cycle \d+: updated is 0 .* but 1 in"),
        (
            update_adder,
            "update_adder",
            wrapping,
            r"exemplar 1 \(row 1\), cycle \d+, unit 0: z is -129.0 .* but 126.0",
        ),
    ],
)
def test_the_scoreboard_catches_a_broken_circuit(monkeypatch, module, name, broken, message):
    spec = CoreSpec(1, 1, 1, "s8/0", "s8/0")
    monkeypatch.setattr(module, name, broken)
    packets = pack(spec, Exemplars.quantise(spec, [[-128], [1]], [0, 1]))
    with (
        CheckedCore(spec, netlist=Design.of(spec).elaborate()) as checked,
        pytest.raises(MismatchError, match=message),
    ):
        checked.present(packets)
