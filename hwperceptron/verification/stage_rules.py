"""The rules of the stages, for faults that only cost cycles under load. They read inner wires by name."""

from collections.abc import Sequence

from hwperceptron.design import Design, LearningHidden
from hwperceptron.hardware.stages.gate import fifo_bits
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.verification.cycle_rules import Broken, Cycles, Rules

_GATE_SLACK = 2  # free slots, at which the gate stops taking frames


def stage_rules(design: Design) -> list[Rules]:
    if not design.gated:
        return []
    rules: list[Rules] = []
    if (frames := exemplar_layout(design.inlet).frames) > 1:
        rules.append(GateRules(1 << fifo_bits(frames)))
    if design.spec.memory:
        rules.append(MemoryRules())
    if design.spec.raw_format and design.inlet.rows > 1:
        rules.append(ScalerRules(design.inlet.rows))
    if any(isinstance(stage, LearningHidden) for stage in design.stages):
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


class MemoryRules(Rules):
    signals: Sequence[str] = ["memory_state_header", "memory_frame_valid"]

    def broken(self, cycles: Cycles) -> Broken:
        stays = cycles.was["memory_state_header"] & cycles.now["memory_state_header"]
        return {"a rehearsal waits, though there is room for it": stays & ~cycles.was["memory_frame_valid"]}


class ScalerRules(Rules):
    """For a scaler that keeps so many `rows` in RAM."""

    signals: Sequence[str] = ["scaler_sweeping"]

    def __init__(self, rows: int) -> None:
        self._rows = rows

    def broken(self, cycles: Cycles) -> Broken:
        swept = cycles.streak("scaler swept", cycles.was["scaler_sweeping"] & cycles.was["aresetn"])
        return {"loading the scaler takes more than one cycle for each row": swept > self._rows}


class HiddenRules(Rules):
    signals: Sequence[str] = ["hidden_second_pass", "hidden_fetch", "hidden_undecided", "trace_busy"]

    def broken(self, cycles: Cycles) -> Broken:
        now = cycles.now
        paused, expecting = now["hidden_second_pass"] & ~now["hidden_fetch"], now["hidden_undecided"]
        return {
            "the hidden layer's update does not fetch a frame in every cycle": paused,
            "the hidden layer waits for a verdict in an idle network": expecting & ~now["trace_busy"],
        }
