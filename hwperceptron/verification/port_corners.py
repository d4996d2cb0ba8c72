"""Directed scenarios that any design can be given: addresses, interruptions, bad packets and stalls."""

from collections.abc import Callable

import numpy as np

from hwperceptron.spec.registers import CLEAR, COUNTERS, FLUSH, FREEZE, HOLD, USE_MARGIN, WORD_BITS, Fault
from hwperceptron.verification.script import Script, possible_faults
from hwperceptron.verification.stimulus import Pauses, Reset, Wait

_SAMPLE = 64  # weights that one scenario reads or writes, where a core has more
_MOMENTS, _FEW_MOMENTS = 24, 6  # at which a reset or a write strikes a stream
ACCESS_CYCLES = 10  # more than lie between one register read and the next
_MOST_WAITING = 500  # exemplars sent to a slow sink
_SLOW = 1 << 12  # cycles that a design may take over one exemplar, beyond which it is struck less often


def registers(script: Script) -> Pauses:
    """Read every register, and write every bit and byte lane of each."""
    names = list(script.map.registers)
    script.read(*names)
    for register in script.map.registers.values():
        bits = [1 << bit for bit in range(WORD_BITS)] if register.writable else [1]
        for value in [*bits, register.limit & (1 << WORD_BITS) - 1, register.limit - 1, 0]:
            script.write(register.name, value)
            script.read(register.name, "ERRORS")
            script.write("ERRORS", Fault.ACCESS)
        script.access(register.address, True, 1, [14, 13, 11, 7, 0])
        script.read(register.name, "STATUS", "ERRORS")
    script.access(np.arange(len(names), 64) * 4)
    script.read(*names)
    return Pauses(host=0.3)


def addresses(script: Script) -> Pauses:
    """Write weights and biases and read them back; then flip each bit of a good address and of good data."""
    spec, form, pick = script.spec, script.spec.weight_format, script.random.integers
    index, unit, bank = (
        np.append(pick(n, size=_SAMPLE), [0, n - 1]) for n in (spec.inputs, spec.units, spec.banks)
    )
    good = np.unique([script.map.weight_address(index, unit, bank), script.map.bias_address(unit, bank)])
    script.access(good, True, pick(form.min_code, form.max_code + 1, len(good)))
    script.access(good)
    for address in (script.map["MARGIN"].address, *good[[0, -1]], script.map.weight_address(0)):
        near = address ^ 1 << np.arange(script.map.address_bits)
        script.access(near[:, None], [True, False], 1)
        script.access(address, True, 0, [14, 13, 11, 7, 0])
    for base in (0, -1):
        script.access(good[-1], [True, False], base ^ 1 << np.arange(WORD_BITS)[:, None])
    script.access(good)
    script.drain()
    random_exemplars(script, 8)
    script.drain()
    script.clear()
    script.read("STATUS", "CONTROL")
    script.access(good)
    return Pauses(host=0.5, seed=1)


def random_exemplars(
    script: Script, rows: int, learn: float = 1.0, faults: list[tuple[int, Fault]] | None = None
) -> None:
    """Exemplars with random labels, so that many update."""
    spec, random = script.inlet, script.random
    labels, banks = random.integers(spec.classes, size=rows), random.integers(spec.banks, size=rows)
    script.send(script.inputs(rows), labels, random.random(rows) < learn, banks, faults or ())


def moments(script: Script) -> list[int]:
    """Cycles spread over the life of an exemplar that updates."""
    design, frames = script.design, script.layout.frames_for(11)
    span = design.layer.timing.latency(frames) + design.layer.timing.late_update_penalty(frames)
    if design.stages:  # they seldom take as long as they may
        few = design.longest_exemplar > _SLOW
        moments = np.geomspace(1, design.longest_exemplar, _FEW_MOMENTS if few else _MOMENTS)
    else:
        moments = np.linspace(1, span, _FEW_MOMENTS if script.slow_to_clear else _MOMENTS)
    return sorted({int(moment) for moment in moments})


def _strike(script: Script, act: Callable[[int], None]) -> None:
    """Have `act` happen at each of those moments of a stream."""
    for number, moment in enumerate(moments(script)):
        random_exemplars(script, 4)
        script.steps.append(Wait(moment))
        act(number)
        random_exemplars(script, 2)
        script.drain()


