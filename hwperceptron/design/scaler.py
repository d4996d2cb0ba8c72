"""The stage that `raw_format` asks for."""

from dataclasses import dataclass

from hwperceptron.design.stage import HANDOVER_CYCLES, Rest, UnitlessStage
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.scaler import GoldenScaler
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import scope
from hwperceptron.hardware.stages import scaler
from hwperceptron.spec.arrays import RegisterArray
from hwperceptron.spec.core import CoreSpec, changed
from hwperceptron.spec.limits import MAX_DENSE_INPUTS
from hwperceptron.spec.scaling import MAX_RAW_BITS, scaler_arrays


@dataclass(frozen=True)
class Scaler(UnitlessStage):
    """Takes raw codes, and gives the rest its inputs."""

    @property
    def rehearses(self) -> bool:
        return True

    def check(self, rest: Rest) -> None:
        raw, form = rest.spec.raw_format, rest.inlet.input_format
        if raw is None or not max(2, raw.fraction) <= raw.bits <= MAX_RAW_BITS:
            raise InputError(f"raw codes have 2 to {MAX_RAW_BITS} bits, and no more of fraction; try u12/0")
        if form.bits == 1:
            raise InputError(f"a scaler gives inputs of 2 bits or more, not {form}; try --input-format s8/5")
        if rest.inlet.inputs > MAX_DENSE_INPUTS:
            raise InputError(f"a scaler takes up to {MAX_DENSE_INPUTS:,} inputs; leave out --raw-format")

    def inlet(self, rest: Rest) -> CoreSpec:
        derived = {"weight_format": None, "rate": 1.0, "halvings": None, "raw_format": None}
        return changed(rest.inlet, input_format=rest.spec.raw_format, **derived)

    def arrays(self, rest: Rest) -> list[RegisterArray]:
        return scaler_arrays(self.inlet(rest), rest.inlet.input_format)

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        with scope("scaler", "each input is (raw - offset) * gain, rounded and clipped"):
            access = self.access(rest, clock, port)
            scaled = scaler.scaler(
                clock, self.inlet(rest), rest.inlet, self.initial_codes(rest), frames, access
            )
        if access is None:
            return rest.circuit(clock, scaled, port)
        return access.traced(rest.circuit(clock, scaled, access.onward))

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return GoldenScaler(model, rest.inlet.input_format)

    def longest_exemplar(self, rest: Rest) -> int:
        return rest.inlet.rows + 2 * HANDOVER_CYCLES + rest.longest_exemplar

    def capacity(self, rest: Rest) -> int:
        return scaler.MOST_CYCLES + rest.capacity

    def describe(self, rest: Rest) -> str:
        return f"packets hold raw {rest.spec.raw_format} codes, and each input is (raw - offset) * gain"
