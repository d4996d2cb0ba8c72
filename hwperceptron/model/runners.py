"""Keeping a model's simulation running between calls, so that a call with one row is quick."""

import threading
import weakref

from hwperceptron.conformance import Runner
from hwperceptron.design import Design
from hwperceptron.uart import Port, Target

_MOST_IDLE = 8
_idle: weakref.WeakKeyDictionary[object, Runner] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def take(owner: object, design: Design, engine: Target) -> Runner:
    """A runner of `design` for the caller alone: the one kept for `owner` if it serves, or a new one."""
    with _lock:
        runner = _idle.pop(owner, None)
    if runner is None or runner.engine != engine or runner.design.blank != design.blank:
        return Runner(design, engine)
    runner.configure(design)
    return runner


def keep(owner: object, runner: Runner) -> None:
    """Hold on to it while `owner` exists and is among the last few. One that is not kept closes itself."""
    if isinstance(runner.engine, Port):  # others may use the board before its next caller does
        runner.close()
        return
    if runner.design.keeps_state:  # its next caller must start from reset
        return
    with _lock:
        _idle[owner] = runner
        if len(_idle) > _MOST_IDLE:
            del _idle[next(iter(_idle))]
