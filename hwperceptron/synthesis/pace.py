"""Cycles per exemplar, counted on the simulated core."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hwperceptron.conformance import Runner
from hwperceptron.design import Design, Layer
from hwperceptron.errors import InputError
from hwperceptron.packets import Packets, pack
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Exemplars, widened

UPDATE_SHARES = (0.0, 0.05, 0.25)

_MOST_EXEMPLARS, _FEWEST_EXEMPLARS, _BEATS = 4000, 100, 1 << 18
_SETTLING = 4  # exemplars after which a blank design gives their label
_LABEL_0, _LABEL_1, _INFER = range(3)  # the packets of `_contradictory_packets`


class Pace(NamedTuple):
    """Of exemplars sent back to back to a core whose results are taken at once."""

    latency: int  # cycles from the first beat of a lone exemplar to the last of its result
    cycles: dict[float, float]  # per exemplar, by the share of exemplars that did update

    def to_json(self, rates: Mapping[float, float] | None = None) -> dict[str, Any]:
        throughput = [
            {
                "updating": share,
                "cycles_per_exemplar": cycles,
                "exemplars_per_second": (rates or {}).get(share),
            }
            for share, cycles in self.cycles.items()
        ]
        return {"latency": self.latency, "throughput": throughput}


def simulate_pace(design: Design, shares: Sequence[float] = UPDATE_SHARES, events: int | None = None) -> Pace:
    """Have random exemplars update, if the design can. An event core is sent `events`, or its most.

    A serial line is far slower than any core, so the pace is that of the core behind it.
    """
    if design.spec.bus == "uart":
        streams = design.spec.replace(bus="axi", stream_width=design.spec.beat_bits)
        design = Design(Layer.of(streams, design.layer.weights), design.stages)
    if not all(0 <= share <= 1 for share in shares):
        raise InputError("a share of exemplars that update must be from 0 to 1, such as 0.05")
    packets, cycles = _contradictory_packets(design.inlet, events or design.inlet.terms), {}
    longest = int(packets.starts[1]) + design.stage_cycles
    count = max(_FEWEST_EXEMPLARS, min(_MOST_EXEMPLARS, _BEATS // longest // 100 * 100))
    if design.gated:
        return _labelled_pace(design, packets, shares, count)
    with Runner(design.blank) as runner:
        latency, updates = runner.present(packets, [_INFER]).cycles, 0
        for share in shares:
            # A last exemplar that only infers shows what the one before it cost.
            order = np.full(count + 1, _INFER)
            updating = np.sort(np.random.default_rng(0).permutation(count)[: round(share * count)])
            order[updating] = (updates + np.arange(len(updating))) % 2  # the two labels in turn
            updates += len(updating)
            run = runner.present(packets, order, keep=False)
            runner.weights()  # waits until the last update has been stored
            cycles[run.updates / count] = (run.cycles - latency) / count
    return Pace(latency, cycles)


def _labelled_pace(design: Design, packets: Packets, shares: Sequence[float], count: int) -> Pace:
    """Behind a gate a label costs cycles even if nothing is learnt: for rehearsals, or to await the verdict.

    So every exemplar has one. A few have the other label, and each of those updates, as does the next.
    Rehearsals draw on the same mix, and count in the share.
    """
    cycles = {}
    with Runner(design.blank) as runner:
        latency = runner.present(packets, [_INFER]).cycles
        for share in shares:
            runner.load_memory(None)
            runner.load(design.blank.weights)
            runner.present(packets, [_LABEL_0] * _SETTLING, keep=False)
            runner.weights()
            order = np.append(np.full(count, _LABEL_0), _INFER)
            pairs = np.random.default_rng(0).permutation(count // 2)[: round(share * count / 2)]
            order[2 * pairs] = _LABEL_1
            run = runner.present(packets, order, keep=False)
            runner.weights()
            updating = (run.updates + run.rehearsal_updates) / (count + run.rehearsals)
            cycles[updating] = (run.cycles - latency) / count
    return Pace(latency, cycles)


def _contradictory_packets(spec: CoreSpec, active: int) -> Packets:
    """One input with label 0, with label 1, and to infer. In turn, the first two always update."""
    form = spec.input_format
    x = np.full((3, active), form.step if form.max_code else form.min)
    return pack(
        spec, Exemplars.quantise(spec, widened(spec, x, np.arange(active)), [0, 1, 0], [True, True, False])
    )
