"""Which directed scenarios a design gets, and those for its ports. `corners` has those for the arithmetic."""

from collections.abc import Callable, Iterator

import numpy as np

from hwperceptron.design import Design
from hwperceptron.hardware.core import comparator, weight_store
from hwperceptron.hardware.core.sequencer import SLACK
from hwperceptron.spec import registers
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.spec.registers import WORD_BITS, Fault
from hwperceptron.verification import corners
from hwperceptron.verification.script import Script, Writer, has_registers, possible_faults, written
from hwperceptron.verification.stimulus import Pauses, Preset, Reset, Scenario, Wait

_SAMPLE = 64  # weights that one scenario reads or writes, where a core has more
_MOMENTS, _FEW_MOMENTS = 24, 6  # at which a reset or a write strikes a stream
_ACCESS_CYCLES = 10  # more than lie between one register read and the next
_MOST_WAITING = 500  # exemplars sent to a slow sink
_SLOW = 1 << 12  # cycles that a design may take over one exemplar, beyond which it is struck less often
_CORNERS: list[Writer] = [
    corners.thresholds,
    corners.margins,
    corners.leads,
    corners.saturation,
    corners.extreme_sums,
]


def directed(design: Design, seed: int) -> Iterator[Scenario]:
    """For a layer alone: those that choose its sums or count its cycles, and then those for its ports."""
    writers = [*_CORNERS, _counters, _close_reads, _cycle_counts]
    if design.open_pipeline and not design.spec.events:
        writers.append(_flush_when_full)
    writers.append(_status_polls)
    yield from written(design, [seed, 10], _possible(design, writers))
    yield from at_the_ports(design, seed)


def at_the_ports(design: Design, seed: int) -> Iterator[Scenario]:
    """Those that any design can be given."""
    writers: list[Writer] = [_registers, _addresses, _interruptions]
    if design.spec.bus == "uart":  # no two steps overlap, and a board's layer cannot be tested alone
        writers += [*([] if design.stages else _CORNERS), _bad_packets, _resets]
    else:
        writers += [_holds, _overlaps, _flags, _flushes, _bad_packets, _back_pressure, _resets]
        if design.spec.bus != "axi":
            writers.append(_careless_driver)
        if design.spec.batches:
            writers.append(_slow_bad_packets)
    return written(design, [seed, 0], _possible(design, writers))


def _possible(design: Design, writers: list[Writer]) -> list[Writer]:
    """Without those that need a host to reach more than it can in this design."""
    lacking: set[Writer] = set()
    if not has_registers(design):
        lacking |= {corners.margins, corners.saturation, _counters, _close_reads, _status_polls}
        lacking |= {_registers, _holds, _flags, _flushes}
    if not design.registers:  # not even the weights have addresses
        lacking |= {*_CORNERS, _addresses, _interruptions, _overlaps}
    return [write for write in writers if write not in lacking]


def _registers(script: Script) -> Pauses:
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


def _addresses(script: Script) -> Pauses:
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
    _stream(script, 8)
    script.drain()
    script.clear()
    script.read("STATUS", "CONTROL")
    script.access(good)
    return Pauses(host=0.5, seed=1)


def _stream(
    script: Script, rows: int, learn: float = 1.0, faults: list[tuple[int, Fault]] | None = None
) -> None:
    """Exemplars with random labels, so that many update."""
    spec, random = script.inlet, script.random
    labels, banks = random.integers(spec.classes, size=rows), random.integers(spec.banks, size=rows)
    script.send(script.inputs(rows), labels, random.random(rows) < learn, banks, faults or ())


def _moments(script: Script) -> list[int]:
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
    for number, moment in enumerate(_moments(script)):
        _stream(script, 4)
        script.steps.append(Wait(moment))
        act(number)
        _stream(script, 2)
        script.drain()


