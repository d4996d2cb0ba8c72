"""The options of `run` that put the core in a system: a timed source, a FIFO, a slow sink, a waveform."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hwperceptron.cli.options import whole
from hwperceptron.errors import InputError

if TYPE_CHECKING:
    from hwperceptron.simulation import Traffic
    from hwperceptron.simulation.traffic import Arrivals

_SETTINGS = ("fifo", "gaps", "stalls", "clock_mhz", "vcd", "vcd_window")


def add_traffic_options(parser: argparse.ArgumentParser) -> None:
    purpose = "Any of these adds throughput, latency and stalls to the summary. Times are in cycles."
    add = parser.add_argument_group("system options", purpose).add_argument
    add(
        "--arrivals",
        metavar="KIND",
        help="periodic:PERIOD, poisson:MEAN_INTERVAL or bursty:SIZE,PERIOD (default: back to back)",
    )
    add("--fifo", metavar="DEPTH", type=whole, help="exemplars that a FIFO before the core holds")
    add("--overflow", choices=("block", "drop"), help="what a full FIFO does to the source (default: block)")
    add("--gaps", metavar="P", type=float, help="chance that the source pauses in a cycle")
    add("--stalls", metavar="P", type=float, help="chance that the sink is not ready in a cycle")
    add("--clock", metavar="MHZ", type=float, dest="clock_mhz", help="for times in seconds (default: 100)")
    add("--vcd", metavar="FILE", type=Path, help="write a waveform of the training stream")
    add("--vcd-window", metavar="FIRST:END", type=_window, help="its cycles (default: 0:10000)")


def traffic_from(args: argparse.Namespace) -> "Traffic | None":
    given = {name: getattr(args, name) for name in _SETTINGS if getattr(args, name) is not None}
    if not (given or args.arrivals or args.overflow):
        return None
    if args.vcd_window and not args.vcd:
        raise InputError("--vcd-window has no waveform to apply to; add --vcd FILE")
    if args.overflow == "drop" and not (args.arrivals and args.fifo):
        raise InputError("--overflow drop needs a timed source and a FIFO; add --arrivals KIND --fifo DEPTH")
    from hwperceptron.simulation import Traffic

    seed = args.seed or 0
    arrivals = _arrivals(args.arrivals, seed) if args.arrivals else None
    return Traffic(arrivals, drop=args.overflow == "drop", seed=seed, **given)


def _arrivals(text: str, seed: int) -> "Arrivals":
    from hwperceptron.simulation import bursty, periodic, poisson

    kind, _, rest = text.lower().partition(":")
    try:
        numbers = [float(part) for part in rest.split(",")]
    except ValueError:
        numbers = []
    match kind, numbers:
        case "periodic", [period]:
            return periodic(period)
        case "poisson", [mean]:
            return poisson(mean, seed)
        case "bursty", [size, period] if size.is_integer():
            return bursty(int(size), period)
    raise InputError(f"{text!r} is no kind of arrivals; write periodic:100, poisson:100 or bursty:16,2000")


def _window(text: str) -> tuple[int, int]:
    first, colon, end = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError(f"{text!r} is not a first cycle and an end, such as 0:500")
    return whole(first), whole(end)
