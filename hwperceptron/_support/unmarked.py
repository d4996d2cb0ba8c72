"""Files that have no room for our mark, such as plain CSV.

The cache notes the place and the checksum of each, and only a file that it has a note of is replaced.
So an edited file is kept, as is a model of ours, and every file once the cache is lost.
"""

import contextlib
import hashlib
import os
from pathlib import Path

from hwperceptron._support import cache, files
from hwperceptron.errors import InputError

_KIND = "written"


def check_file(path: Path) -> None:
    with files.explained(path):
        plain = path.is_file() and not path.is_symlink()
        if os.path.lexists(path) and not (plain and cache.is_cached(_KIND, _key(path))):
            raise InputError(
                f"{path} exists, and may be more than an old table of ours; move it or use another name"
            )
    files.check_folder(path.parent, [Path(path.name)], ours=[Path(path.name)])


def write_file(path: Path, text: files.Contents) -> None:
    with files.locked(path.parent, create=True):
        check_file(path)
        files.write_folder(path.parent, {Path(path.name): text}, ours=[Path(path.name)])
        with contextlib.suppress(OSError):
            cache.cached(_KIND, _key(path), bytes)


def _key(path: Path) -> list[str]:
    with path.open("rb") as file:
        return [path.resolve().as_uri(), hashlib.file_digest(file, "sha256").hexdigest()]
