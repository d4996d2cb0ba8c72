"""Seeded damage to each kind of file that we read gives a result or a clear error, and nothing else."""

import gzip
import io
import random

import numpy as np
import openpyxl
import pytest

from hwperceptron import CoreSpec, InputError, Model, train
from hwperceptron.data import read_table
from hwperceptron.verification import compare_vectors, write_vectors

ROWS = [[1.5, 2, "a"], [0.5, 7, "b"], [2.5, 3, "a"], [4.0, 1, "b"]]
CSV = "".join(f"{x},{y},{label}\n" for x, y, label in ROWS).encode()


def refusals(whole, path, read, tries=200):
    """How many damaged copies of `whole` were refused."""
    chance, refused = random.Random(0), 0
    for _ in range(tries):
        raw = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            at, junk = (
                chance.randrange(len(raw) + 1),
                chance.choice([b"", b"\0", b"\xff", *b'9 - , " x \n'.split(b" ")]),
            )
            raw[at : at + chance.choice([0, 1, 1, 1, 20])] = junk
        path.unlink(missing_ok=True)  # overwriting would wait for the disk
        path.write_bytes(raw)
        try:
            read(path)
        except InputError:
            refused += 1
    return refused


def npz():
    np.savez(file := io.BytesIO(), X=[row[:2] for row in ROWS], y=[row[2] for row in ROWS])
    return file.getvalue()


def xlsx():
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


TABLES = {
    "arff": lambda: b"@relation r\n@attribute x real\n@attribute y real\n@attribute c {a,b}\n@data\n" + CSV,
    "libsvm": lambda: b"1 1:0.5 3:2\n-1 2:1\n1 qid:1 4:1\n-1 1:3\n",
    "gzip": lambda: gzip.compress(CSV, mtime=0),
    "npz": npz,
    "xlsx": xlsx,
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(kind, tmp_path):
    (path := tmp_path / "data").write_bytes(whole := TABLES[kind]())
    assert len(read_table(path)) == 4
    assert refusals(whole, path, read_table) > 50


def test_model_files(tmp_path):
    whole = train("iris", epochs=2, events=True).model.text().encode()
    assert refusals(whole, tmp_path / "model.json", Model.load) > 100


@pytest.mark.parametrize("damaged", ["results.csv", "expected.csv"])
def test_result_files(damaged, tmp_path):
    write_vectors(CoreSpec(2), tmp_path, exemplars=4)
    (tmp_path / "results.csv").write_bytes(whole := (tmp_path / "expected.csv").read_bytes())
    verdicts = []

    def compare(_):
        verdicts.append(compare_vectors(tmp_path, tmp_path / "results.csv").mismatch)

    assert refusals(whole, tmp_path / damaged, compare) > 20
    assert any(verdicts)
