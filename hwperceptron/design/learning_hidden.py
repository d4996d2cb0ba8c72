"""The stage that `hidden_rule="learn"` asks for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hwperceptron._support.checks import flag
from hwperceptron._support.words import counted
from hwperceptron.design.stage import HANDOVER_CYCLES, Rest, Stage
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.learning_hidden import GoldenLearningHidden
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.interfaces import Backward, Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import drive_all
from hwperceptron.hardware.lib.wires import Wire, const, scope
from hwperceptron.hardware.stages.learning_hidden import HiddenSpecs, learning_hidden
from hwperceptron.spec.arrays import RegisterArray
from hwperceptron.spec.core import CoreSpec, changed
from hwperceptron.spec.formats import Reals
from hwperceptron.spec.hidden import BIASES, WEIGHTS, hidden_arrays
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.values import Exemplars, Weights


@dataclass(frozen=True)
class LearningHidden(Stage):
    """Hidden units that learn, one for each input of the layer behind.

    `spec` has their inputs, formats and rate, and as many units as are summed in one pass. If it is
    `recurrent`, its last inputs are the hidden units' own fire bits from the exemplar before.
    """

    spec: CoreSpec
    recurrent: bool = False
    options: ClassVar[tuple[str, ...]] = ("max_events",)

    def __post_init__(self) -> None:
        flag("recurrent", self.recurrent)
        if not isinstance(self.spec, CoreSpec):
            raise InputError("a hidden layer that learns is described by a CoreSpec; give one")

    @property
    def keeps_state(self) -> bool:
        return self.recurrent

    @property
    def rehearses(self) -> bool:
        return not self.recurrent

    def check(self, rest: Rest) -> None:
        own, last = self.spec, rest.spec
        if rest.inlet != last or not last.input_format.bipolar or last.terms != last.inputs or last.banks > 1:
            raise InputError(
                "hidden units that learn feed one dense, bipolar layer; leave out events and banks"
            )
        if last.units > 1 and last.rule != "winner":
            raise InputError(
                "hidden units learn from the rule winner; leave out --rule, or use --hidden-rule fixed"
            )
        if last.passes > 1 or own.passes > 1:
            raise InputError("the layer behind hidden units that learn has one pass; give it passes=1")
        if own.banks > 1 or own.units > last.inputs:
            raise InputError(
                f"a pass takes up to {last.inputs:,} hidden units, with one bank; use more passes"
            )
        if self.recurrent and (own.max_events or own.inputs <= last.inputs or own.input_format.max < 1):
            raise InputError(
                f"a recurrent layer takes dense inputs, and then its own {last.inputs:,} fire bits, in "
                "a format that holds 1; leave out --events, or use another --input-format"
            )
        self.specs(rest)  # which refuses a datapath that is too large

    def with_options(self, options: Mapping[str, Any]) -> Stage:
        most = options.get("max_events") or self.spec.max_events
        return LearningHidden(changed(self.spec, max_events=most), self.recurrent)

    def inlet(self, rest: Rest) -> CoreSpec:
        inputs = self.spec.inputs - (rest.spec.inputs if self.recurrent else 0)
        lanes = min(inputs, self.spec.lanes)
        return changed(self._sent(rest), inputs=inputs, lanes=lanes, **rest.spec.ports)

    def arrays(self, rest: Rest) -> list[RegisterArray]:
        return hidden_arrays(self.spec, rest.spec.inputs, rest.spec.weight_format)

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        errors = [Wire(rest.spec.weight_format.bits + 1) for _ in range(rest.spec.lanes)]
        backward = Backward(Wire(1), Wire(1), Wire(1), errors)
        specs, codes = self.specs(rest), self.initial_codes(rest)
        with scope("hidden", f"{counted(rest.spec.inputs, 'hidden unit')}, {self.spec.units:,} in each pass"):
            access = self.access(rest, clock, port)
            onward = learning_hidden(clock, specs, self._by_pass(rest), codes, frames, access, backward)
        outputs = rest.circuit(clock, onward, access.onward if access else port)
        given = outputs.backward() if outputs.backward else None
        targets = [*backward[:3], *errors]
        sources = [*given[:3], *given.errors] if given else [const(0, len(target)) for target in targets]
        drive_all(targets, sources)
        return access.traced(outputs) if access else outputs

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        whole = changed(self.spec, units=rest.spec.inputs, lanes=1)
        return GoldenLearningHidden(whole, model.layers[-1], self.recurrent)

    def longest_exemplar(self, rest: Rest) -> int:
        datapath = self.specs(rest).datapath
        one_round = datapath.banks * exemplar_layout(datapath).frames + Timing(datapath).sums
        return Timing(datapath).startup + 2 * (one_round + HANDOVER_CYCLES) + rest.longest_exemplar

    def capacity(self, rest: Rest) -> int:
        return 3 + rest.capacity

    def describe(self, rest: Rest) -> str:
        spec, passes = self.spec, self.specs(rest).datapath.banks
        units = counted(rest.spec.inputs, "recurrent hidden unit" if self.recurrent else "hidden unit")
        learns = "learnt" if rest.registers is None else "learn"
        return (
            f"{units} that {learns}, on {self.inlet(rest).inputs:,} x {spec.input_format} inputs; "
            f"{spec.weight_format} weights, {spec.describe_intake()}, "
            f"{passes:,} {'pass' if passes == 1 else 'passes'} of {counted(spec.units, 'unit')}"
        )

    def hidden_units(self, rest: Rest) -> Weights | None:
        arrays = rest.layer.initial_weights.arrays
        if self.recurrent or WEIGHTS not in arrays:
            return None
        return Weights(arrays[WEIGHTS][None], arrays[BIASES][None])

    def layer_inputs(self, rest: Rest, x: Reals) -> Reals | None:
        if (hidden := self.hidden_units(rest)) is None:
            return None
        exemplars = Exemplars.quantise(self.inlet(rest), x)
        return np.where(exemplars.x @ hidden.w[0].T * exemplars.step + hidden.bias[0] >= 0, 1.0, -1.0)

    def _sent(self, rest: Rest) -> CoreSpec:
        """The spec of its frames, whose labels are those of the last layer."""
        return changed(self.spec, units=rest.spec.units)

    def specs(self, rest: Rest) -> HiddenSpecs:
        datapath = changed(self.spec, banks=math.ceil(rest.spec.inputs / self.spec.units))
        inlet = self.inlet(rest)
        return HiddenSpecs(inlet, self._sent(rest) if self.recurrent else inlet, datapath, rest.spec)

    def _by_pass(self, rest: Rest) -> Weights | None:
        """Its weights after reset as the datapath holds them, unless they are all zero."""
        arrays, weights = rest.layer.initial_weights.arrays, Weights.zeros(self.specs(rest).datapath)
        weights.w.reshape(-1, self.spec.inputs)[: rest.spec.inputs] = arrays.get(WEIGHTS, 0)
        weights.bias.reshape(-1)[: rest.spec.inputs] = arrays.get(BIASES, 0)
        return weights if weights.any() else None
