"""Whole messages: flags, escapes, the CRC, and a buffer each way."""

import enum
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.buses.uart.characters import Incoming, Outgoing
from hwperceptron.hardware.lib.clock import Clock, Ram
from hwperceptron.hardware.lib.idioms import zero_if, zero_unless
from hwperceptron.hardware.lib.marks import label, symbol
from hwperceptron.hardware.lib.state_machine import StateMachine
from hwperceptron.hardware.lib.wires import (
    Wire,
    add,
    at_least,
    choose,
    const,
    drive,
    equals,
    incremented,
    resize,
    scope,
)
from hwperceptron.spec import uart
from hwperceptron.spec.formats import index_bits

_PLACE_BITS = index_bits(uart.MESSAGE_BYTES)
_CRC_BITS = 8 * uart.CRC_BYTES


class Request(NamedTuple):
    """A message that has come whole and sound, read from its number on. The reader drives `take`."""

    arrives: Wire  # pulse. No other is heard until it has been answered
    byte: Wire
    has_byte: Wire  # low for a cycle after each `take`
    ended: Wire  # only its CRC is left
    take: Wire


class Answer(NamedTuple):
    """It is kept after it is sent, until `begin`. The writer drives all but `full`."""

    begin: Wire  # pulse, with the first `put`
    put: Wire
    byte: Wire
    full: Wire  # only the status has room
    send: Wire  # pulse


class _Feed(NamedTuple):
    """What one direction does to the CRC."""

    restart: Wire
    valid: Wire
    byte: Wire


class _Sending(enum.Enum):
    IDLE, OPENING, BODY, CHECKSUM, CLOSING = range(5)


def messages(clock: Clock, incoming: Incoming, outgoing: Outgoing) -> tuple[Request, Answer]:
    """The two directions take turns, and so share one CRC."""
    crc, answered = Wire(_CRC_BITS), Wire(1)
    request, heard = _requests(clock, incoming, crc, answered)
    answer, said = _answers(clock, outgoing, crc)
    drive(answered, said.restart)
    with scope("crc", "the CRC-32 of the message that is on the line, a byte at a time"):
        state = pyrtl.Register(_CRC_BITS, "state")
        value = state ^ resize(choose(heard.valid, heard.byte, said.byte), _CRC_BITS, signed=False)
        polynomial = symbol("polynomial", const(uart.CRC_POLYNOMIAL, _CRC_BITS))
        for bit in range(8):
            lower = resize(value[1:], _CRC_BITS, signed=False)
            value = label(f"after_bit{bit}", lower ^ zero_unless(value[0], polynomial))
        restart = label("restart", heard.restart | said.restart)
        clock.when(restart | heard.valid | said.valid).load(
            state, choose(restart, const(-1, _CRC_BITS), value), reset=-1
        )
        drive(crc, state)
    return request, answer


def _is(byte: Wire, name: str, code: int) -> Wire:
    return byte == symbol(name, const(code, 8))


def _flipped(byte: Wire, when: Wire) -> Wire:
    return byte ^ zero_unless(when, symbol("escape_mask", const(uart.ESCAPE_MASK, 8)))


