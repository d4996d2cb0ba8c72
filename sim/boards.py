"""Build a model for each board, and have the iCEBreaker's synthesized netlist answer `predict --port`.

    python sim/boards.py [DATA] [--boards NAME ...] [--baud N] [--simulator verilator|icarus]

It learns DATA, wine by default. The netlist is that of the whole board design, power-on reset included, in
Yosys's models of the iCE40's cells. That part needs native Yosys.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from post_synthesis import CELLS, write_cells

from hwperceptron import InputError, Model, SimulatedBoard, build, train
from hwperceptron._support import tools
from hwperceptron.export.hdl import core_verilog
from hwperceptron.export.names import DEFAULT_NAME
from hwperceptron.spec.uart import CHARACTER_BITS
from hwperceptron.synthesis.bitstream import map_board
from hwperceptron.synthesis.boards import BOARDS
from hwperceptron.synthesis.toolchain import find_program
from hwperceptron.uart import on_uart

BOARD = BOARDS["icebreaker"]
POWER_UP_CYCLES = 300
PATIENT = "600"  # seconds, as a netlist of cells is far slower than a board


class NetlistPins:
    """The `Pins` of the board design's cells, in a Verilog simulator."""

    may_answer = True

    def __init__(self, model: Model, baud: int, simulator: str, folder: Path) -> None:
        yosys = find_program("yosys", "native")
        mapped = map_board(
            core_verilog(on_uart(model.design), DEFAULT_NAME), BOARD, DEFAULT_NAME, baud, yosys
        )
        sources = [*write_cells(mapped, BOARD.part, yosys, folder), str(CELLS / "board_bench.v")]
        sources += ["-DNO_ICE40_DEFAULT_ASSIGNMENTS", f"-DRELEASED=1'b{BOARD.active_low:d}"]
        if simulator == "icarus":
            tools.run(["iverilog", "-g2012", "-s", "board_bench", "-o", "bench.vvp", *sources], folder)
            command = [tools.find("vvp"), "-n", "bench.vvp"]
        else:
            flags = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--timescale", "1ps/1ps"]
            flags += ["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]  # optimising takes longer than the run
            tools.run(["verilator", "--binary", "--top-module", "board_bench", *flags, *sources], folder)
            command = [str(folder / "obj_dir" / "Vboard_bench")]
        self._process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.cycle, self.cycles_per_bit = 0, BOARD.cycles_per_bit(baud)
        self._rx = self._tx = True
        self._levels(np.ones(POWER_UP_CYCLES, bool))

    def run(self, edges, until):
        """A few characters at a time, since it cannot stop by itself at the end of an answer."""
        first = self.cycle
        cycles = np.arange(first, min(until, first + 4 * CHARACTER_BITS * self.cycles_per_bit))
        rx = np.logical_xor.accumulate(np.isin(cycles, edges)) ^ self._rx
        printed = self._levels(rx)
        assert set(printed) <= set(b"01"), "serial_tx is unknown"
        tx = np.frombuffer(printed, np.uint8) == ord("1")
        changes = first + np.flatnonzero(np.diff(tx, prepend=self._tx))
        self.cycle, self._rx, self._tx = first + len(cycles), rx[-1], tx[-1]
        return changes

    def close(self):
        self._process.communicate()

    def _levels(self, rx):
        self._process.stdin.write((rx + ord("0")).astype(np.uint8).tobytes() + b"\n")
        self._process.stdin.flush()
        return self._process.stdout.read(len(rx))


def netlist_predicts(model: Model, data: str, baud: int, simulator: str) -> tuple[list[str], int]:
    """The labels that `predict --port` prints, and the cycles that the netlist ran for."""
    with tempfile.TemporaryDirectory() as name:
        model.save(path := Path(name, "model.json"))
        pins = NetlistPins(model, baud, simulator, Path(name))
        with SimulatedBoard(model, pins=pins) as board:
            options = ["--port", board.port, "--baud", str(baud), "--timeout", PATIENT]
            command = [sys.executable, "-m", "hwperceptron", "predict", str(path), data, *options]
            return subprocess.run(
                command, stdout=subprocess.PIPE, text=True, check=True
            ).stdout.splitlines(), pins.cycle


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", default="wine")
    parser.add_argument(
        "--boards", nargs="*", choices=BOARDS, default=["icebreaker", "tangnano9k", "ulx3s-85f"]
    )
    parser.add_argument("--baud", type=int, default=3_000_000, help="of the netlist (default: 3000000)")
    parser.add_argument("--simulator", choices=("verilator", "icarus"), default="verilator")
    args = parser.parse_args()
    try:
        model = train(args.data).model
        for board in args.boards:
            with tempfile.TemporaryDirectory() as folder:
                started, done = time.perf_counter(), build(model, board, folder)
                print(
                    f"{board:<12}{done.area}, {done.mhz} MHz, in {time.perf_counter() - started:.0f} s",
                    flush=True,
                )
        labels, cycles = netlist_predicts(model, args.data, args.baud, args.simulator)
    except InputError as error:
        parser.error(str(error))
    right = labels == [str(label) for label in model.predict(args.data)]
    print(f"{'PASS' if right else 'FAIL'}: the netlist gave {len(labels):,} labels in {cycles:,} cycles")
    return int(not right)


if __name__ == "__main__":
    sys.exit(main())
