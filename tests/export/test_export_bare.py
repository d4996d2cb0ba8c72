"""Exports of a bare core: the usual folder, and a Tiny Tapeout project."""

import ctypes
import json
import re

import pytest
from exported import (
    STRICT,
    assert_header_compiles,
    assert_lints,
    assert_passes,
    command,
    contents,
    icarus_bench,
)

from hwperceptron import CoreSpec, InputError, export_core, export_tiny_tapeout, train, write_run
from hwperceptron._support import tools
from hwperceptron.design import Design
from hwperceptron.export.c_header import c_header
from hwperceptron.export.tiny_tapeout import fit

GATE = CoreSpec(2, input_format="u1/0", weight_format="s4/0", bus="bare")
AWKWARD = 'Zoë "Z" O\'Hara: #1 {x} <b>\\ 😀'


@pytest.fixture(scope="module")
def models():
    learner = train("iris", epochs=2, input_format="s3/1").model.with_core(bus="bare")
    return {"learner": learner, "frozen": learner.freeze("s5/0")}


@pytest.mark.parametrize("kind", ["learner", "frozen"])
def test_the_verilog_lints_and_passes_its_bench_from_an_unknown_state(kind, models, tmp_path, need):
    need("iverilog", "verilator", "cc", "c++")
    export_core(models[kind], tmp_path, "core")
    assert_lints(tmp_path, "core")
    assert_header_compiles(tmp_path, "core")
    assert_passes(icarus_bench(tmp_path, "core"), tmp_path / "tb")
    for name in ("README.md", "core.h", "core.v"):
        assert not re.search("AXI|CONTROL|Addresses", (tmp_path / name).read_text()), name


def test_the_vhdl_passes_its_bench(tmp_path, need):
    need("ghdl")
    export_core(GATE, tmp_path, "core", "vhdl")
    words = ["ghdl", "-c", "--std=08", "../core.vhd", "core_tb.vhd", "-r", "core_tb"]
    assert_passes([*words, "--ieee-asserts=disable-at-0"], tmp_path / "tb")


def test_the_header_packs_weight_packets(tmp_path, need):
    need("cc")
    header = "".join(c_header(Design.of(CoreSpec(4, 3, bus="bare")), "d"))
    (tmp_path / "d.c").write_text(header.replace("static inline ", ""))
    tools.run(["cc", "-std=c99", *STRICT, "-shared", "-fPIC", "-o", "d.so", "d.c"], tmp_path)
    library, packet = ctypes.CDLL(str(tmp_path / "d.so")), ctypes.create_string_buffer(5)
    assert (library.d_pack_write(packet, 4, 2, ctypes.c_int64(-2)), packet.raw.hex()) == (5, "8204feff00")
    assert (library.d_pack_read(packet, 3), packet.raw.hex()) == (5, "0003000000")
    for slot, unit, code in ((5, 0, 0), (0, 3, 0), (0, 0, 32768)):
        assert library.d_pack_write(packet, slot, unit, ctypes.c_int64(code)) == 0


@pytest.mark.parametrize("kind", ["learner", "frozen"])
def test_a_project_lints_and_passes_its_cocotb_test(kind, models, tmp_path, need):
    need("iverilog", "verilator", "make", "cocotb-config")
    export_tiny_tapeout(models[kind], tmp_path, "iris")
    lint = ["verilator", "--lint-only", "-Wall", "--top-module", "tt_um_iris", "project.v", "core.v"]
    assert "%" not in tools.run(lint, tmp_path / "src").stdout
    assert "TESTS=2 PASS=2" in tools.run(["make"], tmp_path / "test").stdout


def test_the_cocotb_test_fails_on_a_wrong_result(tmp_path, need):
    need("iverilog", "make", "cocotb-config")
    export_tiny_tapeout(GATE, tmp_path)
    vectors = tmp_path / "test/exchanges.txt"
    vectors.write_text(vectors.read_text().replace("exemplar 000000 000001", "exemplar 000000 000000", 1))
    done = tools.run(["make"], tmp_path / "test", check=False)
    assert done.returncode and "of exchanges.txt gets 000001" in done.stdout
    assert "<failure" in (tmp_path / "test/results.xml").read_text()


