"""How fast the simulation is, against its peers and side by side in one run.

usage: python sim/race.py RACE [CORE ...] [--seed S] [--cpu NAME] [--slow]

- `first`: a first `run` of 100 epochs on 5,000 rows against Verilator, on the six reference cores and on
  six random ones. `--seed` draws those again.
- `long`: long streams against Verilator, plain and profile-guided, and Yosys's CXXRTL. `--slow` adds Icarus
  and PyRTL's simulators.
- `two-cores`: what a second processor core gives a checked stream, and `verify`. It goes by the wall clock,
  so it needs a quiet machine.
- `fit`: `fit` on breast_cancer against scikit-learn's Perceptron.

All simulators get the same back-to-back stimulus, on which 10 to 15% of the exemplars update. Cycles that
initialise the weights are left out, and the outputs must be the golden model's. Caches start empty. But for
`two-cores`, all runs on one processor core and times are CPU seconds. `--cpu skylake` holds every compiler to
AVX2.
"""

import argparse
import functools
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyrtl
import simpy
from race_course import Course, Lap, UnfairError, random_spec
from race_peers import Compiled, pyrtl_lap, timed

from hwperceptron.cli.main import main
from hwperceptron.conformance import CheckedDevice
from hwperceptron.engines.jit import native
from hwperceptron.simulation import Device, Traffic
from hwperceptron.spec import REFERENCE_CORES, CoreSpec
from hwperceptron.spec.corefile import core_text

CORES = REFERENCE_CORES | {"events4m": CoreSpec(1 << 22, events=True, max_events=100)}
ROWS, EPOCHS, RANDOM_CORES = 5000, 100, 6
LONGER = 8  # our long laps, against the peers'
VERIFY = "verify --core digits --exemplars 300000 --json"
VERIFY_SEEDS = (1, 2, 3)  # each compiles variants of its own, as a first run does


class Checksum:
    """A monitor that only sums the result beats, as the C++ loop does."""

    def __init__(self, course):
        self.course, self.total = course, 0

    def answered(self, answers):
        self.total += self.course.checksum(answers.beats)

    def admitted(self, batch): ...
    def accessed(self, accesses): ...
    def acted(self, access, position, busy): ...
    def reset(self): ...


def simpy_lap(course, count, engine="jit", checked=False, summed=True, traffic=None, clock=time.process_time):
    env, summer = simpy.Environment(), Checksum(course)
    if checked:
        device = CheckedDevice(env, course.spec, engine, traffic=traffic)
    else:
        device = Device(env, course.spec, engine, monitor=summer if summed else None)
    with device:
        env.run(device.host.access(device.host.map.bias_address()))
        cycle, start = env.now, clock()
        env.run(device.stream(course.packets, count))
        cycles, seconds = env.now - cycle, clock() - start
        if checked:  # the scoreboard has compared every result, which says more than a checksum
            env.run(device.check_state())
            assert device.scoreboard.checked == count
            summer.total = course.expected(count)
    return Lap(cycles, seconds, summer.total)


def print_table(rows):
    """Print each row, a dict, as it comes.

    A float is a ratio, and the last line has their geometric means.
    """
    seen = []
    for row in rows:
        if not seen:
            print("\n|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print(
            "|", " | ".join(f"{c:.2f}x" if isinstance(c, float) else c for c in row.values()), "|", flush=True
        )
        seen.append(row)
    _, *columns = zip(*[row.values() for row in seen], strict=True)
    means = [f"{statistics.geometric_mean(c):.2f}x" if isinstance(c[0], float) else "" for c in columns]
    if any(means):
        print("| Geometric mean |", " | ".join(means), "|")


def millions(rate):
    return f"{rate / 1e6:.{1 if rate >= 1e7 else 2}f} M"


