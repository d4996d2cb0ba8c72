"""Coverage bins for the stages with register arrays, counted from how exemplars change those arrays."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.design import Design
from hwperceptron.golden import GoldenModel
from hwperceptron.spec import hidden, memory, scaling
from hwperceptron.spec.formats import Reals
from hwperceptron.values import Exemplars

_BINS = {
    scaling.GAINS: ("scaler_within_range", "scaler_clips"),
    memory.HELD: ("memory_fills", "memory_full", "rehearsal_learns", "rehearsal_is_right"),
    hidden.BIASES: ("hidden_unit_steps_up", "hidden_unit_steps_down", "hidden_unit_stays"),
}


def stage_bins(design: Design) -> list[str]:
    """Those that a design can reach."""
    names = [name for array in design.arrays for name in _BINS.get(array.name, ())]
    if design.spec.raw_format and not _can_clip(design):
        names.remove("scaler_clips")
    if not design.registers:
        return [name for name in names if name in _BINS[scaling.GAINS]]
    return [name for name in names if design.spec.rehearse or not name.startswith("rehearsal")]


def _can_clip(design: Design) -> bool:
    """Few raw bits may not leave a wide input format, even at the largest gain. A frozen core has its own."""
    raw, form = design.inlet.input_format, design.without_scaler.inlet.input_format
    if not design.registers:
        arrays = design.weights.arrays
        ends = (np.array([[raw.min], [raw.max]]) - arrays[scaling.OFFSETS]) * arrays[scaling.GAINS]
        return bool(ends.min() < form.min or ends.max() > form.max)
    reach = (raw.max - raw.min) * scaling.gain_format(raw).max
    return reach > min(form.max, -form.min)


class Moment:
    """A golden model's state before some exemplars, to compare with that after them."""

    def __init__(self, design: Design, golden: GoldenModel) -> None:
        self._design, self._layer = design, golden.layers[-1]
        self._arrays = {name: values.copy() for name, values in self._layer.arrays.items() if name in _BINS}
        self._counts = {
            name: self._layer.count(name) for name in ("updates", "rehearsals", "rehearsal_updates")
        }

    def hits(self, exemplars: Exemplars) -> dict[str, ArrayLike]:
        before, now, hits = self._arrays, self._layer.arrays, dict[str, ArrayLike]()
        more = {name: self._layer.count(name) - count for name, count in self._counts.items()}
        if scaling.GAINS in before:
            x, form = _scaled(exemplars, now), self._design.without_scaler.inlet.input_format
            inside = (form.min <= x) & (x <= form.max)
            hits |= {"scaler_within_range": inside, "scaler_clips": ~inside}
        if memory.HELD in before:
            filled = (now[memory.HELD] - before[memory.HELD]).sum()
            hits |= {"memory_fills": filled > 0, "memory_full": exemplars.learn.sum() > filled}
            hits |= {"rehearsal_learns": more["rehearsal_updates"] > 0}
            hits |= {"rehearsal_is_right": more["rehearsals"] > more["rehearsal_updates"]}
        if hidden.BIASES in before and more["updates"]:
            moved = now[hidden.BIASES] - before[hidden.BIASES]
            hits |= {"hidden_unit_steps_up": moved > 0, "hidden_unit_steps_down": moved < 0}
            hits |= {"hidden_unit_stays": moved == 0}
        return hits


def _scaled(exemplars: Exemplars, arrays: Mapping[str, Reals]) -> Reals:
    x = exemplars.x
    raw, inputs = (x, slice(None)) if isinstance(x, np.ndarray) else (x.data, x.indices)
    return np.asarray(
        (raw * exemplars.step - arrays[scaling.OFFSETS][inputs]) * arrays[scaling.GAINS][inputs]
    )
