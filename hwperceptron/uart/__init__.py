"""The host's side of the bus uart, which is the same for a board and for a simulation.

device            `SerialDevice` turns packets and register accesses into commands, and shows its `Monitor`
client            puts commands into numbered requests, and repeats each until it is answered
messages          flags, escapes and the CRC
port              a `Line` that is a serial port
simulated_line    a `Line` that is the pins of a simulated netlist
simulated_board   a simulated line behind a pseudo-terminal, which opens as a serial port
"""

from hwperceptron.uart.device import SerialDevice, on_uart, open_line
from hwperceptron.uart.port import Port, Target, target
from hwperceptron.uart.simulated_board import SimulatedBoard

__all__ = ["Port", "SerialDevice", "SimulatedBoard", "Target", "on_uart", "open_line", "target"]
