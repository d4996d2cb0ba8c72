"""How results show themselves in Python.

The words and pictures lie in higher layers, and load on first use.
"""

import importlib
from types import ModuleType
from typing import ClassVar

from hwperceptron._support.words import printable
from hwperceptron.errors import for_caller


class Shown:
    """`repr` is one line, `str` is what the command prints, and Jupyter shows the heart of the report."""

    _kind: ClassVar[str]  # its module in `summaries`

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(self._summary().headline(self).removesuffix('.'), '')}>"

    def __str__(self) -> str:
        return printable(for_caller("\n".join(self._summary().lines(self))))

    def _repr_html_(self) -> str:
        return str(importlib.import_module("hwperceptron.report").show(self)._repr_html_())

    def _summary(self) -> ModuleType:
        return importlib.import_module(f"hwperceptron.summaries.{self._kind}")
