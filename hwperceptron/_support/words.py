"""Numbers, lists and users' text, as messages and reports show them."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def number_text(value: float) -> str:
    """Exact, and with no fraction if it is whole."""
    return repr(float(value) + 0.0).removesuffix(".0")


def as_flags(options: Mapping[str, Any]) -> str:
    """Keywords as a command takes them. Those that are off are left out."""
    words = []
    for name, value in options.items():
        if value is not None and value is not False:
            words.append(f"--{name.replace('_', '-')}")
            if value is not True:
                words.append(number_text(value) if isinstance(value, float) else str(value))
    return shlex.join(words)


def percent(share: float) -> str:
    return f"{share if share == 1 else min(share, 0.999):.1%}"  # 100% only if every row is right


def printable(text: str, keep: str = "\n\t") -> str:
    """`text` with control characters other than `keep` spelt out, so that a label cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)
