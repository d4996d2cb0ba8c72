"""The scripts in sim/ that model systems, on small inputs."""

import bz2
import gzip
import re
import runpy
import sys
from pathlib import Path

import next_character
import numpy as np
from sklearn.datasets import load_digits


def script(monkeypatch, capsys, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(Path(__file__).parents[2] / "sim" / name), run_name="__main__")
    return capsys.readouterr().out.splitlines()


def test_the_branch_predictor_equals_one_written_plainly(monkeypatch, capsys, tmp_path):
    random = np.random.default_rng(0)
    addresses = np.repeat(random.choice([0x400010, 0x400110, 0x4000FF, 0x400023], 1500), 2)  # same bank twice
    taken = (np.arange(3000) % 3 == 0) ^ (random.random(3000) < 0.05)
    table, history, wrong = [[-1] + [0] * 30 for _ in range(256)], [-1] * 30, 0
    for address, outcome in zip(addresses.tolist(), np.where(taken, 1, -1).tolist(), strict=True):
        weights, inputs = table[address % 256], [1, *history]
        z = sum(w * x for w, x in zip(weights, inputs, strict=True))
        wrong += (missed := (z >= 0) != (outcome > 0))
        if missed or abs(z) <= 72:
            weights[:] = [max(-128, min(127, w + outcome * x)) for w, x in zip(weights, inputs, strict=True)]
        history = [outcome, *history[:-1]]
    text = "".join(f"{address:#x} {outcome:d}\n" for address, outcome in zip(addresses, taken, strict=True))
    (tmp_path / "trace.bz2").write_bytes(bz2.compress(text.encode()))
    assert script(monkeypatch, capsys, "branch_predictor.py", tmp_path / "trace.bz2")[-1] == str(wrong)


def test_a_deeper_fifo_drops_less(monkeypatch, capsys):
    _, *rows, verdict = script(monkeypatch, capsys, "fifo_sizing.py")
    dropped = [int(row.split()[1]) for row in rows]
    assert dropped == sorted(dropped, reverse=True) and dropped[0] > 100_000
    assert "loses none" in verdict


def test_a_learning_core_follows_a_drift_that_a_frozen_one_loses(monkeypatch, capsys):
    _, learning, frozen, *_ = script(monkeypatch, capsys, "drifting_stream.py")[10].replace("%", "").split()
    assert float(learning) > 90 and float(frozen) < 30


def test_the_mnist_network_learns_from_idx_files(monkeypatch, capsys, tmp_path):
    digits = load_digits()
    images = np.pad(digits.images.repeat(3, 1).repeat(3, 2) * 15, ((0, 0), (2, 2), (2, 2)))
    for part, rows in (("train", slice(0, 1200, 2)), ("t10k", slice(1, 1200, 2))):
        for name, array in (("images-idx3", images[rows]), ("labels-idx1", digits.target[rows])):
            header = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes()
            packed = gzip.compress(header + array.astype(np.uint8).tobytes())
            (tmp_path / f"{part}-{name}-ubyte.gz").write_bytes(packed)
    lines = script(monkeypatch, capsys, "mnist.py", tmp_path, "--epochs", 4)
    assert float(re.fullmatch(r"(.*)% on 600 test images", lines[-3])[1]) > 80


def test_the_recurrent_network_learns_what_the_last_character_does_not_tell(monkeypatch, capsys, tmp_path):
    (tmp_path / "text").write_text("abacad" * 500)
    monkeypatch.setitem(next_character.NETWORK, "hidden", 64)  # its own 256 take long to load and read back
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "text"), "--learn", "2000", "--test", "601"])
    next_character.main()
    lines = capsys.readouterr().out.splitlines()
    network, table = (float(line.partition("%")[0]) for line in lines[1:3])
    assert table == 66.7 and network > 90


def test_scripts_import_only_what_a_plain_install_has():
    """cocotb_bench.py alone needs more, and says so."""
    absent = {"pandas", "pytest", "distributed", "cocotb", "matplotlib"}
    for path in (Path(__file__).parents[2] / "sim").rglob("*.py"):
        imported = set(re.findall(r"^\s*(?:import|from) (\w+)", path.read_text(), re.M))
        assert imported & absent == ({"cocotb"} if path.name == "cocotb_bench.py" else set()), path.name
