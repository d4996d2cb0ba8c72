"""A probe that checks the AXI handshake rules in every cycle, and counts the bins that depend on timing."""

import math
from collections.abc import Sequence

import numpy as np

from hwperceptron.engines.base import Words
from hwperceptron.errors import MismatchError
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Flags, Indices
from hwperceptron.verification.coverage import Coverage

# Each channel's prefix, and what must hold still while it waits. The bench is held to the rules too.
_STREAMS = {"s_axis_t": ("data", "last"), "m_axis_t": ("data", "last")}
_LITE = {
    "s_axil_aw": ("addr",),
    "s_axil_w": ("data", "strb"),
    "s_axil_b": ("resp",),
    "s_axil_ar": ("addr",),
    "s_axil_r": ("data", "resp"),
}
_FROM_CORE = ("m_axis_t", "s_axil_b", "s_axil_r")
_ANSWERS = (("s_axil_b", "s_axil_aw"), ("s_axil_b", "s_axil_w"), ("s_axil_r", "s_axil_ar"))
_INNER = ("commit", "rewind", "fetch", "host_acts", "busy")


class ProtocolChecker:
    def __init__(self, spec: CoreSpec, coverage: Coverage | None, watching: bool = True) -> None:
        self.window: tuple[float, float] = (0, math.inf if watching else 0)
        self._coverage, self._frozen = coverage, spec.frozen
        self._channels = _STREAMS if spec.frozen else _STREAMS | _LITE
        ports = [prefix + s for prefix, held in self._channels.items() for s in ("valid", "ready", *held)]
        self.signals: Sequence[str] = ["aresetn", *ports, *(() if spec.frozen else _INNER)]
        self._previous: dict[str, Words] = {}
        self._levels: dict[str, int] = {}
        self._cleared = np.zeros(
            0, np.int64
        )  # per cycle, how many of the burst lie before the last reset's end

    def record(self, first_cycle: int, values: dict[str, Words]) -> None:
        # Row 0 is the cycle before the first; at power-up, a cycle of reset.
        previous = self._previous or {name: np.zeros_like(words[:1]) for name, words in values.items()}
        rows = {name: np.concatenate([previous[name], words]) for name, words in values.items()}
        self._previous = {name: words[-1:] for name, words in values.items()}
        flags = {name: words[:, 0] != 0 for name, words in rows.items()}
        was, now = (
            {name: flag[part] for name, flag in flags.items()} for part in (slice(-1), slice(1, None))
        )
        self._cleared = np.maximum.accumulate(
            np.where(was["aresetn"], 0, np.arange(1, len(was["aresetn"]) + 1))
        )
        broken: dict[str, Flags] = {}
        taken, waiting = {}, {}
        for prefix, held in self._channels.items():
            valid = prefix + "valid"
            taken[prefix] = was[valid] & was[prefix + "ready"]
            waiting[prefix] = was[valid] & ~was[prefix + "ready"] & was["aresetn"] & now["aresetn"]
            if waiting[prefix].any():
                broken[f"{valid} fell before {prefix}ready rose"] = waiting[prefix] & ~now[valid]
                for name in held:
                    words = rows[prefix + name]
                    changed = (words[1:] != words[:-1]).any(axis=1)
                    broken[f"{prefix}{name} changed while {valid} was waiting"] = waiting[prefix] & changed
            if prefix in _FROM_CORE:
                broken[f"{valid} is high after a cycle of reset"] = now[valid] & ~was["aresetn"]
        for answer, request in () if self._frozen else _ANSWERS:
            owed = self._level(request, taken[request], taken[answer])
            broken[f"{answer}valid is high before the {request} handshake"] = now[answer + "valid"] & (
                owed < 1
            )
        if not self._frozen:  # the scoreboard takes STATUS from this wire
            ends = (taken[stream] & was[stream + "last"] for stream in _STREAMS)
            broken["the core owes a result but is not busy"] = (self._level("owed", *ends) > 0) & ~now["busy"]
        if firsts := [(int(cycles.argmax()), rule) for rule, cycles in broken.items() if cycles.any()]:
            offset, rule = min(firsts)
            raise MismatchError(f"cycle {first_cycle + offset}: {rule}")
        if self._coverage:
            self._count(self._coverage, was, now, taken, waiting)

    def _count(
        self,
        coverage: Coverage,
        was: dict[str, Flags],
        now: dict[str, Flags],
        taken: dict[str, Flags],
        waiting: dict[str, Flags],
    ) -> None:
        ended = taken["s_axis_t"] & was["s_axis_tlast"]
        decided = taken["m_axis_t"] & was["m_axis_tlast"] if self._frozen else was["commit"]
        in_flight = self._level("packets", ended, decided) > 0
        in_flight |= self._since("packet", taken["s_axis_t"] & ~ended, ended)
        resets = was["aresetn"] & ~now["aresetn"]
        coverage.count(
            source_pauses=taken["s_axis_t"] & ~now["s_axis_tvalid"],
            source_held_back=waiting["s_axis_t"] & in_flight,
            sink_stalls=waiting["m_axis_t"],
            reset_during_exemplar=resets & in_flight,
        )
        if self._frozen:
            return
        replaying = self._since("replay", was["rewind"] & in_flight, was["commit"]) & now["fetch"] & in_flight
        writing = self._level("write", taken["s_axil_w"], taken["s_axil_b"]) > 0
        coverage.count(
            stall_during_replay=replaying & waiting["m_axis_t"],
            reset_during_replay=replaying & resets,
            host_read_during_exemplar=now["host_acts"] & in_flight & ~writing,
            host_write_during_exemplar=now["host_acts"] & in_flight & writing,
            host_response_stalled=waiting["s_axil_b"] | waiting["s_axil_r"],
            host_access_refused=taken["s_axil_b"] & was["s_axil_bresp"]
            | taken["s_axil_r"] & was["s_axil_rresp"],
        )

    def _level(self, name: str, up: Flags, down: Flags) -> Indices:
        """A count that `up` and `down` move, that reset clears, and that carries over between calls."""
        total = np.cumsum(up.view(np.int8) - down.view(np.int8))
        level: Indices = total - np.concatenate([[-self._levels.get(name, 0)], total])[self._cleared]
        self._levels[name] = int(level[-1])
        return level

    def _since(self, name: str, start: Flags, end: Flags) -> Flags:
        """High from `start` until `end` or reset. `start` wins."""
        cycles = np.arange(2, len(start) + 2)
        started = np.maximum.accumulate(np.where(start, cycles, self._levels.get(name, 0)))
        on: Flags = (started >= np.maximum.accumulate(cycles * end)) & (
            started > self._cleared + (self._cleared > 0)
        )
        self._levels[name] = int(on[-1])
        return on
