"""A VexRiscv SoC, made with LiteX, whose firmware learns through an exported core. It runs on Verilator.

    python sim/soc.py datatraining.txt --rows 300

Each column goes through a 12-bit ADC. The firmware, sim/soc/firmware.c, learns the rows one by one,
classifies them, and reads the weights back. All that it reports is held to the golden model. It needs the
`dev` extra, Verilator and riscv64-unknown-elf-gcc.
"""

import argparse
import importlib.util
import logging
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from litex.build.generic_platform import Pins
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.build.sim.config import SimConfig
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect.csr import AutoCSR, CSRStorage
from migen import Display, Finish, If, Module, Signal

from hwperceptron import Exemplars, export_core, train
from hwperceptron._support import tools
from hwperceptron.data import read_table
from hwperceptron.spec.mailbox import MAILBOX_BUSES

SOURCES = Path(__file__).with_suffix("")
COMPILER = "riscv64-unknown-elf-gcc"
ADC_BITS = 12
ROM_BYTES, MOST_CYCLES = 0x10000, 50_000_000


class Outcome(NamedTuple):
    online: list[int]  # each row's class, before it was learnt
    classes: list[int]  # and after all were
    by_interrupt: list[int]  # the first row's, taken in the interrupt handler
    words: list[int]  # from NAME_read_model
    learn_cycles: np.ndarray  # of each call
    classify_cycles: np.ndarray
    code_bytes: int


class Console(Module, AutoCSR):
    """Prints each word that the firmware writes, with the cycle. A write to `stop` ends the simulation."""

    def __init__(self):
        self.word, self.stop, cycle = CSRStorage(32, name="word"), CSRStorage(name="stop"), Signal(32)
        self.sync += [
            cycle.eq(cycle + 1),
            If(self.word.re, Display("word %d %d", cycle, self.word.storage)),
            If(self.stop.re | (cycle == MOST_CYCLES), Finish()),
        ]


