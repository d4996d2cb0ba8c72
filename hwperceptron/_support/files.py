"""Writing files for the user: all of them or none, and never over one that is not ours and unchanged."""

import contextlib
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from hwperceptron._support import switch
from hwperceptron._support.ownership import MARK as MARK
from hwperceptron._support.ownership import Ownership, copy_with_checksum, ownership
from hwperceptron.errors import InputError

BACKUP = Path("before-0.3.0")
"""Files from before checksums may have been edited, so they move to this folder when they are replaced."""

Contents = str | Iterable[str]
"""A file's contents, whole or in pieces, with `MARK` near the top."""

_this_thread = threading.local()


def write_file(path: Path, text: Contents) -> None:
    write_folder(path.parent, {Path(path.name): text})


def write_folder(
    folder: Path,
    files: Mapping[Path, Contents | bytes],
    outdated: Iterable[Path] = (),
    ours: Container[Path] = (),
) -> list[Path]:
    """Write `files` and remove the `outdated` ones in one step, and return what was written.

    All paths but `folder` are relative to it. `ours` are as for `check_folder`.
    """
    with explained(folder, files), contextlib.ExitStack() as stack:
        # Texts can take long to make. They go to nameless files, of which a crash leaves nothing.
        drafts = {}
        for name, text in files.items():
            drafts[name] = stack.enter_context(draft(folder))
            if isinstance(text, bytes):
                with open(drafts[name].fileno(), "wb", closefd=False) as target:
                    target.write(text)
            else:
                drafts[name].writelines([text] if isinstance(text, str) else text)
            drafts[name].flush()
        return publish(folder, drafts, outdated, ours)


def draft(folder: Path) -> IO[str]:
    """A nameless file on the disk that holds `folder`, or will. Fill it and give it to `publish`."""
    place = _nearest_existing(folder)
    return tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=place)


def publish(
    folder: Path, drafts: Mapping[Path, IO[str]], outdated: Iterable[Path] = (), ours: Container[Path] = ()
) -> list[Path]:
    """As `write_folder`, for texts that are in drafts."""
    with locked(folder, create=True), explained(folder, drafts):
        names = _checked(folder, drafts, outdated, ours)
        kept = [
            name for name in names if name not in ours and ownership(folder / name) is Ownership.UNCHECKED
        ]
        try:
            for name in kept:
                shutil.copy2(folder / name, switch.staged(folder, BACKUP / name))
            for name, file in drafts.items():
                file.flush()
                with open(file.fileno(), "rb", closefd=False) as source:
                    _write_to_disk(source, switch.staged(folder, name))
            switch.switch(folder, [*(BACKUP / name for name in kept), *names])
            switch.settle(folder)
        except BaseException:  # `settle` itself may have been interrupted, so this is no `finally`
            switch.settle(folder)
            raise
    return [*(folder / name for name in drafts), *(folder / BACKUP / name for name in kept)]


def check_file(path: Path) -> None:
    check_folder(path.parent, [Path(path.name)])


def check_folder(
    folder: Path, names: Iterable[Path], outdated: Iterable[Path] = (), ours: Container[Path] = ()
) -> None:
    """Refuse now, ahead of long work, what `write_folder` would refuse.

    `ours` may be replaced although no checksum vouches for them: the caller knows that nothing is lost.
    """
    with locked(folder):
        _checked(folder, names, outdated, ours)


def changed(path: Path) -> InputError:
    return InputError(
        f"{path} has been changed since hwperceptron wrote it; move or delete it, or choose another place"
    )


@contextlib.contextmanager
def locked(folder: Path, create: bool = False) -> Iterator[None]:
    """Take turns with other writers, and clear up after one that was killed. It may be nested."""
    while True:
        # A folder that does not exist yet is guarded by the lock of the one in which it would be made.
        place = _nearest_existing(folder)
        with _lock(place):
            if place != _nearest_existing(folder):
                continue
            if create and place != folder.absolute():
                with explained(folder):
                    folder.mkdir(parents=True, exist_ok=True)
                continue
            with explained(folder):
                switch.settle(folder)
            yield
            return


@contextlib.contextmanager
def _lock(folder: Path) -> Iterator[None]:
    held = vars(_this_thread).setdefault("folders", set())
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # some file systems have no locks
            if sys.platform != "win32" and (place := os.path.realpath(folder)) not in held:
                import fcntl

                stack.callback(os.close, handle := os.open(place, os.O_RDONLY | os.O_DIRECTORY))
                fcntl.flock(handle, fcntl.LOCK_EX)
                held.add(place)
                stack.callback(held.remove, place)
        yield


def _nearest_existing(folder: Path) -> Path:
    place = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not os.path.isdir(place):  # noqa: PTH112  (which never raises)
        raise InputError(f"{place} is a file, not a folder; choose another place to write")
    return place


def _checked(
    folder: Path, names: Iterable[Path], outdated: Iterable[Path], ours: Container[Path]
) -> list[Path]:
    """The files to write or remove. One that only has the name of an outdated file is left out."""
    with explained(folder):
        removed = [
            name for name in outdated if name in ours or ownership(folder / name) is not Ownership.FOREIGN
        ]
    touched = list(dict.fromkeys([*names, *removed]))
    for name in touched:
        path = folder / name
        with explained(path):
            if os.path.lexists(path) and name not in ours:
                _check_replaceable(path, folder / BACKUP / name)
            draft(path.parent).close()  # permissions do not tell of every read-only place
    return touched


def _check_replaceable(path: Path, backup: Path) -> None:
    found = ownership(path)
    if found is Ownership.FOREIGN:
        raise InputError(f"{path} exists and hwperceptron did not write it; move it or choose another place")
    if found is Ownership.CHANGED:
        raise changed(path)
    if found is Ownership.UNCHECKED and os.path.lexists(backup):
        raise InputError(
            f"{path} has no checksum and may hold edits, and {backup} is taken; move or delete one"
        )


def _write_to_disk(source: IO[bytes], path: Path) -> None:
    with path.open("wb") as target:
        copy_with_checksum(source, target)
        target.flush()
        os.fsync(target.fileno())


@contextlib.contextmanager
def explained(path: Path, names: Collection[Path] = ()) -> Iterator[None]:
    """Turn a failure of the disk into an error that names `path`, or the only one of `names` in it."""
    path = path.joinpath(*names) if len(names) == 1 else path
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}; fix that or choose another place"
        ) from error
