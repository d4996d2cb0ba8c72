"""Telling a monitor what crosses a core's ports, on another processor core if there is one."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

from hwperceptron._support.parallel import beside, cores
from hwperceptron.simulation.host import Accesses
from hwperceptron.simulation.sink import ResultBeats
from hwperceptron.simulation.transfer import Batch

_WORTH_A_THREAD = 1 << 16  # bytes of results


class Monitor(Protocol):
    """Told of everything that crosses the core's ports, after each burst and in this order."""

    def admitted(self, batch: Batch) -> None:
        """These packets have gone in, or are sure to go in next."""

    def accessed(self, accesses: Accesses) -> None:
        """These register accesses have had their responses."""

    def acted(self, access: Accesses, position: int, busy: bool) -> None:
        """This access took effect after `position` packets had committed, but has no response yet."""

    def answered(self, answers: ResultBeats) -> None:
        """These beats came out.

        In a long stream it may be called during the next burst, by another thread.
        """

    def reset(self) -> None:
        """The core is being reset, and loses what it holds."""


class Backlog:
    """Results that a monitor has yet to see. It sees them before anything that happened later."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._waiting = monitor, deque[ResultBeats]()
        self.add = self._waiting.append
        self.overlap_seconds = 0.0  # in which both the monitor and the engine were at work

    @property
    def worth_keeping(self) -> bool:
        return sum(answers.beats.size for answers in self._waiting) >= _WORTH_A_THREAD and cores() > 1

    def clear(self) -> None:
        while self._waiting:
            self._monitor.answered(self._waiting.popleft())

    def clear_beside(self, run: Callable[[int], int], cycles: int) -> int:
        """`run(cycles)`, which must not touch the monitor."""
        if not self._waiting:
            return run(cycles)
        ran, overlap = beside(self.clear, lambda: run(cycles))
        self.overlap_seconds += overlap
        return ran
