"""Where weights and biases live: in registers if there is one row of them, else in one wide RAM."""

import functools
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyrtl

from hwperceptron.hardware.lib import gates
from hwperceptron.hardware.lib.clock import Clock, Ram
from hwperceptron.hardware.lib.marks import label, label_grid
from hwperceptron.hardware.lib.wires import Grid, Wire, choose, const, join, split
from hwperceptron.packets import to_bytes
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes

W = TypeVar("W", bound=Wire)

WEIGHT, BIAS = "weight", "bias"  # the two stores
_RAM_STAGES = 3  # address, read, and a register after the block RAM's slow output


def latency(spec: CoreSpec) -> int:
    """Cycles from a frame to its row of weights."""
    return _RAM_STAGES if spec.weights_in_ram else 0


def address_bits(spec: CoreSpec) -> dict[str, int]:
    """Each store's address width, bank above pass above row; 0 for a store made of registers."""
    bias_bits = spec.bank_bits + spec.pass_bits
    return {WEIGHT: max(bias_bits + spec.row_bits, 1) if spec.weights_in_ram else 0, BIAS: bias_bits}


def has_spare_row(spec: CoreSpec) -> bool:
    """Whether the last row of each bank holds no weights, and header frames are there to read it."""
    return spec.folded and spec.rows < 1 << spec.row_bits


def read_only(clock: Clock, name: str, bits: int, address: Wire | None, codes: Codes) -> Grid:
    """A ROM of `codes` by row, lane and unit. It gives a row two cycles after its `address`."""
    if address is None:
        return [[const(code, bits) for code in lane] for lane in codes[0]]
    rows = to_bytes(codes.reshape(len(codes), -1), bits)
    raw, size = rows.tobytes(), rows.shape[1]
    word = functools.cache(functools.partial(int.from_bytes, byteorder="little"))  # equal rows share one
    words = [word(raw[at : at + size]) for at in range(0, len(raw), size)]
    rom = pyrtl.RomBlock(codes[0].size * bits, len(address), words, f"{name}_rom", asynchronous=True)
    name = f"{name}_initial"
    return clock.grid(name, _read(clock, name, pyrtl.as_wires(rom[address]), bits, codes.shape[2]))


class WeightStore:
    """`values` is the row whose `address` was given two cycles before. `write` or `rewrite` replaces it.

    `initial` holds the codes by row, lane and unit, or None for zeros. Registers take a model at reset.
    Otherwise the core sweeps the store, and a RAM takes writes with `loading` high from a ROM. So blank
    registers have no reset, and can share an FPGA's tiles with the rest of the datapath.
    """

    def __init__(
        self,
        clock: Clock,
        name: str,
        shape: tuple[int, int],
        bits: int,
        address: Wire | None,
        initial: Codes | None = None,
    ) -> None:
        self._clock, self.name, self._shape, self._bits, self._initial = clock, name, shape, bits, initial
        self.in_ram = address is not None
        self.shares_words = self.in_ram and shape != (1, 1)  # so that no value can be written alone
        if address is None:
            self._registers = self._grid(lambda lane, unit: gates.register(bits, f"{name}_{lane}_{unit}"))
            self.values: Grid = [list(lane) for lane in self._registers]
            return
        self._ram = Ram(f"{name}_ram", bits * shape[0] * shape[1], len(address))
        self._addresses = clock.delay(f"{name}_address", address, 3)
        self._strobe = pyrtl.Register(1, f"{name}_strobe")
        # No read that is used meets a write. Saying so spares synthesis the logic to settle one that does.
        apart = label(f"{name}_reading", ~(self._strobe & (address == self._addresses[3])))
        self._read = _read(clock.when(apart), name, self._ram[address], bits, shape[1])
        self.values = clock.grid(name, self._read)

    def write(self, when: Wire, enables: Grid, values: Grid, loading: Wire | None = None) -> None:
        """Store the `values` whose `enables` are high, which implies `when`. Registers change at once."""
        clock = self._clock.when(when)
        if self.shares_words:
            row = self._grid(lambda i, u: choose(enables[i][u], values[i][u], self.values[i][u]))
            self.rewrite(when, clock.grid(f"{self.name}_new", row), loading)
        elif self.in_ram:
            self.rewrite(enables[0][0], clock.grid(f"{self.name}_new", values), loading)
        else:
            for lane, unit in np.ndindex(self._shape):
                reset = None if self._initial is None else int(self._initial[0, lane, unit])
                clock.when(enables[lane][unit]).load(self._registers[lane][unit], values[lane][unit], reset)

    def rewrite(self, strobe: Wire, row: Grid, loading: Wire | None) -> None:
        """Replace the RAM's row that is in `values` at `strobe` with `row`, which comes a cycle later.

        It can be read by an address given two cycles after `strobe`.
        """
        if self._initial is not None and loading is not None:
            rom = read_only(self._clock, self.name, self._bits, self._addresses[1], self._initial)
            given, from_rom = row, self._clock.register(f"{self.name}_from_rom", loading)
            row = self._grid(lambda i, u: choose(from_rom, rom[i][u], given[i][u]))
        self._written = label_grid(f"{self.name}_row", row)
        word = join([value for lane in self._written for value in lane])
        self._clock.load(self._strobe, strobe, reset=0)
        self._ram.write(self._clock.when(self._strobe), self._addresses[3], word)

    def newest(self) -> Grid:
        """As `values`, but a row on its way to the RAM takes the place of the one being read. Write first."""
        if not self.in_ram:
            return self.values
        chosen = self._grid(lambda i, u: choose(self._strobe, self._written[i][u], self._read[i][u]))
        return self._clock.grid(f"{self.name}_newest", chosen)

    def _grid(self, make: Callable[[int, int], W]) -> list[list[W]]:
        return [[make(lane, unit) for unit in range(self._shape[1])] for lane in range(self._shape[0])]


def _read(clock: Clock, name: str, word: Wire, bits: int, units: int) -> Grid:
    """A memory's word as a grid, after the memory's own register."""
    parts = split(word, [bits] * (len(word) // bits))
    lanes = [parts[first : first + units] for first in range(0, len(parts), units)]
    return clock.grid(f"{name}_read", lanes)
