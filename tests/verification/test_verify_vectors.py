import subprocess
from pathlib import Path

import pytest

from hwperceptron.cli.main import main
from hwperceptron.errors import InputError
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights
from hwperceptron.verification import compare_vectors, write_vectors


@pytest.mark.parametrize(
    ("strict", "said"), [(0, "PASS  300 exemplars"), (1, "fire0 is 0 but 1 in the golden")]
)
def test_somebody_elses_verilog_is_judged(strict, said, need, tmp_path, monkeypatch, capsys):
    need("iverilog")
    monkeypatch.chdir(tmp_path)
    core = ["--inputs", "3", "--input-format", "s4/2", "--weight-format", "s5/2"]
    assert main(["vectors", *core, "--exemplars", "300", "--out", "."]) == 0
    source = Path(__file__).with_name("own_perceptron.v")
    subprocess.run(["iverilog", f"-Pown_perceptron.STRICT={strict}", "-o", "sim", source], check=True)
    subprocess.run(["vvp", "sim"], check=True, capture_output=True)
    assert main(["compare", ".", "results.txt"]) == strict
    assert said in capsys.readouterr().out


@pytest.fixture
def folder(tmp_path):
    spec = CoreSpec(2, 1, 2, "u1/0", "s4/0", frozen=True)
    write_vectors(spec, tmp_path, Weights.of(spec, [0, 0], -3), exemplars=2)  # z is always -3
    return tmp_path


@pytest.mark.parametrize(
    ("text", "mismatch"),
    [
        ("z0\n-3\n-3", None),
        ("\ufeff# mine\r\nfire0, z0\r\n\r\n 0,  -03\r\n+0\t-3\r\n", None),
        ("z0\n-3\n3\n", "exemplar 1 (line 3"),
        ("z0\nx\n-3\n", "z0 is x but -3"),
        ("z0\n-3\n", "ends after 1"),
        ("z0\n", "ends after 0"),
        ("z0\n-3\n-3\n-3\n", "goes on past"),
        ("z0\n-3\n-3\n- tb.v:9: Verilog $finish\n- Verilator: cpu 0.001 s\n", None),
        ("z0\n-3\ntb.v:9: $finish called at 5 (1s)\n", "ends after 1"),
    ],
)
def test_results_are_compared_line_by_line(folder, text, mismatch):
    (folder / "results").write_bytes(text.encode())
    found = compare_vectors(folder, folder / "results").mismatch
    assert found is None if mismatch is None else mismatch in found


@pytest.mark.parametrize("data", [b"", b"-3\n-3\n", b"sum\n1\n", b"z0 fire0\n-3\n", b"\xff\xfe\0"])
def test_results_that_cannot_be_read_are_refused(folder, data):
    (folder / "results").write_bytes(data)
    with pytest.raises(InputError, match="column"):
        compare_vectors(folder, folder / "results")


def test_initial_weights_are_written_in_twos_complement(folder):
    assert (folder / "weights.hex").read_text().splitlines()[1:] == ["d 0 0"]


def test_event_vectors_give_the_expected_sums(tmp_path):
    spec = CoreSpec(300, input_format="u4/0", weight_format="s16/0", events=True, max_events=4)
    write_vectors(spec, tmp_path, exemplars=200)
    w, bias, sums = [0] * 300, 0, ["z0"]
    for line in (tmp_path / "inputs.hex").read_text().splitlines()[1:]:
        learn, label, _, count, *events = (int(word, 16) for word in line.split())
        pairs = [events[2 * k : 2 * k + 2] for k in range(count)]
        z = bias + sum(w[i] * x for i, x in pairs)
        step = learn * (label - (z >= 0))
        sums.append(str(z))
        bias += step
        for i, x in pairs:
            w[i] += step * x
    (tmp_path / "results").write_text("\n".join(sums))
    assert compare_vectors(tmp_path, tmp_path / "results") == (200, ["z0"], None)
    assert any(w)


def test_vectors_from_zero_leave_no_earlier_weights_behind(tmp_path):
    spec = CoreSpec(3)
    assert tmp_path / "weights.hex" in write_vectors(spec, tmp_path, Weights.of(spec, 1), exemplars=5)
    write_vectors(spec, tmp_path, exemplars=5)
    assert not (tmp_path / "weights.hex").exists()
