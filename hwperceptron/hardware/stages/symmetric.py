"""A Hopfield memory: units are visited one at a time, and each update is copied to the opposite weights."""

import enum

import pyrtl

from hwperceptron.hardware.core.comparator import fires
from hwperceptron.hardware.interfaces import Circuit, Frames, Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import bits_of, zero_if
from hwperceptron.hardware.lib.state_machine import StateMachine
from hwperceptron.hardware.lib.wires import (
    Wire,
    assemble,
    choose,
    const,
    drive,
    equals,
    incremented,
    join,
    pick,
    resize,
    scope,
    split,
)
from hwperceptron.hardware.stages.visits import Visits
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.registers import WEIGHTS, WORD_BITS, register_map

State = enum.Enum("State", "IDLE ASK WAIT READ WRITE NEXT REPLY")


def symmetric(
    clock: Clock,
    inlet: CoreSpec,
    spec: CoreSpec,
    sweeps: int,
    frames: Frames,
    host: RegisterPort,
    layer: Circuit,
) -> Outputs:
    """Frames of `inlet` in, and each unit's sum at its last visit out.

    A sweep visits each bank of `layer`, and waits for each answer. An exemplar that learns takes one sweep;
    any other takes sweeps until one changes nothing, and at most `sweeps`.
    """
    port = RegisterPort.request(Wire(1), Wire(1), Wire(len(host.address)), Wire(WORD_BITS), const(1))
    visits = Visits(clock, inlet, spec, frames, host, layer, port)
    exemplar, visited, units = visits.exemplar, visits.visited, spec.inputs
    with scope("symmetric", "visit each unit in turn, to teach it or to take its new output"):
        state = StateMachine(clock, State)
        idle, z = state[State.IDLE], visited.z[0]
        unit, last_unit = clock.when(state[State.NEXT]).modulo_counter("unit", units)
        pattern = pyrtl.Register(units, "pattern")
        was = pick(unit, bits_of(pattern))
        drive(visits.visit.valid, state[State.ASK])
        drive(visits.visit.x, pattern)
        drive(visits.visit.label, was)
        drive(visits.visit.learn, exemplar.learn)
        drive(visits.visit.bank, unit)

        flips = visited.valid & ~exemplar.learn & (fires(z) ^ was)
        flipped = pattern ^ join([equals(unit, number) for number in range(units)])
        clock.when(idle & visits.start | flips).load(pattern, choose(idle, exemplar.x, flipped))
        swept = state[State.NEXT] & last_unit
        changed, updated = pyrtl.Register(1, "changed"), pyrtl.Register(1, "updated")
        clock.load(changed, ~idle & ~swept & (changed | flips))
        clock.load(updated, ~idle & (updated | visited.valid & visited.updated))
        sweep = pyrtl.Register(sweeps.bit_length(), "sweep")
        clock.when(idle | swept).load(sweep, choose(idle, const(1, len(sweep)), incremented(sweep)))
        sums = pyrtl.Register(units * len(z), "sums")
        clock.when(visited.valid).load(sums, join([sums[len(z) :], z]))

        done, outputs = visits.reply(state[State.REPLY], split(sums, [len(z)] * units), updated)
        last_weight = _mirror(clock, spec, port, unit, state[State.READ], state[State.WRITE])
        state.transitions(
            [
                (State.IDLE, visits.start, State.ASK),
                (State.ASK, visits.sent, State.WAIT),
                (State.WAIT, visited.valid & visited.bad, State.REPLY),
                (State.WAIT, visited.valid & visited.updated, State.READ),
                (State.WAIT, visited.valid, State.NEXT),
                (State.READ, port.ready, State.WRITE),
                (State.WRITE, port.ready & last_weight, State.NEXT),
                (State.WRITE, port.ready, State.READ),
                (State.NEXT, last_unit & (~changed | equals(sweep, sweeps)), State.REPLY),
                (State.NEXT, const(1), State.ASK),
                (State.REPLY, done, State.IDLE),
            ]
        )
    return outputs


def _mirror(
    clock: Clock, spec: CoreSpec, port: RegisterPort, unit: Wire, reading: Wire, writing: Wire
) -> Wire:
    """Copy `unit`'s row of weights to its column, with zero where they cross. The flag marks the last."""
    address_map = register_map(spec)
    other, last = clock.when(writing & port.ready).modulo_counter("other", spec.inputs)
    weight = clock.when(port.ready).register("mirrored", port.read_data[: spec.weight_format.bits])
    bank, index = choose(writing, other, unit), choose(writing, unit, other)
    region = const(WEIGHTS, address_map.region.bits)
    fields = [(address_map.lane, index), (address_map.bank, bank), (address_map.region, region)]
    drive(port.valid, reading | writing)
    drive(port.write, writing)
    drive(port.address, assemble(address_map.address_bits, fields))
    drive(port.write_data, zero_if(other == unit, resize(weight, WORD_BITS)))
    return last
