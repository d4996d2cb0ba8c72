"""The serial protocol, from which the adapter, the host's client and the datasheet are all made.

The host sends a request and waits for its answer. Between two `FLAG`s, and with `ESCAPE`s removed, they are

    request:  number, commands...,            CRC-32
    answer:   number, their replies..., status, CRC-32
"""

import enum
from typing import NamedTuple

from hwperceptron.spec.layout import Field

VERSION = 1
DEFAULT_BAUD = 115_200
DIVISOR_BITS = 16  # of the input that gives the cycles per bit
FEWEST_CYCLES_PER_BIT = 4
CHARACTER_BITS = 10  # a start bit, eight bits from the lowest, and a stop bit

FLAG, ESCAPE = 0x7E, 0x7D
ESCAPE_MASK = 0x20  # a byte that equals either is sent as ESCAPE, and then with this bit flipped

CRC_BYTES = 4
CRC_POLYNOMIAL, CRC_RESIDUE = 0xEDB88320, 0xDEBB20E3  # those of zlib and Ethernet, lowest bit first

MESSAGE_BYTES = 512  # at most, from the number to the CRC
COMMAND_ROOM = MESSAGE_BYTES - CRC_BYTES - 1
REPLY_ROOM = COMMAND_ROOM - 1

WORD_BYTES = FINGERPRINT_BYTES = 4


class Command(NamedTuple):
    name: str
    code: int
    operands: str
    reply: str
    meaning: str


SEND = Command("SEND", 1, "n, then n bytes", "", "part of an exemplar's packet")
SEND_LAST = Command("SEND_LAST", 2, "n, then n bytes", "", "the same, and its last byte ends the packet")
RECEIVE = Command("RECEIVE", 3, "n", "n bytes", "the next bytes of the results")
READ = Command("READ", 4, "address", "refused, word", "read a register or a weight")
WRITE = Command("WRITE", 5, "address, word", "refused", "write one")
IDENTIFY = Command("IDENTIFY", 6, "", "version, circuit, contents", "say which design this is")
RESET = Command("RESET", 7, "", "", "reset the core, which returns to the weights that were built in")
COMMANDS = (SEND, SEND_LAST, RECEIVE, READ, WRITE, IDENTIFY, RESET)


class Ending(enum.IntEnum):
    """How a request ended. With any but `DONE`, the commands after the one at fault were skipped."""

    DONE = 0
    STALLED = 1
    MALFORMED = 2
    OVERFLOW = 3


ENDINGS = {
    Ending.DONE: "every command was carried out",
    Ending.STALLED: "the core took no byte, or had no result, for longer than it ever needs",
    Ending.MALFORMED: "a command is unknown, or is cut short",
    Ending.OVERFLOW: f"the replies would take more than {REPLY_ROOM} bytes",
}

ENDING = Field("ending", 0, 2, "how the request ended")
FIRST = Field("first", 7, 1, "this is the first request since `aresetn` was low")


class Identity(NamedTuple):
    """Two fingerprints of a design."""

    circuit: bytes  # of all that a host cannot change
    contents: bytes  # of the weights and the margin after reset

    def reply(self) -> bytes:
        return bytes([VERSION]) + self.circuit + self.contents


IDENTITY_BYTES = 1 + 2 * FINGERPRINT_BYTES
