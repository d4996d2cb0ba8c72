"""A serial port for an exported test bench, whose beats are then the bytes on the line."""

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.buses.uart import CYCLES_PER_BIT, RX, TX
from hwperceptron.hardware.buses.uart.characters import Outgoing, receiver, transmitter
from hwperceptron.hardware.lib.clock import memory
from hwperceptron.hardware.lib.wires import Wire, choose, const, drive, equals, incremented, join
from hwperceptron.simulation.masters.disturbance import Disturbance
from hwperceptron.spec.uart import DIVISOR_BITS, FEWEST_CYCLES_PER_BIT, FLAG

_QUEUE_BITS = 4  # enough for the bytes that come during the bench's longest stall


def master(bench: Attachment, sizes: Sizes, disturbance: Disturbance) -> None:
    """After a byte with TLAST it waits for an answer, whose closing flag gets TLAST."""
    clock, source, sink = bench.clock, bench.exemplars, bench.results
    period, waiting = const(FEWEST_CYCLES_PER_BIT, DIVISOR_BITS), pyrtl.Register(1, "master_waiting")
    drive(pyrtl.Output(DIVISOR_BITS, CYCLES_PER_BIT), period)
    outgoing = Outgoing(source.tvalid & ~waiting, Wire(1), source.tdata)
    drive(pyrtl.Output(1, RX), transmitter(clock, outgoing, period))
    drive(source.tready, outgoing.ready & ~waiting)

    incoming, queue = receiver(clock, pyrtl.Input(1, TX), period), memory("master_queue", 9, _QUEUE_BITS)
    arrives = incoming.valid & incoming.sound
    flag = arrives & equals(incoming.byte, FLAG)
    closes = flag & clock.counter("master_in_answer", 1, flag)
    clock.load(waiting, outgoing.valid & outgoing.ready & source.tlast | waiting & ~closes, reset=0)
    tail, head = (
        clock.counter("master_tail", _QUEUE_BITS, arrives),
        pyrtl.Register(_QUEUE_BITS, "master_head"),
    )
    clock.load(head, incremented(head, (head != tail) & sink.tready), reset=0)
    clock.when(arrives).write(queue, tail, join([incoming.byte, closes]))
    beat = choose(head != tail, pyrtl.as_wires(queue[head]), const(0, 9))
    bench.port.refuse_all()
    drive(sink.tvalid, head != tail)
    drive(sink.tdata, beat[:8])
    drive(sink.tlast, beat[8])
