"""The stages that turn fire bits into inputs: those of a fixed hidden layer, or a layer's own."""

import functools
from dataclasses import dataclass

import numpy as np

from hwperceptron._support.checks import whole
from hwperceptron._support.words import counted
from hwperceptron.design.design import Design
from hwperceptron.design.stage import Rest, Stage, describe_inputs, sole_layer
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.feedback import GoldenFeedback
from hwperceptron.golden.hidden import GoldenHidden
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import scope
from hwperceptron.hardware.stages import feedback, hidden
from hwperceptron.spec.core import CoreSpec, changed
from hwperceptron.spec.formats import Format, Reals
from hwperceptron.values import Exemplars, Weights

MAX_LAYERS = 256
_FIRE_FORMATS = (Format.parse("u1/0"), Format.parse("bipolar"))


@dataclass(frozen=True)
class Hidden(Stage):
    """A layer with fixed weights, whose fire bits the rest takes. `number` counts from the ports."""

    design: Design
    number: int = 1

    @property
    def rehearses(self) -> bool:
        return not self.keeps_state

    def __post_init__(self) -> None:
        whole("the number of hidden layers", self.number, 1, MAX_LAYERS - 1)
        if not isinstance(self.design, Design):
            raise InputError("a hidden layer is a design; make it with Design(layer(weights, threshold))")

    @property
    def keeps_state(self) -> bool:
        return self.design.keeps_state

    def check(self, rest: Rest) -> None:
        own, following = self.design.spec, rest.inlet
        _check_plain(own, following)
        if own.beat_bits:
            raise InputError(
                "only the last layer takes a stream_width or a bus; leave them out of the others"
            )
        if following.inputs != own.units or following.input_format not in _FIRE_FORMATS:
            raise InputError(
                f"layer {self.number + 1} takes {describe_inputs(following)}, and the one before gives "
                f"{own.units:,} fire bits; give it that many inputs, in u1/0 or bipolar"
            )

    def inlet(self, rest: Rest) -> CoreSpec:
        return changed(self.design.inlet, units=rest.inlet.units, **rest.spec.ports)

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        own, address_map = self.design, self.design.registers
        with scope(f"layer{self.number}", f"{counted(own.spec.units, 'hidden unit')} with fixed weights"):
            layer = functools.partial(own.circuit, clock, port=RegisterPort.idle(address_map))
            onward = hidden.hidden_layer(clock, self.inlet(rest), own.inlet, rest.inlet, frames, layer)
        return rest.circuit(clock, onward, port)

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return GoldenHidden(self.design.golden(), model, rest.inlet.input_format)

    def longest_exemplar(self, rest: Rest) -> int:
        return self.design.layer.timing.startup + self.design.longest_exemplar + rest.longest_exemplar

    def capacity(self, rest: Rest) -> int:
        return 2 * hidden.QUEUED_HEADERS + rest.capacity

    def describe(self, rest: Rest) -> str:
        units = counted(self.design.spec.units, "fixed hidden unit")
        parts = [
            f"layer {self.number}: {units} on {describe_inputs(self.design.inlet)}",
            *self.design.describe_stages(),
        ]
        return "; ".join(parts)

    def built_in_weights(self) -> list[Weights]:
        return [self.design.layer.initial_weights]

    def hidden_units(self, rest: Rest) -> Weights | None:
        return None if self.keeps_state else self.design.layer.initial_weights

    def layer_inputs(self, rest: Rest, x: Reals) -> Reals | None:
        if self.keeps_state:
            return None
        fire = self.design.golden().present(Exemplars.quantise(self.design.inlet, x)).fire
        return rest.layer_inputs(np.where(fire, 1.0, rest.inlet.input_format.min))


@dataclass(frozen=True)
class Feedback(Stage):
    """Makes the layer recurrent: its last inputs are its own fire bits from the exemplar before."""

    @property
    def keeps_state(self) -> bool:
        return True

    def check(self, rest: Rest) -> None:
        spec = sole_layer(rest)
        _check_plain(spec)
        if spec.inputs <= spec.units or spec.input_format.max < 1:
            raise InputError(
                f"the recurrent layer takes {describe_inputs(spec)}; give it one or more "
                f"inputs and then {spec.units:,} for its own fire bits, in a format that holds 1"
            )

    def inlet(self, rest: Rest) -> CoreSpec:
        inputs = rest.spec.inputs - rest.spec.units
        return changed(rest.spec, inputs=inputs, lanes=min(inputs, rest.spec.lanes))

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        return feedback.feedback(
            clock, self.inlet(rest), rest.spec, frames, port, functools.partial(rest.circuit, clock)
        )

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return GoldenFeedback(model.layers[-1])

    def longest_exemplar(self, rest: Rest) -> int:
        return 2 * rest.longest_exemplar

    def describe(self, rest: Rest) -> str:
        return "recurrent: the layer also takes its own fire bits from the exemplar before; reset clears them"


def _check_plain(*specs: CoreSpec) -> None:
    if any(spec.events or spec.banks > 1 for spec in specs):
        raise InputError("these layers are dense and have one bank; leave out events and banks")
