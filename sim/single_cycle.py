"""Measure single_cycle.v on an ECP5, and compare fast30 with it. Both take the method of `synth`.

    python sim/single_cycle.py

Each layout takes a minute or two.
"""

import argparse
import functools
import json
import statistics
from pathlib import Path

from hwperceptron._support.parallel import parallel_map
from hwperceptron.spec import REFERENCE_CORES
from hwperceptron.synthesis import flow, synthesize
from hwperceptron.synthesis.parts import DEFAULT_PART, find_part
from hwperceptron.synthesis.toolchain import find_program

SOURCE = Path(__file__).with_suffix(".v")
SHARES = (0, 0.05, 0.25, 0.5)  # of exemplars that update
TOOLCHAIN = "yowasp"


def measure(seeds, jobs):
    """Its area, and the MHz of each layout. It takes an exemplar in every cycle."""
    part = find_part(DEFAULT_PART)
    yosys, nextpnr = (find_program(name, TOOLCHAIN) for name in ("yosys", part.placer))
    mapped = flow.map_cells(SOURCE.read_text(), SOURCE.stem, part, yosys)
    route = functools.partial(flow.clock_rate, flow.add_harness(mapped, part, yosys), part, nextpnr)
    return mapped.area, list(parallel_map(route, range(1, seeds + 1), jobs))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", type=int, default=3, help="layouts of each design (default: 3)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    args = parser.parse_args()
    area, layouts = measure(args.seeds, args.jobs)
    mhz = statistics.median(layouts)
    print(
        json.dumps({"design": SOURCE.stem, **area._asdict(), "mhz": mhz, "mhz_by_seed": layouts}), flush=True
    )
    ours = synthesize(
        REFERENCE_CORES["fast30"], seeds=args.seeds, updating=SHARES, toolchain=TOOLCHAIN, jobs=args.jobs
    )
    figures = {"design": "fast30", **ours.area._asdict(), "mhz": ours.mhz, "mhz_by_seed": ours.mhz_by_seed}
    ratios = {share: round(rate / 1e6 / mhz, 2) for share, rate in ours.rates.items()}
    print(json.dumps(figures | {"times_as_fast_by_share_updating": ratios}))


if __name__ == "__main__":
    main()
