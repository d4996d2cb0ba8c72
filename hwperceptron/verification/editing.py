"""Changing a copy of a netlist."""

import contextlib
from collections.abc import Iterator

import pyrtl

from hwperceptron import engines
from hwperceptron.hardware.wires import new_block


@contextlib.contextmanager
def edited(netlist: pyrtl.Block) -> Iterator[pyrtl.Block]:
    """A copy as the working block. Its wires are named as `engines.link` names them."""
    block = engines.link([netlist])
    with new_block(), pyrtl.set_working_block(block, no_sanity_check=True):
        yield block
