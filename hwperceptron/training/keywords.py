"""Refusing a keyword that a function spells otherwise, and naming the one that was meant."""

import difflib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from hwperceptron.errors import InputError
from hwperceptron.spec.core import OPTIONS

_OF_THE_ESTIMATOR = {"random_state": "seed", "class_weight": "balance"}


def check_keywords(core: Mapping[str, Any], function: Callable[..., Any]) -> None:
    """`core` has the keywords that `function` does not name. One like no other is left to `CoreSpec`."""
    for unknown in sorted(core.keys() - OPTIONS):
        own = inspect.signature(function).parameters
        alike = difflib.get_close_matches(_OF_THE_ESTIMATOR.get(unknown, unknown), [*own, *OPTIONS], n=1)
        if alike and alike[0] in own:
            raise InputError(f"{function.__name__} has no keyword {unknown}; did you mean {alike[0]}?")
