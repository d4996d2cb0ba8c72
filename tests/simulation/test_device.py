import numpy as np
import pyrtl
import pytest
import simpy
from vcd.reader import TokenKind, tokenize

from hwperceptron import CoreSpec, InputError, MismatchError
from hwperceptron.conformance import CheckedCore, CheckedDevice
from hwperceptron.design import Design
from hwperceptron.errors import HangError
from hwperceptron.hardware.buses import beats
from hwperceptron.hardware.buses.axi_ports import stream_ports
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Trace
from hwperceptron.hardware.lib.wires import const, drive, named, new_block
from hwperceptron.packets import pack
from hwperceptron.simulation import Device, Traffic, bursty, periodic, poisson, timestamps
from hwperceptron.simulation.statistics import Histogram
from hwperceptron.spec import REFERENCE_CORES
from hwperceptron.values import Exemplars, Weights

FOLDED = CoreSpec(6, 2, 2)


def noise(spec, count, learn=True, seed=0):
    random = np.random.default_rng(seed)
    x, labels = random.normal(size=(count, spec.inputs)), random.integers(spec.classes, size=count)
    return pack(spec, Exemplars.quantise(spec, x, labels, learn))


class Ports:
    """A probe on every port."""

    window = (0, float("inf"))

    def __init__(self, spec):
        block = Design.of(spec).netlist()
        self.signals = sorted(wire.name for wire in block.wirevector_subset((pyrtl.Input, pyrtl.Output)))
        self.rows = []

    def record(self, first_cycle, values):
        assert first_cycle == sum(map(len, self.rows))
        valid = {"s_axis_tdata": values["s_axis_tvalid"], "s_axis_tlast": values["s_axis_tvalid"]}
        self.rows.append(np.hstack([values[name] * valid.get(name, 1) for name in self.signals]))


def busy_system(spec, traffic, burst, engine="jit", count=20):
    """Two cores, a host, a reset, and a process that passes one core's results to the other."""
    env, log = simpy.Environment(), []
    probes = [Ports(spec), Ports(spec)]
    first, second = (CheckedDevice(env, spec, engine, None, traffic, burst=burst, probes=[p]) for p in probes)
    packets = noise(spec, count)

    def relay():
        for lap in range(4):
            arrivals = traffic and env.now + np.arange(count) * lap
            delivery = yield first.send(packets, arrivals=arrivals)
            log.append((env.now, delivery.cycles.tolist(), delivery.dropped, delivery.lost))
            second.send(packets, np.flatnonzero(delivery.results.updated))
            yield env.timeout(lap * 2.5)

    def host():
        for step in range(6):
            yield env.timeout(37)
            log.append((env.now, (yield second.host.read("EXEMPLARS"))))
            yield first.host.load_weights(Weights.of(spec, step % 2))
            if step % 2:
                extra = first.send(packets)
                yield env.timeout(5)
                yield first.reset(2)
                log.append((env.now, [], 0, (yield extra).lost))

    env.process(relay())
    env.process(host())
    env.run()
    for device in (first, second):
        env.run(device.check_state())
    first.peek_weights()
    return log, [np.vstack(probe.rows).tobytes() for probe in probes]


@pytest.mark.parametrize("spec", [REFERENCE_CORES["gate"], FOLDED], ids=["gate", "folded"])
@pytest.mark.parametrize(
    "traffic",
    [None, Traffic(fifo=3, drop=True, gaps=0.2, stalls=0.4, host_pauses=0.3)],
    ids=["plain", "timed"],
)
def test_every_burst_length_gives_the_same_trace(spec, traffic):
    lockstep = busy_system(spec, traffic, 1)
    assert sum(entry[3] for entry in lockstep[0] if len(entry) > 2), "the reset should lose something"
    for burst in (2, 7, 64, None):
        assert busy_system(spec, traffic, burst) == lockstep


@pytest.mark.parametrize("spec", [REFERENCE_CORES["gate"], FOLDED], ids=["gate", "folded"])
def test_the_jit_equals_pyrtl_on_every_port_in_every_cycle(spec):
    traffic = Traffic(gaps=0.2, stalls=0.4, host_pauses=0.3)
    assert busy_system(spec, traffic, None, "jit", 3) == busy_system(spec, traffic, None, "pyrtl", 3)


