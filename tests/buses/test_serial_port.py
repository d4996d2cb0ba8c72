"""`--port`, on simulated boards and on pseudo-terminals that answer badly or not at all."""

import contextlib
import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from hwperceptron import (
    CheckedCore,
    CoreSpec,
    Exemplars,
    InputError,
    MismatchError,
    Model,
    SimulatedBoard,
    Weights,
    from_weights,
    pack,
    train,
    verify,
)
from hwperceptron.cli.main import main
from hwperceptron.design import Design
from hwperceptron.spec.uart import SEND
from hwperceptron.uart import on_uart
from hwperceptron.uart.client import Order
from hwperceptron.uart.simulated_line import EnginePins

PATIENT = {"timeout": 30}  # a busy machine must not look like a silent board
SPEC = CoreSpec(3, 2, 2, "s4/1", "s7/1", bus="uart")


@pytest.fixture(autouse=True)
def pyserial(need):
    need(module="serial")


@pytest.fixture(scope="module")
def iris():
    return train("iris", epochs=3).model


@pytest.fixture(scope="module")
def port(iris):
    with SimulatedBoard(iris) as board:
        yield board.port


@contextlib.contextmanager
def bare_terminal():
    ours, theirs = os.openpty()
    yield ours, os.ttyname(theirs)
    os.close(theirs)
    os.close(ours)


def some_packets():
    return pack(SPEC, Exemplars.quantise(SPEC, [[1, 2, 3], [3, -1, 0]], [0, 1]))


