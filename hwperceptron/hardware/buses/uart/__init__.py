"""The UART adapter: exemplars, results, registers and weights over one serial line. See `spec.uart`.

    uart_rx -> receiver -> requests -> commands <-> the design
    uart_tx <- transmitter <- answers <---+

It does one thing at a time, and hears nothing from the end of a request to the end of its answer.
"""

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.buses.uart.characters import Outgoing, receiver, transmitter
from hwperceptron.hardware.buses.uart.commands import commands
from hwperceptron.hardware.buses.uart.messages import messages
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import Wire, drive
from hwperceptron.spec.uart import DIVISOR_BITS

RX, TX, CYCLES_PER_BIT = "uart_rx", "uart_tx", "uart_cycles_per_bit"
PORTS = {"UART: 8 data bits, no parity, 1 stop bit": [RX, TX, CYCLES_PER_BIT]}


def adapter(clock: Clock, sizes: Sizes) -> Attachment:
    period, outgoing = pyrtl.Input(DIVISOR_BITS, CYCLES_PER_BIT), Outgoing(Wire(1), Wire(1), Wire(8))
    request, answer = messages(clock, receiver(clock, pyrtl.Input(1, RX), period), outgoing)
    attachment = commands(clock, sizes, request, answer)
    drive(pyrtl.Output(1, TX), transmitter(clock, outgoing, period))
    return attachment
