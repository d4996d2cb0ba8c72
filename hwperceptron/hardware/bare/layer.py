"""The bare layer, which works on one packet at a time and leaves it in the register that gathered it."""

import enum
from typing import NamedTuple

from hwperceptron.hardware.bare import datapath
from hwperceptron.hardware.bare.datapath import Place, Term
from hwperceptron.hardware.bare.timing import BareTiming
from hwperceptron.hardware.core import comparator
from hwperceptron.hardware.core.rule import RuleCircuit, Steps, Summed
from hwperceptron.hardware.interfaces import Frames, Outputs, ResultStream, Trace
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_unless
from hwperceptron.hardware.lib.marks import component, label, symbol
from hwperceptron.hardware.lib.state_machine import StateMachine
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    at_least,
    choose,
    const,
    drive,
    equals,
    extract,
    named,
    pick,
    resize,
)
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout, weight_layout
from hwperceptron.values import Weights


class State(enum.Enum):
    START = "one turn puts in the weights after reset"
    IDLE = "it waits for a whole packet"
    SUM = "a turn for each plane"
    DECIDE = "the rule's verdict is taken"
    UPDATE = "one turn, or one cycle if no weight changes; then the packet is let go"
    ANSWER = "it waits for the result to be taken"


class _Packet(NamedTuple):
    """What the packet asks for. A bad one asks for nothing, so its sums are zero."""

    bad: Wire
    exemplar: Wire
    learn: Wire
    label: Wire  # of an exemplar, or the unit to write
    read: Wire  # any weight packet; one that writes also reads
    write: Wire
    slot: Wire
    value: Wire


class _Unclocked(Clock):
    """For logic that would be a pipeline, but whose inputs stand still: its registers are wires."""

    def register(self, name: str, value: Wire, reset: int | None = None) -> Wire:
        return label(name, value)


@component("bare_layer", "One packet at a time: its sums, the rule's verdict, any update, and its result.")
def bare_layer(
    clock: Clock, timing: BareTiming, rule: RuleCircuit, ranked: bool, initial: Weights, frames: Frames
) -> Outputs:
    """`timing` has the cycles. The weights are `initial` after reset, and for ever if the layer is frozen.

    A weight packet is summed as an exemplar whose only input is 1 in its slot, and that takes one turn.
    """
    spec = timing.spec
    state, packet, updated = StateMachine(clock, State), _packet(spec, frames), Wire(1)
    summing, starting = state[State.SUM], const(0) if spec.frozen else state[State.START]
    updating = label("ring_updating", state[State.UPDATE] & updated)
    turning = clock.when(label("turning", starting | summing | updating))
    at = datapath.place(turning, spec)
    inputs = [extract(frames.data, exemplar_layout(spec).x.item(index)) for index in range(spec.inputs)]
    x = label("slot_x", pick(at.slot, [inputs[-1], *inputs]))  # the bias has no use for it

    weight = Wire(spec.weight_format.bits)
    summed, term = _terms(clock, timing, summing, packet, at, x)
    # With one unit there is nothing to turn, and adding zero holds the sum.
    z = datapath.sum_ring(clock.when(summing if spec.units > 1 else None), spec, weight, term)

    with component("rule", "The winner, and which units take a step."):
        winner, steps = _decide(_Unclocked(clock.aresetn), spec, rule, ranked, z, packet)
        learns = label("must_learn", any_of(steps.taken))
    deciding = clock.when(state[State.DECIDE])
    constant = label("initial_weight", datapath.constant_weight(spec, initial, at))
    if spec.frozen:
        drive(updated, const(0))
        drive(weight, constant)
    else:
        drive(updated, deciding.register("out_updated", learns | packet.write, reset=0))
        taken, up = (
            pick(at.unit, clock.row(name, flags))
            for name, flags in zip(("moves", "rises"), steps, strict=True)
        )
        change = label("change", zero_unless(updating & taken, datapath.step(spec, x, at)))
        chosen = (at.slot == packet.slot) & (at.unit == packet.label)
        writing = label("writing", updating & packet.write & chosen)
        other = label("new_weight", zero_unless(starting, constant) | zero_unless(writing, packet.value))
        kept = label("weight_kept", ~starting & ~writing)
        drive(weight, datapath.weight_ring(turning, spec, change, up, kept, other))

    winner = deciding.register("out_winner", winner) if spec.units > 1 else const(0)
    bad = deciding.register("out_bad", packet.bad, reset=0)
    results = ResultStream(state[State.ANSWER], Wire(1), z, winner, updated, bad)
    done = label("packet_done", state[State.UPDATE] & (~updated | at.last))
    drive(frames.ready, ~frames.valid | done)
    state.transitions(
        [
            (State.START, const(1) if spec.frozen else at.last, State.IDLE),
            (State.IDLE, frames.valid, State.SUM),
            (State.SUM, summed, State.DECIDE),
            (State.DECIDE, const(1), State.UPDATE),
            (State.UPDATE, done, State.ANSWER),
            (State.ANSWER, results.ready, State.IDLE),
        ]
    )
    marked = frames.weight_packet if frames.weight_packet is not None else const(0)
    commit = named("commit", state[State.DECIDE] & ~marked)
    named("update", commit & learns)
    busy = frames.busy | ~state[State.IDLE]
    return Outputs(results, Trace(commit, state[State.DECIDE] & marked, busy, const(0), const(0)), const(0))


