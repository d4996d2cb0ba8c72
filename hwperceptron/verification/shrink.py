"""Cutting a failing scenario down to a short one that still fails, by delta debugging."""

import dataclasses
import itertools
from collections.abc import Callable

import numpy as np

from hwperceptron.values import Indices
from hwperceptron.verification.decode import decode
from hwperceptron.verification.stimulus import Access, Pauses, Scenario, Send, Step


def shrink(scenario: Scenario, fails: Callable[[Scenario], bool], attempts: int) -> Scenario:
    """Drop pauses, packets, accesses and other steps for as long as `fails` holds and `attempts` last."""
    tried = itertools.count()

    def still_fails(candidate: Scenario) -> bool:
        return next(tried) < attempts and fails(candidate)

    def calmed(scenario: Scenario) -> Scenario:
        calm = dataclasses.replace(scenario, pauses=Pauses())
        return calm if scenario.pauses != calm.pauses and still_fails(calm) else scenario

    scenario = calmed(scenario)
    kept = np.arange(sum(map(_size, scenario.steps)))
    chunk = max(1, len(kept) // 2)
    while next(tried) < attempts:
        before = end = len(kept)
        while end > 0:  # from the back, since whatever follows the failure can go
            start = max(0, end - chunk)
            fewer = np.delete(kept, slice(start, end))
            if still_fails(_keeping(scenario, fewer)):
                kept = fewer
            end = start
        if chunk == 1 and len(kept) == before:
            break
        chunk = max(1, min(chunk, len(kept)) // 2)
    return calmed(_keeping(scenario, kept))


def renumbered(scenario: Scenario) -> Scenario:
    """With only the packets that are sent, in order, so that a mismatch names a row of the saved stimulus."""

    def compact(send: Send) -> Send:
        spec, beats, starts = send.packets.spec, send.packets.beats, send.packets.starts
        sent = np.concatenate([beats[starts[row] : starts[row + 1]] for row in send.order])
        return Send(decode(spec, sent), np.arange(len(send.order)), send.timed)

    steps = tuple(compact(step) if isinstance(step, Send) else step for step in scenario.steps)
    return dataclasses.replace(scenario, steps=steps)


def _size(step: Step) -> int:
    if isinstance(step, Send):
        return len(step.order)
    return len(step.rows) if isinstance(step, Access) else 1


def _keeping(scenario: Scenario, kept: Indices) -> Scenario:
    """The scenario with only these items, where each packet, access and other step is one item."""
    steps: list[Step] = []
    starts = np.cumsum([0, *map(_size, scenario.steps)])
    kept_by_step = np.split(kept, kept.searchsorted(starts[1:]))
    for step, start, items in zip(scenario.steps, starts, kept_by_step, strict=False):
        if len(items) and isinstance(step, Send):
            steps.append(dataclasses.replace(step, order=step.order[items - start]))
        elif len(items):
            steps.append(Access(step.rows[items - start]) if isinstance(step, Access) else step)
    return dataclasses.replace(scenario, steps=tuple(steps))
