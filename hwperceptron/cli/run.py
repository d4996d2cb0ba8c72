"""`hwperceptron run`: learn on the simulated core, check every exemplar, and report."""

import argparse
import contextlib
import itertools
import math
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING

from hwperceptron.cli import options
from hwperceptron.cli.outcome import DONE, INTERRUPTED, Outcome, warn
from hwperceptron.cli.traffic import add_traffic_options, traffic_from
from hwperceptron.errors import InputError

if TYPE_CHECKING:
    from hwperceptron.model import Model
    from hwperceptron.training import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data_options(parser)
    add = parser.add_argument_group("training options").add_argument
    add("--test", metavar="FILE", help="rows to test on")
    add("--holdout", metavar="SHARE", type=float, help="test on a random share of DATA's rows, such as 0.2")
    add(
        "--holdout-last",
        metavar="SHARE",
        type=float,
        help="test on its last rows, as suits a log in time order",
    )
    add("--epochs", metavar="N", type=options.whole, help="at most (default: 20; 1,000 for up to 256 rows)")
    add("--shuffle", action=argparse.BooleanOptionalAction, help="a new order each epoch (default: on)")
    options.add_keep_option(add)
    add("--resume", metavar="MODEL.json", help="carry on from a model, for --epochs more")
    add("--online", action="store_true", help="one pass in file order, as the chip learns with no host")
    add("--weights", metavar="W,W", type=_numbers, action="append", help="first weights; once for each unit")
    add("--threshold", metavar="T,T", type=_numbers, help="first thresholds, one for each unit")
    add("--bank", metavar="COL", help="the column that names each row's set of weights")
    options.add_hidden_options(parser)
    options.add_seed_option(parser)
    options.add_engine_option(parser)
    options.add_port_options(parser)
    options.add_core_options(parser)
    add_traffic_options(parser)
    parser.add_argument(
        "--energy",
        metavar="OP,READ,WRITE",
        type=_energies,
        help="your picojoules for a synaptic operation, a weight read and a weight write",
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help="write model.json, the export and report.html here"
    )
    parser.add_argument(
        "--trace", metavar="FILE.csv", help="each exemplar, with the weights after it; - prints a table"
    )
    options.add_name_option(parser)
    parser.set_defaults(scale=None, seed=None)  # a resumed model has its own


def execute(args: argparse.Namespace) -> Outcome:
    started = time.perf_counter()
    from hwperceptron.model import Model
    from hwperceptron.summaries.run import Summary

    resumed = None if args.resume is None else Model.load(args.resume)
    _check_outputs(args, resumed)
    run, interrupted = _train(args, resumed)
    for warning in run.warnings:
        warn(warning)
    if args.vcd and not run.epoch_limit:
        warn("no waveform was written, as it shows training; use --epochs 1")

    written = [args.vcd] if args.vcd and run.stream.exemplars else []
    if not interrupted:
        written += _write_outputs(args, run)
    elif args.out:
        written.append(_save_unfinished(run, args.out))
    summary = Summary(run, args.energy, written, started, interrupted)
    if args.trace == "-" and not interrupted:
        return Outcome(
            lambda: itertools.chain(run.trace.lines(), [""], summary.lines()),
            lambda: summary.to_json() | {"trace": run.trace},
        )
    return Outcome(summary.lines, summary.to_json, INTERRUPTED if interrupted else DONE)


def _trace_file(args: argparse.Namespace) -> Path | None:
    return None if args.trace in (None, "-") else Path(args.trace)


def _check_outputs(args: argparse.Namespace, resumed: "Model | None") -> None:
    """Refuse before training what could not be written after it."""
    from hwperceptron._support import unmarked

    if args.out:
        from hwperceptron.report.run_folder import check_run_folder

        check_run_folder(args.out, args.name, resumed)
    if trace_file := _trace_file(args):
        unmarked.check_file(trace_file)


def _train(args: argparse.Namespace, resumed: "Model | None") -> "tuple[Run, bool]":
    """The run, and whether Ctrl-C cut it short."""
    from hwperceptron.cli.progress import epoch_bar
    from hwperceptron.training import Interrupted, train

    names = "bank test holdout holdout_last epochs shuffle seed keep online weights threshold engine"
    settings = {name: getattr(args, name) for name in names.split()} | options.port_options(args)
    settings |= options.data_options(args) | options.hidden_options(args) | options.core_options(args)
    settings |= {"resume": resumed, "traffic": traffic_from(args), "trace": args.trace is not None}
    try:
        with epoch_bar() as progress:
            return train(args.data, progress=progress, **settings), False
    except Interrupted as stop:
        return stop.run, True


def _write_outputs(args: argparse.Namespace, run: "Run") -> list[Path]:
    """If the folder cannot be written whole, the model at least is saved."""
    from hwperceptron._support import unmarked

    written = []
    if args.out:
        from hwperceptron.report.run_folder import write_run

        try:
            written += write_run(run, args.out, args.name, args.command_line)
        except (KeyboardInterrupt, InputError, MemoryError):
            with contextlib.suppress(InputError):  # the first failure is the one to report
                _save_unfinished(run, args.out)
            raise
    if trace_file := _trace_file(args):
        unmarked.write_file(trace_file, (f"{line}\n" for line in run.trace.csv()))
        written.append(trace_file)
    return written


def _save_unfinished(run: "Run", out: Path) -> Path:
    from hwperceptron.report.run_folder import save_unfinished

    path = save_unfinished(run.model, out)
    warn(f"only the model was saved; carry on with --resume {shlex.quote(str(path))}")
    return path


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers with commas between") from None


def _energies(text: str) -> list[float]:
    values = _numbers(text)
    if len(values) != 3 or not all(0 <= value < math.inf for value in values):
        raise argparse.ArgumentTypeError(f"{text!r} is not three energies, such as 0.2,1.5,2")
    return values
