"""Options that several commands share. One that the user leaves out is absent or `None`: it is derived."""

import argparse
import dataclasses
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from hwperceptron.engines import ENGINES
from hwperceptron.errors import InputError

if TYPE_CHECKING:
    from hwperceptron.model import Model
    from hwperceptron.spec import CoreSpec


def whole(text: str) -> int:
    """An argparse type: 0, 1, 2 and so on."""
    if not (text.isascii() and text.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _margin(text: str) -> float | str | None:
    if text == "none":
        return None
    if text == "auto":
        return text
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, auto or none") from None


def _option(metavar: str, kind: Any, purpose: str) -> dict[str, Any]:
    return {"metavar": metavar, "type": kind, "help": purpose}


_CORE_OPTIONS = {
    "inputs": _option("N", whole, "inputs per exemplar"),
    "units": _option("M", whole, "threshold units: one for two classes, else one for each"),
    "lanes": _option("L", whole, "inputs taken per cycle (default: suits a small FPGA)"),
    "passes": _option(
        "P", whole, "sum the units in up to P groups, which share multipliers (default: 1 with --lanes)"
    ),
    "input_format": _option("F", str, "s8/5 (signed, 8 bits, 5 of them fractional), u8/8, u1/0 or bipolar"),
    "weight_format": _option("F", str, "such as s16/5; the bias has it too"),
    "rule": _option(
        "NAME", str, "rosenblatt: each unit for itself; winner: the label's unit against its rival"
    ),
    "rate": _option("C", float, "learning rate, rounded to a binary fraction (default: 1)"),
    "margin": _option(
        "M", _margin, "also learn when abs(z) <= M; auto fits it to DATA, and none turns it off"
    ),
    "events": {
        "action": argparse.BooleanOptionalAction,
        "help": "take only active inputs, as address events",
    },
    "max_events": _option("N", whole, "most events in one exemplar"),
    "banks": _option("B", whole, "weight sets, of which each exemplar names one"),
    "bus": _option("NAME", str, "axi (default), axi-lite, wishbone, uart or bare"),
    "stream_width": _option("BITS", whole, "width of both TDATA ports, such as 32 or 64"),
    "framing": _option(
        "KIND", str, "packet (default), or batch: one TLAST for a whole buffer, as a DMA sends"
    ),
    "frozen": {"action": "store_true", "help": "constant weights: a core that only infers"},
    "halvings": _option("K", whole, "let the host halve the rate up to K times while the core runs"),
    "raw_format": _option("F", str, "the numbers are raw codes in F, such as u12/0, which the core scales"),
    "memory": _option("N", whole, "keep a sample of N labelled exemplars on the chip, and rehearse them"),
    "rehearse": _option("R", whole, "learn from R of those after each new one (default: 32)"),
    "balance": {"action": argparse.BooleanOptionalAction, "help": "present each class equally often"},
    "horizon": _option("H", whole, "let the memory forget: its sample is mostly of the last H exemplars"),
}


BUS_OPTIONS = ("bus", "stream_width", "framing")  # a board has no choice of these


def add_core_options(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    """Add `--core` and an option for each field of `CoreSpec` but those named in `without`."""
    group = parser.add_argument_group("core options", "Whatever is not given is derived.")
    group.add_argument(
        "--core",
        metavar="FILE.toml",
        help="a core file, or a reference core such as fast30; the options below override it",
    )
    for name, settings in _CORE_OPTIONS.items():
        if name not in without:
            group.add_argument(f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, **settings)


def core_options(args: argparse.Namespace) -> dict[str, Any]:
    """The core options that the user gave, keyed as `CoreSpec`'s fields. `margin` may be "auto"."""
    from hwperceptron.spec.corefile import read_core

    from_file = {} if args.core is None else read_core(args.core)
    return from_file | {name: value for name, value in vars(args).items() if name in _CORE_OPTIONS}


_HIDDEN_OPTIONS = {
    "hidden": _option("H", whole, "put this many hidden units before the output"),
    "hidden_rule": {
        "choices": ("learn", "fixed", "madaline"),
        "help": "learn (default): both layers learn; fixed: the hidden units stay random; "
        "madaline: they learn, and the output is a vote",
    },
    "window": _option("Z", float, "a hidden unit learns only if abs(z) <= Z"),
    "dead_zone": _option("E", float, "and only if its error is more than E, either way"),
    "hidden_spread": _option("W", float, "the first hidden weights are random, from -W to W"),
    "hidden_format": _option("F", str, "of the hidden weights"),
    "recurrent": {
        "action": "store_const",
        "const": True,
        "help": "the rows are a sequence, and the hidden units also take their own last outputs",
    },
}


def add_hidden_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("hidden units", "Whatever is not given is derived.")
    for name, settings in _HIDDEN_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)


def hidden_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _HIDDEN_OPTIONS}


