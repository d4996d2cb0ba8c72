"""CPU time and memory of every feature, on a usual input and on one ten times the size.

usage: python sim/features.py [CASE ...] [--profile]

Each job runs once, in a new process with no compiled netlist in its cache. The golden model's machine code
comes from your own cache, since it is compiled only once after installing. Making a job's input is not timed.
A sampler divides the time into imports, building (netlists and their machine code), real work and the rest.
Real work is clocking the netlist, the golden rule and the libraries that parse tables and write waveforms;
for verify also its checkers, and for export, vectors, analyze and the page their own packages. Growth is the
ratio of the two sizes' times without imports and building. The shares and the peak memory (read from Linux's
/proc) are those of the larger job. Imports take three times as long without the bytecode that pip leaves.
The peer, scikit-learn's Perceptron unless named, gets the larger job in another new process, and the ratio
leaves out imports and building. `--profile` lists where the larger job's time goes.
"""

import argparse
import collections
import contextlib
import importlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hwperceptron as hw
from hwperceptron._support.cache import private_folder
from hwperceptron.cli.main import main

EPOCHS = 5
IMPORTS = r"<frozen importlib|accelerate.py:_compile|_teach_numba"
BUILDING = r"design/design.py:elaborate|:build_bench|:master_blocks|jit/executable.py:(?!observe)"
WORK = r"jit/engine.py:run|golden/\w+.py:present|parse.py:(_parse|parse_pairs)"


def dense(rows, inputs=30, classes=2):
    """Overlapping clouds, so that no run stops early."""
    random = np.random.default_rng(1)
    y = random.permutation(rows) % classes
    x = random.normal(size=(rows, inputs))
    x += random.normal(0, 2 / inputs**0.5, (classes, inputs))[y]
    return x.round(4, out=x), np.where(random.random(rows) < 0.03, (y + 1) % classes, y)


def sparse(rows, inputs=1 << 22, events=100, bits=False):
    from scipy.sparse import csr_array

    random, band = np.random.default_rng(1), inputs // events
    index = random.integers(band, size=(rows, events), dtype=np.int32) + np.arange(events) * band
    index[0, 0], index[0, -1] = 0, inputs - 1
    values = np.ones(index.size) if bits else random.integers(1, 999, index.size) / 8
    starts = np.arange(rows + 1, dtype=np.int32) * events
    return csr_array((values, index.ravel().astype(np.int32), starts), (rows, inputs)), index[:, 1] % 2


def raw(rows):
    x, y = dense(rows)
    return (x * 200).round(), y


def banked(banks):
    x, y = dense(100 * banks)
    x[:, 0] = np.arange(len(x)) % banks
    return x, y


def write(x, y):
    """The rows as the file `data`: CSV, or LIBSVM if they are sparse."""
    if isinstance(x, np.ndarray):
        import pyarrow as pa
        import pyarrow.csv

        pa.csv.write_csv(pa.table({f"x{i}": column for i, column in enumerate(x.T)} | {"y": y}), "data")
    else:
        from sklearn.datasets import dump_svmlight_file

        dump_svmlight_file(x, y, "data")


def command(line):
    def job():
        with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
            assert main(line.split()) == 0

    return lambda *_: job


def write_sheet(x, y):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in np.column_stack([x, y]).tolist():
        sheet.append(row)
    book.save("data.xlsx")


def write_arff(x, y):
    names = "".join(f"@attribute x{at} numeric\n" for at in range(x.shape[1]))
    head = f"@relation data\n{names}@attribute y {{0,1}}\n@data"
    np.savetxt("data.arff", np.column_stack([x, y]), "%g", ",", header=head, comments="")


def write_words(x, y):
    """As `write`, with every third column turned into one of twenty words."""
    import pyarrow as pa
    import pyarrow.csv

    words = np.array([f"kind {at}" for at in range(20)])
    columns = {f"x{i}": c if i % 3 else words[(c * 3 + 10).astype(int) % 20] for i, c in enumerate(x.T)}
    pa.csv.write_csv(pa.table(columns | {"y": y}), "data")


def write_with_model(x, y):
    write(x, y)
    hw.train("data", epochs=1).model.save("model.json")


def train(**options):
    return lambda x, y: lambda: hw.train(x, y, **{"epochs": EPOCHS} | options).scores


def growing(option, **options):
    """The data and the job for training on the same rows, with a larger and larger option."""
    return lambda size: (size,), lambda size: train(**options, **{option: size})(*dense(2000))