def _packet(spec: CoreSpec, frames: Frames) -> _Packet:
    layout, no = exemplar_layout(spec), const(0)
    number, flag = extract(frames.data, layout.label), extract(frames.data, layout.learn)
    low_bits = label("label_bits", resize(number, index_bits(spec.classes)))
    if (marked := frames.weight_packet) is None:
        return _Packet(frames.bad, ~frames.bad, no, low_bits, no, no, no, no)
    fields = weight_layout(spec)
    slot = extract(frames.data, fields.slot)
    missing = label("no_such_weight", at_least(slot, spec.inputs + 1) | flag & at_least(number, spec.units))
    bad = label("refused", frames.bad | marked & missing)
    exemplar, read = label("good_exemplar", ~bad & ~marked), label("good_weight_packet", ~bad & marked)
    learn, write = label("may_learn", exemplar & flag), label("write", read & flag)
    slot = label("asked_slot", slot[: index_bits(spec.inputs + 1)])
    return _Packet(bad, exemplar, learn, low_bits, read, write, slot, extract(frames.data, fields.value))


def _terms(
    clock: Clock, timing: BareTiming, summing: Wire, packet: _Packet, at: Place, x: Wire
) -> tuple[Wire, Term]:
    """A flag for the last cycle of the sums, and what to do to the sum in this cycle."""
    form, plane, last_plane = timing.spec.input_format, const(0), const(1)
    if timing.planes > 1:
        plane, last_plane = clock.when(summing & at.last & packet.exemplar).modulo_counter(
            "plane", timing.planes
        )
    digit, negative = datapath.input_bit(form, timing, x, plane)
    of_bias = equals(plane, timing.planes - 1 - form.fraction)
    begins = label("plane_begins", summing & at.at_bias)
    wanted = packet.exemplar & choose(at.at_bias, of_bias, digit) | packet.read & (at.slot == packet.slot)
    take = label("taking", summing & wanted)
    keep, double = label("keeping", ~begins), label("doubling", begins & ~equals(plane, 0))
    term = Term(keep, double, take, label("negating", take & packet.exemplar & ~at.at_bias & negative))
    return label("summed", at.last & (last_plane | ~packet.exemplar)), term


def _decide(
    clock: Clock, spec: CoreSpec, rule: RuleCircuit, ranked: bool, z: list[Wire], packet: _Packet
) -> tuple[Wire, Steps]:
    """The winner and the steps. The margin is a constant."""
    levels = [clock] * comparator.latency(spec.units)
    if spec.frozen:
        return comparator.largest(levels, z).unit, Steps([], [])
    ranking, target = None, packet.label
    if ranked and levels:  # an inference's label may be anything, and the ranking needs one that exists
        target = label("ranked_label", zero_unless(packet.learn, target))
        ranking = comparator.rank(levels, z, [target] * (len(levels) + 1))[0]
    margin = symbol("margin", const(spec.margin_code(spec.margin or 0), spec.z_bits))
    taken, up = rule(clock, spec, Summed(z, target, target, margin, const(spec.margin is not None), ranking))
    winner = ranking.winner if ranking else comparator.largest(levels, z).unit
    return winner, Steps([packet.learn & flag for flag in taken], up)
