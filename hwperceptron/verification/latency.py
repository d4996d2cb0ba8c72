"""The cycles that a network takes over inferences, added up from what each stage promises.

A design's *delay* runs from the cycle in which its last frame comes in to that in which its result is valid.
docs/verification.md has the same formulas.
"""

from hwperceptron.design import Design
from hwperceptron.design.banked import Madaline, Symmetric
from hwperceptron.design.fire_bits import Feedback, Hidden
from hwperceptron.design.learning_hidden import LearningHidden
from hwperceptron.design.memory import Memory
from hwperceptron.design.scaler import Scaler
from hwperceptron.design.stages import STAGES
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.core import changed
from hwperceptron.spec.layout import exemplar_layout, result_layout


def has_latency(design: Design) -> bool:
    """Whether `latency` holds at its ports. A mailbox or a serial line takes as long as its host does."""
    return design.spec.bus == "axi" and all(type(stage) in STAGES.values() for stage in design.stages)


def latency(design: Design, frames: int, visits: int) -> int:
    """Cycles from a packet's first beat to its result's last, both included.

    `visits` is the number of exemplars that the layer answers meanwhile.
    """
    gate = 0
    if design.gated:
        gate = frames + 4 if design.inlet.folded else 3
    return _beats(design.inlet, design.outlet, frames) + gate + _delay(design, frames, visits)


def interval(design: Design, frames: int) -> int | None:
    """The most cycles between inferences that come back to back, if all its stages are frozen layers.

    A layer of the other kind sums an exemplar again if its result must wait, which no formula here covers.
    """
    slowest = [frames * exemplar_layout(design.inlet).framing.beats]
    for stage in design.stages:
        if not isinstance(stage, Hidden) or stage.design.stages or not stage.design.spec.frozen:
            return None
        slowest.append(stage.design.layer.interval(frames))
        assert design.behind is not None
        design = design.behind
        frames = _frames(design.inlet)
    return max(*slowest, design.layer.interval(frames))


def _beats(inlet: CoreSpec, outlet: CoreSpec, frames: int) -> int:
    return frames * exemplar_layout(inlet).framing.beats + result_layout(outlet).framing.beats


def _frames(spec: CoreSpec) -> int:
    return exemplar_layout(spec).frames


def _delay(design: Design, frames: int, visits: int) -> int:
    total = 0
    for stage in design.stages:  # not by recursion, since a network may be hundreds of layers deep
        rest = design.behind
        assert rest is not None
        onward = _frames(rest.inlet)
        match stage:
            case Memory():
                onward = frames
            case Scaler():
                total += 5 if design.inlet.rows > 1 else 3
                onward = frames
            case Hidden(own):
                total += _delay(own, frames, 1) + onward - 1
            case Feedback():
                total += onward
            case LearningHidden():
                total += _summing(stage, rest, frames) + onward
            case Madaline():
                total += visits * onward + 4
            case Symmetric():
                return visits * (onward + _delay(rest, onward, 1) + 1) + 3
        design, frames = rest, onward
    return total + design.layer.timing.latency(frames) - _beats(design.spec, design.spec, frames)


def _summing(stage: LearningHidden, rest: Design, frames: int) -> int:
    """From the last frame until the hidden units' last pass has been summed."""
    passes = -(-rest.spec.inputs // stage.spec.units)
    joining = 0
    if stage.recurrent:  # the packet is held, and sent on with the fire bits
        joining = frames = _frames(stage.spec)
    return joining + (passes - 1) * frames + Timing(changed(stage.spec, banks=passes)).sums + 1