def ours(**options):
    return hw.HardwarePerceptron(**{"epochs": EPOCHS} | options)


def theirs(epochs=EPOCHS):
    from sklearn.linear_model import Perceptron

    return Perceptron(max_iter=epochs, tol=None)


def fit(classifier, **options):
    return lambda x, y: partial(classifier(**options).fit, x, y)


def predict(classifier, **options):
    return lambda x, y: partial(classifier(**options).fit(x[:1000], y[:1000]).predict, x)


def fit_frozen(x, y):
    return lambda: ours(frozen=True, weight_format="s6/0").fit(x, y).score(x, y)


def row_by_row(method):
    def prepare(classifier, x, y):
        call = getattr(classifier().partial_fit(x[:100], y[:100], classes=[0, 1]), method)
        columns = (x, y) if method == "partial_fit" else (x,)
        rows = [[column[k : k + 1] for column in columns] for k in range(len(y))]
        return lambda: [call(*row) for row in rows]

    return partial(prepare, ours), partial(prepare, theirs)


def call(name, *arguments):
    """A job that is one call of a library."""
    module, _, function = name.rpartition(".")
    return lambda *_: lambda: getattr(importlib.import_module(module), function)(*arguments)


def report(x, y):
    run = hw.train(x, y, epochs=EPOCHS)
    assert run.scores and run.unquantised
    return lambda: hw.write_report(run, "out")


def model_by_row(x, y):
    model = hw.train(x[:100], y[:100], epochs=EPOCHS).model
    return lambda: [model.predict(x[k : k + 1]) for k in range(len(x))]


def own_system(x, y):
    """Two cores in one SimPy environment, each sent 100 rows at a time by a process that reads a counter."""
    import simpy

    spec = hw.CoreSpec(x.shape[1])
    packets = hw.pack(spec, hw.Exemplars.quantise(spec, x, y))

    def feed(device):
        for first in range(0, len(x), 100):
            yield device.send(packets, np.arange(first, first + 100))
            yield device.host.read("UPDATES")

    def job():
        env = simpy.Environment()
        env.run(env.all_of([env.process(feed(hw.CheckedDevice(env, spec))) for _ in range(2)]))

    return job


def recall(x, _):
    signs = np.where(x > 0, 1, -1)
    return lambda: hw.store(signs[:6]).model.infer(signs)


def recurrent(x, _):
    w = np.random.default_rng(1).integers(-3, 4, (4, x.shape[1] + 4))
    network = hw.recurrent(hw.layer(w, 0.5), hw.layer(w[:1, :4], 0.5))
    return lambda: network.infer(x > 0)


class Case(NamedTuple):
    about: str
    size: int  # the usual one
    data: Callable  # from a size to rows and labels
    job: Callable  # from those to the function that is timed
    peer: Callable | None = None
    files: Callable | None = None  # writes the rows for a job that reads them, in a process of its own
    work: str = WORK


def sized(template):
    """A command that takes no data, only the size."""
    return {"data": lambda size: (size,), "job": lambda size: command(template.format(size))()}


