"""Changing a copy of a netlist."""

import contextlib
from collections.abc import Iterator

import pyrtl

from hwperceptron import engines
from hwperceptron.hardware.wires import new_block


@contextlib.contextmanager
def edited(netlist: pyrtl.Block) -> Iterator[pyrtl.Block]:
    """A copy as the working block. Its wires are named as `engines.link` names them until the edit ends."""
    block = engines.link([netlist])
    for net in block.logic:  # a link leaves these lists empty, and the Verilog engines go by them
        if net.op in "m@":
            memory = net.op_param[1]
            (memory.readport_nets if net.op == "m" else memory.writeport_nets).append(net)
    with new_block(), pyrtl.set_working_block(block, no_sanity_check=True):
        yield block
    for wire in list(block.wirevector_set):
        if wire.name.startswith("tmp_"):  # the wire behind an output, whose name the next link will want
            wire.name = f"tmp0_{wire.name}"
