"""Rosenblatt's rule in hardware: each unit for itself."""

from hwperceptron.hardware.core.comparator import fires
from hwperceptron.hardware.core.rule import Steps, Summed
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_unless
from hwperceptron.hardware.lib.marks import label_row
from hwperceptron.hardware.lib.wires import Wire, add, choose, equals
from hwperceptron.spec import CoreSpec


def circuit(clock: Clock, spec: CoreSpec, summed: Summed) -> Steps:
    """A unit steps if its output is wrong, or right by no more than the margin."""
    next_targets = label_row("next_target", [equals(summed.next_label, each) for each in spec.unit_labels])
    offsets = clock.row("offset", [_margin_offset(target, summed) for target in next_targets])
    targets = clock.row("target", next_targets)
    moved = [add(z, offset, len(offset) + 1) for z, offset in zip(summed.z, offsets, strict=True)]
    outputs = label_row("fires_with_margin", [fires(z) for z in label_row("offset_z", moved)])
    return Steps([output != target for output, target in zip(outputs, targets, strict=True)], up=targets)


def _margin_offset(target: Wire, summed: Summed) -> Wire:
    """What to add to z so that the margin moves the threshold against the target.

    A unit that should fire is safe when z - margin - 1 >= 0, and one that should not when z + margin < 0.
    """
    margin = summed.margin.zero_extended(len(summed.margin) + 1)
    return zero_unless(summed.use_margin, choose(target, ~margin, margin))
