import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from exported import assert_passes, command, contents, icarus_bench

from hwperceptron import CoreSpec, Model, feed_forward, layer, train
from hwperceptron.export import core_files, tables
from hwperceptron.export.render import markdown

FILES = ["c.v", "c_pkg.vhd", "c.h", "c.core", "README.md", "tb/c_tb.v", "tb/stimulus.hex", "tb/expected.hex"]
GATE = ("export", "--core", "gate", "--name", "c", "--out")


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    train("breast_cancer", epochs=3, margin=2).model.save(path)
    return path


def test_run_leaves_what_export_would(tmp_path, capsys, need):
    need("iverilog")
    assert command(capsys, "run", "iris", "--epochs", 3, "--name", "c", "--out", tmp_path / "a")[0] == 0
    status, report = command(
        capsys, "export", tmp_path / "a/model.json", "--name", "c", "--out", tmp_path / "b"
    )
    assert (status, report["files"]) == (0, [str(tmp_path / "b" / file) for file in FILES])
    assert contents(tmp_path / "a").items() > contents(tmp_path / "b").items()
    assert_passes(icarus_bench(tmp_path / "a", "c"), tmp_path / "a/tb")


@pytest.mark.parametrize(
    "words",
    [
        "--inputs 40 --events --banks 2 --rate 0.1 --margin 0.3 --stream-width 32",
        "MODEL.json --margin none --lanes 2",
        "MODEL.json --frozen --weight-format s6/2",
        "MODEL.json --blank --lanes 2",
    ],
)
def test_the_command_in_the_header_gives_the_same_bytes(words, model_file, tmp_path, capsys):
    given = [model_file if word == "MODEL.json" else word for word in words.split()]
    assert command(capsys, "export", *given, "--name", "c", "--out", tmp_path / "first")[0] == 0
    printed = re.search(r"(?s)//   hwperceptron (.*?)\n//\n", (tmp_path / "first/c.v").read_text())[1]
    again = shlex.split(printed.replace("\\\n//", "").replace("MODEL.json", shlex.quote(str(model_file))))
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    subprocess.run([sys.executable, "-m", "hwperceptron", *again], cwd=tmp_path, env=environment, check=True)
    assert contents(tmp_path / "DIR") == contents(tmp_path / "first")


def test_a_blank_export_has_no_rom_and_a_frozen_one_cannot_be_blank(model_file, tmp_path, capsys, need):
    need("iverilog")
    export = ("export", model_file, "--lanes", 2, "--name", "c", "--out", tmp_path)
    for words, has_rom in (((), True), (("--blank",), False)):
        assert command(capsys, *export, *words)[0] == 0
        assert ("weight_rom" in (tmp_path / "c.v").read_text()) == has_rom
        assert ("Call `c_load_model` after" in (tmp_path / "README.md").read_text()) != has_rom
    assert_passes(icarus_bench(tmp_path, "c"), tmp_path / "tb")
    status, report = command(
        capsys, "export", model_file, "--frozen", "--blank", "--out", tmp_path / "frozen"
    )
    assert status == 2 and "leave out --blank" in str(report)


def test_narrow_frozen_weights_report_their_loss(model_file, tmp_path, capsys):
    narrow = ("export", model_file, "--frozen", "--weight-format", "s3/0", "--out", tmp_path)
    status, report = command(capsys, *narrow, "--test", "breast_cancer")
    model, loss = Model.load(model_file), report["loss"]
    rows = model.encode(model.read("breast_cancer", labelled=True))
    x = (rows.x * 32).round().clip(-128, 127) / 32
    w, bias = model.weights.w[0, 0], model.weights.bias[0, 0]
    gain = 3 / max(*abs(w), abs(bias))
    before, after = x @ w + bias >= 0, x @ (w * gain).round() + (bias * gain).round() >= 0
    assert (status, loss["rows"], loss["changed"]) == (0, 569, (before != after).sum())
    assert loss["accuracy_after"] == (after == rows.labels).mean() != loss["accuracy_before"]
    assert loss["zeroed"] > 0 and 0.05 < loss["weight_error"] < 0.5
    assert "s_axil" not in "".join((tmp_path / file).read_text() for file in ("perceptron.v", "README.md"))
    assert command(capsys, *narrow)[1]["loss"]["rows"] is None


