"""Exports for the buses axi-lite and wishbone: the bench, the driver against the circuit, and a whole SoC."""

import ctypes

import numpy as np
import pyrtl
import pytest
from exported import STRICT, assert_fails, assert_header_compiles, assert_lints, assert_passes, icarus_bench

from hwperceptron import CoreSpec, Exemplars, engines, export_core, train
from hwperceptron._support import tools
from hwperceptron.design import Design
from hwperceptron.engines.base import HALT
from hwperceptron.export.c_header import c_header
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import drive, new_block
from hwperceptron.spec.mailbox import MAILBOX_BUSES
from hwperceptron.verification.specs import design_to_test

RISCV = "riscv64-unknown-elf-gcc"
INFER = -1
BUS = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32, ctypes.c_int, ctypes.c_uint32)
LIBRARY = """
#include <stdint.h>
typedef uint32_t (*bus)(uint32_t, int, uint32_t);
#define D_READ32(base, address) ((bus)(uintptr_t)(base))(address, 0, 0)
#define D_WRITE32(base, address, word) ((bus)(uintptr_t)(base))(address, 1, word)
#include "d.h"
int half_send(volatile void *base, uint32_t word) { return d_send_word_(base, word, 0); }
"""


@pytest.fixture(scope="module")
def iris():
    return train("iris", epochs=2).model


@pytest.mark.parametrize("bus", MAILBOX_BUSES)
def test_the_verilog_lints_and_passes_its_bench_from_an_unknown_state(bus, iris, tmp_path, need):
    need("iverilog", "verilator", "cc", "c++")
    export_core(iris.with_core(bus=bus), tmp_path, "core")
    assert_lints(tmp_path, "core")
    assert_header_compiles(tmp_path, "core")
    bench = icarus_bench(tmp_path, "core")
    assert_passes(bench, tmp_path / "tb")
    expected = tmp_path / "tb/expected.hex"
    expected.write_text("0deadbeef" + expected.read_text()[9:])
    assert_fails(bench, tmp_path / "tb", "line 1 of expected.hex")


def test_the_vhdl_passes_its_bench(tmp_path, need):
    need("ghdl")
    export_core(CoreSpec(2, bus="wishbone"), tmp_path, "core", "vhdl")
    words = ["ghdl", "-c", "--std=08", "../core.vhd", "core_tb.vhd", "-r", "core_tb"]
    assert_passes([*words, "--ieee-asserts=disable-at-0"], tmp_path / "tb")


def test_the_wrapper_goes_when_the_bus_does(tmp_path):
    export_core(CoreSpec(2, bus="wishbone"), tmp_path, "core")
    assert (tmp_path / "core_litex.py").exists()
    export_core(CoreSpec(2), tmp_path, "core")
    assert not (tmp_path / "core_litex.py").exists()