def add_source_options(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    """For a command that takes a model or core options, and no data."""
    parser.add_argument(
        "model",
        metavar="MODEL.json",
        nargs="?",
        help="the core and its weights after reset; without one, give core options",
    )
    add_core_options(parser, without)


def source_from(args: argparse.Namespace, loaded: "Model | None" = None) -> "CoreSpec | Model":
    """The model on the core that the options describe, or with no model, that core."""
    from hwperceptron.spec import CoreSpec

    given = core_options(args)
    if given.get("margin") == "auto":
        raise InputError("the margin auto is fitted in training; give a number, or leave --margin out")
    if args.model is None:
        return CoreSpec.from_options(given)
    from hwperceptron.model import Model

    model = loaded or Model.load(args.model)
    model = dataclasses.replace(model, state=None)  # so that only the kept weights must fit a new format
    # Only constant weights are scaled to a new format. Where they learn, that would change the rule.
    if given.get("frozen", model.spec.frozen):
        model = model.freeze(given.pop("weight_format", None))
    return model.with_core(**given)


def add_blank_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--blank", action="store_true", help="leave the model's weights to the host, so that they need no ROM"
    )


def add_name_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", default="perceptron", help="of the top module (default: %(default)s)")


def add_toolchain_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--toolchain",
        default="auto",
        help="native, yowasp, or auto (default): native programs that are recent enough, else YoWASP's",
    )


def add_keep_option(add: Callable[..., Any]) -> None:
    add(
        "--keep",
        choices=("best", "last", "mean"),
        help="the weights of the epoch that scores best on the training rows, of the last, or the mean of "
        "all (default: last, or best where the textbook rule is the default)",
    )


def add_engine_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine", choices=ENGINES, default="jit", help="what runs the netlist (default: jit)"
    )


def add_port_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("board options", "A board takes the place of an engine.").add_argument
    add("--port", metavar="DEVICE", help="its serial port, such as /dev/ttyUSB1 or COM4")
    add("--baud", **_option("N", whole, "the speed that it was built for (default: 115200)"))
    add("--timeout", **_option("SECONDS", float, "give up on one that is silent for so long (default: 3)"))


def port_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("port", "baud", "timeout")}


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", **_option("S", whole, "seeds every random choice (default: 0)"), default=0)


def add_file_options(parser: argparse._ActionsContainer) -> None:
    """Add the options that say how a file is written, for when that cannot be told from it."""
    add = parser.add_argument
    add("--encoding", metavar="NAME", help="of text that is not UTF-8, such as cp1252 or utf-16")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where 1,250 or 1.250 leaves it open")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")


def file_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("encoding", "decimal", "header")}


def data_options(args: argparse.Namespace) -> dict[str, Any]:
    names = ("label", "drop", "include", "categories", "scale")
    return {name: getattr(args, name) for name in names} | file_options(args)


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """Add DATA, the options that say how it is read, and `--scale`."""
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a file, - for standard input, "
        "or one of and, or, not, nand, nor, xor, xnor, iris, wine, breast_cancer, digits",
    )
    group = parser.add_argument_group("data options", "A column is given by name, or by number from 1.")
    group.add_argument("--label", metavar="COL", help="the column that holds the class (default: the last)")
    for option, meaning in {
        "--drop": "columns to leave out",
        "--include": "columns to learn from though they look like ids or time stamps, or all",
        "--categories": "columns to read as words, exactly as they are spelt",
    }.items():
        group.add_argument(
            option,
            metavar="COL,COL",
            action="extend",
            type=lambda text: text.split(","),
            default=[],
            help=meaning,
        )
    add_file_options(group)
    group.add_argument(
        "--scale",
        choices=("auto", "none"),
        default="auto",
        help="auto, the default, standardises numeric columns and leaves 0/1 columns alone",
    )
