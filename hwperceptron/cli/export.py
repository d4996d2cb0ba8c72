"""`hwperceptron export`: a core's Verilog or VHDL, test bench, C driver, datasheet and FuseSoC core file."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from hwperceptron.cli import options
from hwperceptron.cli.outcome import Outcome
from hwperceptron.errors import InputError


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
    from hwperceptron.export.loss import Loss
    from hwperceptron.model import Model

    if args.model is None and args.test is not None:
        raise InputError("--test compares the export with its model; give MODEL.json or leave --test out")
    if args.model is None and "inputs" not in options.core_options(args):
        raise InputError("there is nothing to export; give MODEL.json, --core FILE.toml or --inputs N")
    _settle_tiny_tapeout(args)
    trained = None if args.model is None else Model.load(args.model)
    source = options.source_from(args, trained)
    if not args.tiny_tapeout:
        check_export(source, args.out, args.name, args.language)
    spec, model = (source.spec, source) if isinstance(source, Model) else (source, None)
    loss = None
    if trained and model:
        formats = {(each.spec.input_format, each.spec.weight_format) for each in (trained, model)}
        if args.test is not None or len(formats) > 1:
            rows = args.test and trained.read(args.test, labelled=True, **options.file_options(args))
            loss = Loss.between(trained, model, rows)
    fit = tiny_tapeout.fit(Design.given(source)) if args.tiny_tapeout else None
    if fit:
        author = tiny_tapeout.DEFAULT_AUTHOR if args.author is None else args.author
        written = tiny_tapeout.export_tiny_tapeout(source, args.out, args.name, author)
    else:
        written = export_core(source, args.out, args.name, args.language, args.blank)

    def lines() -> Iterator[str]:
        rows = describe.summary(Design.built(source, args.blank)) + ([("Tiles", str(fit))] if fit else [])
        for title, texts in (("Loss", loss.lines() if loss else ()), ("Wrote", written)):
            rows += [("" if number else title, str(text)) for number, text in enumerate(texts)]
        return (f"{title:<10}{text}" for title, text in rows)

    report = {"name": args.name, "core": spec.options(), "files": written}
    report |= {"tiles": fit.tiles, "cell_area_estimate": fit.area} if fit else {}
    return Outcome(lines, lambda: report | {"loss": loss and loss.to_json()})


def _settle_tiny_tapeout(args: argparse.Namespace) -> None:
    """It implies the bus, whichever a model or a core file has."""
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
