"""`hwperceptron explore`: find the smallest core that does the job."""

import argparse
import sys
from pathlib import Path

from hwperceptron.cli import options
from hwperceptron.cli.outcome import BAD_INPUT, DONE, Outcome, warn

_SETTINGS = (
    "seed min_accuracy max_luts max_dsps min_throughput clock_mhz synthesize place "
    "folds max_rows epochs keep jobs scheduler out"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data_options(parser)
    add = parser.add_argument_group(
        "needs", "With neither accuracy nor LUTs: the smallest core within half a point of the best accuracy."
    ).add_argument
    add(
        "--min-accuracy",
        metavar="SHARE",
        type=float,
        help="the smallest core that reaches this, such as 0.95",
    )
    add("--max-luts", metavar="N", type=options.whole, help="alone: the most accurate core within it")
    add("--max-dsps", metavar="N", type=options.whole, help="0 for a core with no multipliers")
    add("--min-throughput", metavar="PER_SECOND", type=float, help="exemplars a second, such as 20e6")
    add(
        "--clock",
        metavar="MHZ",
        type=float,
        dest="clock_mhz",
        help="the clock that throughput assumes (default: 100)",
    )
    add = parser.add_argument_group(
        "search options", "A core option that is given is not searched."
    ).add_argument
    add("--synthesize", action="store_true", help="take the finalists' area from Yosys, not the estimate")
    add("--place", action="store_true", help="also take their clock rate from nextpnr")
    add("--folds", metavar="K", type=options.whole, help="for cross-validation (default: 5)")
    add("--max-rows", metavar="N", type=options.whole, help="search on a sample this large (default: 5,000)")
    add("--epochs", metavar="N", type=options.whole, help="at most (default: 20)")
    options.add_keep_option(add)
    add("--jobs", metavar="N", type=options.whole, help="local processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    options.add_hidden_options(parser)
    options.add_seed_option(parser)
    options.add_core_options(parser, without=("banks",))
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        help="write model.json, exploration.html and any core.toml here; a search resumes from it",
    )


def execute(args: argparse.Namespace) -> Outcome:
    from tqdm import tqdm

    from hwperceptron.exploration import explore
    from hwperceptron.summaries.exploration import lines

    settings = {name: value for name in _SETTINGS.split() if (value := getattr(args, name)) is not None}
    settings |= options.data_options(args) | options.hidden_options(args)
    if args.out:
        from hwperceptron.report import report_html

        settings["page"] = lambda found: report_html(found, args.command_line)
    with tqdm(unit="trial", leave=False, disable=not sys.stderr.isatty()) as bar:

        def show(done: int, planned: int) -> None:
            bar.total = planned
            bar.update(done - bar.n)

        found = explore(args.data, progress=show, **settings, **options.core_options(args))
    for warning in found.warnings + ([found.shortfall] if found.shortfall else []):
        warn(warning)
    return Outcome(lambda: lines(found), found.to_json, DONE if found.recommended else BAD_INPUT)
