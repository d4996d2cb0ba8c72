"""The stages that networks are made of: what each asks of the design behind it, and its two halves."""

import functools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hwperceptron._support.checks import whole
from hwperceptron._support.words import counted
from hwperceptron.design.design import Design
from hwperceptron.design.learning_hidden import LearningHidden
from hwperceptron.design.memory import Memory
from hwperceptron.design.scaler import Scaler
from hwperceptron.design.stage import HANDOVER_CYCLES, Rest, Stage
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.feedback import GoldenFeedback
from hwperceptron.golden.hidden import GoldenHidden
from hwperceptron.golden.madaline import GoldenMadaline
from hwperceptron.golden.symmetric import GoldenSymmetric
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import scope
from hwperceptron.hardware.stages import feedback, hidden, madaline, symmetric
from hwperceptron.spec.core import CoreSpec, changed
from hwperceptron.spec.formats import Format, Reals
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.limits import MAX_UNITS
from hwperceptron.values import Exemplars, Weights

MAX_LAYERS = 256
MAX_SWEEPS = 1000

_FIRE_FORMATS = (Format.parse("u1/0"), Format.parse("bipolar"))
_FEW_EXEMPLARS = 6  # more than a stage holds that works on one at a time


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
                f"layer {self.number + 1} takes {_inputs(following)}, and the one before gives "
                f"{own.units:,} fire bits; give it that many inputs, in u1/0 or bipolar"
            )

    def inlet(self, rest: Rest) -> CoreSpec:
        return changed(self.design.inlet, units=rest.inlet.units, **rest.spec.ports)

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        own, window = self.design, self.design.registers
        with scope(f"layer{self.number}", f"{counted(own.spec.units, 'hidden unit')} with fixed weights"):
            layer = functools.partial(own.circuit, clock, port=RegisterPort.idle(window))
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
            f"layer {self.number}: {units} on {_inputs(self.design.inlet)}",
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
        spec = _layer_alone(rest)
        _check_plain(spec)
        if spec.inputs <= spec.units or spec.input_format.max < 1:
            raise InputError(
                f"the recurrent layer takes {_inputs(spec)}; give it one or more "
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


class _Banked(Stage):
    """A stage whose layer has one unit, and a bank for each of the network's units."""

    def check(self, rest: Rest) -> None:
        spec = _layer_alone(rest)
        if spec.frozen or spec.events:
            raise InputError(
                "this network is built round a dense core that learns; leave out frozen and events"
            )
        whole("the number of units", spec.banks, 2, MAX_UNITS)

    def inlet(self, rest: Rest) -> CoreSpec:
        return changed(rest.spec, banks=1)

    def capacity(self, rest: Rest) -> int:
        return _FEW_EXEMPLARS

    def frozen(self) -> Stage:
        raise InputError(
            "this network's units are banks of one core, which cannot be frozen; leave out --frozen"
        )


@dataclass(frozen=True)
class Madaline(_Banked):
    """The layer's banks are hidden units. The output fires when more than half of them do."""

    def check(self, rest: Rest) -> None:
        if rest.spec.units > 1:
            raise InputError("a Madaline tells two classes apart; use fixed hidden units for more")
        if rest.spec.margin is not None:
            raise InputError("a Madaline only teaches units that are wrong; leave out --margin")
        super().check(rest)

    def outlet(self, rest: Rest) -> CoreSpec:
        """The vote is a unit with a weight of 1 on each fire bit."""
        units, width = rest.spec.banks, rest.spec.beat_bits
        weights = Format(units.bit_length() + 1)
        return CoreSpec(units, input_format="u1/0", weight_format=weights, stream_width=width, frozen=True)

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        return madaline.madaline(
            clock, self.inlet(rest), rest.spec, frames, port, functools.partial(rest.circuit, clock)
        )

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return GoldenMadaline(model.layers[-1])

    def longest_exemplar(self, rest: Rest) -> int:
        return rest.spec.banks * exemplar_layout(rest.spec).frames + 3 * rest.longest_exemplar

    def describe(self, rest: Rest) -> str:
        units = rest.spec.banks
        return (
            f"Madaline: {units:,} hidden units that learn, one in each bank, on {_inputs(rest.spec)}; "
            f"z is the number that fire, less the {units // 2 + 1:,} that make the output fire"
        )

    def hidden_units(self, rest: Rest) -> Weights:
        weights = rest.layer.initial_weights
        return Weights(weights.w.swapaxes(0, 1), weights.bias.T)


@dataclass(frozen=True)
class Symmetric(_Banked):
    """The layer's banks are units that feed each other. Recall ends when stable, or after `sweeps`."""

    sweeps: int = 64
    classifies: ClassVar[bool] = False

    def __post_init__(self) -> None:
        vars(self)["sweeps"] = whole("sweeps", self.sweeps, 1, MAX_SWEEPS)

    def check(self, rest: Rest) -> None:
        super().check(rest)
        spec = rest.spec
        if (spec.units, spec.banks) != (1, spec.inputs) or not spec.input_format.bipolar:
            raise InputError(
                "a symmetric network's core has one unit, bipolar inputs and a bank for each input; "
                "leave those options out"
            )
        if spec.lanes != spec.inputs and spec.lanes.bit_count() > 1:
            raise InputError(f"a symmetric network cannot have {spec.lanes} lanes; use a power of two")

    def outlet(self, rest: Rest) -> CoreSpec:
        return changed(rest.spec, banks=1, units=rest.spec.inputs, lanes=1)

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        layer = functools.partial(rest.circuit, clock)
        return symmetric.symmetric(clock, self.inlet(rest), rest.spec, self.sweeps, frames, port, layer)

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return GoldenSymmetric(model.layers[-1], self.sweeps)

    def longest_exemplar(self, rest: Rest) -> int:
        units, visit = rest.spec.inputs, rest.longest_exemplar
        return units * max(self.sweeps * visit, visit + 2 * units * HANDOVER_CYCLES)

    def describe(self, rest: Rest) -> str:
        return (
            f"symmetric: {rest.spec.inputs:,} bipolar units, one in each bank; an exemplar marked learn is "
            f"stored, and any other is recalled for up to {self.sweeps:,} sweeps"
        )


STAGES: dict[str, type[Stage]] = {
    "scaler": Scaler,
    "memory": Memory,
    "learning_hidden": LearningHidden,
    "hidden": Hidden,
    "feedback": Feedback,
    "madaline": Madaline,
    "symmetric": Symmetric,
}
"""By the names that they have in a model file."""


def _layer_alone(rest: Rest) -> CoreSpec:
    if rest.stages:
        raise InputError("this stage must stand straight before the layer; put the others in front of it")
    return rest.spec


def _check_plain(*specs: CoreSpec) -> None:
    if any(spec.events or spec.banks > 1 for spec in specs):
        raise InputError("these layers are dense and have one bank; leave out events and banks")


def _inputs(spec: CoreSpec) -> str:
    return f"{spec.inputs:,} x {spec.input_format} inputs"
