"""The networks whose units are the banks of one core: Madaline, and the symmetric memory."""

import functools
from dataclasses import dataclass
from typing import ClassVar

from hwperceptron._support.checks import whole
from hwperceptron.design.stage import HANDOVER_CYCLES, Rest, Stage, describe_inputs, sole_layer
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.madaline import GoldenMadaline
from hwperceptron.golden.symmetric import GoldenSymmetric
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.stages import madaline, symmetric
from hwperceptron.spec.core import CoreSpec, changed
from hwperceptron.spec.formats import Format
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.limits import MAX_UNITS
from hwperceptron.values import Weights

MAX_SWEEPS = 1000
_FEW_EXEMPLARS = 6  # more than a stage holds that works on one at a time


class _Banked(Stage):
    """A stage whose layer has one unit, and a bank for each of the network's units."""

    def check(self, rest: Rest) -> None:
        spec = sole_layer(rest)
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
        units, inputs = rest.spec.banks, describe_inputs(rest.spec)
        return (
            f"Madaline: {units:,} hidden units that learn, one in each bank, on {inputs}; "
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
