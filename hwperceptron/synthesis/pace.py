"""Cycles per exemplar, counted on the simulated core."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hwperceptron.conformance import Runner
from hwperceptron.design import Design, Layer
from hwperceptron.errors import InputError
from hwperceptron.packets import Packets, pack
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Exemplars, Indices, widened

UPDATE_SHARES = (0.0, 0.05, 0.25)

_MOST_EXEMPLARS, _FEWEST_EXEMPLARS, _BEATS = 4000, 100, 1 << 18
_SETTLING = 4  # exemplars of a class, after which a blank design gives their label
_INFER, _FIRST_LABELLED = 0, 1  # among the packets of `_contradictory_packets`


class Pace(NamedTuple):
    """Of exemplars sent back to back to a core whose results are taken at once."""

    latency: int  # cycles from the first beat of a lone exemplar to the last of its result
    cycles: dict[float, float]  # per exemplar, by the share of exemplars that did update

    @property
    def hides_updates(self) -> bool:
        """Whether several shares were tried, and the updates of none cost a cycle."""
        return len(self.cycles) > 1 and len({round(cycles, 2) for cycles in self.cycles.values()}) == 1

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
        on_axi = design.spec.replace(bus="axi", stream_width=design.spec.beat_bits)
        design = Design(Layer.of(on_axi, design.layer.weights), design.stages)
    if not all(0 <= share <= 1 for share in shares):
        raise InputError("a share of exemplars that update must be from 0 to 1, such as 0.05")
    # A balanced memory loses cycles over each share that is empty, so it is sent every class.
    classes = design.inlet.classes if design.spec.balance else 1
    packets = _contradictory_packets(design.inlet, events or design.inlet.terms, classes)
    longest = int(packets.starts[1]) + design.stage_cycles
    count = max(_FEWEST_EXEMPLARS, min(_MOST_EXEMPLARS, _BEATS // longest // 100 * 100))
    with Runner(design.blank) as runner:
        latency = runner.present(packets, [_INFER]).cycles
        if design.gated:
            streams = _all_labelled(runner, packets, classes, shares, count)
        else:
            streams = _some_labelled(shares, count)
        cycles = {}
        for order in streams:
            # A last exemplar that only infers shows what the one before it cost.
            run = runner.present(packets, np.append(order, _INFER), keep=False)
            runner.weights()  # waits until the last update has been stored
            updating = (run.updates + run.rehearsal_updates) / (count + run.rehearsals)
            cycles[updating] = (run.cycles - latency) / count
    return Pace(latency, cycles)


def _some_labelled(shares: Sequence[float], count: int) -> Iterator[Indices]:
    """For each share, the packets to send. That share have the two labels in turn, and the rest infer."""
    updates = 0
    for share in shares:
        order = np.full(count, _INFER)
        updating = np.sort(np.random.default_rng(0).permutation(count)[: round(share * count)])
        order[updating] = _FIRST_LABELLED + (updates + np.arange(len(updating))) % 2
        updates += len(updating)
        yield order


def _all_labelled(
    runner: Runner, packets: Packets, classes: int, shares: Sequence[float], count: int
) -> Iterator[Indices]:
    """The same for a design with a gate, where a label costs cycles even if nothing is learnt.

    Before each stream the design learns the right labels. A few exemplars then have the wrong one, and each
    of those updates, as does the next. Rehearsals draw on the same mix.
    """
    blank = runner.design.weights
    for share in shares:
        runner.load_memory(None)
        runner.load(blank)
        runner.present(packets, _FIRST_LABELLED + np.arange(_SETTLING * classes) % classes, keep=False)
        runner.weights()
        order = _FIRST_LABELLED + np.arange(count) % classes
        pairs = np.random.default_rng(0).permutation(count // 2)[: round(share * count / 2)]
        order[2 * pairs] += classes
        yield order


def _contradictory_packets(spec: CoreSpec, active: int, classes: int) -> Packets:
    """One to infer; a row of each of these classes; and the same rows, each with the next class's label."""
    form = spec.input_format
    smallest = form.step if form.max_code else form.min
    x = form.real(np.random.default_rng(0).integers(form.min_code, form.max_code + 1, (classes, active)))
    x[0] = smallest
    if spec.events:
        x[x == 0] = smallest  # so that every packet has all its events
    right = np.arange(classes)
    rows, labels = np.r_[0, right, right], np.r_[0, right, (right + 1) % spec.classes]
    learn = np.arange(len(rows)) != _INFER
    return pack(spec, Exemplars.quantise(spec, widened(spec, x[rows], np.arange(active)), labels, learn))
