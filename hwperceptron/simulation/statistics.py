"""What a run showed about throughput, latency and the FIFO."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwperceptron.values import Indices

_EXACT_BITS = 14  # longer latencies keep this many leading bits, so that memory stays flat
_HALF = 1 << _EXACT_BITS - 1


class Histogram:
    """Counts of whole numbers: exact below 16,384, and within 0.02% above."""

    def __init__(self, counts: Indices | None = None) -> None:
        self._counts = np.zeros(0, np.int64)
        self.total = self.sum = self.max = 0
        if counts is not None and counts.any():
            values = np.flatnonzero(counts)
            self.add(values, counts[values])

    def add(self, values: Indices, times: Indices | None = None) -> None:
        if not len(values):
            return
        self.total += len(values) if times is None else int(times.sum())
        self.max = max(self.max, most := int(values.max()))
        terms = values.astype(float) if most >> _EXACT_BITS else values  # long latencies could overflow
        self.sum += int(terms.sum() if times is None else terms @ times)
        if most >> _EXACT_BITS:
            shift = np.maximum(np.frexp(values)[1] - _EXACT_BITS, 0).astype(np.int64)
            values = shift * _HALF + (values >> shift)
        counts = np.bincount(values, times, len(self._counts)).astype(np.int64, copy=False)
        counts[: len(self._counts)] += self._counts
        self._counts = counts

    def items(self) -> tuple[Indices, Indices]:
        """The values seen, rising, and how often each was."""
        bins = np.flatnonzero(self._counts)
        shift = np.maximum(bins // _HALF - 1, 0)
        return bins - shift * _HALF << shift, self._counts[bins]

    def percentile(self, percent: float) -> int:
        """The least value that `percent` of those seen do not exceed."""
        values, counts = self.items()
        return int(values[np.searchsorted(counts.cumsum(), self.total * percent / 100)]) if self.total else 0

    def summary(self) -> dict[str, float]:
        spread = {f"p{percent}": self.percentile(percent) for percent in (50, 90, 99)}
        return {"min": self.percentile(0), "mean": self.sum / max(1, self.total), **spread, "max": self.max}


@dataclass(frozen=True)
class Statistics:
    """Totals since the device was made, or since `Device.restart_statistics`.

    Latency runs from an exemplar's arrival to the last beat of its result. One sent with no arrival time
    arrives when it enters the FIFO.
    """

    clock_mhz: float
    cycles: int
    answered: int
    dropped: int
    lost: int  # at a reset
    input_stall_cycles: int  # the core was not ready for a beat
    output_stall_cycles: int  # the sink was not ready for a result
    source_blocked_cycles: int  # the FIFO was full, and the source waited
    replay_cycles: int  # the core fetched a frame again, to update from it or after a flush
    latency: Histogram  # in cycles, per exemplar
    occupancy: Histogram | None  # of the FIFO in exemplars, per cycle

    @property
    def seconds(self) -> float:
        return self.cycles / (self.clock_mhz * 1e6)

    @property
    def exemplars_per_second(self) -> float:
        return self.answered / self.seconds if self.cycles else 0.0

    def to_json(self) -> dict[str, Any]:
        plain = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        latency = self.latency.summary()
        return plain | {
            "seconds": self.seconds,
            "exemplars_per_second": self.exemplars_per_second,
            "latency": latency,
            "latency_seconds": {key: value / (self.clock_mhz * 1e6) for key, value in latency.items()},
            "occupancy": self.occupancy.summary() if self.occupancy else None,
        }

    def lines(self) -> list[str]:
        latency = self.latency.summary()
        spread = ", ".join(f"{key} {latency[key]:,}" for key in ("p50", "p90", "p99", "max"))
        lines = [
            f"{self.exemplars_per_second:,.0f} exemplars/s at {self.clock_mhz:g} MHz "
            f"({self.answered:,} in {self.seconds:.3g} s)",
            f"latency in cycles: {spread} ({self.latency.max / self.clock_mhz:,.2f} us at most)",
            f"cycles stalled: {self.input_stall_cycles:,} at the input, {self.output_stall_cycles:,} at the "
            f"output; {self.replay_cycles:,} replaying",
        ]
        if self.occupancy:
            lines.append(
                f"FIFO: {self.occupancy.summary()['mean']:.1f} exemplars on average, {self.occupancy.max:,} "
                f"at most; {self.dropped:,} dropped, source blocked for {self.source_blocked_cycles:,} cycles"
            )
        return lines + [f"{self.lost:,} exemplars lost to resets"] * bool(self.lost)
