"""The memory: a random sample of the labelled exemplars, from which the core presents some to itself."""

import enum
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.interfaces import Frames
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_if
from hwperceptron.hardware.lib.state_machine import StateMachine
from hwperceptron.hardware.lib.wires import (
    Wire,
    at_least,
    choose,
    const,
    decremented,
    drive,
    equals,
    extract,
    incremented,
    join,
    pick,
    resize,
    shifted,
    times,
)
from hwperceptron.hardware.stages.array_access import ArrayAccess
from hwperceptron.hardware.stages.sample_store import SampleStore
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.memory import GENERATOR, HELD, REHEARSALS, SEEN, TURN, Shares

State = enum.Enum("State", "IDLE COUNT LOOK MASK DRAW SEEK PASS TURN HEADER ROWS")
MOST_DRAWS = 64  # tries for one random number; the generator never repeats a bit for so long
_HOST_CYCLES = 2  # to find a slot, and to read it


class _Draw(NamedTuple):
    number: Wire
    good: Wire  # it is no more than the highest that was asked for


def memory(
    clock: Clock,
    spec: CoreSpec,
    shares: Shares,
    rehearsals: int,
    seed: int,
    frames: Frames,
    access: ArrayAccess,
) -> Frames:
    """Frames of `spec` in and out. One that does not learn passes in the same cycle.

    One that learns first waits 3 cycles, and about 3 more once its share is full, as its slot is chosen. Its
    rehearsals follow it, each after about 3 cycles, or 6 in a balanced memory.
    """
    layout, state = exemplar_layout(spec), StateMachine(clock, State)
    idle = state[State.IDLE]
    labelled = frames.valid & frames.head & extract(frames.data, layout.learn) & ~frames.bad
    share = pyrtl.Register(max(1, index_bits(shares.number)), "share")
    counts = _Counts(clock, shares, share, state[State.COUNT], access)

    # A new exemplar's place in its share is the next free one or a random one, and a rehearsal's is random.
    asked = access.setting(REHEARSALS, rehearsals)
    left = pyrtl.Register(len(asked), "rehearsals_left")
    rehearsing = ~equals(left, 0)
    highest = clock.when(state[State.COUNT] | state[State.LOOK]).register(
        "highest",
        choose(state[State.COUNT], counts.earlier, resize(counts.last_held, len(counts.earlier), False)),
    )
    generator = _generator(clock, state[State.DRAW], seed, access)
    draw = _draw(clock.when(state[State.MASK]), generator, highest)
    chosen = choose(state[State.COUNT], resize(counts.held, len(draw.number), signed=False), draw.number)
    on_choice = clock.when(state[State.COUNT] | state[State.DRAW])
    place = on_choice.register("place", chosen[: max(1, index_bits(shares.slots))])
    keeps = on_choice.register("keeps", ~at_least(chosen, shares.slots))
    slot_bits = max(1, index_bits(shares.number * shares.slots))
    slot = (times(share, shares.slots, slot_bits) + resize(place, slot_bits, signed=False))[:slot_bits]

    ready = Wire(1)
    store = SampleStore(clock, spec, shares.number * shares.slots, access)
    passing = (idle & ~labelled | state[State.PASS]) & ~store.valid
    drive(frames.ready, passing & ready)
    passed = state[State.PASS] & frames.moves & frames.last
    keeping = state[State.PASS] & keeps
    store.connect(state[State.SEEK], slot, keeping, frames, state[State.HEADER], state[State.ROWS], ready)
    clock.when(passed | store.finished).load(left, choose(passed, asked, decremented(left)), reset=0)

    turn = _turn(clock, shares, state[State.TURN], access)
    label = const(0)
    if shares.number > 1:
        label = resize(extract(frames.data, layout.label), len(share), signed=False)
    clock.when(idle & labelled | state[State.TURN]).load(share, choose(idle, label, turn))
    again = State.TURN if shares.number > 1 else State.DRAW
    state.transitions(
        [
            (State.IDLE, labelled, State.COUNT),
            (State.COUNT, counts.full, State.MASK),
            (State.COUNT, const(1), State.SEEK),
            (State.MASK, const(1), State.DRAW),
            (State.DRAW, draw.good, State.SEEK),
            (State.SEEK, rehearsing, State.HEADER),
            (State.SEEK, const(1), State.PASS),
            (State.PASS, passed & equals(asked, 0), State.IDLE),
            (State.PASS, passed, State.TURN),
            (State.TURN, const(1), State.LOOK),
            (State.LOOK, equals(counts.held, 0), State.TURN),
            (State.LOOK, const(1), State.MASK),
            (State.HEADER, store.has_room, State.ROWS),
            (State.ROWS, store.finished & equals(left, 1), State.IDLE),
            (State.ROWS, store.finished, again),
        ]
    )
    own = {GENERATOR: generator, REHEARSALS: asked, TURN: turn, HELD: counts.held, SEEN: counts.seen}
    access.answer(own | store.host_values, access.after(_HOST_CYCLES))

    faults = zero_if(store.valid, frames.faults)
    return Frames(
        store.valid | frames.valid & passing,
        ready,
        choose(store.valid, store.data, frames.data),
        choose(store.valid, store.head, frames.head),
        choose(store.valid, store.last, frames.last),
        frames.bad & ~store.valid,
        faults,
        busy=frames.busy | ~idle | store.valid,
        rehearsal=store.valid,
    )


