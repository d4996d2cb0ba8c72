"""Core files: a core's options as TOML, one `name = value` a line."""

import json
import tomllib
from pathlib import Path
from typing import Any

from hwperceptron._support.files import MARK
from hwperceptron.errors import InputError
from hwperceptron.spec.core import DEFAULT_RULE, REFERENCE_CORES, CoreSpec, checked_options

MAX_BYTES = 1 << 16
_WORDS = ("input_format", "weight_format", "raw_format", "rule", "framing", "bus")


def read_core(source: str | Path) -> dict[str, Any]:
    """The options in a core file, which may leave any out, or those of the reference core of that name."""
    if source in REFERENCE_CORES and not Path(source).is_file():
        return _given(REFERENCE_CORES[str(source)]) | {"margin": None}
    try:
        with Path(source).open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        table = tomllib.loads("\n".join(raw[:MAX_BYTES].decode("utf-8-sig").splitlines()))
    except OSError as error:
        raise InputError(
            f"cannot read the core file {source}: {error.strerror}; "
            f"give a TOML file or one of {', '.join(REFERENCE_CORES)}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{source} is not a core file ({error}); write lines such as lanes = 4 and input_format = "s8/5"'
        ) from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{source} is over {MAX_BYTES:,} bytes; a core file has lines such as lanes = 4")
    options = checked_options(table, f" in {source}")
    written_by_us = MARK.encode() in raw[:100]
    if written_by_us and "rule" not in options:  # format 1 had one rule, and left out "no margin"
        options = {"rule": DEFAULT_RULE, "margin": "none"} | options
    for key, value in options.items():
        if not isinstance(value, str | int | float):
            raise InputError(f"{key} in {source} must be a number, a word in quotes, true or false")
        if isinstance(value, str) and not (key in _WORDS or (key == "margin" and value.isalpha())):
            raise InputError(f"{key} in {source} is text; write a number, true or false, without quotes")
    return options | ({"margin": None} if options.get("margin") == "none" else {})


def core_text(spec: CoreSpec) -> str:
    """The core file that gives `spec`."""
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in _given(spec).items())
    return f"# {MARK}. Use it with --core.\n{''.join(lines)}"


def _given(spec: CoreSpec) -> dict[str, Any]:
    """The options that are set. A core with no margin says "none", since a run would otherwise fit one."""
    options = spec.options() | {"margin": "none" if spec.margin is None else spec.margin}
    return {key: value for key, value in options.items() if value is not None and value is not False}
