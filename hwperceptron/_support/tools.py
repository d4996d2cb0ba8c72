"""Finding and running external programs."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from hwperceptron.errors import InputError, ToolError

_PACKAGES = {
    "iverilog": ("iverilog", "icarus-verilog"),
    "vvp": ("iverilog", "icarus-verilog"),
    "verilator": ("verilator", "verilator"),
    "ghdl": ("ghdl", "ghdl"),
    "yosys": ("yosys", "yosys"),
    "make": ("make", "make"),
}
"""The package that holds a program: on Debian or Ubuntu, and in Homebrew."""

_LINES_SHOWN = 12


def find(program: str) -> str:
    """The path of a program on PATH."""
    path = shutil.which(program)
    if path is not None:
        return str(Path(path).absolute())
    if program not in _PACKAGES:
        raise InputError(f"this needs the program {program}; install it and put it on PATH")
    debian, brew = _PACKAGES[program]
    raise InputError(
        f"this needs the program {program}; install it with: sudo apt install {debian}"
        f" (on macOS: brew install {brew})"
    )


def run(
    command: Sequence[str], cwd: Path | None = None, check: bool = True, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, without a shell. All that it printed is in the result's `stdout`.

    After `timeout` seconds it is killed, and `subprocess.TimeoutExpired` is raised.
    """
    try:
        result = subprocess.run(
            [find(command[0]), *command[1:]],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
            timeout=timeout,
        )
    except OSError as error:
        raise InputError(f"cannot start {command[0]}: {error.strerror}; reinstall it") from error
    if check and result.returncode:
        tail = "\n".join(result.stdout.splitlines()[-_LINES_SHOWN:])
        raise ToolError(f"{command[0]} failed with status {result.returncode}; its last lines were:\n{tail}")
    return result
