"""Telling a core that hangs from one that is only slow."""

from hwperceptron.engines.base import Engine
from hwperceptron.errors import HangError
from hwperceptron.simulation.accesses import AccessQueue
from hwperceptron.simulation.sink import Sink


class Watchdog:
    """A core that owes something must move a beat or answer an access within `timeout` cycles."""

    def __init__(self, engine: Engine, sink: Sink, bus: AccessQueue, timeout: int) -> None:
        self._engine, self._sink, self._bus, self._timeout = engine, sink, bus, timeout
        self._progress = (0, 0, 0)
        self._stuck_since: int | None = None

    def check(self, cycle: int, in_reset: bool) -> None:
        owes = (
            "a result" if self._sink.has_outstanding else "an AXI4-Lite response" if self._bus.jobs else None
        )
        if not owes or in_reset:
            self._stuck_since = None
            return
        progress = (self._engine.get("beats_sent"), self._engine.get("results_taken"), self._bus.done)
        if progress != self._progress or self._stuck_since is None:
            self._progress, self._stuck_since = progress, cycle
        elif cycle - self._stuck_since > self._timeout:
            raise HangError(
                f"the core hangs: it owes {owes}, and nothing has crossed its ports from cycle "
                f"{self._stuck_since:,} to {cycle:,}"
            )
