"""Batch framing: one TLAST ends a whole buffer of exemplars, and one ends its results."""

import pyrtl

from hwperceptron.hardware.interfaces import RawFrames, ResultStream
from hwperceptron.hardware.lib.clock import Clock, memory
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.marks import component, label
from hwperceptron.hardware.lib.wires import Wire, const, drive, equals, incremented
from hwperceptron.spec.formats import index_bits


class Batches:
    """Cuts buffers into packets of `frames` frames, and says which result ends each. It adds no latency.

    A buffer that ends in mid-exemplar makes that one short, and the next buffer starts afresh. The design
    behind must hold fewer than `capacity` exemplars.
    """

    @component("batches", "Cuts each buffer into exemplars, and finds the result that ends it.")
    def __init__(self, clock: Clock, buffers: RawFrames, frames: int, capacity: int) -> None:
        self._clock, moves, ends = clock, buffers.valid & buffers.ready, const(1)
        if frames > 1:
            position = pyrtl.Register(index_bits(frames), "batch_position")
            ends = label("exemplar_ends", buffers.last | equals(position, frames - 1))
            clock.when(moves).load(position, zero_if(ends, incremented(position)), 0)
        self.packets = buffers._replace(last=ends)
        self._lasts = memory("batch_lasts", 1, index_bits(capacity + 1))
        self._tail = clock.counter("batch_tail", self._lasts.addrwidth, moves & ends)
        clock.write(self._lasts, self._tail, buffers.last)  # the slot at the tail is always free

    @component("batches")
    def answer(self, results: ResultStream) -> tuple[ResultStream, Wire]:
        """The results, and whether each is the last of its buffer.

        That of a bad packet can come before the packet has ended, and then waits for the end.
        """
        head, ready = pyrtl.Register(len(self._tail), "batch_head"), Wire(1)
        ended = label("exemplar_ended", head != self._tail)
        drive(results.ready, ready & ended)
        self._clock.load(head, incremented(head, results.moves), reset=0)
        last = label("batch_last", ended & pyrtl.as_wires(self._lasts[head]))
        return results._replace(valid=label("batch_valid", results.valid & ended), ready=ready), last
