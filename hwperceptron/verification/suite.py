"""`verify`: directed and random scenarios on one core or network, and what to do when one fails."""

import dataclasses
import shlex
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyrtl

from hwperceptron._support.checks import whole
from hwperceptron._support.files import check_file, check_folder, write_folder
from hwperceptron._support.shown import Shown
from hwperceptron.design import Design
from hwperceptron.errors import InputError, MismatchError
from hwperceptron.model import Model
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.uart import Port, Target, on_uart, target
from hwperceptron.values import Weights
from hwperceptron.verification import serial
from hwperceptron.verification.buses import CHECKS
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.directed import directed
from hwperceptron.verification.frozen import frozen_corners
from hwperceptron.verification.harness import ScenarioResult, Subject, run_scenario
from hwperceptron.verification.jobs import Played, Series, play
from hwperceptron.verification.network import network_scenarios, whole_name
from hwperceptron.verification.randomised import long_run, randomised, soak
from hwperceptron.verification.saved import read_scenario, scenario_text
from hwperceptron.verification.shrink import renumbered, shrink
from hwperceptron.verification.specs import design_to_test, stands_alone
from hwperceptron.verification.stage_bins import stage_bins
from hwperceptron.verification.stimulus import WHOLE, Piece, Scenario

MAX_EXEMPLARS = 10**10
MAX_JOBS = 256
STIMULUS, WAVEFORM = "failure.json", "failure.vcd"

_DEFAULT_EXEMPLARS = {"jit": 10_000, "verilator": 10_000, "icarus": 1_000, "ghdl": 200, "pyrtl": 200}
_USUAL_BEATS = 50  # longer packets than this get fewer exemplars by default
_FEWEST, _SLOWER_BY_LINE = 20, 10
_SHRINK_ATTEMPTS = {"jit": 1500, "verilator": 300}
_SLOW_SHRINK_ATTEMPTS = 60


@dataclass(frozen=True)
class Failure:
    """The first scenario that failed, shrunk. `mismatch` is what the shrunk one gives."""

    mismatch: str
    scenario: Scenario
    stimulus: Path | None = None
    waveform: Path | None = None
    command: str | None = None

    def to_json(self) -> dict[str, Any]:
        scenario = self.scenario
        return vars(self) | {
            "scenario": scenario.name,
            "packets": scenario.packets,
            "accesses": scenario.accesses,
        }


@dataclass(frozen=True, repr=False)
class Verification(Shown):
    _kind = "verification"

    design: Design
    engine: Target
    seed: int
    played: list[Played]
    coverage: Coverage
    failure: Failure | None

    @property
    def spec(self) -> CoreSpec:
        return self.design.spec

    @property
    def port(self) -> Port | None:
        """Of the board that was tested. No cycles were then counted."""
        return self.engine if isinstance(self.engine, Port) else None

    @property
    def exemplars(self) -> int:
        return sum(entry.verdict.exemplars for entry in self.played)

    @property
    def cycles(self) -> int:
        return sum(entry.verdict.cycles for entry in self.played)

    @property
    def weight_checks(self) -> int:
        return sum(entry.verdict.weight_checks for entry in self.played)

    @property
    def mismatches(self) -> int:
        """0 or 1: the run stops at the first."""
        return int(self.failure is not None)

    def to_json(self) -> dict[str, Any]:
        counts = ("engine", "seed", "exemplars", "cycles", "weight_checks", "mismatches")
        return {
            "core": self.spec.options(),
            "network": self.design.describe_stages() or None,
            **{name: getattr(self, name) for name in counts},
            **({"engine": None, "cycles": None} if self.port else {}),
            "port": self.port and self.port.device,
            "coverage": self.coverage.to_json(),
            "scenarios": len(self.played),
            "seconds": sum(entry.seconds for entry in self.played),
            "failure": self.failure and self.failure.to_json(),
        }


