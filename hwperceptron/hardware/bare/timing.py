"""The cycles of a bare layer. The datasheet follows from this; simulated cycle counts never do."""

from typing import NamedTuple

from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout, result_layout

_CONTROL = 2  # cycles in which it decides, and then lets go of the packet


class BareTiming(NamedTuple):
    """As a learning layer's `Timing`. A packet is always one frame."""

    spec: CoreSpec
    buffered_frames: int = 0

    @property
    def turn(self) -> int:
        """Cycles in which the ring of weights and biases goes round once."""
        return (self.spec.inputs + 1) * self.spec.units

    @property
    def planes(self) -> int:
        """The turns that make a sum: one for each bit of an input, or of the bias's input of 1."""
        return max(self.spec.input_format.bits, self.spec.input_format.fraction + 1)

    @property
    def startup(self) -> int:
        return 0 if self.spec.frozen else self.turn

    @property
    def longest_wait(self) -> int:
        """More cycles than a packet ever waits for its result's end, even one sent straight after reset."""
        return self.startup + self.latency(1) + self.update_penalty(1)

    def update_penalty(self, frames: int) -> int:
        return 0 if self.spec.frozen else self.turn - 1

    def late_update_penalty(self, frames: int) -> int:
        return self.update_penalty(frames)

    def latency(self, frames: int) -> int:
        return sum(self._beats) + 1 + self.planes * self.turn + _CONTROL

    def interval(self, frames: int) -> int:
        """The next packet comes in while a result goes out."""
        packet, result = self._beats
        return max(packet, result + 1) + self.planes * self.turn + _CONTROL

    @property
    def _beats(self) -> tuple[int, int]:
        return exemplar_layout(self.spec).framing.beats, result_layout(self.spec).framing.beats