@pytest.mark.parametrize("traffic", [None, Traffic(fifo=2, drop=True, stalls=0.3)], ids=["plain", "timed"])
def test_a_core_beside_another_finishes_when_it_would_alone(traffic):
    def system(seeds):
        env, logs = simpy.Environment(), {seed: [] for seed in seeds}

        def feed(seed):
            device, random = CheckedDevice(env, FOLDED, traffic=traffic), np.random.default_rng(seed)
            packets, answered = noise(FOLDED, 50, seed=seed), 0
            for _ in range(20):
                order = random.integers(50, size=random.integers(1, 40))
                gaps = random.choice([0, 3, 2000], len(order), p=[0.5, 0.45, 0.05])  # some outlast a hang
                delivery = yield device.send(packets, order, traffic and env.now + gaps.cumsum())
                answered += len(delivery.cycles)
                assert device.scoreboard.checked == answered
                logs[seed].append((env.now, delivery.cycles.tolist(), (yield device.host.read("UPDATES"))))

        env.run(env.all_of([env.process(feed(seed)) for seed in seeds]))
        return logs

    assert system([1, 2, 3]) == system([1]) | system([2]) | system([3])


def fifo_model(arrivals, depth, service, drop):
    """Entry cycles (None if dropped) for a FIFO whose server takes `service` cycles per packet."""
    leaves, entries, previous = [], [], -1
    for arrival in arrivals:
        cycle = max(arrival, previous + 1)
        if len(leaves) >= depth and leaves[-depth] >= cycle:
            if drop:
                entries.append(None)
                previous = cycle
                continue
            cycle = leaves[-depth] + 1
        leaves.append(max(cycle, leaves[-1] + 1 if leaves else 0) + service - 1)
        entries.append(previous := cycle)
    return entries, leaves


@pytest.mark.parametrize("drop", [False, True])
def test_the_fifo_and_its_statistics_match_a_queueing_model(drop):
    count, frames = 90_000, FOLDED.rows + 1  # several windows' worth
    env, packets = simpy.Environment(), noise(FOLDED, 100, learn=False)
    device = CheckedDevice(env, FOLDED, traffic=Traffic(fifo=5, drop=drop, clock_mhz=50))
    arrivals = 20 + poisson(4.3, seed=1).schedule()(count)
    delivery = env.run(device.send(packets, np.arange(count) % 100, arrivals))
    entries, leaves = fifo_model(arrivals.tolist(), 5, frames, drop)
    kept = np.flatnonzero([entry is not None for entry in entries])
    done = np.array(leaves) + Timing(FOLDED).latency(frames) - frames
    assert (delivery.answered.tolist(), delivery.cycles.tolist()) == (kept.tolist(), done.tolist())

    stats, latency = device.statistics(), done - arrivals[kept]
    assert (stats.dropped, delivery.dropped > 0) == (count - len(kept), drop)
    assert stats.latency.percentile(99) == np.percentile(latency, 99, method="inverted_cdf")
    assert stats.latency.summary()["mean"] == pytest.approx(latency.mean())
    assert stats.occupancy.sum == sum(leaves) - sum(entries[k] for k in kept)
    assert (stats.occupancy.max, stats.source_blocked_cycles > 0) == (5, not drop)
    assert stats.exemplars_per_second == pytest.approx(len(kept) / env.now * 50e6)
    assert stats.replay_cycles == stats.input_stall_cycles == stats.output_stall_cycles == 0


def test_stalls_and_replays_are_counted():
    spec = REFERENCE_CORES["gate"]
    with CheckedCore(spec, traffic=Traffic(arrivals=periodic(40), stalls=[True] * 9 + [False])) as checked:
        run = checked.present(noise(spec, 100))
        stats = checked.statistics()
    wait = stats.latency.max - (Timing(spec).latency(1) - 1)
    assert 0 < wait < 10
    assert (stats.output_stall_cycles, stats.replay_cycles) == (100 * wait, run.updates)


def test_a_result_that_comes_before_its_packet_is_a_mismatch():
    spec, env = CoreSpec(2, frozen=True), simpy.Environment()
    with new_block() as eager:
        pyrtl.Input(1, "aresetn")
        drive(stream_ports("s_axis", 24, master=False).tready, const(1))
        results = stream_ports("m_axis", 64, master=True)
        for wire in (results.tdata, results.tvalid, results.tlast):
            drive(wire, const(1, len(wire)))
        for name in Trace._fields:
            named(f"trace_{name}", const(0))
    device = Device(env, spec, traffic=Traffic(), netlist=eager)
    with pytest.raises(MismatchError, match="cycle 0: the hardware sent a result before its packet"):
        env.run(device.send(noise(spec, 1), arrivals=[5]))


def test_arrival_patterns():
    assert periodic(2.5).schedule()(4).tolist() == [0, 3, 5, 8]
    assert bursty(3, 10, spacing=2).schedule()(5).tolist() == [0, 2, 4, 10, 12]
    assert timestamps([1.0, 1.1, 1.4], 100).schedule()(5).tolist() == [0, 10, 40, 60, 70]
    whole, pieces = poisson(7, 3).schedule()(50_000), poisson(7, 3).schedule()
    assert np.array_equal(whole, np.concatenate([pieces(n) for n in (1, 20_000, 29_999)]))
    assert np.diff(whole).mean() == pytest.approx(7, rel=0.02)


