"""The page of limits is true, jobs past them are refused in little memory, and failures lose no model."""

import importlib
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hwperceptron import Model, train
from hwperceptron.cli.main import COMMANDS

CONSTANTS = {
    "Inputs of a dense core": "spec.limits.MAX_DENSE_INPUTS",
    "Inputs of an event core": "spec.limits.MAX_EVENT_INPUTS",
    "Events in an exemplar": "spec.limits.MAX_EVENTS",
    "Units, and so classes": "spec.limits.MAX_UNITS",
    "Banks": "spec.limits.MAX_BANKS",
    "Lanes x units in a pass": "spec.limits.MAX_MULTIPLIERS",
    "Banks x units x inputs": "spec.limits.MAX_WEIGHTS",
    "Bits of a format": "spec.formats.MAX_BITS",
    "Fractional bits of a format": "spec.formats.MAX_FRACTION",
    "Bits of the summed input": "spec.limits.EXACT_BITS",
    "Bits of `--stream-width`": "spec.ports.MAX_STREAM_WIDTH",
    "Signed digits of a frozen core": "hardware.frozen.MAX_DIGITS",
    "Units x inputs of a [bare core](silicon.md)": "spec.bare.MAX_WEIGHTS",
    "Exemplars in a memory": "spec.memory.MAX_MEMORY",
    "Exemplars x inputs in a memory": "spec.memory.MAX_STORED_INPUTS",
    "Rehearsals after an exemplar": "spec.memory.MAX_REHEARSALS",
    "Bits of a raw code": "spec.scaling.MAX_RAW_BITS",
    "Halvings of the rate": "spec.limits.MAX_HALVINGS",
    "Layers of a network": "design.fire_bits.MAX_LAYERS",
    "Sweeps of a symmetric network": "design.banked.MAX_SWEEPS",
    "Characters of `--name`": "export.names.MAX_NAME",
    "Data file, after decompression": "data.limits.MAX_FILE_BYTES",
    "Characters in a line": "data.limits.MAX_LINE_CHARACTERS",
    "Dense columns": "data.limits.MAX_COLUMNS",
    "Sparse columns": "data.limits.MAX_SPARSE_COLUMNS",
    "Dense rows x columns": "data.limits.MAX_CELLS",
    "Model file": "model.saved.MAX_BYTES",
    "Core file": "spec.corefile.MAX_BYTES",
    "Saved scenario": "verification.saved.MAX_BYTES",
    "FIFO depth": "simulation.traffic.MAX_FIFO",
    "FIFO size": "simulation.sizing.MAX_FIFO_BYTES",
    "`run --trace`: exemplars": "training.trace.MAX_ROWS",
    "`run --trace`: cells": "training.trace.MAX_CELLS",
    "`verify`: exemplars": "verification.suite.MAX_EXEMPLARS",
    "`verify`: jobs": "verification.suite.MAX_JOBS",
    "`vectors`: values": "verification.vectors.MAX_VALUES",
    "`analyze`: rows or inputs in use": "analysis.analyzer.MAX_RANK",
    "`analyze`: values": "analysis.analyzer.MAX_VALUES",
    "`explore`: folds": "exploration.plan.MAX_FOLDS",
    "`synth`: seeds": "synthesis.measure.MAX_SEEDS",
    "State of the JIT": "engines.jit.layout.MAX_STATE_BYTES",
}
TOO_MUCH = {
    "run huge": "2 GiB",
    "run wide.svm": "16,777,216",
    "run and --fifo 65537": "65,536",
    "run and --hidden 1025": "1,024",
    "predict huge and": "1 GiB",
    "export --inputs 65537 --out out": "65,536",
    "export --inputs 16777216 --events --units 5 --out out": "67,108,864",
    "export --core huge --out out": "huge",
    "verify --inputs 4096 --lanes 4096 --units 2": "4,096",
    "replay huge": "256 M",
    "vectors --inputs 65536 --exemplars 1000000 --out out": "exemplars",
    "compare huge huge": "huge",
    "synth --inputs 2 --banks 65537": "65,536",
    "build huge --board icebreaker --out out": "1 GiB",
    "board --inputs 65537": "65,536",
    "analyze and --weight-format s33/0": "32 bits",
    "explore iris --folds 21 --out out": "20",
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="it relies on Linux's resource limits")


