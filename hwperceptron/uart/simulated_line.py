"""A serial line into the pins of a simulated netlist, bit by bit."""

import functools
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pyrtl

from hwperceptron import engines
from hwperceptron.engines.base import HALT, Forecast
from hwperceptron.errors import HangError, MismatchError
from hwperceptron.hardware.buses.uart import CYCLES_PER_BIT, RX, TX
from hwperceptron.hardware.lib.clock import Clock, memory
from hwperceptron.hardware.lib.wires import add, const, drive, incremented, new_block, times
from hwperceptron.simulation.bench import COUNT_BITS
from hwperceptron.simulation.recorder import Probe, Recorder, recorder_block
from hwperceptron.simulation.ring import Ring
from hwperceptron.spec.uart import CHARACTER_BITS, DIVISOR_BITS, FEWEST_CYCLES_PER_BIT
from hwperceptron.uart.messages import LONGEST_FRAME
from hwperceptron.values import Flags, Indices

_RING_BITS = 14
_BURST = 1 << _RING_BITS  # cycles, so that the edges of one always fit the rings
_QUIET_BITS = CHARACTER_BITS + 1  # with no edge, after which an answer is over


class Pins(Protocol):
    """A design's two serial pins. Both start high, so each is known by the cycles in which it changes."""

    cycle: int
    cycles_per_bit: int

    @property
    def may_answer(self) -> bool:
        """False only if the design is sure to be waiting for a request."""

    def run(self, edges: Indices, until: int) -> Indices:
        """Run at least a cycle, and at most until this one, with these edges in. Return the edges out."""

    def close(self) -> None: ...


class EnginePins:
    """Of a netlist on an engine. It has just been reset."""

    def __init__(self, netlist: pyrtl.Block, engine: str = "jit", probes: Sequence[Probe] = ()) -> None:
        recorders = [recorder_block([netlist], probes)] if probes else []
        self._engine = engines.start(engine, [netlist, _bench(), *recorders])
        self._recorder = Recorder(self._engine, probes) if probes else None
        self._played, self._heard = (Ring(self._engine, name, _RING_BITS, np.int64) for name in ("rx", "tx"))
        self.cycle = self._edges_in = self._edges_out = 0
        self.set_cycles_per_bit(FEWEST_CYCLES_PER_BIT)
        self._engine.run(1)
        self._engine.set("aresetn", 1)

    def force(self, name: str, value: int) -> None:
        """From now on, hold at this value an input that a test has added to the netlist."""
        self._engine.set(name, value)

    def never_pause(self) -> None:
        """For a host that keeps real time, and would take a pause to compile for silence."""
        self._engine.expect(Forecast(0, urgent=True))

    def set_cycles_per_bit(self, cycles: int) -> None:
        self.cycles_per_bit = cycles
        self._engine.set(CYCLES_PER_BIT, cycles)

    @property
    def may_answer(self) -> bool:
        return bool(self._engine.get("request_deaf"))

    def run(self, edges: Indices, until: int) -> Indices:
        engine, first = self._engine, self.cycle
        if len(edges):
            self._played.write(self._edges_in, edges)
            engine.set("rx_limit", self._edges_in + len(edges))
        if self._recorder:
            until = int(min(until, self._recorder.prepare(first)))
        self.cycle += engine.run(until - first)
        if self._recorder:
            self._recorder.collect(first, self.cycle - first)
        self._edges_in += int(edges.searchsorted(self.cycle))
        before, self._edges_out = self._edges_out, engine.get("tx_edges")
        return self._heard.read(before, self._edges_out - before) if self._edges_out > before else edges[:0]

    def close(self) -> None:
        self._engine.close()


