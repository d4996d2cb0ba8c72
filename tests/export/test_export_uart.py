"""An export with the bus uart: its test bench, in both languages, and its header."""

import pytest
from exported import STRICT, assert_fails, assert_header_compiles, assert_lints, assert_passes, icarus_bench

from hwperceptron import CoreSpec, export_core, train
from hwperceptron._support import tools

SPEC = CoreSpec(3, 2, 2, "s4/1", "s7/1", bus="uart")


def test_the_bench_passes_and_finds_a_core_that_learns_twice(tmp_path, need):
    need("iverilog", "verilator")
    export_core(SPEC, tmp_path, "core")
    assert_lints(tmp_path, "core")
    assert_passes(icarus_bench(tmp_path, "core"), tmp_path / "tb")
    text = (tmp_path / "core.v").read_text()
    (tmp_path / "core.v").write_text(
        text.replace("command_repeated = command_used", "command_repeated = 1'b0")
    )
    assert_fails(icarus_bench(tmp_path, "core"), tmp_path / "tb", "FAIL: line")


def test_the_vhdl_bench_of_a_frozen_core_passes(tmp_path, need):
    need("ghdl")
    export_core(train("and", bus="uart").model.freeze(), tmp_path, "core", "vhdl")
    words = "ghdl -c --std=08 ../core.vhd core_tb.vhd -r core_tb --ieee-asserts=disable-at-0"
    assert "PASS" in tools.run(words.split(), tmp_path / "tb").stdout


@pytest.mark.parametrize(
    "options", [{}, {"raw_format": "u4/0", "input_format": "s8/5", "memory": 4}, {"frozen": True}]
)
def test_the_header_compiles_and_maps_no_memory(options, tmp_path, need):
    need("cc", "c++")
    export_core(train("and", bus="uart", epochs=1, **options).model, tmp_path, "core")
    assert_header_compiles(tmp_path, "core")
    assert "#define CORE_READ32" not in (tmp_path / "core.h").read_text()
    (tmp_path / "own.c").write_text(
        "#define CORE_READ32(base, address) ((void)(base), (address))\n"
        "#define CORE_WRITE32(base, address, word) ((void)(base), (void)(address), (void)(word))\n"
        '#include "core.h"\nconst uint8_t identity[9] = CORE_UART_IDENTITY;\n'
    )
    tools.run(["cc", "-std=c99", *STRICT, "-fsyntax-only", "own.c"], tmp_path)
