"""Writing files: whole or not at all, and never over one that somebody else wrote."""

import contextlib
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

from hwperceptron.errors import InputError

MARK = "Written by hwperceptron"
"""Every file we write for a user holds this near its top, in a comment or a field."""

_MARK_WITHIN = 1024


def check_ours(path: Path) -> None:
    """Refuse a path that holds something we did not write. Call it before long work, too."""
    with _explained(path):
        if not os.path.lexists(path):
            blocker = next(parent for parent in path.absolute().parents if parent.exists())
            if not blocker.is_dir():
                raise InputError(f"{blocker} is a file, not a folder; choose another place to write")
            return
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if MARK.encode() in file.read(_MARK_WITHIN):
                    return
    raise InputError(f"{path} exists and hwperceptron did not write it; move it or choose another place")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without an error."""
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("ab") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_files(contents: Mapping[Path, str]) -> None:
    """Write several texts, each holding `MARK`. None is replaced until all have been written."""
    for path in contents:
        check_ours(path)
    with contextlib.ExitStack() as stack:
        for path, text in contents.items():
            stack.enter_context(replacing(path)).write_text(text, encoding="utf-8", newline="\n")


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}; fix that or choose another place"
        ) from error
