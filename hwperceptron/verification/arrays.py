"""Stimulus for the stages' register arrays."""

import itertools
from collections.abc import Iterator

import numpy as np

from hwperceptron.design import Design
from hwperceptron.spec import hidden, memory, registers, scaling
from hwperceptron.spec.arrays import RegisterArray, Role
from hwperceptron.spec.registers import WORD_BITS
from hwperceptron.values import Indices
from hwperceptron.verification.script import Script, Writer, written
from hwperceptron.verification.stimulus import Pauses, Scenario

_SAMPLE = 48  # elements that are tried, where an array has more
_MOST_FILLED = 1024
_ROUNDINGS = 16
_FEW_LANES = 8


def some_addresses(script: Script, array: RegisterArray, count: int) -> Indices:
    """Of random elements, among them the first and the last."""
    indices = (np.append(script.random.integers(size, size=count), [0, size - 1]) for size in array.shape)
    return np.unique(array.address_of(*indices))


def fitting_codes(script: Script, array: RegisterArray, count: int) -> Indices:
    if array.most is not None:
        return script.random.integers(array.most + 1, size=count)
    return script.codes(array.form, (count,))


def fill_arrays(script: Script) -> None:
    """Give the arrays of a model random values, so that a blank design has something to work with."""
    for array in script.map.arrays:
        if array.role is Role.MODEL and script.random.random() < 0.7:
            addresses = some_addresses(script, array, min(_MOST_FILLED, 3 * int(np.prod(array.shape))))
            script.access(addresses, True, fitting_codes(script, array, len(addresses)))


def visit_an_array(script: Script) -> None:
    """Read a few elements of one, and perhaps write them first."""
    array = script.map.arrays[script.random.integers(len(script.map.arrays))]
    addresses = some_addresses(script, array, 4)
    if script.random.random() < 0.3:
        script.access(addresses, True, fitting_codes(script, array, len(addresses)))
    script.access(addresses)


def read_arrays(script: Script) -> None:
    for array in script.map.arrays:
        script.access(some_addresses(script, array, _SAMPLE))


def array_addresses(script: Script) -> Pauses:
    """Write each array and read it back; then flip each bit of a good address, and of good data."""
    read_arrays(script)
    for array in script.map.arrays:
        good = some_addresses(script, array, _SAMPLE)
        script.access(good, True, fitting_codes(script, array, len(good)))
        script.access(good)
        near = good[-1] ^ 1 << np.arange(2, script.map.address_bits)
        script.access(near[near >= script.map.arrays[0].address, None], [True, False], 1)
        script.access(good[-1], True, 0, [14, 13, 11, 7])
        values = [
            *(base ^ 1 << bit for base in (0, -1) for bit in range(WORD_BITS)),
            array.max_code + 1,
            array.max_code,
        ]
        script.access(good[-1], [True, False], np.array(values)[:, None])
        script.read("ERRORS")
    read_arrays(script)
    return Pauses(host=0.3, overlap=0.5)


def scaler_edges(script: Script) -> None:
    """Scaled values on, and a step to either side of, zero, each half and both ends of the range."""
    offsets, gains = script.map.array(scaling.OFFSETS), script.map.array(scaling.GAINS)
    raw, form = script.inlet.input_format, script.design.without_scaler.inlet.input_format
    columns = script.columns[:_SAMPLE]
    middle = (raw.min_code + raw.max_code) // 2
    script.access(offsets.address_of(columns), True, middle)
    script.access(script.map.weight_address(script.layer_columns[:_SAMPLE]), True, 1)
    for steps in (0.25, 0.5, 1, form.max_code, form.max_code + 0.5, -form.min_code + 0.5):
        gain = gains.form.quantise(np.array(steps * form.step / raw.step)).codes
        script.access(gains.address_of(columns), True, gain)
        script.drain()
        codes = np.clip(middle + np.arange(-3, 4), raw.min_code, raw.max_code)
        x = np.zeros((len(codes), len(script.columns)), np.int64)
        x[:, : script.inlet.terms] = codes[:, None]
        script.send(x)
        script.drain()
    for _ in range(_ROUNDINGS):
        _barely_rounded(script, columns[: script.inlet.terms])


