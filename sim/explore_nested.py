"""Judge `explore` on rows that it never saw: a whole search inside each of five outer folds.

    python sim/explore_nested.py [DATA] [--seed S]

A learning core with a lane for each input, in half the LUTs of the default formats, is compared with the
default core. A frozen one, in --frozen-luts, is compared with scikit-learn's logistic regression.
LUTs are Yosys's, for each fold's own recommended core.
"""

import argparse
import statistics

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from hwperceptron import train
from hwperceptron.data import read_table
from hwperceptron.exploration import explore
from hwperceptron.synthesis import synthesize


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="?", default="breast_cancer")
    parser.add_argument("--seed", type=int, default=0, help="of the outer folds")
    parser.add_argument("--frozen-luts", type=int, default=350, help="(default: 350)")
    parser.add_argument("--no-budget", action="store_true", help="search with no needs stated")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    args = parser.parse_args()
    table = read_table(args.data)
    folds = StratifiedKFold(5, shuffle=True, random_state=args.seed).split(table.values, table.labels)
    accuracy = {name: [] for name in ("default", "learning", "logistic", "frozen")}
    default = train(table, epochs=0).spec
    full = synthesize(default.replace(lanes=default.inputs), area_only=True).area.luts
    luts = {"default": [full], "learning": [], "frozen": []}
    budgets = {"learning": full // 2, "frozen": args.frozen_luts}
    for fold, (seen, unseen) in enumerate(folds, 1):
        rows, test = table.take(seen), table.take(unseen)
        run = train(rows, test=test)
        accuracy["default"].append(run.scores.test.accuracy)
        logistic = LogisticRegression(max_iter=1000).fit(run.rows.x, run.rows.labels)
        accuracy["logistic"].append(logistic.score(run.test_rows.x, run.test_rows.labels))
        for kind, options in ("learning", {"lanes": run.spec.inputs}), ("frozen", {"frozen": True}):
            needs = {} if args.no_budget else {"max_luts": budgets[kind], "synthesize": True}
            found = explore(rows, jobs=args.jobs, **options, **needs)
            spec = found.model.spec
            accuracy[kind].append(np.mean(found.model.predict(test) == test.labels))
            luts[kind].append(synthesize(found.model, area_only=True).area.luts)
            print(
                f"fold {fold} {kind}: {spec.input_format} x {spec.weight_format}, margin {spec.margin}, "
                f"{accuracy[kind][-1]:.2%}, {luts[kind][-1]:,} LUTs, "
                f"found in {found.seconds:.0f} s",
                flush=True,
            )
    for name, scores in accuracy.items():
        area = f", at most {max(luts[name]):,} LUTs" if name in luts else ""
        print(f"{name:9}{statistics.fmean(scores):.2%}{area}")


if __name__ == "__main__":
    main()