def test_info_yaml_has_what_the_shuttle_asks_for_and_keeps_text_as_text(tmp_path, capsys, need):
    need(module="yaml")
    import yaml

    (tmp_path / "rows.csv").write_text('a|<img src=x>,kind\n1.5,*a*\n2,"[b](c)"\n')
    train(tmp_path / "rows.csv", epochs=1).model.save(tmp_path / "model.json")
    out, options = tmp_path / "project", ["--tiny-tapeout", "--name", "me_x", "--author", AWKWARD]
    status, report = command(capsys, "export", tmp_path / "model.json", *options, "--out", out)
    info = yaml.safe_load((out / "info.yaml").read_bytes())
    project, pins = info["project"], info["pinout"]
    assert (status, info["yaml_version"], project["author"]) == (0, 6, AWKWARD)
    assert project["title"] and project["description"] and project["language"] == "Verilog"
    assert project["tiles"] == report["tiles"] == "1x1" and report["core"]["bus"] == "bare"
    assert set(pins) == {f"{port}[{bit}]" for port in ("ui", "uo", "uio") for bit in range(8)}
    top = (out / "src" / project["source_files"][0]).read_text()
    assert f"module {project['top_module']} (" in top and project["top_module"] == "tt_um_me_x"
    for bit in range(7):
        signal, direction = pins[f"uio[{bit}]"].split()
        assert f".{signal}(uio_{direction[1:-4]}[{bit}])" in top
    assert json.loads((out / "src/config.json").read_text())["CLOCK_PERIOD"] * project["clock_hz"] == 10**9
    for workflow in (out / ".github/workflows").iterdir():
        assert workflow.stem in yaml.safe_load(workflow.read_text())["jobs"]
    pages = "".join((out / page).read_text(encoding="utf-8") for page in ("docs/info.md", "README.md"))
    assert "img src=x" in pages and not re.search(r"<img|<b>|\*a\*|\[b\]", pages)


def test_the_tiles_follow_the_area():
    tiles = [fit(Design.of(CoreSpec(*shape, bus="bare"))).tiles for shape in ((4,), (4, 3), (13, 3))]
    assert tiles == ["1x1", "1x2", "2x2"]
    with pytest.raises(InputError, match="8x2 tiles have room"):
        fit(Design.of(CoreSpec(64, 10, bus="bare")))


def test_a_project_replaces_only_itself(tmp_path):
    export_tiny_tapeout(GATE, tmp_path / "a", "one")
    export_tiny_tapeout(GATE, tmp_path / "a", "two")
    export_tiny_tapeout(GATE, tmp_path / "b", "two")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    with pytest.raises(InputError, match="holds a Tiny Tapeout project"):
        export_core(GATE, tmp_path / "a")
    with pytest.raises(InputError, match="holds a Tiny Tapeout project"):
        write_run(train("and"), tmp_path / "a")
    with (tmp_path / "a/info.yaml").open("a") as info:
        info.write("# mine\n")
    before = contents(tmp_path / "a")
    with pytest.raises(InputError, match="has been changed"):
        export_tiny_tapeout(GATE, tmp_path / "a", "three")
    assert contents(tmp_path / "a") == before
    export_core(GATE, tmp_path / "c")
    with pytest.raises(InputError, match="its own folder"):
        export_tiny_tapeout(GATE, tmp_path / "c")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--tiny-tapeout", "--bus", "wishbone"], "leave out --bus"),
        (["--tiny-tapeout", "--language", "vhdl"], "leave out --language"),
        (["--tiny-tapeout", "--author", " "], "author's name"),
        (["--tiny-tapeout", "--name", "tb"], "test bench"),
        (["--tiny-tapeout", "--frozen"], "give a model"),
        (["--author", "x"], "add --tiny-tapeout"),
    ],
)
def test_what_cannot_be_a_project_is_refused(words, cause, tmp_path, capsys):
    status, report = command(capsys, "export", "--inputs", 4, "--out", tmp_path / "out", *words)
    assert status == 2 and cause in report["error"]
    assert not (tmp_path / "out").exists()
