"""The rules of a learning layer's pipeline, where it faces the ports. They read inner wires by name."""

from collections.abc import Sequence

import numpy as np

from hwperceptron.hardware.core.sequencer import SLACK
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.spec.registers import CLEARING, HOLD, register_map
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.cycle_rules import Broken, Cycles, Rules


class PipelineRules(Rules):
    def __init__(self, timing: Timing) -> None:
        self._overlaps = timing.overlaps
        self.signals: Sequence[str] = [
            *("commit", "update", "rewind", "fetch", "refetching", "no_room", "unsent_results"),
            *("host_strobe", "host_grant", "busy", "clearing", "control"),
            *("saturations", "in_ready", "buffer_write", "buffer_oldest"),
            *("host_write", "host_weight", "host_bias"),
            *(["restart"] if timing.overlaps else []),
        ]
        self._rows, self._queue = max(1, timing.startup), 1 << timing.queue_bits
        self._slots = timing.buffered_frames
        self._storing = timing.operands - 1  # cycles after the host's slot in which a fetch is too soon
        self._afterwards = timing.operands + 2  # cycles from an update's last fetch until it is all done
        self._status = register_map(timing.spec)["STATUS"].address

    def broken(self, cycles: Cycles) -> Broken:
        cycles.in_flight = cycles.begun | (cycles.level("undecided", cycles.ended, cycles.was["commit"]) > 0)
        groups = self._readiness, self._room, self._rests, self._sweeps, self._waits
        return {rule: broken for group in groups for rule, broken in group(cycles).items()}

    def count(self, cycles: Cycles, coverage: Coverage) -> None:
        rewound = cycles.since("replay", cycles.was["rewind"] & cycles.in_flight, cycles.was["commit"])
        replaying = rewound & cycles.now["fetch"] & cycles.in_flight
        coverage.count(
            stall_during_replay=replaying & cycles.waiting("m_axis_t"),
            reset_during_replay=replaying & cycles.reset_begins,
        )
        if self._overlaps:
            was, now = cycles.was, cycles.now
            ends = was["refetching"] & ~now["refetching"] & was["aresetn"]
            joined = cycles.since("joined", now["refetching"] & now["fetch"], now["update"])
            coverage.count(
                update_overlapped=ends & ~now["restart"],
                overlap_given_up=ends & now["restart"] & joined,
                update_alone=ends & ~joined,
            )

    def _readiness(self, cycles: Cycles) -> Broken:
        """TREADY is high in an empty core, but low after reset, when a beat would be lost."""
        ready, awake = cycles.now["s_axis_tready"], cycles.was["aresetn"]
        fed = cycles.level("beats", cycles.taken("s_axis_t"), np.zeros_like(ready)) > 0
        return {
            "s_axis_tready is high after a cycle of reset": ready & ~awake,
            "s_axis_tready is low in an empty core": ~ready & awake & ~(fed & cycles.was["busy"]),
        }

    def _room(self, cycles: Cycles) -> Broken:
        """Frames are refused when the buffer is nearly full, and only then."""
        was, ready = cycles.was, cycles.now["in_ready"]
        used = (cycles.number("buffer_write") - cycles.number("buffer_oldest")) % self._slots
        full = used >= self._slots - SLACK
        # An exemplar's slots are kept for a cycle after it commits, and after its refetch.
        freed = cycles.streak("freed", ~was["commit"] & ~was["refetching"] & was["aresetn"]) > 1
        return {
            "the core takes frames, though its buffer is nearly full": full & ready,
            "the core refuses frames, though its buffer has room": freed & ~full & ~ready,
        }

    def _rests(self, cycles: Cycles) -> Broken:
        """The core is busy no longer than its work takes, or else until just after SATURATIONS changes."""
        was, now = cycles.was, cycles.now
        working = cycles.unanswered | was["update"] | was["refetching"] | was["clearing"] | was["host_grant"]
        late = cycles.streak("at rest", ~working) > self._afterwards
        ends = was["busy"] & ~now["busy"] & was["aresetn"]
        counts = cycles.changed("saturations")
        return {
            "the core stays busy after its work is done": ends & late & ~cycles.delayed("counted", counts),
            "the core stops being busy while SATURATIONS changes": ends & counts,
        }

    def _sweeps(self, cycles: Cycles) -> Broken:
        """Clearing takes a cycle for each row, and STATUS shows it as it was when the read took effect."""
        was, now = cycles.was, cycles.now
        whole = cycles.level("swept", was["clearing"], np.zeros_like(now["clearing"])) % self._rows == 0
        address = cycles.words["s_axil_araddr"][:-1]
        asks = (address[:, 0] & 0xFC == self._status) & ~address[:, 1:].any(axis=1)
        answered = cycles.taken("s_axil_r") | cycles.taken("s_axil_b")
        status = cycles.since("status", cycles.taken("s_axil_ar") & asks, answered) & now["s_axil_rvalid"]
        clearing = cycles.since("clearing", was["host_strobe"] & was["clearing"], answered)
        shown = cycles.words["s_axil_rdata"][1:, 0] & CLEARING.mask != 0
        mistimed = was["aresetn"] & was["clearing"] & (now["clearing"] == whole)
        return {
            "clearing does not take one cycle for each row": mistimed,
            "STATUS.clearing is wrong": status & (shown != clearing),
        }

    def _waits(self, cycles: Cycles) -> Broken:
        """Exemplars wait for the host, the sink and clearing. The host waits while weights change."""
        was, now = cycles.was, cycles.now
        waits = cycles.since("refused", was["no_room"], cycles.words["unsent_results"][:-1, 0] < self._queue)
        changing = was["update"] | was["refetching"] | was["clearing"] | now["update"] & self._overlaps
        held = cycles.words["control"][1:, 0] & HOLD.mask != 0
        stores = was["host_grant"] & was["host_write"] & (was["host_weight"] | was["host_bias"])
        stored = cycles.since("stored", stores, np.zeros_like(stores))
        storing = stored & (cycles.streak("since a store", ~stores) < self._storing)
        return {
            "the core fetches before the host's weight is stored": storing & now["fetch"],
            "the core fetches while the host holds it": held & now["fetch"],
            "the core fetches while it waits for the sink": waits & now["fetch"],
            "the core fetches while it clears the weights": now["clearing"] & now["fetch"],
            "the host is granted a slot while the weights are changing": changing & now["host_grant"],
        }
