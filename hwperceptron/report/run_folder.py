"""All that `run --out` writes: the model, its export and the report."""

import contextlib
import itertools
import os
from pathlib import Path

from hwperceptron._support.file_names import MODEL_FILE, RUN_PAGE
from hwperceptron._support.files import locked
from hwperceptron._support.ownership import Ownership, ownership
from hwperceptron.errors import InputError
from hwperceptron.export.contents import export_contents, export_paths
from hwperceptron.export.folder import check_model_folder, write_model_folder
from hwperceptron.export.names import DEFAULT_NAME, check_name
from hwperceptron.export.testbench import EXPECTED
from hwperceptron.model import Model
from hwperceptron.report import report_html
from hwperceptron.training import Run


def check_run_folder(out: Path, name: str = DEFAULT_NAME, resumed: Model | None = None) -> None:
    """Refuse now, ahead of training, a name or a folder that `write_run` would refuse."""
    check_name(name)
    with locked(out):
        check_model_folder(
            out, [MODEL_FILE, RUN_PAGE, *export_paths(name, ["verilog"])], _resumed_file(out, resumed)
        )


def write_run(
    run: Run, out: str | os.PathLike[str], name: str = DEFAULT_NAME, command: str | None = None
) -> list[Path]:
    """Write a run's model, export and report into the folder `out` in one step, and return the files."""
    if not isinstance(run, Run):
        raise InputError(
            f"a {type(run).__name__} is not a run; give what train returned, or give a model to export_core"
        )
    folder = Path(out)
    check_run_folder(folder, name, run.resumed)
    contents = {
        MODEL_FILE: run.model.pieces(),
        **export_contents(run.model, name),
        RUN_PAGE: report_html(run, command),
    }
    with locked(folder, create=True):
        return write_model_folder(folder, contents, ours=_resumed_file(folder, run.resumed))


def save_unfinished(model: Model, out: Path) -> Path:
    """Save the model of a run that was cut short, without replacing anything, and say where.

    It is `model.json` unless the folder holds another model's files.
    """
    spare = itertools.chain(["interrupted.json"], (f"interrupted-{n}.json" for n in itertools.count(2)))
    with locked(out, create=True):
        path = out / MODEL_FILE
        if any(os.path.lexists(out / name) for name in (MODEL_FILE, RUN_PAGE, EXPECTED)):
            path = next(out / name for name in spare if not os.path.lexists(out / name))
        model.save(path)
    return path


def _resumed_file(out: Path, resumed: Model | None) -> list[Path]:
    """The folder's model file, if the user edited it and then resumed from it. It may then be replaced."""
    with contextlib.suppress(OSError, InputError):
        edited = ownership(out / MODEL_FILE) in (Ownership.CHANGED, Ownership.UNCHECKED)
        if resumed and edited and Model.load(out).text() == resumed.text():
            return [MODEL_FILE]
    return []
