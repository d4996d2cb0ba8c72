"""The parts of a layer, with the bus logic that a core alone has."""

import functools
from collections.abc import Iterator

import numpy as np

from hwperceptron.area.bare import bare_counts
from hwperceptron.area.parts import DSP_BITS, Parts, dsps, ram, rom
from hwperceptron.design.layer import BareLayer, FrozenLayer, Layer
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.weight_store import BIAS, WEIGHT, address_bits
from hwperceptron.hardware.frozen import adder_graph
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Reals, signed_bits
from hwperceptron.spec.layout import exemplar_layout, result_layout


@functools.singledispatch
def layer_parts(layer: Layer) -> Iterator[Parts]:
    spec, timing, weights = layer.spec, Timing(layer.spec, layer.rule.ranked), layer.weights
    own = {"queue_bits": spec.units * spec.z_bits * bool(timing.queue_bits)}
    yield Parts("learning", _shared_counts(spec, spec.z_bits) | own)
    frame_bits = spec.lanes * spec.input_format.bits + spec.events * spec.row_bits
    yield ram(max(frame_bits, 8), timing.buffered_frames)
    if timing.overlaps:
        passed_on = spec.lanes * spec.pass_units * spec.weight_format.bits
        yield Parts("learning", {"overlaps": 1, "overlap_bits": passed_on})
        yield ram(frame_bits, timing.buffered_frames)
    yield from datapath_parts(timing, weights.w if weights else np.zeros(1))


@layer_parts.register
def _frozen_parts(layer: FrozenLayer) -> Iterator[Parts]:
    graph = adder_graph(layer.spec, layer.weights)
    adders = [node.bits - node.adder.shift for node in graph.nodes if node.adder]
    z_bits = max(graph.nodes[term.node].bits for term in graph.sums)
    own = {"adders": len(adders), "adder_bits": sum(adders)}
    yield Parts("frozen", _shared_counts(layer.spec, z_bits) | own)


@layer_parts.register
def _bare_parts(layer: BareLayer) -> Iterator[Parts]:
    counts = bare_counts(layer)
    del counts["ring_bits"]  # they are flip-flops alone
    yield Parts("bare", counts)


def datapath_parts(
    timing: Timing, initial: Reals, learns: bool = True, bias_row: bool = False
) -> Iterator[Parts]:
    """Weights that are `initial` after reset, their sums and any update. Constant ones need no RAM."""
    spec, x, w = timing.spec, timing.spec.input_format, timing.spec.weight_format
    synapses, in_ram, stores = spec.lanes * spec.pass_units, spec.weights_in_ram, address_bits(spec)
    weight_bits, multiplies = synapses * w.bits, x.bits > 1
    sums = {
        "negation_bits": weight_bits * (not multiplies and x.signed),
        "tree_bits": (spec.lanes - 1) * spec.pass_units * (w.bits + x.bits),
        "split_product_bits": synapses * x.bits * (w.bits > DSP_BITS and multiplies),
        "accumulator_bits": spec.pass_units * spec.z_bits * spec.folded,
        "address_bits": spec.row_bits + spec.pass_bits + spec.bank_bits,
        "buffer_address_bits": timing.buffer_bits,
        "folded": spec.folded,
    }
    update = {
        "synapses": synapses,
        "bias_bits": spec.pass_units * w.bits * (not bias_row),
        "register_weight_bits": weight_bits * (not in_ram),
        "ram_weight_bits": weight_bits * in_ram,
        "step_bits": synapses * x.bits,
        "rate_adder_bits": spec.lanes * (spec.gain.bit_count() - 1) * x.bits * multiplies,
    }
    products = synapses * multiplies * dsps(x.bits + (not x.signed), w.bits)
    yield Parts("learning", dict(sums | update if learns else sums), products)
    if in_ram and learns:
        yield ram(weight_bits, 1 << stores[WEIGHT], "weight_lut_ram")
    if in_ram and learns and not bias_row:
        yield ram(spec.pass_units * w.bits, 1 << stores[BIAS], "weight_lut_ram")
    low, high = (round(float(value) / w.step) for value in (initial.min(), initial.max()))
    if low or high:
        yield rom(synapses * min(w.bits, signed_bits(low, high)), 1 << stores[WEIGHT])


def _shared_counts(spec: CoreSpec, z_bits: int) -> dict[str, float]:
    return {
        "core": 1,
        "sum_bits": spec.units * z_bits,
        "winner_bits": (spec.units - 1) * z_bits,
        "serial_input": exemplar_layout(spec).framing.beats > 1,
        "serial_result_bits": spec.units * z_bits * (result_layout(spec).framing.beats > 1),
    }
