"""Each check fails when a fault is planted for it, and a failure can be replayed."""

import json
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from evidence.mutants import STUCK, Mutant, mutate
from evidence.targets import TARGETS

from hwperceptron.cli.main import main
from hwperceptron.design import Design
from hwperceptron.errors import InputError, MismatchError
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.spec import REFERENCE_CORES, CoreSpec
from hwperceptron.verification import replay, verify
from hwperceptron.verification.buses import bus_rules
from hwperceptron.verification.cycle_rules import CycleChecker
from hwperceptron.verification.directed import directed
from hwperceptron.verification.harness import Subject, run_scenario
from hwperceptron.verification.pipeline_rules import PipelineRules
from hwperceptron.verification.randomised import long_run, randomised
from hwperceptron.verification.saved import read_scenario, scenario_text
from hwperceptron.verification.script import Script
from hwperceptron.verification.specs import random_weights
from hwperceptron.verification.stage_rules import stage_rules

GATE = REFERENCE_CORES["gate"]
ASKED = {"s_axis_tvalid": "01000", "trace_busy": "00111"}  # a packet has begun


def stuck(spec, wire, bit, value):
    """The core with a bit stuck, at a port or at the input of a register."""
    core = Design.of(spec).netlist()
    net = next(net for net in core.logic if net.dests and net.dests[0].name == wire)
    site = f"{net.args[0].name}__0" if net.op == "r" else f"tmp_{wire}__0"
    return mutate(core, [Mutant(STUCK, site, bit=bit, value=value)], switched=False)


@pytest.mark.parametrize(
    ("spec", "wire"),
    [
        (GATE, "weight_1_0"),
        (CoreSpec(2, 1, 1), "weight_new_0_0"),
        (CoreSpec(9000, events=True), "weight_new_0_0"),
    ],
)
def test_a_wrong_weight_is_seen_before_any_result_shows_it(spec, wire):
    script = Script(Design.of(spec), np.random.default_rng(0))
    x = np.zeros((2, len(script.columns)), int)
    x[0, 1] = 1  # this weight becomes -1; the second exemplar does not use it
    script.send(x, 0, [True, False])
    verdict = run_scenario(
        Subject.of(Design.of(spec), netlist=stuck(spec, wire, 0, 0)), script.scenario("one update")
    )
    assert verdict.mismatch.startswith(f"before exemplar 1, unit 0: weight {script.columns[1]} is ")


def test_a_padding_bit_is_checked():
    failure = verify(GATE, netlist=stuck(GATE, "m_axis_tdata", 5, 1)).failure
    assert "byte 0 of beat 0 is 32 in the hardware but 0" in failure.mismatch
    assert failure.scenario.packets == 1


@pytest.mark.parametrize("counter", ["exemplars", "mistakes", "updates", "saturations"])
def test_the_top_bit_of_a_counter_is_checked(counter):
    scenario = next(s for s in directed(Design.of(GATE), 0) if s.name == "counters")
    verdict = run_scenario(Subject.of(Design.of(GATE), netlist=stuck(GATE, counter, 31, 0)), scenario)
    assert f"{counter.upper()} is " in verdict.mismatch


def test_a_read_that_is_lost_behind_another_access_is_seen():
    scenario = next(s for s in directed(Design.of(GATE), 0) if s.name == "overlaps")
    assert run_scenario(
        Subject.of(Design.of(GATE), netlist=stuck(GATE, "s_axil_arready", 0, 1)), scenario
    ).mismatch


@pytest.mark.parametrize("wire", ["in_flushing", "in_truncated"])
def test_a_flush_that_does_not_cut_the_packet_is_seen_and_saved(wire, tmp_path):
    spec = CoreSpec(2, 1, 1)
    scenario = next(s for s in directed(Design.of(spec), 0) if s.name == "flushes")
    (tmp_path / "saved.json").write_text(scenario_text(Design.of(spec), scenario, None))
    design, saved = read_scenario(tmp_path / "saved.json")
    assert not run_scenario(Subject.of(design), saved).mismatch
    assert run_scenario(Subject.of(design, netlist=stuck(spec, wire, 0, 0)), saved).mismatch


def test_a_flush_that_does_not_wait_for_room_is_seen(monkeypatch):
    load, design = Clock.load, Design.of(CoreSpec(5, 2, 2, stream_width=8))

    def impatient(clock, target, given, reset=None):
        load(clock, target, given & ~target if target.name == "in_flushing" else given, reset)

    scenario = next(s for s in directed(design, 0) if s.name == "flush when full")
    assert not run_scenario(Subject.of(design), scenario).mismatch
    monkeypatch.setattr(Clock, "load", impatient)
    assert run_scenario(Subject.of(design, netlist=design.elaborate()), scenario).mismatch


