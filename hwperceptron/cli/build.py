"""`hwperceptron build`: a bitstream for a board, by Yosys and nextpnr."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from hwperceptron.cli import options
from hwperceptron.cli.outcome import Outcome, warn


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
    from hwperceptron.summaries.layout import titled
    from hwperceptron.synthesis import build
    from hwperceptron.synthesis.parts import RESOURCES

    done = build(
        options.source_from(args),
        args.board,
        args.out,
        **{name: getattr(args, name) for name in ("name", "baud", "seed", "toolchain")},
        progress=warn if sys.stderr.isatty() else lambda step: None,
    )
    board, model = done.board, done.model_file if options.core_options(args) else args.model
    predict = done.predict_command(model or "MODEL.json")

    def lines() -> Iterator[str]:
        used = zip(done.area, board.part.capacity, RESOURCES.values(), strict=True)
        sizes = ["for another size, use --board ulx3s-12f, -25f or -45f"] * (args.board.lower() == "ulx3s")
        yield from titled(
            {
                "Core": [done.spec.describe()],
                "Board": [f"{board.title} ({board.part.name}), by {' and '.join(done.tools)}", *sizes],
                "Area": [", ".join(f"{need:,} of {have:,} {name}" for need, have, name in used)],
                "Timing": [f"met: {done.mhz:.1f} MHz, for a clock of {board.hertz / 1e6:g} MHz"],
                "Wrote": [", ".join(map(str, done.files))],
            }
        )
        yield from ("", "Program the board, and then use it:", f"  {done.program_command}", f"  {predict}")

    return Outcome(lines, lambda: done.to_json() | {"predict": predict})
