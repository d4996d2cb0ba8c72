"""How large a bench a design needs, and after how long it is taken to hang."""

import pyrtl

from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.hardware.buses import axi
from hwperceptron.simulation.bench import BenchShape, Channel
from hwperceptron.simulation.traffic import Traffic
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout, result_layout

_WINDOW_BYTES = 1 << 21  # stays in the processor's cache
_ENOUGH_BEATS = 1 << 14  # for Python's share of a burst to be small, which is worth a window 4 times as large
MAX_FIFO_BYTES = 1 << 28
_NO_FIFO = 2  # one exemplar going in and the next waiting, so that there is no gap between them


def bench_shape(design: Design, netlist: pyrtl.Block, traffic: Traffic | None) -> BenchShape:
    layout, result = exemplar_layout(design.inlet), result_layout(design.outlet).framing
    in_bits, out_bits = layout.framing.tdata_bits, result.tdata_bits
    fifo, packet = (traffic.fifo or _NO_FIFO) if traffic else None, layout.frames * layout.framing.beats
    if (fifo or 0) * packet * (in_bits // 8 + 1) > MAX_FIFO_BYTES:
        raise InputError(f"a FIFO of {fifo:,} such exemplars exceeds 256 MB; use a shallower one")
    return BenchShape(
        in_bits=in_bits,
        out_bits=out_bits,
        address_bits=axi.address_bits(design.registers.address_bits) if design.registers else None,
        fetch_address_bits=len(netlist.wirevector_by_name["trace_fetch_address"]),
        window_bits=_ring_bits(in_bits, packet * ((fifo or 0) // 2 + 1)),
        result_bits=_ring_bits(out_bits, result.beats),
        fifo=fifo,
        pauses=bool(traffic and traffic.pauses),
        overlaps=bool(traffic and Channel.OVERLAP in traffic.pauses),
        sparse_results=design.inlet.folded,
        batches=design.spec.batches or bool(traffic),
    )


def _ring_bits(beat_bits: int, beats: int) -> int:
    """Of the address of a ring that holds so many `beats` several times over."""
    cached = 8 * _WINDOW_BYTES // beat_bits
    roomy = min(1 << 17, max(cached, min(_ENOUGH_BEATS, 4 * cached)))
    return max(index_bits(4 * beats), roomy.bit_length() - 1)


def timeout(design: Design, traffic: Traffic | None) -> int:
    """More cycles than a sound design ever goes without moving a beat or answering an access."""
    pause = traffic.longest_pause() if traffic else 0
    return design.sizes.longest_wait + 4 * pause
