"""The record of a stream of exemplars through the simulated core."""

from dataclasses import dataclass, field

import numpy as np

from hwperceptron.conformance import Presentation, Tally
from hwperceptron.simulation import Statistics
from hwperceptron.simulation.statistics import Histogram
from hwperceptron.uart.client import LineUse
from hwperceptron.values import Flags, Weights


@dataclass
class StreamRecord(Tally):
    """Passes that only score weights are no part of a training stream."""

    cycles: int = 0
    seconds: float = 0.0  # spent simulating those cycles
    latency: int = 0  # of the first exemplar, which found the core idle
    intervals: Histogram = field(default_factory=Histogram)  # cycles from each result to the next
    snapshots: dict[int, Weights] = field(default_factory=dict)
    """Read from the circuit after so many exemplars."""
    weight_bits: int | None = None  # the fewest that would not have saturated, if that was measured
    right: Flags | None = None
    """In the last epoch, which exemplars were answered rightly before they were learnt."""
    statistics: Statistics | None = None  # for a run under traffic
    line: LineUse = field(default_factory=LineUse)  # with the bus uart

    def record(self, presented: Presentation, pace: bool = True) -> None:
        """With `pace`, the cycles between its results too, if they were kept."""
        self.add(presented)
        self.line.add(presented.line)
        self.cycles += presented.cycles
        self.seconds += presented.seconds
        if pace and len(cycles := presented.result_cycles):
            self.latency = self.latency or int(cycles[0])
            self.intervals.add(np.subtract(cycles[1:], cycles[:-1]))
