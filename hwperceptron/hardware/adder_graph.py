"""Sums with constant weights, planned as shifts and adders. Whole numbers only: no wires yet."""

import functools
import heapq
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hwperceptron.fixed import signed_bits

# Subexpressions are sought within tiles of the weight matrix, so that time grows only with its size.
_TILE_INPUTS, _TILE_UNITS = 32, 16


class Term(NamedTuple):
    """`sign * (node << shift)`. Shifts and signs are wiring, and cost nothing."""

    shift: int
    node: int
    sign: int


class Adder(NamedTuple):
    """`left + sign * (right << shift)`. The low `shift` bits of `left` go round it."""

    left: int
    right: int
    shift: int
    sign: int


@dataclass(frozen=True)
class Node:
    """An input, a constant or an adder, with the exact range of its value."""

    low: int
    high: int
    depth: int = 0  # adders between it and the inputs
    adder: Adder | None = None
    weights: dict[int, int] = field(default_factory=dict)  # by input
    offset: int = 0

    @property
    def signed(self) -> bool:
        return self.low < 0

    @property
    def constant(self) -> bool:
        return self.low == self.high

    @functools.cached_property
    def bits(self) -> int:
        return signed_bits(self.low, self.high) if self.signed else max(1, self.high.bit_length())


def signed_digits(value: int) -> Iterator[tuple[int, int]]:
    """The (shift, sign) of each canonical signed digit: the fewest powers of two that add up to `value`."""
    while value:
        shift = (value & -value).bit_length() - 1
        sign = 2 - (value >> shift & 3)
        yield shift, sign
        value -= sign << shift


class AdderGraph:
    """`sums[u] = biases[u] + weights[u] . x`, for inputs from `low` to `high`.

    The first nodes are the inputs, and every adder comes after its operands. No sum has a negative sign.
    """

    def __init__(self, weights: Sequence[Sequence[int]], biases: Sequence[int], low: int, high: int) -> None:
        self.inputs, self._range = len(weights[0]), (low, high)
        self.nodes = [Node(low, high, weights={number: 1}) for number in range(self.inputs)]
        self._known: dict[Adder, int] = {}
        terms: list[list[Term]] = [[] for _ in weights]
        corners = itertools.product(range(0, len(weights), _TILE_UNITS), range(0, self.inputs, _TILE_INPUTS))
        for top, left in corners:
            columns = range(left, min(left + _TILE_INPUTS, self.inputs))
            tile = [
                {Term(shift, node, sign) for node in columns for shift, sign in signed_digits(row[node])}
                for row in weights[top : top + _TILE_UNITS]
            ]
            self._share(tile)
            for unit, remaining in enumerate(tile, top):
                terms[unit] += remaining
        self.sums = [self._total(row, bias) for row, bias in zip(terms, biases, strict=True)]

    @property
    def depth(self) -> int:
        return max(self.nodes[term.node].depth for term in self.sums)

    def _node(self, adder: Adder) -> int:
        if adder not in self._known:
            left, right = self.nodes[adder.left], self.nodes[adder.right]
            scale, weights = adder.sign << adder.shift, dict(left.weights)
            for number, weight in right.weights.items():
                weights[number] = weights.get(number, 0) + scale * weight
            offset = left.offset + scale * right.offset
            ends = [sorted(weight * x for x in self._range) for weight in weights.values()]
            low, high = (offset + sum(side) for side in zip(*ends, strict=True))
            self._known[adder] = len(self.nodes)
            self.nodes.append(Node(low, high, 1 + max(left.depth, right.depth), adder, weights, offset))
        return self._known[adder]

    def _add(self, a: Term, b: Term) -> Term:
        """The sum takes the sign of the lower term, so that its low bits need no negating."""
        a, b = sorted((a, b), key=lambda term: (term.shift, -term.sign))
        return Term(a.shift, self._node(Adder(a.node, b.node, b.shift - a.shift, a.sign * b.sign)), a.sign)

    def _share(self, sums: list[set[Term]]) -> None:
        """Put one adder in the place of each pair of terms that recurs, the greatest saving first."""

        def pattern(a: Term, b: Term) -> tuple[int, int, int, int]:
            a, b = (a, b) if a < b else (b, a)
            return a.node, b.node, b.shift - a.shift, a.sign * b.sign

        def rank(key: tuple[int, int, int, int]) -> tuple[int, int, Adder]:
            left, right = self.nodes[key[0]], self.nodes[key[1]]
            overlap = min(left.bits - key[2], right.bits)
            return -max(0, overlap) * (counts[key] - 1), max(left.depth, right.depth), Adder(*key)

        counts = Counter(pattern(*pair) for terms in sums for pair in itertools.combinations(terms, 2))
        queue = sorted(rank(key) for key, count in counts.items() if count > 1)
        while queue and queue[0][0] < 0:
            adder = (best := heapq.heappop(queue))[-1]
            if (present := rank(adder)) != best:  # some of its terms have gone into other adders
                heapq.heappush(queue, present)
                continue
            fresh: set[tuple[int, int, int, int]] = set()
            for terms in sums:
                for a in sorted(term for term in terms if term.node == adder.left):
                    b = Term(a.shift + adder.shift, adder.right, a.sign * adder.sign)
                    if a in terms and b in terms:
                        for gone in a, b:
                            terms.remove(gone)
                            counts.subtract(pattern(gone, other) for other in terms)
                        merged = a._replace(node=self._node(adder))
                        counts.update(keys := [pattern(merged, other) for other in terms])
                        fresh.update(keys)
                        terms.add(merged)
            for key in fresh:
                if counts[key] > 1:
                    heapq.heappush(queue, rank(key))

    def _total(self, terms: list[Term], bias: int) -> Term:
        """A tree of the least depth, which adds terms of like size so that its adders stay narrow."""
        lowest = min((term.shift for term in terms), default=0)
        positive = any(term.shift == lowest and term.sign > 0 for term in terms)
        if bias or not positive:
            shift = next(signed_digits(bias), (lowest, 0))[0]
            shift = shift if positive else min(shift, lowest)  # a lowest term that is positive is needed
            terms = [*terms, Term(shift, len(self.nodes), 1)]
            self.nodes.append(Node(bias >> shift, bias >> shift, offset=bias >> shift))

        def size(term: Term) -> tuple[int, Term]:
            node = self.nodes[term.node]
            return max(-node.low, node.high) << term.shift, term

        depth = 0
        while len(terms) > 1:
            ready = sorted((term for term in terms if self.nodes[term.node].depth <= depth), key=size)
            terms = [term for term in terms if self.nodes[term.node].depth > depth]
            terms += [ready.pop()] if len(ready) % 2 else []
            terms += map(self._add, ready[::2], ready[1::2])
            depth += 1
        return terms[0]
