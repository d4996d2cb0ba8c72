"""The rules of the bus bare. They follow from its pins alone."""

from collections.abc import Sequence

from hwperceptron.design import Design
from hwperceptron.hardware.bare.timing import BareTiming
from hwperceptron.hardware.buses.bare import PACKET, PORTS, RESULT, WEIGHT_PIN
from hwperceptron.spec.layout import exemplar_layout, result_layout, weight_layout
from hwperceptron.values import Flags, Indices
from hwperceptron.verification.buses.axi import handshakes, packet_ends
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.cycle_rules import Broken, Cycles, Rules

WEIGHT_BINS = (
    "weight_read",
    "weight_written",
    "weight_packet_too_short",
    "weight_packet_too_long",
    "weight_packet_behind_exemplar",
    "reset_during_weight_packet",
)
BINS = ("offer_taken_back", "packet_while_result_waits", *WEIGHT_BINS)


def rules(design: Design) -> list[Rules]:
    return [BareRules(design)]


class BareRules(Rules):
    """The sender is held to nothing: only what it offers in a cycle of `packet_ready` counts."""

    def __init__(self, design: Design) -> None:
        spec = design.spec
        self._has_weights, self._write = not spec.frozen, weight_layout(spec).write
        self.signals: Sequence[str] = [
            name for names in PORTS.values() for name in names if self._has_weights or name != WEIGHT_PIN
        ]
        self._packet_bytes = exemplar_layout(spec).framing.beats
        self._result_bytes = result_layout(spec).framing.beats
        self._longest_wait = BareTiming(spec).longest_wait
        self._hits: dict[str, Flags] = {}

    def broken(self, cycles: Cycles) -> Broken:
        now, byte_in, byte_out = cycles.now, cycles.taken(PACKET), cycles.taken(RESULT)
        ended, answered = packet_ends(cycles, PACKET), packet_ends(cycles, RESULT)
        length = cycles.place("packet", byte_in, ended)
        # A packet is due its result with its last byte, or with the byte that should have been.
        due = byte_in & ((length == self._packet_bytes) | ended & (length < self._packet_bytes))
        owed, offered = cycles.level("owed", due, answered), now["result_valid"]
        silent = (owed > 0) & ~offered & now["aresetn"]
        overdue = cycles.streak("silence", silent) > self._longest_wait
        refusing = ~now["packet_ready"] & now["aresetn"]
        final = cycles.place("result", byte_out, answered) == self._result_bytes
        self._hits = {
            "offer_taken_back": cycles.waiting(PACKET) & ~now["packet_valid"],
            "packet_while_result_waits": byte_in & cycles.waiting(RESULT),
        }
        if self._has_weights:
            self._hits |= self._weight_hits(cycles, length, owed)
        return handshakes(cycles, {RESULT: ("data", "last")}) | {
            "result_valid is high with no packet to answer": offered & (owed < 1),
            "result_last is not on a result's last byte alone": byte_out & (answered != final),
            "packet_ready is low, though no result is owed": refusing & (owed < 1),
            "the core has taken a third packet": owed > 2,
            "a result is owed for longer than any packet takes": overdue,
        }

    def _weight_hits(self, cycles: Cycles, length: Indices, owed: Indices) -> dict[str, Flags]:
        taken = cycles.taken(PACKET) & cycles.was[WEIGHT_PIN]
        ended = taken & cycles.was["packet_last"]
        byte, bit = divmod(self._write.low, 8)
        write_flag = cycles.number("packet_data") >> bit & 1
        writes = cycles.held("writes", taken & (length == byte + 1), write_flag) == 1
        whole = ended & (length == self._packet_bytes)
        latest = cycles.held("latest", cycles.taken(PACKET), taken) == 1
        return {
            "weight_read": whole & ~writes,
            "weight_written": whole & writes,
            "weight_packet_too_short": ended & (length < self._packet_bytes),
            "weight_packet_too_long": ended & (length > self._packet_bytes),
            "weight_packet_behind_exemplar": whole & (owed > 1),
            "reset_during_weight_packet": cycles.reset_begins & latest & (owed > 0),
        }

    def count(self, cycles: Cycles, coverage: Coverage) -> None:
        coverage.count(**self._hits)
