"""Carrying out a request's commands, in order."""

import enum

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.buses.beats import flush_command
from hwperceptron.hardware.buses.uart.messages import Answer, Request
from hwperceptron.hardware.interfaces import RegisterPort, Stream
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_unless
from hwperceptron.hardware.lib.marks import label, symbol
from hwperceptron.hardware.lib.state_machine import StateMachine
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    assemble,
    choose,
    const,
    decremented,
    drive,
    equals,
    incremented,
    join,
    pick,
    resize,
    scope,
)
from hwperceptron.spec import uart
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.registers import WORD_BITS
from hwperceptron.spec.uart import Command, Ending


class State(enum.Enum):
    IDLE = enum.auto()
    NUMBER = enum.auto()  # a request that has the last one's number is only answered again
    COMMAND = enum.auto()
    COUNT = enum.auto()
    SEND = enum.auto()
    RECEIVE = enum.auto()
    ADDRESS = enum.auto()
    DATA = enum.auto()
    ACCESS = enum.auto()
    WORD = enum.auto()
    IDENTIFY = enum.auto()
    RESET = enum.auto()
    STATUS = enum.auto()


_WITH_OPERANDS = (State.COUNT, State.SEND, State.ADDRESS, State.DATA)
_WITH_REPLIES = (State.RECEIVE, State.ACCESS, State.WORD, State.IDENTIFY)
_WAITING = (State.SEND, State.RECEIVE, State.ACCESS)