RUN, PREDICT = f"run data --epochs {EPOCHS}", command("predict model.json data")
RUN_OUT, TRAFFIC = command(f"{RUN} --out out"), command(f"{RUN} --arrivals poisson:12 --fifo 16 --stalls 0.2")
READERS = call("hwperceptron.data.read_table", "data"), call("pyarrow.csv.read_csv", "data")
SHEET, ARFF = (call("hwperceptron.data.read_table", f"data.{kind}") for kind in ("xlsx", "arff"))
WAVEFORM = "run digits --vcd w.vcd --vcd-window 0:{} --epochs 2"
VHDL = "export --inputs {0} --lanes {0} --language vhdl --out o"
ONLINE = {"online": True, "epochs": None}
HELD, WIDER = growing("memory", **ONLINE), growing("hidden")
PARSING, WRITING = r"/openpyxl/", WORK + r"|verification/vectors"
EXPORTING, ANALYSING, DRAWING = r"hwperceptron/export/", r"hwperceptron/analysis/", r"hwperceptron/report/"
VERIFYING = WORK + r"|verification/(checker|\w+_rules|coverage|watch)"
few, wide, classes = partial(dense, inputs=4, classes=3), partial(dense, 2000), partial(dense, 5000, 30)
bits, cues, digits = partial(sparse, bits=True), partial(dense, inputs=64), partial(dense, 20_000, classes=10)
CASES = {
    "load": Case("`read_table`: CSV rows x 30 (peer: Arrow)", 100_000, dense, *READERS, write),
    "load-xlsx": Case("`read_table`: xlsx rows x 30", 3000, dense, SHEET, files=write_sheet, work=PARSING),
    "load-arff": Case("`read_table`: ARFF rows x 30", 30_000, dense, ARFF, files=write_arff),
    "run": Case("`run --out`: CSV rows x 30", 100_000, dense, RUN_OUT, files=write),
    "run-text": Case("the same with 10 columns of words", 20_000, dense, RUN_OUT, files=write_words),
    "run-inputs": Case("`run --out`: inputs x 2,000 rows", 500, wide, RUN_OUT, files=write),
    "run-classes": Case("`run --out`: classes", 100, classes, RUN_OUT, files=write),
    "run-events": Case("`run --out`: LIBSVM rows, 100 of 4,194,304", 10_000, sparse, RUN_OUT, files=write),
    "run-bits": Case("the same with 0/1 values", 10_000, bits, RUN_OUT, files=write),
    "run-epochs": Case("`run xor`: epochs", 1000, **sized("run xor --epochs {}")),
    "run-traffic": Case("`run` with a FIFO and stalls: rows", 30_000, dense, TRAFFIC, files=write),
    "run-vcd": Case("`run --vcd`: cycles", 10_000, **sized(WAVEFORM), work=WORK + "|/vcd/"),
    "run-trace": Case("`run --trace`: CSV rows x 4", 2000, few, command(f"{RUN} --trace t.csv"), files=write),
    "predict": Case("`predict`: CSV rows", 100_000, dense, PREDICT, files=write_with_model),
    "predict-events": Case("`predict`: LIBSVM rows", 10_000, sparse, PREDICT, files=write_with_model),
    "export": Case(
        "`export`: lanes", 100, **sized("export --inputs {0} --lanes {0} --out o"), work=EXPORTING
    ),
    "export-vhdl": Case("the same in VHDL", 100, **sized(VHDL), work=EXPORTING),
    "verify": Case(
        "`verify`: exemplars", 10_000, **sized("verify --core digits --exemplars {}"), work=VERIFYING
    ),
    "vectors": Case(
        "`vectors`: exemplars", 2000, **sized("vectors --core digits --exemplars {} --out o"), work=WRITING
    ),
    "explore": Case("`explore`: CSV rows", 500, dense, command("explore data --jobs 1"), files=write),
    "analyze": Case("`analyze`: CSV rows", 5000, dense, command("analyze data"), files=write, work=ANALYSING),
    "train-events": Case("`train`: sparse rows, 100 of 4,194,304", 10_000, sparse, train(), fit(theirs)),
    "train-banks": Case("`train`: banks of 100 rows", 400, banked, train(bank=1)),
    "train-hidden": Case("`train`, 32 hidden units: rows", 10_000, dense, train(hidden=32)),
    "train-passes": Case("`train`, 10 passes: classes", 30, classes, train(passes=10)),
    "train-memory": Case("`train`, online with a memory: rows", 20_000, dense, train(**ONLINE, memory=1024)),
    "train-held": Case("the same on 2,000 rows: memory", 4096, *HELD),
    "train-scaler": Case("`train` with a scaler: rows", 20_000, raw, train(raw_format="s12/0")),
    "train-wider": Case("`train` on 2,000 rows: hidden units", 32, *WIDER),
    "train-axi-lite": Case("`train` over AXI4-Lite: rows", 5000, dense, train(bus="axi-lite")),
    "train-wishbone": Case("`train` over Wishbone: rows", 5000, dense, train(bus="wishbone")),
    "train-uart": Case("`train` over a UART: rows", 100, dense, train(bus="uart")),
    "train-bare": Case("`train` on bare pins: rows", 5000, dense, train(bus="bare")),
    "madaline": Case("`train`, Madaline: rows", 2000, dense, train(hidden=5, hidden_rule="madaline")),
    "recurrent": Case("recurrent network: steps", 20_000, few, recurrent),
    "symmetric": Case("symmetric network of 64: cues", 500, cues, recall),
    "own-system": Case("two cores in SimPy: rows", 10_000, dense, own_system),
    "report": Case("`write_report`: rows", 10_000, dense, report, work=DRAWING),
    "fit": Case("`fit`: rows", 50_000, dense, fit(ours), fit(theirs)),
    "fit-inputs": Case("`fit`: inputs x 2,000 rows", 500, wide, fit(ours), fit(theirs)),
    "fit-classes": Case("`fit`: classes", 30, classes, fit(ours), fit(theirs)),
    "fit-small": Case("`fit`, 1,000 epochs: rows", 25, few, fit(ours, epochs=1000), fit(theirs, epochs=1000)),
    "frozen": Case("frozen `predict`: rows", 100_000, dense, predict(ours, frozen=True), predict(theirs)),
    "frozen-wide": Case("frozen `fit` and `score`: inputs", 78, digits, fit_frozen),
    "one-model": Case("one-row `Model.predict`: calls", 500, dense, model_by_row, row_by_row("predict")[1]),
    "one-predict": Case("one-row `predict`: calls", 500, dense, *row_by_row("predict")),
    "one-fit": Case("one-row `partial_fit`: calls", 500, dense, *row_by_row("partial_fit")),
    "one-event": Case("the same, 100 of 4,194,304", 100, sparse, *row_by_row("partial_fit")),
}


