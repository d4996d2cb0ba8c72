"""What a core's test bench sends, and what the golden model says must come back."""

from typing import Any

import numpy as np
from numpy.random import RandomState  # unlike a Generator's, its stream is the same in every NumPy

from hwperceptron.design import Design
from hwperceptron.export.serial_vectors import serial_vectors
from hwperceptron.export.testbench import Vectors
from hwperceptron.golden import GoldenModel
from hwperceptron.packets import Bytes, pack, pack_results
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import Framing, exemplar_layout, result_layout
from hwperceptron.values import Exemplars, Indices, Weights, widened

_FEWEST, _MOST = 8, 256  # exemplars
_BEATS, _BYTES, _PRODUCTS, _CYCLES = 4096, 1 << 18, 1 << 18, 1 << 16  # budgets, which keep Icarus to seconds
_SLOWER_BY_LINE = 8
_INDICES = 48  # that an event core is sent, so that exemplars meet each other's weights


def core_vectors(design: Design) -> Vectors:
    exemplars, golden = bench_exemplars(design)
    stimulus = pack(design.inlet, exemplars).beats
    expected = pack_results(design.outlet, golden.present(exemplars))
    if design.spec.batches:
        _join_into_batches(stimulus, len(exemplars), exemplar_layout(design.inlet).framing)
        _join_into_batches(expected, len(exemplars), result_layout(design.outlet).framing)
    timeout = design.layer.timing.startup + 2 * design.longest_exemplar + 256
    vectors = Vectors(stimulus, expected, timeout)
    return serial_vectors(design, vectors) if design.spec.bus == "uart" else vectors


def bench_exemplars(design: Design) -> tuple[Exemplars, GoldenModel]:
    """What a bench presents, and a golden model as after reset, to answer it.

    It infers on the weights after reset, then mostly learns, and then infers on what was learnt.
    """
    golden = design.golden()
    count = min(_affordable(layer.spec) for layer in golden.layers)
    count = min(count, max(_FEWEST, _CYCLES // design.longest_exemplar))
    if design.spec.bus == "uart":
        count = max(_FEWEST, count // _SLOWER_BY_LINE)
    return _exemplars(design.inlet, design.layer.weights, count, learns=not design.spec.frozen), golden


def _join_into_batches(beats: Bytes, packets: int, framing: Framing) -> None:
    """Clear TLAST on all but the ends of batches of 1, 2, 3 and so on packets."""
    batch_ends = np.arange(1, packets).cumsum() - 1
    inside = np.setdiff1d(np.arange(packets - 1), batch_ends)
    beats.reshape(packets, -1, beats.shape[1])[inside, -1, framing.tdata_bits // 8] = 0


def _exemplars(spec: CoreSpec, weights: Weights | None, count: int, learns: bool) -> Exemplars:
    random = RandomState(0)
    # Each pattern comes several times, so that some answers are right and others cause updates.
    patterns = max(4, count // 6) if learns else count
    x = (
        _events(spec, weights, patterns, random)
        if spec.events
        else _values(spec, patterns, spec.inputs, random)
    )
    labels = _with_ends(spec.classes, patterns, random)
    banks = random.choice(_with_ends(spec.banks, 4, random), patterns)
    order = np.concatenate(
        [np.arange(patterns), random.randint(patterns, size=count - patterns, dtype=np.int64)]
    )
    learn = (random.random_sample(count) < 0.8) & learns
    learn[: count // 8] = learn[-(count // 8) :] = False
    return Exemplars.quantise(spec, x[order], labels[order], learn, banks[order])


def _affordable(spec: CoreSpec) -> int:
    """How many exemplars the budgets allow for this layer."""
    layout, result = exemplar_layout(spec), result_layout(spec).framing
    frames = layout.frames_for(_INDICES)
    beats = frames * layout.framing.beats
    size = (beats * layout.framing.tdata_bits + result.beats * result.tdata_bits) // 8
    products = frames * spec.lanes * spec.units
    affordable = min(_BEATS // max(beats, result.beats), _BYTES // size, _PRODUCTS // products)
    return max(_FEWEST, min(_MOST, affordable))


def _with_ends(limit: int, count: int, random: RandomState) -> Indices:
    """Numbers below `limit`, among them the first and the last."""
    return np.concatenate([[0, limit - 1], random.randint(limit, size=count - 2, dtype=np.int64)])


def _values(spec: CoreSpec, rows: int, columns: int, random: RandomState) -> Any:
    """Random inputs. The first two rows are the extremes of the format."""
    form = spec.input_format
    codes = random.randint(form.min_code, form.max_code + 1, (rows, columns), np.int64)
    codes[0], codes[1] = form.min_code, form.max_code
    return form.real(codes)


def _events(spec: CoreSpec, weights: Weights | None, rows: int, random: RandomState) -> Any:
    """From an empty exemplar to a full one, on inputs that include some with trained weights."""
    pool = _with_ends(spec.inputs, _INDICES // 2, random)
    if weights is not None and (trained := np.flatnonzero(weights.w.any(axis=(0, 1)))).size:
        pool = np.concatenate([pool, random.choice(trained, _INDICES // 2)])
    pool = np.unique(pool)
    most = min(len(pool), spec.terms)
    events = random.permutation(_with_ends(most + 1, rows, random))
    values = _values(spec, rows, len(pool), random)
    values[random.random_sample(values.shape).argsort(axis=1) >= events[:, None]] = 0
    return widened(spec, values, pool)