def command(capsys, *words):
    status = main([*map(str, words), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_a_board_learns_what_an_engine_does_and_counts_no_cycles(iris, port, capsys, tmp_path):
    status, report = command(
        capsys, "run", "iris", "--epochs", 3, "--port", port, "--timeout", 30, "--out", tmp_path
    )
    assert (status, report["cycles"], report["port"]) == (0, None, port)
    assert report["line"]["bytes"] > 450 * 20
    assert Model.load(tmp_path).weights == iris.weights
    page = (tmp_path / "report.html").read_text()
    assert "Bytes per exemplar" in page
    assert "Cycles per exemplar" not in page


def test_a_board_is_traced_as_an_engine_is():
    here = train("and")
    with SimulatedBoard(here.model) as board:
        there = train("and", port=board.port, trace=True, **PATIENT)
    assert list(there.trace.csv()) == list(here.trace.csv())
    assert "Run: and" in there._repr_html_()  # with the board gone


def test_no_job_depends_on_what_the_last_one_left(iris, port):
    with CheckedCore(iris, port=port, **PATIENT) as core:
        core.load(Weights.of(core.spec, 1.0, -3.0))
        core.wait(core.device.host.hold())
        core.device.client.request([Order(bytes([SEND.code, 1, 0]))])  # half a packet
    assert iris.infer("iris", port=port, **PATIENT) == iris.infer("iris")


def test_other_weights_and_another_margin_need_no_new_build(iris, port):
    other = train("iris", epochs=1, margin=2.0, rule="winner", seed=5).model
    assert other.weights != iris.weights
    assert other.infer("iris", port=port, **PATIENT) == other.infer("iris")
    on_board, here = (
        train("iris", resume=other, epochs=1, **where) for where in ({"port": port} | PATIENT, {})
    )
    assert on_board.model.weights == here.model.weights != other.weights


def test_the_stages_of_a_design_are_loaded_and_read_too():
    options = {"epochs": 1, "hidden": 3, "memory": 8, "rehearse": 1}
    built = train("iris", **options).model
    here = train("iris", resume=built, epochs=1)
    with SimulatedBoard(built.design.blank) as board:
        there = train("iris", resume=built, epochs=1, port=board.port, **PATIENT)
    assert there.model.text() == here.model.with_core(bus="uart").text()


def test_verify_passes_on_a_board_that_holds_other_weights(monkeypatch):
    for module in ("client", "port"):  # each request that it spoils waits for one attempt's share of the time
        monkeypatch.setattr(f"hwperceptron.uart.{module}.ATTEMPTS", 1000)
    with SimulatedBoard(Design.of(SPEC, Weights.of(SPEC, 1.5, 2.0))) as board:
        report = verify(SPEC, exemplars=100, port=board.port, **PATIENT)
    assert (report.failure, report.coverage.missed) == (None, [])
    assert (report.to_json()["cycles"], report.to_json()["engine"]) == (None, None)
    assert report.coverage.to_json()["bins"]["bus_request_byte_lost"]


def test_the_results_are_the_boards_own(iris):
    """It has the model's fingerprints, and other weights."""
    genuine = on_uart(iris.design)
    forged = genuine.with_weights(iris.weights.each(np.negative))
    vars(forged)["identity"] = genuine.identity
    with SimulatedBoard(iris, pins=EnginePins(forged.netlist())) as board:
        with pytest.raises(MismatchError, match=r"^exemplar 0 \(row 0\), unit 0: z is"):
            iris.predict("iris", port=board.port, **PATIENT)
        assert verify(iris, port=board.port, timeout=1).failure.stimulus is None


def test_another_core_is_refused_with_both_descriptions(port):
    with pytest.raises(InputError, match=r"another core \(4 inputs, 3 units, 2 lanes\).*\(13 x s8/5 inputs"):
        train("wine", port=port, **PATIENT)


def test_frozen_cores_that_differ_in_one_weight_are_told_apart():
    built, other = (
        from_weights([1, w], threshold=2, input_format="u1/0").model.freeze("s4/0") for w in (1, 2)
    )
    with SimulatedBoard(built) as board:
        assert built.predict([[1, 1], [0, 1]], port=board.port, **PATIENT).tolist() == [1, 0]
        with pytest.raises(InputError, match=r"another core \(a frozen one\)"):
            other.predict([[1, 1]], port=board.port, **PATIENT)


def test_rows_that_the_board_has_no_room_for_are_refused():
    model = from_weights([1, -2], threshold=10).model
    with SimulatedBoard(model) as board, pytest.raises(InputError, match="build it anew with input_format="):
        model.predict([[20000, 90]], port=board.port, **PATIENT)


def test_a_board_that_is_unplugged_in_mid_job():
    with SimulatedBoard(SPEC) as board, CheckedCore(SPEC, port=board.port, **PATIENT) as core:
        board.unplug()
        with pytest.raises(InputError, match=r"is gone .*check its cable"):
            core.present(some_packets())


def test_a_board_that_is_reset_in_mid_job():
    pins = EnginePins(Design.of(SPEC).netlist())
    with SimulatedBoard(SPEC, pins=pins) as board, CheckedCore(SPEC, port=board.port, **PATIENT) as core:
        for level in (0, 1):
            pins.force("aresetn", level)
            pins.run(np.zeros(0, np.int64), pins.cycle + 2)
        with pytest.raises(InputError, match="was reset"):
            core.present(some_packets())


def test_a_silent_port():
    with bare_terminal() as (_, name), pytest.raises(InputError, match="does not answer; program it"):
        CheckedCore(SPEC, port=name, timeout=0.1)


def test_a_port_that_only_echoes():
    def echo():
        with contextlib.suppress(OSError):
            while True:
                os.write(ours, os.read(ours, 100))

    with bare_terminal() as (ours, name), pytest.raises(InputError, match="bytes, but no sound answer"):
        threading.Thread(target=echo, daemon=True).start()
        CheckedCore(SPEC, port=name, timeout=1)


def test_a_port_that_is_in_use():
    import serial

    refused = pytest.raises(InputError, match="another program is using it")
    with bare_terminal() as (_, name), serial.Serial(name, exclusive=True), refused:
        CheckedCore(SPEC, port=name)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--port", "missing"], "no such port; plug the board in"),
        (["--port", "notes.txt"], "give a board's serial port"),
        (["--baud", "9600"], "add --port"),
        (["--port", "missing", "--engine", "icarus"], "leave out --engine or --port"),
        (["--port", "missing", "--timeout", "0"], "above 0"),
        (["--port", "missing", "--frozen"], "a frozen core cannot learn on a board"),
        (["--port", "missing", "--gaps", "0.5"], "sets its own pace"),
    ],
)
def test_bad_options_are_explained(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    status, report = command(capsys, "run", "and", *words)
    assert status == 2
    assert message in report["error"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_without_pyserial_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "serial", None)
    with pytest.raises(InputError, match=r'-m pip install "(hwperceptron|\.)\[port\]"'):
        CheckedCore(SPEC, port="missing")


def test_the_board_command_removes_its_link_and_replaces_no_file(tmp_path):
    words = [sys.executable, "-m", "hwperceptron", "board", "--inputs", "2", "--link", str(tmp_path / "tty")]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as board:
        try:
            assert f"--port {tmp_path / 'tty'}" in board.stderr.readline()
            assert "File exists" in subprocess.run(words, capture_output=True, text=True).stderr
            CheckedCore(CoreSpec(2), port=str(tmp_path / "tty"), **PATIENT).close()
        finally:
            board.terminate()
    assert (board.returncode, list(tmp_path.iterdir())) == (0, [])
