"""The front of a design that has no stages, so that `Design` can always ask its first stage."""

from hwperceptron.design.stage import HANDOVER_CYCLES, Rest, Stage
from hwperceptron.golden import GoldenModel
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Reals
from hwperceptron.spec.layout import exemplar_layout

IN_PIPELINE = 24  # exemplars past the replay buffer, the result queue included


class NoStage(Stage):
    """It answers for the layer, which faces the ports. Its `rest` is the design itself."""

    def check(self, rest: Rest) -> None:
        pass

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        return rest.layer.circuit(clock, frames, port)

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return model

    def longest_exemplar(self, rest: Rest) -> int:
        frames, timing = exemplar_layout(rest.spec).frames, rest.layer.timing
        return timing.latency(frames) + timing.late_update_penalty(frames) + HANDOVER_CYCLES

    def describe(self, rest: Rest) -> str:
        return rest.spec.describe()

    def inlet(self, rest: Rest) -> CoreSpec:
        return rest.spec

    def outlet(self, rest: Rest) -> CoreSpec:
        return rest.spec

    def capacity(self, rest: Rest) -> int:
        return IN_PIPELINE + 2 * rest.layer.timing.buffered_frames // exemplar_layout(rest.spec).fewest_frames

    def open_pipeline(self, rest: Rest) -> Timing | None:
        return rest.layer.timing if isinstance(rest.layer.timing, Timing) else None

    def layer_inputs(self, rest: Rest, x: Reals) -> Reals:
        return x
