"""`hwperceptron build`: a bitstream for a board, by Yosys and nextpnr."""

import argparse
from pathlib import Path

from hwperceptron.cli import options
from hwperceptron.cli.outcome import Outcome, tell_step


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source_options(parser, options.BUS_OPTIONS)
    add = parser.add_argument
    add(
        "--board",
        metavar="NAME",
        required=True,
        help="icebreaker, tangnano9k, or ulx3s-12f, -25f, -45f or -85f; ulx3s alone is the last",
    )
    add("--out", metavar="DIR", type=Path, required=True, help="the folder to write")
    options.add_name_option(parser)
    add(
        "--baud", metavar="N", type=options.whole, default=115200, help="of its serial line (default: 115200)"
    )
    add("--seed", metavar="S", type=options.whole, default=1, help="the placer's (default: 1)")
    options.add_toolchain_option(parser)


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.summaries.synthesis import build_lines
    from hwperceptron.synthesis import build

    done = build(
        options.source_from(args),
        args.board,
        args.out,
        name=args.name,
        baud=args.baud,
        seed=args.seed,
        toolchain=args.toolchain,
        progress=tell_step,
    )
    model = done.model_file if options.core_options(args) else args.model
    predict = done.predict_command(model or "MODEL.json")
    note = "for another size, use --board ulx3s-12f, -25f or -45f" if args.board.lower() == "ulx3s" else None
    return Outcome(lambda: build_lines(done, predict, note), lambda: done.to_json() | {"predict": predict})
