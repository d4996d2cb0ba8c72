"""`hwperceptron analyze`: whether one unit can learn the data, with proof."""

import argparse

from hwperceptron.cli import options
from hwperceptron.cli.main import Outcome, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data_options(parser)
    options.add_core_options(parser, without=("banks", "frozen"))


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.analysis import analyze, summary

    core = options.core_options(args)
    analysis = analyze(args.data, label=args.label, drop=args.drop, scale=args.scale, **core)
    assert analysis.table is not None
    for warning in analysis.table.reading.warnings:
        warn(warning)
    return Outcome(lambda: summary.lines(analysis), lambda: summary.to_json(analysis))
