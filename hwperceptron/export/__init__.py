"""Verilog, with its test bench, C driver, datasheet and FuseSoC core file."""
