"""A copy of the hardware's weights, kept from the writes to its stores, at the moment of every commit."""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyrtl

from hwperceptron import engines
from hwperceptron.engines.base import Words
from hwperceptron.errors import MismatchError
from hwperceptron.hardware.core.weight_rows import from_rows
from hwperceptron.hardware.core.weight_store import BIAS, WEIGHT, address_bits
from hwperceptron.hardware.lib.wires import choose, join, named, new_block
from hwperceptron.packets import from_bytes
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Reals
from hwperceptron.spec.registers import COUNTERS, WORD_BITS
from hwperceptron.values import Indices, Weights

PRESET = "tap_preset"

_COUNTERS = [name.lower() for name in COUNTERS]
_PORT = ("address", "data", "enable")


def tapped(spec: CoreSpec, netlist: pyrtl.Block) -> pyrtl.Block:
    """A copy of a core with names on its RAMs' write ports and on its weight registers.

    The only logic added is a way to force the counters: they load `PRESET` while its top bit is high.
    """
    block = engines.link([netlist])
    with new_block(), pyrtl.set_working_block(block, no_sanity_check=True):
        for store, lanes in ((WEIGHT, spec.lanes), (BIAS, 1)):
            if address_bits(spec)[store]:
                (write,) = (
                    net for net in block.logic if net.op == "@" and net.op_param[1].name == f"{store}_ram"
                )
                for part, wire in zip(_PORT, write.args, strict=True):
                    named(f"tap_{store}_{part}", wire)
            else:
                names = [f"{store}_{lane}_{unit}" for lane in range(lanes) for unit in range(spec.units)]
                named(f"tap_{store}_data", join([block.wirevector_by_name[name] for name in names]))
        preset = pyrtl.Input(WORD_BITS + 1, PRESET)
        for net in [net for net in block.logic if net.op == "r" and net.dests[0].name in _COUNTERS]:
            block.logic.remove(net)
            block.add_net(net._replace(args=(choose(preset[-1], preset[:-1], net.args[0]),)))
    return block


class _Writes(NamedTuple):
    before: int  # the number of the exemplar that commits next
    addresses: Indices
    values: Reals  # by write, lane and unit


class WeightWatch:
    """A probe. `advance(k)` brings `weights` to what the stores held when exemplar k committed."""

    def __init__(self, spec: CoreSpec, watching: bool = True) -> None:
        self.window: tuple[float, float] = (0, math.inf if watching else 0)
        self._spec, self._bits = spec, address_bits(spec)
        ports = {store: _PORT if bits else ("data",) for store, bits in self._bits.items()}
        self.signals: Sequence[str] = [
            "aresetn",
            "commit",
            "update",
            *(f"tap_{s}_{part}" for s, port in ports.items() for part in port),
        ]
        self._rows = {
            store: np.zeros((1 << self._bits[store], lanes, spec.pass_units))
            for store, lanes in ((WEIGHT, spec.lanes), (BIAS, 1))
        }
        w, bias = (from_rows(spec, rows) for rows in self._rows.values())
        self.weights = Weights(w, bias[:, :, 0])  # with one pass, views of the rows
        self._pending: dict[str, deque[_Writes]] = {store: deque() for store in self._rows}
        self._after_updates: deque[int] = deque()
        self._commits = 0

    def reset(self) -> None:
        """Exemplars are numbered from 0 again."""
        self.advance(self._commits)
        self._commits = 0

    def record(self, first_cycle: int, values: dict[str, Words]) -> None:
        commit = (values["commit"] & values["aresetn"])[:, 0] != 0
        before = self._commits + np.cumsum(commit)
        self._commits, form = int(before[-1]), self._spec.weight_format
        self._after_updates += before[commit & (values["update"][:, 0] != 0)].tolist()
        for store, rows in self._rows.items():
            if self._bits[store]:  # a RAM, whose writes are followed
                cycles = np.flatnonzero(values[f"tap_{store}_enable"])
                words, numbers = values[f"tap_{store}_address"], before[cycles]
                addresses = words[cycles].view(f"<u{words.shape[1]}")[:, 0].astype(np.int64)
                for k in np.flatnonzero(addresses >= len(rows))[:1]:  # a RAM may be deeper than it need be
                    raise MismatchError(f"cycle {first_cycle + cycles[k]}: a write past the last {store} row")
            else:  # registers are sampled at each commit, and kept if they have changed
                cycles = np.flatnonzero(commit)
                words = values[f"tap_{store}_data"][cycles]
                cycles = np.concatenate([cycles[:1], cycles[1:][(words[1:] != words[:-1]).any(axis=1)]])
                numbers, addresses = before[cycles] - 1, np.zeros(len(cycles), np.int64)
            if len(cycles):
                codes = from_bytes(values[f"tap_{store}_data"][cycles], form.bits, rows[0].size)
                reals = form.real(codes).reshape(-1, *rows.shape[1:])
                edges = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(cycles)]
                for start, end in itertools.pairwise(edges):
                    writes = _Writes(int(numbers[start]), addresses[start:end], reals[start:end])
                    self._pending[store].append(writes)

    def next_change(self) -> float:
        """The number of the next exemplar that follows an update or a write."""
        firsts = [writes[0].before for writes in self._pending.values() if writes]
        return min([*firsts, self._after_updates[0] if self._after_updates else math.inf])

    def advance(self, exemplar: int) -> list[Indices]:
        """Apply the writes up to this exemplar's commit, and return their weight addresses."""
        written = []
        while self._after_updates and self._after_updates[0] <= exemplar:
            self._after_updates.popleft()
        for store, pending in self._pending.items():
            while pending and pending[0].before <= exemplar:
                _, addresses, values = pending.popleft()
                self._rows[store][addresses] = values  # where an address repeats, the last value stays
                if self._spec.passes > 1:
                    self._copy(store, addresses)
                if store == WEIGHT:
                    written.append(addresses)
        return written

    def inputs_at(self, addresses: Indices) -> tuple[Indices, Indices]:
        """The bank and the input of every weight in these rows."""
        spec = self._spec
        bank, _, row = self._fields(WEIGHT, addresses)
        bank, index = np.repeat(bank, spec.lanes), (row[:, None] * spec.lanes + np.arange(spec.lanes)).ravel()
        real = (bank < spec.banks) & (index < spec.inputs)
        return bank[real], index[real]

    def _fields(self, store: str, addresses: Indices) -> tuple[Indices, Indices, Indices]:
        """The bank, the pass and the row."""
        upper, row = np.divmod(addresses, 1 << self._bits[store] - self._bits[BIAS])
        return *np.divmod(upper, 1 << self._spec.pass_bits), row

    def _copy(self, store: str, addresses: Indices) -> None:
        """Bring `weights` up to date with these rows."""
        rows, spec = self._rows[store][addresses], self._spec
        target = self.weights.w if store == WEIGHT else self.weights.bias[:, :, None]
        write, lane, place = np.indices(rows.shape)
        bank, number, row = (field[write] for field in self._fields(store, addresses))
        unit, index = number * spec.pass_units + place, row * spec.lanes + lane
        real = (bank < spec.banks) & (unit < spec.units) & (index < target.shape[2])
        target[bank[real], unit[real], index[real]] = rows[real]
