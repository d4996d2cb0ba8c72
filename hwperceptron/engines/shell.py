"""A shell is HDL that wires exported blocks together and takes commands on standard input.

A command is four hexadecimal numbers: what to do, to which input, register or memory, and two operands.
Values travel as 64-bit limbs, lowest first, which keeps them within every simulator's limits.
"""

import enum
from abc import ABC, abstractmethod

import pyrtl

from hwperceptron.engines.wiring import Wiring

TOP = "shell"


class Command(enum.IntEnum):
    RUN = 1
    WRITE = 2
    READ = 3


def has_ports(memory: pyrtl.MemBlock) -> bool:
    """One that has none is not in its block's HDL, so a shell holds its words."""
    return bool(memory.readport_nets or memory.writeport_nets)


def limbs(bits: int) -> int:
    return -(-bits // 64)


class Shell(ABC):
    """Commands name an input or a register by its number in `wires`, and a memory by that in `memories`."""

    def __init__(self, wiring: Wiring) -> None:
        self.wires = {name: number for number, name in enumerate([*wiring.inputs, *wiring.registers])}
        self.memories = {name: number for number, name in enumerate(wiring.memories, len(self.wires))}

    @abstractmethod
    def text(self) -> str:
        """The blocks' modules, and the shell's."""
