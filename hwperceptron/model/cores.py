"""Keeping a simulated core running between calls, so that a call with one row is quick."""

import contextlib
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

from hwperceptron.packets import Packets
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import ALONE, Topology
from hwperceptron.values import Results, Weights

if TYPE_CHECKING:
    from hwperceptron.conformance import CheckedCore
    from hwperceptron.simulation import Traffic

_MOST_RUNNING = 8
_running = threading.local()


class CoreCache:
    """Holds the core that was used last, and adds up the time spent. A copy or a pickle starts empty."""

    def __init__(self, engine: str = "jit") -> None:
        self.engine = engine
        self.build_seconds = self.check_seconds = 0.0
        self._core: CheckedCore | None = None
        self._circuit: tuple[CoreSpec, Topology, Weights | None] | None = None
        self._held: tuple[Weights, int] | None = None  # known to be in the core, after so many updates
        self._lock = threading.RLock()
        self._open = contextlib.ExitStack()
        weakref.finalize(self, self._open.close)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.engine,)

    @contextlib.contextmanager
    def holding(
        self, spec: CoreSpec, weights: Weights, traffic: "Traffic | None" = None, topology: Topology = ALONE
    ) -> Iterator["CheckedCore"]:
        """A checked core with these weights, for the caller alone.

        One under `traffic`, or in a network that keeps state, is not kept.
        """
        with self._lock:
            circuit = (spec, topology, weights if spec.frozen else None)
            keeps = traffic is None and not topology.keeps_state
            core, self._core = self._core, None  # an error or Ctrl-C may leave it in mid-exemplar
            if core is None or not keeps or circuit != self._circuit:
                from hwperceptron.conformance import CheckedCore

                self.close()
                core = self._open.enter_context(
                    CheckedCore(spec, self.engine, weights, traffic, topology=topology)
                )
                self._circuit = (spec, topology, weights.copy() if spec.frozen else None)
                built = checked = 0.0
            else:
                built, checked = core.build_seconds, core.check_seconds
                golden, (held, updates) = core.device.scoreboard.golden, self._held or (None, 0)
                known = weights is held and weights.sealed and updates == golden.updates
                if not known and weights != golden.weights:
                    core.load(weights)
            self.holds(core, weights)
            try:
                yield core
            finally:
                self.build_seconds += core.build_seconds - built
                self.check_seconds += core.check_seconds - checked
                if not keeps:
                    self.close()
            self._core = core if keeps else None

    def holds(self, core: "CheckedCore", weights: Weights) -> None:
        """Note that the core lent now has these weights, so that millions need not be compared next time."""
        self._held = weights, core.device.scoreboard.golden.updates

    def close(self) -> None:
        self._core = self._held = None
        self._open.close()


def cores_for(owner: object, engine: str) -> CoreCache:
    """With the JIT, each thread keeps a core running for the last few owners that asked and still exist."""
    if engine != "jit":  # the others have processes, or take long anyway
        return CoreCache(engine)
    if not hasattr(_running, "caches"):
        _running.caches = weakref.WeakKeyDictionary()
    caches: weakref.WeakKeyDictionary[object, CoreCache] = _running.caches
    if owner not in caches:
        for oldest in list(caches)[: 1 - _MOST_RUNNING]:
            del caches[oldest]
        caches[owner] = CoreCache()
    return caches[owner]


def answers(core: "CheckedCore", questions: Iterable[Packets]) -> Results:
    runs = (core.present(packets) for packets in questions)
    return Results.join([run.results for run in runs if run.results is not None])
