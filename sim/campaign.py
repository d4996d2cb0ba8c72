"""Verify many random designs: directed corners, watched random traffic, then a long stream on each.

python sim/campaign.py --specs 1000 --exemplars 100_000_000
"""

import argparse
import functools
import sys
import time
from collections import Counter
from pathlib import Path

from evidence.random_cores import random_design

from hwperceptron._support.parallel import parallel_map
from hwperceptron.design import Design, LearningHidden
from hwperceptron.errors import InputError
from hwperceptron.verification import Verification, verify


def features(design: Design) -> list[str]:
    """The totals that it counts in."""
    spec, inlet = design.spec, design.inlet
    hidden = any(isinstance(stage, LearningHidden) for stage in design.stages)
    kind = "frozen" if spec.frozen else "event" if inlet.events else "folded" if inlet.folded else "parallel"
    has = {
        "the rule winner": spec.rule == "winner",
        "halvings": spec.halvings,
        "updates that overlap": getattr(design.layer.timing, "overlaps", False),
        "a mailbox": spec.bus != "axi",
        "a scaler": spec.raw_format,
        "a memory": spec.memory,
        "a memory that balances": spec.balance,
        "a memory that forgets": spec.horizon,
        "hidden units": hidden,
        "hidden units on events": hidden and inlet.events,
        "hidden units that are recurrent": design.keeps_state,
    }
    return [f"{kind} cores", *(f"cores with {name}" for name, value in has.items() if value)]


def check(seed: int, watched: int, soak: int, engine: str, out: Path) -> tuple[Counter[str], list[str]]:
    """One core's totals, and what there is to say about it."""
    started, design = time.process_time(), random_design(seed)
    report: Verification = verify(
        design, None, engine, watched, seed, soak_exemplars=soak, out=out / str(seed)
    )
    totals = Counter({name: getattr(report, name) for name in ("exemplars", "cycles", "mismatches")})
    totals.update({"weight checks": report.weight_checks, "cores": 1})
    totals.update(features(design))
    totals["CPU milliseconds"] = round(1000 * (time.process_time() - started))
    if failure := report.failure:
        return totals, [
            f"seed {seed}: {failure.mismatch}",
            f"  {design.spec} {design.stages}",
            f"  {failure.command}",
        ]
    totals["cores with every reachable bin hit"] = not report.coverage.missed
    return totals, [f"seed {seed}: missed {name}" for name in report.coverage.missed]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--specs", type=int, default=20, help="random cores")
    parser.add_argument("--exemplars", type=int, default=2_000_000, help="at least so many in all")
    parser.add_argument("--watched", type=int, default=500, help="per core, with every cycle recorded")
    parser.add_argument("--seed", type=int, default=0, help="the first core's; the others count up")
    parser.add_argument("--engine", default="jit")
    parser.add_argument("--jobs", type=int, help="local processes (default: one per core)")
    parser.add_argument("--scheduler", help="a Dask scheduler's address, in place of local processes")
    parser.add_argument("--out", type=Path, default=Path("verify-failure"), help="where failures are saved")
    args = parser.parse_args()
    if args.specs < 1 or min(args.exemplars, args.watched, args.seed) < 0:
        parser.error("give one spec or more, and no negative number")
    soak = max(0, -(-args.exemplars // args.specs) - args.watched)
    task = functools.partial(check, watched=args.watched, soak=soak, engine=args.engine, out=args.out)
    totals: Counter[str] = Counter()
    try:
        for counts, notes in parallel_map(
            task, range(args.seed, args.seed + args.specs), args.jobs, args.scheduler
        ):
            totals.update(counts)
            for note in notes:
                print(note, flush=True)
            if totals["cores"] % 100 == 0:
                print(f"{totals['cores']:,} cores, {totals['exemplars']:,} exemplars", file=sys.stderr)
    except InputError as error:
        parser.error(str(error))
    for name, count in sorted(totals.items()):
        print(f"{count:>15,}  {name}")
    return int(totals["mismatches"] > 0)


if __name__ == "__main__":
    sys.exit(main())