def _interruptions(script: Script) -> None:
    """The host changes weights and settings while exemplars are in flight."""
    spec, window = script.spec, script.map
    controls = [registers.FREEZE.mask, registers.USE_MARGIN.mask, registers.CLEAR.mask, 0]

    def act(number: int) -> None:
        address = window.weight_address(spec.inputs - 1) if number % 2 else window.bias_address()
        if number % 3 == 2:
            script.write("CONTROL", controls[number // 3 % 4])
        script.access(address, [number % 3 == 0, False], script.codes(spec.weight_format, (1,)))
        script.read("STATUS", *registers.COUNTERS)

    _strike(script, act)


def _close_reads(script: Script) -> None:
    """The host reads a weight in each cycle from before an exemplar's decision until its update has begun."""
    spec, timing = script.spec, script.design.layer.timing
    script.set_margin((1 << spec.z_bits) - 1)
    x = corners.one_input(script, corners.one_step(spec))
    latency = timing.latency(script.layout.frames_for(1)) - result_layout(spec).framing.beats
    for moment in range(max(1, latency - 2 * _ACCESS_CYCLES - comparator.latency(spec.units)), latency):
        script.drain()
        script.access(script.map.bias_address())  # this waits for the last update
        script.drain()
        script.send([x, x], moment % 2, [True, False])
        script.steps.append(Wait(moment))
        script.access([script.map.weight_address(spec.inputs - 1), script.map.bias_address()])


def _status_polls(script: Script) -> None:
    """The host reads STATUS in each cycle round the start of a lone exemplar, and round its update's end."""
    spec, timing = script.spec, script.design.layer.timing
    frames, x = script.layout.frames_for(1), corners.one_input(script, corners.one_step(spec))
    for delay in range(1, _ACCESS_CYCLES // 2):
        script.drain()
        script.read("STATUS")
        script.steps.append(Wait(delay))
        script.send(x)
    script.set_margin((1 << spec.z_bits) - 1)
    end = timing.latency(frames) + timing.late_update_penalty(frames)
    for moment in range(max(1, end - 2 * _ACCESS_CYCLES), end):
        script.drain()
        script.access(script.map.bias_address())  # this waits for the last update
        script.drain()
        script.send(x, moment % 2, True)
        script.steps.append(Wait(moment))
        script.read("STATUS")


def _holds(script: Script) -> None:
    """The host holds a stream at each moment, writes a weight, and lets it go on."""

    def act(number: int) -> None:
        script.write("CONTROL", registers.HOLD.mask)
        script.access(script.map.bias_address(), [True, False], script.codes(script.spec.weight_format, (1,)))
        script.read("STATUS", "EXEMPLARS")
        script.write("CONTROL", 0)

    _strike(script, act)


def _overlaps(script: Script) -> Pauses:
    """Reads and writes that wait together, whose values show which of them went first."""
    window, random, form = script.map, script.random, script.spec.weight_format
    places = [window.bias_address(), window.weight_address(0), window["MARGIN"].address, window["ID"].address]
    for rows in (0, 8):
        if rows:
            _stream(script, rows)
        for writes in (np.arange(_SAMPLE) % 2, random.integers(2, size=_SAMPLE)):
            script.access(random.choice(places, _SAMPLE), writes, script.codes(form, (_SAMPLE,)))
        script.drain()
    for _ in range(_MOMENTS):  # a write goes first
        script.steps.append(Reset())
        script.access(window["ERRORS"].address, [True, False])
        script.drain()
    return Pauses(host=0.4, overlap=0.9)


def _flags(script: Script) -> None:
    """A bad packet raises its flag in each cycle of a register access."""
    fault = possible_faults(script.inlet)[0]
    _stream(script, 1, faults=[(0, fault)])
    bad_packet = script.steps.pop()  # the same each time, so that only the delay moves its fault
    for delay in range(1, _ACCESS_CYCLES + 1):
        script.read(*["ID"] * 8)
        script.steps += [Wait(delay), bad_packet]
        script.drain()
        script.access(script.map["ERRORS"].address, [False, True], fault)
        script.drain()


def _flushes(script: Script) -> Pauses:
    """A sender stops in mid-packet, with the core anywhere from empty to full, and the host flushes."""
    full = [] if script.design.longest_exemplar > _SLOW else [min(_MOST_WAITING, script.design.capacity)] * 2
    for rows in (0, 1, 2, 4, *full):
        if rows:
            _stream(script, rows)
        script.abandon()
        _stream(script, 2)
        script.drain()
        script.access(script.map["ERRORS"].address, [False, True], Fault.SHORT | Fault.LONG)
        script.write("CONTROL", registers.FLUSH.mask)  # with nothing begun, it does nothing
        script.drain()
    return Pauses(gaps=0.2, stalls=0.9)


def _flush_when_full(script: Script) -> None:
    """Half a packet fills the buffer of a core that is held, so the flush must wait for room."""
    timing = script.design.open_pipeline
    assert timing is not None
    rows, rest = divmod(timing.buffered_frames - SLACK - 1, script.layout.frames)
    script.write("CONTROL", registers.HOLD.mask)
    script.drain()
    if rows:
        _stream(script, rows)
    script.abandon(rest + 1)
    _stream(script, 2)  # its first beat waits for the same room
    script.steps.append(Wait(_ACCESS_CYCLES))
    script.write("CONTROL", 0)


def _counters(script: Script) -> None:
    """Every counter carries into its upper bits and wraps; and reset comes while they are counting."""
    spec = script.spec

    def count() -> None:
        corners.place(script, 0, spec.weight_format.max_code, (1 << spec.z_bits) - 1)
        labels = [spec.classes - 1] * 2 + [0]
        script.send([corners.one_input(script, corners.one_step(spec))] * 3, labels, True, spec.banks - 1)

    for value in (0x55555555, 0xAAAAAAAA, 0xFFFF0000, *((1 << bits) - 1 for bits in (12, 16, 24, 31, 32))):
        script.steps.append(Preset(value))
        count()
    for number, moment in enumerate(_moments(script)[::-2]):
        script.drain()
        count()
        script.steps += [Wait(moment + 1 + weight_store.latency(spec)), Reset()]
        if number % 2:  # these must wait for the weights to be cleared
            script.access(script.map.bias_address())
            _stream(script, 1)
        script.read("STATUS", *registers.COUNTERS)


def _resets(script: Script) -> Pauses:
    """Reset strikes a stream at each moment, and every other time an access too."""

    def act(number: int) -> None:
        if number % 2:
            script.access(script.map.bias_address(), [True, False], 1)
            script.steps.append(Wait(1 + number // 2))
        script.steps.append(Reset(1 if number % 4 else 3))
        if number % 3 == 0:
            script.read(*script.map.registers)

    script.set_margin((1 << script.spec.z_bits) - 1)
    script.write("ID", 0)
    _strike(script, act)
    return Pauses(stalls=0.3)


def _bad_packets(script: Script) -> None:
    """Each kind alone, so that its own flag is seen, and then all kinds back to back."""
    kinds = possible_faults(script.inlet)
    for fault in kinds * 3:
        _stream(script, 3, faults=[(1, fault)])
        script.drain()
        script.access(script.map["ERRORS"].address, [0, 1, 0, 1, 0], [0, ~fault & 127, 0, fault, 0])
        script.drain()
    _stream(script, 4 * len(kinds) + 2, faults=list(enumerate(kinds * 4, 1)))


def _slow_bad_packets(script: Script) -> Pauses:
    """The core refuses a packet long before its last beat tells whether it ends the buffer."""
    for fault in possible_faults(script.inlet) * 4:
        _stream(script, 2, faults=[(1, fault)])
    return Pauses(gaps=0.95)


def _back_pressure(script: Script) -> Pauses:
    """A sink so slow that every buffer fills."""
    frames = script.layout.frames_for(3)
    for learn in (0.0, 0.2, 1.0):
        _stream(script, min(_MOST_WAITING, script.design.capacity), learn)
    return Pauses(stalls=1 - 1 / min(500, 3 * frames + script.design.stage_cycles + 8))


def _careless_driver(script: Script) -> Pauses:
    """The core is full, and its bus's master often sends or receives without first reading the flags."""
    return _back_pressure(script)._replace(stalls=0.995, host=0.5)


def _cycle_counts(script: Script) -> None:
    """Latency and interval; and the update penalty, where no narrow stream hides part of it."""
    spec, random, rows = script.spec, script.random, 40
    x = np.zeros((rows, len(script.columns)), np.int64)
    x[:, : min(spec.terms, 3)] = corners.one_step(spec)
    script.send(x, timed=True)
    if exemplar_layout(spec).framing.beats == result_layout(spec).framing.beats == 1:
        script.send(x, random.integers(spec.classes, size=rows), True, spec.banks - 1, timed=True)
