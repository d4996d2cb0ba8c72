"""The textbook's table: each exemplar of a run, what the circuit made of it, and the weights after it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwperceptron._support.words import counted
from hwperceptron.conformance import Runner
from hwperceptron.conformance.compare import compare_weights
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.model import Model, Rows, State
from hwperceptron.model.columns import Columns, of_unit
from hwperceptron.model.hidden_units import HiddenUnits, hidden_columns
from hwperceptron.packets import pack
from hwperceptron.spec import hidden
from hwperceptron.spec.formats import Reals
from hwperceptron.training.order import epoch_order
from hwperceptron.uart import Target
from hwperceptron.values import Exemplars, Indices, Results, Weights

MAX_ROWS = 1 << 18
MAX_CELLS = 1 << 25


class Tracer:
    """Presents a run's exemplars again, one at a time, so that the host can read the weights between them.

    Results never depend on timing, so they are those of the run itself, whose cycle counts stay its own.
    """

    def __init__(self, model: Model, design: Design, rows: Rows) -> None:
        """`design` is the one that learnt, with the weights that it started from."""
        self._model, self._design, self._rows = model, design, rows
        spec = design.spec
        # A sparse row touches few weights, so only the inputs that some row has are shown.
        sparse = design.inlet.events and not isinstance(rows.x, np.ndarray)
        self._inputs: Indices = np.unique(rows.x.indices) if sparse else np.arange(design.inlet.inputs)
        self._layer_inputs = np.arange(spec.inputs) if design.is_network else self._inputs
        self._banks_are_units = spec.banks > design.inlet.banks
        self._hidden_count = HiddenUnits(design).count if design.is_network else 0
        self._hidden_learn = hidden.WEIGHTS in design.weights.arrays
        self._hidden_inputs = self._inputs
        if self._hidden_learn and not sparse:  # a recurrent layer has more than the design
            self._hidden_inputs = np.arange(design.weights.arrays[hidden.WEIGHTS].shape[1])

    @property
    def width(self) -> int:
        """The number of the trace's columns."""
        design = self._design
        given = 1 + len(self._inputs) + (design.inlet.banks > 1)  # with the epoch and any bank
        answers = 2 * self._hidden_count + 3 * design.outlet.units + 1  # with `updated`
        return given + answers + len(self._weight_row(design.weights, 0))

    def check_size(self, exemplars: int) -> None:
        most = min(MAX_ROWS, MAX_CELLS // self.width)
        if exemplars > most:
            epochs = most // len(self._rows.banks)
            remedy = f"at most --epochs {epochs}" if epochs else "fewer rows"
            raise InputError(
                f"a trace of {counted(self.width, 'column')} holds up to {counted(most, 'exemplar')}, and "
                f"this run has more; use {remedy}, or leave out --trace"
            )

    def trace(self, start: State, end: State, engine: Target) -> Columns:
        exemplars = self._model.exemplars(self._rows, learn=True, design=self._design)
        epochs = np.arange(start.epochs + 1, end.epochs + 1)
        orders = [epoch_order(exemplars.labels, start, int(epoch)) for epoch in epochs]
        order = np.concatenate([np.zeros(0, np.int64), *orders])
        with Runner(self._design, engine) as runner:
            runner.load_memory(start.memory)
            results, hidden_z, weight_rows = self._one_by_one(runner, exemplars, order)
            compare_weights(runner.weights(), end.last, "at the end of the trace")
        sent = exemplars.take(order)
        x = sent.x[:, self._inputs]
        x = (x if isinstance(x, np.ndarray) else x.toarray()) * sent.step
        own = {"bank": sent.banks.astype(int)} if self._design.inlet.banks > 1 else {}
        own |= hidden_columns(hidden_z, "y")
        own |= self._answers(x, sent, results) | dict(zip(self._weight_names(), weight_rows.T, strict=True))
        columns = Columns(epoch=np.repeat(epochs, [len(each) for each in orders]))
        for index, values in zip(self._inputs.tolist(), x.T, strict=True):
            name = self._model.encoder.input(index).name
            while name in own or name in columns:  # an accelerometer's y and z, for example
                name += " (input)"
            columns[name] = values
        columns.update(own)
        return columns

    def _one_by_one(
        self, runner: Runner, exemplars: Exemplars, order: Indices
    ) -> tuple[Results, Reals, Reals]:
        """For each exemplar: its result, the sums of any hidden units, and the weights after it."""
        packets, weights = pack(self._design.inlet, exemplars), runner.weights()
        results = [Results.zeros(0, self._design.outlet.units)]
        weight_rows = np.empty((len(order), len(self._weight_row(weights, 0))))
        units = HiddenUnits(self._design) if self._hidden_count else None
        hidden_z = np.empty((len(order), self._hidden_count))
        for number, row in enumerate(order):
            alone = order[number : number + 1]
            if units:
                units.load(weights)
                hidden_z[number] = units.sums(exemplars.take(alone))[0]
            presented = runner.present(packets, alone)
            if presented.results.updated[0] or self._design.spec.memory:  # rehearsals send no result
                weights = runner.weights()
            results.append(presented.results)
            weight_rows[number] = self._weight_row(weights, int(exemplars.banks[row]))
        return Results.join(results), hidden_z, weight_rows

    def _answers(self, x: Reals, sent: Exemplars, results: Results) -> dict[str, NDArray[Any]]:
        units = self._output_names()
        # A symmetric network's units should each give their own input.
        correct = (
            sent.labels[:, None] == self._design.outlet.unit_labels if self._design.classifies else x > 0
        )
        groups = {"z": results.z, "y": results.fire.astype(int), "O": correct.astype(int)}
        columns = {
            of_unit(name, unit, len(units)): values[:, number]
            for name, values in groups.items()
            for number, unit in enumerate(units)
        }
        return columns | {"updated": results.updated.astype(int)}

    def _output_names(self) -> list[Any]:
        if self._design.classifies:
            return [self._model.classes.labels[label] for label in self._design.outlet.unit_labels]
        return [f"unit {number + 1}" for number in range(self._design.outlet.units)]

    def _weight_row(self, weights: Weights, bank: int) -> Reals:
        """Each unit's weights and then its threshold, in the order of `_weight_names`."""
        units = np.s_[:, 0] if self._banks_are_units else np.s_[bank]
        layers = [(weights.w[units][:, self._layer_inputs], weights.bias[units])]
        if self._hidden_learn:
            layers.append(
                (weights.arrays[hidden.WEIGHTS][:, self._hidden_inputs], weights.arrays[hidden.BIASES])
            )
        return np.concatenate([np.column_stack([w, 0.0 - bias]).ravel() for w, bias in layers])

    def _weight_names(self) -> list[str]:
        spec, units = self._design.spec, self._output_names()
        if self._banks_are_units and self._design.classifies:
            return _hidden_names(spec.banks, self._layer_inputs)
        names = [
            of_unit(name, unit, len(units)) for unit in units for name in _unit_names(self._layer_inputs)
        ]
        return names + _hidden_names(spec.inputs, self._hidden_inputs) if self._hidden_learn else names


def unlike_a_textbook(model: Model, asked_rate: float | None) -> Iterator[str]:
    """Why a trace of this model would not be the table that one works by hand."""
    if model.encoder.offset.any() or (model.encoder.scale != 1).any():
        yield "the trace is of scaled inputs; for your numbers and the textbook's rule, use --scale none"
    if asked_rate is not None and asked_rate != model.spec.rate:
        yield (
            f"the rate {asked_rate:g} is no binary fraction, so the trace is for {model.spec.rate:.10g}; to "
            "follow it by hand, multiply the rate, weights and threshold by one factor that makes them whole"
        )


def _unit_names(inputs: Indices) -> list[str]:
    return [*(f"w{index + 1}" for index in inputs), "t"]


def _hidden_names(units: int, inputs: Indices) -> list[str]:
    return [f"h{number + 1}.{name}" for number in range(units) for name in _unit_names(inputs)]
