"""The simulators that race.py races against. Each gives a function from a count of exemplars to a `Lap`."""

import functools
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyrtl
from race_course import Lap

from hwperceptron.export.hdl import core_verilog
from hwperceptron.spec.layout import exemplar_layout

CXXRTL_SECONDS = 120
LOOP = Path(__file__).with_name("race_loop.cpp").resolve()


def timed(*command, **options):
    """A program's output, and the CPU seconds that it and its children took."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


class Compiled:
    """A course's Verilog in `race_loop.cpp`."""

    def __init__(self, course, folder, cpu="native"):
        self._course, self._folder = course, Path(folder)
        verilog = core_verilog(course.spec, "core")
        (self._folder / "core.v").write_text(verilog)
        # Verilator is up to 1.6 times as fast when it may treat each word of an array as a variable.
        arrays = sorted(set(re.findall(r"(\w+) \[0:", verilog)) - {"memory"})
        splits = "".join(f'split_var -module "*" -var "{name}"\n' for name in arrays)
        (self._folder / "core.vlt").write_text(f"`verilator_config\n{splits}")
        course.packets.beats.tofile(self._folder / "beats.bin")
        self._flags = (
            f"-O3 -march={cpu} -DIN_BYTES={exemplar_layout(course.spec).framing.tdata_bits // 8} "
            f"-DBEAT_BYTES={course.packets.beats.shape[1]} -DOUT_BYTES={course.out_bytes}"
        )

    def verilator(self, flags="", objects="plain"):
        """Also returns the CPU seconds that the build took."""
        options = ["-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-assert", "--no-timing"]
        options += ["--top-module", "core", "-Wno-SPLITVAR", "--Mdir", objects]
        options += ["-CFLAGS", f"{self._flags} {flags}", "-LDFLAGS", f"-O3 {flags}"]
        options += ["-MAKEFLAGS", "OPT_FAST=-O3 OPT_GLOBAL=-O3 OBJCACHE="]
        command = ["verilator", "--cc", "--exe", "--build", *options, "core.vlt", "core.v", LOOP]
        return self._runner(f"{objects}/Vcore"), timed(*command, cwd=self._folder)[1]

    def guided_verilator(self):
        """Built again by the compiler's profile of the very stimulus that it is then timed on."""
        self.verilator("-fprofile-generate", "guided")[0](self._course.long_count // 16)
        for stale in (self._folder / "guided").glob("*.[oa]"):
            stale.unlink()
        return self.verilator("-fprofile-use -Werror=missing-profile", "guided")[0]

    def cxxrtl(self):
        """None if the compiler needs more than `CXXRTL_SECONDS`, as it does for hundreds of lanes."""
        script = "read_verilog core.v; hierarchy -top core; write_cxxrtl -O6 -g0 core.cc"
        timed("yosys", "-q", "-p", script, cwd=self._folder)
        runtime = Path(timed("yosys-config", "--datdir")[0].strip(), "include/backends/cxxrtl/runtime")
        flags = [*self._flags.split(), "-DCXXRTL", "-DNDEBUG", "-I.", f"-I{runtime}"]
        limit = functools.partial(
            resource.setrlimit, resource.RLIMIT_CPU, (CXXRTL_SECONDS, CXXRTL_SECONDS + 5)
        )
        command = ["c++", *flags, LOOP, "-o", "cxxrtl"]
        built = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, preexec_fn=limit)
        if signal.strsignal(signal.SIGXCPU) in built.stderr:
            return None
        if built.returncode:
            sys.exit(built.stderr)
        return self._runner("./cxxrtl")

    def _runner(self, program):
        def lap(count):
            arguments = ["beats.bin", count * self._course.frames, count, self._course.wake_up]
            cycles, seconds, checksum = timed(program, *arguments, cwd=self._folder)[0].split()
            return Lap(int(cycles), float(seconds), int(checksum))

        return lap


def pyrtl_lap(course, simulator, count):
    block = course.design.netlist()
    outputs = list(block.wirevector_subset(pyrtl.Output))
    sim = simulator(block=block, tracer=pyrtl.SimulationTrace(outputs, block=block))
    inputs = dict.fromkeys((wire.name for wire in block.wirevector_subset(pyrtl.Input)), 0)
    sim.step(inputs)
    inputs.update(aresetn=1, m_axis_tready=1)
    for _ in range(course.wake_up):
        sim.step(inputs)
    width = exemplar_layout(course.spec).framing.tdata_bits
    beats = [int.from_bytes(row.tobytes(), "little") for row in course.packets.beats[: count * course.frames]]
    sent, cycles, results, start = 0, 0, [], time.process_time()
    while len(results) < count:
        last, data = divmod(beats[sent % len(beats)], 1 << width)
        sim.step(
            inputs | {"s_axis_tdata": data, "s_axis_tlast": last, "s_axis_tvalid": int(sent < len(beats))}
        )
        sent += sim.inspect("s_axis_tready")
        cycles += 1
        if sim.inspect("m_axis_tvalid"):
            results.append(list(sim.inspect("m_axis_tdata").to_bytes(course.out_bytes, "little")))
    return Lap(cycles, time.process_time() - start, int(np.array(results, np.uint8).view(np.uint32).sum()))
