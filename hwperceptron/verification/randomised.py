"""Constrained-random scenarios. Each draws its own mix of data, pauses, bad packets, accesses and resets."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from hwperceptron.design import Design
from hwperceptron.spec import CoreSpec, registers
from hwperceptron.spec.registers import WORD_BITS
from hwperceptron.values import Indices
from hwperceptron.verification.arrays import fill_arrays, read_arrays, visit_an_array
from hwperceptron.verification.script import WHOLE_WORD, Script, possible_faults
from hwperceptron.verification.stimulus import WHOLE, Pauses, Piece, Reset, Scenario, Wait

_MOST_EXEMPLARS = 1000  # in one scenario, which keeps a failure quick to shrink
_MOST_VALUES = 1 << 20
_PHASES = 4
_PAUSES = [(0, 0, 0), (0.3, 0.3, 0.3), (0, 0.8, 0), (0.7, 0, 0.7), (0.05, 0.05, 0)]


def randomised(design: Design, seed: int, exemplars: int, piece: Piece = WHOLE) -> Iterator[Scenario]:
    """Scenarios that have at least `exemplars` packets answered in all."""
    most = _most_rows(design.inlet) * _PHASES
    size = min(_MOST_EXEMPLARS, most, max(20, -(-exemplars // len(_PAUSES))))
    for number in piece.of(-(-exemplars // size)):
        script = Script(design, np.random.default_rng([seed, 1, number]))
        edges = np.linspace(0, min(size, exemplars - number * size), _PHASES + 1).astype(int)
        for rows in filter(None, np.diff(edges).tolist()):
            if script.random.random() < (0.02 if script.slow_to_clear else 0.3):
                _phase(script, 8)
                script.steps.append(Reset(int(script.random.integers(1, 4))))
            _phase(script, rows)
            script.drain()
            read_arrays(script)
        gaps, stalls, host = _PAUSES[number % len(_PAUSES)]
        pauses = Pauses(gaps, stalls, host, int(script.random.integers(1 << 31)), 0.5 if number % 3 else 0.0)
        yield script.scenario(f"random {number + 1}", pauses)


def soak(design: Design, seed: int, exemplars: int, piece: Piece = WHOLE) -> Iterator[Scenario]:
    """Long streams at the engine's full speed: a pool of packets in random order, and no wire recorded."""
    for number in piece.of(-(-exemplars // _MOST_VALUES)):
        script = Script(design, np.random.default_rng([seed, 2, number]))
        edges = np.linspace(0, min(_MOST_VALUES, exemplars - number * _MOST_VALUES), _PHASES + 1).astype(int)
        for begin, end in itertools.pairwise(edges):
            pool = min(_MOST_EXEMPLARS, _most_rows(design.inlet))
            _phase(script, pool, script.random.integers(pool, size=end - begin))
            script.drain()
        yield script.scenario(f"soak {number + 1}", Pauses(stalls=0.05, seed=seed), watched=False)


def long_run(design: Design, seed: int, exemplars: int) -> Iterator[Scenario]:
    """Nothing but updates, at full speed, to carry the counters into their upper bits."""
    if not (design.registers and exemplars):
        return
    spec = design.spec
    script, pool = Script(design, np.random.default_rng([seed, 8])), min(16, _most_rows(design.inlet))
    count = min(exemplars, _MOST_VALUES)
    script.set_margin(script.widest_margin)
    for part, order in enumerate(np.array_split(np.arange(count) % pool, min(count, 2 * _PHASES))):
        script.drain()
        labels = 0 if part % 2 else script.random.integers(spec.classes, size=pool)  # one label saturates
        script.send(script.inputs(pool), labels, True, order=order)
        script.drain()
        script.read(*registers.COUNTERS)
    yield script.scenario("long run", watched=False)


def stream(script: Script, rows: int) -> tuple[Indices, Indices, Indices, Indices]:
    """Inputs, labels, learn flags and banks. The labels are a random linear teacher's, with some noise."""
    spec, random = script.inlet, script.random
    x = script.inputs(rows)
    z = x @ random.normal(size=(x.shape[1], spec.classes))
    noisy = random.random(rows) < random.choice([0.0, 0.05, 1.0])
    labels = np.where(noisy, random.integers(spec.classes, size=rows), z.argmax(axis=1))
    learn = random.random(rows) < random.choice([0.1, 0.5, 1.0])
    banks = random.choice(random.integers(spec.banks, size=random.choice([1, 3, 16])), rows)
    return x, labels, learn, banks


def _most_rows(spec: CoreSpec) -> int:
    return max(4, _MOST_VALUES // max(spec.units, spec.terms))


def _phase(script: Script, rows: int, order: Indices | None = None) -> None:
    """Perhaps new weights; then a stream with a few bad packets, and bursts of accesses while it runs."""
    random, kinds = script.random, possible_faults(script.inlet)
    if random.random() < 0.5:
        _weights(script, 64, writes=1.0)
        fill_arrays(script)
        script.drain()
    spoilt = np.flatnonzero(random.random(rows) < random.choice([0.0, 0.02, 0.1 if order is None else 0.0]))
    faults = [(number, kinds[random.integers(len(kinds))]) for number in spoilt.tolist()]
    script.send(*stream(script, rows), faults, order)
    cycles = rows * script.layout.frames_for(5)
    for _ in range(random.integers(1, 4)):
        script.steps.append(Wait(int(random.integers(1, 2 + cycles // 2))))
        _host(script)


def _weights(script: Script, count: int, writes: float) -> None:
    """Accesses to random weights and biases. `writes` is the chance that each is a write."""
    spec, random = script.spec, script.random
    unit, bank = random.integers(spec.units, size=count), random.integers(spec.banks, size=count)
    index = random.choice(script.layer_columns, count)
    w = script.map.weight_address(index, unit, bank)
    addresses = np.where(random.random(count) < 0.2, script.map.bias_address(unit, bank), w)
    script.access(addresses, random.random(count) < writes, script.codes(spec.weight_format, (count,)))


def _host(script: Script) -> None:
    """A burst of accesses, of four random kinds."""
    kinds: list[Callable[[Script], None]] = [
        lambda script: _weights(script, 8, writes=0.0),
        lambda script: _weights(script, 8, writes=0.5),
        lambda script: script.read("STATUS", "ERRORS", "CONTROL", *registers.COUNTERS),
        _any_margin,
        _any_control,
        lambda script: script.write("ERRORS", int(script.random.integers(1 << WORD_BITS))),
        _any_addresses,
    ]
    if script.map.arrays:
        kinds += [visit_an_array] * 4
    for kind in script.random.integers(len(kinds), size=4):
        kinds[kind](script)


def _any_margin(script: Script) -> None:
    spec, random = script.spec, script.random
    code = int(random.integers(1 << int(random.integers(spec.z_bits + 1))))
    script.set_margin(code if random.integers(2) else None)
    if spec.halvings:
        script.write("HALVINGS", int(random.integers(spec.halvings + 2)))


def _any_control(script: Script) -> None:
    """Any of the flags up to `hold`, for as long as two accesses take."""
    flags = int(script.random.integers(registers.HOLD.mask << 1))
    script.write("CONTROL", flags & ~registers.CLEAR.mask if script.slow_to_clear else flags)
    _weights(script, 2, writes=0.5)
    script.write("CONTROL", int(script.random.integers(2)) << registers.USE_MARGIN.low)


def _any_addresses(script: Script) -> None:
    random = script.random
    addresses = random.integers(1 << script.map.address_bits, size=4)
    data = random.integers(1 << WORD_BITS, size=4) >> random.integers(WORD_BITS, size=4)
    strobe = np.minimum(random.integers(3 * WHOLE_WORD, size=4), WHOLE_WORD)
    # A hold would last for ever, and a flush would cut a packet that the bench goes on sending.
    data[addresses & ~3 == script.map["CONTROL"].address] &= ~(registers.HOLD.mask | registers.FLUSH.mask)
    script.access(addresses, random.integers(2, size=4), data, strobe)