def verify(
    core: CoreSpec | Model | Design,
    weights: Weights | None = None,
    engine: str = "jit",
    exemplars: int | None = None,
    seed: int = 0,
    *,
    soak_exemplars: int = 0,
    jobs: int = 1,
    out: str | Path | None = None,
    netlist: pyrtl.Block | None = None,
    port: str | None = None,
    baud: int | None = None,
    timeout: float | None = None,
) -> Verification:
    """Check a core that holds `weights` after reset: directed corners, then `exemplars` random ones.

    `soak_exemplars` more follow at full speed. A failure is shrunk, and saved in the folder `out` if one is
    given. A frozen core with no weights gets random ones. The last layer is checked alone on AXI ports, and
    then any stages and other bus with it, for which `netlist` stands in. A bare core is checked as it is. A
    board on `port` is checked only through its serial line. Without that or a `netlist`, `jobs` processes
    share the scenarios, and the report is the same for any number.
    """
    whole("exemplars", exemplars or 0, 0, MAX_EXEMPLARS)
    whole("soak_exemplars", soak_exemplars, 0, MAX_EXEMPLARS)
    whole("seed", seed)
    whole("jobs", jobs, 1, MAX_JOBS)
    if out is not None and Path(out).exists():  # a pass writes nothing, and needs no place to write
        check_folder(Path(out), [Path(STIMULUS), Path(WAVEFORM)])
    design, where = design_to_test(core, weights, seed), target(engine, port, baud, timeout)
    alone, campaign = design.layer_alone, list[Series]()
    if isinstance(where, Port):
        design, coverage, jobs = on_uart(design), Coverage(design.spec, bins=()), 1
    else:
        coverage, scenarios = plan(alone, seed, exemplars, engine)
        campaign.append(Series(alone, coverage, scenarios, netlist if stands_alone(design) else None))
    if not stands_alone(design):
        coverage.network, coverage.network_name = _whole_coverage(design, where), whole_name(design)
        at_ports = partial(design_scenarios, design, seed, exemplars, where)
        campaign.append(Series(design, coverage.network, at_ports, netlist))
    if soak_exemplars:
        first = campaign[0]
        campaign.insert(1, first._replace(scenarios=partial(soak, first.design, seed, soak_exemplars)))
    played, failed = play(campaign, where, jobs)
    if failed is None:
        failure = None
    elif isinstance(where, Port):  # it may never come again, and has no waveform
        failure = Failure(str(played[-1].verdict.mismatch), failed[1])
    else:
        failure = _failure(*failed, out)
    return Verification(design, where, seed, played, coverage, failure)


def _whole_coverage(design: Design, engine: Target) -> Coverage:
    """Empty coverage for a design with stages or another bus."""
    blank = partial(Coverage, design.spec, inlet=design.inlet, stage_bins=stage_bins(design))
    if design.spec.bus == "uart":
        return blank(unreachable=serial.unreachable(engine), bus_bins=serial.BINS)
    return blank(bus_bins=CHECKS[design.spec.bus].bins)


def plan(
    design: Design, seed: int, exemplars: int | None = None, engine: str = "jit"
) -> tuple[Coverage, Callable[[Piece], Iterator[Scenario]]]:
    """Empty coverage for a layer alone, and the scenarios that `verify` plays on it."""
    spec, bus = design.spec, CHECKS[design.spec.bus]
    z_range, unreachable, first = None, bus.unreachable(spec), list(bus.scenarios(design, seed))
    if spec.frozen:
        corners = frozen_corners(spec, design.layer.initial_weights, seed)
        z_range = corners.z_range
        unreachable |= corners.unreachable
        first.append(corners.scenario)
    coverage = Coverage(spec, z_range, unreachable, bus_bins=bus.bins)
    if exemplars is None:
        exemplars = _default_exemplars(design, engine)
    return coverage, partial(_layer_scenarios, first, design, seed, exemplars)


def _layer_scenarios(
    first: list[Scenario], design: Design, seed: int, exemplars: int, piece: Piece
) -> Iterator[Scenario]:
    if not piece.number:
        yield from first
        yield from directed(design, seed)
    yield from randomised(design, seed, exemplars, piece)
    if piece.number == piece.parts - 1:
        yield from long_run(design, seed, exemplars)


