"""Run an engine beside a bare `pyrtl.Simulation` and compare everything that can be seen."""

import contextlib
import random

import numpy as np
import pyrtl
from random_netlists import interesting

from hwperceptron.engines import start
from hwperceptron.engines.base import word_bytes


def rows(values, bits):
    return np.array([list(value.to_bytes(word_bytes(bits), "little")) for value in values], np.uint8)


def named(things):
    return sorted(
        (thing for thing in things if not thing.name.startswith("tmp")), key=lambda thing: thing.name
    )


def check_against_pyrtl(engine_name, block, seed, bursts=25, activity=1.0, forecast=None):
    """`activity` is the chance that an input gets a new value before a burst. `forecast` comes early on."""
    rng = random.Random(seed)
    oracle = pyrtl.Simulation(tracer=None, block=block)
    inputs = named(block.wirevector_subset(pyrtl.Input))
    registers = named(block.wirevector_subset(pyrtl.Register))
    memories = named(block.memblock_by_name.values())
    values = {wire.name: 0 for wire in inputs}
    with contextlib.closing(start(engine_name, [block])) as engine:
        for burst in range(bursts):
            for wire in [wire for wire in inputs if burst and rng.random() < activity]:
                value = int(rng.random() < 0.9) if wire.name == "resetn" else interesting(rng, len(wire))
                engine.set(wire.name, value)
                values[wire.name] = value
            for memory in memories if burst % 8 == 1 else ():
                words = [interesting(rng, memory.bitwidth) for _ in range((1 << memory.addrwidth) - 1)]
                engine.write(memory.name, 1, rows(words, memory.bitwidth))
                oracle.memvalue[memory.id].update(enumerate(words, 1))

            if forecast and burst == 4:
                engine.expect(forecast)

            cycles, expected = rng.choice([1, 1, 1, 3]), 0
            while expected < cycles:
                oracle.step(values)
                expected += 1
                if "halt" in block.wirevector_by_name and oracle.inspect("halt"):
                    break
            assert engine.run(cycles) == expected, f"{seed=} {burst=}"

            for register in registers:
                assert engine.get(register.name) == oracle.regvalue[register], (
                    f"{seed=} {burst=} {register.name}"
                )
            for memory in memories:
                words = [
                    oracle.memvalue[memory.id].get(address, 0) for address in range(1 << memory.addrwidth)
                ]
                found = engine.read(memory.name, 0, len(words))
                assert np.array_equal(found, rows(words, memory.bitwidth)), f"{seed=} {burst=} {memory.name}"
