"""Which row of weights is meant in each cycle: a frame's, the host's, or that of the sweep."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core.host_access import HostAccess
from hwperceptron.hardware.core.sequencer import InFlight, from_header
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.weight_store import BIAS, WEIGHT, address_bits
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import field_or_zero, zero_if
from hwperceptron.hardware.lib.marks import label
from hwperceptron.hardware.lib.wires import (
    Grid,
    Wire,
    choose,
    const,
    equals,
    extract,
    incremented,
    join,
    named,
    resize,
)
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import register_map


class Sweep(NamedTuple):
    """Writes to every row in turn: after reset, and on the host's command."""

    stages: list[Wire]
    row: Wire | None
    loading: Wire | None  # in the operand stage: this is the sweep after reset of a core with a model


def sweeper(clock: Clock, timing: Timing, clear: Wire, has_model: bool) -> Sweep:
    bits, stages = address_bits(timing.spec)[WEIGHT], timing.operands
    if not bits:
        once = clock.register("clearing", clear, reset=int(not has_model))
        return Sweep(clock.delay("clearing_late", once, stages, reset=0), None, None)
    clearing = pyrtl.Register(1, "clearing")
    line = clock.delay("clearing_late", clearing, stages, reset=0)
    # The counter runs in stage 1, where the address is chosen, so it is one row behind `clearing`.
    row = clock.when(line[1]).counter("sweep_row", bits)
    clock.load(clearing, clear | clearing & ~(line[1] & equals(row, -2)), reset=1)
    if not has_model:
        return Sweep(line, row, None)
    first = pyrtl.Register(1, "first_sweep")
    clock.load(first, first & ~clear, reset=1)
    return Sweep(line, row, named("loading", first & line[stages]))


def _reading(frames: InFlight) -> InFlight:
    """With the stage 1 flags of the frame that reads the RAM: an update's, or else one that is summed."""
    if not (refetch := frames.refetch):
        return frames

    def chosen(name: str, ours: list[Wire], theirs: list[Wire]) -> list[Wire]:
        return [theirs[0], label(name, choose(refetch.updating[1], ours[1], theirs[1]))]

    number = refetch.number and frames.number and chosen("row_pass", refetch.number, frames.number)
    return frames._replace(head=chosen("row_head", refetch.head, frames.head), number=number)


def frame_row(clock: Clock, spec: CoreSpec, frames: InFlight, bias_row: bool) -> Wire:
    """The RAM address of the frame in stage 1."""
    layout, bits, frames, parts = exemplar_layout(spec), address_bits(spec), _reading(frames), []
    if row_bits := bits[WEIGHT] - bits[BIAS]:
        if layout.index.bits:
            row = resize(extract(frames.data, layout.index), row_bits)
        else:
            row = pyrtl.Register(row_bits, "row")
            following = zero_if(frames.head[1], incremented(row))
            clock.when(frames.summing[1] | frames.updating[1]).load(row, following)
        parts.append(row | resize(frames.head[1], row_bits) if bias_row else row)
    if frames.number:
        parts.append(frames.number[1])
    if spec.bank_bits:
        bank = resize(extract(frames.data, layout.bank), spec.bank_bits)
        parts.append(from_header(clock, spec, "bank", frames, bank))
    return join(parts) if spec.row_bits or bits[BIAS] else const(0)


def host_row(spec: CoreSpec, access: HostAccess, host_pass: Wire | None, bias_row: bool) -> Wire:
    """The RAM address of the weight or bias that the host asks for."""
    address_map, parts = register_map(spec), []
    if spec.row_bits:
        row = extract(access.address, address_map.row)
        parts.append(row | resize(access.bias, len(row)) if bias_row else row)
    if host_pass is not None:
        parts.append(host_pass)
    if spec.bank_bits:
        parts.append(extract(access.address, address_map.bank))
    return join(parts) if parts else const(0)


def bias_address(spec: CoreSpec, address: Wire | None) -> Wire | None:
    """The part of a row's address that is its biases' address, if they have one."""
    bits = address_bits(spec)[BIAS]
    return address[-bits:] if address is not None and bits else None


def host_choice(spec: CoreSpec, access: HostAccess, unit: Wire, name: str, when: Wire, lanes: int) -> Grid:
    """By lane and unit: `when`, a cycle later, for the one that the host addresses."""

    def decoded(number: Wire, count: int, alone: bool) -> list[Wire]:
        return [const(1) if alone else equals(number, n) for n in range(count)]

    units = [when & flag for flag in decoded(unit, spec.pass_units, spec.pass_units == 1)]
    by_lane = decoded(field_or_zero(access.address, register_map(spec).lane), lanes, spec.lanes == 1)
    return access.clock.grid(name, [[lane & flag for flag in units] for lane in by_lane])
