"""What a layer tells the one that feeds it: which way each input should have been."""

from hwperceptron.hardware.core.rule import Steps
from hwperceptron.hardware.core.sequencer import Pipeline
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Backward
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import or_of, zero_unless
from hwperceptron.hardware.lib.marks import component
from hwperceptron.hardware.lib.wires import Grid, Wire, resize

_CYCLES = 2


@component(
    "backward", "For each input: its weight in the unit that steps up, less that in the one that steps down."
)
def backward(clock: Clock, timing: Timing, pipeline: Pipeline, weights: Grid, steps: Steps) -> Backward:
    """Each row's errors, 2 cycles after its `weights` are read to be updated. One unit may step each way."""
    frames, at = pipeline.frames, timing.operands
    assert not frames.refetch  # a layer's outputs have one bit, and such inputs never overlap
    row = frames.updating[at] & ~frames.head[at] if timing.spec.folded else frames.updating[at]
    valid = clock.delay("error_stages", row, _CYCLES, reset=0)
    # The steps are known a cycle before any row, and each steers a weight of every lane.
    ups = clock.row("steps_up", [taken & up for taken, up in zip(*steps, strict=True)])
    downs = clock.row("steps_down", [taken & ~up for taken, up in zip(*steps, strict=True)])
    raised = clock.when(row).row("raised", [_chosen(lane, ups) for lane in weights])
    lowered = clock.when(row).row("lowered", [_chosen(lane, downs) for lane in weights])
    bits = len(raised[0]) + 1
    errors = [(resize(a, bits) - resize(b, bits))[:bits] for a, b in zip(raised, lowered, strict=True)]
    return Backward(pipeline.commit, pipeline.update, valid[-1], clock.when(valid[1]).row("error", errors))


def _chosen(values: list[Wire], flags: list[Wire]) -> Wire:
    """The value whose flag is high, or zero."""
    return or_of([zero_unless(flag, value) for value, flag in zip(values, flags, strict=True)])
