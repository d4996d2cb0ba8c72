"""`Design`: all that decides a circuit and its golden model."""

import functools
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pyrtl

from hwperceptron.design.buses import BUSES
from hwperceptron.design.fingerprint import fingerprint
from hwperceptron.design.layer import Layer
from hwperceptron.design.memory import Memory
from hwperceptron.design.scaler import Scaler
from hwperceptron.design.stage import HANDOVER_CYCLES, IN_PIPELINE, NoStage, Stage
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenLayer, GoldenModel
from hwperceptron.hardware.buses.attachment import Sizes
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.stages.gate import gate
from hwperceptron.hardware.top import top_level
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.arrays import RegisterArray, Role
from hwperceptron.spec.bare import refusal
from hwperceptron.spec.formats import Reals, index_bits
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.spec.registers import RegisterMap
from hwperceptron.spec.uart import Identity
from hwperceptron.values import Weights

_MOST_INSIDE_BITS = 4  # of the count of exemplars that a gate lets in
_SPARE_WAIT = 200  # cycles


@dataclass(frozen=True)
class Design:
    """A layer, and the stages in front of it, from the ports inwards. A core alone has no stages.

    From outside, every design is alike. It takes the exemplars of `inlet`, sends the results of `outlet`, and
    has its layer's registers and weights at the addresses of `registers`.
    """

    layer: Layer
    stages: tuple[Stage, ...] = ()
    behind: "Design | None" = field(default=None, compare=False, repr=False)  # without the first stage

    def __post_init__(self) -> None:
        if self.stages and self.spec.bare:
            raise refusal("is a single layer; leave out the hidden units")
        # Built from the layer outwards, so that a deep network needs no deep recursion.
        behind = self.behind
        if behind is None:
            for first in range(len(self.stages), 0, -1):
                behind = Design(self.layer, self.stages[first:], behind)
            vars(self)["behind"] = behind
        self._front.check(self._rest)

    @classmethod
    def of(cls, spec: CoreSpec, weights: Weights | None = None, stages: tuple[Stage, ...] = ()) -> Self:
        """The layer of `spec` behind `stages`, with any memory and scaler that it asks for in front."""
        front: list[Stage] = [Memory()] if spec.memory else []
        front += [Scaler()] if spec.raw_format else []  # so that the memory outlasts a change of scaling
        return cls(Layer.of(spec, weights), (*front, *(stage for stage in stages if stage.has_units)))

    @classmethod
    def given(cls, core: Any, weights: Weights | None = None, stages: tuple[Stage, ...] = ()) -> "Design":
        """The design of whatever a caller gives: a spec, a design or a model. `weights` replace its own."""
        design = cls.of(core, None, stages) if isinstance(core, CoreSpec) else getattr(core, "design", core)
        if not isinstance(design, Design):
            raise InputError(
                f"a {type(core).__name__} is not a core; give a CoreSpec, a run's model, "
                "an estimator's model_, or Model.load(path)"
            )
        return design.with_weights(weights.on(design.spec)) if weights else design

    @classmethod
    def built(cls, core: Any, blank: bool) -> "Design":
        """As `given`, or with `blank` the circuit into which a host loads it."""
        design = cls.given(core)
        if blank and (design.spec.frozen or design.spec.bare):
            raise InputError("no driver loads a model into a frozen or a bare core; leave out --blank")
        return design.blank if blank else design

    @cached_property
    def _front(self) -> Stage:
        return self.stages[0] if self.stages else NoStage()

    @property
    def _rest(self) -> "Design":
        return self.behind or self

    @property
    def spec(self) -> CoreSpec:
        return self.layer.spec

    @cached_property
    def inlet(self) -> CoreSpec:
        return self._front.inlet(self._rest)

    @cached_property
    def outlet(self) -> CoreSpec:
        return self._front.outlet(self._rest)

    @cached_property
    def arrays(self) -> list[RegisterArray]:
        """The register arrays of every stage, from the layer outwards."""
        return [array for stage, rest in reversed(self._with_rests()) for array in stage.arrays(rest)]

    @cached_property
    def registers(self) -> RegisterMap | None:
        return self.layer.registers and self.layer.registers.with_arrays(self.arrays)

    @property
    def gated(self) -> bool:
        return bool(self.registers and self.arrays)

    @cached_property
    def weights(self) -> Weights:
        """The weights after reset, with every array that a model holds. One that does not fit is refused."""
        for array in self.arrays:
            if array.role is Role.MODEL:
                array.check(self._weights.arrays[array.name])
        return self._weights

    @cached_property
    def _weights(self) -> Weights:
        given = self.layer.initial_weights
        held = [array for array in self.arrays if array.role is Role.MODEL]
        if given.arrays.keys() == {array.name for array in held}:
            return given
        return given.with_arrays(
            {each.name: given.arrays.get(each.name, each.after_reset()) for each in held}
        ).seal()

    @property
    def is_network(self) -> bool:
        return any(stage.has_units for stage in self.stages)

    @property
    def keeps_state(self) -> bool:
        return any(stage.keeps_state for stage in self.stages)

    @property
    def classifies(self) -> bool:
        return all(stage.classifies for stage in self.stages)

    @cached_property
    def longest_exemplar(self) -> int:
        """An upper bound on the cycles that one exemplar takes."""
        return self._front.longest_exemplar(self._rest)

    @property
    def sizes(self) -> Sizes:
        """What a bus needs to know of it."""
        exemplars, results = exemplar_layout(self.inlet).framing, result_layout(self.outlet).framing
        longest_wait = _SPARE_WAIT + self.layer.timing.startup + 3 * self.longest_exemplar
        return Sizes(exemplars, results, self.registers, longest_wait, self.spec, self.identity)

    @cached_property
    def identity(self) -> Identity | None:
        """What it tells a host on a serial line. Designs with the same `blank` have the same `circuit`."""
        if self.spec.bus != "uart":
            return None
        return Identity(fingerprint(self.blank), fingerprint(self.spec.margin, self.weights))

    @property
    def stage_cycles(self) -> int:
        """What its stages add to `longest_exemplar`."""
        return self.longest_exemplar - Design(self.layer).longest_exemplar

    @cached_property
    def capacity(self) -> int:
        """A number of exemplars that it never holds, even when no result is taken."""
        return self._front.capacity(self._rest) + (IN_PIPELINE if self.gated else 0)

    @property
    def open_pipeline(self) -> Timing | None:
        """The pipeline of a learning layer that faces AXI ports, whose inner wires a test can then follow."""
        return self._front.open_pipeline(self._rest) if self.spec.bus == "axi" else None

    @property
    def hidden_units(self) -> Weights | None:
        """The hidden units that act on the design's own inputs, as one bank."""
        return self._front.hidden_units(self._rest)

    def layer_inputs(self, x: Reals) -> Reals | None:
        """What the layer gets for these rows, if its units are the outputs and each row stands alone."""
        return self._front.layer_inputs(self._rest, x)

    def descriptions(self) -> list[tuple[Stage, str]]:
        return [(stage, stage.describe(rest)) for stage, rest in self._with_rests()]

    def describe_stages(self) -> list[str]:
        """A line for each stage of a network. The spec describes a scaler and a memory."""
        return [text for stage, text in self.descriptions() if stage.has_units]

    @cached_property
    def blank(self) -> Self:
        """The circuit that a host can turn into this one, by loading weights and settings."""
        return type(self)(self.layer.blank, self.stages)

    @property  # a design that kept itself would hold its weights until Python looks for cycles
    def without_scaler(self) -> "Design":
        """The same design, for inputs that the host has scaled."""
        return self._without_scaler if self.spec.raw_format else self

    @cached_property
    def _without_scaler(self) -> "Design":
        return self.of(self.spec.replace(raw_format=None), self.layer.weights, self.stages)

    @cached_property
    def layer_alone(self) -> "Design":
        """Its layer with no stages, on AXI ports, where a test can drive and see every cycle.

        A bare layer keeps its own ports.
        """
        spec = self.spec if self.spec.bus == "axi" or self.spec.bare else self.spec.replace(bus="axi")
        return Design(Layer.of(spec, self.layer.weights))

    def with_weights(self, weights: Weights | None) -> Self:
        return type(self)(Layer.of(self.spec, weights), self.stages)

    def golden(self, bounded: bool = True) -> GoldenModel:
        """A new golden model, as after reset. With `bounded=False`, the layer's weights never saturate."""
        layer = GoldenLayer(self.spec, self.layer.rule.golden, self._weights, bounded)
        layer.arrays |= {
            array.name: array.after_reset() for array in self.arrays if array.role is not Role.MODEL
        }
        model: GoldenModel = layer
        for stage, rest in reversed(self._with_rests()):
            model = stage.golden(rest, model)
        return model

    def circuit(self, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        """Add its stages and its layer to the working block."""
        return self._front.circuit(self._rest, clock, frames, port)

    def _behind_bus(self, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        """Add the whole bus-free design: `circuit`, and any gate."""
        if not self.gated:
            return self.circuit(clock, frames, port)
        layout = exemplar_layout(self.inlet)
        inside = min(_MOST_INSIDE_BITS, index_bits(2 + HANDOVER_CYCLES // layout.frames))
        return gate(clock, layout.frames, inside, frames, port, functools.partial(self.circuit, clock))

    def netlist(self) -> pyrtl.Block:
        """The design inside its bus adapter. Do not modify it: that of a blank design is shared."""
        return _shared_netlist(self) if self.layer.weights is None else self.elaborate()

    def elaborate(self) -> pyrtl.Block:
        """As `netlist`, but always a new one."""
        adapter = BUSES[self.spec.bus].adapter
        return top_level(adapter, self.sizes, self.inlet, self.outlet, self.capacity, self._behind_bus)

    def _with_rests(self) -> list[tuple[Stage, "Design"]]:
        pairs, rest = [], self
        for stage in self.stages:
            rest = rest._rest
            pairs.append((stage, rest))
        return pairs


_shared_netlist = functools.lru_cache(maxsize=16)(Design.elaborate)
