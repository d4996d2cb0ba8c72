"""Bytes to and from a serial line, with one start bit and one stop bit. A bit takes `period` cycles."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.marks import label
from hwperceptron.hardware.lib.wires import (
    Wire,
    choose,
    const,
    decremented,
    drive,
    equals,
    join,
    resize,
    scope,
)
from hwperceptron.spec.uart import CHARACTER_BITS


class Incoming(NamedTuple):
    valid: Wire  # pulse
    byte: Wire
    sound: Wire  # its stop bit was high


class Outgoing(NamedTuple):
    """A byte moves in a cycle in which `valid` and `ready` are both high."""

    valid: Wire
    ready: Wire
    byte: Wire


def receiver(clock: Clock, pin: Wire, period: Wire) -> Incoming:
    """Each bit is sampled once, in its middle. A start bit that is high again by then was a glitch."""
    with scope("rx", "bytes from the line, which may change at any time"):
        line = clock.register("line", clock.register("unsettled", pin, reset=1), reset=1)
        falls = label("falls", clock.register("line_before", line, reset=1) & ~line)
        left, timer = pyrtl.Register(4, "bits_left"), pyrtl.Register(len(period), "timer")
        idle = label("idle", equals(left, 0))
        samples = label("samples", ~idle & equals(timer, 1))
        half = resize(period[1:], len(period), signed=False)
        clock.load(timer, choose(idle, half, choose(samples, period, decremented(timer))))
        glitch = label("glitch", equals(left, CHARACTER_BITS) & line)
        after_sample = zero_if(glitch, decremented(left))
        clock.when(idle & falls | samples).load(
            left, choose(idle, const(CHARACTER_BITS, 4), after_sample), reset=0
        )
        bits = pyrtl.Register(9, "bits")
        clock.when(samples).load(bits, join([bits[1:], line]), reset=0)
        valid = clock.register("valid", samples & equals(left, 1), reset=0)
        return Incoming(valid, label("byte", bits[:8]), label("sound", bits[8]))


def transmitter(clock: Clock, source: Outgoing, period: Wire) -> Wire:
    """The line, straight from a register. Bytes that are waiting follow each other with no gap."""
    with scope("tx", "bytes to the line"):
        left, timer = pyrtl.Register(4, "bits_left"), pyrtl.Register(len(period), "timer")
        bits = pyrtl.Register(9, "bits")
        due, ended = label("due", equals(timer[1:], 0)), label("ended", equals(left, 0))
        drive(source.ready, label("ready", due & ended))
        moves = label("moves", due & (~ended | source.valid))
        clock.when(moves | ~due).load(timer, choose(due, period, decremented(timer)), reset=0)
        on_move = clock.when(moves)
        on_move.load(left, choose(ended, const(CHARACTER_BITS - 1, 4), decremented(left)), reset=0)
        on_move.load(bits, choose(ended, join([const(0), source.byte]), join([bits[1:], const(1)])), reset=-1)
        return label("line", bits[0])
