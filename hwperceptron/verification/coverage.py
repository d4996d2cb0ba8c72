"""Functional coverage: the bins, which of them a spec cannot reach, and how often each was hit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.design.rules import find_rule
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.registers import PACKET_FAULTS, Fault
from hwperceptron.values import Flags, Indices
from hwperceptron.verification.script import possible_faults

SUM_BINS = {"z_zero": 0, "z_one_step_above": 1, "z_one_step_below": -1}
FAULT_BINS = {fault: f"bad_{str(fault.name).lower()}" for fault in PACKET_FAULTS}

_ANY = (*SUM_BINS, "highest_sum", "lowest_sum", "lowest_input", "highest_input", "no_unit_fires")
_UNITS = ("several_units_fire", "tied_winners")
UPPER_MARGIN = ("on_upper_margin", "above_upper_margin")
LOWER_MARGIN = ("on_lower_margin", "below_lower_margin")
_LEARNING = (
    *UPPER_MARGIN,
    *LOWER_MARGIN,
    "weight_saturates_high",
    "weight_saturates_low",
    "bias_saturates_high",
    "bias_saturates_low",
    "lowest_input_times_lowest_weight",
    "consecutive_updates",
    "inference_after_update",
    "mistake_while_frozen",
    "stall_during_replay",
    "host_read_during_exemplar",
    "host_write_during_exemplar",
    "host_flush_in_mid_packet",
    "host_response_stalled",
    "host_access_refused",
    "host_read_and_write_wait",
    "reset_during_replay",
)
SHARED_PASS = ("update_overlapped", "overlap_given_up", "update_alone")
_EVENTS = ("no_events", "most_events")
_BANKS = ("same_bank_after_update", "other_bank_after_update")
_STREAMS = ("source_pauses", "source_held_back", "sink_stalls", "reset_during_exemplar")
BINS = (
    *_ANY,
    *_UNITS,
    *_LEARNING,
    *SHARED_PASS,
    *_EVENTS,
    *_BANKS,
    *_STREAMS,
    *FAULT_BINS.values(),
    "good_after_bad",
)
_AT_THE_PORTS = (*(name for name in _LEARNING if name.startswith("host_")), *_STREAMS)
CONCURRENT_BINS = tuple(
    name for name in _AT_THE_PORTS if name not in ("host_access_refused", "host_flush_in_mid_packet")
)
"""Those that need two things to happen at the ports at once."""
_IN_NETWORKS = (
    "consecutive_updates",
    "inference_after_update",
    *_AT_THE_PORTS,
    *(FAULT_BINS[fault] for fault in (Fault.SHORT, Fault.LONG, Fault.LABEL)),
    "good_after_bad",
)


class Bin(NamedTuple):
    name: str
    hits: int
    unreachable: str | None  # the reason

    @property
    def missed(self) -> bool:
        return not self.hits and self.unreachable is None


class Coverage:
    """A layer's bins. With stages or another bus, `network` has those counted at the whole design's ports.

    Only that one is given an `inlet`: the spec of the packets at those ports.
    """

    def __init__(
        self,
        spec: CoreSpec,
        z_range: tuple[int, int] | None = None,
        unreachable: Mapping[str, str] | None = None,
        *,
        inlet: CoreSpec | None = None,
        stage_bins: Sequence[str] = (),
        bus_bins: Sequence[str] = (),
        bins: Sequence[str] = BINS,
    ) -> None:
        self.z_range = z_range or spec.z_range
        self.sees_sums = inlet is None  # the results at the ports are the layer's own
        self.by_lead = spec.units > 1 and find_rule(spec.rule).ranked
        self._bins, self.stage_bins, self.bus_bins = bins, stage_bins, bus_bins
        self.hits: Counter[str] = Counter()
        self.network: Coverage | None = None
        self.network_name = "network"  # which begins the names of its bins
        self._unreachable = {**(unreachable or {}), **_ruled_out(spec, inlet or spec, self.by_lead)}

    def count(self, **seen: ArrayLike) -> None:
        """Add the true flags of each named bin."""
        for name, flags in seen.items():
            self.hits[name] += int(np.count_nonzero(flags))

    def __iter__(self) -> Iterator[Bin]:
        for name in self._bins:
            yield Bin(name, self.hits[name], self._unreachable.get(name))
        if whole := self.network:
            for entry in whole:
                if entry.name in _IN_NETWORKS:
                    yield entry._replace(name=f"{self.network_name}_{entry.name}")
            yield from (Bin(name, whole.hits[name], None) for name in whole.stage_bins)
        at_the_pins = self.network or self
        for name in at_the_pins.bus_bins:
            yield Bin(f"bus_{name}", at_the_pins.hits[name], at_the_pins._unreachable.get(name))

    @property
    def missed(self) -> list[str]:
        return [entry.name for entry in self if entry.missed]

    @property
    def reachable(self) -> int:
        return sum(entry.unreachable is None for entry in self)

    def to_json(self) -> dict[str, Any]:
        return {
            "hit": self.reachable - len(self.missed),
            "reachable": self.reachable,
            "missed": self.missed,
            "bins": {entry.name: entry.hits for entry in self if entry.unreachable is None},
            "unreachable": {entry.name: entry.unreachable for entry in self if entry.unreachable},
        }


def _ruled_out(spec: CoreSpec, inlet: CoreSpec, by_lead: bool) -> dict[str, str]:
    """The bins that no layer of this spec can reach behind this inlet, with the reasons."""
    possible = possible_faults(inlet)
    if inlet.events and not spec.frozen:
        possible.append(Fault.SHORT)  # by a flush
    impossible = [name for fault, name in FAULT_BINS.items() if fault not in possible]
    whole_beats = inlet.batches and Fault.SHORT not in possible
    cases = (
        (["host_flush_in_mid_packet"], whole_beats, "each exemplar of a batch is one beat"),
        (_UNITS, spec.units == 1, "the core has one unit"),
        (_LEARNING, spec.frozen, "the core is frozen"),
        (LOWER_MARGIN, by_lead, "the rule has a margin only on the label's lead"),
        (SHARED_PASS, spec.frozen or not Timing(spec).overlaps, "no update shares its pass with a sum"),
        (_EVENTS, not spec.events, "the core is dense"),
        (_BANKS, spec.banks == 1, "the core has one bank"),
        (impossible, True, "no packet for this core can have that fault"),
    )
    return {name: reason for names, applies, reason in cases if applies for name in names}


def sum_bins(z: Indices, z_range: tuple[int, int]) -> dict[str, Flags]:
    """Which rows of `z`, a code for each unit, fall in each bin that depends on the sums alone."""
    firing = (z >= 0).sum(axis=1)
    values = SUM_BINS | {"lowest_sum": z_range[0], "highest_sum": z_range[1]}
    return {name: (z == value).any(axis=1) for name, value in values.items()} | {
        "no_unit_fires": firing == 0,
        "several_units_fire": firing > 1,
        "tied_winners": (z == z.max(axis=1, keepdims=True)).sum(axis=1) > 1,
    }
