"""What a bus adapter is told of a design, and what it gives it."""

from collections.abc import Callable
from typing import NamedTuple

from hwperceptron.hardware.interfaces import RegisterPort, Stream
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import Wire
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import Framing
from hwperceptron.spec.registers import RegisterMap
from hwperceptron.spec.uart import Identity


class Sizes(NamedTuple):
    exemplars: Framing
    results: Framing
    address_map: RegisterMap | None  # None for a design with no registers
    longest_wait: int  # more cycles than a sound design ever keeps a beat or an access waiting
    spec: CoreSpec  # of its layer
    identity: Identity | None = None  # for a bus that tells it to the host


class Attachment(NamedTuple):
    """The adapter drives the beats of `exemplars` and the requests of `port`, and takes `results`."""

    clock: Clock  # with the design's reset
    exemplars: Stream
    results: Stream
    port: RegisterPort
    flush: Wire | None  # pulse: end a packet that has begun
    holding: Wire | None = None  # the adapter has a beat that the design has not taken yet
    weight_packet: Wire | None = None  # as in `Frames`


Adapter = Callable[[Clock, Sizes], Attachment]
"""Adds a bus's pins and logic to the working block."""
