"""Cores in SimPy. One tick is one clock cycle.

`Device` is unchecked; `hwperceptron.conformance.CheckedDevice` is the same with the scoreboard on.

The way of a packet, and the modules that it passes:

    device      `send` makes a `Transfer` of the packets, and returns an event
    source      copies their beats into a `Ring`, a memory of the bench; those that go in are a `Batch`
    bench       a netlist, clocked in bursts beside the design, that drives its ports and logs its results
    masters     on a bus other than AXI, a netlist between the bench and the design
    sink        reads that log as `ResultBeats`, for the device to unpack and show to its `Monitor`
    transfer    with the last result, the event's value is a `Delivery`

`rounds` holds the source between the short epochs of one transfer. Register accesses go the same way, from
`host` through its `AccessQueue`.
"""

from hwperceptron.simulation.device import Device
from hwperceptron.simulation.statistics import Statistics
from hwperceptron.simulation.traffic import Traffic, bursty, periodic, poisson, timestamps
from hwperceptron.simulation.transfer import Delivery

__all__ = ["Delivery", "Device", "Statistics", "Traffic", "bursty", "periodic", "poisson", "timestamps"]