def first(args):
    def courses():
        for name in args.cores or REFERENCE_CORES:
            yield name, Course(CORES[name], ROWS, EPOCHS)
        random, drawn = np.random.default_rng(args.seed), 0
        while drawn < RANDOM_CORES and not args.cores:
            spec = random_spec(random)
            try:
                course = Course(spec, ROWS, EPOCHS)
            except UnfairError:
                continue
            drawn += 1
            shape = f"{spec.units} x {spec.inputs}, {spec.lanes} lanes"
            yield f"{shape}, `{spec.input_format}` and `{spec.weight_format}`", course

    print(f"The random cores are those of --seed {args.seed}")
    print_table(first_run(name, course, args.cpu) for name, course in courses())


def first_run(name, course, cpu):
    with tempfile.TemporaryDirectory() as folder:
        verilator_lap, verilator_build = Compiled(course, folder, cpu).verilator()
        course.write_csv(Path(folder, "rows.csv"))
        Path(folder, "core.toml").write_text(core_text(course.spec))
        words = (
            f"run rows.csv --core core.toml --scale none --no-shuffle --keep last --epochs {EPOCHS} --json"
        )
        environment = os.environ | {"HWPERCEPTRON_CACHE": str(Path(folder, "cache"))}
        child = [sys.executable, Path(__file__).resolve(), "first", "--cpu", cpu, "--child", words]
        run = json.loads(timed(*child, cwd=folder, env=environment)[0])
        verilator = course.best_rate(verilator_lap, course.long_count // 8)
    assert (run["exemplars"], run["updates"]) == (course.count, round(course.updating * course.count))
    seconds, cycles = run["seconds"], run["cycles"]
    return {
        "Core": name,
        "Updating": f"{course.updating:.1%}",
        "Cycles": millions(cycles),
        "Verilator": millions(verilator),
        "`run`": millions(cycles / seconds["simulate"]),
        "Ratio": cycles / seconds["simulate"] / verilator,
        "Verilator's build": f"{verilator_build:.0f} s",
        "Our build": f"{seconds['build']:.2f} s",
        "Ratio with our build alone": cycles / (seconds["simulate"] + seconds["build"]) / verilator,
    }


def long(args):
    courses = {name: Course(CORES[name]) for name in args.cores or REFERENCE_CORES}
    print_table(long_run(name, course, args.cpu) for name, course in courses.items())
    if args.slow:
        print_table(slow_peers(name, course) for name, course in courses.items())


def long_run(name, course, cpu):
    ours, count = functools.partial(simpy_lap, course), course.long_count
    with tempfile.TemporaryDirectory() as folder:
        peers = Compiled(course, folder, cpu)
        plain_lap, guided_lap, cxxrtl_lap = peers.verilator()[0], peers.guided_verilator(), peers.cxxrtl()
        plain, guided = (course.best_rate(lap, count // 4) for lap in (plain_lap, guided_lap))
        cxxrtl = millions(course.best_rate(cxxrtl_lap, count // 100)) if cxxrtl_lap else "not built"
        first_try, *later = course.laps(ours, LONGER * count, tries=2)
        assert ours(count // 4).cycles == plain_lap(count // 4).cycles, "they disagree on the cycle count"
    best, verilator = max(lap.rate for lap in (first_try, *later)), max(plain, guided)
    stalled = functools.partial(ours, checked=True, traffic=Traffic(gaps=0.2, stalls=0.2))
    return {
        "Core": name,
        "Updating": f"{course.updating:.1%}",
        "CXXRTL": cxxrtl,
        "Verilator": millions(plain),
        "Guided": millions(guided),
        "SimPy + JIT": millions(best),
        "To plain": best / plain,
        "To the faster": best / verilator,
        "First try": first_try.rate / verilator,
        "Checked": course.best_rate(functools.partial(ours, checked=True), tries=2) / verilator,
        "Checked, with stalls": course.best_rate(stalled, tries=2) / verilator,
    }


def slow_peers(name, course):
    few = max(2, 400 // (course.frames * course.spec.passes))
    icarus = functools.partial(simpy_lap, course, engine="icarus", clock=time.perf_counter)  # another process
    row = {"Core": name, "Icarus": f"{course.best_rate(icarus, 4 * few, 1):,.0f}"}
    for simulator in (pyrtl.Simulation, pyrtl.FastSimulation, pyrtl.CompiledSimulation):
        rate = course.best_rate(functools.partial(pyrtl_lap, course, simulator), few, 1)
        row[f"`{simulator.__name__}`"] = f"{rate:,.0f}"
    return row


def two_cores(args):
    def row(name):
        course = Course(CORES[name])
        lap = functools.partial(simpy_lap, course, 4 * course.long_count, clock=time.perf_counter)
        laps = [(lap(summed=False).seconds, lap(checked=True).seconds) for _ in range(3)]
        unchecked, checked = map(min, zip(*laps, strict=True))
        times = {"Unchecked": f"{unchecked:.2f} s", "Checked": f"{checked:.2f} s"}
        return {"Core": name, **times, "Ratio": checked / unchecked}

    def verify(words):
        start = time.perf_counter()
        timed(sys.executable, "-m", "hwperceptron", *words.split())
        return time.perf_counter() - start

    def jobs_row(seed):
        one, two = (verify(f"{VERIFY} --seed {seed} --jobs {jobs}") for jobs in (1, 2))
        return {
            "`verify`'s seed": str(seed),
            "One job": f"{one:.1f} s",
            "Two": f"{two:.1f} s",
            "Ratio": one / two,
        }

    print_table(map(row, args.cores or REFERENCE_CORES))
    verify("verify --core digits")  # or the first would compile for the second
    print_table(map(jobs_row, VERIFY_SEEDS))


def fit(_):
    from sklearn.datasets import load_breast_cancer
    from sklearn.linear_model import Perceptron

    from hwperceptron import HardwarePerceptron

    x, y = load_breast_cancer(return_X_y=True)

    def seconds(classifier):
        start = time.process_time()
        classifier.fit(x, y)
        return time.process_time() - start

    def row(what, option, values):
        pairs = []
        for value in values:
            ours = HardwarePerceptron(**{option: value})
            pairs.append((seconds(ours), seconds(Perceptron(max_iter=ours.n_iter_, tol=None))))
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        times = {"`fit`": f"{ours * 1e3:.1f} ms", "scikit-learn": f"{theirs * 1e3:.1f} ms"}
        return {"A new": what, **times, "Ratio": f"{ours / theirs:.1f}x"}

    for options in ({}, {"margin": 1}, {"input_format": "s16/8"}):  # each rule, and 8-bit and 16-bit codes
        for seed in range(100, 110):  # by which time their golden model is machine code
            seconds(HardwarePerceptron(random_state=seed, **options))
    rows = [("seed", "random_state", range(15)), ("margin", "margin", range(10, 160, 10))]
    rows += [("rate", "rate", [0.5, 0.25, 0.125, 0.75, 2.0])]
    rows += [("format", "input_format", ["s6/3", "s7/4", "s9/6", "s10/6", "s12/8"])]
    print_table(row(*each) for each in rows)


RACES = {"first": first, "long": long, "two-cores": two_cores, "fit": fit}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("race", choices=RACES)
    parser.add_argument("cores", nargs="*", metavar="CORE", help=", ".join(CORES))
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(10**6)))
    parser.add_argument("--cpu", default="native")
    parser.add_argument("--slow", action="store_true")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.cores) - set(CORES):
        parser.error(f"there is no core {unknown.pop()}; choose from {', '.join(CORES)}")
    if args.cpu != "native":
        held_back = (*native.host()[:2], args.cpu, "")
        native.host = lambda: held_back
    if args.race != "two-cores" and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    if args.child:
        time.perf_counter = time.process_time  # so that the summary's `seconds` leave out other programs
        sys.exit(main(args.child.split()))
    with tempfile.TemporaryDirectory() as os.environ["HWPERCEPTRON_CACHE"]:
        RACES[args.race](args)
