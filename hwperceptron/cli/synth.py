"""`hwperceptron synth`: area, clock rate and exemplars per second, by Yosys and nextpnr."""

import argparse
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from hwperceptron.cli import options
from hwperceptron.cli.outcome import BAD_INPUT, DONE, Outcome, warn

if TYPE_CHECKING:
    from hwperceptron.design import Design
    from hwperceptron.synthesis import CellSynthesis, Pace, Synthesis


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
    from hwperceptron.synthesis import CellSynthesis, synthesize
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
        progress=warn if sys.stderr.isatty() else lambda step: None,
    )
    if isinstance(result, CellSynthesis):
        return Outcome(lambda: _with_stages(design, result.pace, _cell_lines(result)), result.to_json)
    for shortage in result.shortages:
        warn(f"the core does not fit the {result.part.name}: {shortage}")
    if result.shortages and design.layer.weights and not (design.spec.frozen or design.spec.bare):
        warn(
            "reset restores the model's weights from a second copy; with --blank the host loads them instead"
        )
    status = DONE if result.fits else BAD_INPUT
    return Outcome(lambda: _with_stages(design, result.pace, _fpga_lines(result)), result.to_json, status)


def _with_stages(design: "Design", pace: "Pace", lines: Iterator[str]) -> Iterator[str]:
    for number, stage in enumerate(design.describe_stages()):
        yield _line("" if number else "network", stage)
    yield from lines
    if design.spec.rehearse:
        yield _line("", f"for a labelled exemplar with its {design.spec.rehearse:,} rehearsals")
    if pace.hides_updates:
        slower = (
            "the memory draws each rehearsal" if design.spec.rehearse else "it waits for its next exemplar"
        )
        yield _line("", f"these updates cost no cycles: the layer makes them while {slower}")
    if design.spec.bus == "uart":
        yield _line("", "behind the serial line, which is far slower and sets the pace")


def _fpga_lines(result: "Synthesis") -> Iterator[str]:
    from hwperceptron.synthesis.parts import RESOURCES

    yield _line("core", result.spec.describe())
    yield _line("part", f"{result.part.name}, by {' and '.join(result.tools)}")
    for name, used, available in zip(RESOURCES.values(), result.area, result.part.capacity, strict=True):
        yield _line(name, f"{used:,} of {available:,}{' (too many)' * (used > available)}")
    seeds = ", ".join(map(str, result.mhz_by_seed))
    median = f" (median of {seeds})" * (len(result.mhz_by_seed) > 1)
    unplaced = "not placed" if result.part.place else "not placed: that takes the maker's own tools"
    yield _line("clock", unplaced if result.mhz is None else f"{result.mhz:.1f} MHz{median}")
    yield from _pace_lines(result.pace, result.rates)


def _cell_lines(result: "CellSynthesis") -> Iterator[str]:
    yield _line("core", result.spec.describe())
    yield _line("library", f"{result.library}, by {' and '.join(result.tools)}")
    yield _line(
        "cell area", f"{result.cells.area:,.0f} in the library's unit, before buffers, clock tree and wires"
    )
    yield _line("cells", f"{result.cells.number:,}, of which {result.cells.ffs:,} are flip-flops")
    yield from _pace_lines(result.pace, {})


def _pace_lines(pace: "Pace", rates: Mapping[float, float]) -> Iterator[str]:
    yield _line("latency", f"{pace.latency:,} cycles")
    for number, (share, cycles) in enumerate(pace.cycles.items()):
        rate = f", {rates[share] / 1e6:.4g} M exemplars/s" if rates else ""
        yield _line(
            "" if number else "throughput",
            f"{cycles:,.2f} cycles per exemplar{rate} with {100 * share:.3g}% updating",
        )


def _line(name: str, text: str) -> str:
    return f"{name:<12}{text}"
