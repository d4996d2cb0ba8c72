"""The mailbox: registers through which a processor sends exemplars and receives results, a word at a time."""

from typing import NamedTuple

from hwperceptron.spec.layout import Field
from hwperceptron.spec.registers import RegisterMap

MAILBOX_BUSES = ("axi-lite", "wishbone")
NUMBER_BITS = 3  # of a register's place in the mailbox

ROOM = Field("room", 0, 1, "SEND and SEND_LAST will take a word")
RESULT = Field("result", 1, 1, "RECEIVE has a word")
MISSED = Field(
    "missed", 2, 1, "a word was sent with no room, or received with no result; write 1 to clear it"
)


class Slot(NamedTuple):
    """One of the mailbox's registers."""

    name: str
    number: int
    readable: bool
    writable: bool
    meaning: str
    fields: tuple[Field, ...] = ()


FLAGS = Slot("FLAGS", 0, True, True, "the state of the mailbox", (ROOM, RESULT, MISSED))
INTERRUPTS = Slot("INTERRUPTS", 1, True, True, "`irq` is high while a bit is set both here and in FLAGS")
SEND = Slot("SEND", 2, False, True, "the next word of a packet")
SEND_LAST = Slot("SEND_LAST", 3, False, True, "the word that ends a packet")
RECEIVE = Slot("RECEIVE", 4, True, False, "the next word of a result; reading takes it away")
SLOTS = (FLAGS, INTERRUPTS, SEND, SEND_LAST, RECEIVE)


class Mailbox(NamedTuple):
    """It lies above the design's registers, which keep their addresses."""

    base: int

    @classmethod
    def above(cls, address_map: RegisterMap | None) -> "Mailbox":
        return cls(1 << address_map.address_bits if address_map else 0)

    @property
    def address_bits(self) -> int:
        """Of the registers and the mailbox together."""
        return max(self.base.bit_length(), NUMBER_BITS + 2)

    def address(self, slot: Slot) -> int:
        return self.base + 4 * slot.number