def _requests(clock: Clock, incoming: Incoming, crc: Wire, answered: Wire) -> tuple[Request, _Feed]:
    """A flag ends whatever came before it. That is dropped unless its stop bits, length and CRC are right."""
    with scope("request", "holds a request until it is whole, and drops one that is damaged"):
        deaf, escaped, spoilt = (pyrtl.Register(1, name) for name in ("deaf", "escaped", "spoilt"))
        length, buffer = pyrtl.Register(_PLACE_BITS + 1, "length"), Ram("buffer", 8, _PLACE_BITS)
        heard = label("heard", incoming.valid & ~deaf)
        flag = label("is_flag", incoming.sound & _is(incoming.byte, "flag", uart.FLAG))
        escape = label("is_escape", ~escaped & _is(incoming.byte, "escape", uart.ESCAPE))
        ends, stores = label("ends", heard & flag), label("stores", heard & ~flag & ~escape)
        plain = label("plain", _flipped(incoming.byte, escaped))
        buffer.write(clock.when(stores), length[:-1], plain)
        clock.when(ends | stores).load(length, zero_if(flag, incremented(length)), reset=0)
        clock.when(heard).load(escaped, escape, reset=0)
        clock.when(heard).load(spoilt, ~flag & (spoilt | ~incoming.sound | length[-1]), reset=0)

        residue = crc == symbol("residue", const(uart.CRC_RESIDUE, _CRC_BITS))
        intact = clock.register("intact", residue & at_least(length, 1 + uart.CRC_BYTES) & ~spoilt & ~escaped)
        arrives = label("arrives", ends & intact)
        clock.load(deaf, arrives | deaf & ~answered, reset=0)

        end = clock.when(ends).register(
            "crc_place", add(length, const(-uart.CRC_BYTES, 4), _PLACE_BITS), reset=0
        )
        place, take = pyrtl.Register(_PLACE_BITS, "place"), Wire(1)
        clock.load(place, zero_unless(deaf, incremented(place, take)), reset=0)
        byte = clock.when(deaf).register("byte", buffer[place])
        has_byte = clock.register("has_byte", deaf & ~take, reset=0)
        request = Request(arrives, byte, has_byte, label("ended", place == end), take)
    return request, _Feed(ends, stores, plain)


def _answers(clock: Clock, line: Outgoing, crc: Wire) -> tuple[Answer, _Feed]:
    """The line takes a byte so seldom that the next is always read in time."""
    with scope("answer", "holds the last answer, and sends it as often as it is asked for"):
        length, buffer = pyrtl.Register(_PLACE_BITS, "length"), Ram("buffer", 8, _PLACE_BITS)
        full = label("full", equals(length, 1 + uart.REPLY_ROOM))
        answer = Answer(Wire(1), Wire(1), Wire(8), full, Wire(1))
        end = label("free_place", zero_if(answer.begin, length))
        buffer.write(clock.when(answer.put), end, answer.byte)
        clock.when(answer.put).load(length, incremented(end), reset=0)

        machine, place = StateMachine(clock, _Sending), pyrtl.Register(_PLACE_BITS, "place")
        idle, body, checksum = (machine[state] for state in (_Sending.IDLE, _Sending.BODY, _Sending.CHECKSUM))
        stored = clock.when(~idle).register("stored", buffer[place])
        plain = label("plain", choose(checksum, ~crc[:8], stored))
        escaped, inside = pyrtl.Register(1, "escaped"), label("in_message", body | checksum)
        special = _is(plain, "flag", uart.FLAG) | _is(plain, "escape", uart.ESCAPE)
        escapes = label("escapes", inside & special & ~escaped)
        clock.when(line.ready).load(escaped, escapes, reset=0)
        stuffed = choose(escapes, symbol("escape", const(uart.ESCAPE, 8)), _flipped(plain, escaped))
        drive(line.valid, label("sending", ~idle))
        drive(line.byte, label("sent", choose(inside, stuffed, symbol("flag", const(uart.FLAG, 8)))))
        moves = label("moves", line.ready & inside & ~escapes)
        clock.load(place, zero_if(idle, incremented(place, moves)), reset=0)
        last_of_crc = clock.when(moves & checksum).modulo_counter("crc_byte", uart.CRC_BYTES)[1]
        machine.transitions(
            [
                (_Sending.IDLE, answer.send, _Sending.OPENING),
                (_Sending.OPENING, line.ready, _Sending.BODY),
                (_Sending.BODY, place == length, _Sending.CHECKSUM),
                (_Sending.CHECKSUM, moves & last_of_crc, _Sending.CLOSING),
                (_Sending.CLOSING, line.ready, _Sending.IDLE),
            ]
        )
        # Given its own low byte, the CRC only shifts down.
        fed = label("fed", choose(checksum, crc[:8], stored))
        return answer, _Feed(label("answered", machine[_Sending.CLOSING] & line.ready), moves, fed)
