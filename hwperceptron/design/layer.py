"""A layer of threshold units: one that learns, one that is frozen, or the bare kind of either."""

import abc
import dataclasses
from dataclasses import dataclass, field
from functools import cached_property

from hwperceptron.design.rules import Rule, find_rule
from hwperceptron.engines.base import Engine
from hwperceptron.errors import InputError
from hwperceptron.hardware.bare.datapath import ring_weights
from hwperceptron.hardware.bare.layer import bare_layer
from hwperceptron.hardware.bare.timing import BareTiming
from hwperceptron.hardware.core.learning import learning_layer
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.weight_rows import stored_weights
from hwperceptron.hardware.frozen import FrozenTiming, frozen_latency, frozen_layer
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import interval
from hwperceptron.spec.registers import RegisterMap, register_map
from hwperceptron.values import Weights


@dataclass(frozen=True)
class Layer(abc.ABC):
    """`weights` are those after reset, or None for zeros. They must suit `spec`, and never change."""

    spec: CoreSpec
    weights: Weights | None = field(hash=False)

    @staticmethod
    def of(spec: CoreSpec, weights: Weights | None = None) -> "Layer":
        find_rule(spec.rule)
        if spec.bare:
            return BareLayer(spec, weights)
        return FrozenLayer(spec, weights) if spec.frozen else LearningLayer(spec, weights)

    @property
    def rule(self) -> Rule:
        return find_rule(self.spec.rule)

    @property
    def initial_weights(self) -> Weights:
        return self.weights or Weights.zeros(self.spec)

    def check_buildable(self) -> None:
        """Refuse a layer whose circuit would be of no use."""
        if self.spec.frozen and self.weights is None:
            raise InputError(
                "a frozen core is built round a model's weights; give a model, such as build/model.json"
            )

    def interval(self, frames: int) -> int:
        """Cycles from one packet to the next, when none updates."""
        return interval(self.spec, frames)

    @property
    @abc.abstractmethod
    def timing(self) -> Timing | FrozenTiming | BareTiming: ...

    @property
    @abc.abstractmethod
    def registers(self) -> RegisterMap | None: ...

    @property
    @abc.abstractmethod
    def blank(self) -> "Layer":
        """The same layer without whatever a host can load, so that such layers share a circuit."""

    @abc.abstractmethod
    def circuit(self, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs: ...

    @abc.abstractmethod
    def stored_weights(self, engine: Engine) -> Weights:
        """What the circuit holds now, as `engine` runs it."""

    def describe_learning(self) -> str:
        if self.spec.frozen:
            return "none: the weights are constants"
        margin = "no margin" if self.spec.margin is None else f"a margin of {self.spec.margin!r}"
        when = "" if self.spec.bare else " after reset"
        return f"the rule {self.rule.name}, at rate {self.spec.rate!r} and with {margin}{when}"


class LearningLayer(Layer):
    @cached_property
    def timing(self) -> Timing:
        return Timing(self.spec, self.rule.ranked)

    @property
    def registers(self) -> RegisterMap:
        return register_map(self.spec)

    @property
    def blank(self) -> Layer:
        return LearningLayer(self.spec if self.spec.margin is None else self.spec.replace(margin=None), None)

    def circuit(self, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        initial = self.weights if self.weights and self.weights.any() else None
        return learning_layer(clock, self.timing, self.rule.circuit, initial, frames, port)

    def stored_weights(self, engine: Engine) -> Weights:
        return stored_weights(self.spec, engine.get, engine.read)


class FrozenLayer(Layer):
    @cached_property
    def timing(self) -> FrozenTiming:
        return FrozenTiming(frozen_latency(self.spec, self.weights))

    @property
    def registers(self) -> None:
        return None

    @property
    def blank(self) -> Layer:
        return self

    def circuit(self, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        port.refuse_all()
        return frozen_layer(clock, self.spec, self.weights, frames)

    def stored_weights(self, engine: Engine) -> Weights:
        """The weights are the circuit's wiring, so there is nothing to read."""
        return self.initial_weights.copy()


class BareLayer(Layer):
    """It has no registers, and its margin is built in. Its weights have addresses only for a `Host`."""

    @cached_property
    def timing(self) -> BareTiming:
        return BareTiming(self.spec)

    def interval(self, frames: int) -> int:
        return self.timing.interval(frames)

    @cached_property
    def registers(self) -> RegisterMap | None:
        return None if self.spec.frozen else dataclasses.replace(register_map(self.spec), registers={})

    @property
    def blank(self) -> Layer:
        return self if self.spec.frozen else BareLayer(self.spec, None)

    def circuit(self, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        port.refuse_all()
        return bare_layer(
            clock, self.timing, self.rule.circuit, self.rule.ranked, self.initial_weights, frames
        )

    def stored_weights(self, engine: Engine) -> Weights:
        if self.spec.frozen:
            return self.initial_weights.copy()
        return ring_weights(self.spec, engine.get, engine.read)
