"""`hwperceptron replay`: play the stimulus of a saved failure again."""

import argparse

from hwperceptron.cli import options
from hwperceptron.cli.main import DONE, MISMATCH, Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stimulus", metavar="FILE.json", help="saved by verify")
    options.add_engine_option(parser)
    parser.add_argument("--vcd", metavar="FILE", help="write a waveform of the last 10,000 cycles")


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.verification import replay

    verdict = replay(args.stimulus, args.engine, args.vcd)
    passed = f"PASS  {verdict.exemplars:,} exemplars, 0 mismatches"
    return Outcome(
        lambda: [f"FAIL  {verdict.mismatch}" if verdict.mismatch else passed],
        lambda: verdict._asdict() | {"mismatches": int(bool(verdict.mismatch))},
        MISMATCH if verdict.mismatch else DONE,
    )
