"""Writing an export into a folder, and keeping that folder to the files of one model."""

import contextlib
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from hwperceptron._support import files
from hwperceptron._support.file_names import MODEL_FILE, PROJECT_INFO, RUN_PAGE
from hwperceptron._support.ownership import MARK, Ownership, ownership
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.export.buses import EXPORTS
from hwperceptron.export.contents import export_contents, export_paths
from hwperceptron.export.hdl import DEFAULT_LANGUAGE, PRINTERS
from hwperceptron.export.names import DEFAULT_NAME, check_name
from hwperceptron.export.testbench import EXPECTED, FOLDER, VECTOR_FILES, bench_path, digest
from hwperceptron.model import Model
from hwperceptron.spec import CoreSpec

_BENCH_HEAD, _LARGEST_VECTORS = 1024, 1 << 28  # bytes


def export_core(
    core: CoreSpec | Model,
    out: str | os.PathLike[str],
    name: str = DEFAULT_NAME,
    language: str = DEFAULT_LANGUAGE,
    blank: bool = False,
) -> list[Path]:
    """Write a blank core, or one that starts from a model, into the folder `out`. Return the files.

    With `blank`, only the driver holds the model's weights, and the host loads them.
    """
    folder = Path(out)
    check_export(core, folder, name, language)
    contents = export_contents(core, name, language, blank)
    with files.locked(folder, create=True):
        _check_belongs(core, folder, name)  # another run may have written here meanwhile
        return files.write_folder(folder, contents, export_paths(name), ours=_our_vectors(folder))


def check_export(
    core: CoreSpec | Model, out: Path, name: str = DEFAULT_NAME, language: str = DEFAULT_LANGUAGE
) -> None:
    """Refuse now, ahead of long work, a name or a folder that `export_core` would refuse."""
    check_name(name)
    written = export_paths(name, [language], EXPORTS[Design.given(core).spec.bus].litex)
    with files.locked(out):
        _check_belongs(core, out, name)
        files.check_folder(out, written, export_paths(name), ours=_our_vectors(out))


def check_model_folder(out: Path, names: Iterable[Path], ours: Collection[Path] = ()) -> None:
    """Refuse now, ahead of long work, what `write_model_folder` would refuse."""
    with files.locked(out):
        files.check_folder(out, names, _made_from_model(out), [*ours, *_our_vectors(out)])


def write_model_folder(
    out: Path,
    contents: Mapping[Path, files.Contents],
    outdated: Iterable[Path] = (),
    ours: Collection[Path] = (),
) -> list[Path]:
    """Write a new model's files, and in the same step remove the export and the report of the old one."""
    with files.locked(out, create=True):
        return files.write_folder(
            out, contents, [*outdated, *_made_from_model(out)], [*ours, *_our_vectors(out)]
        )


def _made_from_model(out: Path) -> list[Path]:
    """The export and the report that a new model outdates. A folder that cannot take one is refused."""
    _check_no_project(out)
    _check_older_exports(out)
    return [RUN_PAGE, *_exported(out)]


def _check_belongs(core: CoreSpec | Model, out: Path, name: str) -> None:
    """Refuse an export that would lie beside another core, or beside a model that it was not made from."""
    if others := _benches(out).keys() - {name}:
        other = min(others)
        raise InputError(
            f"{out} holds the core {other}, and each core needs a folder of its own; choose another, "
            f"or use the name {other} to replace that core"
        )
    _check_no_project(out)
    _check_older_exports(out)
    with contextlib.suppress(OSError):  # writing explains a bad folder
        if ownership(out / MODEL_FILE) is not Ownership.FOREIGN and not _made_from(core, Model.load(out)):
            raise InputError(
                f"{out / MODEL_FILE} is another model than the one to export, and would not match the core "
                "beside it; choose another folder, or move that file"
            )


def _made_from(core: CoreSpec | Model, model: Model) -> bool:
    """Whether `core` is this model, perhaps with other core options or frozen to narrow weights."""
    if not isinstance(core, Model):
        return False
    if core.weights != model.weights:
        with contextlib.suppress(InputError):  # it cannot be frozen so, and is another model
            model = model.freeze(core.spec.weight_format)
    ours, theirs = (
        (each.weights, each.stages, each.encoder.to_json(), each.classes.to_json()) for each in (core, model)
    )
    return ours == theirs


def _check_no_project(out: Path) -> None:
    with contextlib.suppress(OSError):  # writing explains a bad folder
        if ownership(out / PROJECT_INFO) is not Ownership.FOREIGN:
            raise InputError(
                f"{out} holds a Tiny Tapeout project, which needs its own folder; choose another"
            )


def _check_older_exports(out: Path) -> None:
    """An export from before checksums wrote its expected results last, so a later file has been changed."""
    for path in (out / path for path in _exported(out)):
        with contextlib.suppress(OSError):
            unchecked = ownership(path) is Ownership.UNCHECKED
            if unchecked and path.stat().st_mtime > (out / EXPECTED).stat().st_mtime:
                raise files.changed(path)


def _exported(out: Path) -> list[Path]:
    """The paths of every export whose bench is in the folder."""
    return [path for name in _benches(out) for path in export_paths(name)]


def _our_vectors(out: Path) -> list[Path]:
    """The vector files whose digest stands in one of our benches. They have no room for a checksum."""
    found = []
    for vectors in VECTOR_FILES:
        with contextlib.suppress(OSError):  # writing explains it
            if _is_small_file(out / vectors):
                recorded = digest((out / vectors).read_bytes())
                if any(recorded in head for head in _benches(out).values()):
                    found.append(vectors)
    return found


def _is_small_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and path.stat().st_size <= _LARGEST_VECTORS


def _benches(out: Path) -> dict[str, str]:
    """The start of each test bench that we wrote, by its core's name. A renamed copy is the user's."""
    heads = {}
    patterns = [bench_path("*", printer.suffix).name for printer in PRINTERS.values()]
    for path in sorted(path for pattern in patterns for path in (out / FOLDER).glob(pattern)):
        with contextlib.suppress(OSError):
            if path.is_file():
                with path.open(encoding="utf-8", errors="replace") as file:
                    heads[path.stem.removesuffix("_tb")] = file.read(_BENCH_HEAD)
    return {name: head for name, head in heads.items() if MARK in head and f"bench of {name}." in head}
