"""What makes a long job quick changes none of its results."""

import threading

import numpy as np
import pyrtl
import pytest
import simpy

from hwperceptron import CoreSpec, MismatchError, train
from hwperceptron.conformance import CheckedDevice
from hwperceptron.conformance.scoreboard import Scoreboard
from hwperceptron.design import Design
from hwperceptron.engines.jit import compiler, executable
from hwperceptron.packets import pack
from hwperceptron.simulation import device, monitor
from hwperceptron.simulation.forecast import forecast
from hwperceptron.simulation.ring import Ring
from hwperceptron.spec import REFERENCE_CORES
from hwperceptron.values import Exemplars

random = np.random.default_rng(0)
X, Y = random.integers(-60, 60, (300, 24)) / 32, random.integers(2, size=300)


def test_a_forecast_names_only_what_the_cores_have():
    designs = [Design.of(REFERENCE_CORES[name]) for name in ("gate", "small30", "digits")]
    kinds = pyrtl.Register, pyrtl.Input
    known = {wire.name for design in designs for wire in design.netlist().wirevector_subset(kinds)}
    for design in designs:
        _, steady, usual, constant, _ = forecast(design, None, 1)
        assert {*steady, *usual, *constant} - known == {"request_limit", "commit_limit"}  # the bench's


@pytest.mark.parametrize("bus", ["axi", "axi-lite", "wishbone", "bare"])
def test_a_forecast_has_the_cycles_of_a_stream_with_no_updates(bus):
    spec = CoreSpec(24, bus=bus)
    with CheckedDevice(simpy.Environment(), spec) as core:
        cycles = core.env.run(core.send(pack(spec, Exemplars.quantise(spec, X)))).cycles
    assert forecast(Design.of(spec), None, 200).cycles == cycles[250] - cycles[50]


@pytest.mark.parametrize(
    "options", [{"lanes": 24}, {"lanes": 2, "margin": 3}, {"lanes": 7, "weight_format": "s7/5"}]
)
def test_a_forecast_variant_runs_the_epochs_and_gives_the_same_run(options, monkeypatch):
    def run():
        executable.executable.cache_clear()
        done = train(X, Y, scale="none", input_format="s8/5", keep="last", epochs=8, details=False, **options)
        return (
            done.stream.cycles,
            done.stream.saturations,
            [epoch[:4] for epoch in done.history],
            done.state.last,
        )

    expected, expect, used = run(), executable.Executable.expect, set()
    monkeypatch.setattr(executable, "SHORT_JOB", 1000)
    monkeypatch.setattr(
        executable.Executable, "expect", lambda code, *job: used.add(code) or expect(code, *job)
    )
    assert run() == expected
    (code,) = used
    assert code.variants == 1
    assert 2 * executable.WARM_UP - code.shared[0] < expected[0] / 10  # cycles of the general code


@pytest.mark.parametrize(("units", "lanes"), [(1, 24), (1, 5), (60, 1)])
def test_a_sampled_variant_has_several_paths_and_gives_the_same_stream(units, lanes, monkeypatch):
    spec = CoreSpec(24, units, lanes)
    packets, order = pack(spec, Exemplars.quantise(spec, X, Y)), np.arange(60_000 // spec.rows) % len(X)

    def stream():
        executable.executable.cache_clear()
        with CheckedDevice(simpy.Environment(), spec) as core:
            return core.env.run(core.send(packets, order)).cycles.tolist(), core.env.run(core.check_state())

    monkeypatch.setattr(executable, "WARM_UP", 1 << 40)
    expected, sample, paths = stream(), compiler.sampled_paths, []
    monkeypatch.setattr(compiler, "sampled_paths", lambda *basis: paths.extend(sample(*basis)) or paths)
    monkeypatch.setattr(executable.cache, "cached", lambda kind, key, make: make())
    for name, value in {"WARM_UP": 5000, "SNAPSHOTS": 400, "MAX_GAP": 20, "MAX_VARIANTS": 1}.items():
        monkeypatch.setattr(executable, name, value)
    assert stream() == expected
    assert len(paths) > 1
    assert max(len(path.assumed) for path in paths) < 40  # and so not something for each unit


class Spy(Scoreboard):
    """Notes who calls it, and has its golden model go wrong after so many results."""

    def __init__(self, design, sound=float("inf")):
        super().__init__(design)
        self.sound, self.threads = sound, set()

    def answered(self, answers):
        self.threads.add(threading.current_thread())
        self.layer.weights.bias[...] += self.checked >= self.sound
        super().answered(answers)


@pytest.fixture
def stream(monkeypatch):
    monkeypatch.setattr(monitor, "cores", lambda: 2)
    monkeypatch.setattr(device, "_STREAM_CHUNK", 10_000)
    spec = CoreSpec(24, lanes=24)

    def start(**faults):
        env, spy = simpy.Environment(), Spy(Design.of(spec), **faults)
        core = CheckedDevice(env, spec, scoreboard=spy)
        return core, core.stream(pack(spec, Exemplars.quantise(spec, X, Y)), 45_000)

    return start


def test_another_thread_checks_a_long_stream_and_has_finished_by_its_end(stream):
    core, streaming = stream()
    core.env.run(streaming)
    assert core.scoreboard.checked == 45_000
    assert len(core.scoreboard.threads) > 1
    core.env.run(core.check_state())


def test_a_mismatch_on_that_thread_reaches_the_caller(stream):
    core, streaming = stream(sound=5000)
    with pytest.raises(MismatchError, match="z is"):
        core.env.run(streaming)
    assert core.scoreboard.checked < 20_000


def test_a_host_that_comes_between_bursts_is_checked_in_its_place(stream):
    core, streaming = stream()
    while not core.scoreboard.checked:
        core.env.step()
    core.host.freeze()
    core.env.run(core.host.clear())
    core.env.run(streaming)
    assert not core.env.run(core.check_state()).any()


def test_the_window_is_filled_again_only_for_other_rows_or_packets(monkeypatch):
    spec, fills, gather = CoreSpec(24, lanes=24), [], Ring.gather
    monkeypatch.setattr(Ring, "gather", lambda *given: fills.append(len(given[2])) or gather(*given))
    first, other = (pack(spec, Exemplars.quantise(spec, x, Y)) for x in (X, -X))
    up, down = np.arange(300), np.arange(300)[::-1]
    sends = [(first, up), (first, up[:90]), (first, up), (first, down), (other, down), (first, None)]
    with CheckedDevice(env := simpy.Environment(), spec) as core:
        env.run(env.all_of([core.send(*each) for each in [*sends, (other, down)]]))
        assert core.scoreboard.checked == 6 * 300 + 90
    assert fills == [300] * 4
