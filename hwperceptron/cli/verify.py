"""`hwperceptron verify`: a conformance campaign on one core or network."""

import argparse
from pathlib import Path

from hwperceptron.cli import options
from hwperceptron.cli.outcome import DONE, MISMATCH, Outcome, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source_options(parser)
    parser.add_argument(
        "--exemplars",
        metavar="N",
        type=options.whole,
        help="random exemplars after the directed ones (default: 10,000; fewer if long, or on a slow engine)",
    )
    parser.add_argument(
        "--jobs", metavar="N", type=options.whole, default=1, help="processes that share them (default: 1)"
    )
    options.add_seed_option(parser)
    options.add_engine_option(parser)
    options.add_port_options(parser)
    parser.add_argument("--junit", metavar="FILE.xml", type=Path, help="write the results as JUnit XML")
    parser.add_argument(
        "--out",
        metavar="DIR",
        default="verify-failure",
        help="where a failure is saved (default: %(default)s)",
    )


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron._support.files import check_file, write_file
    from hwperceptron.summaries.verification import lines
    from hwperceptron.verification import junit_text, verify

    source = options.source_from(args)
    if args.junit:
        check_file(args.junit)
    report = verify(
        source,
        None,
        args.engine,
        args.exemplars,
        args.seed,
        jobs=args.jobs,
        out=args.out,
        **options.port_options(args),
    )
    if args.junit:
        write_file(args.junit, junit_text(report))
    if report.failure:
        warn(report.failure.mismatch)
    elif report.coverage.missed:
        warn(f"some bins were not hit: {', '.join(report.coverage.missed)}; try more --exemplars")
    return Outcome(
        lambda: lines(report, every_bin=True), report.to_json, MISMATCH if report.failure else DONE
    )
