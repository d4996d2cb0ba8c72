"""Running one scenario on one core, with every check on."""

import contextlib
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyrtl
import simpy

from hwperceptron.conformance import CheckedDevice, Runner
from hwperceptron.conformance.checked_device import CheckedSerialDevice
from hwperceptron.design import Design
from hwperceptron.errors import MismatchError
from hwperceptron.golden.layer import COUNTS
from hwperceptron.packets import Packets
from hwperceptron.simulation import Traffic
from hwperceptron.simulation.recorder import Probe
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import COUNTERS, FLUSH, WORD_BITS
from hwperceptron.uart import Port, Target
from hwperceptron.uart.client import Line, WrongBoard
from hwperceptron.uart.port import PortLine
from hwperceptron.uart.simulated_line import EnginePins, SimulatedLine
from hwperceptron.values import Indices
from hwperceptron.verification import serial
from hwperceptron.verification.buses import bus_rules
from hwperceptron.verification.buses.uart import CheckedLine
from hwperceptron.verification.checker import Checker
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.cycle_rules import CycleChecker
from hwperceptron.verification.decode import abandoned
from hwperceptron.verification.pipeline_rules import PipelineRules
from hwperceptron.verification.specs import stands_alone
from hwperceptron.verification.stage_rules import stage_rules
from hwperceptron.verification.stimulus import Abandon, Access, Drain, Preset, Reset, Scenario, Send, Wait
from hwperceptron.verification.timed import send_timed
from hwperceptron.verification.watch import PRESET, WeightWatch, tapped

_NEVER = 1e-9  # rounds to no pause at all, but keeps the bench the same, so that it is compiled once
_AFTERMATH = 64  # idle cycles in which a stray result would show
_LONGEST_AFTERMATH = 1 << 12  # more of them, for a slow design
_WAVEFORM_CYCLES = 10_000


@dataclass(frozen=True, eq=False)
class Subject:
    """What is under test. `straps` hold any extra inputs of `circuit`."""

    design: Design
    engine: Target
    circuit: pyrtl.Block
    straps: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, design: Design, engine: Target = "jit", netlist: pyrtl.Block | None = None) -> Self:
        """`netlist` stands in for the design's own."""
        circuit = netlist or design.netlist()
        return cls(design, engine, tapped(design.spec, circuit) if _shows_weights(design) else circuit)


def _shows_weights(design: Design) -> bool:
    """Whether they can be compared after every update."""
    return stands_alone(design) and not design.spec.frozen


class ScenarioResult(NamedTuple):
    exemplars: int  # results checked
    weight_checks: int
    cycles: int
    mismatch: str | None


def run_scenario(
    subject: Subject,
    scenario: Scenario,
    coverage: Coverage | None = None,
    vcd: Path | None = None,
    vcd_end: int = _WAVEFORM_CYCLES,
    probes: tuple[Probe, ...] = (),
) -> ScenarioResult:
    """Run until the end or the first mismatch. A waveform shows the cycles that lead up to `vcd_end`."""
    if subject.design.spec.bus == "uart":
        return _run_on_line(subject, scenario, coverage, vcd, vcd_end, probes)
    design, pauses, watched = subject.design, scenario.pauses, scenario.watched
    rules, watch = [*bus_rules(design), *stage_rules(design)], None
    if pipeline := design.open_pipeline:
        rules.append(PipelineRules(pipeline))
    if _shows_weights(design):
        watch = WeightWatch(design.spec, watched)
    checker = Checker(design, watch, coverage) if watched else Checker(design, None, None)
    cycle_checker = CycleChecker(rules, coverage, watched)
    probes = (cycle_checker, *([watch] if watch else []), *probes)
    traffic = Traffic(
        gaps=pauses.gaps,
        stalls=pauses.stalls or _NEVER,
        host_pauses=pauses.host,
        host_overlap=pauses.overlap or _NEVER,
        seed=pauses.seed,
        vcd=vcd,
        vcd_window=_leading_up_to(vcd_end),
    )
    runner = Runner(
        design,
        subject.engine,
        traffic,
        built_in=True,
        scoreboard=checker,
        netlist=subject.circuit,
        probes=probes,
    )
    device, mismatch = runner.device, None
    assert isinstance(device, CheckedDevice)
    try:
        with contextlib.ExitStack() as stack:
            stack.callback(cycle_checker.check)  # its finding replaces any later error
            stack.enter_context(runner)
            for name, value in subject.straps.items():
                device.force(name, value)
            runner.wait(device.env.process(_play(device, scenario)))
    except MismatchError as error:
        mismatch = str(error)
    cycles = device.cycle if cycle_checker.broken_at is None else cycle_checker.broken_at + 1
    return ScenarioResult(checker.checked, checker.weight_checks, cycles, mismatch)


