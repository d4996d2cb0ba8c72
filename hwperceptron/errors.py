"""The two ways a job can fail: the user's input is at fault, or the hardware is.

Messages are written once, with the command line's flags. `for_caller` turns those into Python's keywords.
"""

import contextlib
import contextvars
import importlib
import re
import shlex
import sys
from collections.abc import Iterator
from types import ModuleType

_on_command_line = contextvars.ContextVar("on_command_line", default=False)

# Flags that take no value, and words that are a flag's value and not the rest of the sentence.
_SWITCHES = (
    "area-only balance blank events frozen header online place recurrent shuffle synthesize "
    "tiny-tapeout trace"
)
_CHOICES = (
    "all auto axi axi-lite bare batch best bipolar comma fixed icebreaker last learn madaline mean none "
    "packet point rosenblatt uart verilog vhdl winner wishbone"
)
_SPELT_OTHERWISE = {
    "clock": "clock_mhz=",
    "core": "read_core",
    "json": "the result",
    "overflow": "drop=True",
}
_QUOTED = r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")"""
_END = r"(?![\w/=-]|\.\w)"  # of a word, and not of a part of a file's name
# Quoted text, which is passed over; or a flag with any value, and `more` if another flag follows it.
_FLAG = re.compile(
    rf"""{_QUOTED}|(?<![^\s(])--(?P<name>[a-z]+(?:-[a-z]+)*){_END}(?:[ ](?:
        (?P<literal>-?\d+(?:\.\d+)?{_END}|[A-Z]+{_END}|{_QUOTED})
        |(?P<word>[a-z][a-z-]*\d[\w/-]*|(?:{_CHOICES.replace(" ", "|")}){_END})
    ))?(?P<more>(?=[ ]--[a-z]))?""",
    re.VERBOSE,
)


class InputError(ValueError):
    """Bad data, options or files, or a missing tool. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return for_caller(super().__str__())


class ToolError(InputError):
    """Another program failed. The message quotes it, and any flags in it are that program's."""

    __str__ = ValueError.__str__


class MismatchError(Exception):
    """The hardware did not do what the golden model or the bus protocol demands."""


class HangError(MismatchError):
    """The hardware owes an answer and has stopped moving."""


@contextlib.contextmanager
def on_command_line() -> Iterator[None]:
    """Within it, messages keep their flags."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def for_caller(message: str) -> str:
    """In Python, `--max-events 9` reads `max_events=9`. What is in quotes is the user's, and stays."""
    return message if _on_command_line.get() else _FLAG.sub(_as_keyword, message)


def _as_keyword(flag: re.Match[str]) -> str:
    if (name := flag["name"]) is None:
        return flag[0]
    option = name.removeprefix("no-")
    value = f'"{flag["word"]}"' if flag["word"] else flag["literal"] or ""
    if not value and option in _SWITCHES.split():
        value = str(option == name)
    keyword = _SPELT_OTHERWISE.get(option, f"{option.replace('-', '_')}=")
    return keyword + value + "," * (flag["more"] is not None)


def install_hint(extra: str) -> str:
    """How to get an optional part of the package into the environment that is running.

    pip adds the extra to a copy that is installed, be that from a clone, a wheel or a git URL.
    """
    from importlib import metadata

    pip = f"{shlex.quote(sys.executable)} -m pip install"
    try:
        metadata.distribution("hwperceptron")
    except metadata.PackageNotFoundError:
        return f'install it with: {pip} ".[{extra}]" (in this clone of hwperceptron)'
    return f'install it with: {pip} "hwperceptron[{extra}]"'


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"this needs the module {module}; {install_hint(extra)}") from None
