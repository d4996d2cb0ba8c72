import io
import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest

from hwperceptron import MismatchError, Model
from hwperceptron.cli.main import main
from hwperceptron.training.stream import StreamRecord


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert main(line.split()) == status
        out, call.err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out

    return call


def fail_at(monkeypatch, epoch, error):
    """Make that epoch raise, once the core has run it."""
    epochs, record = itertools.count(1), StreamRecord.record

    def failing(*arguments):
        if next(epochs) == epoch:
            raise error
        record(*arguments)

    monkeypatch.setattr(StreamRecord, "record", failing)


@pytest.mark.parametrize("gate", ["and", "or", "not"])
def test_separable_gates_converge(command, gate):
    report = command(f"run {gate} --json")
    assert (report["converged"], report["train_accuracy"], report["test_accuracy"]) == (True, 1, None)
    assert report["exemplars"] == report["epochs"] * report["rows"] < report["cycles"]
    assert report["seconds"].keys() == {"build", "simulate", "check", "total"}


def test_hidden_units_are_listed_and_blamed_when_no_epoch_can_help(command):
    summary = command("run xor --hidden 2 --hidden-rule fixed --epochs 3 --out xor")
    hidden = Model.load("xor").design.hidden_units
    (a, b), threshold = hidden.w[0, 1], -hidden.bias[0, 1]
    assert f"hidden unit 2: weights {a:g}, {b:g}; threshold {threshold:g}" in summary
    assert "more epochs cannot help" in summary
    assert "more --epochs may get there" in command("run xor --hidden 8 --epochs 1")


def test_a_list_may_start_with_a_minus_sign(command):
    report = command("run nand --weights -1,-1 --threshold -1.5 --epochs 0 --json")
    assert (report["weights"], report["train_accuracy"]) == ([[-1, -1]], 1)


@pytest.mark.parametrize(
    ("options", "status", "hint"),
    [
        ("--epoch 3", 2, "try --epochs, or see hwperceptron run --help"),
        ("--weights 1 1", 2, "commas and no spaces"),
        ("--weights 1,1,-2", 2, "leave the bias out"),
        ("--epochs 0 --vcd and.vcd", 0, "no waveform"),
    ],
)
def test_slips_get_a_hint(command, options, status, hint):
    command(f"run and {options}", status)
    assert hint in command.err


def test_an_option_before_the_command_is_refused(command):
    command("-v run and", 2)
    assert "put the command first" in command.err


def test_rows_from_standard_input(command, monkeypatch):
    command("run and --out and")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1,1\n0,1\n")))
    assert command("predict and -") == "1\n0\n"


@pytest.mark.parametrize("gate", ["xor", "xnor"])
def test_the_summary_says_why_parity_does_not_converge(command, gate):
    summary = command(f"run {gate}")
    assert "did not converge in 1,000 epochs" in summary
    assert "No plane separates" in summary


@pytest.mark.parametrize("text", ["1,a\r\n2,b\r\n3,a", "1,a\n2,b\n3,a\n\n"])
def test_line_ends_lose_no_row(command, text):
    Path("d.csv").write_bytes(text.encode())
    report = command("run d.csv --epochs 2 --json")
    assert (report["rows"], report["classes"]) == (3, ["a", "b"])


def test_predict_matches_columns_by_name_and_needs_no_label(command):
    Path("d.csv").write_text("kind,a,b\nlow,1,5\nlow,2,6\nhigh,8,5\nhigh,9,6\n")
    Path("new.csv").write_text("b,a\n5,9\n6,1\n")
    Path("test.csv").write_text("b,kind,a\n5,high,9\n6,other,1\n")
    assert command("run d.csv --label kind --test test.csv --out m --json")["test_accuracy"] == 0.5
    assert "never saw the label" in command.err
    assert command("predict m/model.json new.csv") == "high\nlow\n"
    assert command("predict m/model.json new.csv --engine pyrtl --json")["labels"] == ["high", "low"]


def test_options_override_the_core_file(command):
    Path("core.toml").write_text('lanes = 2\nweight-format = "s6/0"\nmargin = 3\n')
    core = command("run and --core core.toml --lanes 1 --margin none --json")["core"]
    assert (core["lanes"], core["weight_format"], core["margin"]) == (1, "s6/0", None)


