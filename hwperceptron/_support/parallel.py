"""One ordered `map`, over this machine's cores or a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from hwperceptron.errors import InputError, import_extra

Argument = TypeVar("Argument")
Returned = TypeVar("Returned")

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60


def cores() -> int:
    """How many processor cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    function: Callable[[Argument], Returned],
    items: Iterable[Argument],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[Returned, None, None]:
    """Yield `function(item)` for each item, in order, as soon as it and those before it are done.

    The work runs in `jobs` local processes (default: one per core; 1: this process), or on the workers of
    the Dask scheduler at the address `scheduler`, which give the work of a lost worker to the others.
    `function` must be picklable and depend only on its item. What it raises is raised here.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}; leave it out to use every core")
    tasks = list(items)
    if scheduler is not None:
        yield from _on_dask(function, tasks, scheduler)
    elif jobs == 1 or len(tasks) < 2:
        yield from map(function, tasks)
    else:
        import joblib

        pool = joblib.Parallel(jobs or -1, return_as="generator", batch_size=1)
        yield from pool(map(joblib.delayed(function), tasks))


def _on_dask(
    function: Callable[[Argument], Returned], tasks: list[Argument], address: str
) -> Generator[Returned, None, None]:
    distributed = import_extra("distributed", "dask")
    if not address.strip():
        raise InputError("the scheduler's address is empty; give one such as tcp://127.0.0.1:8786")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({error}); start one with: dask scheduler"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the Dask scheduler has no workers; start one with: dask worker {address}"
            ) from None
        try:
            for future in client.map(function, tasks, pure=False):
                yield future.result()
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise InputError(
                f"the Dask cluster lost this work ({error}); check its logs, then run the command again"
            ) from None
