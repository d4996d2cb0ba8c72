"""A design at the far end of a serial line, with the calls of a simulated `Device`."""

import contextlib
import dataclasses
import itertools
import struct
from collections.abc import Generator, Iterable, Iterator
from typing import Any

import numpy as np
import simpy
from numpy.typing import ArrayLike

from hwperceptron._support.words import counted
from hwperceptron.design import Design, Layer
from hwperceptron.errors import InputError
from hwperceptron.packets import Packets, result_bytes
from hwperceptron.simulation.accesses import Job
from hwperceptron.simulation.host import Host, required_host
from hwperceptron.simulation.monitor import Monitor
from hwperceptron.simulation.sink import UNKNOWN_CYCLE, ResultBeats
from hwperceptron.simulation.transfer import Batch, Delivery, Transfer
from hwperceptron.spec import registers, uart
from hwperceptron.spec.registers import OKAY, SLVERR, Behaviour, register_map
from hwperceptron.uart import client
from hwperceptron.uart.client import Client, Line, LineUse, WrongBoard
from hwperceptron.uart.messages import byte_beats
from hwperceptron.uart.port import Port, PortLine, Target
from hwperceptron.uart.simulated_line import EnginePins, SimulatedLine
from hwperceptron.values import Indices, Weights

_BLOCK_BYTES = 1 << 13  # that cross the line between two checks
_WHOLE_WORD = 15


def on_uart(design: Design) -> Design:
    """The same design with the bus uart, which is what a board holds."""
    if design.spec.bus == "uart":
        return design
    return Design(Layer.of(design.spec.replace(bus="uart"), design.layer.weights), design.stages)


def open_line(design: Design, target: Target) -> Line:
    """To a board, or to the design's netlist on an engine."""
    return (
        PortLine(target) if isinstance(target, Port) else SimulatedLine(EnginePins(design.netlist(), target))
    )


