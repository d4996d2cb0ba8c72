"""Commands, and the requests that carry them."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from hwperceptron.errors import HangError, InputError, MismatchError
from hwperceptron.spec import uart
from hwperceptron.spec.uart import Ending
from hwperceptron.uart.messages import Deframer, framed

ATTEMPTS = 8  # at one request
_PIECE = 250  # bytes that one command moves, so that two fill a message


class WrongBoard(InputError):
    """The board answers, but holds another core or has lost its state."""


class Line(Protocol):
    name: str  # of what is at its far end

    @property
    def cycle(self) -> int:
        """Of the design's clock. It stays at 0 if the line cannot tell."""

    def exchange(self, sent: bytes, replies: int, cycles: int) -> Iterable[bytes]:
        """Send, and give what comes back. Wait long enough for `cycles` of work and `replies` bytes."""

    def unanswered(self, heard: int) -> Exception:
        """The error to raise when every attempt has failed. `heard` counts the bytes that came back."""

    def close(self) -> None: ...


class Order(NamedTuple):
    """One command with its operands."""

    sent: bytes
    reply: int = 0  # bytes


IDENTIFY, RESET = Order(bytes([uart.IDENTIFY.code]), uart.IDENTITY_BYTES), Order(bytes([uart.RESET.code]))


def send(packet: bytes) -> Iterator[Order]:
    for first in range(0, len(packet), _PIECE):
        piece, command = packet[first : first + _PIECE], uart.SEND
        if first + _PIECE >= len(packet):
            command = uart.SEND_LAST
        yield Order(bytes([command.code, len(piece)]) + piece)


def receive(size: int) -> Iterator[Order]:
    for left in range(size, 0, -_PIECE):
        yield Order(bytes([uart.RECEIVE.code, min(left, _PIECE)]), min(left, _PIECE))


def present(packets: Iterable[bytes], result_bytes: int) -> Iterator[Order]:
    """Send each packet, and fetch its result before the next."""
    fetch = list(receive(result_bytes))
    for packet in packets:
        yield from send(packet)
        yield from fetch


def read(address: int) -> Order:
    return Order(struct.pack("<BI", uart.READ.code, address), 1 + uart.WORD_BYTES)


def write(address: int, word: int) -> Order:
    return Order(struct.pack("<BII", uart.WRITE.code, address, word), 1)


def requests(orders: Iterable[Order]) -> Iterator[list[Order]]:
    """As many at a time as one request and its answer have room for."""
    some: list[Order] = []
    size = replies = 0
    for order in orders:
        size, replies = size + len(order.sent), replies + order.reply
        if size > uart.COMMAND_ROOM or replies > uart.REPLY_ROOM:
            yield some
            some, size, replies = [], len(order.sent), order.reply
        some.append(order)
    if some:
        yield some


def framed_request(number: int, orders: Iterable[Order]) -> bytes:
    return framed(bytes([number]) + b"".join(order.sent for order in orders))


def reply_bytes(orders: Iterable[Order]) -> int:
    return sum(order.reply for order in orders)


@dataclass
class LineUse:
    """What has crossed a line, both ways."""

    bytes: int = 0
    requests: int = 0
    resent: int = 0

    def add(self, other: "LineUse", times: int = 1) -> None:
        for name in vars(self):
            vars(self)[name] += times * vars(other)[name]


class Client:
    """`longest_wait` is the design's: more cycles than any command should wait."""

    def __init__(self, line: Line, longest_wait: int) -> None:
        self.line, self.use, self._longest_wait = line, LineUse(), longest_wait
        self.number = -1  # of the last request

    def greet(self) -> None:
        """Begin with an empty request. If an earlier host ended on the same number, it is not carried out."""
        self.request([])

    def perform(self, orders: Iterable[Order]) -> bytes:
        """Their replies, end to end. Each is carried out exactly once."""
        received = []
        for some in requests(orders):
            replies, status = self.request(some)
            if status & uart.FIRST.mask:
                raise WrongBoard(
                    "the board was reset, or lost power, in the middle of this job; run it again"
                )
            if status == Ending.STALLED:
                raise HangError(f"the core hangs: {uart.ENDINGS[Ending.STALLED]}")
            if status or len(replies) != reply_bytes(some):
                raise MismatchError(
                    f"a sound request got status {status} and {len(replies)} bytes of replies"
                )
            received.append(replies)
        return b"".join(received)

    def request(self, orders: list[Order]) -> tuple[bytes, int]:
        """The replies and the status of one request, which is sent until it is answered."""
        self.number = (self.number + 1) % 256
        frame = framed_request(self.number, orders)
        replies, cycles = reply_bytes(orders), longest_work(len(orders), self._longest_wait)
        deframer, heard = Deframer(), 0
        self.use.requests += 1
        for attempt in range(ATTEMPTS):
            self.use.resent += bool(attempt)
            self.use.bytes += len(frame)
            for received in self.line.exchange(frame, replies, cycles):
                self.use.bytes += len(received)
                heard += len(received)
                for body in deframer.feed(received):
                    if len(body) > 1 and body[0] == self.number:
                        return body[1:-1], body[-1]
        raise self.line.unanswered(heard)


def longest_work(commands: int, longest_wait: int) -> int:
    """More cycles than a request takes. The adapter rounds its longest wait up to a power of two."""
    return 4 * uart.MESSAGE_BYTES + 2 * longest_wait * commands