class _Counts:
    """For each share, the exemplars that it holds and has seen. `counting` counts one more in `share`."""

    def __init__(
        self, clock: Clock, shares: Shares, share: Wire, counting: Wire, access: ArrayAccess
    ) -> None:
        which = choose(access.active, access.index(HELD, 0)[0], share)
        held = [pyrtl.Register(shares.slots.bit_length(), f"held_{n}") for n in range(shares.number)]
        seen = [pyrtl.Register(shares.horizon.bit_length(), f"seen_{n}") for n in range(shares.number)]
        self.held, self.seen = pick(which, held), pick(which, seen)
        self.last_held = decremented(self.held)
        self.full, at_horizon = equals(self.held, shares.slots), equals(self.seen, shares.horizon)
        # The number of exemplars that came before a new one, as far back as the horizon.
        self.earlier = choose(at_horizon, const(shares.horizon - 1, len(self.seen)), self.seen)
        for name, registers, counts, more in (
            (HELD, held, counting & ~self.full, incremented(self.held)),
            (SEEN, seen, counting & ~at_horizon, incremented(self.seen)),
        ):
            value, changing = choose(counting, more, access.data[: len(more)]), counts | access.written(name)
            for number, register in enumerate(registers):
                clock.when(changing).when(equals(which, number)).load(register, value, reset=0)


def _generator(clock: Clock, stepping: Wire, seed: int, access: ArrayAccess) -> Wire:
    """Marsaglia's 32-bit xorshift."""
    state = pyrtl.Register(32, "generator")
    following = state ^ shifted(state, 13)[:32]
    following = following ^ resize(following[17:], 32, signed=False)
    following = following ^ shifted(following, 5)[:32]
    clock.when(stepping | access.written(GENERATOR)).load(
        state, choose(stepping, following, access.data), seed
    )
    return state


def _draw(on_mask: Clock, generator: Wire, highest: Wire) -> _Draw:
    """A try at a uniform number from 0 to `highest`, from as many random bits as that has."""
    mask = on_mask.register("mask", join([~equals(highest[bit:], 0) for bit in range(len(highest))]))
    number = generator[: len(mask)] & mask
    return _Draw(number, ~(highest < number))


def _turn(clock: Clock, shares: Shares, turning: Wire, access: ArrayAccess) -> Wire:
    """The share that is rehearsed next."""
    turn = pyrtl.Register(max(1, index_bits(shares.number)), "turn")
    following = zero_if(equals(turn, shares.number - 1), incremented(turn))
    value = choose(turning, following, access.data[: len(turn)])
    clock.when(turning | access.written(TURN)).load(turn, value, reset=0)
    return turn
