"""What a command hands back to the entry point, and how it warns the user."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hwperceptron._support.words import printable

PROGRAM = "hwperceptron"
DONE, MISMATCH, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 0, 1, 2, 130, 141


@dataclass(frozen=True)
class Outcome:
    """What a command has to say. Only one of the two forms is asked for."""

    lines: Callable[[], Iterable[str]]
    to_json: Callable[[], Mapping[str, Any]]
    status: int = DONE


def verdict(mismatch: str | None, checked: str, fields: Mapping[str, Any]) -> Outcome:
    """The outcome of a check that stops at its first mismatch."""
    return Outcome(
        lambda: [f"FAIL  {mismatch}" if mismatch else f"PASS  {checked}, 0 mismatches"],
        lambda: {**fields, "mismatches": int(bool(mismatch))},
        MISMATCH if mismatch else DONE,
    )


def warn(message: str) -> None:
    """Tell the user something on standard error, which `--json` leaves free."""
    print(f"{PROGRAM}: {printable(message)}", file=sys.stderr)


def tell_step(step: str) -> None:
    """Say what a long job is doing, but only on a terminal."""
    if sys.stderr.isatty():
        warn(step)
