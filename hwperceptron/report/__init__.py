"""One self-contained HTML page for a run, an analysis or an exploration.

write_report(train("iris"), "build")        # build/report.html
write_report(analyze("xor"), "xor.html")
report_html(train("iris"))                  # the page as text
show(train("and"), "Weight space")          # one of its figures, in a notebook
"""

import os
from pathlib import Path
from typing import Any

from hwperceptron._support.file_names import ANALYSIS_PAGE, EXPLORATION_PAGE, RUN_PAGE
from hwperceptron._support.files import write_file
from hwperceptron.errors import InputError
from hwperceptron.report.notebook import Excerpt
from hwperceptron.report.page import Page

__all__ = ["report_html", "report_page", "show", "write_report"]

_FILES = {"Run": RUN_PAGE, "Analysis": ANALYSIS_PAGE, "Exploration": EXPLORATION_PAGE}


def write_report(result: Any, out: str | os.PathLike[str], command: str | None = None) -> Path:
    """Write the page into the folder `out`, or to `out` itself if that ends in `.html`, and say where."""
    page, path = report_page(result), Path(out)
    if path.suffix.lower() != ".html" or path.is_dir():
        path /= _FILES[page.kind]
    write_file(path, page.html(command))
    return path


def report_html(result: Any, command: str | None = None) -> str:
    """The page for what `train`, `analyze` or `explore` returned. `command` is shown at its foot."""
    return report_page(result).html(command)


def show(result: Any, *titles: str) -> Excerpt:
    """For a notebook: the sections or figures whose titles start so, or with none, the verdict and a few."""
    from hwperceptron.model import Model
    from hwperceptron.report import short_pages
    from hwperceptron.training import Run
    from hwperceptron.verification import Verification

    if isinstance(result, Verification):
        page = short_pages.verification_page(result)
    elif isinstance(result, Model):
        page = short_pages.model_page(result)
    elif isinstance(result, Run) and not result.model.design.classifies:
        page = short_pages.storing_page(result)
    else:
        page = report_page(result)
    return Excerpt.of(page, titles)


def report_page(result: Any) -> Page:
    from hwperceptron.analysis import Analysis
    from hwperceptron.training import Run

    if isinstance(result, Run):
        from hwperceptron.report.run_page import run_page

        return run_page(result)
    if isinstance(result, Analysis):
        from hwperceptron.report.analysis_page import analysis_page

        return analysis_page(result)
    from hwperceptron.exploration import Exploration

    if isinstance(result, Exploration):
        from hwperceptron.report.exploration_page import exploration_page

        return exploration_page(result)
    raise InputError(f"a {type(result).__name__} has no report; give what train, analyze or explore returned")
