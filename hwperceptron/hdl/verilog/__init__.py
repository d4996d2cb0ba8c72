"""The one place where a netlist becomes Verilog, so that the engines run the very text that is exported."""

from hwperceptron.hdl.hierarchy import Language
from hwperceptron.hdl.verilog.expression_printer import place_text, width
from hwperceptron.hdl.verilog.module_printer import NO_POWER_UP, verilog_text
from hwperceptron.hdl.verilog.names import RESERVED, UNUSED, UNUSED_IN_LOOP

VERILOG = Language(RESERVED | {UNUSED, UNUSED_IN_LOOP}, inner_choices=True, shares_rams=True)

__all__ = ["NO_POWER_UP", "RESERVED", "VERILOG", "place_text", "verilog_text", "width"]
