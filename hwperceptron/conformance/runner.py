"""`Runner`: one design on an engine or a board. Each call returns when its work is done and checked."""

import functools
import itertools
import time
import weakref
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import simpy
from numpy.typing import ArrayLike

from hwperceptron.conformance.checked_device import CheckedDevice, CheckedSerialDevice
from hwperceptron.conformance.presentation import Presentation
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.golden.sample import Remembered, Sample
from hwperceptron.packets import Packets
from hwperceptron.simulation import Statistics, Traffic
from hwperceptron.simulation.memory_driver import clear_memory, load_memory, read_memory
from hwperceptron.simulation.sink import RESULTS_AT_ONCE
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.uart import Port, Target, open_line
from hwperceptron.uart.client import Line
from hwperceptron.values import Indices, Weights

_BURSTS_OF_ROUNDS = 4  # so that progress is shown, and Ctrl-C keeps its epochs


class Runner:
    """A design, its simulation and its scoreboard. `options` are those of `CheckedDevice`.

    It builds the blank design, and has the host load the margin and the weights, so that other weights need
    no new circuit. With `built_in`, it builds the design as it is exported. A board needs a design with
    the bus uart, and is reset and given its margin and weights.
    """

    def __init__(
        self,
        design: Design,
        engine: Target = "jit",
        traffic: Traffic | None = None,
        built_in: bool = False,
        **options: Any,
    ) -> None:
        started = time.perf_counter()
        built_in = built_in or isinstance(engine, Port)
        self.engine, self.design = engine, design if built_in else design.blank
        self.device = _device(self.design, engine, traffic, **options)
        self.close = weakref.finalize(self, self.device.close)
        self._scoreboard = self.device.scoreboard
        self._held: Weights | None = None  # known to be in the stores, so that millions need not be compared
        self._remembered: Remembered | None = None  # the same for the memory; None while it is empty
        self._arrivals = traffic.arrivals.schedule() if traffic and traffic.arrivals else None
        self._statistics: Statistics | None = None
        self._registers_unchecked = False
        if not built_in:
            self.wait(self.device.check_counters())  # so that no count of cycles includes the start-up
            self.configure(design)
        self._build_seconds = self._unchecked_time() - started

    @property
    def spec(self) -> CoreSpec:
        return self.design.spec

    def take_seconds(self) -> tuple[float, float]:
        """The time spent in building and in checking, since this was last called."""
        spent = self._build_seconds, self._scoreboard.seconds
        self._build_seconds = self._scoreboard.seconds = 0.0
        return spent

    def configure(self, design: Design) -> None:
        """Turn it into a design that has the same `blank`."""
        if design.spec.margin != self.design.spec.margin:
            self.wait(self.device.host.set_margin(design.spec.margin))
        self.load(design.weights)
        self.design = design

    def load(self, weights: Weights) -> None:
        """Have the host write the weights that differ, and check that the stores then hold them all."""
        if weights is not self._held and weights != (held := self._scoreboard.layer.weights):
            self.wait(self.device.host.load_weights(weights, held))
            self.weights()
        self._held = weights if weights.sealed else None

    def load_memory(self, remembered: Remembered | None) -> None:
        """Have the host fill the design's memory, if it has one, or with None, clear it."""
        if self.spec.memory and remembered is not self._remembered:
            self.wait(load_memory(self.device, remembered) if remembered else clear_memory(self.device))
            self._remembered, self._held = remembered, None

    def memory(self, read: bool = True) -> Remembered | None:
        """What the design's memory holds. Without `read` it is the golden model's, which takes no cycles."""
        return self.wait(read_memory(self.device)) if read and self.spec.memory else self._remembered

    def expect(self, rows: int, at_most: bool = False) -> None:
        """Prepare for a long job that comes in several calls. The time counts as building.

        If it may well be far shorter, `at_most` spares it the loading of the golden model's machine code.
        """
        started = self._unchecked_time()
        self.device.expect(rows)
        self._build_seconds += self._unchecked_time() - started
        if not at_most:
            self._scoreboard.expect(rows)

    def present(self, packets: Packets, order: ArrayLike | None = None, keep: bool = True) -> Presentation:
        """Stream the packets numbered in `order`, or all, at the traffic's arrival times if it has any."""
        device, arrivals = self.device, None
        if self._arrivals:
            times = self._arrivals(len(packets) if order is None else len(order))  # type: ignore[arg-type]
            arrivals = times - times[:1] + device.cycle
        timed = device if isinstance(device, CheckedDevice) and device.traffic else None
        if timed and self._statistics is None:
            timed.restart_statistics()
        before, start, use = self._scoreboard.tally(), device.cycle, device.use
        started = self._unchecked_time()
        delivery = self.wait(device.send(packets, order, arrivals, keep))
        seconds = self._unchecked_time() - started
        done = Presentation(
            **vars(self._scoreboard.tally()),
            results=delivery.results,
            result_cycles=delivery.cycles - (start - 1),
            cycles=device.cycle - start,
            seconds=seconds,
            line=device.use,
        )
        done.add(before, times=-1)
        done.line.add(use, times=-1)
        if done.updates:
            self._held = None
        if self.spec.memory and packets.exemplars.learn.any():
            self._held = None  # they hold the state of its generator
            self._remembered = Sample(self._scoreboard.layer.arrays, self.design.inlet.inputs).remembered()
        if timed:
            self._statistics = timed.statistics()
        return done

    @functools.cached_property
    def rows_in_rounds(self) -> int:
        """That one `present_rounds` should take at most, so that it is soon over. 0 if it can take none."""
        device, design = self.device, self.design
        layer_alone = design.spec.bus == "axi" and not design.stages
        if not (isinstance(device, CheckedDevice) and layer_alone and device.traffic is None):
            return 0
        interval = design.layer.interval(exemplar_layout(design.inlet).frames)
        return min(RESULTS_AT_ONCE, _BURSTS_OF_ROUNDS * device.longest_burst // interval)

    def present_rounds(
        self, packets: Packets, orders: Sequence[Indices], keep: bool = True
    ) -> list[tuple[Presentation, Weights]]:
        """What `present` would give for each order, and `weights` after it, but far sooner.

        The registers are left for `check_registers`.
        """
        assert isinstance(self.device, CheckedDevice)
        ends = list(itertools.accumulate(map(len, orders)))
        before, origin, notes = self._scoreboard.tally(), self.device.cycle, self._scoreboard.note_after(ends)
        with self.device.rounds(packets, orders) as running:
            whole = self.present(packets, np.concatenate(orders), keep)
        self._registers_unchecked = True
        overhead = whole.seconds - running.reading_seconds - sum(each.seconds for each in running.finished)
        presented, spans = [], itertools.pairwise([0, *ends])
        for (first, end), done, note in zip(spans, running.finished, notes, strict=True):
            self._held = done.weights.seal()
            self._scoreboard.check_weights(done.weights, origin + done.start + done.cycles, note)
            part = Presentation(
                **vars(note.tally),
                results=whole.results[first:end],
                result_cycles=whole.result_cycles[first:end] - done.start,
                cycles=done.cycles,
                seconds=done.seconds + overhead * (end - first) / ends[-1],
            )
            part.add(before, times=-1)
            before = note.tally
            presented.append((part, done.weights))
        return presented

    def weights(self) -> Weights:
        """What the circuit's stores hold, read-only. They and its registers are checked first."""
        weights: Weights = self.wait(self.device.check_state()).seal()
        self._held, self._registers_unchecked = weights, False
        return weights

    def check_registers(self) -> None:
        """Make the check that `present_rounds` left out, if it did."""
        if self._registers_unchecked:
            self.wait(self.device.check_counters())
            self._registers_unchecked = False

    def statistics(self) -> Statistics:
        """From the start of the first `present` to the end of the last."""
        if self._statistics is None:
            raise InputError(
                "there are no statistics; make the core with traffic=Traffic() and present to it"
            )
        return self._statistics

    def wait(self, event: simpy.Event) -> Any:
        """Run the simulation until an event of `device` has happened, and return its value."""
        return self.device.env.run(event)

    def _unchecked_time(self) -> float:
        """A clock that stands still while the scoreboard works alone."""
        return time.perf_counter() - self._scoreboard.seconds + self.device.overlap_seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self.device.__exit__(*error)


def _device(
    design: Design, engine: Target, traffic: Traffic | None, line: Line | None = None, **options: Any
) -> CheckedDevice | CheckedSerialDevice:
    if design.spec.bus != "uart" and not isinstance(engine, Port):
        return CheckedDevice(simpy.Environment(), design, engine, None, traffic, **options)
    scoreboard = options.pop("scoreboard", None)
    if traffic or options:
        raise InputError(
            "a serial line sets its own pace, so it takes no traffic options and gives no waveform; "
            "leave them out, or simulate another --bus"
        )
    return CheckedSerialDevice(simpy.Environment(), design, line or open_line(design, engine), scoreboard)
