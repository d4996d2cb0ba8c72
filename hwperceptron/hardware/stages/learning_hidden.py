"""A hidden layer that learns: its units take steps in the direction that the layer behind supplies."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core.comparator import fire_bits
from hwperceptron.hardware.core.host_access import HostAccess
from hwperceptron.hardware.core.passes import steps_of_pass
from hwperceptron.hardware.core.rule import Steps
from hwperceptron.hardware.core.summed_input import summed_input
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.weight_memory import weight_memory, weight_table
from hwperceptron.hardware.core.weight_store import has_spare_row
from hwperceptron.hardware.interfaces import Backward, Frames
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import drive_all
from hwperceptron.hardware.lib.state_machine import StateMachine
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    assemble,
    choose,
    const,
    drive,
    equals,
    extract,
    incremented,
    join,
    resize,
)
from hwperceptron.hardware.stages.array_access import ArrayAccess
from hwperceptron.hardware.stages.exemplars import WholeExemplar, shifted_out, with_fire_bits
from hwperceptron.hardware.stages.hidden_buffer import Orders, hidden_buffer
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes
from hwperceptron.spec.hidden import BIASES, DEAD_ZONE, WEIGHTS, WINDOW
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import register_map
from hwperceptron.values import Weights

State = enum.Enum("State", "SUM SEND WAIT GATHER UPDATE")  # of the oldest exemplar
_UNDECIDED_BITS = 5  # for more exemplars than a gate lets in


class HiddenSpecs(NamedTuple):
    inlet: CoreSpec  # of the frames that come in
    sent: CoreSpec  # the same with any fire bits that are fed back
    datapath: CoreSpec  # the units of one pass, with a bank for each pass
    following: CoreSpec  # of the layer behind, which has an input for each hidden unit


def learning_hidden(
    clock: Clock,
    specs: HiddenSpecs,
    initial: Weights | None,
    settings: Mapping[str, Codes],
    frames: Frames,
    access: ArrayAccess | None,
    backward: Backward,
) -> Frames:
    """Frames of the inlet in, and the units' fire bits out.

    Summing takes a cycle for each frame in each pass. The exemplar then goes to the layer behind, and if it
    may learn, waits for the verdict while the next one is summed. If it does learn, those sums are dropped:
    its errors are gathered, its passes are run again to update, and the next one starts afresh.
    `initial` has the datapath's weights after reset. With no `access` the layer is frozen.
    """
    spec, units, timing = specs.datapath, specs.following.inputs, Timing(specs.datapath)
    state, fire, summed, bad = StateMachine(clock, State), Wire(units), Wire(1), Wire(1)
    if specs.sent != specs.inlet:
        earlier = clock.when(summed & ~bad).register("fire", fire, reset=0)
        frames = _fed_back(clock, specs, frames, earlier, summed)
    layout, orders = exemplar_layout(specs.sent), Orders(Wire(1), state[State.GATHER], Wire(1), Wire(1))
    fetched = hidden_buffer(clock, timing, frames, extract(frames.data, layout.body), orders)
    flight, at, of_waiting = fetched.frames, timing.operands, fetched.of_waiting
    label = of_waiting("label", frames.head, extract(frames.data, layout.label))
    learn = of_waiting("learn", frames.head, extract(frames.data, layout.learn))
    drive(bad, of_waiting("bad", frames.last, frames.bad))
    faults = of_waiting("faults", frames.last, frames.faults)
    rehearsal = None if frames.rehearsal is None else of_waiting("rehearsal", frames.last, frames.rehearsal)

    steps, bias_row = Steps.wires(spec.units), has_spare_row(spec)
    if access:
        host = _weight_access(spec, access)
        stores = weight_memory(clock, timing, flight, steps, host, None, initial, bias_row)
        window, dead_zone = (access.setting(name, int(settings[name])) for name in (WINDOW, DEAD_ZONE))
        done = stores.host_done | access.strobe & (access.chosen(WINDOW) | access.chosen(DEAD_ZONE))
        values = dict.fromkeys((WEIGHTS, BIASES), stores.host_value)
        access.answer({WINDOW: window, DEAD_ZONE: dead_zone} | values, done)
    else:
        stores = weight_table(clock, timing, flight, initial or Weights.zeros(spec), bias_row)
        window = dead_zone = const(0)
    unwritten = any_of([stores.clearing, stores.storing, *flight.updating[: timing.ram_stages]])
    drive(orders.stale, clock.register("stale", unwritten, reset=1))
    z = summed_input(
        clock, spec, stores.x, stores.weights, stores.bias, flight.summing[at:], flight.head[at:]
    )

    # These pulses come from registers, because they enable a flip-flop for every unit.
    before = timing.sums - 1
    ending = flight.summing[before] & flight.last[before]
    on_pass_end = clock.when(clock.register("pass_summed", ending, reset=0))
    drive(summed, clock.register("summed", ending & equals(fetched.number[before], spec.banks - 1), reset=0))
    drive(fire, _with_earlier(on_pass_end, "fire_so_far", fire_bits(z), spec.banks)[:units])
    in_window = join([_within(value, window) for value in z])
    near = _with_earlier(on_pass_end, "near_so_far", in_window, spec.banks)
    near = clock.when(summed).register("near", near[:units])

    on_errors, rows = clock.when(backward.valid), specs.following.rows
    blamed = _collected(on_errors, "blamed", join([~_within(e, dead_zone) for e in backward.errors]), rows)
    up = _collected(on_errors, "should_fire", join([~error[-1] for error in backward.errors]), rows)
    drive(orders.update, backward.valid & on_errors.modulo_counter("error_row", rows)[1])
    on_pass = clock.when(flight.updating[at - 1] & flight.head[at - 1])
    held = steps_of_pass(on_pass, near & blamed[:units], up[:units], fetched.number[at - 1], spec.units)
    drive_all(steps.taken + steps.up, held.taken + held.up)

    exemplar = WholeExemplar(state[State.SEND], fire, label, learn, bad, faults, rehearsal)
    busy = any_of([frames.busy, fetched.occupied, stores.clearing, stores.storing])
    onward = shifted_out(clock, specs.following, exemplar, summed, busy)
    sent, waits = onward.moves & onward.last, learn if access else const(0)
    undecided = pyrtl.Register(_UNDECIDED_BITS, "undecided")
    clock.load(undecided, (incremented(undecided, sent) - backward.decided)[:-1], reset=0)
    ends = [(State.SEND, sent & ~waits), (State.WAIT, equals(undecided, 0)), (State.UPDATE, fetched.finished)]
    drive(orders.release, any_of(state[start] & condition for start, condition in ends))
    state.transitions(
        [
            *((start, condition, State.SUM) for start, condition in ends),
            (State.SUM, summed, State.SEND),
            (State.SEND, sent, State.WAIT),
            (State.WAIT, backward.learns, State.GATHER),
            (State.GATHER, orders.update, State.UPDATE),
        ]
    )
    return onward


def _fed_back(clock: Clock, specs: HiddenSpecs, frames: Frames, fire: Wire, summed: Wire) -> Frames:
    """Each exemplar with the fire bits of the one before as its last inputs, once that has been `summed`."""
    with pyrtl.name_scope("feedback"):
        unsummed = pyrtl.Register(1, "unsummed")
        onward, sent = with_fire_bits(clock, specs.inlet, specs.sent, frames, fire, unsummed)
        clock.load(unsummed, sent | unsummed & ~summed, reset=0)
    return onward


def _within(value: Wire, bound: Wire) -> Wire:
    """Whether the magnitude of a signed value is no more than an unsigned bound.

    The complement of a negative value is one less than its magnitude, and the sign below it makes that up.
    """
    bits, sign = 1 + max(len(value), len(bound)), value[-1]
    doubled = join([sign, value ^ resize(sign, len(value))])
    return ~(resize(join([const(0), bound]), bits, signed=False) < resize(doubled, bits, signed=False))


def _collected(clock: Clock, name: str, flags: Wire, times: int) -> Wire:
    """The flags of the last so many cycles that `clock` enabled, the earliest lowest."""
    register = pyrtl.Register(times * len(flags), name)
    clock.load(register, join([register[len(flags) :], flags]) if times > 1 else flags)
    return register


def _with_earlier(clock: Clock, name: str, flags: Wire, times: int) -> Wire:
    """As `_collected`, but the latest flags are those of this cycle."""
    return join([_collected(clock, name, flags, times - 1), flags]) if times > 1 else flags


def _weight_access(spec: CoreSpec, access: ArrayAccess) -> HostAccess:
    """An access to the arrays of weights and biases, as the weight memory takes it. It never has to wait."""
    address_map, low = register_map(spec), const(0)
    weight, bias = access.chosen(WEIGHTS), access.chosen(BIASES)
    of_weight = (*access.index(WEIGHTS, 0), *access.index(WEIGHTS, 1))
    of_bias = (*access.index(BIASES, 0), *(const(0, len(wire)) for wire in of_weight[2:]))
    fields = address_map.bank, address_map.unit, address_map.row, address_map.lane
    triples = zip(fields, of_weight, of_bias, strict=True)
    parts = [(field, choose(weight, *pair)) for field, *pair in triples if field.bits]
    address = assemble(address_map.address_bits, [*parts, (address_map.region, low)])
    return HostAccess(
        access.clock,
        address,
        access.data,
        access.write,
        weight,
        bias,
        register=low,
        number=low,
        refused=low,
        strobe=access.strobe,
        grant=access.strobe,
        barrier=low,
    )
