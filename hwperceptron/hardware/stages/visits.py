"""What Madaline and the symmetric network share: a layer of one unit, with a bank for each neuron.

A stage holds one exemplar at a time, and *visits* a neuron by sending the layer that exemplar with its bank.
"""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core.result_queue import Result, result_register
from hwperceptron.hardware.interfaces import Circuit, Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.wires import Wire, choose, const, drive, scope
from hwperceptron.hardware.stages.exemplars import WholeExemplar, from_frames, to_frames
from hwperceptron.spec import CoreSpec


class Visit(NamedTuple):
    """What the stage asks of the layer. It holds while `valid` is high."""

    valid: Wire
    x: Wire
    label: Wire
    learn: Wire
    bank: Wire


class Visits:
    """Holds an exemplar from `start` until its `reply`. The host has the layer only between exemplars.

    The stage drives `visit`, which is gone when `sent` pulses, and gets a pulse of `visited` for each.
    While it holds an exemplar it may also make accesses of its own on `port`.
    """

    def __init__(
        self,
        clock: Clock,
        inlet: CoreSpec,
        spec: CoreSpec,
        frames: Frames,
        host: RegisterPort,
        layer: Circuit,
        port: RegisterPort,
    ) -> None:
        self._clock, self._done, self._replying = clock, Wire(1), Wire(1)
        with scope("visits", "hold an exemplar, and share the layer with the host"):
            held = self.exemplar = from_frames(clock, inlet, frames, release=self._done)
            hosting, self._hold = pyrtl.Register(1, "hosting"), Wire(1)
            due = held.valid & ~self._hold  # the hold only changes between exemplars
            self.start = due & ~hosting
            visit = self.visit = Visit(Wire(1), Wire(len(held.x)), Wire(1), Wire(1), Wire(spec.bank_bits))
            asked = WholeExemplar(visit.valid, visit.x, visit.label, visit.learn, held.bad, held.faults)
            onward = to_frames(clock, spec, asked, frames.busy | held.valid | self._replying, visit.bank)
            self.sent = onward.moves & onward.last
            shared = RegisterPort.request(
                *(choose(hosting, *pair) for pair in zip(host[:5], port[:5], strict=True))
            )
            clock.load(hosting, choose(hosting, ~shared.ready, host.valid & ~due), reset=0)
            for master, granted in ((host, hosting), (port, ~hosting)):
                drive(master.ready, shared.ready & granted)
                drive(master.read_data, shared.read_data)
                drive(master.error, shared.error)
            unvisited = pyrtl.Register(1, "unvisited")

        self.visited, inner, hold, _ = layer(onward, shared)
        drive(self._hold, hold)
        drive(self.visited.ready, const(1))
        # An exemplar commits with its first visit, and the stage's own accesses are not the host's.
        clock.load(unvisited, self._done | unvisited & ~inner.commit, reset=1)
        self._trace = inner._replace(commit=inner.commit & unvisited, access=inner.access & hosting)

    def reply(self, valid: Wire, z: list[Wire], updated: Wire) -> tuple[Wire, Outputs]:
        """Answer the exemplar. The flag pulses once the result is copied, which lets the exemplar go."""
        bad = self.exemplar.bad
        result = Result([zero_if(bad, value) for value in z], const(0), updated, bad)
        results = result_register(self._clock, self._done, result, ready=Wire(1))
        drive(self._replying, results.valid)
        drive(self._done, valid & ~results.valid)
        return self._done, Outputs(results, self._trace, self._hold)
