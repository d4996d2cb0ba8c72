"""A symmetric network holds 24 random patterns in 64 units, where the Hebb rule holds about 9.

    python sim/hopfield.py
    python sim/hopfield.py --units 32 --patterns 10 --seed 1

The simulated network stores the patterns by itself, and then recalls them from cues with flipped bits. The
energy is worked out from its pattern register, which a probe reads in every cycle.
"""

import argparse
import math
import sys
from typing import Any, NamedTuple

import numpy as np

from hwperceptron import Model, store, symmetric
from hwperceptron.conformance import CheckedCore
from hwperceptron.packets import pack
from hwperceptron.values import Exemplars


class Outcome(NamedTuple):
    epochs: int
    updates: int
    cycles: int
    stable: int  # patterns
    recalled: float  # share of the cues
    flips: int  # changes of state during recall
    most_at_once: int  # units that changed in one cycle
    rises: int  # changes that raised the energy


class Changes:
    """A probe that keeps the state before and after each change within a recall."""

    signals = ("symmetric_pattern", "symmetric_state_idle")
    window = (0, math.inf)

    def __init__(self, units: int) -> None:
        self._units, self._pairs, self._last = units, [], None

    def record(self, first_cycle: int, values: dict[str, Any]) -> None:
        now = np.column_stack([values[name] for name in self.signals])
        cycles = now if self._last is None else np.vstack([self._last, now])
        state, idle, self._last = cycles[:, :-1], cycles[:, -1], now[-1:]
        at = np.flatnonzero((state[1:] != state[:-1]).any(axis=1) & (idle[:-1] == 0))  # idle loads a cue
        self._pairs.append(np.stack([state[at], state[at + 1]]))

    def states(self) -> Any:
        bits = np.unpackbits(np.hstack(self._pairs), axis=2, count=self._units, bitorder="little")
        return 2.0 * bits - 1


def stable(memory: Model, patterns: Any) -> int:
    return int((memory.infer(patterns).fire == (patterns > 0)).all(axis=1).sum())


def hebb(patterns: Any) -> Model:
    w = patterns.T @ patterns
    return symmetric(w - np.diag(w.diagonal()))


def hebb_capacity(patterns: Any) -> int:
    """How many of the patterns, taken in order, the Hebb rule can hold all at once."""
    counts = range(1, len(patterns) + 1)
    return next((n - 1 for n in counts if stable(hebb(patterns[:n]), patterns[:n]) < n), len(patterns))


def random_patterns(count: int, units: int, seed: int) -> Any:
    return np.random.default_rng(seed).choice([-1, 1], (count, units))


def experiment(patterns: Any, flipped: int = 3, cues_each: int = 20, seed: int = 0) -> Outcome:
    run = store(patterns, seed=seed)
    memory, wanted = run.model, np.repeat(patterns, cues_each, axis=0)
    chosen = np.random.default_rng([seed, 1]).random(wanted.shape).argsort(axis=1) < flipped
    cues = Exemplars.quantise(memory.inlet, np.where(chosen, -wanted, wanted))
    changes = Changes(patterns.shape[1])
    with CheckedCore(memory.spec, weights=memory.weights, topology=memory.topology, probes=[changes]) as core:
        settled = core.present(pack(memory.inlet, cues)).results.fire
    before, after = changes.states()
    return Outcome(
        run.state.epochs,
        run.stream.updates,
        run.stream.cycles,
        stable(memory, patterns),
        float((settled == (wanted > 0)).all(axis=1).mean()),
        len(before),
        int((before != after).sum(axis=1).max(initial=0)),
        int((memory.energy(after) > memory.energy(before)).sum()),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in (("units", 64), ("patterns", 24), ("flipped", 3), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default, help=f"(default: {default})")
    args = parser.parse_args()
    if not (2 <= args.units <= 1024 and args.patterns >= 1 and args.flipped >= 0 and args.seed >= 0):
        parser.error("give 2 to 1,024 units, one pattern or more, and no negative number")
    patterns = random_patterns(args.patterns, args.units, args.seed)
    found = experiment(patterns, args.flipped, seed=args.seed)
    print(f"stored in {found.epochs} epochs: {found.updates:,} updates, {found.cycles:,} cycles")
    print(f"stable: {found.stable} of {args.patterns} patterns in {args.units} units")
    print(f"recalled from {args.flipped} flipped bits: {found.recalled:.1%}")
    print(f"{found.flips:,} changes of state, {found.most_at_once} unit at a time")
    print(f"changes that raised the energy: {found.rises}")
    print(
        f"the Hebb rule: {stable(hebb(patterns), patterns)} of {args.patterns} stable; "
        f"it holds the first {hebb_capacity(patterns)} alone"
    )
    return int(found.stable < args.patterns or found.recalled < 0.95 or found.rises > 0)


if __name__ == "__main__":
    sys.exit(main())