def _run_on_line(
    subject: Subject,
    scenario: Scenario,
    coverage: Coverage | None,
    vcd: Path | None,
    vcd_end: int,
    probes: tuple[Probe, ...],
) -> ScenarioResult:
    checker, mismatch = Checker(subject.design, None, coverage), None
    with contextlib.ExitStack() as stack:
        if vcd:
            from hwperceptron.simulation.waveform import Waveform

            waveform = Waveform(vcd, subject.circuit, _leading_up_to(vcd_end), Traffic().clock_mhz)
            probes = (*probes, stack.enter_context(contextlib.closing(waveform)))
        line = CheckedLine(_line_to(subject, probes), scenario.pauses, coverage)
        stack.callback(line.close)
        try:
            runner = Runner(subject.design, subject.engine, built_in=True, scoreboard=checker, line=line)
            device = runner.device
            assert isinstance(device, CheckedSerialDevice)
            runner.wait(device.env.process(serial.play(device, line, scenario)))
        except MismatchError as error:
            mismatch = str(error)
        except WrongBoard as error:
            if isinstance(subject.engine, Port):
                raise
            mismatch = f"the host is told that {error}"
    return ScenarioResult(checker.checked, 0, line.cycle, mismatch)


def _line_to(subject: Subject, probes: tuple[Probe, ...]) -> Line:
    if isinstance(subject.engine, Port):
        return PortLine(subject.engine)
    pins = EnginePins(subject.circuit, subject.engine, probes)
    for name, value in subject.straps.items():
        pins.force(name, value)
    return SimulatedLine(pins)


def _leading_up_to(cycle: int) -> tuple[int, int]:
    return max(0, cycle - _WAVEFORM_CYCLES), cycle


def _play(device: CheckedDevice, scenario: Scenario) -> Generator[simpy.Event, Any, None]:
    env, owed = device.env, list[simpy.Event]()
    for step in (*scenario.steps, Drain()):
        match step:
            case Send(timed=True):
                yield env.all_of(owed)
                yield from send_timed(device, step)
            case Send(packets, order):
                batched = _in_batches(packets, order) if device.spec.batches else packets
                owed.append(device.send(batched, order, keep=False))
            case Abandon(beats):
                owed.append(device.send(abandoned(device.design.inlet, beats), keep=False))
                yield from _flush(device)
            case Access(rows):
                owed.append(device.host.access(*rows.T))
            case Wait(cycles):
                yield env.timeout(cycles)
            case Reset(cycles):
                yield device.reset(cycles)
            case Preset(value):
                yield env.all_of(owed)
                yield from _preset(device, value)
            case Drain():
                yield env.all_of(owed)
                owed = []
    yield device.check_state()
    yield env.timeout(_AFTERMATH + min(device.design.longest_exemplar, _LONGEST_AFTERMATH))


def _in_batches(packets: Packets, order: Indices) -> Packets:
    """Join packets into buffers, short and long. One that is cut short must end its own, as must the last."""
    random, lengths = np.random.default_rng(len(order)), np.diff(packets.starts)
    layout = exemplar_layout(packets.spec)
    continues = random.random(len(packets)) < random.choice([0.5, 0.9, 1.0])
    continues &= lengths == layout.frames * layout.framing.beats
    continues[order[-1:]] = False
    return packets.joined(continues)


def _flush(device: CheckedDevice) -> Generator[simpy.Event, Any, None]:
    """Write CONTROL.flush once every beat is in, and keep the other settings."""
    address = device.host.map["CONTROL"].address
    settings = yield device.host.access([address])
    start = device.cycle
    while device.sending:
        yield device.env.timeout(1 + (device.cycle - start) // 4)
    yield device.host.access([address], [True], [int(settings["value"][0]) | FLUSH.mask])


def _preset(device: CheckedDevice, value: int) -> Generator[simpy.Event, Any, None]:
    """Put `value` in every counter, of the hardware and of the golden model, once the core is idle."""
    yield device.check_state()
    device.force(PRESET, 1 << WORD_BITS | value)
    yield device.env.timeout(1)
    device.force(PRESET, 0)
    for name in COUNTERS:
        device.scoreboard.layer.counts[COUNTS.index(name.lower())] = value