def design_scenarios(
    design: Design, seed: int, exemplars: int | None = None, engine: Target = "jit", piece: Piece = WHOLE
) -> Iterator[Scenario]:
    """Those that `verify` plays at the design's own ports."""
    if design.spec.bus == "uart" or isinstance(engine, Port):
        usual = _default_exemplars(design, "jit" if isinstance(engine, Port) else engine) // _SLOWER_BY_LINE
        count = max(_FEWEST, usual) if exemplars is None else exemplars
        return iter(()) if piece.number else serial.serial_scenarios(design, seed, count, engine)
    if stands_alone(design):
        return plan(design, seed, exemplars, engine)[1](piece)
    count = _default_exemplars(design, engine) if exemplars is None else exemplars
    return network_scenarios(design, seed, count, piece)


def _default_exemplars(design: Design, engine: str) -> int:
    """The engine's usual number, or fewer in proportion if an exemplar takes many cycles."""
    layout, usual = exemplar_layout(design.inlet), _DEFAULT_EXEMPLARS.get(engine, 0)
    frames = max(layout.fewest_frames, layout.frames // 16)  # most packets of events are short
    in_stages = design.stage_cycles // 4  # they seldom take as long as they may
    cycles = max(_USUAL_BEATS, layout.framing.beats * frames, design.layer.interval(frames), in_stages)
    return max(_FEWEST, usual * _USUAL_BEATS // cycles)


def replay(
    path: str | Path, engine: str = "jit", vcd: str | Path | None = None, netlist: pyrtl.Block | None = None
) -> ScenarioResult:
    """Play a saved scenario again."""
    design, scenario = read_scenario(Path(path))
    subject = Subject.of(design, engine, netlist)
    if vcd is not None:
        check_file(Path(vcd))
    verdict = run_scenario(subject, scenario)
    if vcd is not None:
        run_scenario(subject, scenario, vcd=Path(vcd), vcd_end=verdict.cycles + 1)
    return verdict


def _failure(subject: Subject, scenario: Scenario, out: str | Path | None) -> Failure:
    """Shrink a failing scenario, on the JIT if it fails there too, and save it in `out` with its waveform."""
    assert isinstance(subject.engine, str)
    quick = subject if subject.engine == "jit" else dataclasses.replace(subject, engine="jit")
    judge = quick if run_scenario(quick, scenario).mismatch else subject
    attempts = _SHRINK_ATTEMPTS.get(str(judge.engine), _SLOW_SHRINK_ATTEMPTS)
    short = shrink(scenario, lambda candidate: bool(run_scenario(judge, candidate).mismatch), attempts)
    short = renumbered(short)
    if not (verdict := run_scenario(subject, short)).mismatch:
        short, verdict = scenario, run_scenario(subject, scenario)
    failure = Failure(str(verdict.mismatch), short)
    if out is None:
        return failure
    stimulus, waveform = Path(out, STIMULUS), Path(out, WAVEFORM)
    files = {Path(STIMULUS): scenario_text(subject.design, short, failure.mismatch)}
    try:
        with tempfile.TemporaryDirectory() as scratch:
            run_scenario(subject, short, vcd=Path(scratch, WAVEFORM), vcd_end=verdict.cycles + 1)
            files[Path(WAVEFORM)] = Path(scratch, WAVEFORM).read_text(encoding="utf-8")
        write_folder(Path(out), files)
    except InputError as error:  # the mismatch is the bigger news
        raise MismatchError(f"{failure.mismatch}. The failure was not saved: {error}") from None
    name = f"./{stimulus}" if str(stimulus).startswith("-") else str(stimulus)
    command = shlex.join(["hwperceptron", "replay", name, "--engine", subject.engine])
    return dataclasses.replace(failure, stimulus=stimulus, waveform=waveform, command=command)
