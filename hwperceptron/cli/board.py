"""`hwperceptron board`: a simulated board on a pseudo-terminal, until Ctrl-C."""

import argparse
import contextlib
import os
import signal
from collections.abc import Iterator
from pathlib import Path

from hwperceptron.cli import options
from hwperceptron.cli.outcome import Outcome, warn
from hwperceptron.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source_options(parser, options.BUS_OPTIONS)
    options.add_engine_option(parser)
    parser.add_argument(
        "--link", metavar="PATH", type=Path, help="a name for its port, for as long as it runs"
    )


def execute(args: argparse.Namespace) -> Outcome:
    from hwperceptron.uart import SimulatedBoard

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    board = SimulatedBoard(options.source_from(args), args.engine)
    with contextlib.suppress(KeyboardInterrupt), _linked(args.link, board.port):
        warn(f"a simulated board is ready: use --port {args.link or board.port}. Ctrl-C unplugs it")
        board.serve()
    return Outcome(list, lambda: {"port": board.port})


@contextlib.contextmanager
def _linked(link: Path | None, port: str) -> Iterator[None]:
    if link is None:
        yield
        return
    try:
        link.symlink_to(port)
    except OSError as error:
        remedy = "delete it if no board is running, or " if os.path.lexists(link) else ""
        raise InputError(f"cannot make {link}: {error.strerror}; {remedy}choose another --link") from None
    try:
        yield
    finally:
        link.unlink(missing_ok=True)
