"""The sums and outputs of a network's hidden units. No port shows them, so the golden model gives them."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from hwperceptron.design import Design, Hidden, LearningHidden, Madaline
from hwperceptron.golden import GoldenModel
from hwperceptron.golden.feedback import GoldenFeedback
from hwperceptron.golden.scaler import GoldenScaler
from hwperceptron.model.columns import Columns
from hwperceptron.spec.formats import Reals
from hwperceptron.values import Exemplars, Indices, Results, Weights


class HiddenUnits:
    """All those of a design, numbered from its inputs on. They start as after reset, and never learn."""

    def __init__(self, design: Design) -> None:
        layers = _HiddenLayers(design)
        self.count, self._weights = layers.units, layers.layers[-1].weights
        self._model: GoldenModel = layers
        if design.spec.raw_format:
            self._model = GoldenScaler(layers, design.without_scaler.inlet.input_format)

    def load(self, weights: Weights) -> None:
        """Take the weights that the design has learnt. A recurrent layer keeps its last outputs."""
        own = self._weights
        own.w[...], own.bias[...] = weights.w, weights.bias
        for name, values in own.arrays.items():
            values[...] = weights.arrays[name]

    def sums(self, exemplars: Exemplars) -> Reals:
        """A row for each of the design's exemplars, and a column for each unit."""
        return self._model.present(exemplars.inferring()).z


def hidden_columns(z: Reals, output: str) -> Columns:
    """`h1.z`, and then the unit's fire bit under the name `output`, and so on."""
    columns = Columns()
    for number, sums in enumerate(z.T, 1):
        columns[f"h{number}.z"], columns[f"h{number}.{output}"] = sums, (sums >= 0).astype(int)
    return columns


class _HiddenLayers:
    """A `GoldenModel` of scaled inputs, whose results hold only the sums of the hidden units."""

    def __init__(self, design: Design) -> None:
        self.layers = design.golden().layers
        stages = [stage for stage in design.stages if isinstance(stage, Hidden | LearningHidden)]
        self._hidden: list[GoldenModel] = [
            GoldenFeedback(layer) if stage.keeps_state else layer
            for stage, layer in zip(stages, self.layers[:-1], strict=True)
        ]
        is_madaline = any(isinstance(stage, Madaline) for stage in design.stages)
        self._voters = design.spec.banks if is_madaline else 0  # each is a bank of the last layer
        self.units = sum(layer.spec.units for layer in self.layers[:-1]) + self._voters

    def present(self, exemplars: Exemplars, order: Indices | None = None) -> Results:
        rows = exemplars if order is None else exemplars.take(order)
        results = Results.zeros(len(rows), self.units)
        if self.units:
            results.z[...] = np.hstack(list(self._sums(rows)))
        return results

    def _sums(self, rows: Exemplars) -> Iterator[Reals]:
        for layer, following in zip(self._hidden, self.layers[1:], strict=True):
            results = layer.present(rows)
            yield results.z
            x = np.where(results.fire, 1.0, following.spec.input_format.min)
            rows = dataclasses.replace(rows, x=x, step=1.0)
        for bank in range(self._voters):
            yield self.layers[-1].present(dataclasses.replace(rows, banks=np.full_like(rows.banks, bank))).z
