"""Telling a monitor what crosses a core's ports, on another processor core if there is one."""

import functools
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from hwperceptron._support.parallel import cores
from hwperceptron.simulation.accesses import Accesses
from hwperceptron.simulation.sink import ResultBeats
from hwperceptron.simulation.transfer import Batch

_WORTH_A_THREAD = 256  # results at once
_MOST_WAITING = 32  # calls, each with up to a ring of results


class Monitor(Protocol):
    """Told of everything that crosses the core's ports, after each burst and in this order.

    In a long stream, `admitted` and `answered` may be called later, by another thread.
    """

    def admitted(self, batch: Batch) -> None:
        """These packets have gone in, or are sure to go in next."""

    def accessed(self, accesses: Accesses) -> None:
        """These register accesses have had their responses."""

    def acted(self, access: Accesses, position: int, busy: bool) -> None:
        """This access took effect after `position` packets had committed, but has no response yet."""

    def answered(self, answers: ResultBeats) -> None:
        """These beats came out."""

    def reset(self) -> None:
        """The core is being reset, and loses what it holds."""


class Backlog:
    """A monitor that may lag behind a long stream, on another thread. It is told of everything in order.

    Whatever it raises there is raised by a later call.
    """

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._waiting = monitor, deque[Future[float]]()
        self._thread: ThreadPoolExecutor | None = None
        self.overlap_seconds = 0.0  # in which both the monitor and the simulation were at work

    def caught_up(self) -> Monitor:
        """The monitor, once it has been told of everything so far."""
        if self._thread:
            self._wait_until(0)
            self.close()
        return self._monitor

    def admitted(self, batch: Batch) -> None:
        if self._thread:
            self._later(functools.partial(self._monitor.admitted, batch))
        else:
            self._monitor.admitted(batch)

    def answered(self, answers: ResultBeats, may_lag: bool) -> None:
        if may_lag and (self._thread or (len(answers.cycles) >= _WORTH_A_THREAD and cores() > 1)):
            self._later(functools.partial(self._monitor.answered, answers))
        else:
            self.caught_up().answered(answers)

    def close(self) -> None:
        """Drop whatever it has not been told."""
        if self._thread:
            self._thread.shutdown(cancel_futures=True)
        self._thread = None
        self._waiting.clear()

    def _later(self, call: Callable[[], None]) -> None:
        self._wait_until(_MOST_WAITING)
        self._thread = self._thread or ThreadPoolExecutor(1)
        self._waiting.append(self._thread.submit(_seconds_of, call))

    def _wait_until(self, most: int) -> None:
        """Until no more than so many calls are waiting."""
        started = time.perf_counter()
        try:
            while self._waiting and (len(self._waiting) > most or self._waiting[0].done()):
                self.overlap_seconds += self._waiting.popleft().result()
        except BaseException:
            self.close()
            raise
        self.overlap_seconds -= time.perf_counter() - started


def _seconds_of(call: Callable[[], None]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
