"""Files that have no room for our mark, such as plain CSV.

The cache notes the place and the checksum of each. If it is lost, the file is the user's, and is not
replaced.
"""

import contextlib
import hashlib
from pathlib import Path

from hwperceptron._support import cache, files

_KIND = "written"


def check_file(path: Path) -> None:
    files.check_folder(path.parent, [Path(path.name)], ours=_ours(path))


def write_file(path: Path, text: files.Contents) -> None:
    with files.locked(path.parent, create=True):
        files.write_folder(path.parent, {Path(path.name): text}, ours=_ours(path))
        with contextlib.suppress(OSError):
            cache.cached(_KIND, _key(path), bytes)


def _ours(path: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        if path.is_file() and not path.is_symlink() and cache.is_cached(_KIND, _key(path)):
            return [Path(path.name)]
    return []


def _key(path: Path) -> list[str]:
    with path.open("rb") as file:
        return [path.absolute().as_uri(), hashlib.file_digest(file, "sha256").hexdigest()]
