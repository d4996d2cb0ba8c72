"""What the logic did in some snapshots of the state. It guides the compiler, and nothing relies on it."""

import operator
from collections.abc import Container, Sequence

import numpy as np
from numpy.typing import NDArray

from hwperceptron.engines.jit.graph import ARITHMETIC, WORD, DagNode, mask
from hwperceptron.engines.jit.layout import StateLayout, source
from hwperceptron.engines.jit.state_map import OWN_BYTES

Samples = NDArray[np.uint64]

_CHEAP = 3
"""Operations in a comparison that is worth checking in every cycle."""


class Profile:
    def __init__(self, layout: StateLayout, snapshots: Sequence[bytes], unknown: Container[int] = ()) -> None:
        """The snapshots say nothing of the values at the offsets in `unknown`."""
        self._layout, self._unknown = layout, unknown
        self._rows = np.frombuffer(b"".join(snapshots), np.uint8).reshape(len(snapshots), -1)
        self._samples: dict[DagNode, Samples | None] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def likelihood(self, condition: DagNode) -> float | None:
        samples = self._evaluate(condition)
        return None if samples is None else float(samples.mean())

    def invariant_value(self, node: DagNode) -> int | None:
        """The value of a flag that never changed, or zero for a word that stayed so. Those tend to last."""
        is_flag = node.op in ("eq", "ult") or (
            node.op == "slice" and node.width == 1 and node.args[0].op == "field"
        )
        is_simple = node.op in ("field", "input") or (is_flag and all(map(self._never_changed, node.args)))
        if not is_simple or _cost(node, _CHEAP) > _CHEAP:
            return None
        samples = self._evaluate(node)
        if samples is None:
            return None
        return 0 if not samples.any() else 1 if node.width == 1 and samples.all() else None

    def stored_value(self, node: DagNode) -> int | None:
        """Of an input or a scalar register, in the first snapshot."""
        samples = self._evaluate(node) if node.op == "input" or is_scalar_register(node) else None
        return None if samples is None else int(samples[0])

    def shares(self, node: DagNode) -> dict[int, float]:
        """Each value that it had, and in what share of the snapshots. Empty if they do not show it."""
        if (samples := self._evaluate(node)) is None:
            return {}
        values, counts = np.unique(samples, return_counts=True)
        return dict(zip(values.tolist(), (counts / len(self)).tolist(), strict=True))

    def equal(self, node: DagNode, value: int) -> NDArray[np.bool_]:
        """For each snapshot, whether it shows the node with this value."""
        samples = self._evaluate(node)
        return np.zeros(len(self), bool) if samples is None else samples == np.uint64(value)

    def among(self, chosen: NDArray[np.bool_]) -> "Profile":
        return Profile(self._layout, list(self._rows[chosen]), self._unknown)

    def _never_changed(self, node: DagNode) -> bool:
        """A slice goes by its whole word, since the upper bits of a count stay still only for a time."""
        samples = self._evaluate(node.args[0] if node.op == "slice" else node)
        return samples is not None and bool((samples == samples[0]).all())

    def _evaluate(self, node: DagNode) -> Samples | None:
        """None for what the snapshots do not show: memories and wide values."""
        node = self._layout.resolve(node)
        if node not in self._samples:
            samples = self._compute(node) if node.width <= WORD else None
            self._samples[node] = None if samples is None else samples & np.uint64(mask(node.width))
        return self._samples[node]

    def _compute(self, node: DagNode) -> Samples | None:
        op = node.op
        if op == "const":
            return np.full(len(self._rows), node.param, np.uint64)
        if op == "input":
            place = self._layout.constant[source(node)]
            return self._stored(place.offset, place.stride)
        if op == "field" and not node.args:
            column, lane = node.param
            return self._stored(column.offset + lane * column.bits // 8, column.bits // 8)
        if op in ("field", "read"):
            return None
        args = [samples for samples in [self._evaluate(arg) for arg in node.args] if samples is not None]
        if len(args) < len(node.args):
            return None
        if op in ("eq", "ult"):
            return np.asarray(args[0] == args[1] if op == "eq" else args[0] < args[1], np.uint64)
        if op == "mux":
            return np.where(args[0], args[1], args[2])
        if op == "concat":
            return np.asarray(sum(map(operator.lshift, args, node.param)), np.uint64)
        if op in ARITHMETIC:
            return np.asarray(ARITHMETIC[op](*args))
        if op == "sext":
            sign = np.uint64(1 << node.args[0].width - 1)
            return (args[0] ^ sign) - sign
        return ~args[0] if op == "not" else args[0] >> np.uint64(node.param or 0)

    def _stored(self, offset: int, size: int) -> Samples | None:
        if offset in self._unknown or not OWN_BYTES <= offset <= self._rows.shape[1] - size:
            return None
        return self._rows[:, offset : offset + size].copy().view(f"<u{size}")[:, 0].astype(np.uint64)


def is_scalar_register(node: DagNode) -> bool:
    return node.op == "field" and not node.args and node.param[0].count == 1


def is_cheap_comparison(node: DagNode) -> bool:
    return node.op in ("eq", "ult") and _cost(node, _CHEAP) <= _CHEAP


def _cost(node: DagNode, limit: int) -> int:
    """Operations between a node and the scalar state, or too many if that is deeper than `limit`."""
    if limit < 0 or node.op == "concat" or (node.op == "field" and node.param[0].count > 1):
        return _CHEAP + 1
    return sum(_cost(arg, limit - 1) for arg in node.args) + bool(node.args)
