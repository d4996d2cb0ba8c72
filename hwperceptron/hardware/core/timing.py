"""The pipeline of a learning layer, added up from what each component says of its own latency.

Stage 0 is the cycle in which a frame is fetched from the replay buffer. The circuit and the datasheet follow
from this; simulated cycle counts never do.
"""

from dataclasses import dataclass
from functools import cached_property

from hwperceptron.hardware.core import comparator, summed_input, weight_store
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout, result_layout

_FEWEST_OVERLAPPED = 8  # rows


@dataclass(frozen=True)
class Timing:
    """With `ranked`, the winner is found before the decision to learn. Otherwise it is found after."""

    spec: CoreSpec
    ranked: bool = False

    @property
    def ram_stages(self) -> int:
        return weight_store.latency(self.spec)

    @property
    def operands(self) -> int:
        """The stage in which a frame's inputs meet their weights."""
        return 1 + self.ram_stages

    @property
    def sums(self) -> int:
        """The stage in which an exemplar's last frame has become its sums."""
        return self.operands + summed_input.latency(self.spec)

    @property
    def decision(self) -> int:
        """The stage in which it is known which units step, and the exemplar commits."""
        return self.sums + (comparator.latency(self.spec.units) if self.ranked else 0) + 1

    @property
    def result(self) -> int:
        """The stage in which its result is whole."""
        return self.sums + comparator.latency(self.spec.units) + 1

    @cached_property
    def overlaps(self) -> bool:
        """Whether an update shares its pass with the next exemplar's sum.

        Both must use the same rows in the same order. It is not worth its logic for one-bit inputs or for
        a short packet, nor behind a stream so narrow that the datapath has time to spare.
        """
        spec, layout = self.spec, exemplar_layout(self.spec)
        same_rows = not spec.events and spec.banks == 1
        worthwhile = (
            spec.input_format.bits > 1 and spec.rows >= _FEWEST_OVERLAPPED and layout.framing.beats == 1
        )
        return same_rows and worthwhile

    @cached_property
    def buffer_bits(self) -> int:
        """The buffer holds a packet, the frames behind it in the pipeline, and slack for `ready`."""
        slack = 8 if self.spec.events else 7  # with less, two-frame packets run dry after updates in a row
        layout = exemplar_layout(self.spec)
        # With passes, a second packet must fit if it arrives slowly, or is summed during an update.
        packets = 2 if self.spec.passes > 1 and (layout.framing.beats > 1 or self.overlaps) else 1
        return index_bits(packets * layout.frames + self.decision + slack)

    @property
    def buffered_frames(self) -> int:
        return 1 << self.buffer_bits

    @cached_property
    def queue_bits(self) -> int:
        """Address bits of the result queue; 0 if packets take so long that one register keeps up."""
        sending = self.result - self.decision + result_layout(self.spec).framing.beats + 1
        return 0 if exemplar_layout(self.spec).fewest_frames * self.spec.passes >= sending else 4

    @property
    def startup(self) -> int:
        """Rows of weight RAM, of which one is initialised in each cycle after reset."""
        return 1 << weight_store.address_bits(self.spec)[weight_store.WEIGHT] if self.ram_stages else 0

    def update_penalty(self, frames: int) -> int:
        """Cycles that an update takes from the datapath, for a packet of `frames` frames."""
        if self.overlaps:
            return self.decision + 1
        return self.late_update_penalty(frames)

    def late_update_penalty(self, frames: int) -> int:
        """The same if the update has its pass to itself, as it must when the next exemplar is late."""
        return self.decision + frames * self.spec.passes + self.ram_stages

    def latency(self, frames: int) -> int:
        """Cycles from a packet's first beat to its result's last, both included, in an idle core."""
        beats = frames * exemplar_layout(self.spec).framing.beats + result_layout(self.spec).framing.beats
        return beats + frames * (self.spec.passes - 1) + self.result + bool(self.queue_bits) + 2
