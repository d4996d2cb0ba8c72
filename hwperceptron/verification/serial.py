"""Scenarios over a serial line, simulated or real. It does one thing at a time, so no step overlaps another.

A scenario's `Pauses` mean something else here. `gaps` is the chance that a request meets a fault. If `host`
is not zero, the scenario begins with `careless_host`; if `stalls` is not, with `slow_host`.
"""

import dataclasses
import itertools
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
import simpy

from hwperceptron.conformance.checked_device import CheckedSerialDevice
from hwperceptron.design import Design
from hwperceptron.uart import Port, Target
from hwperceptron.verification import careless_host
from hwperceptron.verification.buses import uart
from hwperceptron.verification.coverage import CONCURRENT_BINS
from hwperceptron.verification.network import network_scenarios, whole_name
from hwperceptron.verification.randomised import stream
from hwperceptron.verification.script import WHOLE_WORD, Script, possible_faults
from hwperceptron.verification.stimulus import Access, Pauses, Reset, Scenario, Send

BINS = (*uart.BINS, *careless_host.BINS)

_SLOW_ENGINES = ("pyrtl", "ghdl", "icarus")  # on which the usual scenarios would take many minutes
_POOL = 100  # different exemplars in their one stream
_USUAL_FAULTS = 0.2


def serial_scenarios(design: Design, seed: int, exemplars: int, engine: Target) -> Iterator[Scenario]:
    """On a board each dropped request costs a wait, so there only the first two scenarios have faults."""
    script = Script(design, np.random.default_rng([seed, 13]))
    for _ in uart.FAULTS:  # a request or more for each
        script.send(*stream(script, 2))
    script.send(*stream(script, 12), list(enumerate(possible_faults(design.inlet))))
    script.write("ID", 0)
    yield script.scenario(f"{whole_name(design)}: line faults", Pauses(gaps=1.0, seed=seed))
    script.steps = script.steps[:1]
    yield script.scenario(f"{whole_name(design)}: careless host", Pauses(host=1.0))
    if not isinstance(engine, Port) and engine not in _SLOW_ENGINES:
        yield script.scenario(f"{whole_name(design)}: slow host", Pauses(stalls=1.0))
    chance = 0.0 if isinstance(engine, Port) else _USUAL_FAULTS
    others = (_one_stream if engine in _SLOW_ENGINES else network_scenarios)(design, seed, exemplars)
    for number, scenario in zip(itertools.count(seed + 1), others):
        yield dataclasses.replace(scenario, pauses=Pauses(gaps=chance, seed=number))


def _one_stream(design: Design, seed: int, exemplars: int) -> Iterator[Scenario]:
    if exemplars:
        script = Script(design, np.random.default_rng([seed, 14]))
        script.send(*stream(script, min(exemplars, _POOL)), order=np.arange(exemplars) % _POOL)
        yield script.scenario(f"{whole_name(design)}: stream")


def unreachable(engine: Target) -> dict[str, str]:
    """The bins that no scenario on this line can hit, with the reasons."""
    reasons = dict.fromkeys(CONCURRENT_BINS, "a serial line does one thing at a time")
    if isinstance(engine, Port):
        reasons |= dict.fromkeys(uart.PIN_BINS, "a port sends whole bytes")
    return reasons


def play(
    device: CheckedSerialDevice, line: uart.CheckedLine, scenario: Scenario
) -> Generator[simpy.Event, Any, None]:
    """Waits have no meaning here, and a write is always of a whole word."""
    if scenario.pauses.host:
        careless_host.careless_host(device, line)
    if scenario.pauses.stalls and line.pins:
        careless_host.slow_host(device, line)
    for step in scenario.steps:
        match step:
            case Send(packets, order):
                yield device.send(packets, order, keep=False)
            case Access(rows):
                done = yield device.host.access(*rows[(rows[:, 1] == 0) | (rows[:, 3] == WHOLE_WORD)].T)
                line.count(host_access_refused=bool(done["code"].any()))
            case Reset():
                yield device.reset()
    yield device.check_state()
