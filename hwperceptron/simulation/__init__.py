"""Cores in SimPy. One tick is one clock cycle.

`Device` is unchecked; `hwperceptron.conformance.CheckedDevice` is the same with the scoreboard on.
"""

from hwperceptron.simulation.device import Device
from hwperceptron.simulation.statistics import Statistics
from hwperceptron.simulation.traffic import Traffic, bursty, periodic, poisson, timestamps
from hwperceptron.simulation.transfer import Delivery

__all__ = ["Delivery", "Device", "Statistics", "Traffic", "bursty", "periodic", "poisson", "timestamps"]
