"""`hwperceptron export`: a core's Verilog or VHDL, test bench, C driver, datasheet and FuseSoC core file."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hwperceptron.cli import options
from hwperceptron.cli.outcome import Outcome
from hwperceptron.errors import InputError

if TYPE_CHECKING:
    from hwperceptron.export.loss import Loss
    from hwperceptron.model import Model

_MARGIN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source_options(parser)
    options.add_blank_option(parser)
    options.add_name_option(parser)
    parser.add_argument(
        "--language",
        type=str.lower,
        choices=("verilog", "vhdl"),
        default="verilog",
        help="Verilog-2005 (default) or VHDL-2008",
    )
    parser.add_argument(
        "--tiny-tapeout",
        action="store_true",
        help="write a Tiny Tapeout project round a core with --bus bare",
    )
    parser.add_argument("--author", metavar="TEXT", help="of that project (default: Anonymous)")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder to write")
    parser.add_argument(
        "--test", metavar="DATA", help="labelled rows on which to compare the exported core with the model"
    )
    options.add_file_options(parser)


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.design import Design
    from hwperceptron.export import check_export, describe, export_core, tiny_tapeout
    from hwperceptron.model import Model
    from hwperceptron.summaries.layout import aligned, by_title

    if args.model is None and args.test is not None:
        raise InputError("--test compares the export with its model; give MODEL.json or leave --test out")
    if args.model is None and "inputs" not in options.core_options(args):
        raise InputError("there is nothing to export; give MODEL.json, --core FILE.toml or --inputs N")
    _settle_tiny_tapeout(args)
    trained = None if args.model is None else Model.load(args.model)
    source = options.source_from(args, trained)
    if not args.tiny_tapeout:
        check_export(source, args.out, args.name, args.language)
    loss = _loss(args, trained, source) if trained and isinstance(source, Model) else None
    fit = tiny_tapeout.fit(Design.given(source)) if args.tiny_tapeout else None
    if fit:
        author = tiny_tapeout.DEFAULT_AUTHOR if args.author is None else args.author
        written = tiny_tapeout.export_tiny_tapeout(source, args.out, args.name, author)
    else:
        written = export_core(source, args.out, args.name, args.language, args.blank)

    sections = by_title(describe.summary(Design.built(source, args.blank)))
    report = {"name": args.name, "core": Design.given(source).spec.options(), "files": written}
    if fit:
        sections["Tiles"] = [str(fit)]
        report |= {"tiles": fit.tiles, "cell_area_estimate": fit.area}
    sections |= {"Loss": list(loss.lines()) if loss else [], "Wrote": [str(path) for path in written]}
    return Outcome(lambda: aligned(sections, _MARGIN), lambda: report | {"loss": loss and loss.to_json()})


def _loss(args: argparse.Namespace, trained: "Model", exported: "Model") -> "Loss | None":
    """If there are rows to test on, or the export has other formats than the model."""
    from hwperceptron.export.loss import Loss

    if args.test is not None:
        rows = trained.read(args.test, labelled=True, **options.file_options(args))
        return Loss.between(trained, exported, rows)
    old, new = trained.spec, exported.spec
    if (old.input_format, old.weight_format) == (new.input_format, new.weight_format):
        return None
    return Loss.between(trained, exported)


def _settle_tiny_tapeout(args: argparse.Namespace) -> None:
    """Refuse options that do not go with --tiny-tapeout.

    It sets the bus, whichever a model or a core file has.
    """
    if not args.tiny_tapeout:
        if args.author is not None:
            raise InputError(
                "only a Tiny Tapeout project has an author; add --tiny-tapeout or leave --author out"
            )
    elif args.blank:
        raise InputError("a Tiny Tapeout project has no driver to load a model with; leave out --blank")
    elif args.language != "verilog":
        raise InputError("a Tiny Tapeout project is in Verilog; leave out --language")
    elif str(getattr(args, "bus", None) or "bare").strip().lower() != "bare":
        raise InputError("a Tiny Tapeout project has the bus bare; leave out --bus")
    else:
        args.bus = "bare"
