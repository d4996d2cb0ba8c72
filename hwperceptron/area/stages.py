"""The parts of each stage, and of the gate."""

import functools
from collections.abc import Iterator

import numpy as np

from hwperceptron.area.layers import datapath_parts, layer_parts
from hwperceptron.area.parts import Parts, dsps, ram, rom
from hwperceptron.design import Design, Feedback, Hidden, LearningHidden, Madaline, Stage, Symmetric
from hwperceptron.design.memory import Memory, shares_of
from hwperceptron.design.scaler import Scaler
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.weight_store import has_spare_row
from hwperceptron.hardware.stages.gate import fifo_bits
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.hidden import WEIGHTS
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.scaling import GAINS, gain_format

_QUEUED_RESULTS = 16  # in a gate


def circuit_parts(design: Design) -> Iterator[Parts]:
    """The parts of its stages and its layer."""
    while design.behind is not None:
        yield from stage_parts(design.stages[0], design.behind)
        design = design.behind
    yield from layer_parts(design.layer)


def gate_parts(design: Design) -> Iterator[Parts]:
    layout, outlet = exemplar_layout(design.inlet), design.outlet
    yield Parts("added", {"gate": 1})
    yield ram(outlet.units * outlet.z_bits, _QUEUED_RESULTS)
    if layout.frames > 1:
        yield ram(layout.framing.frame_bits, 1 << fifo_bits(layout.frames))


@functools.singledispatch
def stage_parts(stage: Stage, rest: Design) -> Iterator[Parts]:
    """A stage that registers no parts of its own counts as a little control logic."""
    yield Parts("added", {"control": 1})


@stage_parts.register
def _scaler(stage: Scaler, rest: Design) -> Iterator[Parts]:
    raw = stage.inlet(rest)
    raw_bits, gain = raw.input_format.bits, gain_format(raw.input_format)
    row_bits, each = raw.lanes * (raw_bits + gain.bits), dsps(raw_bits + 1, gain.bits + 1)
    arithmetic = {"scaled_bits": raw.lanes * (raw_bits + rest.inlet.input_format.bits)}
    if rest.registers is None and raw.rows == 1:  # a constant gain that is a power of two is a shift
        gains = stage.initial_codes(rest)[GAINS]
        yield Parts("added", dict(arithmetic), each * int(np.count_nonzero(np.bitwise_count(gains) > 1)))
        return
    yield Parts("added", {**arithmetic, "held_bits": row_bits}, each * raw.lanes)
    yield rom(row_bits, raw.rows)
    if rest.registers and raw.rows > 1:
        yield ram(row_bits, 1 << raw.row_bits)


@stage_parts.register
def _memory(stage: Memory, rest: Design) -> Iterator[Parts]:
    spec, shares, layout = rest.inlet, shares_of(rest), exemplar_layout(rest.inlet)
    slots, rows = shares.number * shares.slots, layout.frames - spec.folded
    counters = shares.number * (shares.slots.bit_length() + shares.horizon.bit_length())
    yield Parts("added", {"memory": 1, "held_bits": counters + layout.framing.frame_bits})
    header_bits = index_bits(spec.classes) + spec.bank_bits + spec.events * rows.bit_length()
    yield ram(header_bits, 1 << index_bits(slots))
    yield ram(layout.body.bits, 1 << index_bits(slots * rows))


@stage_parts.register
def _learning_hidden(stage: LearningHidden, rest: Design) -> Iterator[Parts]:
    own, last, learns = stage.spec, rest.spec, rest.registers is not None
    timing = Timing(stage.specs(rest).datapath)
    initial = rest.layer.initial_weights.arrays.get(WEIGHTS, np.zeros(1))
    yield from datapath_parts(timing, initial, learns, has_spare_row(own))
    layout = exemplar_layout(own)
    yield ram(layout.body.bits, 2 << index_bits(layout.frames))
    comparisons = own.units * own.z_bits + last.lanes * last.units * last.weight_format.bits
    chosen = last.inputs * (1 + stage.recurrent)
    counts = {"control": 1, "compared_bits": learns * comparisons, "held_bits": chosen}
    yield Parts("added", dict(counts))


@stage_parts.register
def _hidden(stage: Hidden, rest: Design) -> Iterator[Parts]:
    """Its layer has no bus, takes no step and names no winner."""
    left_out = {"core", "winner_bits", "synapses", "register_weight_bits", "ram_weight_bits", "step_bits"}
    for part in circuit_parts(stage.design):
        yield part._replace(counts={name: n for name, n in part.counts.items() if name not in left_out})
    yield Parts("added", {"control": 1})


@stage_parts.register(Feedback)
@stage_parts.register(Madaline)
@stage_parts.register(Symmetric)
def _holding(stage: Stage, rest: Design) -> Iterator[Parts]:
    """It holds a whole exemplar, and sends it on a row at a time."""
    spec = rest.spec
    yield Parts("added", {"control": 1, "held_bits": spec.inputs * spec.input_format.bits * spec.folded})