@pytest.mark.parametrize(
    "name",
    [
        "module",
        "logic",
        "2x",
        "a*/b",
        "é",
        "",
        "../up",
        "a b",
        "a\n",
        "a__b",
        "x" * 49,
        "aclk",
        "S_AXIS_TDATA",
        "entity",
        "Signal",
        "unsigned",
        "string",
        "time",
        "wchar",
        "AUX",
        "com1",
        "math",
    ],
)
def test_bad_names_are_refused(name, tmp_path, capsys):
    status, report = command(capsys, "export", "--core", "gate", "--name", name, "--out", tmp_path / "out")
    assert (status, contents(tmp_path)) == (2, {})
    assert repr(name) in report["error"]


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("", "nothing to export"),
        ("--inputs 3 --frozen", "give a model"),
        ("--inputs 3 --test iris", "give MODEL.json"),
        ("MODEL.json --weight-format s6/5", "cannot hold"),
        ("MODEL.json --inputs 3 --lanes 1", "needs --inputs 30"),
        ("MODEL.json --margin auto", "give a number"),
    ],
)
def test_impossible_requests_are_refused(words, why, model_file, tmp_path, capsys):
    given = [model_file if word == "MODEL.json" else word for word in words.split()]
    status, report = command(capsys, "export", *given, "--out", tmp_path)
    assert (status, contents(tmp_path)) == (2, {})
    assert why in report["error"]


@pytest.mark.parametrize("file", FILES)
def test_a_file_that_is_not_ours_stops_the_whole_export(file, tmp_path, capsys):
    assert command(capsys, *GATE, tmp_path)[0] == 0
    (tmp_path / file).write_text("00\n")
    before = contents(tmp_path)
    for words in ((*GATE, tmp_path, "--inputs", 3), ("run", "and", "--name", "c", "--out", tmp_path)):
        status, report = command(capsys, *words)
        assert (status, contents(tmp_path)) == (2, before)
        assert "did not write it" in report["error"]


def test_our_own_files_are_replaced(tmp_path, capsys):
    for folder, inputs in (("a", 2), ("a", 3), ("b", 3)):
        assert command(capsys, *GATE, tmp_path / folder, "--inputs", inputs)[0] == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_labels_stay_text_in_the_datasheet():
    labels = ["<script>|x", "a\n# b [c](d)"]
    files = core_files(train([[0.0], [1.0]], labels).model, "c")
    sheet = next(text for path, text in files.items() if path.suffix == ".md")
    assert "| 0 | &#60;script&#62;&#124;x |\n| 1 | a&#92;n# b &#91;c&#93;(d) |" in sheet
    assert markdown("mean radius é") == "mean radius é"


def test_the_datasheets_example_is_the_one_worked_by_hand():
    model = feed_forward(layer([[1, 0, 0], [0, 1, 0]], 0, input_format="s8/5"), layer([3, 5], 1, lanes=1))
    sheet = core_files(model, "c")[Path("README.md")]  # only the first hidden unit fires, so z is 3 - 1
    assert "`x[0] = 1.0, x[1] = -0.5, x[2] = 0.25`, to learn as class 1. The result has `z` = 2.0" in sheet
    assert "| Exemplar | `08f02081` |" in sheet
    sheet = core_files(CoreSpec(5, lanes=2, stream_width=16), "c")[Path("README.md")]
    assert "| Exemplar | `0081 f020 0008 0000` |\n| Result | `0000 0001 0000 0000` |" in sheet


def test_tables_give_the_bits_of_a_known_core():
    spec = CoreSpec(30, 3, 4, banks=2)
    assert "| 0 | 15:8 | `bank` |" in tables.exemplar_table(spec)
    assert "| 1 to 8 | 31:0 | `x[0]` to `x[3]` |" in tables.exemplar_table(spec)
    assert "| 127:32 | `z[0]` to `z[2]` |" in tables.result_table(spec)
    assert "| 0x04 | `INPUTS` | R | 0x1E |" in tables.register_table(spec)
    assert "| 8:7 | `unit` |" in tables.address_table(spec)
