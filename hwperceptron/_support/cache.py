"""What is kept on disk between runs. The cache may be missing, read-only, damaged or in use by others.

Most entries are machine code that will be run, so only their owner may use them, whatever the umask.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

MAX_BYTES = 256 << 20
"""For each kind of entry. Past it, those used longest ago are deleted."""

_SUFFIX = ".hwpcache"


def directory() -> Path:
    return Path(os.environ.get("HWPERCEPTRON_CACHE") or platformdirs.user_cache_dir("hwperceptron"))


def private_folder(kind: str) -> Path:
    """The folder for one kind of entry. Raises `OSError` if there is none that only this user can write."""
    directory().mkdir(0o700, parents=True, exist_ok=True)
    folder = directory() / kind
    folder.mkdir(0o700, exist_ok=True)
    if os.name == "posix":
        if folder.stat().st_uid != os.getuid():
            raise PermissionError(f"{folder} is another user's")
        if folder.stat().st_mode & 0o022:  # others may have changed what is in it
            folder.chmod(0o700)
            for entry in folder.rglob("*"):
                if not entry.is_dir():
                    entry.unlink(missing_ok=True)
    return folder


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def cached(kind: str, key: Iterable[str], build: Callable[[], bytes]) -> bytes:
    """What `build` returned for this key, now or in an earlier run."""
    try:
        path = private_folder(kind) / (digest(key) + _SUFFIX)
    except OSError:
        return build()
    with contextlib.suppress(OSError):
        seal, _, data = path.read_bytes().partition(b"\n")
        if seal == _seal(path, data):
            with contextlib.suppress(OSError):
                os.utime(path)
            return data
    data = build()
    with contextlib.suppress(OSError):
        _store(path, _seal(path, data) + b"\n" + data)
        _trim(path.parent)
    return data


def is_cached(kind: str, key: Iterable[str]) -> bool:
    with contextlib.suppress(OSError):
        return (private_folder(kind) / (digest(key) + _SUFFIX)).exists()
    return False


def _store(path: Path, contents: bytes) -> None:
    handle, scratch = tempfile.mkstemp(_SUFFIX, dir=path.parent)  # `_trim` clears up after a crash
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(contents)
        Path(scratch).replace(path)
    finally:
        Path(scratch).unlink(missing_ok=True)


def _seal(path: Path, data: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + data).hexdigest().encode()


def _trim(folder: Path) -> None:
    entries = [(path.stat(), path) for path in folder.glob(f"*{_SUFFIX}")]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
