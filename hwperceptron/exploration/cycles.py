"""Cycles per exemplar by formula, for the many candidates that are not simulated."""

import functools

from hwperceptron.design import Design, LearningHidden, Stage
from hwperceptron.design.memory import Memory
from hwperceptron.exploration.result import hidden_passes
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.spec.layout import exemplar_layout, interval

_HANDOVER = 4  # cycles that a stage's control logic adds to each turn


def estimate_cycles(design: Design, updating: float, events: int) -> float:
    """For labelled exemplars back to back, of which this share update. An event core gets `events`."""
    at_the_ports = interval(design.inlet, exemplar_layout(design.inlet).frames_for(events))
    return float(max(at_the_ports, _busy(design, updating, events)))


def _busy(design: Design, updating: float, events: int) -> float:
    if design.behind is not None:
        return _stage_busy(design.stages[0], design.behind, updating, events)
    frames = exemplar_layout(design.spec).frames_for(events)
    summing = design.layer.interval(frames) if design.spec.bare else frames * design.spec.passes
    return summing + (updating and updating * design.layer.timing.update_penalty(frames))


@functools.singledispatch
def _stage_busy(stage: Stage, rest: Design, updating: float, events: int) -> float:
    """Unless it says otherwise, a stage keeps up with the rest."""
    return _busy(rest, updating, events)


@_stage_busy.register
def _memory(stage: Memory, rest: Design, updating: float, events: int) -> float:
    replayed = exemplar_layout(rest.inlet).frames_for(events) + _HANDOVER
    return (1 + (rest.spec.rehearse or 0)) * max(replayed, _busy(rest, updating, events))


@_stage_busy.register
def _learning_hidden(stage: LearningHidden, rest: Design, updating: float, events: int) -> float:
    """It sums the next exemplar while it waits for a verdict. After an update it must sum that again."""
    passes = hidden_passes(stage, rest.spec)
    hidden, last = Timing(stage.spec.replace(banks=passes)), Timing(rest.spec, rest.layer.rule.ranked)
    summing = passes * exemplar_layout(stage.spec).frames_for(events)
    verdict = hidden.sums + exemplar_layout(rest.spec).frames + last.decision + _HANDOVER
    errors = last.operands + rest.spec.rows + _HANDOVER
    with_update = verdict + errors + 2 * summing + hidden.ram_stages
    return (1 - updating) * max(summing, verdict) + updating * with_update