class Chip:
    """A Wishbone core and its compiled driver. Each access of the driver is a bus cycle on the pins."""

    def __init__(self, design, folder):
        (folder / "d.h").write_text("".join(c_header(design, "d")).replace("static inline ", ""))
        (folder / "d.c").write_text(LIBRARY)
        tools.run(["cc", "-std=c99", "-O1", *STRICT, "-shared", "-fPIC", "-o", "d.so", "d.c"], folder)
        self.library, self.base = ctypes.CDLL(str(folder / "d.so")), BUS(self.access)
        self.engine = engines.start("jit", [design.netlist(), _answers()])
        self.engine.run(1)
        self.engine.set("aresetn", 1)
        self.engine.set("wb_sel_i", 15)
        self.plugged_in = True

    def access(self, address, write, word):
        if not self.plugged_in:
            return 0
        for pin, value in {"adr": address // 4, "we": write, "dat": word, "cyc": 1, "stb": 1}.items():
            self.engine.set(f"wb_{pin}_i", value)
        self.engine.run(10_000)  # it halts at the answer
        return self.engine.get("answer")

    def __getattr__(self, name):
        def call(*given):
            words = (each.ctypes.data_as(ctypes.c_void_p) if np.ndim(each) else int(each) for each in given)
            return getattr(self.library, name)(self.base, *words)

        return call


def _answers():
    with new_block() as block:
        clock = Clock(pyrtl.Input(1, "aresetn"))
        answered = pyrtl.Input(1, "wb_ack_o") | pyrtl.Input(1, "wb_err_o")
        clock.when(answered).register("answer", pyrtl.Input(32, "wb_dat_o"))
        drive(pyrtl.Output(1, HALT), answered)
    return block


def random_rows(spec, count):
    random, form = np.random.default_rng(0), spec.input_format
    codes = form.quantise(
        form.real(random.integers(form.min_code, form.max_code + 1, (count, spec.inputs)))
    ).codes
    codes = codes.astype(np.int32)
    codes[:, spec.terms :] = 0
    return codes, random.integers(spec.classes, size=count), random.integers(spec.banks, size=count)


@pytest.mark.parametrize(
    "options",
    [
        {"inputs": 7, "lanes": 7, "input_format": "s11/3"},
        {"inputs": 7, "units": 300, "lanes": 3, "passes": 100, "input_format": "u12/4", "banks": 3},
        {"inputs": 3, "lanes": 1, "input_format": "s32/4", "weight_format": "s16/4"},
        {"inputs": 45, "lanes": 40, "input_format": "bipolar"},
        {"inputs": 9, "units": 3, "events": True, "max_events": 4},
    ],
)
def test_the_driver_learns_and_classifies_as_the_golden_model_does(options, tmp_path, need):
    need("cc")
    spec = CoreSpec(**options, bus="wishbone")
    design, (codes, labels, banks) = Design.of(spec), random_rows(spec, 12)
    chip, golden, x = Chip(design, tmp_path), design.golden(), spec.input_format.real(codes)
    learnt = [chip.d_learn_codes(*row) for row in zip(codes[:6], labels, banks, strict=False)]
    learnt += [chip.d_learn(*row) for row in zip(x[6:], labels[6:], banks[6:], strict=True)]
    assert learnt == golden.present(Exemplars.quantise(spec, x, labels, True, banks)).predicted.tolist()
    classes = golden.present(Exemplars.quantise(spec, x, banks=banks)).predicted.tolist()
    assert [chip.d_classify_codes(*row) for row in zip(codes, banks, strict=True)] == classes
    assert [chip.d_classify(*row) for row in zip(x, banks, strict=True)] == classes
    words = np.zeros((spec.banks, spec.units, spec.inputs + 1), np.int32)
    chip.d_read_model(words)
    assert np.array_equal(spec.weight_format.real(words[..., :-1]), golden.weights.w)
    assert golden.weights.w.any()


@pytest.mark.parametrize("frozen", [False, True])
def test_the_driver_never_gives_another_rows_class_and_recovers(frozen, tmp_path, need):
    need("cc")
    design = design_to_test(CoreSpec(9, 3, frozen=frozen, bus="wishbone"), None, 0)
    chip, row = Chip(design, tmp_path), random_rows(design.spec, 1)[0][0]
    (wanted,) = design.golden().present(Exemplars.quantise(design.spec, [row / 32])).predicted

    assert chip.d_classify_codes(np.full(9, 128, np.int32), 0) == chip.d_classify_codes(row, 1) == -1
    assert chip.d_classify_codes(row, 0) == wanted

    while chip.d_send_codes(-row.clip(-127), INFER, 0) == 0:  # until it is full of results that nobody takes
        pass
    assert chip.d_classify_codes(row, 0) == -1
    assert chip.d_recover() == 0
    assert chip.d_classify_codes(row, 0) == wanted

    chip.half_send(0x81)  # the header of an exemplar to learn
    assert chip.d_recover() == 0
    assert chip.d_classify_codes(row, 0) == wanted

    chip.plugged_in = False
    assert chip.d_classify_codes(row, 0) == -1


def test_the_header_compiles_with_no_library(tmp_path, need):
    need(RISCV)
    (tmp_path / "rows.csv").write_text("size,colour,kind\n1.5,red,a\n2,blue,b\n")
    export_core(train(tmp_path / "rows.csv", epochs=1, bus="axi-lite").model, tmp_path / "out", "core")
    (tmp_path / "user.c").write_text(
        '#include "out/core.h"\nint f(double *row) { return core_classify(0, row, 0); }\n'
    )
    tools.run(
        [RISCV, "-march=rv32i", "-mabi=ilp32", "-ffreestanding", "-std=c99", *STRICT, "-c", "user.c"],
        tmp_path,
    )


def test_firmware_learns_through_a_litex_soc(tmp_path, need):
    need(RISCV, "verilator", module="litex")
    import soc

    random = np.random.default_rng(0)
    labels = random.integers(2, size=40)
    codes = np.rint(random.normal(1500, 150, (40, 5)) + 300 * labels[:, None]).astype(int)
    model = train(codes, labels, raw_format="u12/0", epochs=0, bus="wishbone").model
    outcome = soc.run_firmware(model, codes, labels, tmp_path)
    assert soc.differences(outcome, model, codes, labels) == []
    assert "the weights" in soc.differences(outcome, model, codes, 1 - labels)
    assert outcome.classify_cycles.max() <= 500
