"""Check the area estimate against Yosys, on random cores and on trained models that it was not fitted on.

    python sim/area_estimate.py            # check
    python sim/area_estimate.py --fit      # refit after a change to the circuit, then check

Fitting rewrites hwperceptron/area/costs.py. Each core takes Yosys a few seconds.
The kind `added` is what stages, the gate and weights after reset add to a blank core.
"""

import argparse
import contextlib
import json
from collections import Counter
from pathlib import Path

import numpy as np
from evidence import staged_models
from scipy.optimize import nnls

from hwperceptron import CoreSpec, Format, InputError
from hwperceptron._support.parallel import parallel_map
from hwperceptron.area import costs, estimate_area
from hwperceptron.area.estimate import design_parts
from hwperceptron.design import Design
from hwperceptron.synthesis import synthesize
from hwperceptron.values import Weights

FITTING_SEED, CHECKING_SEED = 0, 1
FITTING_CORES = {"frozen": 24, "learning": 60, "bare": 32}
MOST_SYNAPSES = {"learning": 40, "frozen": 250, "bare": 60}  # larger cores take long and show nothing new


def random_bare_core(random):
    """A frozen or a learning core's options and weights, on the bus bare."""
    spec, weights = random_core("frozen" if random.random() < 0.25 else "learning", random)
    margin = None if spec.frozen or random.random() < 0.4 else 8.0 * spec.inputs
    options = {"inputs": 1 + spec.inputs // 8, "rule": str(random.choice(["rosenblatt", "winner"]))}
    spec = spec.replace(bus="bare", events=False, max_events=None, banks=1, margin=margin, **options)
    if weights is None and random.random() < 0.5:
        return spec, None
    values = random.normal(0, spec.weight_format.max / 4, (spec.units, spec.inputs + 1))
    reals = spec.weight_format.real(spec.weight_format.quantise(values).codes)
    return spec, Weights.of(spec, reals[:, 1:], reals[:, 0])


def random_core(kind, random):
    if kind == "bare":
        return random_bare_core(random)
    inputs, units = round(2 ** random.uniform(1, 8)), int(random.choice([1, 1, 1, 3, 4, 10]))
    x = Format.parse(
        random.choice(["bipolar", "u1/0", "s2/0", "s3/1", "s4/2", "u4/2", "s6/3", "s8/5", "u8/8", "s12/8"])
    )
    options = {"input_format": x, "stream_width": 32 if random.random() < 0.15 else None}
    if kind == "frozen":
        spec = CoreSpec(
            inputs, units, weight_format=Format(int(random.integers(2, 11))), frozen=True, **options
        )
        values = random.normal(0, spec.weight_format.max / 2.5, (units, inputs + 1))
        codes = spec.weight_format.quantise(values).codes
        return spec, Weights.of(spec, codes[:, 1:], codes[:, 0])
    events = bool(random.random() < 0.1 and not x.bipolar)
    lanes = 1 if events else inputs if random.random() < 0.5 else round(inputs ** random.random())
    form = Format(x.bits + int(random.integers(1, 13)), x.fraction)
    banks, rate = int(random.choice([1] * 9 + [8])), int(random.choice([1] * 9 + [3]))
    options["passes"] = int(random.choice([1, 2, 3, 10]))
    return CoreSpec(
        inputs, units, lanes, weight_format=form, rate=rate, events=events, banks=banks, **options
    ), None


def random_cores(kind, count, seed, avoid=()):
    random, cores = np.random.default_rng(seed), {}
    while len(cores) < count:
        with contextlib.suppress(InputError):
            spec, weights = random_core(kind, random)
            if spec.lanes * spec.pass_units <= MOST_SYNAPSES[kind] and spec not in avoid:
                cores[spec] = weights
    return cores


def designs(kind, checked):
    """Those to fit on, and others to check on."""
    if kind == "adapters":
        cores = [CoreSpec(5, lanes=1), CoreSpec(8, 4, lanes=2)], [CoreSpec(12, 2, lanes=1)]
        return [
            [Design.of(core.replace(bus=bus)) for core in each for bus in costs.COSTS[kind]] for each in cores
        ]
    if kind == "added":
        lists = staged_models.FITTING, staged_models.CHECKING[:checked]
        return [[staged_models.trained(**options).design for options in each] for each in lists]
    fitting = random_cores(kind, FITTING_CORES[kind], FITTING_SEED)
    checking = random_cores(kind, checked, CHECKING_SEED, avoid=fitting)
    return [[Design.of(*core) for core in each.items()] for each in (fitting, checking)]


def real_area(design):
    return synthesize(design, area_only=True, updating=()).area


def fit(kind, designs, areas):
    """This kind's costs, none negative, with the least squared relative error. The others stay."""
    names, relative, wanted = list(costs.COSTS[kind]), [], []
    for design, real in zip(designs, areas, strict=True):
        counts, others = Counter(), 0
        for part in design_parts(design):
            if part.kind == kind:
                counts.update(part.counts)
            else:
                others += part.luts
        relative.append([counts[name] / real.luts for name in names])
        wanted.append(1 - others / real.luts)
    fitted, _ = nnls(np.array(relative), np.array(wanted))
    return dict(zip(names, fitted.round(3).tolist(), strict=True))


def write_costs():
    lines = [
        '"""LUTs for each part that is counted. Written by `sim/area_estimate.py --fit`."""',
        "",
        "COSTS = {",
    ]
    for kind, table in costs.COSTS.items():
        lines += [
            f'    "{kind}": {{',
            *(f'        "{name}": {cost},' for name, cost in table.items()),
            "    },",
        ]
    Path(costs.__file__).write_text("\n".join([*lines, "}", ""]))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--fit", action="store_true", help="refit the costs first")
    parser.add_argument("--cores", type=int, default=20, help="of each kind to check on (default: 20)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--kinds", nargs="+", choices=costs.COSTS, default=list(costs.COSTS))
    args = parser.parse_args()
    for kind in args.kinds:
        fitting, checking = designs(kind, args.cores)
        if args.fit:
            costs.COSTS[kind] = fit(kind, fitting, list(parallel_map(real_area, fitting, args.jobs)))
        areas = parallel_map(real_area, checking, args.jobs)
        pairs = [(estimate_area(design), real) for design, real in zip(checking, areas, strict=True)]
        errors = [abs(estimate.luts / real.luts - 1) for estimate, real in pairs]
        figures = {
            "kind": kind,
            "cores": len(pairs),
            "median_lut_error": round(float(np.median(errors)), 3),
            "worst_lut_error": round(max(errors), 3),
            "dsps_exact": sum(estimate.dsps == real.dsps for estimate, real in pairs),
            "rams_exact": sum(estimate.rams == real.rams for estimate, real in pairs),
        }
        print(json.dumps(figures), flush=True)
    if args.fit:
        write_costs()


if __name__ == "__main__":
    main()
