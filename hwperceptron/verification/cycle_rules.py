"""A probe that holds a design's wires to rules in every cycle, a burst of cycles at a time."""

import abc
import math
from collections.abc import Sequence

import numpy as np

from hwperceptron.engines.base import Words
from hwperceptron.errors import MismatchError
from hwperceptron.values import Flags, Indices
from hwperceptron.verification.coverage import Coverage

Broken = dict[str, Flags]
"""For each rule, in words, the cycles in which it is broken."""

_CHECKED_TOGETHER = 2048  # cycles


class Cycles:
    """The wires in a burst of cycles, with an array element for each cycle.

    `now` says whether each wire's lowest byte is other than zero, and `was` says the same of the cycle
    before. The methods that take a `name` keep their state under it, from one burst to the next.
    """

    def __init__(self) -> None:
        self.words: dict[str, Words] = {}  # row 0 is the cycle before the burst; at power-up, one of reset
        self.was: dict[str, Flags] = {}
        self.now: dict[str, Flags] = {}
        none = np.zeros(0, bool)
        self.ended: Flags = none  # a packet ended in the cycle before
        self.begun: Flags = none  # one has begun, and not ended
        self.unanswered: Flags = none  # one has begun or ended, and its result has not all been taken
        self.in_flight: Flags = none  # an exemplar is under way, as far as the rules so far can tell
        self._levels: dict[str, int] = {}
        self._cleared = np.zeros(0, np.int64)  # for each cycle, how many lie before the last reset's end

    def advance(self, values: dict[str, Words]) -> None:
        before = self.words or {name: np.zeros_like(words[:1]) for name, words in values.items()}
        self.words = {name: np.concatenate([before[name][-1:], words]) for name, words in values.items()}
        flags = {name: words[:, 0] != 0 for name, words in self.words.items()}
        self.was = {name: flag[:-1] for name, flag in flags.items()}
        self.now = {name: flag[1:] for name, flag in flags.items()}
        awake = self.was["aresetn"]
        self._cleared = np.maximum.accumulate(np.where(awake, 0, np.arange(1, len(awake) + 1)))

    def taken(self, channel: str) -> Flags:
        """Its handshake was in the cycle before."""
        return self.was[channel + "valid"] & self.was[channel + "ready"]

    def waiting(self, channel: str) -> Flags:
        """Its offer was not taken in the cycle before, and so must still stand."""
        awake = self.was["aresetn"] & self.now["aresetn"]
        return self.was[channel + "valid"] & ~self.was[channel + "ready"] & awake

    def changed(self, signal: str) -> Flags:
        """Any bit of it differs from the cycle before."""
        words = self.words[signal]
        return np.asarray((words[1:] != words[:-1]).any(axis=1))

    @property
    def reset_begins(self) -> Flags:
        return self.was["aresetn"] & ~self.now["aresetn"]

    def level(self, name: str, up: Flags, down: Flags) -> Indices:
        """A count that `up` and `down` move, that reset clears, and that carries over between calls."""
        total = np.cumsum(up.view(np.int8) - down.view(np.int8))
        level: Indices = total - np.concatenate([[-self._levels.get(name, 0)], total])[self._cleared]
        self._levels[name] = int(level[-1])
        return level

    def since(self, name: str, start: Flags, end: Flags) -> Flags:
        """High from `start` until `end` or reset. `start` wins."""
        cycles = np.arange(2, len(start) + 2)  # 1 stands for a start in an earlier burst, and 0 for none
        last_start = np.maximum.accumulate(np.where(start, cycles, self._levels.get(name, 0)))
        last_end = np.maximum.accumulate(cycles * end)
        last_reset = np.where(self._cleared > 0, self._cleared + 1, 0)
        on: Flags = (last_start >= last_end) & (last_start > last_reset)
        self._levels[name] = int(on[-1])
        return on

    def until(self, name: str, start: Flags, end: Flags) -> Flags:
        """`since`, a cycle later: it is still high in the cycle of `end`."""
        before = bool(self._levels.get(name, 0))
        late: Flags = np.concatenate([[before], self.since(name, start, end)[:-1]]) & self.was["aresetn"]
        return late

    def delayed(self, name: str, flags: Flags) -> Flags:
        """By one cycle."""
        return self.until(name, flags, np.ones_like(flags))

    def place(self, name: str, counted: Flags, ends: Flags) -> Indices:
        """How many cycles have been `counted` since the last that `ends`, up to and with this one."""
        total = self.level(f"{name} count", counted, np.zeros_like(counted))
        after_end = self.delayed(f"{name} ended", ends)
        place: Indices = total - self.held(f"{name} start", after_end, total - counted)
        return place

    def streak(self, name: str, flags: Flags) -> Indices:
        """Where `flags` is high: for how many cycles in a row it has been."""
        return self.place(name, flags, ~flags) * flags

    def number(self, signal: str) -> Indices:
        """What a wire of up to 32 bits was in the cycle before."""
        words = np.ascontiguousarray(self.words[signal][:-1])
        return words.view(f"<u{words.shape[1]}")[:, 0].astype(np.int64)

    def held(self, name: str, when: Flags, values: Indices | Flags) -> Indices:
        """The latest of `values` at which `when` was high, or 0 if reset has come since."""
        latest = np.maximum.accumulate(np.where(when, np.arange(1, len(when) + 1), 0))
        kept = np.concatenate([[self._levels.get(name, 0)], values])[latest]
        held: Indices = np.where((latest > self._cleared) | (self._cleared == 0), kept, 0)
        self._levels[name] = int(held[-1])
        return held


class Rules(abc.ABC):
    """Some rules, and the `signals` that they read."""

    signals: Sequence[str]

    @abc.abstractmethod
    def broken(self, cycles: Cycles) -> Broken: ...

    def count(self, cycles: Cycles, coverage: Coverage) -> None:  # noqa: B027
        """Count any bins that depend on timing."""


class CycleChecker:
    """A check costs as much for one cycle as for a thousand, so short bursts wait to be checked together.

    Call `check` at the end, and before any other fault is believed: a broken rule may have caused it.
    """

    def __init__(self, rules: Sequence[Rules], coverage: Coverage | None, watching: bool = True) -> None:
        self.window: tuple[float, float] = (0, math.inf if watching else 0)
        self.signals: Sequence[str] = [
            "aresetn",
            *dict.fromkeys(name for each in rules for name in each.signals),
        ]
        self.broken_at: int | None = None  # the first cycle in which a rule is broken
        self._rules, self._coverage, self._cycles = rules, coverage, Cycles()
        self._unchecked: list[dict[str, Words]] = []
        self._first_unchecked = 0

    def record(self, first_cycle: int, values: dict[str, Words]) -> None:
        if not self._unchecked:
            self._first_unchecked = first_cycle
        self._unchecked.append(values)
        if first_cycle + len(values["aresetn"]) - self._first_unchecked >= _CHECKED_TOGETHER:
            self.check()

    def check(self) -> None:
        """Hold the cycles recorded so far to the rules."""
        bursts, self._unchecked = self._unchecked, []
        if not bursts:
            return
        self._cycles.advance({name: np.concatenate([each[name] for each in bursts]) for name in bursts[0]})
        broken = [rule for each in self._rules for rule in each.broken(self._cycles).items()]
        if firsts := [(int(cycles.argmax()), rule) for rule, cycles in broken if cycles.any()]:
            offset, rule = min(firsts)
            self.broken_at = self._first_unchecked + offset
            raise MismatchError(f"cycle {self.broken_at}: {rule}")
        if self._coverage:
            for each in self._rules:
                each.count(self._cycles, self._coverage)
