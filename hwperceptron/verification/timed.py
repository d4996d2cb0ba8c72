"""Playing a timed `Send`: the cycle of each result is held to a formula."""

from collections.abc import Generator
from typing import Any

import numpy as np
import simpy

from hwperceptron.conformance import CheckedDevice
from hwperceptron.errors import MismatchError
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.verification.latency import interval, latency
from hwperceptron.verification.stimulus import Send

_SETTLING = 64  # idle cycles before a packet is timed
_IN_A_ROW = 12  # inferences


def send_timed(device: CheckedDevice, send: Send) -> Generator[simpy.Event, Any, None]:
    """Nothing may be owed when it starts."""
    if not device.design.stages:
        yield from _layer_stream(device, send)
        return
    yield from _one_at_a_time(device, send)
    if send.packets.faults is None and not send.packets.exemplars.learn.any():
        yield from _network_stream(device, send)


def _until_idle(device: CheckedDevice) -> Generator[simpy.Event, Any, None]:
    yield device.check_state()
    yield device.env.timeout(_SETTLING)


def _layer_stream(device: CheckedDevice, send: Send) -> Generator[simpy.Event, Any, None]:
    """A layer alone must keep to the datasheet's latency, interval and update penalty."""
    spec, timing = device.spec, device.design.layer.timing
    yield from _until_idle(device)
    start, sent = device.env.now, device.send(send.packets, send.order)
    if device.design.open_pipeline:  # these accesses promise not to disturb the stream
        addresses = [device.host.map[name].address for name in ("ERRORS", "CONTROL", "EXEMPLARS")]
        yield device.host.access(addresses * 4, [True, False, False] * 4)
    delivery = yield sent
    frames = len(send.packets.beats) // len(send.packets) // exemplar_layout(spec).framing.beats
    updated = delivery.results.updated
    due = timing.latency(frames) + device.design.layer.interval(frames) * np.arange(len(updated))
    due += timing.update_penalty(frames) * (np.cumsum(updated) - updated)
    taken = delivery.cycles - start + 1
    for k in np.flatnonzero(taken != due)[:1]:
        raise MismatchError(
            f"cycle {delivery.cycles[k]}: {k + 1} exemplars took {taken[k]} cycles in the hardware "
            f"but {due[k]} by the datasheet"
        )


def _one_at_a_time(device: CheckedDevice, send: Send) -> Generator[simpy.Event, Any, None]:
    """A design with stages must take its `latency` over an inference, and no longer to refuse a packet."""
    design, packets, layout = device.design, send.packets, exemplar_layout(device.design.inlet)
    for row in send.order:
        yield from _until_idle(device)
        start, before = device.env.now, device.scoreboard.layer.count("exemplars")
        delivery = yield device.send(packets, np.array([row]))
        end, visits = delivery.cycles[0], device.scoreboard.layer.count("exemplars") - before
        beats, taken = int(packets.starts[row + 1] - packets.starts[row]), end - start + 1
        # A short packet is allowed the time of a whole one, and a long one is refused where it should end.
        frames = min(max(layout.fewest_frames, -(-beats // layout.framing.beats)), layout.frames)
        if delivery.results.bad[0]:
            if taken > (most := latency(design, frames, visits=1)):
                raise MismatchError(
                    f"cycle {end}: a bad packet took {taken} cycles in the hardware "
                    f"but at most {most} by the formula"
                )
        elif not packets.exemplars.learn[row] and taken != (due := latency(design, frames, visits)):
            raise MismatchError(
                f"cycle {end}: an inference took {taken} cycles in the hardware but {due} by the formula"
            )


def _network_stream(device: CheckedDevice, send: Send) -> Generator[simpy.Event, Any, None]:
    """If a network has an `interval`, it must keep up with it when these inferences come again and again."""
    frames = exemplar_layout(device.design.inlet).frames
    if (most := interval(device.design, frames)) is None:
        return
    delivery = yield device.send(send.packets, np.resize(send.order, _IN_A_ROW))
    gaps = np.diff(delivery.cycles)
    for k in np.flatnonzero(gaps > most)[:1]:
        raise MismatchError(
            f"cycle {delivery.cycles[k + 1]}: results are {gaps[k]} cycles apart in the hardware "
            f"but at most {most} by the formula"
        )
