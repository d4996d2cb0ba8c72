"""The frozen layer: constant weights as shifts and adders. It only infers, and has no registers to access."""

import functools
from typing import NamedTuple

import numpy as np
import pyrtl

from hwperceptron.errors import InputError
from hwperceptron.hardware.core import comparator
from hwperceptron.hardware.core.result_queue import Result, result_register
from hwperceptron.hardware.interfaces import Frames, Outputs, Trace
from hwperceptron.hardware.lib.adder_graph import AdderGraph
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.marks import component, label
from hwperceptron.hardware.lib.wires import Wire, choose, const, drive, extract, join, resize, shifted
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import signed_bits
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.values import Weights

MAX_DIGITS = 20_000
"""Signed binary digits that are not zero, over all weights. Each takes up to one adder."""


@component("frozen_layer", "Sums of constant weights, as shifts and adders; then the winner.")
def frozen_layer(clock: Clock, spec: CoreSpec, weights: Weights | None, frames: Frames) -> Outputs:
    """A frame in and a result out in every cycle. `frozen_latency` gives the latency.

    The whole pipeline moves on one enable, which is also the frames' `ready` and comes from a register.
    """
    graph = adder_graph(spec, weights)
    ready = pyrtl.Register(1, "ready")
    drive(frames.ready, ready)
    moving, levels = clock.when(ready), _levels(graph)
    valid = moving.delay("valid", frames.valid, levels + comparator.latency(spec.units), reset=0)
    bad = moving.delay("bad", frames.bad, len(valid) - 1)

    x = [extract(frames.data, exemplar_layout(spec).x.item(lane)) for lane in range(spec.inputs)]
    sums = _sums(moving, graph, x)
    z = moving.row("z", [zero_if(bad[levels - 1], value) for value in sums])
    best = comparator.largest([moving.when(flag) for flag in valid[levels:-1]], z)

    # A result that finds the output taken waits in the skid register, while the pipeline stops.
    parts = [bad[-1], best.unit, *best.z]
    skid = moving.row("skid", parts)
    refused, winner, *z = (choose(ready, *pair) for pair in zip(parts, skid, strict=True))
    load = Wire(1)
    results = result_register(clock, load, Result(z, winner, const(0), refused), ready=Wire(1))
    waiting = label("waiting", valid[-1] | ~ready)
    blocked = label("blocked", results.valid & ~results.ready)
    drive(load, waiting & ~blocked)
    clock.load(ready, ~(waiting & blocked), reset=1)
    trace = Trace(load, access=const(0), busy=const(0), fetch=const(0), fetch_address=const(0))
    return Outputs(results, trace, hold=const(0))


def frozen_latency(spec: CoreSpec, weights: Weights | None = None) -> int:
    """Cycles from a packet's first beat to its result's last, in an idle core."""
    beats = exemplar_layout(spec).framing.beats + result_layout(spec).framing.beats
    return beats + _levels(adder_graph(spec, weights)) + comparator.latency(spec.units) + 1


class FrozenTiming(NamedTuple):
    """What a frozen layer has in place of a learning layer's `Timing`."""

    cycles: int  # the latency
    startup: int = 0
    buffered_frames: int = 0

    def latency(self, frames: int) -> int:
        return self.cycles

    def update_penalty(self, frames: int) -> int:
        return 0

    def late_update_penalty(self, frames: int) -> int:
        return 0


def adder_graph(spec: CoreSpec, weights: Weights | None = None) -> AdderGraph:
    """The adders of a frozen core. Do not modify it."""
    weights = Weights.zeros(spec) if weights is None else Weights.of(spec, weights.w, weights.bias)
    form = spec.input_format
    w, bias = (spec.weight_format.quantise(v[0]).codes.astype(np.int64) for v in (weights.w, weights.bias))
    digits = int(np.bitwise_count(abs(w) ^ 3 * abs(w)).sum())  # where w and 3w differ, w has a signed digit
    if digits > MAX_DIGITS:
        raise InputError(
            f"these weights have {digits:,} signed binary digits that are not zero, and a frozen core takes "
            f"up to {MAX_DIGITS:,}; use a narrower --weight-format, or a learning core"
        )
    biases, low = [int(code) << form.fraction for code in bias], form.min_code
    if form.bipolar:  # the bit b stands for 2b - 1
        biases, w, low = (bias - w.sum(axis=1)).tolist(), 2 * w, 0
    return _planned(tuple(map(tuple, w.tolist())), tuple(biases), low, form.max_code)


_planned = functools.lru_cache(maxsize=4)(AdderGraph)


def _levels(graph: AdderGraph) -> int:
    return max(1, graph.depth)


def _sums(clock: Clock, graph: AdderGraph, x: list[Wire]) -> list[Wire]:
    """Signed sums of one width, with a register after every adder but those of the last stage."""
    levels = _levels(graph)
    lines = [[wire] for wire in x]  # each node's value, then the registers that delay it

    def value(number: int, stage: int, bits: int) -> Wire:
        """A node in the cycle in which the adders of `stage` work."""
        node, line = graph.nodes[number], lines[number]
        if node.constant:
            return const(node.low, bits)
        made, stem = (node.depth, "sum") if node.adder else (1, "x")
        while len(line) <= stage - made:
            line.append(clock.register(f"{stem}{number}_stage{made + len(line) - 1}", line[-1]))
        return resize(line[stage - made], bits, node.signed)

    for node in graph.nodes[graph.inputs :]:
        if node.adder is None:
            lines.append([])
            continue
        left, right, shift, sign = node.adder
        if node.bits <= shift:  # the operands cancel, and only bits that go round the adder are left
            lines.append([value(left, node.depth, node.bits)])
            continue
        a, b = value(left, node.depth, node.bits), value(right, node.depth, node.bits - shift)
        upper = a[shift:] if shift else a
        upper = (upper + b if sign > 0 else upper - b)[: len(b)]
        lines.append([join([a[:shift], upper]) if shift else upper])

    ends = [(graph.nodes[term.node], term.shift) for term in graph.sums]
    bits = max(signed_bits(node.low, node.high) + shift for node, shift in ends)
    return [shifted(value(term.node, levels, bits - term.shift), term.shift) for term in graph.sums]
