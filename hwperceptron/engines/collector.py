"""Keeping Python's cycle collector out of work on netlists."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """Such work makes millions of objects that live on. Searching them again and again doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
            gc.collect(1)  # one search takes the survivors to the oldest generation, where two would
