"""A core in a SimPy environment."""

import contextlib
import math
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyrtl
import simpy
from numpy.typing import ArrayLike

from hwperceptron import engines
from hwperceptron.design import Design, Stage
from hwperceptron.errors import InputError
from hwperceptron.packets import Packets
from hwperceptron.simulation.accesses import AccessQueue, Job
from hwperceptron.simulation.bench import PAUSE_BITS, build_bench
from hwperceptron.simulation.clock_process import ClockProcess
from hwperceptron.simulation.forecast import forecast
from hwperceptron.simulation.host import Host, required_host
from hwperceptron.simulation.masters import master_blocks
from hwperceptron.simulation.meters import Meters
from hwperceptron.simulation.monitor import Backlog, Monitor
from hwperceptron.simulation.recorder import Probe, Recorder, recorder_block
from hwperceptron.simulation.rounds import Rounds
from hwperceptron.simulation.sink import Sink
from hwperceptron.simulation.sizing import bench_shape, timeout
from hwperceptron.simulation.snapshots import Snapshots
from hwperceptron.simulation.source import Source, TimedSource, whole_laps
from hwperceptron.simulation.statistics import Statistics
from hwperceptron.simulation.traffic import Traffic
from hwperceptron.simulation.transfer import Batch, Transfer
from hwperceptron.simulation.watchdog import Watchdog
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Indices, Weights

# Short enough to notice Ctrl-C or a hang at once, and long enough that Python's share is small.
_LONGEST_BURST = {"jit": 1 << 18, "verilator": 1 << 16}
_LONGEST_SLOW_BURST = 1 << 10
_FEW_RESULTS = 2048  # with nobody looking, so many may wait in the bench to be collected together
_STREAM_CHUNK = 130_000  # just fits the largest window, beside what is left in a FIFO


def _closed(*_: object) -> None:
    raise InputError("this device has been closed; make a new one")


