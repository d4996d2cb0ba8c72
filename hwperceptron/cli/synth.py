"""`hwperceptron synth`: area, clock rate and exemplars per second, by Yosys and nextpnr."""

import argparse

from hwperceptron.cli import options
from hwperceptron.cli.outcome import BAD_INPUT, DONE, Outcome, tell_step, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source_options(parser)
    options.add_blank_option(parser)
    add = parser.add_argument
    add(
        "--part",
        help="ecp5-25f, ecp5-45f (default), ecp5-85f, ice40-up5k, ice40-hx8k or gw1nr-9; "
        "for area only, xc7a35t, xc7a100t or xc7z020",
    )
    add(
        "--liberty", metavar="FILE", help="give the area in this library's standard cells, in place of a part"
    )
    add("--area-only", action="store_true", help="skip place and route, and so the clock rate")
    add(
        "--seeds",
        metavar="N",
        type=options.whole,
        default=3,
        help="layouts to take the median of (default: 3)",
    )
    add(
        "--updating",
        metavar="SHARE",
        type=float,
        action="append",
        help="share of exemplars that update; may be repeated (default: 0, 0.05 and 0.25)",
    )
    options.add_toolchain_option(parser)


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.design import Design
    from hwperceptron.summaries.synthesis import synthesis_lines, synthesis_warnings
    from hwperceptron.synthesis import Synthesis, synthesize
    from hwperceptron.synthesis.pace import UPDATE_SHARES

    design = Design.built(options.source_from(args), args.blank)
    result = synthesize(
        design,
        part=args.part,
        liberty=args.liberty,
        area_only=args.area_only,
        seeds=args.seeds,
        updating=args.updating or UPDATE_SHARES,
        toolchain=args.toolchain,
        progress=tell_step,
    )
    status = DONE
    if isinstance(result, Synthesis) and not result.fits:
        status = BAD_INPUT
        for warning in synthesis_warnings(design, result):
            warn(warning)
    return Outcome(lambda: synthesis_lines(design, result), result.to_json, status)
