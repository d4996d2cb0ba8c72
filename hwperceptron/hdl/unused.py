"""The bits that nothing reads. Naming them tells readers and lint tools that this is on purpose."""

import re
from collections.abc import Iterable, Iterator

from hwperceptron.hdl.expressions import NAME, READ, SLICE, Expression, walk
from hwperceptron.hdl.module import Kind, Place, Signal, Statement

_MOST_SPANS = 3  # a signal with more unread spans is named whole


def mask_taken(node: Expression) -> int:
    """The bits of its operands that a node uses."""
    return int(((1 << node.bits) - 1) << node.param) if node.op == SLICE else -1


def unread(signals: Iterable[Signal], statements: Iterable[Statement]) -> Iterator[Place]:
    """The bits of `signals` that these unrolled statements never read. One word read counts for an array."""
    roots = [root for statement in statements for root in _inputs(statement)]
    masks = {root.param: -1 for root in roots if root.op == NAME}
    for node in walk(roots):
        for signal in (arg.param for arg in node.args if arg.op == NAME):
            masks[signal] = masks.get(signal, 0) | mask_taken(node)
    for signal in signals:
        if signal.kind in (Kind.MEMORY, Kind.TABLE):
            continue
        if not signal.is_array:
            yield from gaps(signal, masks.get(signal, 0))
        elif signal not in masks:
            yield Place(signal, 0)


def gaps(signal: Signal, mask: int) -> list[Place]:
    """The spans of a word that are not in `mask`, the highest first."""
    bits = signal.all_bits
    spans = [found.span() for found in re.finditer("0+", f"{mask & (1 << bits) - 1:0{bits}b}")]
    if not mask or len(spans) > _MOST_SPANS:
        return [Place(signal)]
    return [Place(signal, None, bits - end, end - start) for start, end in spans]


def _inputs(statement: Statement) -> list[Expression]:
    if module := statement.module:
        return [
            node for port, node in zip(module.ports, statement.connections, strict=True) if not port.output
        ]
    address = statement.target.args if statement.target.op == READ else ()
    return [*address, *statement.roots[1:]]