class Device:
    """A core, its source, its sink and its host. It has just been reset, and holds `weights` or zeros.

    Without `traffic`, exemplars go in back to back and the sink is always ready, which is quickest.
    `burst` caps the cycles run between SimPy events; it changes the speed and nothing else. `netlist`
    stands in for the design's own circuit, and `probes` watch its named wires. `spec` may be a model or a
    design too. With a plain spec, `topology` gives the stages in front of it.
    """

    def __init__(
        self,
        env: simpy.Environment,
        spec: CoreSpec | Design,
        engine: str = "jit",
        weights: Weights | None = None,
        traffic: Traffic | None = None,
        *,
        topology: tuple[Stage, ...] = (),
        burst: int | None = None,
        netlist: pyrtl.Block | None = None,
        probes: Sequence[Probe] = (),
        monitor: Monitor | None = None,
    ) -> None:
        if burst is not None and burst < 1:
            raise InputError(f"a burst must be at least one cycle, not {burst}")
        self.design = design = Design.given(spec, weights, topology)
        if design.spec.bus == "uart":
            raise InputError(
                "a device drives streams, and the bus uart has none; use CheckedCore, or another bus"
            )
        self.env, self.spec, self.traffic = env, design.spec, traffic
        self._backlog = Backlog(monitor) if monitor else None
        self.netlist = netlist or design.netlist()
        self.longest_burst = burst or _LONGEST_BURST.get(engine, _LONGEST_SLOW_BURST)
        self._waveform = None
        if traffic and traffic.vcd:
            from hwperceptron.simulation.waveform import Waveform

            self._waveform = Waveform(Path(traffic.vcd), self.netlist, traffic.vcd_window, traffic.clock_mhz)
            probes = [*probes, self._waveform]
        self._shape = shape = bench_shape(design, self.netlist, traffic)
        blocks = [self.netlist, *master_blocks(design.spec.bus, design.sizes, shape.pauses)]
        recorders = [recorder_block(blocks, probes)] if probes else []
        self._engine = engines.start(engine, [*blocks, build_bench(shape), *recorders])
        self._engine.run(1)
        self._engine.set("aresetn", 1)

        self._origin = self.cycle = math.ceil(env.now)  # the bench counts its cycles from here
        self._recorder = Recorder(self._engine, probes) if probes else None
        self._source = (TimedSource if traffic else Source)(self._engine, shape)
        self._sink, self._bus = Sink(self._engine, shape, design.outlet), AccessQueue(self._engine)
        self._meters = Meters(self._engine, traffic, self.cycle) if traffic else None
        window = design.registers
        self._host = Host(env, design.spec, window, self._submit) if window else None
        self._transfers: deque[Transfer] = deque()
        self._resets: list[tuple[int, simpy.Event]] = []
        self._finished: list[tuple[simpy.Event, Any]] = []
        self._pause_page = -1
        self._watchdog = Watchdog(self._engine, self._sink, self._bus, timeout(design, traffic))
        self.snapshots = Snapshots(self._engine, design.layer)
        self._rounds: Rounds | None = None
        self._process = ClockProcess.of(env)
        self._process.devices.append(self)

    @property
    def host(self) -> Host:
        return required_host(self._host)

    def send(
        self,
        packets: Packets,
        order: ArrayLike | None = None,
        arrivals: ArrayLike | None = None,
        keep: bool = True,
    ) -> simpy.Event:
        """Queue packets behind any sent before. The event's value is a `Delivery`, at the last result.

        `order` lists the packets to send by number. `arrivals` gives each one's cycle; by default, now.
        """
        if arrivals is not None and not self.traffic:
            raise InputError("arrival times need a FIFO to wait in; make the device with traffic=Traffic()")
        self._wake()
        transfer = Transfer.of(self.env.event(), self.design.inlet, packets, order, arrivals, self._origin)
        transfer.keep, transfer.drops = keep, bool(self.traffic and self.traffic.drop)
        if not transfer.count:
            return transfer.done.succeed(transfer.delivery(self.design.outlet, self._origin))
        self._transfers.append(transfer)
        self._source.waiting.append(transfer)
        return transfer.done

    @property
    def sending(self) -> bool:
        """Whether any beat has yet to go in."""
        self._catch_up()
        return self._source.sending

    def expect(self, rows: int) -> None:
        """Let the engine prepare for so many good packets, with the host idle. Only the speed changes."""
        self._catch_up()
        self._engine.expect(forecast(self.design, self.traffic, rows))

    def stream(self, packets: Packets, count: int | None = None) -> simpy.Process:
        """A source process: `count` packets, round and round, at the traffic's arrival times.

        Memory stays flat, since no result is kept.
        """

        def source() -> Generator[simpy.Event, Any, None]:
            total, start = len(packets) if count is None else count, math.ceil(self.env.now)
            self.expect(total)
            times = self.traffic.arrivals.schedule() if self.traffic and self.traffic.arrivals else None
            under_way: deque[simpy.Event] = deque()
            chunk = whole_laps(_STREAM_CHUNK, packets)
            laps = np.resize(np.arange(len(packets)), len(packets) + min(total, chunk))
            laps.flags.writeable = False  # so that `send` need not copy it
            for first in range(0, total if len(packets) else 0, chunk):
                order = laps[first % len(packets) :][: min(total - first, chunk)]
                under_way.append(self.send(packets, order, times and start + times(len(order)), keep=False))
                self._transfers[-1].awaited = first + chunk >= total
                if len(under_way) > 2:  # always leave the core something to go on with
                    yield under_way.popleft()
            yield self.env.all_of(under_way)

        return self.env.process(source())

    @contextlib.contextmanager
    def rounds(self, packets: Packets, orders: Sequence[Indices]) -> Iterator[Rounds]:
        """Meanwhile, send the packets in all these orders as one transfer, and do nothing else."""
        self._catch_up()
        self._rounds = Rounds(self._engine, self._source, self._sink, self.design, packets, orders)
        try:
            yield self._rounds
        finally:
            self._rounds = None

    @property
    def overlap_seconds(self) -> float:
        """For which the monitor has worked on another thread while the simulation went on."""
        return self._backlog.overlap_seconds if self._backlog else 0.0

    def reset(self, cycles: int = 1) -> simpy.Event:
        """Hold `aresetn` low. Exemplars in the FIFO or the core are lost; later ones still come."""
        self._wake()
        self._source.reset()
        self._sink.reset()
        for transfer in self._transfers:
            transfer.lost += transfer.outstanding
            if self._meters:
                self._meters.lost += transfer.outstanding
            transfer.outstanding = 0
        if self._host:
            self._host.reset()
        if self._backlog:
            self._backlog.caught_up().reset()
        self._engine.set("aresetn", 0)
        self._resets.append((self.cycle + max(1, cycles), self.env.event()))
        return self._resets[-1][1]

    def force(self, name: str, value: int) -> None:
        """From now on, hold at this value an input that a test has added to the netlist."""
        self._catch_up()
        self._engine.set(name, value)

    def peek_weights(self) -> Weights:
        """What the weight stores hold now, seen from outside the circuit, so that it takes no cycles."""
        self._catch_up()
        return self.design.layer.stored_weights(self._engine)

    def statistics(self) -> Statistics:
        if not self._meters:
            raise InputError("this device keeps no statistics; make it with traffic=Traffic()")
        self._catch_up()
        return self._meters.statistics(self.cycle)

    def restart_statistics(self) -> None:
        """Count from now on, to leave out a warm-up."""
        self._catch_up()
        self._meters = Meters(self._engine, self.traffic, self.cycle) if self.traffic else None

    def close(self) -> None:
        """Finish the waveform and release the engine."""
        if self in self._process.devices:
            self._process.devices.remove(self)
            if self._backlog:
                self._backlog.close()
            if self._waveform:
                self._waveform.close()
            if self._host:
                self._host.submit = _closed  # or the two would keep each other, and the engine's memory
            self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None and self._recorder:
                self._catch_up()
        finally:
            self.close()

    # What follows is the clock's side: see `clock_process.Clocked`.

    @property
    def busy(self) -> bool:
        return bool(self._transfers or self._bus.jobs or self._resets)

    def quiet_cycles(self) -> int:
        bounds = [end - self.cycle for end, _ in self._resets]
        if self._bus.jobs:
            bounds.append(len(self._bus.jobs[0].unanswered))
        if self._transfers:
            first, cycle = self._transfers[0], self.cycle - self._origin
            bounds.append(
                max(first.least_cycles(cycle, self._sink.uncollected), self._source.beats_to_go(first))
            )
        return max(1, min(*bounds, self.longest_burst))

    def burst(self, until: float, lazy: bool = False) -> None:
        start = self.cycle - self._origin
        ends = [until - self._origin, start + self.longest_burst]
        if self._resets:
            ends += [end - self._origin for end, _ in self._resets]
        if self._recorder:
            ends.append(self._recorder.prepare(start))
        if self.traffic and self._shape.pauses:
            if (page := start >> PAUSE_BITS) != self._pause_page:
                self._engine.write("pauses", 0, self.traffic.pause_words(page)[:, None])
                self._pause_page = page
            ends.append(page + 1 << PAUSE_BITS)
        if not self._resets:
            self._admit(self._source.load())
            self._bus.load()
        self._sink.stop_after(self._results_to_finish())
        cycles = (self._rounds or self._engine).run(int(min(ends)) - start)
        self.cycle += cycles
        if self._recorder:
            self._recorder.collect(start, cycles)
        self.snapshots.collect()
        self._follow_inputs()
        undisturbed = math.isinf(until) and not (lazy or self._finished or self._resets or self._recorder)
        enough = min(self._results_to_finish(), _FEW_RESULTS if undisturbed else math.inf)
        if not (lazy or undisturbed) or self._resets or self._sink.uncollected >= enough:
            self.collect(undisturbed)
        self._watchdog.check(self.cycle, bool(self._resets))

    @property
    def has_events(self) -> bool:
        return bool(self._finished)

    def trigger_events(self) -> None:
        finished, self._finished = self._finished, []
        for event, value in finished:
            event.succeed(value)

    def _wake(self) -> None:
        if self not in self._process.devices:
            _closed()
        self._catch_up()
        self._process.wake()

    def _submit(self, job: Job) -> None:
        self._wake()
        self._bus.jobs.append(job)

    def _catch_up(self) -> None:
        """An idle device is not clocked, so run the cycles that it has missed."""
        while self.cycle < self.env.now:
            self.burst(math.ceil(self.env.now))

    def _admit(self, batch: Batch | None) -> None:
        if batch and len(batch.positions):
            self._sink.expect(batch)
            if self._backlog:
                self._backlog.admitted(batch)

    def _results_to_finish(self) -> int:
        """Those that finish the first transfer, if that is known, or else that fill the sink."""
        first, room = self._transfers[0] if self._transfers else None, self._sink.room
        return min(first.outstanding, room) if first and first.consumed == first.count else room

    def _follow_inputs(self) -> None:
        """Tell the monitor of the packets and register accesses that the last burst put in."""
        dropped = self._source.dropped
        self._admit(self._source.admitted())
        if self._meters:
            self._meters.dropped += self._source.dropped - dropped
        if self._bus.jobs:
            if (accesses := self._bus.collect(self._finished)) and self._backlog:
                self._backlog.caught_up().accessed(accesses)
            if self._backlog and (acted := self._bus.acted()):
                self._backlog.caught_up().acted(*acted)

    def _streams_on(self) -> bool:
        """Whether another burst must come before any process can look at the monitor."""
        unfinished = [transfer for transfer in self._transfers if not transfer.finished]
        awaited = any(transfer.finished and transfer.awaited for transfer in self._transfers)
        return bool(unfinished) and not awaited

    def collect(self, undisturbed: bool = False) -> None:
        """If `undisturbed`, no process has anything to do until an event of this device's."""
        for answers in self._sink.collect():
            transfer = answers.batch.transfer
            transfer.outstanding -= len(answers.cycles)
            if self._meters:
                self._meters.answered(answers)
            if self._backlog:
                self._backlog.answered(answers, may_lag=undisturbed and self._streams_on())
            if transfer.keep:
                transfer.kept.append((answers.results, answers.batch.positions, answers.cycles))
        if self._backlog and not (undisturbed and self._streams_on()):
            self._backlog.caught_up()
        if self._resets:
            self._finished += [(event, None) for end, event in self._resets if end <= self.cycle]
            self._resets = [(end, event) for end, event in self._resets if end > self.cycle]
            self._engine.set("aresetn", not self._resets)
        while not self._resets and self._transfers and self._transfers[0].finished:
            self._source.forget(transfer := self._transfers.popleft())
            self._finished.append((transfer.done, transfer.delivery(self.design.outlet, self._origin)))
