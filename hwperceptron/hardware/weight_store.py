"""Where weights and biases live: in registers if there is one row of them, else in one wide RAM."""

from collections.abc import Callable

import numpy as np
import pyrtl

from hwperceptron.fixed import Codes
from hwperceptron.hardware.wires import Clock, Grid, Wire, choose, join, memory, split
from hwperceptron.packets import to_bytes


class WeightStore:
    """`values` is the row whose `address` was given two cycles before; `write` replaces it.

    `initial` holds the codes by row, lane and unit, or None for zeros. Registers take them at reset.
    A RAM cannot be reset, so the core sweeps it, and writes with `loading` high take them from a ROM.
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
        self._clock, self._name, self._shape, self._bits, self._initial = clock, name, shape, bits, initial
        self.in_ram = address is not None
        if address is None:
            self._registers = self._grid(lambda lane, unit: pyrtl.Register(bits, f"{name}_{lane}_{unit}"))
            self.values: Grid = [list(lane) for lane in self._registers]
            return
        self._ram = memory(f"{name}_ram", bits * shape[0] * shape[1], len(address))
        self._addresses = clock.delay(f"{name}_address", address, 3)
        self.values = self._read(name, self._ram)

    def write(self, when: Wire, strobe: Wire, enables: Grid, values: Grid, loading: Wire | None) -> None:
        """Store the `values` whose `enables` are high, which implies `strobe`, which implies `when`.

        Registers change at once. A RAM rewrites the whole row on `strobe`, and the new row can be read
        by an address given two cycles later.
        """
        clock = self._clock.when(when)
        if not self.in_ram:
            for lane, unit in np.ndindex(self._shape):
                reset = 0 if self._initial is None else int(self._initial[0, lane, unit])
                clock.when(enables[lane][unit]).load(self._registers[lane][unit], values[lane][unit], reset)
            return
        if self._shape == (1, 1):
            row, strobe = values, enables[0][0]
        else:
            row = self._grid(lambda i, u: choose(enables[i][u], values[i][u], self.values[i][u]))
        if self._initial is not None and loading is not None:
            rom, given = self._read(f"{self._name}_initial", self._rom(self._initial)), row
            row = self._grid(lambda i, u: choose(loading, rom[i][u], given[i][u]))
        word = join([value for lane in clock.grid(f"{self._name}_new", row) for value in lane])
        strobe = self._clock.register(f"{self._name}_strobe", strobe, reset=0)
        self._clock.when(strobe).write(self._ram, self._addresses[3], word)

    def _grid(self, make: Callable[[int, int], Wire]) -> list[list[pyrtl.Register]]:
        return [[make(lane, unit) for unit in range(self._shape[1])] for lane in range(self._shape[0])]  # type: ignore[misc]

    def _read(self, name: str, source: pyrtl.MemBlock) -> Grid:
        lanes, units = self._shape
        parts = split(pyrtl.as_wires(source[self._addresses[0]]), [self._bits] * lanes * units)
        read = self._clock.grid(f"{name}_read", self._grid(lambda lane, unit: parts[lane * units + unit]))
        return self._clock.grid(name, read)

    def _rom(self, codes: Codes) -> pyrtl.RomBlock:
        rows = to_bytes(codes.reshape(len(codes), -1), self._bits)
        words = [int.from_bytes(row.tobytes(), "little") for row in rows]
        ram = self._ram
        return pyrtl.RomBlock(ram.bitwidth, ram.addrwidth, words, f"{self._name}_rom", asynchronous=True)
