"""The memory: reservoir sampling of the labelled exemplars, and rehearsals drawn from that sample."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hwperceptron._support.accelerate import fastest
from hwperceptron.golden.layer import COUNTS, GoldenModel
from hwperceptron.golden.sample import Remembered, Sample
from hwperceptron.spec.formats import Reals
from hwperceptron.spec.memory import GENERATOR, HELD, REHEARSALS, SEEN, TURN, Shares
from hwperceptron.values import Exemplars, Indices, Results

_PRESENTATIONS = 1 << 16  # worked on at a time


class _State(NamedTuple):
    generator: Reals  # one value, as is `turn`
    turn: Reals
    held: Reals  # by share
    seen: Reals
    shares: Shares
    rehearsals: int


def _draw(generator: Reals, count: int) -> int:
    """A uniform number below `count`. Each try takes the low bits of a xorshift generator, and steps it."""
    mask = 0
    while mask < count - 1:
        mask = 2 * mask + 1
    while True:
        state = int(generator[0])
        number = state & mask
        state ^= (state << 13) & 0xFFFFFFFF
        state ^= state >> 17
        state ^= (state << 5) & 0xFFFFFFFF
        generator[0] = state
        if number < count:
            return number


def _schedule(
    draw: Callable[[Reals, int], int], state: _State, labels: Any, learn: Any, holder: Indices, order: Indices
) -> None:
    """Fill `order` with what is presented, and keep `holder` up to date with what each slot holds.

    Both hold numbers of exemplars: those that were in the slots come first, and then the new ones.
    """
    generator, turn, held, seen, shares, rehearsals = state
    done = 0
    for row in range(len(labels)):
        order[done] = len(holder) + row
        done += 1
        if not learn[row]:
            continue
        share = int(labels[row]) if shares.number > 1 else 0
        seen[share] = min(seen[share] + 1, shares.horizon)
        if held[share] < shares.slots:
            place = int(held[share])
            held[share] += 1
        else:
            place = draw(generator, int(seen[share]))
        if place < shares.slots:
            holder[share * shares.slots + place] = len(holder) + row

        left = rehearsals
        while left:
            share = int(turn[0])
            turn[0] = (share + 1) % shares.number
            if held[share]:
                order[done] = holder[share * shares.slots + draw(generator, int(held[share]))]
                done, left = done + 1, left - 1


class GoldenMemory:
    def __init__(self, rest: GoldenModel, shares: Shares, inputs: int) -> None:
        self._rest, self._shares, self.layers = rest, shares, rest.layers
        self._arrays = rest.layers[-1].arrays
        self._sample = Sample(self._arrays, inputs)

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        order = np.arange(len(exemplars)) if order is None else order
        step = max(1, _PRESENTATIONS // (1 + int(self._arrays[REHEARSALS])))
        parts = (order[first : first + step] for first in range(0, len(order) or 1, step))
        return Results.join([self._present(exemplars.take(rows)) for rows in parts])

    def restore(self, remembered: Remembered) -> None:
        """Start from what another memory held. If that does not fit these shares, stay empty."""
        shares, held, exemplars = self._shares, self._arrays[HELD], remembered.exemplars
        share = exemplars.labels if shares.number > 1 else np.zeros(len(exemplars), np.int64)
        counts = np.bincount(share, minlength=len(held))
        if remembered.seen.shape == held.shape and counts.max() <= shares.slots:
            held[:], self._arrays[SEEN][:], self._arrays[TURN][...] = counts, remembered.seen, remembered.turn
            self._sample.store(np.flatnonzero(np.arange(shares.slots) < counts[:, None]), exemplars)

    def _present(self, new: Exemplars) -> Results:
        arrays, slots = self._arrays, self._shares.number * self._shares.slots
        rehearsals = int(arrays[REHEARSALS])
        generator, turn = arrays[GENERATOR].reshape(1), arrays[TURN].reshape(1)
        state = _State(generator, turn, arrays[HELD], arrays[SEEN], self._shares, rehearsals)
        lengths = 1 + rehearsals * new.learn.astype(np.int64)
        holder, order = np.arange(slots), np.empty(lengths.sum(), np.int64)
        fastest(_schedule, _draw, 3e-6 * len(order))(state, new.labels, new.learn, holder, order)

        recalled = np.unique(order[order < slots])
        pool = self._sample.joined(recalled, new)
        order = np.where(order < slots, recalled.searchsorted(order), order - slots + len(recalled))
        results = self._rest.present(pool, order)
        replaced = np.flatnonzero(holder >= slots)
        self._sample.store(replaced, new.take(holder[replaced] - slots))

        rehearsed = np.ones(len(order), bool)
        rehearsed[lengths.cumsum() - lengths] = False
        self._count_apart(results[rehearsed], pool.labels[order[rehearsed]])
        return results[~rehearsed]

    def _count_apart(self, rehearsed: Results, labels: Any) -> None:
        updates, mistakes = rehearsed.updated.sum(), (rehearsed.predicted != labels).sum()
        changes = {"exemplars": -len(labels), "updates": -updates, "mistakes": -mistakes}
        for name, change in (changes | {"rehearsals": len(labels), "rehearsal_updates": updates}).items():
            self.layers[-1].counts[COUNTS.index(name)] += change