def run_firmware(model, codes, labels, folder):
    """Export `model` into `folder`, and have the firmware learn these rows through it."""
    export_core(model, folder / "core", "learner")
    soc = _soc(folder / "core/learner_litex.py")
    image, code_bytes = _firmware(soc, codes, labels, folder)
    soc.init_rom("rom", get_mem_data(str(image), endianness="little"))
    soc.platform.build(
        soc, build_dir=str(folder / "soc"), build=True, run=False, sim_config=SimConfig("sys_clk")
    )
    sources = [source[0] for source in soc.platform.sources]
    flags = ["--binary", "-Wno-fatal", "-Wno-lint", "-Wno-style", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    tools.run(["verilator", *flags, "--top-module", "top", str(SOURCES / "top.v"), *sources], folder / "soc")
    lines = tools.run([str(folder / "soc/obj_dir/Vtop")], folder / "soc").stdout.splitlines()

    cycles, words = np.array([line.split()[1:] for line in lines if line.startswith("word")], np.int64).T
    words, rows = words.astype(np.int32).tolist(), len(codes)
    spent = np.diff(cycles[: 4 * rows])[::2]  # a word is written before each call, and its answer after
    answers = words[1 : 4 * rows : 2]
    rest = words[4 * rows :]
    return Outcome(answers[:rows], answers[rows:], rest[:1], rest[1:], spent[:rows], spent[rows:], code_bytes)


def _soc(wrapper):
    logging.disable(logging.INFO)
    platform = SimPlatform("SIM", [("sys_clk", 0, Pins(1))])
    soc = SoCCore(
        platform, 50e6, cpu_type="vexriscv", integrated_rom_size=ROM_BYTES, with_uart=False, with_timer=False
    )
    soc.crg = CRG(platform.request("sys_clk"))
    soc.console = Console()
    spec = importlib.util.spec_from_file_location("learner_litex", wrapper)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.add_to(soc)
    soc.finalize()
    return soc


def _firmware(soc, codes, labels, folder):
    """The ROM's image, and the bytes of code in it.

    No library is linked, so floating point would not link.
    """
    rows = ",\n".join(
        f"{{{{{', '.join(map(str, row))}}}, {label}}}" for row, label in zip(codes, labels, strict=True)
    )
    (folder / "rows.inc").write_text(rows)
    defined = {
        "LEARNER_BASE": soc.bus.regions["learner"].origin,
        "LEARNER_INTERRUPT": soc.irq.locs["learner"],
        "CONSOLE_BASE": soc.csr.regions["console"].origin,
    }
    ram = soc.bus.regions["sram"]
    flags = ["-march=rv32im_zicsr", "-mabi=ilp32", "-O2", "-ffreestanding", "-nostdlib", "-Wall", "-Werror"]
    flags += [f"-D{name}={value}u" for name, value in defined.items()]
    flags += [
        f"-Wl,--defsym=stack_top={ram.origin + ram.size},-Tbss={ram.origin:#x}",
        f"-T{SOURCES / 'firmware.ld'}",
    ]
    tools.run([COMPILER, *flags, "-I.", "-Icore", str(SOURCES / "firmware.c"), "-o", "firmware.elf"], folder)
    objcopy = COMPILER.replace("gcc", "objcopy")
    tools.run([objcopy, "-O", "binary", "firmware.elf", "firmware.bin"], folder)
    tools.run([objcopy, "-O", "binary", "-j", ".text", "firmware.elf", "code.bin"], folder)
    return folder / "firmware.bin", (folder / "code.bin").stat().st_size


def differences(outcome, model, codes, labels):
    """What the firmware reported otherwise than the golden model has it."""
    golden = model.design.golden()
    online = golden.present(Exemplars.quantise(model.inlet, codes, labels)).predicted.tolist()
    classes = golden.present(Exemplars.quantise(model.inlet, codes)).predicted.tolist()
    agrees = {
        "the classes while learning": outcome.online == online,
        "the classes afterwards": outcome.classes == classes,
        "the class by interrupt": outcome.by_interrupt == classes[:1],
        "the weights": model.with_weights(outcome.words).weights == golden.layers[-1].weights,
    }
    return [what for what, same in agrees.items() if not same]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", help="a table whose last column is the label")
    parser.add_argument("--drop", action="append", default=[], help="a column to leave out")
    parser.add_argument("--rows", type=int, default=300, help="how many to learn, evenly spread")
    parser.add_argument("--bus", choices=MAILBOX_BUSES, default="wishbone")
    args = parser.parse_args()

    table = read_table(args.data, drop=args.drop)
    rows = train(table, epochs=0).model.encode(table)
    chosen = np.linspace(0, len(rows.x) - 1, args.rows).astype(int)
    low, span = rows.x.min(axis=0), np.ptp(rows.x, axis=0)
    codes = np.rint((rows.x[chosen] - low) / np.where(span, span, 1) * (2**ADC_BITS - 1)).astype(int)
    labels = rows.labels[chosen]
    model = train(codes, labels, raw_format=f"u{ADC_BITS}/0", epochs=0, bus=args.bus).model
    with tempfile.TemporaryDirectory() as folder:
        outcome = run_firmware(model, codes, labels, Path(folder))

    print(f"Core      {model.spec.describe()}")
    print(f"Firmware  {outcome.code_bytes:,} bytes of code, with no library")
    for what, cycles in (("Learn", outcome.learn_cycles), ("Classify", outcome.classify_cycles)):
        print(f"{what:10}at most {cycles[1:].max()} CPU cycles a row, after {cycles[0]} with a cold cache")
    print(f"Accuracy  {np.mean(outcome.classes == labels):.1%} on the {len(codes)} rows, after one pass")
    wrong = differences(outcome, model, codes, labels)
    print(
        f"FAIL      {' and '.join(wrong)} differ"
        if wrong
        else "PASS      classes and weights equal the golden model's"
    )
    return bool(wrong)


if __name__ == "__main__":
    raise SystemExit(main())
