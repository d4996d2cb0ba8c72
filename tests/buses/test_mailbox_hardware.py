"""The buses axi-lite and wishbone: the same results as on AXI, and a `verify` that finds their faults."""

import re
from pathlib import Path

import numpy as np
import pytest

from hwperceptron import CheckedCore, CoreSpec, Exemplars, InputError, Traffic, pack, train, verify
from hwperceptron.design import Design
from hwperceptron.export import tables
from hwperceptron.hardware.buses import mailbox, wishbone
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import const, drive
from hwperceptron.spec.mailbox import MAILBOX_BUSES, Mailbox
from hwperceptron.verification.harness import Subject, run_scenario
from hwperceptron.verification.suite import design_scenarios

SMALL = CoreSpec(3, 2, 2, "s4/1", "s7/1", bus="wishbone")


@pytest.mark.parametrize("bus", MAILBOX_BUSES)
def test_verify_passes_and_hits_every_bin(bus):
    report = verify(SMALL.replace(bus=bus), exemplars=1000)
    assert (report.failure, report.coverage.missed) == (None, [])
    assert "bus_send_with_no_room" in report.coverage.to_json()["bins"]


@pytest.mark.parametrize(
    "spec",
    [
        CoreSpec(3, 3, frozen=True, bus="wishbone"),
        CoreSpec(40, events=True, max_events=5, raw_format="u6/0", memory=4, rehearse=2, bus="axi-lite"),
    ],
    ids=["frozen", "staged"],
)
def test_other_designs_pass_at_their_ports(spec):
    assert verify(spec, exemplars=100).failure is None


@pytest.mark.parametrize(("bus", "options"), [("axi-lite", {}), ("wishbone", {"hidden": 4})])
def test_training_gives_the_weights_of_the_axi_core(bus, options):
    plain, other = (train("iris", epochs=2, bus=each, **options) for each in ("axi", bus))
    assert other.model.weights == plain.model.weights
    assert other.stream.updates == plain.stream.updates > 0


@pytest.mark.parametrize(
    ("bus", "engine"), [("wishbone", "icarus"), ("axi-lite", "ghdl"), ("wishbone", "pyrtl")]
)
def test_other_engines_give_the_same_results_in_the_same_cycles(bus, engine, need):
    need(*{"icarus": ["iverilog"], "ghdl": ["ghdl"], "pyrtl": []}[engine])
    spec, random = SMALL.replace(bus=bus), np.random.default_rng(0)
    packets = pack(spec, Exemplars.quantise(spec, random.normal(size=(8, 3)), random.integers(2, size=8)))
    seen = []
    for each in ("jit", engine):
        with CheckedCore(spec, each, traffic=Traffic(stalls=0.3, host_pauses=0.3)) as core:
            seen.append(core.present(packets))
    assert seen[0].results == seen[1].results
    assert seen[0].result_cycles.tolist() == seen[1].result_cycles.tolist()


def first_mismatch(spec):
    design = Design.of(spec)
    subject = Subject.of(design, netlist=design.elaborate())
    verdicts = (run_scenario(subject, scenario).mismatch for scenario in design_scenarios(design, 0, 500))
    return next(filter(None, verdicts), None)


@pytest.mark.parametrize(
    ("register", "value", "words"),
    [
        ("missed", 0, "FLAGS.missed is wrong"),
        ("interrupt", 0, "irq is low"),
        ("interrupt", 1, "irq is high"),
        ("interrupts", 1, "INTERRUPTS does not hold|irq is high"),
        ("host_whole_word", 1, "takes an access|refuse"),
        ("wb_wanted", 1, "only now begun|mailbox|FLAGS|irq"),
    ],
)
def test_a_register_that_is_stuck_breaks_a_rule(monkeypatch, register, value, words):
    load = Clock.load

    def stuck(clock, target, given, reset=None):
        load(clock, target, const(value, len(target)) if target.name == register else given, reset)

    monkeypatch.setattr(Clock, "load", stuck)
    assert re.search(words, first_mismatch(SMALL))


def test_the_answer_to_an_access_that_was_given_up_may_not_serve_the_next(monkeypatch):
    load = Clock.load

    def always_wanted(clock, target, given, reset=None):
        load(clock, target, given | target if target.name == "wb_wanted" else given, reset)

    monkeypatch.setattr(Clock, "load", always_wanted)
    assert "FLAGS" in first_mismatch(SMALL)


def test_an_interrupt_in_reset_breaks_a_rule(monkeypatch):
    load = Clock.load

    def raised(clock, target, given, reset=None):
        load(clock, target, given, 1 if target.name == "interrupt" else reset)

    monkeypatch.setattr(Clock, "load", raised)
    assert "irq is high after a cycle of reset" in first_mismatch(SMALL)


@pytest.mark.parametrize(
    ("module", "pin", "words"), [(wishbone, "wb_err_o", "wb_err_o"), (mailbox, "irq", "irq is high")]
)
def test_a_pin_that_is_stuck_breaks_a_rule(monkeypatch, module, pin, words):
    monkeypatch.setattr(module, "drive", lambda to, value: drive(to, const(1) if to.name == pin else value))
    assert words in first_mismatch(SMALL)


def test_options_that_suit_only_axi_are_refused_or_left_behind():
    with pytest.raises(InputError, match="moves 32 bits at a time; leave out stream_width"):
        CoreSpec(4, stream_width=64, bus="wishbone")
    with pytest.raises(InputError, match="leave out framing"):
        CoreSpec(4, framing="batch", bus="axi-lite")
    with pytest.raises(InputError, match="'apb' is not a bus; use one of axi, axi-lite"):
        CoreSpec(4, bus="apb")
    moved = CoreSpec(4, stream_width=64, framing="batch").replace(bus="AXI_Lite")
    assert moved.ports == {"bus": "axi-lite", "stream_width": None, "framing": "packet"}


def test_default_lanes_fill_one_word():
    assert [CoreSpec(30, input_format=form, bus="wishbone").lanes for form in ("s8/5", "s12/5")] == [4, 2]


def test_the_manual_has_the_declared_registers():
    page = (Path(__file__).parents[2] / "docs/buses.md").read_text()
    assert tables.mailbox_table(Mailbox(0)).replace("Address", "Offset") in page
    assert tables.mailbox_field_table() in page
