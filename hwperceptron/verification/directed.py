"""Which directed scenarios a design gets."""

from collections.abc import Iterator

from hwperceptron.design import Design
from hwperceptron.verification import corners, pipeline_corners, port_corners
from hwperceptron.verification.script import Writer, has_registers, written
from hwperceptron.verification.stimulus import Scenario

_ARITHMETIC: list[Writer] = [
    corners.thresholds,
    corners.margins,
    corners.leads,
    corners.saturation,
    corners.extreme_sums,
]
_NEED_REGISTERS: list[Writer] = [
    corners.margins,
    corners.saturation,
    pipeline_corners.counters,
    pipeline_corners.close_reads,
    pipeline_corners.status_polls,
    port_corners.registers,
    port_corners.holds,
    port_corners.flags,
    port_corners.flushes,
]
_NEED_ADDRESSES: list[Writer] = [
    *_ARITHMETIC,
    port_corners.addresses,
    port_corners.interruptions,
    port_corners.overlaps,
]


def directed(design: Design, seed: int) -> Iterator[Scenario]:
    """For a layer alone: those that choose its sums or count its cycles, and then those for its ports."""
    writers = [*_ARITHMETIC, pipeline_corners.counters, pipeline_corners.close_reads]
    writers.append(pipeline_corners.cycle_counts)
    if design.open_pipeline and not design.spec.events:
        writers.append(pipeline_corners.flush_when_full)
    writers.append(pipeline_corners.status_polls)
    yield from written(design, [seed, 10], _possible(design, writers))
    yield from at_the_ports(design, seed)


def at_the_ports(design: Design, seed: int) -> Iterator[Scenario]:
    """Those that any design can be given."""
    writers: list[Writer] = [port_corners.registers, port_corners.addresses, port_corners.interruptions]
    if design.spec.bus == "uart":  # no two steps overlap, and a board's layer cannot be tested alone
        writers += [*([] if design.stages else _ARITHMETIC), port_corners.bad_packets, port_corners.resets]
    else:
        writers += [port_corners.holds, port_corners.overlaps, port_corners.flags, port_corners.flushes]
        writers += [port_corners.bad_packets, port_corners.back_pressure, port_corners.resets]
        if design.spec.bus != "axi":
            writers.append(port_corners.careless_driver)
        if design.spec.batches:
            writers.append(port_corners.slow_bad_packets)
    return written(design, [seed, 0], _possible(design, writers))


def _possible(design: Design, writers: list[Writer]) -> list[Writer]:
    """Without those that need a host to reach more than it can in this design."""
    lacking = [] if has_registers(design) else _NEED_REGISTERS
    if not design.registers:  # not even the weights have addresses
        lacking = lacking + _NEED_ADDRESSES
    return [write for write in writers if write not in lacking]
