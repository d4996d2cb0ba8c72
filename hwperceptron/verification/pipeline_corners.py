"""Directed scenarios for a layer alone, which aim at single cycles of its pipeline."""

import numpy as np

from hwperceptron.hardware.core import comparator, weight_store
from hwperceptron.hardware.core.sequencer import SLACK
from hwperceptron.spec import registers
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.verification import corners
from hwperceptron.verification.port_corners import ACCESS_CYCLES, moments, random_exemplars
from hwperceptron.verification.script import Script
from hwperceptron.verification.stimulus import Preset, Reset, Wait


def counters(script: Script) -> None:
    """Every counter carries into its upper bits and wraps; and reset comes while they are counting."""
    spec = script.spec

    def count() -> None:
        corners.place(script, 0, spec.weight_format.max_code, script.widest_margin)
        labels = [spec.classes - 1] * 2 + [0]
        script.send([corners.one_input(script, corners.one_step(spec))] * 3, labels, True, spec.banks - 1)

    for value in (0x55555555, 0xAAAAAAAA, 0xFFFF0000, *((1 << bits) - 1 for bits in (12, 16, 24, 31, 32))):
        script.steps.append(Preset(value))
        count()
    for number, moment in enumerate(moments(script)[::-2]):
        script.drain()
        count()
        script.steps += [Wait(moment + 1 + weight_store.latency(spec)), Reset()]
        if number % 2:  # these must wait for the weights to be cleared
            script.access(script.map.bias_address())
            random_exemplars(script, 1)
        script.read("STATUS", *registers.COUNTERS)


def close_reads(script: Script) -> None:
    """The host reads a weight in each cycle from before an exemplar's decision until its update has begun."""
    spec, timing = script.spec, script.design.layer.timing
    script.set_margin(script.widest_margin)
    x = corners.one_input(script, corners.one_step(spec))
    latency = timing.latency(script.layout.frames_for(1)) - result_layout(spec).framing.beats
    for moment in range(max(1, latency - 2 * ACCESS_CYCLES - comparator.latency(spec.units)), latency):
        _await_last_update(script)
        script.send([x, x], moment % 2, [True, False])
        script.steps.append(Wait(moment))
        script.access([script.map.weight_address(spec.inputs - 1), script.map.bias_address()])


def status_polls(script: Script) -> None:
    """The host reads STATUS in each cycle round the start of a lone exemplar, and round its update's end."""
    spec, timing = script.spec, script.design.layer.timing
    frames, x = script.layout.frames_for(1), corners.one_input(script, corners.one_step(spec))
    for delay in range(1, ACCESS_CYCLES // 2):
        script.drain()
        script.read("STATUS")
        script.steps.append(Wait(delay))
        script.send(x)
    script.set_margin(script.widest_margin)
    end = timing.latency(frames) + timing.late_update_penalty(frames)
    for moment in range(max(1, end - 2 * ACCESS_CYCLES), end):
        _await_last_update(script)
        script.send(x, moment % 2, True)
        script.steps.append(Wait(moment))
        script.read("STATUS")


def flush_when_full(script: Script) -> None:
    """Half a packet fills the buffer of a core that is held, so the flush must wait for room."""
    timing = script.design.open_pipeline
    assert timing is not None
    rows, rest = divmod(timing.buffered_frames - SLACK - 1, script.layout.frames)
    script.write("CONTROL", registers.HOLD.mask)
    script.drain()
    if rows:
        random_exemplars(script, rows)
    script.abandon(rest + 1)
    random_exemplars(script, 2)  # its first beat waits for the same room
    script.steps.append(Wait(ACCESS_CYCLES))
    script.write("CONTROL", 0)


def cycle_counts(script: Script) -> None:
    """Latency and interval; and the update penalty, where no narrow stream hides part of it."""
    spec, random, rows = script.spec, script.random, 40
    x = np.zeros((rows, len(script.columns)), np.int64)
    x[:, : min(spec.terms, 3)] = corners.one_step(spec)
    script.send(x, timed=True)
    if exemplar_layout(spec).framing.beats == result_layout(spec).framing.beats == 1:
        script.send(x, random.integers(spec.classes, size=rows), True, spec.banks - 1, timed=True)


def _await_last_update(script: Script) -> None:
    """Its result may be out before it has ended, but the read of a bias waits for it."""
    script.drain()
    script.access(script.map.bias_address())
    script.drain()
