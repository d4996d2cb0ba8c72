"""AXI4-Lite accesses, and the queue that feeds them to the bench's master."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import simpy
from numpy.typing import NDArray

from hwperceptron.engines.base import Engine
from hwperceptron.simulation.bench import HOST_BITS, REQUEST, RESPONSE
from hwperceptron.simulation.ring import Ring

Records = NDArray[Any]
Settings = Mapping[str, float | bool]

WEIGHT_WRITE = np.dtype([("bank", "i4"), ("unit", "i4"), ("input", "i4"), ("value", "f8")])
"""A write to a weight in real terms. A bias is input -1."""

ARRAY_WRITE = np.dtype([("array", "i4"), ("element", "i4"), ("value", "f8")])
"""The same for a register array: its number in the map, and a position in it once it is flattened."""


class Accesses(NamedTuple):
    """Accesses, as arrays of the bench's `REQUEST` and `RESPONSE` records.

    The driver also says what it `meant` by its writes, before any encoding: settings, or a record for each
    request. The golden model follows that, and so a fault in the encoding shows as a mismatch.
    """

    requests: Records
    responses: Records
    meant: Settings | Records | None = None

    def part(self, first: int, end: int | None = None) -> "Accesses":
        meant = self.meant[first:end] if isinstance(self.meant, np.ndarray) else self.meant
        return Accesses(self.requests[first:end], self.responses[first:end], meant)


@dataclass(eq=False)
class Job:
    """Accesses that were asked for together."""

    done: simpy.Event
    accesses: Accesses  # whose responses are filled in as they come
    convert: Callable[[Records], Any]
    answered: int = 0

    @property
    def unanswered(self) -> Records:
        return self.accesses.requests[self.answered :]


class AccessQueue:
    """Feeds jobs of accesses to the bench's AXI4-Lite master, in the order given."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._requests = Ring(engine, "requests", HOST_BITS, REQUEST)
        self._responses = Ring(engine, "responses", HOST_BITS, RESPONSE)
        self.jobs: deque[Job] = deque()
        self.done = self._limit = 0

    def load(self) -> None:
        if self.jobs and self.done == self._limit:
            job = self.jobs[0]
            window = job.unanswered[: self._requests.size]
            self._requests.write(self._limit, window)
            self._limit += len(window)
            self._engine.set("request_limit", self._limit)

    def collect(self, finished: list[tuple[simpy.Event, Any]]) -> Accesses | None:
        """The accesses that the last burst finished. Jobs that are now whole are added to `finished`."""
        if not (count := self._engine.get("requests_done") - self.done):
            return None
        job = self.jobs[0]
        new = job.accesses.part(job.answered, job.answered + count)
        new.responses[:] = self._responses.read(self.done, count)
        job.answered += count
        self.done += count
        if not len(job.unanswered):
            finished.append((job.done, job.convert(job.accesses.responses)))
            self.jobs.popleft()
        return new

    def acted(self) -> tuple[Accesses, int, bool] | None:
        """An access that has taken effect but is not yet answered, with its `position` and `busy`."""
        if not self.jobs or not self._engine.get("request_acted"):
            return None
        job, get = self.jobs[0], self._engine.get
        access = job.accesses.part(job.answered, job.answered + 1)
        return access, get("request_position"), bool(get("request_busy"))
