"""`hwperceptron predict`: a model's label for each row, computed by the simulated core."""

import argparse
from collections.abc import Iterator
from typing import Any

from hwperceptron.cli import options
from hwperceptron.cli.outcome import Outcome, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL.json", help="written by run --out")
    parser.add_argument(
        "data",
        metavar="DATA",
        help="rows with the columns of training, or - for standard input; the label may be absent",
    )
    parser.add_argument(
        "--sums",
        action="store_true",
        help="print CSV: the label, and each unit's z and fire bit, hidden or not",
    )
    options.add_file_options(parser)
    options.add_engine_option(parser)
    options.add_port_options(parser)


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.model import Model

    model = Model.load(args.model)
    model.check_classifies()
    table = model.read(args.data, **options.file_options(args))
    if missing := sum(table.reading.missing.values()):
        warn(f"missing cells, read as in training: {missing:,}")
    answered = model.answer(table, args.engine, with_hidden=args.sums, **options.port_options(args))
    for warning in dict.fromkeys(table.reading.warnings + answered.warnings):
        warn(warning)
    predicted, labels = answered.results.predicted.tolist(), model.classes.labels

    def lines() -> Iterator[str]:
        if args.sums:
            return model.sums_of(answered).csv()
        names = [str(label).replace("\n", "\\n") for label in labels]
        return map(names.__getitem__, predicted)

    report: dict[str, Any] = {"rows": len(table), "clipped": answered.clipped, "mismatches": 0}
    if args.sums:
        report |= {"z": answered.results.z + 0.0, "fire": answered.results.fire}
    if answered.hidden_z is not None:
        report |= {"hidden_z": answered.hidden_z + 0.0, "hidden_fire": answered.hidden_z >= 0}
    return Outcome(lines, lambda: report | {"labels": [labels[at] for at in predicted]})
