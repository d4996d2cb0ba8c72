"""VCD files for GTKWave or Surfer."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyrtl
from vcd import VCDWriter

from hwperceptron._support.files import MARK, check_file, draft, explained, publish
from hwperceptron.engines.base import Words

MAX_SIGNALS_PER_ARRAY = 64

# Scopes, and the wires in each. Partial sums and other scaffolding are left out.
_SCOPES = {
    "": r"aresetn",
    "s_axis": r"s_axis_.*",
    "m_axis": r"m_axis_.*",
    "s_axil": r"s_axil_.*",
    "uart": r"uart_[rt]x|rx_(valid|bits)|request_(deaf|length|spoilt)|(command|answer)_state_.*",
    "control": r"fetch|commit|update|rewind|restart|refetching|summing|updating|waiting_for_sink|clearing"
    r"|busy|buffer_(read|write|oldest)|unsent_results|address",
    "registers": r"control|margin.*|errors|exemplars|mistakes|updates|saturations",
    "inputs": r"x_\d+",
    "weights": r"(weight|bias)_\d+_\d+",
    "decision": r"(z|learns)_\d+",
    "network": r"(feedback|visits|madaline|symmetric)_(state.*|pattern|unit|nearest|vote|held|hosting)",
}


class Waveform:
    """A probe that writes a VCD file, which appears when it is closed."""

    def __init__(self, path: Path, core: pyrtl.Block, window: tuple[int, int], clock_mhz: float) -> None:
        check_file(path)
        self.window: tuple[float, float] = window
        self._half_period = max(1, round(5e5 / clock_mhz))
        self._path, self._draft = path, draft(path.parent)
        self._writer = VCDWriter(
            self._draft, "1 ps", date="", comment=MARK, init_timestamp=2 * self._half_period * window[0]
        )
        self._clock = self._writer.register_var("core", "aclk", "wire", 1, 1)
        self._cycle = self._writer.register_var("core", "cycle", "integer", 64, window[0])
        self._variables = {}
        wires = core.wirevector_by_name
        names = sorted(wires, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(6), name))
        for scope, pattern in _SCOPES.items():
            within = re.compile(rf"(?:(layer\d+)_)?({pattern})")
            for match in [*filter(None, map(within.fullmatch, names))][:MAX_SIGNALS_PER_ARRAY]:
                scopes = [part for part in ("core", match[1], scope) if part]
                variable = self._writer.register_var(scopes, match[2], "wire", len(wires[match[0]]))
                self._variables[match[0]] = variable
        self.signals: Sequence[str] = list(self._variables)

    def record(self, first_cycle: int, values: dict[str, Words]) -> None:
        words = [values[name] for name in self.signals]
        variables = list(self._variables.values())
        changed = np.ones((len(words[0]), len(words)), bool)
        changed[1:] = np.transpose([(rows[1:] != rows[:-1]).any(axis=1) for rows in words])
        with explained(self._path):
            for offset, signals in enumerate(changed):
                time = 2 * self._half_period * (first_cycle + offset)
                self._writer.change(self._clock, time, 1)
                self._writer.change(self._cycle, time, first_cycle + offset)
                for signal in np.flatnonzero(signals):
                    value = int.from_bytes(words[signal][offset].tobytes(), "little")
                    self._writer.change(variables[signal], time, value)
                self._writer.change(self._clock, time + self._half_period, 0)

    def close(self) -> None:
        with explained(self._path), self._draft:
            self._writer.close()
            publish(self._path.parent, {Path(self._path.name): self._draft})
