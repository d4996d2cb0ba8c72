"""What can be seen of a design from outside: its handshakes, and its data while they are valid."""

import math
from collections.abc import Sequence

import numpy as np
import pyrtl

from hwperceptron.engines.base import Words
from hwperceptron.verification.harness import Subject, run_scenario
from hwperceptron.verification.stimulus import Scenario

RESET = "aresetn"
_VALID = {"wb_dat_o": "wb_ack_o"}
_PAYLOADS = ("data", "last", "resp", "addr", "strb", "prot")


def pins(core: pyrtl.Block, kind: type[pyrtl.WireVector]) -> dict[str, int]:
    """The inputs or the outputs, with their widths."""
    return dict(sorted((wire.name, len(wire)) for wire in core.wirevector_subset((kind,))))


def valid_of(pin: str, among: dict[str, int]) -> str | None:
    """The pin without which this one means nothing."""
    valid = _VALID.get(pin, pin[:-4] + "valid" if pin.endswith(_PAYLOADS) else None)
    return valid if valid in among else None


class _Log:
    """A probe that keeps a row of bytes for each cycle."""

    def __init__(self, outputs: dict[str, int]) -> None:
        self.window: tuple[float, float] = (0, math.inf)
        self.signals: Sequence[str] = [RESET, *outputs]
        self._shown_by = {pin: valid_of(pin, outputs) or RESET for pin in outputs}
        self.rows: list[Words] = []

    def record(self, first_cycle: int, values: dict[str, Words]) -> None:
        shown = [values[pin] * values[valid] for pin, valid in self._shown_by.items()]
        self.rows.append(np.hstack(shown) * values[RESET])


def play(subject: Subject, scenario: Scenario) -> tuple[bool, Words]:
    """Whether the scenario fails, and the outputs in each cycle until then."""
    log = _Log(pins(subject.design.netlist(), pyrtl.Output))
    failed = run_scenario(subject, scenario, probes=(log,)).mismatch is not None
    return failed, np.concatenate(log.rows) if log.rows else np.zeros((0, 0), np.uint8)


def differ(ours: Words, theirs: Words) -> bool:
    """In any cycle that both have."""
    cycles = min(len(ours), len(theirs))
    return cycles > 0 and not np.array_equal(ours[:cycles], theirs[:cycles])
