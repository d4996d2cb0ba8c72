"""What a host does to read, load and clear a design's memory of exemplars."""

from collections.abc import Generator
from typing import Any, Protocol

import numpy as np
import simpy

from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.golden.sample import Remembered, Sample
from hwperceptron.packets import Packets, pack
from hwperceptron.simulation.host import Host
from hwperceptron.spec import registers
from hwperceptron.spec.arrays import Role
from hwperceptron.spec.memory import HELD, REHEARSALS, SEEN, TURN
from hwperceptron.values import Exemplars

Steps = Generator[simpy.Event, Any, Any]


class Driven(Protocol):
    """A device on any bus."""

    env: simpy.Environment
    design: Design

    @property
    def host(self) -> Host: ...
    def send(self, packets: Packets, *, keep: bool) -> simpy.Event: ...


def read_memory(device: Driven) -> simpy.Process:
    """Its value is what is `Remembered`. Exemplars are held meanwhile, so it is that of one moment."""
    host = _host(device)

    def read() -> Steps:
        was_held, arrays = bool(host.control & registers.HOLD.mask), {}
        host.hold()
        for array in host.map.arrays:
            if array.role is not Role.MODEL:
                arrays[array.name] = yield host.read_array(array.name)
        yield host.hold(was_held)
        return Sample(arrays, device.design.inlet.inputs).remembered()

    return device.env.process(read())


def clear_memory(device: Driven) -> simpy.Event:
    host = _host(device)
    host.write_array(HELD, 0)
    host.write_array(TURN, 0)
    return host.write_array(SEEN, 0)


def load_memory(device: Driven, remembered: Remembered) -> simpy.Process:
    """Put exemplars in place of those that it holds. Send no others meanwhile.

    They go in on the stream, which checks them, while learning and rehearsal are off. Each gets a result.
    """
    host, inlet, given = _host(device), device.design.inlet, remembered.exemplars
    packets = pack(inlet, Exemplars.quantise(inlet, given.x * given.step, given.labels, banks=given.banks))
    seen = host.map.array(SEEN)

    def load() -> Steps:
        was_frozen = bool(host.control & registers.FREEZE.mask)
        rehearsals = yield host.read_array(REHEARSALS)
        clear_memory(device)
        host.write_array(REHEARSALS, 0)
        yield host.freeze()
        yield device.send(packets, keep=False)
        if remembered.seen.shape == seen.shape:  # or else the shares are others, and start from these rows
            host.write_array(SEEN, np.minimum(remembered.seen, seen.max_code))
            host.write_array(TURN, remembered.turn)
        host.write_array(REHEARSALS, rehearsals)
        yield host.freeze(was_frozen)

    return device.env.process(load())


def _host(device: Driven) -> Host:
    if not device.design.spec.memory:
        raise InputError("this core has no memory; build it with memory=N")
    return device.host