def test_a_wrong_clearing_flag_is_seen():
    spec = CoreSpec(40, events=True)
    assert "STATUS.clearing" in verify(spec, netlist=stuck(spec, "read_status", 1, 0)).failure.mismatch


def test_a_cycle_too_many_is_seen(monkeypatch):
    subject, latency = Subject.of(Design.of(GATE)), Timing.latency
    monkeypatch.setattr(Timing, "latency", lambda self, frames: latency(self, frames) - 1)
    scenario = next(s for s in directed(Design.of(GATE), 0) if s.name == "cycle counts")
    assert "by the datasheet" in run_scenario(subject, scenario).mismatch


@pytest.mark.parametrize(
    ("waves", "message"),
    [
        (ASKED | {"m_axis_tvalid": "00100"}, "cycle 3: m_axis_tvalid fell before m_axis_tready rose"),
        (ASKED | {"m_axis_tvalid": "00111", "m_axis_tdata": "00567"}, "cycle 3: m_axis_tdata changed"),
        (ASKED | {"m_axis_tvalid": "01111"}, "cycle 1: m_axis_tvalid is high with no packet to answer"),
        (
            ASKED | {"m_axis_tvalid": "00110", "aresetn": "11001", "s_axis_tready": "01100"},
            "cycle 2: m_axis_tvalid is high in reset",
        ),
        (
            ASKED | {"m_axis_tvalid": "00010", "aresetn": "11011", "s_axis_tready": "01101"},
            "cycle 3: m_axis_tvalid is high after a cycle of reset",
        ),
        (ASKED | {"trace_busy": "00100"}, "cycle 3: the core has half a packet but is not busy"),
        (
            {"s_axis_tvalid": "01000", "s_axis_tlast": "11111", "trace_busy": "00100"},
            "cycle 3: the core owes a result but is not busy",
        ),
        ({"s_axil_rvalid": "00011"}, "cycle 3: s_axil_rvalid is high before the s_axil_ar handshake"),
        (
            {"s_axil_awvalid": "01000", "s_axil_awready": "11111", "s_axil_bvalid": "00011"},
            "cycle 3: s_axil_bvalid is high before the s_axil_w handshake",
        ),
        ({"s_axis_tready": "11111"}, "cycle 0: s_axis_tready is high after a cycle of reset"),
        ({"s_axis_tready": "01101"}, "cycle 3: s_axis_tready is low in an empty core"),
        (
            {f"s_axil_{channel}valid": "01111" for channel in ("aw", "w", "ar")}
            | {"s_axil_arready": "00100"},
            "cycle 2: a read is taken when it is a waiting write's turn",
        ),
        ({"in_ready": "01101"}, "cycle 3: the core refuses frames, though its buffer has room"),
        ({"buffer_oldest": "00111"}, "cycle 3: the core takes frames, though its buffer is nearly full"),
        ({"busy": "11110"}, "cycle 4: the core stays busy after its work is done"),
        ({"busy": "01000", "saturations": "00111"}, "cycle 2: the core stops being busy while SATURATIONS"),
        ({"clearing": "11000"}, "cycle 1: clearing does not take one cycle for each row"),
        ({"clearing": "10000", "fetch": "10000"}, "cycle 0: the core fetches while it clears"),
        ({"update": "01000", "host_grant": "00100"}, "cycle 2: the host is granted a slot while"),
        ({"no_room": "01000", "fetch": "00100"}, "cycle 2: the core fetches while it waits for the sink"),
    ],
)
@pytest.mark.parametrize("burst", [1, 5])
def test_each_handshake_rule_is_enforced_across_bursts(waves, message, burst):
    probe = CycleChecker([*bus_rules(Design.of(GATE)), PipelineRules(Timing(GATE))], None)
    waves = {"aresetn": "11111", "s_axis_tready": "01111", "in_ready": "01111"} | waves
    values = {
        name: np.array([[int(c)] for c in waves.get(name, "00000")], np.uint8) for name in probe.signals
    }
    with pytest.raises(MismatchError, match=message):
        for first in range(0, 5, burst):
            probe.record(first, {name: rows[first : first + burst] for name, rows in values.items()})
            probe.check()


