"""The stage that `memory` asks for."""

from dataclasses import dataclass

from hwperceptron.design.stage import HANDOVER_CYCLES, Rest, UnitlessStage
from hwperceptron.errors import InputError
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.memory import GoldenMemory
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import scope
from hwperceptron.hardware.stages.memory import MOST_DRAWS, memory
from hwperceptron.spec import memory as names
from hwperceptron.spec.arrays import Axis, RegisterArray, Role
from hwperceptron.spec.formats import Format, index_bits
from hwperceptron.spec.memory import MAX_STORED_INPUTS, Shares, describe_memory, first_state


@dataclass(frozen=True)
class Memory(UnitlessStage):
    """Keeps a sample of the labelled exemplars. After each new one, the rest also learns from old ones."""

    def check(self, rest: Rest) -> None:
        if not all(stage.rehearses for stage in rest.stages):
            raise InputError("this kind of network cannot rehearse; leave out --memory")
        if (rest.spec.memory or 0) * rest.inlet.terms > MAX_STORED_INPUTS:
            most = MAX_STORED_INPUTS // rest.inlet.terms
            raise InputError(
                f"a memory holds up to {MAX_STORED_INPUTS:,} inputs; use at most --memory {most}"
            )

    def arrays(self, rest: Rest) -> list[RegisterArray]:
        spec, shares, rehearse = rest.inlet, shares_of(rest), rest.spec.rehearse or 0
        by_share, by_slot = (Axis("share", shares.number),), (Axis("slot", shares.number * shares.slots),)
        by_input = (*by_slot, Axis("event" if spec.max_events else "input", spec.terms, spec.lanes))

        def state(name: str, meaning: str, highest: int, *axes: Axis, **details: int) -> RegisterArray:
            details.setdefault("most", highest)
            return RegisterArray(name, meaning, Role.STATE, _holding(highest), axes, **details)

        def view(name: str, meaning: str, form: Format, axes: tuple[Axis, ...] = by_slot) -> RegisterArray:
            return RegisterArray(name, meaning, Role.VIEW, form, axes)

        word = Format(32, signed=False)
        arrays = [
            RegisterArray(
                names.GENERATOR, "the state of the random draws", Role.MODEL, word, reset=first_state(0)
            ),
            state(
                names.REHEARSALS,
                "after each labelled exemplar; the host may lower it",
                rehearse,
                reset=rehearse,
            ),
            state(names.TURN, "the share that is rehearsed next", shares.number - 1),
            state(
                names.HELD, "exemplars in each share; write 0 to clear it", shares.slots, *by_share, most=0
            ),
            state(names.SEEN, "labelled exemplars seen, up to the horizon", shares.horizon, *by_share),
            view(names.LABELS, "each slot's label", _holding(spec.classes - 1)),
        ]
        if spec.banks > 1:
            arrays.append(view(names.BANKS, "each slot's bank", _holding(spec.banks - 1)))
        if spec.max_events:
            arrays.append(view(names.EVENTS, "each slot's number of events", _holding(spec.terms)))
            arrays.append(view(names.INDICES, "each event's index", _holding(spec.inputs - 1), by_input))
        return [*arrays, view(names.INPUTS, "each slot's inputs", spec.input_format, by_input)]

    def circuit(self, rest: Rest, clock: Clock, frames: Frames, port: RegisterPort) -> Outputs:
        with scope("memory", "keep a random sample of the labelled exemplars, and rehearse it"):
            access, seed = self.access(rest, clock, port), int(self.initial_codes(rest)[names.GENERATOR])
            assert access is not None  # a frozen core has no memory
            onward = memory(clock, rest.inlet, shares_of(rest), rest.spec.rehearse or 0, seed, frames, access)
        return access.traced(rest.circuit(clock, onward, access.onward))

    def golden(self, rest: Rest, model: GoldenModel) -> GoldenModel:
        return GoldenMemory(model, shares_of(rest), rest.inlet.inputs)

    def longest_exemplar(self, rest: Rest) -> int:
        each = rest.longest_exemplar + HANDOVER_CYCLES + 2 * shares_of(rest).number
        return MOST_DRAWS + (1 + (rest.spec.rehearse or 0)) * each

    def describe(self, rest: Rest) -> str:
        spec = rest.spec
        sample = describe_memory(spec.memory or 0, spec.rehearse, spec.balance, spec.horizon)
        return f"a {sample}; a rehearsal gets no result, and the counters leave it out"


def shares_of(design: Rest) -> Shares:
    spec = design.spec
    return Shares.of(spec.memory or 0, design.inlet.classes, spec.balance, spec.horizon)


def _holding(highest: int) -> Format:
    return Format(max(1, index_bits(highest + 1)), 0, signed=False)
