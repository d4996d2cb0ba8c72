"""Feedback, which makes a layer recurrent: its last inputs are its own fire bits from the exemplar before."""

import pyrtl

from hwperceptron.hardware.core.comparator import fire_bits
from hwperceptron.hardware.interfaces import Circuit, Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import scope
from hwperceptron.hardware.stages.exemplars import with_fire_bits
from hwperceptron.spec import CoreSpec


def feedback(
    clock: Clock, inlet: CoreSpec, spec: CoreSpec, frames: Frames, port: RegisterPort, layer: Circuit
) -> Outputs:
    """Frames of `inlet` in, and the results of `layer` out. Each waits for the answer to the one before.

    No unit has fired after reset, and a bad packet leaves the state as it was.
    """
    with scope("feedback", "each exemplar gets the fire bits of the one before"):
        waiting, state = pyrtl.Register(1, "waiting"), pyrtl.Register(spec.units, "state")
        onward, sent = with_fire_bits(clock, inlet, spec, frames, state, waiting)
    outputs = layer(onward, port)
    results = outputs.results
    clock.load(waiting, sent | waiting & ~results.moves, reset=0)
    clock.when(results.moves & ~results.bad).load(state, fire_bits(results.z), reset=0)
    return outputs