def limited(line, folder, kind, most, before=""):
    """Run a command with a resource limit, after the Python statements `before`."""
    start = f"{before}\nimport sys\nfrom hwperceptron.cli.main import main\nsys.exit(main())"
    return subprocess.run(
        [sys.executable, "-B", "-c", start, *line.split()],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(kind, (most, most)),
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_the_page_states_the_constants():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text()
    stated = {
        what: int(number.replace(",", "")) << {"": 0, "K": 10, "M": 20, "G": 30}[unit]
        for what, number, unit in re.findall(r"^\| (.+?) \| ([\d,]+)(?: ([KMG])iB)? \|", page, re.M)
    }
    places = {what: f"hwperceptron.{name}".rsplit(".", 1) for what, name in CONSTANTS.items()}
    assert stated == {what: getattr(importlib.import_module(m), name) for what, (m, name) in places.items()}


def test_every_command_is_tried_past_a_limit():
    assert {line.split()[0] for line in TOO_MUCH} == set(COMMANDS)


@linux
@pytest.mark.parametrize(("line", "words"), TOO_MUCH.items())
def test_a_job_past_a_limit_is_refused_within_2_gb(line, words, tmp_path):
    (tmp_path / "wide.svm").write_text("0 1:1\n1 2000000000:1\n")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(3 << 30)  # a hole, which takes no disk
    done = limited(line, tmp_path, resource.RLIMIT_AS, 2_000_000 << 10)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    assert words in done.stderr
    assert not (tmp_path / "out").exists()


@linux
def test_an_ordinary_run_fits_in_2_gb(tmp_path):
    done = limited("run breast_cancer --out out", tmp_path, resource.RLIMIT_AS, 2_000_000 << 10)
    assert done.returncode == 0, done.stderr


@linux
def test_a_core_within_the_limits_but_beyond_the_memory_is_refused(tmp_path):
    (tmp_path / "wide.svm").write_text("".join(f"{label} 1:1 16777216:1\n" for label in range(4)))
    done = limited("run wide.svm", tmp_path, resource.RLIMIT_AS, 2_000_000 << 10)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "does not fit in memory" in done.stderr


@linux
@pytest.mark.parametrize(("action", "status"), [("SIG_IGN", 2), ("SIG_DFL", -signal.SIGXFSZ)])
def test_a_full_disk_or_a_kill_in_mid_write_leaves_the_earlier_model(action, status, tmp_path):
    """Past the limit on file size a write fails, or with the signal's default action the process dies."""
    train("wine", epochs=1).model.save(path := tmp_path / "model.json")
    earlier, before = path.read_bytes(), f"import signal\nsignal.signal(signal.SIGXFSZ, signal.{action})"
    line = "run wine --resume model.json --epochs 1 --out ."  # its core is in the cache by now
    done = limited(line, tmp_path, resource.RLIMIT_FSIZE, len(earlier) // 2, before)
    assert done.returncode == status, done.stderr
    assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]


@linux
def test_ctrl_c_keeps_the_finished_epochs_of_a_run_that_would_not_end(tmp_path):
    before = (
        "import os, signal, threading, hwperceptron.training.on_core as on_core\n"
        "learn = on_core.learn\n"
        "def learn_until_signalled(*arguments):\n"
        "    epochs = learn(*arguments)\n"
        "    yield next(epochs)\n"
        "    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        "    yield from epochs\n"
        "on_core.learn = learn_until_signalled\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)"
    )
    done = limited("run iris --epochs 1000000000 --out .", tmp_path, resource.RLIMIT_CORE, 0, before)
    assert done.returncode == 130, done.stderr
    model = Model.load(tmp_path)
    assert model.state == train("iris", epochs=model.state.epochs).state
