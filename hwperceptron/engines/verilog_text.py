"""The one place where a netlist becomes Verilog, so that the engines run the very text that is exported."""

import io

import pyrtl


def module_text(block: pyrtl.Block, name: str) -> str:
    """A Verilog module with the ports of `block` and `clk`. Registers power up at their reset values."""
    text = io.StringIO()
    pyrtl.output_to_verilog(text, add_reset=False, block=block, initialize_registers=True, module_name=name)
    return text.getvalue()
