import numpy as np
import pytest
from evidence.random_cores import random_core

from hwperceptron.design import Design
from hwperceptron.engines.words import to_words
from hwperceptron.packets import pack
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.registers import Fault
from hwperceptron.verification.decode import decode
from hwperceptron.verification.randomised import stream
from hwperceptron.verification.script import Script, possible_faults
from hwperceptron.verification.shrink import shrink
from hwperceptron.verification.stimulus import Pauses, Reset, Send


@pytest.mark.parametrize("seed", range(40))
def test_noise_changes_no_meaning_and_each_fault_is_the_one_asked_for(seed):
    spec = random_core(seed)[0]
    script, kinds = Script(Design.of(spec), np.random.default_rng(seed)), possible_faults(spec)
    x, labels, learn, banks = stream(script, 60)
    script.send(x, labels, learn, banks, list(enumerate(kinds * 4)))
    packets, meant, good = script.steps[0].packets, script.exemplars(x, labels, learn, banks), 4 * len(kinds)
    assert all(flags & kind for flags, kind in zip(packets.faults.tolist(), kinds * 4, strict=False))
    assert not packets.faults[good:].any()
    got = packets.exemplars
    assert (got.x[good:] != meant.x[good:]).sum() == 0
    assert np.array_equal(got.learn[good:], learn[good:]) and np.array_equal(got.banks[good:], banks[good:])
    assert np.array_equal((got.labels * learn)[good:], (labels * learn)[good:])


def test_padding_lanes_and_spare_bits_carry_noise():
    spec = CoreSpec(3, 1, 2, "u8/0", stream_width=24)
    script = Script(Design.of(spec), np.random.default_rng(0))
    script.send(np.zeros((50, 3)), learn=True)
    clean = pack(spec, script.exemplars(np.zeros((50, 3)), 0, True, 0))
    noise = np.bitwise_or.reduce((script.steps[0].packets.beats ^ clean.beats).reshape(50, 3, 4))
    assert noise.tolist() == [[0, 255, 255, 0], [0, 0, 255, 0], [0, 255, 255, 0]]


@pytest.mark.parametrize(
    ("beats", "faults"),
    [
        ([0x81, 0, 4], 0),
        ([0x02], 0),  # the label is ignored when inferring
        ([0x82, 9], Fault.LABEL),  # the first faulty frame ends the packet
        ([0x81, 5], Fault.INDEX),
        ([0x81, 2, 2], Fault.ORDER),
        ([0x81, 0, 1, 2], Fault.LONG),
        ([0x81, 1, 0, 2], Fault.LONG | Fault.ORDER),
    ],
)
def test_event_packets_are_judged_by_the_datasheets_rules(beats, faults):
    spec = CoreSpec(5, input_format="u1/0", events=True, max_events=2)
    packets = decode(spec, to_words([*beats[:-1], beats[-1] | 0x100], 9))
    assert (0 if packets.faults is None else packets.faults[0]) == faults


def test_shrinking_keeps_only_what_the_failure_needs():
    script = Script(Design.of(CoreSpec(2)), np.random.default_rng(0))
    script.send(script.inputs(500))
    script.read("ID", "STATUS")
    script.steps.append(Reset())

    def fails(scenario):
        sent = {row for step in scenario.steps if isinstance(step, Send) for row in step.order}
        return {17, 333} <= sent and Reset() in scenario.steps

    short = shrink(script.scenario("long", Pauses(0.5)), fails, 200)
    assert (short.steps[0].order.tolist(), short.steps[1:], short.pauses) == ([17, 333], (Reset(),), Pauses())
