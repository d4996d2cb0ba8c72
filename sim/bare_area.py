"""The area of bare cores in standard cells, and how near the estimate is that chooses Tiny Tapeout's tiles.

    python sim/bare_area.py sky130hd_tt.lib.gz           # the manual's table, then random cores
    python sim/bare_area.py sky130hd_tt.lib.gz --fit     # print new CELL_AREAS for area/bare.py

Each core takes Yosys a few seconds.
"""

import argparse
import json

import numpy as np
from area_estimate import designs
from scipy.optimize import nnls

from hwperceptron import CoreSpec, train
from hwperceptron.area.bare import bare_counts, cell_area
from hwperceptron.design import Design
from hwperceptron.synthesis import synthesize


def examples():
    iris = train("iris", bus="bare", epochs=20).model
    return {
        "2 x u1/0, s4/0": CoreSpec(2, input_format="u1/0", weight_format="s4/0", bus="bare"),
        "4 x s8/5, s16/5": CoreSpec(4, bus="bare"),
        "the same with a margin": CoreSpec(4, margin=40, bus="bare"),
        "iris": iris,
        "iris, frozen to s8/0": iris.freeze("s8/0"),
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("liberty", help="the cell library")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--cores", type=int, default=12, help="to check on (default: 12)")
    args = parser.parse_args()
    fitting, checking = designs("bare", args.cores)

    def real(design):
        return synthesize(design, liberty=args.liberty, updating=()).cells

    if args.fit:
        relative = [np.array([*bare_counts(each.layer).values()]) / real(each).area for each in fitting]
        fitted = nnls(np.array(relative), np.ones(len(relative)))[0].round(1).tolist()
        print(json.dumps(dict(zip(bare_counts(fitting[0].layer), fitted, strict=True)), indent=4))
        return
    for name, core in examples().items():
        design = Design.given(core)
        cells, cycles = real(design), design.layer.interval(1)
        print(
            json.dumps(
                {"core": name, **cells._asdict(), "estimate": cell_area(design.layer), "cycles": cycles}
            )
        )
    errors = [abs(cell_area(design.layer) / real(design).area - 1) for design in checking]
    print(json.dumps({"median_error": round(np.median(errors), 3), "worst_error": round(max(errors), 3)}))


if __name__ == "__main__":
    main()
