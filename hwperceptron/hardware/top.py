"""The top level: a bus adapter, the checks and framing that all buses share, and a design behind them."""

from collections.abc import Callable

import pyrtl

from hwperceptron.hardware.buses import beats
from hwperceptron.hardware.buses.attachment import Adapter, Sizes
from hwperceptron.hardware.buses.batches import Batches
from hwperceptron.hardware.core.packet_check import packet_check
from hwperceptron.hardware.glossary import GLOSSARY
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.marks import explain, heading
from hwperceptron.hardware.lib.wires import const, named, new_block
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout, result_layout


def top_level(
    adapter: Adapter,
    sizes: Sizes,
    inlet: CoreSpec,
    outlet: CoreSpec,
    capacity: int,
    design: Callable[[Clock, Frames, RegisterPort], Outputs],
) -> pyrtl.Block:
    """A new netlist. `design` takes the exemplars of `inlet`, and sends the results of `outlet`.

    It must hold fewer than `capacity` exemplars.
    """
    with new_block() as block:
        explain(GLOSSARY)
        bus = adapter(Clock(pyrtl.Input(1, "aresetn")), sizes)
        clock, layout, batches = bus.clock, exemplar_layout(inlet), None
        raw = beats.exemplars_in(clock, layout.framing, bus.exemplars, bus.flush)
        if bus.holding is not None:
            raw = raw._replace(partial=raw.partial | bus.holding)
        if sizes.spec.batches:
            batches = Batches(clock, raw, layout.frames, capacity)
            raw = batches.packets
        frames = packet_check(clock, inlet, raw)._replace(weight_packet=bus.weight_packet)
        outputs = design(clock, frames, bus.port)
        results, ends = batches.answer(outputs.results) if batches else (outputs.results, const(1))
        beats.results_out(clock, result_layout(outlet), results, ends, bus.results)
        heading("For a test bench to watch. Synthesis removes them")
        for name, wire in outputs.trace._asdict().items():
            named(f"trace_{name}", wire)
    return block
