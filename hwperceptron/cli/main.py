"""The entry point: choose a command, run it, print its outcome, and turn failures into exit statuses.

A command is a module in this package, named in `COMMANDS`, with two functions:

    def add_arguments(parser: argparse.ArgumentParser) -> None
    def execute(args: argparse.Namespace) -> Outcome

It prints nothing itself, and imports NumPy and the rest inside `execute`, so that `--help` is quick.
"""

import argparse
import atexit
import contextlib
import gc
import importlib
import io
import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from hwperceptron import __version__
from hwperceptron._support.words import printable
from hwperceptron.cli.outcome import BAD_INPUT, BROKEN_PIPE, INTERRUPTED, MISMATCH, PROGRAM, Outcome, warn
from hwperceptron.errors import InputError, MismatchError, on_command_line

COMMANDS = {
    "run": "learn DATA on the simulated core, check every exemplar, and report",
    "predict": "print a model's label for each row of DATA, computed by the simulated core",
    "export": "write a core as Verilog, with a test bench, a C driver and a datasheet",
    "verify": "run directed and random conformance tests on one core, with coverage",
    "replay": "play the stimulus of a failure that verify saved",
    "vectors": "write stimulus and golden results for your own perceptron RTL",
    "compare": "find the first difference between your RTL's results and the vectors",
    "synth": "measure a core's area and clock rate on an FPGA, with Yosys and nextpnr",
    "build": "make a bitstream for an FPGA board, to be used over its serial port",
    "board": "simulate such a board on a pseudo-terminal, for --port",
    "analyze": "prove whether one unit can learn DATA, and with what word widths",
    "explore": "search for the smallest core that learns DATA well enough",
}


@on_command_line()
def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        atexit.register(gc.freeze)  # or else Python takes seconds to pick a large netlist apart
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    as_json = "--json" in words
    try:
        outcome = _attempt(words)
        if as_json:
            print(json.dumps(outcome.to_json(), allow_nan=False, default=_plain))
        else:
            sys.stdout.writelines(f"{printable(line)}\n" for line in outcome.lines())
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Python flushes again as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return BROKEN_PIPE
        return _failure(str(error), BAD_INPUT).status
    return outcome.status


def _attempt(words: list[str]) -> Outcome:
    try:
        args, unknown = _parser(words).parse_known_args(_lists_attached(words) or ["--help"])
        if unknown:
            raise InputError(_unrecognised(unknown, args))
        args.command_line = shlex.join([PROGRAM, *words])
        with contextlib.redirect_stdout(sys.stderr):  # a library's chatter must not spoil the output
            outcome: Outcome = args.execute(args)
        return outcome
    except InputError as error:
        return _failure(str(error), BAD_INPUT)
    except (MemoryError, OSError, ImportError) as error:
        if not _is_out_of_memory(error):
            raise
        return _failure("this job does not fit in memory; use fewer rows or a smaller core", BAD_INPUT)
    except MismatchError as error:
        return _failure(str(error), MISMATCH, mismatches=1)  # checking stops at the first
    except KeyboardInterrupt:
        return _failure("interrupted", INTERRUPTED)


def _is_out_of_memory(error: Exception) -> bool:
    """A library that is loaded late may be the first thing not to fit."""
    return isinstance(error, MemoryError) or "failed to map segment" in f"{error}{error.__context__}"


def _lists_attached(words: Sequence[str]) -> list[str]:
    """argparse would take the list in `--weights -1,1` for an option."""
    attached: list[str] = []
    for word in words:
        if attached and re.fullmatch(r"--[\w-]+", attached[-1]) and re.match(r"-\.?\d.*,", word):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def _unrecognised(unknown: Sequence[str], args: argparse.Namespace) -> str:
    import difflib

    hint = ""
    if "usage" not in args:  # only a command that comes first is given its options
        return f"unrecognized arguments: {' '.join(unknown)}; put the command first, or see {PROGRAM} --help"
    known = re.findall(r"--[\w-]+", args.usage())
    if near := difflib.get_close_matches(unknown[0].partition("=")[0], known, 1, 0.75):
        hint = f"try {near[0]}, or "
    elif re.fullmatch(r"-?[\d.]+,?", unknown[0]):
        hint = "write a list with commas and no spaces, or "
    return f"unrecognized arguments: {' '.join(unknown)}; {hint}see {PROGRAM} {args.command} --help"


def _failure(message: str, status: int, **more: Any) -> Outcome:
    warn(message)
    return Outcome(list, lambda: {"error": message, **more}, status)


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's, and paths and formats as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """A parser that knows every command's name, and the arguments of the one that `words` asks for."""
    parser = _Parser(
        prog=PROGRAM,
        description="A learning perceptron in hardware, simulated cycle by cycle and checked bit for bit.",
        epilog=f"Try: {PROGRAM} run breast_cancer --out build. "
        "Exit status: 0 done, 1 hardware and golden model disagree, 2 bad input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)
    for name, purpose in COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        command = commands.add_parser(name, help=purpose, description=description, allow_abbrev=False)
        if name in words[:1]:
            module = importlib.import_module(f"{__package__}.{name}")
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
            command.set_defaults(execute=module.execute, usage=command.format_usage)
    return parser
