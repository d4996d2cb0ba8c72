"""Verilog or VHDL, with its test bench, C driver, datasheet and FuseSoC core file.

export_core(CoreSpec(30), "build", "learner")        # or a Model; writes the whole folder
core_verilog(spec, "learner")                        # only the text of learner.v; core_vhdl for .vhd

Any other netlist with our stream ports is exported with `block_verilog` and `bench_files`.
`tables` has a core's interface as Markdown.
"""

from hwperceptron.export.contents import core_files
from hwperceptron.export.folder import check_export, export_core
from hwperceptron.export.hdl import block_verilog, core_verilog, core_vhdl
from hwperceptron.export.testbench import Vectors, bench_files
from hwperceptron.export.tiny_tapeout import export_tiny_tapeout

__all__ = [
    "Vectors",
    "bench_files",
    "block_verilog",
    "check_export",
    "core_files",
    "core_verilog",
    "core_vhdl",
    "export_core",
    "export_tiny_tapeout",
]