def test_hand_set_weights_are_scored_as_they_are(command):
    report = command("run or --weights 1,1 --threshold 0.5 --epochs 0 --json")
    assert (report["weights"], report["bias"], report["train_accuracy"]) == ([[1, 1]], [-0.5], 1)


def test_a_format_that_clips_much_of_the_data_gets_a_warning(command):
    Path("d.csv").write_text("1,a\n2,a\n3,b\n200,b\n")
    assert command("run d.csv --scale none --input-format s8/0 --epochs 1 --json")["clipped"] == 1
    assert "25% of the inputs lie outside s8/0" in command.err


def test_system_options_add_statistics_and_a_waveform(command):
    assert "Traffic" in command("run and --stalls 0.5 --vcd w.vcd")
    assert "$enddefinitions" in Path("w.vcd").read_text()
    report = command("run iris --epochs 3 --arrivals periodic:1 --fifo 2 --overflow drop --json")
    assert 0 < report["traffic"]["dropped"] == 450 - report["exemplars"]


def test_joules_need_the_users_coefficients(command):
    assert command("run and --json")["activity"]["joules"] is None
    report = command("run and --energy 0,0,3 --json")
    assert report["activity"]["joules"] == pytest.approx(report["updates"] * 2 * 3e-12, abs=0)


@pytest.mark.parametrize(
    "content", [b"", b"\0\1\2\xff" * 99, b"1,a\n2,a\n", b"1,2,a\n3,4,b\n5,6,7,8,a\n", b"1,2,a\n3,4,b\n5"]
)
def test_a_bad_file_gives_one_sentence(command, content):
    Path("d.csv").write_bytes(content)
    assert command("run d.csv", 2) == ""
    assert command.err.count("\n") == 1


@pytest.mark.parametrize(
    "line", ["run", "run and --epochs x", "run and --core none", "run and --resume none", "predict none and"]
)
def test_bad_options_still_give_one_json_object(command, line):
    assert command(f"{line} --json", 2)["error"] in command.err


def test_a_foreign_model_file_stops_the_run_before_it_starts(command, monkeypatch):
    Path("model.json").write_text("mine")
    fail_at(monkeypatch, 1, AssertionError("training began"))
    command("run and --out .", 2)
    assert Path("model.json").read_text() == "mine"


def test_a_mismatch_exits_1_and_writes_no_model(command, monkeypatch):
    fail_at(monkeypatch, 2, MismatchError("z differs"))
    assert command("run xor --out m --json", 1) == {"error": "z differs", "mismatches": 1}
    assert not Path("m").exists()


def test_ctrl_c_saves_the_finished_epochs(command, monkeypatch):
    fail_at(monkeypatch, 4, KeyboardInterrupt)
    summary, saved = command("run xor --out m", 130), Model.load("m").state
    assert f"interrupted after {saved.epochs} epochs" in summary and 3 <= saved.epochs < 1000
    command(f"run xor --epochs {saved.epochs} --out whole")
    assert saved.last == Model.load("whole").state.last


@pytest.mark.parametrize(
    ("words", "absent"),
    [("run --help", "numpy pyrtl"), ("run breast_cancer", "sklearn pandas scipy numba matplotlib")],
)
def test_quick_commands_load_no_heavy_library(words, absent):
    line = [sys.executable, "-X", "importtime", "-m", "hwperceptron", *words.split()]
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "argparse" in loaded
    assert not loaded & set(absent.split())


def test_a_closed_pipe_is_quiet():
    line = [sys.executable, "-m", "hwperceptron", "run", "and"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_resuming_refuses_other_columns_and_takes_the_same(command):
    Path("d.csv").write_text("a,b,site,y\n0,5,n,0\n1,5,n,1\n0,6,s,1\n1,7,s,0\n")
    command("run d.csv --drop b --bank site --out first")
    command("run d.csv --label y --drop b --bank site --resume first")
    for option in ("--label a", "--drop a", "--bank a"):
        command(f"run d.csv {option} --resume first", status=2)
        assert f"another {option.split()[0]}" in command.err
