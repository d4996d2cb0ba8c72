"""Requests that our own client never makes, and what the protocol promises for each."""

from hwperceptron.errors import MismatchError
from hwperceptron.packets import result_bytes
from hwperceptron.spec import registers, uart
from hwperceptron.spec.layout import result_layout
from hwperceptron.spec.uart import Ending
from hwperceptron.uart import SerialDevice, client
from hwperceptron.uart.client import IDENTIFY, Order
from hwperceptron.uart.messages import framed
from hwperceptron.verification.buses.uart import CheckedLine, at_pace

BINS = (
    "receive_stalls",
    "send_stalls",
    "command_unknown",
    "command_cut_short",
    "replies_overflow",
    "request_too_long",
)

_NOTHING = [Order(bytes([command.code, 0])) for command in (uart.SEND, uart.SEND_LAST, uart.RECEIVE)]
_REAL_PACE = 5208  # cycles per bit, as for 9,600 baud at 50 MHz


def slow_host(device: SerialDevice, line: CheckedLine) -> None:
    """A simulated design must name itself exactly, and at a pace that takes the upper bits of its timers."""
    assert line.pins and device.design.identity
    with at_pace(line.pins, _REAL_PACE):
        if device.client.perform([IDENTIFY]) != device.design.identity.reply():
            raise MismatchError("IDENTIFY does not give the design's version and fingerprints")


def careless_host(device: SerialDevice, line: CheckedLine) -> None:
    """On a design that has just been reset. The scoreboard sees none of it, so it ends with a reset too."""
    design, asker = device.design, device.client
    identity = asker.perform([IDENTIFY])

    def expect(what: str, orders: list[Order], ending: Ending, replies: bytes | None = b"") -> bytes:
        got, status = asker.request(orders)
        if status != ending or replies not in (None, got):
            raise MismatchError(
                f"{what} gets status {status} and {len(got)} bytes, where {ending.name} is due"
            )
        return got

    # After a command that fails, IDENTIFY shows whether the rest is skipped.
    expect("a RECEIVE with no result", [IDENTIFY, *client.receive(1), IDENTIFY], Ending.STALLED, identity)
    for code in (0, len(uart.COMMANDS) + 1, 0x80 | uart.IDENTIFY.code):
        expect(f"the unknown command {code}", [Order(bytes([code])), IDENTIFY], Ending.MALFORMED)
    for whole in (*client.receive(1), client.read(0), client.write(0, 0), *client.send(b"\0")):
        expect("a command that is cut short", [Order(whole.sent[:-1])], Ending.MALFORMED)
    many = uart.REPLY_ROOM // len(identity) + 1
    expect("a long list of replies", [IDENTIFY] * many, Ending.OVERFLOW, (identity * many)[: uart.REPLY_ROOM])

    longest = [*(_NOTHING * uart.COMMAND_ROOM)[: uart.COMMAND_ROOM // 2], IDENTIFY]
    expect("the longest request", longest, Ending.DONE, identity)
    cycles = client.longest_work(1, design.sizes.longest_wait)
    repeated = bytes([asker.number]) + IDENTIFY.sent
    too_long = bytes([asker.number ^ 1] * (uart.COMMAND_ROOM + 2))
    for body in (repeated, b"", too_long):
        line.checked(framed(body), len(identity), cycles)

    if window := design.registers:
        read = client.read(window["ID"].address)
        reads = next(
            n for n in range(len(identity)) if (uart.REPLY_ROOM - n * read.reply) % len(identity) == 0
        )
        full = [read] * reads + [IDENTIFY] * ((uart.REPLY_ROOM - reads * read.reply) // len(identity))
        expect("a READ with no room for its reply", [*full, read], Ending.OVERFLOW, None)
        flush = client.write(window["CONTROL"].address, registers.FLUSH.mask)
        asker.perform([Order(bytes([uart.SEND.code, 1, 0])), flush])
        result = asker.perform(client.receive(result_bytes(design.outlet)))
        if not result[0] & result_layout(design.outlet).bad.mask:
            raise MismatchError("half a packet is not refused after a flush")
        line.count(host_flush_in_mid_packet=True)
    # If a bit of its count is lost, the rest of its bytes are taken for unknown commands.
    expect("the longest SEND", [Order(bytes([uart.SEND_LAST.code, 255, *[255] * 255]))], Ending.DONE)
    packets = [*client.send(b"\0")] * (2 * design.capacity)
    if Ending.STALLED not in (asker.request(some)[1] for some in client.requests(packets)):
        raise MismatchError("the core goes on taking packets, though no result is fetched")
    device.reset()
    line.count(**dict.fromkeys(BINS, True))