def sampled(job, work):
    """The job's CPU seconds by kind, and by the functions of the package that were on the stack."""
    kinds, places, stacks = (collections.Counter() for _ in range(3))
    last = time.process_time()

    def sample(_, frame):
        nonlocal last
        stack, before, last = [], last, (now := time.process_time())  # first, as samples can nest
        while frame:
            stack.append(frame.f_code)
            frame = frame.f_back
        stacks[tuple(stack)] += now - before

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)
    job()
    signal.setitimer(signal.ITIMER_PROF, 0)
    sample(None, None)
    patterns = {"imports": IMPORTS, "building": BUILDING, "work": work, "rest": ""}
    for stack, seconds in stacks.items():
        names = [f"{code.co_filename}:{code.co_name}" for code in stack]
        kind = next(kind for kind, pattern in patterns.items() if re.search(pattern, " ".join(names)))
        kinds[kind] += seconds
        for name in {name for name in names if "hwperceptron/" in name}:
            places[f"{kind}: {name.rpartition('hwperceptron/')[2]}"] += seconds
    return {kind: kinds[kind] for kind in patterns} | {"places": places.most_common(45)}


def child(name, size, part):
    case = CASES[name]
    warnings.simplefilter("ignore")
    if part == "files":
        return case.files(*case.data(size))
    job = getattr(case, part)(*() if case.files else case.data(size))
    times = sampled(job, case.work)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return times | {"peak": int(peak[1]) * 1024}


def measure(name, size, parts):
    def spawn(part):
        words = [sys.executable, Path(__file__).resolve(), name, "--child", str(size), part]
        (cache := Path(folder, part)).mkdir()
        (cache / "numba").symlink_to(private_folder("numba").resolve())
        environment = os.environ | {"HWPERCEPTRON_CACHE": str(cache), "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{name} failed:\n{done.stderr}")
        return json.loads(done.stdout)

    with tempfile.TemporaryDirectory() as folder:
        return {part: spawn(part) for part in parts if getattr(CASES[name], part)}


def net(times):
    return times["work"] + times["rest"]


def total(times):
    return net(times) + times["imports"] + times["building"]


def row(name, profile):
    case = CASES[name]
    small = measure(name, case.size, ("files", "job"))["job"]
    measured = measure(name, 10 * case.size, ("files", "job", "peer"))
    large, peer = measured["job"], measured.get("peer")
    shares = (f"{large[kind] / total(large):.0%}" for kind in ("imports", "building", "work", "rest"))
    cells = [name, case.about, f"{case.size:,}", f"{total(small):.2f}", f"{total(large):.2f}"]
    cells += [f"{net(large) / net(small):.1f}x", f"{large['peak'] / 1e6:,.0f}", *shares]
    print("|", " | ".join([*cells, f"{net(large) / net(peer):.1f}x" if peer else ""]), "|", flush=True)
    for place, seconds in large["places"] if profile else ():
        print(f"{seconds:8.2f} {place}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--profile", action="store_true")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}; choose from {', '.join(CASES)}")
    if args.child:
        print(json.dumps(child(args.cases[0], int(args.child[0]), args.child[1])))
    else:
        heads = "Case|Job: what grows|Size|CPU s|At 10x|Growth|Peak MB|Imports|Building|Work|Rest|To peer"
        print("|", " | ".join(heads.split("|")), "|\n" + "|---" * (heads.count("|") + 1) + "|")
        for name in args.cases or CASES:
            row(name, args.profile)
