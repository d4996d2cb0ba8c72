"""The bus uart: the same results as on AXI, even on a bad line, and a `verify` that finds its faults."""

import zlib
from pathlib import Path

import numpy as np
import pytest
import simpy
from evidence.mutants import STUCK, Mutant, mutate

from hwperceptron import (
    CheckedCore,
    CheckedDevice,
    CoreSpec,
    Exemplars,
    InputError,
    Traffic,
    pack,
    replay,
    train,
    verify,
)
from hwperceptron.conformance import Runner
from hwperceptron.design import Design
from hwperceptron.export import tables
from hwperceptron.uart import on_uart, open_line
from hwperceptron.uart.messages import Deframer, framed
from hwperceptron.verification.harness import Subject, run_scenario
from hwperceptron.verification.suite import design_scenarios

SMALL = CoreSpec(3, 2, 2, "s4/1", "s7/1", bus="uart")


def random_packets(spec, rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, spec.inputs))
    return pack(spec, Exemplars.quantise(spec, x, random.integers(spec.classes, size=rows)))


def test_verify_passes_and_hits_every_bin():
    report = verify(SMALL, exemplars=500)
    assert (report.failure, report.coverage.missed) == (None, [])
    assert {"bus_bad_stop_bit", "bus_answer_byte_lost"} <= report.coverage.to_json()["bins"].keys()


@pytest.mark.parametrize(
    "spec",
    [
        CoreSpec(3, 3, frozen=True, bus="uart"),
        CoreSpec(40, events=True, max_events=5, raw_format="u6/0", memory=4, rehearse=2, bus="uart"),
    ],
    ids=["frozen", "staged"],
)
def test_other_designs_pass_at_their_ports(spec):
    assert verify(spec, exemplars=50).failure is None


@pytest.mark.parametrize("options", [{}, {"hidden": 4}])
def test_training_gives_the_weights_of_the_axi_core(options):
    plain, serial = (train("iris", epochs=2, bus=each, **options) for each in ("axi", "uart"))
    assert serial.model.weights == plain.model.weights
    assert serial.stream.snapshots == plain.stream.snapshots
    assert serial.stream.updates == plain.stream.updates > 0
    assert on_uart(plain.model.design).identity == plain.model.with_core(bus="uart").design.identity


@pytest.mark.parametrize(("engine", "tools"), [("icarus", ["iverilog"]), ("ghdl", ["ghdl"]), ("pyrtl", [])])
def test_other_engines_give_the_same_results_in_the_same_cycles(engine, tools, need):
    need(*tools)
    spec, seen = SMALL, []
    for each in ("jit", engine):
        with Runner(Design.of(spec), each, built_in=True) as runner:
            seen.append(runner.present(random_packets(spec, 2)))
    assert (seen[0].results, seen[0].cycles) == (seen[1].results, seen[1].cycles)


def test_an_exemplar_and_a_result_may_be_longer_than_a_message():
    spec = CoreSpec(600, 140, 1, "s8/5", "s10/5", passes=140, bus="uart")
    with CheckedCore(spec) as core:
        done = core.present(random_packets(spec, 2))
    assert done.updates == 2
    assert done.line.bytes > 2 * 2 * 512


class Noisy:
    """Of the bytes each way, one in 3,600 is lost and as many are damaged."""

    def __init__(self, line):
        self.line, self.random = line, np.random.default_rng(1)

    def __getattr__(self, name):
        return getattr(self.line, name)

    def spoilt(self, data):
        fates = self.random.integers(3600, size=len(data))
        return bytes(
            byte ^ 0x10 * (fate == 1) for byte, fate in zip(data, fates.tolist(), strict=True) if fate
        )

    def exchange(self, sent, replies, cycles):
        return [self.spoilt(each) for each in self.line.exchange(self.spoilt(sent), replies, cycles)]


def test_a_noisy_line_learns_each_exemplar_once():
    design, axi = Design.of(SMALL), SMALL.replace(bus="axi")
    with Runner(design, line=Noisy(open_line(design, "jit"))) as noisy, CheckedCore(axi) as clean:
        done = noisy.present(random_packets(SMALL, 16), np.arange(20_000) % 16)
        assert done.results == clean.present(random_packets(axi, 16), np.arange(20_000) % 16).results
        assert noisy.weights() == clean.weights()
    assert done.line.resent > 50
    assert done.line.requests > 256, "the numbers have wrapped"


def test_messages_are_framed_as_the_manual_says():
    body = bytes([1, 0x7E, 0x7D, 0x5E])
    assert (
        framed(body)
        == bytes([0x7E, 1, 0x7D, 0x5E, 0x7D, 0x5D, 0x5E]) + zlib.crc32(body).to_bytes(4, "little") + b"\x7e"
    )
    deframer = Deframer()
    stream = b"noise\x7d" + framed(body) + framed(body)[:-2] + framed(bytes(509)) + framed(b"\2")
    assert [found for byte in stream for found in deframer.feed(bytes([byte]))] == [body, b"\2"]


def stuck(register, bit, value):
    core = Design.of(SMALL).netlist()
    net = next(net for net in core.logic if net.dests and net.dests[0].name == register)
    bit %= len(net.dests[0])
    return mutate(core, [Mutant(STUCK, f"{net.args[0].name}__0", bit=bit, value=value)], switched=False)


@pytest.mark.parametrize(
    ("register", "bit", "value", "message"),
    [
        ("request_spoilt", 0, 0, "a damaged request is answered"),
        ("command_number", 7, 1, "a repeated number gets a new answer|in the golden model"),
        ("command_waited", -1, 0, "a sound request gets no sound answer"),
        ("command_used", 0, 0, "the host is told that the board was reset"),
        ("command_ending", 1, 0, "where MALFORMED is due"),
        ("tx_bits", 8, 0, "uart_tx"),
        ("tx_timer", 12, 0, "uart_tx"),
        ("rx_timer", 10, 0, "a sound request gets no sound answer"),
    ],
)
def test_a_fault_in_the_adapter_is_found(register, bit, value, message):
    design = Design.of(SMALL)
    subject = Subject.of(design, netlist=stuck(register, bit, value))
    found = next(
        filter(None, (run_scenario(subject, each).mismatch for each in design_scenarios(design, 0, 20)))
    )
    assert any(each in found for each in message.split("|")), found


def test_a_failure_is_saved_with_its_waveform_and_replays(tmp_path):
    faulty = stuck("command_ending", 0, 0)
    failure = verify(SMALL, exemplars=0, netlist=faulty, out=tmp_path).failure
    assert replay(failure.stimulus, netlist=faulty).mismatch == failure.mismatch
    assert replay(failure.stimulus).mismatch is None
    assert "uart_tx" in failure.waveform.read_text()


def test_what_needs_streams_is_refused():
    with pytest.raises(InputError, match="sets its own pace"):
        CheckedCore(SMALL, traffic=Traffic(gaps=0.5))
    with pytest.raises(InputError, match="use CheckedCore"):
        CheckedDevice(simpy.Environment(), SMALL)


def test_the_manual_has_the_declared_tables():
    page = (Path(__file__).parents[2] / "docs/uart.md").read_text()
    assert tables.command_table() in page
    assert tables.status_table() in page
