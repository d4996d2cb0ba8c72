"""The rules of the AXI ports. The bench is held to them too."""

from collections.abc import Mapping, Sequence

import numpy as np

from hwperceptron.spec.registers import FLUSH, RegisterMap
from hwperceptron.values import Flags
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.cycle_rules import Broken, Cycles, Rules

Channels = Mapping[str, Sequence[str]]
"""Each channel's prefix, and what must hold still while it waits."""

_STREAMS = {"s_axis_t": ("data", "last"), "m_axis_t": ("data", "last")}
_LITE = {"aw": ("addr",), "w": ("data", "strb"), "b": ("resp",), "ar": ("addr",), "r": ("data", "resp")}
_FROM_CORE = ("m_axis_t", "result_", "_b", "_r")  # how those channels' prefixes end
_ANSWERS = (("b", "aw"), ("b", "w"), ("r", "ar"))


def _signals(channels: Channels) -> list[str]:
    return [prefix + name for prefix, held in channels.items() for name in ("valid", "ready", *held)]


def handshakes(cycles: Cycles, channels: Channels) -> Broken:
    broken = {}
    for prefix, held in channels.items():
        valid, waiting = prefix + "valid", cycles.waiting(prefix)
        if waiting.any():
            broken[f"{valid} fell before {prefix}ready rose"] = waiting & ~cycles.now[valid]
            for name in held:
                changed = cycles.changed(prefix + name)
                broken[f"{prefix}{name} changed while {valid} was waiting"] = waiting & changed
        if prefix.endswith(_FROM_CORE):
            broken[f"{valid} is high after a cycle of reset"] = cycles.now[valid] & ~cycles.was["aresetn"]
            broken[f"{valid} is high in reset"] = cycles.now[valid] & ~cycles.now["aresetn"]
    return broken


def packet_ends(cycles: Cycles, stream: str) -> Flags:
    return cycles.taken(stream) & cycles.was[stream + "last"]


class StreamRules(Rules):
    """Those of the two streams. With a `window`, a write of CONTROL.flush also ends a packet.

    They set the flags of the `Cycles` that follow packets, for the rules that come after them.
    """

    def __init__(self, window: RegisterMap | None) -> None:
        self._window = window
        self.signals: Sequence[str] = _signals(_STREAMS)
        self._cut: Flags = np.zeros(0, bool)  # a flush ended a packet

    def broken(self, cycles: Cycles) -> Broken:
        last, flushed = packet_ends(cycles, "s_axis_t"), self._flushed(cycles)
        goes_on = cycles.taken("s_axis_t") & ~last
        self._cut = flushed & cycles.until("packet before", goes_on, last | flushed)
        cycles.ended = last | self._cut
        begun = cycles.begun = cycles.since("packet", goes_on, cycles.ended)
        owed = cycles.level("results", cycles.ended, packet_ends(cycles, "m_axis_t"))
        cycles.unanswered = cycles.in_flight = begun | (owed > 0)
        stray = cycles.now["m_axis_tvalid"] & (owed + begun < 1)  # a bad packet may be answered early
        return handshakes(cycles, _STREAMS) | {"m_axis_tvalid is high with no packet to answer": stray}

    def count(self, cycles: Cycles, coverage: Coverage) -> None:
        coverage.count(
            source_pauses=cycles.taken("s_axis_t") & ~cycles.now["s_axis_tvalid"],
            source_held_back=cycles.waiting("s_axis_t") & cycles.in_flight,
            sink_stalls=cycles.waiting("m_axis_t"),
            reset_during_exemplar=cycles.reset_begins & cycles.in_flight,
            host_flush_in_mid_packet=self._cut,
        )

    def _flushed(self, cycles: Cycles) -> Flags:
        """A write of CONTROL.flush was being answered with OKAY."""
        if not (self._window and self._window.registers):
            return np.zeros_like(cycles.now["aresetn"])
        word = cycles.number("s_axil_awaddr") & (1 << self._window.address_bits) - 4
        asks = (word == self._window["CONTROL"].address) & (cycles.number("s_axil_wdata") & FLUSH.mask != 0)
        addressed = cycles.since("flush asked", cycles.taken("s_axil_aw") & asks, cycles.taken("s_axil_aw"))
        flushed: Flags = addressed & cycles.was["s_axil_bvalid"] & ~cycles.was["s_axil_bresp"]
        return flushed


class LiteRules(Rules):
    """Those of any AXI4-Lite slave of ours, whose pins begin with `port`."""

    def __init__(self, port: str) -> None:
        self._port = port
        self._channels = {port + channel: held for channel, held in _LITE.items()}
        self.signals: Sequence[str] = _signals(self._channels)

    def broken(self, cycles: Cycles) -> Broken:
        port, was, now, broken = self._port, cycles.was, cycles.now, handshakes(cycles, self._channels)
        for answer, request in ((port + answer, port + request) for answer, request in _ANSWERS):
            early = cycles.level(request, cycles.taken(request), cycles.taken(answer)) < 1
            broken[f"{answer}valid is high before the {request} handshake"] = now[answer + "valid"] & early
        wrote = cycles.since(port + "wrote", cycles.taken(port + "aw"), cycles.taken(port + "ar"))
        both = _both_wait(was, port) & was["aresetn"]
        return broken | {
            "a write is taken when it is a waiting read's turn": both & wrote & now[port + "awready"],
            "a read is taken when it is a waiting write's turn": both & ~wrote & now[port + "arready"],
        }


class HostRules(LiteRules):
    """The same for the port that the bench's host drives, with the bins for what it does."""

    def __init__(self) -> None:
        super().__init__("s_axil_")
        self.signals = [*self.signals, "trace_access"]

    def count(self, cycles: Cycles, coverage: Coverage) -> None:
        was, acts = cycles.was, cycles.now["trace_access"] & cycles.in_flight
        writing = cycles.level("write", cycles.taken("s_axil_w"), cycles.taken("s_axil_b")) > 0
        refused = [cycles.taken(channel) & was[channel + "resp"] for channel in ("s_axil_b", "s_axil_r")]
        coverage.count(
            host_read_during_exemplar=acts & ~writing,
            host_write_during_exemplar=acts & writing,
            host_response_stalled=cycles.waiting("s_axil_b") | cycles.waiting("s_axil_r"),
            host_read_and_write_wait=_both_wait(cycles.now, self._port),
            host_access_refused=refused[0] | refused[1],
        )


class BusyRules(Rules):
    """The scoreboard takes STATUS.busy from a wire, which is held here to what has crossed the streams."""

    signals: Sequence[str] = ["trace_busy"]

    def broken(self, cycles: Cycles) -> Broken:
        idle = ~cycles.now["trace_busy"]
        owed = cycles.level("owed", cycles.ended, packet_ends(cycles, "m_axis_t"))
        return {
            "the core owes a result but is not busy": (owed > 0) & idle,
            "the core has half a packet but is not busy": cycles.begun & idle,
        }


def _both_wait(wires: Mapping[str, Flags], port: str) -> Flags:
    return wires[port + "awvalid"] & wires[port + "wvalid"] & wires[port + "arvalid"]
