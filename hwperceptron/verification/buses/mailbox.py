"""The rules of the mailbox, as a processor sees it. They follow from the accesses alone, on any bus."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hwperceptron.design import Design
from hwperceptron.hardware.buses.mailbox import INTERRUPT
from hwperceptron.spec import mailbox
from hwperceptron.spec.layout import Field
from hwperceptron.spec.mailbox import Mailbox, Slot
from hwperceptron.values import Flags, Indices
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.cycle_rules import Broken, Cycles, Rules

BINS = ("send_with_no_room", "receive_with_no_result", "stray_access", "interrupt", "missed_flag_cleared")

_ALL_FLAGS = (1 << mailbox.MISSED.end) - 1


class Transfers(NamedTuple):
    """The accesses that ended in the cycle before. The other fields mean nothing where `done` is low."""

    done: Flags
    write: Flags
    address: Indices  # in bytes
    whole_word: Flags
    write_data: Indices
    read_data: Indices
    error: Flags
    begins: Flags  # an access was first offered in the cycle before


class MailboxRules(Rules):
    def __init__(self, design: Design, pins: Sequence[str], transfers: Callable[[Cycles], Transfers]) -> None:
        self.signals: Sequence[str] = [*pins, INTERRUPT, "trace_busy"]
        self._place, self._transfers = Mailbox.above(design.registers), transfers
        self._has_status = bool(design.registers)
        self._hits: dict[str, Flags] = {}

    def broken(self, cycles: Cycles) -> Broken:
        bus, place = self._transfers(cycles), self._place
        address = bus.address & (1 << place.address_bits) - 4

        def made(slot: Slot, write: bool) -> Flags:
            way = bus.write & bus.whole_word if write else ~bus.write
            hit: Flags = bus.done & way & (address == place.address(slot))
            return hit

        writes = {slot: made(slot, True) for slot in mailbox.SLOTS if slot.writable}
        reads = {slot: made(slot, False) for slot in mailbox.SLOTS if slot.readable}
        stray = bus.done & (address >= place.base) & ~np.any([*writes.values(), *reads.values()], axis=0)
        sends, receives = writes[mailbox.SEND] | writes[mailbox.SEND_LAST], reads[mailbox.RECEIVE]
        polls = reads[mailbox.FLAGS]
        enabling, reads_enabled = writes[mailbox.INTERRUPTS], reads[mailbox.INTERRUPTS]

        def shown(flag: Field) -> Flags:
            seen: Flags = polls & (bus.read_data & flag.mask != 0)
            return seen

        # Room and a result stay until they are used, and the missed flag until it is cleared.
        elsewhere = bus.done & bus.write & (address < place.base)  # this may have been a flush
        had_room = cycles.until("room", shown(mailbox.ROOM), sends | elsewhere)
        had_result = cycles.until("result", shown(mailbox.RESULT), receives)
        misses = (sends | receives) & bus.error
        clears = writes[mailbox.FLAGS] & (bus.write_data & mailbox.MISSED.mask != 0)
        missed = cycles.until("missed", misses, clears)
        enabled = cycles.held("interrupts", enabling, bus.write_data & _ALL_FLAGS)
        asked = cycles.held("irq", bus.begins, cycles.now[INTERRUPT]) != 0
        due = polls & (bus.read_data & enabled != 0)
        half = cycles.since("half sent", writes[mailbox.SEND] & ~bus.error, bus.begins)
        never_refused = polls | enabling | writes[mailbox.FLAGS] | reads_enabled
        refused_read = (stray | receives) & ~bus.write & bus.error
        self._hits = {
            "send_with_no_room": sends & bus.error,
            "receive_with_no_result": receives & bus.error,
            "stray_access": stray,
            "interrupt": due,
            "missed_flag_cleared": clears & missed,
        }
        return {
            "the mailbox takes an access that is none of its registers'": stray & ~bus.error,
            "the mailbox refuses an access to FLAGS or INTERRUPTS": never_refused & bus.error,
            "the mailbox refuses a word, though FLAGS showed room": sends & had_room & bus.error,
            "the mailbox gives no word, though FLAGS showed a result": receives & had_result & bus.error,
            "a refused read of the mailbox is not zero": refused_read & (bus.read_data != 0),
            "FLAGS has a bit set that it does not declare": polls & (bus.read_data > _ALL_FLAGS),
            "FLAGS.missed is wrong": polls & (shown(mailbox.MISSED) != missed),
            "INTERRUPTS does not hold what was written": reads_enabled & (bus.read_data != enabled),
            "irq is high after a cycle of reset": cycles.now[INTERRUPT] & ~cycles.was["aresetn"],
            "irq is low, though FLAGS shows a flag that is enabled": due & ~cycles.now[INTERRUPT],
            "irq is high, though FLAGS then shows no flag that is enabled": polls & asked & ~due,
            "the core has half a packet but is not busy": half & ~cycles.now["trace_busy"] & self._has_status,
        }

    def count(self, cycles: Cycles, coverage: Coverage) -> None:
        coverage.count(**self._hits)
