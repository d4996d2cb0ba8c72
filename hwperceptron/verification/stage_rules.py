"""The rules of the stages, for faults that only cost cycles under load. They read inner wires by name."""

from collections.abc import Sequence

from hwperceptron.design import Design, LearningHidden
from hwperceptron.hardware.stages.gate import fifo_bits
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.verification.cycle_rules import Broken, Cycles, Rules

_GATE_SLACK = 2  # free slots, at which the gate stops taking frames


def stage_rules(design: Design) -> list[Rules]:
    rules: list[Rules] = []
    if design.gated and (frames := exemplar_layout(design.inlet).frames) > 1:
        rules.append(GateRules(1 << fifo_bits(frames)))
    if design.gated and any(isinstance(stage, LearningHidden) for stage in design.stages):
        rules.append(HiddenRules())
    return rules


class GateRules(Rules):
    """For a gate that keeps whole packets in a FIFO of so many `slots`."""

    signals: Sequence[str] = ["gate_tail", "gate_front", "gate_ready"]

    def __init__(self, slots: int) -> None:
        self._slots = slots

    def broken(self, cycles: Cycles) -> Broken:
        used = (cycles.number("gate_tail") - cycles.number("gate_front")) % self._slots
        room, ready = (used < self._slots - _GATE_SLACK) & cycles.was["aresetn"], cycles.now["gate_ready"]
        return {
            "the gate takes frames, though its FIFO is nearly full": ready & ~room,
            "the gate refuses frames, though its FIFO has room": room & ~ready,
        }


class HiddenRules(Rules):
    signals: Sequence[str] = ["hidden_second_pass", "hidden_fetch"]

    def broken(self, cycles: Cycles) -> Broken:
        paused = cycles.now["hidden_second_pass"] & ~cycles.now["hidden_fetch"]
        return {"the hidden layer's update does not fetch a frame in every cycle": paused}
