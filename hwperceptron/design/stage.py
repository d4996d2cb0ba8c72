"""`Stage`: what may stand in front of a layer, and what it may ask of the design behind it."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from hwperceptron.design.layer import Layer
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenModel
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.stages.array_access import ArrayAccess
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.arrays import RegisterArray, Role
from hwperceptron.spec.formats import Codes, Reals
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import RegisterMap
from hwperceptron.values import Weights

HANDOVER_CYCLES = 16  # more than a stage takes to pass on an exemplar, a result or a register access
IN_PIPELINE = 24  # exemplars past the replay buffer, the result queue included


class Rest(Protocol):
    """The `Design` that lies behind a stage."""

    @property
    def layer(self) -> Layer: ...
    @property
    def stages(self) -> tuple["Stage", ...]: ...
    @property
    def spec(self) -> CoreSpec: ...
    @property
    def inlet(self) -> CoreSpec: ...
    @property
    def outlet(self) -> CoreSpec: ...
    @property
    def registers(self) -> RegisterMap | None: ...
    @property
    def capacity(self) -> int: ...
    @property
    def longest_exemplar(self) -> int: ...
    @property
    def hidden_units(self) -> Weights | None: ...
    def layer_inputs(self, x: Reals) -> Reals | None: ...
    def circuit(self, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs: ...


@dataclass(frozen=True)
class Stage(abc.ABC):
    """Something in front of a layer. Frames and register accesses pass through it, and results come back.

    Each method is given `rest`, the design that lies behind this stage.
    """

    classifies: ClassVar[bool] = True  # a result names a class
    options: ClassVar[tuple[str, ...]] = ()  # core options that a user means for it, and not for the layer
    has_units: ClassVar[bool] = True  # so that the design is a network

    @property
    def keeps_state(self) -> bool:
        """Whether an answer depends on earlier exemplars, even if none learns."""
        return False

    @property
    def rehearses(self) -> bool:
        """Whether it can stand behind a memory."""
        return False

    @abc.abstractmethod
    def check(self, rest: Rest) -> None:
        """Refuse a design that it cannot stand in front of."""

    @abc.abstractmethod
    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        """Add its logic to the working block, round one call of `rest.circuit`."""

    @abc.abstractmethod
    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        """Its golden model, round `model`, which is that of `rest`."""

    @abc.abstractmethod
    def longest_exemplar(self, rest: Rest) -> int:
        """An upper bound on the cycles that it and `rest` take over one exemplar."""

    @abc.abstractmethod
    def describe(self, rest: Rest) -> str: ...

    def inlet(self, rest: Rest) -> CoreSpec:
        return rest.inlet

    def outlet(self, rest: Rest) -> CoreSpec:
        return rest.outlet

    def capacity(self, rest: Rest) -> int:
        """A number of exemplars that it and `rest` never hold, even when no result is taken."""
        return rest.capacity

    def arrays(self, rest: Rest) -> list[RegisterArray]:
        """What it shows the host. A design with any has a gate, which lets the host in between exemplars."""
        return []

    def access(self, rest: Rest, clock: Clock, port: RegisterPort) -> ArrayAccess | None:
        """For `circuit`: its end of the port, unless the design is frozen and so has no registers."""
        inner = rest.registers
        return ArrayAccess(clock, inner.with_arrays(self.arrays(rest)), inner, port) if inner else None

    def initial_codes(self, rest: Rest) -> dict[str, Codes]:
        """For `circuit`: the codes after reset of each of its arrays that belongs to the model."""
        given = rest.layer.weights.arrays if rest.layer.weights else {}
        return {
            array.name: array.form.quantise(given.get(array.name, array.after_reset())).codes
            for array in self.arrays(rest)
            if array.role is Role.MODEL
        }

    def with_options(self, options: Mapping[str, Any]) -> "Stage":
        """A copy with the given values for any of the core options that it takes."""
        return self

    def frozen(self) -> "Stage":
        """What stands in its place before a frozen layer."""
        return self

    def open_pipeline(self, rest: Rest) -> Timing | None:
        """As `Design.open_pipeline`. Any stage hides the layer's pipeline from the ports."""
        return None

    def built_in_weights(self) -> list[Weights]:
        """Its own weights, if they are constants that no register shows."""
        return []

    def hidden_units(self, rest: Rest) -> Weights | None:
        """Units that act on its inputs and are not the design's outputs, as one bank."""
        return None

    def layer_inputs(self, rest: Rest, x: Reals) -> Reals | None:
        """As `Design.layer_inputs`."""
        return None


@dataclass(frozen=True)
class UnitlessStage(Stage):
    """A stage that has no threshold units, and so does not make a design a network."""

    has_units: ClassVar[bool] = False

    def hidden_units(self, rest: Rest) -> Weights | None:
        return rest.hidden_units

    def layer_inputs(self, rest: Rest, x: Reals) -> Reals | None:
        return rest.layer_inputs(x)


class NoStage(Stage):
    """The front of a design with no stages, which answers for the layer. Its `rest` is the design itself."""

    def check(self, rest: Rest) -> None:
        pass

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        return rest.layer.circuit(clock, frames, port)

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return model

    def longest_exemplar(self, rest: Rest) -> int:
        frames, timing = exemplar_layout(rest.spec).frames, rest.layer.timing
        return timing.latency(frames) + timing.late_update_penalty(frames) + HANDOVER_CYCLES

    def describe(self, rest: Rest) -> str:
        return rest.spec.describe()

    def inlet(self, rest: Rest) -> CoreSpec:
        return rest.spec

    def outlet(self, rest: Rest) -> CoreSpec:
        return rest.spec

    def capacity(self, rest: Rest) -> int:
        return IN_PIPELINE + 2 * rest.layer.timing.buffered_frames // exemplar_layout(rest.spec).fewest_frames

    def open_pipeline(self, rest: Rest) -> Timing | None:
        return rest.layer.timing if isinstance(rest.layer.timing, Timing) else None

    def layer_inputs(self, rest: Rest, x: Reals) -> Reals:
        return x


def sole_layer(rest: Rest) -> CoreSpec:
    """The spec of `rest`, which must have no stages."""
    if rest.stages:
        raise InputError("this stage must stand straight before the layer; put the others in front of it")
    return rest.spec


def describe_inputs(spec: CoreSpec) -> str:
    return f"{spec.inputs:,} x {spec.input_format} inputs"