@functools.cache
def _bench() -> pyrtl.Block:
    """Plays the edges in the ring `rx`, logs those of the other pin in `tx`, and halts as they cease."""
    with new_block() as block:
        clock = Clock(pyrtl.Input(1, "aresetn"))
        cycle = pyrtl.Register(COUNT_BITS, "bench_cycle", reset_value=-1)  # cycle -1 is the first reset
        clock.load(cycle, incremented(cycle))
        played, heard = (pyrtl.Register(COUNT_BITS, f"{pin}_edges") for pin in ("rx", "tx"))
        due = cycle == memory("rx", COUNT_BITS, _RING_BITS)[played[:_RING_BITS]]
        following = incremented(played, due & (played != pyrtl.Input(COUNT_BITS, "rx_limit")))
        clock.load(played, following)
        drive(pyrtl.Output(1, RX), ~following[0])

        on_edge = clock.when(clock.aresetn & (pyrtl.Input(1, TX) == heard[0]))
        on_edge.load(heard, incremented(heard))
        on_edge.write(memory("tx", COUNT_BITS, _RING_BITS), heard[:_RING_BITS], cycle)
        quiet = times(pyrtl.Input(DIVISOR_BITS, CYCLES_PER_BIT), _QUIET_BITS, COUNT_BITS)
        over = pyrtl.Register(COUNT_BITS, "answer_over")
        on_edge.load(over, add(cycle, quiet, COUNT_BITS))
        drive(pyrtl.Output(1, HALT), (cycle == over) & (heard != const(0, COUNT_BITS)))
    return block


def characters(data: bytes) -> Flags:
    """A row for each byte, from its start bit to its stop bit."""
    bits = np.ones((len(data), CHARACTER_BITS), bool)
    bits[:, 0] = False
    bits[:, 1:-1] = np.unpackbits(np.frombuffer(data, np.uint8)[:, None], axis=1, bitorder="little")
    return bits


def levels(bits: Flags, cycles_per_bit: float) -> Flags:
    """The line in each cycle."""
    ends = np.ceil(np.arange(bits.size + 1) * cycles_per_bit).astype(np.int64)
    return np.repeat(bits.ravel(), np.diff(ends))


class SimulatedLine:
    """A `Line`. What comes back must keep exact time, with no gap inside an answer."""

    name = "the simulated design"

    def __init__(self, pins: Pins) -> None:
        self.pins = pins

    @property
    def cycle(self) -> int:
        return self.pins.cycle

    def exchange(self, sent: bytes, replies: int, cycles: int) -> list[bytes]:
        return [self.drive(levels(characters(sent), self.pins.cycles_per_bit), cycles)]

    def drive(self, line: Flags, cycles: int) -> bytes:
        """Play these levels, and return any answer that begins within so many cycles more."""
        pins, quiet = self.pins, _QUIET_BITS * self.pins.cycles_per_bit
        edges = pins.cycle + np.flatnonzero(np.diff(line, prepend=True, append=True))
        played = pins.cycle + len(line) + quiet
        latest = played + cycles + (LONGEST_FRAME + 1) * quiet
        answer, heard = b"", edges[:0]

        def answer_may_begin() -> bool:
            return not answer and pins.cycle < played + cycles and pins.may_answer

        while pins.cycle < played or len(heard) or answer_may_begin():
            if pins.cycle > latest:
                raise HangError(f"cycle {pins.cycle}: {TX} does not come to rest")
            until = min(pins.cycle + _BURST, played) if pins.cycle < played else pins.cycle + _BURST
            heard = np.concatenate([heard, pins.run(edges[(pins.cycle <= edges) & (edges < until)], until)])
            is_high = len(heard) % 2 == 0
            if len(heard) and is_high and pins.cycle >= heard[-1] + quiet:
                answer, heard = answer + _decoded(heard, pins.cycles_per_bit), edges[:0]
        return answer

    def unanswered(self, heard: int) -> HangError:
        return HangError(f"cycle {self.cycle}: the design does not answer on its serial line")

    def close(self) -> None:
        self.pins.close()


def _decoded(edges: Indices, cycles_per_bit: int) -> bytes:
    """The bytes of one answer, from the cycles in which its pin changed."""
    places, late = np.divmod(edges - edges[0], cycles_per_bit)
    if late.any():
        raise MismatchError(f"cycle {edges[late.argmax()]}: {TX} changes in the middle of a bit")
    changes = np.zeros((places[-1] // CHARACTER_BITS + 1) * CHARACTER_BITS, bool)
    changes[places] = True
    bits = ~np.logical_xor.accumulate(changes).reshape(-1, CHARACTER_BITS)
    unframed = bits[:, 0] | ~bits[:, -1]
    if unframed.any():
        cycle = edges[0] + unframed.argmax() * CHARACTER_BITS * cycles_per_bit
        raise MismatchError(f"cycle {cycle}: a byte on {TX} lacks its start bit or its stop bit")
    return np.packbits(bits[:, 1:-1], axis=1, bitorder="little").tobytes()
