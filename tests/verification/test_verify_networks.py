"""`verify` on whole networks: sound ones pass, and faults outside the last layer are found."""

import dataclasses
import json
import shlex

import numpy as np
import pytest
from evidence.mutants import SELECT, STUCK, Mutant, mutate

from hwperceptron import CoreSpec, engines, feed_forward, layer, recurrent, symmetric, train
from hwperceptron.cli.main import main
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.hardware.lib.state_machine import StateMachine
from hwperceptron.hardware.stages.symmetric import State
from hwperceptron.verification import replay, timed, verify
from hwperceptron.verification.arrays import array_scenarios
from hwperceptron.verification.harness import Subject, run_scenario
from hwperceptron.verification.latency import interval
from hwperceptron.verification.network import network_scenarios

W = np.random.default_rng(0).integers(-7, 8, (4, 6))
UPPER = np.triu(W[:, :4], 1)


def chain(threshold=1, **last):
    return feed_forward(layer(W, threshold, input_format="s8/5"), layer(W[:3, :4], 1, **last))


NETWORKS = {
    "feed-forward": lambda: chain(lanes=2, stream_width=16),
    "frozen": chain,
    "recurrent": lambda: recurrent(layer(W, 1, lanes=2), layer(W[0, :4], 1, lanes=4)),
    "madaline": lambda: train("xor", hidden=3, hidden_rule="madaline", epochs=2).model,
    "symmetric": lambda: symmetric(UPPER + UPPER.T, sweeps=3, lanes=2),
}


def stuck(model, register, value):
    """The network with the lowest bit stuck at the input of a register."""
    block = model.design.netlist()
    net = next(net for net in block.logic if net.op == "r" and net.dests[0].name == register)
    return mutate(block, [Mutant(STUCK, f"{net.args[0].name}__0", value=value)], switched=False)


@pytest.mark.parametrize("kind", NETWORKS)
def test_every_kind_of_network_conforms_under_stalls_and_bad_packets(kind):
    report = verify(NETWORKS[kind](), exemplars=100)
    assert report.failure is None
    bins = report.coverage.to_json()["bins"]
    assert all(hits for name, hits in bins.items() if name.startswith("network_"))
    assert {"network_sink_stalls", "network_bad_label", "network_reset_during_exemplar"} <= bins.keys()


def test_a_hidden_threshold_that_is_one_step_out_is_seen():
    model, wrong = chain(), chain([1, 1, 1 + 1 / 32, 1])
    failure = verify(model, exemplars=0, netlist=wrong.design.netlist()).failure
    assert (failure.scenario.name, failure.scenario.packets) == ("network: thresholds", 1)


@pytest.mark.parametrize(("refusal", "message"), [(False, "an inference took"), (True, "a bad packet took")])
def test_a_network_that_is_right_but_slow_is_seen(refusal, message, monkeypatch):
    design, transitions = NETWORKS["symmetric"]().design, StateMachine.transitions

    def slower(machine, table):
        if refusal:  # a bad packet gets a whole sweep
            table = [row for row in table if (row[0], row[2]) != (State.WAIT, State.REPLY)]
        else:  # each answer is copied to the opposite weights, changed or not
            table = [
                (a, when, State.READ if (a, b) == (State.WAIT, State.NEXT) else b) for a, when, b in table
            ]
        transitions(machine, table)

    scenario = next(s for s in network_scenarios(design, 0, 0) if s.name == "network: cycle counts")
    monkeypatch.setattr(StateMachine, "transitions", slower)
    assert message in run_scenario(Subject.of(design, netlist=design.elaborate()), scenario).mismatch


def test_a_network_that_falls_behind_its_interval_is_seen(monkeypatch):
    design = chain(lanes=2).design  # whose last layer takes three frames
    scenario = next(s for s in network_scenarios(design, 0, 0) if s.name == "network: cycle counts")
    monkeypatch.setattr(timed, "interval", lambda design, frames: interval(design, frames) - 1)
    assert (
        "3 cycles apart in the hardware but at most 2" in run_scenario(Subject.of(design), scenario).mismatch
    )


def test_a_fault_in_the_glue_is_saved_and_replayed(tmp_path, capsys):
    model = NETWORKS["madaline"]()
    faulty = stuck(model, "visits_bad", 0)
    failure = verify(model, exemplars=0, netlist=faulty, out=tmp_path).failure
    assert "bad is 0 in the hardware but 1" in failure.mismatch
    assert replay(failure.stimulus, netlist=faulty).mismatch == failure.mismatch
    assert main(shlex.split(failure.command)[1:]) == 0  # on the sound network

    saved = json.loads(failure.stimulus.read_text())
    failure.stimulus.write_text(json.dumps(saved | {"steps": [{"preset": 1}]}))
    with pytest.raises(InputError, match="not a step"):
        replay(failure.stimulus)


def test_the_command_covers_the_whole_network(tmp_path, capsys):
    chain().save(tmp_path / "model.json")
    assert main(["verify", str(tmp_path), "--exemplars", "100", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["network"][0].startswith("layer 1")
    assert report["coverage"]["bins"]["network_good_after_bad"]


@pytest.mark.parametrize("options", [{}, {"lanes": 2, "stream_width": 8}, {"memory": 8, "rehearse": 2}])
def test_a_core_that_takes_batches_passes(options):
    assert verify(CoreSpec(3, 3, framing="batch", **options), exemplars=100).mismatches == 0


def test_a_long_packet_is_timed_by_the_frames_that_a_frozen_core_takes():
    assert verify(CoreSpec(4, frozen=True, raw_format="u8/0", stream_width=8), exemplars=0).failure is None


@pytest.mark.parametrize("value", [0, 1])
def test_every_bit_of_a_gain_is_seen_though_the_scaled_inputs_are_coarse(value):
    design = Design.of(CoreSpec(3, 1, 2, "s3/1", "s5/1", raw_format="u4/0"))
    faults = [Mutant(STUCK, "scaler_factor_1", bit=bit, value=value) for bit in range(14)]
    scenario = next(each for each in array_scenarios(design, 0) if each.name == "scaler edges")
    netlist = design.netlist()
    (register,) = (
        net for net in engines.link([netlist]).logic if net.dests and net.dests[0].name == faults[0].wire
    )
    mutated = Subject.of(
        design, "jit", mutate(netlist, [f._replace(wire=register.args[0].name) for f in faults])
    )
    verdicts = [run_scenario(dataclasses.replace(mutated, straps={SELECT: k}), scenario) for k in range(15)]
    assert [bool(verdict.mismatch) for verdict in verdicts] == [False] + [True] * 14
