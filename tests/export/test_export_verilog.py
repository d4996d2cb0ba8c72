import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pyrtl
import pytest
from exported import assert_fails, assert_header_compiles, assert_lints, assert_passes, icarus_bench

from hwperceptron import CoreSpec, Model
from hwperceptron._support import tools
from hwperceptron._support.files import write_folder
from hwperceptron.data import Classes, Encoder
from hwperceptron.design import Design
from hwperceptron.export import (
    Vectors,
    bench_files,
    block_verilog,
    core_verilog,
    export_core,
)
from hwperceptron.export.vectors import core_vectors
from hwperceptron.hardware.buses.axi_ports import stream_ports
from hwperceptron.hardware.lib.wires import new_block
from hwperceptron.packets import unpack_results
from hwperceptron.spec import REFERENCE_CORES
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.values import Weights

ROOT = Path(__file__).parents[2]
SHAPES = {
    "one_input": CoreSpec(1, input_format="bipolar"),
    "byte_stream": CoreSpec(7, 3, 2, "s5/2", "s9/4", rate=0.75, margin=2, stream_width=8),
    "wide_stream": CoreSpec(5, 4, 5, "u3/0", "s6/0", stream_width=512),
    "wide_sum": CoreSpec(3, 1, 1, "s20/3", "s30/3", margin=1e12, stream_width=32),
    "banked": CoreSpec(9, 1, 9, "bipolar", "s8/0", banks=5, margin=3),
    "events": CoreSpec(100, 3, events=True, max_events=9, banks=3, stream_width=16),
    "bit_events": CoreSpec(5000, input_format="u1/0", events=True),
    "frozen_one": CoreSpec(30, weight_format="s8/5", frozen=True),
    "frozen_many": CoreSpec(6, 3, input_format="u4/0", weight_format="s5/0", frozen=True, stream_width=16),
}


def random_model(spec):
    rng, form = np.random.default_rng(1), spec.weight_format
    codes = rng.integers(form.min_code, form.max_code + 1, (spec.banks, spec.units, spec.inputs + 1))
    codes[..., 60:-1] = 0
    weights = Weights.of(spec, form.real(codes[..., :-1]), form.real(codes[..., -1]))
    return Model(
        spec, weights, Encoder.identity(spec.inputs, spec.events), Classes(tuple(range(spec.classes)))
    )


@pytest.mark.parametrize("name", REFERENCE_CORES)
def test_reference_core_is_clean_in_every_tool(name, tmp_path, need):
    need("iverilog", "verilator", "yosys")
    export_core(REFERENCE_CORES[name], tmp_path, name)
    assert set(re.findall(r"lint_off (\w+)", (tmp_path / f"{name}.v").read_text())) == {"DECLFILENAME"}
    assert_lints(tmp_path, name)
    script = f"read_verilog {name}.v; proc; check -assert; select -assert-none t:$*latch* t:$sr"
    tools.run(["yosys", "-q", "-p", script], tmp_path)
    assert_passes(icarus_bench(tmp_path, name), tmp_path / "tb")


@pytest.mark.parametrize("name", SHAPES)
def test_every_kind_of_core_starts_from_its_model_and_learns_on(name, tmp_path, need):
    need("iverilog", "verilator", "cc", "c++")
    export_core(random_model(SHAPES[name]), tmp_path, name)
    assert_lints(tmp_path, name)
    assert_header_compiles(tmp_path, name)
    assert_passes(icarus_bench(tmp_path, name), tmp_path / "tb")


@pytest.mark.parametrize("name", ["byte_stream", "banked", "events"])
def test_no_unknown_hides_behind_an_if(name, tmp_path, need):
    """`if` takes an unknown as false. PyRTL's own Verilog has only `?:`, which spreads it as gates do."""
    need("iverilog")

    export_core(SHAPES[name], tmp_path, name)
    source = tmp_path / f"{name}.v"
    with source.open("w") as file:
        pyrtl.output_to_verilog(
            file, add_reset=False, block=Design.of(SHAPES[name]).netlist(), module_name=name
        )
    source.write_text(re.sub(r"\bclk\b", "aclk", source.read_text()))
    assert_passes(icarus_bench(tmp_path, name), tmp_path / "tb")


def test_vectors_learn_infer_and_stay_small():
    for spec in (REFERENCE_CORES["gate"], REFERENCE_CORES["fast30"], SHAPES["events"]):
        updated = unpack_results(spec, core_vectors(Design.of(spec)).expected).updated
        assert 5 < updated.sum() < 0.8 * len(updated)
    for spec in (CoreSpec(65536, lanes=1), CoreSpec(1 << 22, events=True, max_events=1 << 16)):
        beats = len(core_vectors(Design.of(spec)).stimulus)
        assert beats <= (4096 if spec.events else 8 * exemplar_layout(spec).frames)


