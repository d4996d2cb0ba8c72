"""`hwperceptron export`: a core's Verilog, test bench, C driver, datasheet and FuseSoC core file."""

import argparse
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwperceptron.cli import options
from hwperceptron.cli.main import Outcome, warn
from hwperceptron.errors import InputError

if TYPE_CHECKING:
    from hwperceptron.model import Model
    from hwperceptron.spec import CoreSpec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL.json", nargs="?", help="the weights after reset (default: all zero)"
    )
    add_name_option(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder to write")
    parser.add_argument(
        "--test", metavar="DATA", help="labelled rows on which to compare the exported core with the model"
    )
    options.add_core_options(parser)


def add_name_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", default="perceptron", help="of the Verilog module (default: %(default)s)")


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.export import check_folder, describe
    from hwperceptron.export.loss import Loss
    from hwperceptron.model import Model

    check_folder(args.out, args.name)
    model = loss = None
    if args.model is not None:
        trained = Model.load(args.model)
        model = _on_core(trained, options.core_options(args))
        formats = {(each.spec.input_format, each.spec.weight_format) for each in (trained, model)}
        if args.test is not None or len(formats) > 1:
            loss = Loss.between(trained, model, args.test)
    elif args.test is not None:
        raise InputError("--test compares the export with its model; give MODEL.json or leave --test out")
    elif options.core_options(args).keys() <= {"frozen"}:
        raise InputError("there is nothing to export; give MODEL.json, --core FILE.toml or --inputs N")
    spec = model.spec if model else options.core_from(args)
    written = write(model or spec, args.out, args.name)

    def lines() -> Iterator[str]:
        rows = (
            describe.summary(spec, model.weights, model.topology) if model else describe.summary(spec, None)
        )
        for title, texts in (("Loss", loss.lines() if loss else ()), ("Wrote", written)):
            rows += [("" if number else title, str(text)) for number, text in enumerate(texts)]
        return (f"{title:<10}{text}" for title, text in rows)

    report = {"name": args.name, "core": spec.options(), "files": written}
    return Outcome(lines, lambda: report | {"loss": loss and dataclasses.asdict(loss)})


def write(source: "CoreSpec | Model", out: Path, name: str) -> list[Path]:
    from hwperceptron.export.folder import export_core, other_benches

    written = export_core(source, out, name)
    for bench in other_benches(out, name):
        warn(f"the vectors of {bench} are now those of {name}; give each core a folder of its own")
    return written


def _on_core(model: "Model", given: dict[str, Any]) -> "Model":
    """Only a frozen core may round the weights: on one that learns, that would change the rule."""
    if given.get("margin") == "auto":
        raise InputError("the margin auto is fitted in training; give a number, or leave --margin out")
    model = dataclasses.replace(model, state=None)  # only the kept weights have to fit
    if not given.get("frozen", model.spec.frozen):
        return model.with_core(**given)
    weight_format = given.pop("weight_format", None)
    return model.freeze(weight_format).with_core(**given)
