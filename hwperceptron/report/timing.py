"""Figures of latency, stalls and the FIFO."""

import math
from collections.abc import Mapping

import numpy as np

from hwperceptron.report.chart import BLUE, Axis, Chart
from hwperceptron.report.page import Cell, Figure, HtmlTable
from hwperceptron.report.words import compact
from hwperceptron.simulation.statistics import Histogram, Statistics
from hwperceptron.training.stream import StreamRecord

_MOST_BARS = 60
_MHZ = 100


def pace(streams: Mapping[str, StreamRecord]) -> list[Figure]:
    """For a run with no traffic, so back to back. `streams` are by what the core was doing."""
    doing, first = next(iter(streams.items()))
    rows: list[list[str | Cell]] = [
        ["Exemplars", *(f"{each.exemplars:,}" for each in streams.values())],
        ["Cycles", *(f"{each.cycles:,}" for each in streams.values())],
        ["Cycles of latency in an idle core", *(f"{each.latency:,}" for each in streams.values())],
        [
            f"Exemplars per second if clocked at {_MHZ} MHz",
            *(compact(_MHZ * 1e6 * each.exemplars / each.cycles, 3) for each in streams.values()),
        ],
    ]
    note = (
        "Exemplars came back to back, and results were taken at once. Every pass over the rows fills and "
        "drains the pipeline, so few rows give less than the core's peak rate."
    )
    table = Figure("Throughput", HtmlTable(rows, ["", *(name.capitalize() for name in streams)]), note)
    if len(first.intervals.items()[0]) < 2:  # a steady pace needs no chart
        return [table]
    chart = _histogram(first.intervals, "cycles since the result before", "exemplars")
    cause = ""
    if first.rehearsals:
        cause = " The memory's rehearsals come between the exemplars."
    elif first.updates:
        cause = " An update holds up the next exemplar."
    return [Figure("Cycles between results", chart, f"While {doing}.{cause}"), table]


def timing(statistics: Statistics) -> list[Figure]:
    """For a run under traffic."""
    latency = statistics.latency.summary()
    chart = _histogram(statistics.latency, "latency in cycles", "exemplars")
    marks = {"median": latency["p50"], "p99": latency["p99"]}
    for row, (name, cycles) in enumerate(marks.items()):
        if not row or cycles != marks["median"]:
            chart.rule(cycles, f"{name} {cycles:,}", row=row)
    caption = "From an exemplar's arrival to the last beat of its result, with any wait behind others."
    figures = [Figure("Latency", chart, caption)]
    if statistics.occupancy and statistics.occupancy.total:
        chart = _histogram(statistics.occupancy, "exemplars in the FIFO", "cycles")
        figures.append(Figure("FIFO occupancy", chart, f"It held {statistics.occupancy.max:,} at most."))
    source = "Measured under the traffic that was asked for, with the pauses between epochs included."
    return [*figures, Figure("Throughput and stalls", _stalls(statistics), source)]


def _stalls(statistics: Statistics) -> HtmlTable:
    def share(cycles: int) -> Cell:
        part = cycles / max(1, statistics.cycles)
        return Cell(f"{cycles:,} ({part:.1%})", "warn", bar=min(1, part))

    latency, clock = statistics.latency.summary(), statistics.clock_mhz
    rows: list[list[str | Cell]] = [
        ["Exemplars answered", f"{statistics.answered:,}"],
        [f"Exemplars per second if clocked at {clock:g} MHz", compact(statistics.exemplars_per_second, 3)],
        ["Latency: least / median / most", " / ".join(f"{latency[key]:,}" for key in ("min", "p50", "max"))],
        ["Cycles", f"{statistics.cycles:,}"],
        ["with the core not ready for input", share(statistics.input_stall_cycles)],
        ["with the sink not ready for a result", share(statistics.output_stall_cycles)],
        ["updating weights or replaying", share(statistics.replay_cycles)],
    ]
    if statistics.occupancy:
        rows.append(["with the source blocked by the FIFO", share(statistics.source_blocked_cycles)])
        rows.append(
            ["Exemplars dropped", Cell(f"{statistics.dropped:,}", "bad" if statistics.dropped else "")]
        )
    return HtmlTable(rows)


def _histogram(histogram: Histogram, measure: str, counted: str) -> Chart:
    values, counts = histogram.items()
    first = int(values[0])
    width = math.ceil((int(values[-1]) - first + 1) / _MOST_BARS)
    heights = np.bincount((values - first) // width, counts)
    spare = max(2, width * max(1, len(heights) // 20))
    chart = Chart(
        Axis(measure, max(-0.6 * width, first - spare), first + width * len(heights) + spare - 1, whole=True),
        Axis(counted, 0, 1.16 * heights.max(), whole=True),
    )
    for index in np.flatnonzero(heights):
        low = first + index * width
        span = f"{low:,}" if width == 1 else f"{low:,} to {low + width - 1:,}"
        chart.bar(low + (width - 1) / 2, 0.85 * width, heights[index], BLUE, f"{span}: {heights[index]:,.0f}")
    return chart