def swap_digit(text, at):
    return text[:at] + f"{int(text[at], 16) ^ 2:x}" + text[at + 1 :]


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_bench_fails_when_it_should(simulator, tmp_path, need):
    need(*(["iverilog"] if simulator == "icarus" else ["verilator", "make", "c++"]))
    export_core(CoreSpec(5, lanes=2, stream_width=32), tmp_path, "dut")
    source, folder = tmp_path / "dut.v", tmp_path / "tb"
    # With +mute, the core never answers: one build then serves every case.
    mute = r'assign m_axis_tvalid = !$test$plusargs("mute") && \1'
    source.write_text(re.sub(r"assign m_axis_tvalid = (.*)", mute, source.read_text()))
    if simulator == "icarus":
        bench = icarus_bench(tmp_path, "dut", power_up=True)
    else:
        quick = [word for part in ("FAST", "GLOBAL") for word in ("-MAKEFLAGS", f"OPT_{part}=-O0")]
        tools.run(["verilator", "--binary", "-DNO_POWER_UP_VALUES", *quick, "dut_tb.v", "../dut.v"], folder)
        bench = [str(folder / "obj_dir" / "Vdut_tb"), "+verilator+rand+reset+2", "+verilator+seed+7"]
    assert_passes(bench, folder)
    assert_fails([*bench, "+mute"], folder, "does not answer")

    expected = folder / "expected.hex"
    good = expected.read_text()
    lines = good.splitlines(keepends=True)
    for damaged, why in [
        (swap_digit(good, 0), "line 1 of"),
        (swap_digit(good, 4), "line 1 of"),
        (swap_digit(good, len(good) - 2), f"line {len(lines)} of"),
        ("x" + good[1:], "damaged"),
        ("".join(lines[:-1]), "cut short"),
        (good[:-2], "cut short"),
        ("", "cut short"),
        (good + lines[0], "surplus lines"),
    ]:
        expected.write_text(damaged)
        assert_fails(bench, folder, why)
    expected.write_text(good.upper(), newline="\r\n")
    assert_passes(bench, folder)
    expected.unlink()
    assert_fails(bench, folder, "cannot open expected.hex")
    (folder / "stimulus.hex").unlink()
    assert_fails(bench, folder, "cannot open stimulus.hex")


def adding_one(flaw):
    """A block that is no perceptron: a register between the streams."""
    with new_block() as block:
        running = pyrtl.Input(1, "aresetn")
        source, sink = stream_ports("s_axis", 8, master=False), stream_ports("m_axis", 8, master=True)
        full, held = pyrtl.Register(1, "full"), pyrtl.Register(8, "held")
        loads = source.tvalid & ~full
        stays = {"drops": 0, "repeats": full & (~sink.tready | (held == 100))}.get(flaw, full & ~sink.tready)
        full.next <<= running & (loads | stays)
        value = pyrtl.select(loads, (source.tdata + 1)[:8], held)
        held.next <<= value if flaw == "no reset" else pyrtl.select(running, value, 0)
        for port, wire in ((source.tready, ~full), (sink.tvalid, full), (sink.tdata, held), (sink.tlast, 1)):
            port <<= wire
    return block


@pytest.mark.parametrize(
    ("flaw", "why"),
    [
        (None, ""),
        ("no reset", "m_axis_tdata is unknown"),
        ("drops", "fell before"),
        ("repeats", "surplus beat"),
    ],
)
def test_any_block_gets_a_bench_that_sees_its_flaws(flaw, why, tmp_path, need):
    need("iverilog")
    block = adding_one(flaw)
    beats = [np.array([[first + n, 1] for n in range(100)], np.uint8) for first in (0, 1)]
    files = bench_files(block, "plus", Vectors(*beats, timeout=10))
    write_folder(tmp_path, files | {Path("plus.v"): block_verilog(block, "plus", ["adds\none"])})
    bench = icarus_bench(tmp_path, "plus")
    if flaw:
        assert_fails(bench, tmp_path / "tb", why)
    else:
        assert_passes(bench, tmp_path / "tb")


def test_two_cores_live_in_one_design(tmp_path, need):
    need("iverilog", "cc")
    for name, core in (("first", "gate"), ("first_tb", "small30")):
        export_core(REFERENCE_CORES[core], tmp_path / core, name)
    (tmp_path / "top.v").write_text("module top; first a(); first_tb b(); endmodule\n")
    tools.run(["iverilog", "-g2005", "-s", "top", "top.v", "gate/first.v", "small30/first_tb.v"], tmp_path)
    both = (
        '#include "gate/first.h"\n#include "small30/first_tb.h"\nint sum = FIRST_INPUTS + FIRST_TB_INPUTS;\n'
    )
    (tmp_path / "both.c").write_text(both)
    tools.run(["cc", "-Wall", "-Werror", "-fsyntax-only", "both.c"], tmp_path)


def test_verilog_has_no_numbered_wires_and_says_signed():
    text = core_verilog(REFERENCE_CORES["digits"], "digits")
    assert not re.search(r"tmp\d|const_\d", text)
    assert text.count(") * $signed(") == 1  # for all 40 multipliers


def test_the_header_says_where_the_fields_lie():
    spec = CoreSpec(7, 3, 2, "s5/2", "s9/4", banks=2, stream_width=8)
    header = " ".join(core_verilog(spec, "dut").partition("module")[0].replace("//", "").split())
    assert (
        "a frame of [6:0] label, [7] learn, [15:8] bank; then 4 frames of [9:0] x[0..1]; a frame is 2 beats"
        in header
    )
    assert "[15:8] winner, [18:16] fire, [79:32] z[0..2]" in header
    assert "CONTROL=0x20" in header and "weight=0x200 + 4*lane + 8*row + 32*unit + 128*bank" in header


def test_fusesoc_targets_run(tmp_path, need, monkeypatch):
    need("fusesoc", "iverilog", "verilator", "make")
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    export_core(REFERENCE_CORES["gate"], tmp_path / "core", "off")  # a word that YAML takes for false
    run = ["fusesoc", "--cores-root", "core", "run", "--target"]
    tools.run([*run, "lint", "off"], tmp_path)
    assert "PASS" in tools.run([*run, "sim", "off"], tmp_path).stdout
    shutil.rmtree(tmp_path / "build")
    (tmp_path / "core" / "tb" / "expected.hex").write_text("")
    assert_fails([*run, "sim", "off"], tmp_path, "cut short")


def test_rtl_folder_is_current():
    for path, text in runpy.run_path(str(ROOT / "rtl" / "regenerate.py"))["contents"]().items():
        current = path.read_text(encoding="utf-8") == text
        assert current, f"{path.name} is stale; run python rtl/regenerate.py"
