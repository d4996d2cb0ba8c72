"""What can be seen of a design from outside: its handshakes, and its data while they are valid."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import pyrtl

from hwperceptron.engines.base import Words
from hwperceptron.verification.harness import Subject, run_scenario
from hwperceptron.verification.stimulus import Scenario

_VALID = {
    "m_axis_tdata": "m_axis_tvalid",
    "m_axis_tlast": "m_axis_tvalid",
    "s_axil_bresp": "s_axil_bvalid",
    "s_axil_rdata": "s_axil_rvalid",
    "s_axil_rresp": "s_axil_rvalid",
}
"""Outputs that mean nothing while another is low."""


def output_names(core: pyrtl.Block) -> list[str]:
    return sorted(wire.name for wire in core.wirevector_subset((pyrtl.Output,)))


class _Log:
    """A probe that keeps a row of bytes for each cycle."""

    def __init__(self, outputs: Sequence[str]) -> None:
        self.window: tuple[float, float] = (0, math.inf)
        self.signals: Sequence[str] = ["aresetn", *outputs]
        self.rows: list[Words] = []

    def record(self, first_cycle: int, values: dict[str, Words]) -> None:
        shown = [values[name] * values[_VALID.get(name, "aresetn")] for name in self.signals]
        self.rows.append(np.hstack(shown))


def seen(subject: Subject, scenario: Scenario) -> Words:
    """The outputs in each cycle of a scenario, up to its end or the first wrong answer."""
    log = _Log(output_names(subject.design.netlist()))
    run_scenario(subject, dataclasses.replace(scenario, watched=False), probes=(log,))
    return np.concatenate(log.rows)


def differ(ours: Words, theirs: Words) -> bool:
    """In any cycle that both have."""
    cycles = min(len(ours), len(theirs))
    return not np.array_equal(ours[:cycles], theirs[:cycles])