class SerialDevice:
    """Whatever the design held before, it starts as `design` does after reset.

    The line carries one thing at a time, and each exemplar's result is fetched before the next is sent.
    Results and responses have no cycles.
    """

    traffic = None

    def __init__(
        self, env: simpy.Environment, design: Design, line: Line, monitor: Monitor | None = None
    ) -> None:
        self.env, self.design, self.spec = env, design, design.spec
        self.client, self._monitor = Client(line, design.sizes.longest_wait), monitor
        window = design.registers
        self._host = Host(env, design.spec, window, self._access) if window else None
        self._stops: list[int] = []
        self._snapshots: dict[int, Weights] = {}
        try:
            self.client.greet()
            self._built_in = self._identify()
            self.reset()
        except BaseException:
            self.close()
            raise

    @property
    def host(self) -> Host:
        return required_host(self._host)

    @property
    def cycle(self) -> int:
        return self.client.line.cycle

    @property
    def use(self) -> LineUse:
        """What has crossed the line so far."""
        return dataclasses.replace(self.client.use)

    def send(
        self,
        packets: Packets,
        order: ArrayLike | None = None,
        arrivals: ArrayLike | None = None,
        keep: bool = True,
    ) -> simpy.Process:
        """Its value is a `Delivery`. Wait for it before anything else is done."""
        transfer = Transfer.of(self.env.event(), self.design.inlet, packets, order, arrivals, 0)
        size = len(packets.beats) // max(1, len(packets)) + result_bytes(self.design.outlet)
        stops = {stop for stop in self._stops if stop < transfer.count}
        ends = sorted({*range(0, transfer.count, max(1, _BLOCK_BYTES // size)), *stops, transfer.count})
        transfer.keep = keep

        def present() -> Generator[simpy.Event, Any, Delivery]:
            for first, end in itertools.pairwise(ends):
                self._present(transfer, np.arange(first, end))
                if end in stops:
                    self._snapshots[end] = yield self.host.read_weights()
            return transfer.delivery(self.design.outlet, 0)

        return self.env.process(present())

    @contextlib.contextmanager
    def snapshots(self, counts: Iterable[int]) -> Iterator[dict[int, Weights]]:
        """A dict that gains the weights after so many packets of the next `send`, if more follow."""
        self._stops, self._snapshots = list(counts), {}
        try:
            yield self._snapshots
        finally:
            self._stops = []

    def reset(self, cycles: int = 1) -> simpy.Event:
        """If other weights or another margin were built in, the design's own are then written."""
        self.client.perform([client.RESET])
        self._answered, self._maybe_busy = 0, True
        if self._host:
            self._host.reset()
        if not self._built_in:
            monitor, self._monitor = self._monitor, None
            self._write_contents()
            self._monitor = monitor
        if self._monitor:
            self._monitor.reset()
        return self.env.timeout(0)

    def close(self) -> None:
        self.client.line.close()

    def __exit__(self, *error: object) -> None:
        self.close()

    def _identify(self) -> bool:
        """Refuse another circuit, and tell whether this one has the design's contents built in."""
        assert self.design.identity
        reply, ours = self.client.perform([client.IDENTIFY]), self.design.identity
        name = self.client.line.name
        if reply[0] != uart.VERSION:
            raise WrongBoard(
                f"{name} speaks version {reply[0]} of the protocol, not {uart.VERSION}; build it anew"
            )
        if not reply[1:].startswith(ours.circuit):
            raise WrongBoard(
                f"{name} holds another core ({self._held()}) than this job needs ({self.spec.describe()}); "
                "any core option may differ, so use the model.json or the core.toml that was written with "
                "its bitstream, or build and program it anew"
            )
        return reply == ours.reply()

    def _held(self) -> str:
        """The shape of the core that the board holds.

        Every core that learns has these registers in one place.
        """
        window = register_map(self.spec)
        replies = self.client.perform([client.read(window[name].address) for name in ("INPUTS", "SHAPE")])
        refused, inputs, _, shape = struct.unpack("<BIBI", replies)
        if refused:
            return "a frozen one"
        sizes = [counted((shape & f.mask) >> f.low, f.name.removesuffix("s")) for f in window["SHAPE"].fields]
        return ", ".join([counted(inputs, "input"), *sizes])

    def _write_contents(self) -> None:
        """After a clear, only the weights that are not zero need to cross the line."""
        host, weights = self.host, self.design.weights
        for register in host.map.having(Behaviour.SETTING):
            host.write(register.name, register.reset)
        host.clear()
        # A clear leaves the arrays alone. NaN differs from any value, so they are all written.
        unknown = {name: np.full_like(values, np.nan) for name, values in weights.arrays.items()}
        host.load_weights(weights, Weights.zeros(self.spec).with_arrays(unknown))

    def _present(self, transfer: Transfer, positions: Indices) -> None:
        packets, size = transfer.packets, result_bytes(self.design.outlet)
        rows = transfer.rows(positions).tolist()
        sent = (packets.beats[packets.starts[row] : packets.starts[row + 1], 0].tobytes() for row in rows)
        received = self.client.perform(client.present(sent, size))
        beats = byte_beats(received, size * np.arange(1, len(rows) + 1))
        self._answered, self._maybe_busy = self._answered + len(positions), True
        batch = Batch(transfer, positions, None)
        answers = ResultBeats(batch, beats, np.full(len(positions), UNKNOWN_CYCLE), self.design.outlet)
        if self._monitor:
            self._monitor.admitted(batch)
            self._monitor.answered(answers)
        if transfer.keep:
            transfer.kept.append((answers.results, positions, positions[:0]))

    def _access(self, job: Job) -> None:
        """Carry out a host's job.

        The core counts as busy with an update or a clear until STATUS says otherwise.
        """
        requests, responses, status = job.accesses.requests, job.accesses.responses, self.host.map["STATUS"]
        if (requests["writes"] & (requests["strobe"] != _WHOLE_WORD)).any():
            raise InputError("a serial line writes whole words; leave out the strobe")
        asked = [request[:3] for request in requests.tolist()]
        orders = [client.write(at, data) if writes else client.read(at) for at, data, writes in asked]
        replies, place, answers = self.client.perform(orders), 0, []
        for (address, _, writes), order in zip(asked, orders, strict=True):
            value = int.from_bytes(replies[place + 1 : place + order.reply], "little")
            if writes:
                self._maybe_busy = True
            elif address & ~3 == status.address and not value & registers.BUSY.mask:
                self._maybe_busy = False
            answers.append((value, SLVERR if replies[place] else OKAY, self._maybe_busy))
            place += order.reply
        responses["value"], responses["code"], responses["busy"] = zip(*answers, strict=True)
        responses["cycle"], responses["position"] = UNKNOWN_CYCLE, self._answered
        if self._monitor:
            self._monitor.accessed(job.accesses)
        job.done.succeed(job.convert(responses))
