"""`hwperceptron analyze`: whether one unit can learn the data, with proof."""

import argparse
from pathlib import Path

from hwperceptron._support.file_names import ANALYSIS_PAGE
from hwperceptron.cli import options
from hwperceptron.cli.outcome import Outcome, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data_options(parser)
    options.add_core_options(parser, without=("banks", "frozen"))
    parser.add_argument("--out", metavar="DIR", type=Path, help="write the page analysis.html here")


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.analysis import analyze
    from hwperceptron.summaries import analysis as summary

    if args.out:
        from hwperceptron import report
        from hwperceptron._support.files import check_file

        check_file(args.out / ANALYSIS_PAGE)
    core = options.core_options(args)
    analysis = analyze(args.data, **options.data_options(args), **core)
    assert analysis.table is not None
    for warning in analysis.table.reading.warnings:
        warn(warning)
    written = []
    if args.out:
        written.append(report.write_report(analysis, args.out / ANALYSIS_PAGE, args.command_line))
    return Outcome(
        lambda: [*summary.lines(analysis), *(f"Wrote {path}" for path in written)],
        lambda: summary.to_json(analysis) | {"files": written},
    )