def commands(clock: Clock, sizes: Sizes, request: Request, answer: Answer) -> Attachment:
    """A byte of a request takes two cycles, and one of an answer takes one."""
    exemplars, results, address_map = Stream.wires(8), Stream.wires(8), sizes.address_map
    label("result_byte", results.tdata)
    with scope("command", "carries out each request once, and gives up a command that waits too long"):
        at, byte = StateMachine(clock, State), request.byte
        count, code = pyrtl.Register(8, "bytes_left"), pyrtl.Register(3, "code")
        waited = pyrtl.Register(index_bits(sizes.longest_wait) + 1, "waited")
        word = pyrtl.Register(WORD_BITS, "word")

        def now(states: tuple[State, ...]) -> Wire:
            return any_of(at[state] for state in states)

        def among(value: Wire, *some: Command) -> Wire:
            return any_of(value == symbol(each.name, const(each.code, len(value))) for each in some)

        # The three ways in which a command can fail.
        given = label("given", request.has_byte & ~request.ended)
        unknown = at[State.COMMAND] & given & ~label("known", among(byte, *uart.COMMANDS))
        malformed = label("malformed", unknown | now(_WITH_OPERANDS) & request.ended)
        overflows, stalled = label("overflows", now(_WITH_REPLIES) & answer.full), waited[-1]
        fails = label("fails", malformed | overflows | stalled)
        room = label("room", ~answer.full & ~stalled)

        last, writes = label("last", equals(count, 1)), label("writes", among(code, uart.WRITE))
        drive(exemplars.tvalid, label("offers", at[State.SEND] & given & ~stalled))
        drive(exemplars.tdata, byte)
        drive(exemplars.tlast, label("ends_packet", last & among(code, uart.SEND_LAST)))
        drive(results.tready, label("accepts", at[State.RECEIVE] & room))
        sent, received = label("sent", exemplars.moves), label("received", results.moves)

        accessing = label("accessing", at[State.ACCESS] & room)
        shifted_in = label("shifted_in", join([word[8:], byte]))
        if address_map:
            address = clock.when(at[State.ADDRESS]).register(
                "address", shifted_in[: address_map.address_bits], reset=0
            )
            port = RegisterPort.request(accessing, writes, address, word, const(1))
            accessed, refused, read_data = port.ready, port.error, port.read_data
        else:
            port = RegisterPort.idle(None)
            accessed, refused, read_data = accessing, const(1), const(0, WORD_BITS)
        fills = label("fills", now((State.ADDRESS, State.DATA)) & given)
        drains, names = label("drains", at[State.WORD] & room), label("names", at[State.IDENTIFY] & room)
        clock.when(fills | drains | accessed).load(word, choose(accessed, read_data, shifted_in), reset=0)

        decodes = label("decodes", at[State.COMMAND] & given)
        counts = label("counts", at[State.COUNT] & given)
        steps = label("steps", any_of([sent, received, fills, drains, names]))
        finishes = label("finishes", steps & last)
        length = choose(among(byte, uart.IDENTIFY), const(uart.IDENTITY_BYTES, 8), const(uart.WORD_BYTES, 8))
        following = choose(last, const(uart.WORD_BYTES, 8), decremented(count))
        clock.when(decodes | counts | steps).load(
            count, choose(decodes, length, choose(counts, byte, following)), reset=0
        )
        clock.when(decodes).load(code, byte[: len(code)], reset=0)
        waits = label("waits", now(_WAITING) & ~steps & ~accessed & ~fails)
        clock.load(waited, zero_unless(waits, incremented(waited)), reset=0)

        numbered, used = label("numbered", at[State.NUMBER] & request.has_byte), pyrtl.Register(1, "used")
        repeated = label("repeated", used & (byte == clock.when(numbered).register("number", byte, reset=0)))
        clock.when(at[State.STATUS]).load(used, const(1), reset=0)
        ending = const(Ending.DONE, uart.ENDING.bits)
        for cause, value in (
            (stalled, Ending.STALLED),
            (malformed, Ending.MALFORMED),
            (overflows, Ending.OVERFLOW),
        ):
            ending = choose(cause, symbol(value.name, const(value, len(ending))), ending)
        status = assemble(8, [(uart.ENDING, clock.register("ending", ending, reset=0)), (uart.FIRST, ~used)])
        assert sizes.identity
        identity = [const(each, 8) for each in (0, *reversed(sizes.identity.reply()))]

        reply = byte
        for state, source in (
            (State.RECEIVE, results.tdata),
            (State.ACCESS, resize(refused, 8, signed=False)),
            (State.WORD, word[:8]),
            (State.IDENTIFY, label("identity", pick(count, identity))),
            (State.STATUS, label("status", status)),
        ):
            reply = choose(at[state], source, reply)
        begins = label("begins", numbered & ~repeated)
        drive(answer.begin, begins)
        drive(answer.byte, label("reply", reply))
        puts = any_of([begins, received, accessed & accessing, drains, names, at[State.STATUS]])
        drive(answer.put, label("puts", puts))
        drive(answer.send, label("answers", at[State.STATUS] | numbered & repeated))
        drive(request.take, label("takes", any_of([numbered, decodes, counts, sent, fills])))

        at.transitions(
            [
                *((state, fails, State.STATUS) for state in dict.fromkeys(_WITH_OPERANDS + _WITH_REPLIES)),
                (State.IDLE, request.arrives, State.NUMBER),
                (State.NUMBER, begins, State.COMMAND),
                (State.NUMBER, numbered, State.IDLE),
                (State.COMMAND, request.ended | fails, State.STATUS),
                (State.COMMAND, decodes & among(byte, uart.READ, uart.WRITE), State.ADDRESS),
                (State.COMMAND, decodes & among(byte, uart.IDENTIFY), State.IDENTIFY),
                (State.COMMAND, decodes & among(byte, uart.RESET), State.RESET),
                (State.COMMAND, decodes, State.COUNT),
                (State.COUNT, counts & equals(byte, 0), State.COMMAND),
                (State.COUNT, counts & among(code, uart.RECEIVE), State.RECEIVE),
                (State.COUNT, counts, State.SEND),
                (State.ADDRESS, finishes & writes, State.DATA),
                (State.ADDRESS, finishes, State.ACCESS),
                (State.DATA, finishes, State.ACCESS),
                (State.ACCESS, accessed & writes, State.COMMAND),
                (State.ACCESS, accessed, State.WORD),
                *((state, finishes, State.COMMAND) for state in (State.SEND, State.RECEIVE, State.WORD)),
                (State.IDENTIFY, finishes, State.COMMAND),
                (State.RESET, const(1), State.COMMAND),
                (State.STATUS, const(1), State.IDLE),
            ]
        )
    core = Clock(label("core_aresetn", clock.aresetn & ~at[State.RESET]))
    return Attachment(
        core, exemplars, results, port, flush_command(address_map, port) if address_map else None
    )
