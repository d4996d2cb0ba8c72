"""Opening a file, undoing its compression, and handing it to the reader of its format."""

import bz2
import contextlib
import gzip
import itertools
import lzma
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hwperceptron.data import limits
from hwperceptron.data.builtin import BUILT_IN
from hwperceptron.data.formats.lines import read_lines
from hwperceptron.data.grid import Grid, Hints
from hwperceptron.data.table import Table
from hwperceptron.errors import InputError

# Arrow's default allocator reserves a gigabyte of address space, which fails under a memory cap,
# and parts of its CSV reader use it whatever pool they are given.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

_COMPRESSIONS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    "gzip": (b"\x1f\x8b", gzip.open),
    "bzip2": (b"BZh[1-9]1AY", bz2.open),
    "xz": (b"\xfd7zXZ", lzma.open),
}
_FOREIGN = {
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\0": "a Feather file",
    b"\x89HDF": "an HDF5 file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    rb"\{\\rtf": "rich text",
}
_EVENT = r"\d+:[-+.\w]+"
_LIBSVM = re.compile(rf"\s*([-+\w.,]+\s+)?(qid:\d+\s+)?{_EVENT}(\s+{_EVENT})*\s*(#.*)?", re.DOTALL)
# With decimal commas or spaces after the colons. Its reader names the fault; as a table it would be nonsense.
_BROKEN_LIBSVM = re.compile(r"\s*[-+\w.]+(\s+\d+: ?[-+.,\w]+){2,}\s*")
_COMMENT = re.compile(r"\s*(%|#(?!\S*[,;\t]))")
_FORMATS = "CSV, LIBSVM, ARFF, xlsx or npz"


@contextlib.contextmanager
def open_file(name: str, hints: Hints) -> Iterator[Grid | Table]:
    """The format is told by the contents, as data files often have no telling extension."""
    try:
        with contextlib.ExitStack() as stack:
            path, compression = _plain_file(name, stack)
            data = _read(path, hints)
            data.reading.source = name
            if compression:
                data.reading.format = f"{compression}-compressed {data.reading.format}"
            yield data
            if isinstance(data, Grid):
                data.release()
    except FileNotFoundError:
        raise InputError(f"there is no such file; give a path, or one of {', '.join(BUILT_IN)}") from None
    except IsADirectoryError:
        raise InputError("this is a folder; name a data file in it") from None
    except UnicodeDecodeError:
        raise InputError(f"this is not UTF-8 text; save it as CSV UTF-8, or give {_FORMATS}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot read it: {error.strerror}; fix that or give another file") from None
        raise InputError(f"the file is damaged or cut short ({error}); copy or save it again") from None


def _plain_file(name: str, stack: contextlib.ExitStack) -> tuple[Path, str | None]:
    """Readers go through a file more than once, so pipes and compressed files are copied out first."""

    def copy(opened: Any) -> Path:
        target = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data"
        with opened as stream, target.open("wb") as file:
            while block := stream.read(2**20):
                limits.check_bytes(file.tell() + len(block))
                file.write(block)
        return target

    if name == "-":
        path = copy(contextlib.nullcontext(sys.stdin.buffer))
    elif not (path := Path(name).expanduser()).is_file():
        path = copy(path.open("rb"))
    limits.check_bytes(path.stat().st_size)
    start = _start(path)
    for compression, (magic, opener) in _COMPRESSIONS.items():
        if re.match(magic, start):
            return copy(opener(path)), compression
    return path, None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _read(path: Path, hints: Hints) -> Grid | Table:
    start = _start(path)
    if start.startswith(b"PK\x03\x04"):
        return _read_archive(path, hints)
    if start.startswith(b"\x93NUMPY"):
        from hwperceptron.data.formats.npz import read_npz

        return read_npz(path)

    for magic, what in _FOREIGN.items():
        if re.match(magic, start):
            raise InputError(f"this is {what}, which is not read; save the table as {_FORMATS}")

    content = (line for line in read_lines(path) if line.strip() and not _COMMENT.match(line))
    head = list(itertools.islice(content, 20))
    if not head:
        raise InputError("the file is empty; give one with a row for each example")
    if re.search(r"[\0-\x08]", head[0].rstrip("\0\r\n") or head[0]):
        raise InputError(f"this is a binary file, not a table; give {_FORMATS}")
    if re.match(r'\s*(\[\s*)?(\{\s*("|$)|\[\s*($|[-\d]))|\s*<[?!a-z][^,;\t]*>', head[0]):
        raise InputError(f"this looks like JSON or markup, not a table; give {_FORMATS}")
    if head[0].lstrip().lower().startswith(("@relation", "@attribute")):
        from hwperceptron.data.formats.arff import read_arff

        return read_arff(path)
    # A row with no active feature is its label alone.
    events = [line for line in head if ":" in line or len(line.split()) > 1 or "," in line]
    if 2 * sum(bool(_LIBSVM.fullmatch(line) or _BROKEN_LIBSVM.fullmatch(line)) for line in events) > len(
        events
    ):
        from hwperceptron.data.formats.libsvm import read_libsvm

        return read_libsvm(path, hints)
    from hwperceptron.data.formats.delimited import read_delimited

    return read_delimited(path, hints)


def _read_archive(path: Path, hints: Hints) -> Grid | Table:
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
    if "xl/workbook.xml" in names:
        from hwperceptron.data.formats.xlsx import read_xlsx

        return read_xlsx(path, hints)
    if all(name.endswith(".npy") for name in names):
        from hwperceptron.data.formats.npz import read_npz

        return read_npz(path)
    raise InputError(f"this is a zip archive; unpack it, and give {_FORMATS}")
