"""A test of a bare core as packets, each with the result that the golden model says must come back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hwperceptron.design import Design
from hwperceptron.export.vectors import bench_exemplars
from hwperceptron.packets import Bytes, pack, pack_results
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout, weight_layout
from hwperceptron.values import Exemplars, Results, Weights

_MOST_SLOTS = 8  # that are read and written
_AFTERWARDS = 4  # exemplars that are sent again, to the weights that were written


class Exchange(NamedTuple):
    weight: bool  # the level of `packet_weight`
    packet: bytes
    result: bytes


def exchanges(design: Design) -> Iterator[tuple[str, list[Exchange]]]:
    """The whole test from reset on, in parts that each have a heading."""
    spec = design.spec
    exemplars, golden = bench_exemplars(design)
    weights, learns = golden.layers[-1].weights, not spec.frozen
    slots = np.unique(np.linspace(0, spec.inputs, _MOST_SLOTS).astype(int)).tolist()

    def presented(rows: Exemplars) -> list[Exchange]:
        sent, answers = pack(spec, rows).beats, pack_results(spec, golden.present(rows))
        pairs = zip(_packets(sent, len(rows)), _packets(answers, len(rows)), strict=True)
        return [Exchange(False, *pair) for pair in pairs]

    def read() -> list[Exchange]:
        return [_weight_exchange(spec, weights, slot) for slot in slots]

    if learns:
        yield "Read the weights after reset", read()
    first = presented(exemplars)
    yield ("Infer, learn, and infer again" if learns else "Infer"), first
    whole, refused = first[len(first) // 2].packet, Results.zeros(1, spec.units)
    refused.bad[:] = True
    bad = _packets(pack_results(spec, refused), 1)[0]
    yield "Too short, and too long", [Exchange(False, packet, bad) for packet in (whole[:-1], whole * 2)]
    if learns:
        yield "Read what was learnt", read()
        codes = np.linspace(spec.weight_format.min_code, spec.weight_format.max_code, len(slots)).astype(int)
        writes = zip(slots, codes.tolist(), strict=True)
        yield "Write weights", [_weight_exchange(spec, weights, slot, code) for slot, code in writes]
        yield "Write one that does not exist", [Exchange(True, _weight_packet(spec, spec.inputs + 1, 0), bad)]
        yield "Read them back", read()
    yield "Infer once more", presented(exemplars.take(np.arange(_AFTERWARDS)))


def _packets(beats: Bytes, count: int) -> list[bytes]:
    return [row.tobytes() for row in beats[:, 0].reshape(count, -1)]


def _weight_packet(spec: CoreSpec, slot: int, code: int | None) -> bytes:
    """A read if there is no `code`, or else a write. Each slot is written in another unit, in turn."""
    fields = weight_layout(spec)
    values = (0, 0, slot, 0) if code is None else (slot % spec.units, 1, slot, code)
    word = sum(value << field.low & field.mask for field, value in zip(fields, values, strict=True))
    return word.to_bytes(exemplar_layout(spec).framing.beats, "little")


def _weight_exchange(spec: CoreSpec, weights: Weights, slot: int, code: int | None = None) -> Exchange:
    """A read or a write, and its result. A write also changes `weights`, which are the golden model's."""
    form, held = spec.weight_format, weights.w[0, :, slot - 1] if slot else weights.bias[0]
    result = Results.zeros(1, spec.units)
    result.z[0], result.fire[0] = held / form.step * spec.z_step, held >= 0
    result.winner[0], result.updated[0] = held.argmax(), code is not None
    if code is not None:
        held[slot % spec.units] = code * form.step
    return Exchange(True, _weight_packet(spec, slot, code), _packets(pack_results(spec, result), 1)[0])