@pytest.mark.parametrize(
    ("design", "wire", "value", "message"),
    [
        ("hidden", "gate_ready", 0, "the gate refuses frames"),
        ("hidden", "gate_ready", 1, "the gate takes frames"),
        ("hidden", "hidden_second_pass", 1, "the hidden layer's update"),
        ("hidden", "hidden_undecided", 1, "the hidden layer waits"),
        ("memory", "memory_state_header", 1, "a rehearsal waits"),
        ("scaler", "scaler_sweeping", 1, "cycle 3: loading the scaler"),  # which has 2 rows
    ],
)
def test_each_rule_of_the_stages_is_enforced(design, wire, value, message):
    probe = CycleChecker(stage_rules(TARGETS[design].design), None)
    values = {name: np.zeros((4, 1), np.uint8) for name in probe.signals}
    values["aresetn"][:] = values["gate_ready"][1:] = 1
    values[wire][:] = value
    with pytest.raises(MismatchError, match=message):
        probe.record(0, values)
        probe.check()


def test_a_fetch_straight_after_a_write_to_the_weight_ram_is_seen():
    probe = CycleChecker([*bus_rules(Design.of(GATE)), PipelineRules(Timing(CoreSpec(2, 1, 1)))], None)
    values = {name: np.zeros((3, 1), np.uint8) for name in probe.signals}
    values["aresetn"][:] = values["s_axis_tready"][1:] = values["in_ready"][1:] = 1
    values["host_write"][:] = values["host_weight"][:] = values["host_grant"][1] = values["fetch"][2] = 1
    with pytest.raises(MismatchError, match="cycle 2: the core fetches before the host's weight is stored"):
        probe.record(0, values)
        probe.check()


def test_a_failure_is_shrunk_saved_and_replayed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    faulty = stuck(GATE, "bias_0_0", 3, 0)
    with monkeypatch.context() as patch:
        patch.setattr(Design, "netlist", lambda design: faulty)
        assert main(["verify", "--core", "gate", "--json", "--out", "a b", "--junit", "j.xml"]) == 1
        failure = json.loads(capsys.readouterr().out)["failure"]
        assert failure["packets"] + failure["accesses"] == 1
        assert "$enddefinitions" in (tmp_path / failure["waveform"]).read_text()
        assert main(shlex.split(failure["command"])[1:]) == 1
        assert failure["mismatch"] in capsys.readouterr().out
    assert failure["command"] in ElementTree.parse("j.xml").find(".//failure").text
    assert main([*shlex.split(failure["command"])[1:], "--vcd", "fixed.vcd"]) == 0
    assert (tmp_path / "fixed.vcd").exists()


def test_a_failure_that_cannot_be_saved_is_still_a_mismatch(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(MismatchError, match=r"golden model.*not saved"):
        verify(GATE, netlist=stuck(GATE, "bias_0_0", 3, 0), out=tmp_path / "file" / "out")


def test_a_saved_failure_is_replaced_until_it_is_edited(tmp_path):
    for _ in range(2):
        failure = verify(GATE, netlist=stuck(GATE, "bias_0_0", 3, 0), out=tmp_path).failure
    assert sorted(tmp_path.iterdir()) == [failure.stimulus, failure.waveform]
    failure.stimulus.write_text(edited := failure.stimulus.read_text() + "\n")
    with pytest.raises(InputError, match=r"failure\.json has been changed"):
        verify(GATE, out=tmp_path)
    assert failure.stimulus.read_text() == edited


def test_a_saved_scenario_plays_as_the_original_did(tmp_path):
    spec = CoreSpec(40, 2, events=True, max_events=5, banks=3, stream_width=8)
    weights, path = random_weights(spec, 1), tmp_path / "saved.json"
    for scenario in [
        *randomised(Design.of(spec), 0, 100),
        *long_run(Design.of(spec), 0, 20),
        *list(directed(Design.of(spec), 0))[-6:],
    ]:
        path.write_text(scenario_text(Design.of(spec, weights), scenario, None))
        assert replay(path) == run_scenario(Subject.of(Design.of(spec, weights)), scenario)


@pytest.mark.parametrize(
    "step",
    [
        {"send": ["1ffff"]},
        {"send": [""]},
        {"send": []},
        {"access": ["read fffff"]},
        {"access": ["poke 0"]},
        {"wait": -1},
        {"preset": 1 << 32},
        {"jump": 1},
        7,
    ],
)
def test_a_damaged_step_is_refused(step, tmp_path):
    saved = {
        "format": 1,
        "scenario": "",
        "core": GATE.options(),
        "pauses": {},
        "weights": None,
        "steps": [step],
    }
    (tmp_path / "bad.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="not a saved scenario"):
        replay(tmp_path / "bad.json")