def test_a_long_stream_goes_round_the_packets_without_a_gap():
    spec, count = REFERENCE_CORES["gate"], 500_000
    env = simpy.Environment()
    device = CheckedDevice(env, spec)
    env.run(device.stream(noise(spec, 1000, learn=False), count))
    assert (device.scoreboard.checked, env.now) == (count, count + Timing(spec).latency(1))  # one to wake up


def test_histogram_keeps_large_values_to_a_fraction_of_a_percent():
    values = np.random.default_rng(0).integers(0, 10**9, 10_000)
    histogram = Histogram()
    for part in np.split(values, 4):
        histogram.add(part)
    assert histogram.max == values.max()
    assert histogram.percentile(90) == pytest.approx(
        np.percentile(values, 90, method="inverted_cdf"), rel=2e-4
    )


@pytest.mark.parametrize(
    ("answer", "error", "words"), [(0, HangError, "hangs"), (1, MismatchError, "no packet")]
)
def test_a_core_that_hangs_or_babbles_ends_in_an_error(monkeypatch, answer, error, words):
    monkeypatch.setattr(beats, "drive", lambda to, v: drive(to, const(answer) if "tvalid" in to.name else v))
    env = simpy.Environment()
    device = Device(env, FOLDED, netlist=Design.of(FOLDED).elaborate())
    with pytest.raises(error, match=words):
        env.run(env.timeout(5))
        env.run(device.send(noise(FOLDED, 50)))


def test_waveforms_are_the_same_on_both_engines_and_hold_the_results(tmp_path):
    spec = REFERENCE_CORES["gate"]
    for engine in ("jit", "pyrtl"):
        traffic = Traffic(vcd=tmp_path / f"{engine}.vcd", vcd_window=(10, 60))
        with CheckedCore(spec, engine, traffic=traffic) as checked:
            sent = checked.device.env.run(checked.device.send(noise(spec, 50)))
    assert (tmp_path / "jit.vcd").read_bytes() == (tmp_path / "pyrtl.vcd").read_bytes()

    with (tmp_path / "jit.vcd").open("rb") as file:
        tokens = list(tokenize(file))
    codes = {t.data.reference: t.data.id_code for t in tokens if t.kind is TokenKind.VAR}
    assert {"aclk", "s_axis_tdata", "update", "weight_1_0", "z_0"} <= set(codes)
    time, valid, cycles = 0, "0", []
    for token in tokens:
        if token.kind is TokenKind.CHANGE_TIME:
            time = token.data
        elif token.kind is TokenKind.CHANGE_SCALAR and token.data.id_code == codes["m_axis_tvalid"]:
            valid = token.data.value
        elif token.kind is TokenKind.CHANGE_SCALAR and token.data == (codes["aclk"], "0") and valid == "1":
            cycles.append(time // 10_000)
    assert cycles == [cycle for cycle in sent.cycles if 10 <= cycle < 60]


def test_a_waveform_never_replaces_another_file(tmp_path):
    (tmp_path / "mine.vcd").write_text("precious")
    with pytest.raises(InputError, match="did not write it"):
        CheckedCore(FOLDED, traffic=Traffic(vcd=tmp_path / "mine.vcd"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda d: d.send(noise(FOLDED, 3), [3]), "from 0 to 2"),
        (lambda d: d.send(noise(FOLDED, 3), [-1]), "from 0 to 2"),
        (lambda d: d.send(noise(FOLDED, 3), arrivals=[5, 4, 6]), "never fall"),
        (lambda d: d.send(noise(FOLDED.replace(lanes=3), 3)), "made for this core"),
        (lambda d: d.host.read("nothing"), "no register"),
        (lambda d: d.host.write("ID", 1), "read-only"),
        (lambda d: d.host.load_weights(Weights.zeros(CoreSpec(7))), "fit the shape"),
        (lambda d: CheckedDevice(d.env, "model.json"), "give a CoreSpec"),
        (lambda d: Traffic(stalls=1.0), "chance"),
        (lambda d: Traffic(drop=True), "depth"),
        (lambda d: bursty(10, 5), "does not fit"),
        (lambda d: timestamps([2, 1]), "never fall"),
    ],
)
def test_misuse_is_refused(act, words):
    with pytest.raises(InputError, match=words):
        act(Device(simpy.Environment(), FOLDED, traffic=Traffic()))
