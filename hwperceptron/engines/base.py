"""What every engine offers.

An engine runs one or more PyRTL blocks on one clock. An `Input` of one block is driven by the wire of
the same name in another, be it an `Output` or a named inner wire; the inputs left over are the caller's.
Registers start at their reset values; memories and the caller's inputs start at zero.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

HALT = "halt"
"""If a block has a one-bit output of this name, `run` returns after the first cycle in which it is high."""

Words = NDArray[np.uint8]
"""Memory words, one a row, little-endian, `word_bytes` wide, with the unused high bits zero."""


def word_bytes(bits: int) -> int:
    """Bytes in a row of `Words`: the size of a NumPy integer, or a whole number of 64-bit limbs."""
    return next((size for size in (1, 2, 4) if bits <= 8 * size), -(-bits // 64) * 8)


class Forecast(NamedTuple):
    """What the caller knows of the cycles to come. One that is wrong costs time, and changes no result."""

    cycles: int
    steady: tuple[str, ...] = ()
    """Inputs and registers that will keep their present values."""
    usual: Mapping[str, int] = {}
    """Values that some registers will have, all at once, in most cycles. -1 is all ones."""
    constant: Mapping[str, int] = {}
    """Values that some registers will soon have, and keep in all but a few cycles."""
    urgent: bool = False
    """Someone waits for each run with a time limit, so none may pause to make later ones quicker."""


class Engine(Protocol):
    def set(self, name: str, value: int) -> None:
        """Hold one of the caller's inputs at an unsigned value from now on."""

    def get(self, name: str) -> int:
        """The unsigned value that a register holds now."""

    def write(self, memory: str, start: int, words: Words) -> None:
        """Overwrite consecutive words of a memory."""

    def read(self, memory: str, start: int, count: int) -> Words:
        """A copy of consecutive words of a memory."""

    def view(self, memory: str) -> Words | None:
        """All of a memory's words themselves, to be filled in place, if the engine keeps them so."""

    def expect(self, forecast: Forecast) -> None:
        """Prepare for these cycles, if that makes them quicker. Unknown names are ignored."""

    def run(self, cycles: int) -> int:
        """Clock the design `cycles` times, or until `HALT`, and return the number of cycles run."""

    def close(self) -> None:
        """Release whatever the engine holds outside Python."""