def interruptions(script: Script) -> None:
    """The host changes weights and settings while exemplars are in flight."""
    spec, window = script.spec, script.map
    controls = [FREEZE.mask, USE_MARGIN.mask, CLEAR.mask, 0]

    def act(number: int) -> None:
        address = window.weight_address(spec.inputs - 1) if number % 2 else window.bias_address()
        if number % 3 == 2:
            script.write("CONTROL", controls[number // 3 % 4])
        script.access(address, [number % 3 == 0, False], script.codes(spec.weight_format, (1,)))
        script.read("STATUS", *COUNTERS)

    _strike(script, act)


def holds(script: Script) -> None:
    """The host holds a stream at each moment, writes a weight, and lets it go on."""

    def act(number: int) -> None:
        script.write("CONTROL", HOLD.mask)
        script.access(script.map.bias_address(), [True, False], script.codes(script.spec.weight_format, (1,)))
        script.read("STATUS", "EXEMPLARS")
        script.write("CONTROL", 0)

    _strike(script, act)


def overlaps(script: Script) -> Pauses:
    """Reads and writes that wait together, whose values show which of them went first."""
    window, random, form = script.map, script.random, script.spec.weight_format
    places = [window.bias_address(), window.weight_address(0), window["MARGIN"].address, window["ID"].address]
    for rows in (0, 8):
        if rows:
            random_exemplars(script, rows)
        for writes in (np.arange(_SAMPLE) % 2, random.integers(2, size=_SAMPLE)):
            script.access(random.choice(places, _SAMPLE), writes, script.codes(form, (_SAMPLE,)))
        script.drain()
    for _ in range(_MOMENTS):  # a write goes first
        script.steps.append(Reset())
        script.access(window["ERRORS"].address, [True, False])
        script.drain()
    return Pauses(host=0.4, overlap=0.9)


def flags(script: Script) -> None:
    """A bad packet raises its flag in each cycle of a read of STATUS."""
    fault = possible_faults(script.inlet)[0]
    random_exemplars(script, 1, faults=[(0, fault)])
    bad_packet = script.steps.pop()  # the same each time, so that only the delay moves its fault
    for delay in range(1, ACCESS_CYCLES + 1):
        script.read(*["STATUS"] * 8)
        script.steps += [Wait(delay), bad_packet]
        script.drain()
        script.access(script.map["ERRORS"].address, [False, True], fault)
        script.drain()


def flushes(script: Script) -> Pauses:
    """A sender stops in mid-packet, with the core anywhere from empty to full, and the host flushes."""
    full = [] if script.design.longest_exemplar > _SLOW else [min(_MOST_WAITING, script.design.capacity)] * 2
    for rows in (0, 1, 2, 4, *full):
        if rows:
            random_exemplars(script, rows)
        script.abandon()
        random_exemplars(script, 2)
        script.drain()
        script.access(script.map["ERRORS"].address, [False, True], Fault.SHORT | Fault.LONG)
        script.write("CONTROL", FLUSH.mask)  # with nothing begun, it does nothing
        script.drain()
    return Pauses(gaps=0.2, stalls=0.9)


def resets(script: Script) -> Pauses:
    """Reset strikes a stream at each moment, and every other time an access too."""

    def act(number: int) -> None:
        if number % 2:
            script.access(script.map.bias_address(), [True, False], 1)
            script.steps.append(Wait(1 + number // 2))
        script.steps.append(Reset(1 if number % 4 else 3))
        if number % 3 == 0:
            script.read(*script.map.registers)

    script.set_margin(script.widest_margin)
    script.write("ID", 0)
    _strike(script, act)
    return Pauses(stalls=0.3)


def bad_packets(script: Script) -> None:
    """Each kind alone, so that its own flag is seen, and then all kinds back to back."""
    kinds = possible_faults(script.inlet)
    for fault in kinds * 3:
        random_exemplars(script, 3, faults=[(1, fault)])
        script.drain()
        script.access(script.map["ERRORS"].address, [0, 1, 0, 1, 0], [0, ~fault & 127, 0, fault, 0])
        script.drain()
    random_exemplars(script, 4 * len(kinds) + 2, faults=list(enumerate(kinds * 4, 1)))


def slow_bad_packets(script: Script) -> Pauses:
    """The core refuses a packet long before its last beat tells whether it ends the buffer."""
    for fault in possible_faults(script.inlet) * 4:
        random_exemplars(script, 2, faults=[(1, fault)])
    return Pauses(gaps=0.95)


def back_pressure(script: Script) -> Pauses:
    """A sink so slow that every buffer fills."""
    frames = script.layout.frames_for(3)
    for learn in (0.0, 0.2, 1.0):
        random_exemplars(script, min(_MOST_WAITING, script.design.capacity), learn)
    return Pauses(stalls=1 - 1 / min(500, 3 * frames + script.design.stage_cycles + 8))


def careless_driver(script: Script) -> Pauses:
    """The core is full, and its bus's master often sends or receives without first reading the flags."""
    return back_pressure(script)._replace(stalls=0.995, host=0.5)
