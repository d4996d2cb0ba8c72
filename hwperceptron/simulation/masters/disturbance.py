"""What makes a master hesitate, and try what a careless driver would."""

from typing import NamedTuple, Self

import pyrtl

from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import Wire, const, resize, shifted
from hwperceptron.simulation.bench import PAUSED, Channel
from hwperceptron.spec.registers import WORD_BITS


class Disturbance(NamedTuple):
    paused: Wire  # the bench's pauses in this cycle, a bit for each `Channel`
    noise: Wire  # a word that changes in every cycle

    @classmethod
    def none(cls) -> Self:
        return cls(const(0, len(Channel)), const(0, WORD_BITS))

    @classmethod
    def of_bench(cls, clock: Clock) -> Self:
        """The noise is a xorshift generator's."""
        state = pyrtl.Register(WORD_BITS, "master_noise")
        noise = state ^ shifted(state, 13)[:WORD_BITS]
        noise = noise ^ resize(noise[17:], WORD_BITS, signed=False)
        clock.load(state, noise ^ shifted(noise, 5)[:WORD_BITS], reset=1)
        return cls(pyrtl.Input(len(Channel), PAUSED), state)