def _barely_rounded(script: Script, columns: Indices) -> None:
    """Gains that only just take random inputs past a half, or only just fail to, so that each bit counts."""
    offsets, gains = script.map.array(scaling.OFFSETS), script.map.array(scaling.GAINS)
    raw, form = script.inlet.input_format, script.design.without_scaler.inlet.input_format
    codes, offset = script.random.integers(raw.min_code, raw.max_code + 1, (2, len(columns)))
    halves = (script.random.integers(max(1, form.max_code), size=len(columns)) + 0.5) * form.step
    least = np.ceil(halves / (np.maximum(abs(codes - offset), 1) * raw.step * gains.form.step))
    x = np.zeros((1, len(script.columns)), np.int64)
    x[0, : len(columns)] = codes
    script.access(offsets.address_of(columns), True, offset)
    for gain in (least, least - 1):
        script.access(gains.address_of(columns), True, np.minimum(gain, gains.max_code))
        script.drain()
        script.send(x)
        script.drain()


def hidden_edges(script: Script) -> None:
    """Hidden sums on and past the window, with errors on and past the dead zone, each both ways.

    Then steps that would take the biases and some weights past each end of their range.
    """
    window, spec, form = script.map, script.spec, script.inlet.input_format
    biases, weights = window.array(hidden.BIASES), window.array(hidden.WEIGHTS)
    settings = [window.array(name) for name in (hidden.WINDOW, hidden.DEAD_ZONE)]
    units, x = np.arange(min(spec.inputs, _SAMPLE)), np.zeros((1, len(script.columns)), np.int64)

    def teach(bias: int, error: int, window_code: int, dead_zone: int) -> None:
        script.write("CONTROL", registers.CLEAR.mask)
        script.access(window.weight_address(units, spec.units - 1), True, error)
        script.access(biases.address_of(units), True, bias)
        script.access([each.address for each in settings], True, [window_code, dead_zone])
        script.set_margin(script.widest_margin)
        script.drain()
        script.send(x, spec.classes - 1, True)
        script.drain()
        script.access(biases.address_of(units))

    in_z_steps = round(biases.form.step / settings[0].form.step)
    for bias, error in itertools.product((1, -1), repeat=2):
        for window_code, dead_zone in ((in_z_steps, 0), (in_z_steps - 1, 0), (in_z_steps, 1)):
            teach(bias, error, window_code, dead_zone)
    active = slice(min(script.inlet.lanes, script.inlet.terms, _FEW_LANES))
    x[0, active] = min(1, form.max_code)
    places = weights.address_of(units[:, None], script.columns[active]).ravel()
    for limit in (biases.form.max_code, biases.form.min_code):
        script.access(places, True, limit)
        teach(limit, np.sign(limit), settings[0].max_code, 0)
        script.access(places)


def memory_turnover(script: Script) -> None:
    """Fill the memory, clear it and fill it again; then let it count up to its horizon."""
    held, seen, spec = script.map.array(memory.HELD), script.map.array(memory.SEEN), script.inlet
    rehearsals = script.map.array(memory.REHEARSALS)
    rows = min(_MOST_FILLED * 4, 2 * (script.spec.memory or 0))
    for count, asked in ((rows, 0), (8, rehearsals.max_code), (0, 0), (8, rehearsals.max_code)):
        script.access(rehearsals.address, True, asked)
        if count:
            labels, banks = (script.random.integers(n, size=count) for n in (spec.classes, spec.banks))
            script.drain()
            script.send(script.inputs(count), labels, True, banks)
            script.drain()
            read_arrays(script)
            script.access(seen.addresses, True, max(0, seen.max_code - 2))
        else:
            script.access(held.addresses, True, 0)


def memory_draws(script: Script) -> None:
    """A full memory draws each power of two as an exemplar's place. If that bit is lost, slot 0 changes."""
    seen, generator = script.map.array(memory.SEEN), script.map.array(memory.GENERATOR)
    script.access(script.map.array(memory.REHEARSALS).address, True, 0)
    script.drain()
    script.send(script.inputs(min(_MOST_FILLED * 4, script.spec.memory or 0)), 0, True)
    script.drain()
    script.access(seen.addresses, True, seen.max_code)
    for bit in range(seen.max_code.bit_length()):
        script.access(generator.address, True, 1 << bit)
        script.drain()
        script.send(script.inputs(1), 0, True)
        script.drain()
    read_arrays(script)


def array_scenarios(design: Design, seed: int) -> Iterator[Scenario]:
    """For a design whose host can reach register arrays."""
    own: dict[str, list[Writer]] = {
        scaling.GAINS: [scaler_edges],
        hidden.BIASES: [hidden_edges],
        memory.HELD: [memory_turnover, memory_draws],
    }
    writers = [array_addresses, *(write for array in design.arrays for write in own.get(array.name, ()))]
    return written(design, [seed, 11], writers)
