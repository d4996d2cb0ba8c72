"""`Model`: everything between a row of raw data and its label."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwperceptron._support.files import write_file
from hwperceptron._support.shown import Shown
from hwperceptron._support.words import counted
from hwperceptron.data import Classes, Encoder, Table, read_for
from hwperceptron.data.arrays import is_frame
from hwperceptron.design import Design, Stage
from hwperceptron.errors import InputError, for_caller
from hwperceptron.model import formats, runners, saved, scaling
from hwperceptron.model.columns import Columns, of_unit
from hwperceptron.model.from_chip import from_words
from hwperceptron.model.hidden_units import HiddenUnits, hidden_columns
from hwperceptron.model.origin import Origin
from hwperceptron.model.rows import BLOCK, Rows
from hwperceptron.model.score import REFUSED, Score
from hwperceptron.model.state import State
from hwperceptron.packets import pack
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Format, Reals
from hwperceptron.uart import Port, Target, on_uart, target
from hwperceptron.values import Exemplars, Indices, Results, Weights, real_array


class Answers(NamedTuple):
    results: Results
    clipped: int  # inputs outside the range of the model's own input format
    warnings: list[str]
    hidden_z: Reals | None = None  # the sums of a network's hidden units, if they were asked for

    def warned(self) -> Self:
        """Issue the warnings, to the caller of the model's method."""
        for warning in self.warnings:
            warnings.warn(warning, stacklevel=3)
        return self


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shown):
    """`weights` are the kept ones, and act on the encoder's inputs, not on raw columns.

    `spec` and `weights` are those of the design's layer, and `stages` stand in front of it in a network.
    """

    _kind = "model"

    spec: CoreSpec
    weights: Weights
    encoder: Encoder
    classes: Classes
    bank: Encoder | None = None  # sets one input per row, whose number is the row's bank
    state: State | None = None  # None if the weights were not learnt here
    stages: tuple[Stage, ...] = ()
    origin: Origin = dataclasses.field(default_factory=Origin)

    def __post_init__(self) -> None:
        # A running core and the training state may share the weights.
        weights = self.weights if self.weights.sealed else self.weights.copy().seal()
        if self.spec.raw_format:
            weights, vars(self)["encoder"] = scaling.matched(self.spec.raw_format, weights, self.encoder)
        vars(self)["weights"] = Design.of(self.spec, weights, self.stages).weights
        if self.spec.frozen:  # it has nothing to carry on from
            vars(self)["state"] = None
        self._check_shape(self.design)
        if self.origin.holdout and len(self.origin.holdout.cuts) != len(self.classes):
            raise InputError("the model's holdout was drawn for other classes; train anew")

    def _check_shape(self, design: Design) -> None:
        spec = design.inlet
        # Two output units of a network need not stand for one class each.
        units = 1 if spec.units == 2 and self.stages else spec.units
        if (spec.inputs, units) != (self.encoder.inputs, self.classes.units):
            raise InputError(
                f"the data needs --inputs {self.encoder.inputs} --units {self.classes.units}, not "
                f"{spec.inputs} and {spec.units}; leave those options out, or change the core file"
            )
        if self.bank is not None and self.bank.inputs > spec.banks:
            raise InputError(
                f"the data names {self.bank.inputs:,} banks, not {spec.banks:,}; leave out --banks"
            )

    @cached_property
    def design(self) -> Design:
        return Design.of(self.spec, self.weights, self.stages)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """Unpickled arrays can be written, so the weights are sealed again."""
        vars(self).update(fields)
        self.__post_init__()

    @property
    def inlet(self) -> CoreSpec:
        """The spec of the exemplars that it takes."""
        return self.design.inlet

    @property
    def input_format(self) -> Format:
        """Of its inputs once they are scaled, be that by the host or by the core."""
        return self.design.without_scaler.inlet.input_format

    @property
    def host_encoder(self) -> Encoder:
        """What a host does to a row: all that `encoder` does, but for any scaling that the core does."""
        if not self.spec.raw_format:
            return self.encoder
        inputs = self.encoder.inputs
        return dataclasses.replace(self.encoder, offset=np.zeros(inputs), scale=np.ones(inputs))

    @property
    def topology(self) -> tuple[Stage, ...]:
        """`stages`, by the name under which a device takes them."""
        return self.stages

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model file, or the `model.json` in a folder."""
        return saved.read(Path(path), cls)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), self.pieces())

    def text(self) -> str:
        """The contents of the model file."""
        return "".join(self.pieces())

    def pieces(self) -> Iterator[str]:
        """The same in pieces, for a file that may be too large to hold whole."""
        return saved.text(self.design, self.encoder, self.classes, self.bank, self.state, self.origin)

    def with_core(self, **options: Any) -> Self:
        """The same weights on a core with other options. A format that cannot hold them is refused."""
        stages = tuple(stage.with_options(options) for stage in self.stages)
        options = {
            name: value for name, value in options.items() if not any(name in s.options for s in stages)
        }
        asked = {"frozen": self.spec.frozen, "events": self.spec.events}
        if any(options.get(name) not in (None, was) for name, was in asked.items()):
            fresh = {"lanes": None, "passes": None, "events": False, "max_events": None}
            options = fresh | options  # they do not carry over
        spec = self.spec.replace(**options)
        if (spec, stages) == (self.spec, self.stages):
            return self
        self._check_shape(Design.of(spec, None, stages))
        same_inputs = spec.input_format == self.spec.input_format
        if self.stages and not same_inputs:
            raise InputError("a network keeps the input formats of its layers; leave out --input-format")
        unclipped = self.origin.unclipped and same_inputs and not spec.raw_format  # a chosen format clips
        weights = (
            self.weights if spec.raw_format == self.spec.raw_format else scaling.without_scaler(self.weights)
        )
        origin = dataclasses.replace(self.origin, unclipped=unclipped)
        model = dataclasses.replace(
            self, spec=spec, weights=weights.on(spec).seal(), stages=stages, origin=origin
        )
        state = model.state
        if state and spec.raw_format != self.spec.raw_format:
            state = state.starting_at(model.weights).replace(inputs_widen=False, memory=None)
        if state and (spec.weight_format != self.spec.weight_format or spec.banks != self.spec.banks):
            state = state.on(spec)
        return dataclasses.replace(model, state=state)

    def with_weights(self, weights: Weights | ArrayLike) -> Self:
        """With what a chip has learnt: `Weights` that a host has read, or the words of the C driver's dump.

        The columns and classes stay. So does the scaling, unless the chip's own scaler has other values.
        """
        given = weights if isinstance(weights, Weights) else from_words(self.design, weights)
        origin = Origin(learnt=True, unclipped=self.origin.unclipped)  # it may have learnt any held-out row
        whole = given.with_arrays(self.weights.arrays | given.arrays).on(self.spec).seal()
        model = dataclasses.replace(self, weights=whole, origin=origin)
        return dataclasses.replace(model, state=self.state and self.state.starting_at(model.weights))

    def freeze(self, weight_format: Format | str | None = None) -> Self:
        """On a core with constant weights. To fit a `weight_format` they are scaled together and rounded."""
        stages = tuple(stage.frozen() for stage in self.stages)
        model = dataclasses.replace(self, stages=stages).with_core(frozen=True)
        if weight_format is None:
            return model
        spec = model.spec.replace(weight_format=weight_format)
        gain = formats.filling_gain(self.weights, spec.weight_format)
        return dataclasses.replace(
            model, spec=spec, weights=formats.rounded(self.weights, spec.weight_format, gain)[0].seal()
        )

    def read(self, data: Any, labelled: bool = False, **options: Any) -> Table:
        """A file, a built-in name, an array, a DataFrame or a sparse matrix, read as in training.

        The options are those of a file: `encoding`, `decimal` and `header`.
        """
        if isinstance(data, Table):
            return data.read_as(self.encoder.layout)
        labelled = labelled and (isinstance(data, str | os.PathLike) or is_frame(data))
        return read_for(self.encoder, data, labelled, self.classes, **options)

    def encode(self, data: Any) -> Rows:
        """What `read` takes, as real-valued inputs."""
        if isinstance(data, Rows):
            return data
        return Rows.of(self.read(data), self.encoder, self.classes, self.bank)

    def infer(self, data: Any, engine: str = "jit", **options: Any) -> Results:
        """The simulated core's answer to each row, checked against the golden model."""
        return self.answer(data, engine, **options).warned().results

    def answer(
        self,
        data: Any,
        engine: Target = "jit",
        *,
        port: str | None = None,
        baud: int | None = None,
        timeout: float | None = None,
        with_hidden: bool = False,
        **options: Any,
    ) -> Answers:
        """`infer`, with its warnings returned and not issued. With a `port`, the core is on that board.

        Rows that the model's own core has no room for are run on one that has, and a warning names it.
        """
        told, engine = list[str](), target(engine, port, baud, timeout)
        if not isinstance(data, Rows):
            data, was_read = self.read(data, **options), isinstance(data, Table)
            told += self.encoder.warnings(data) if was_read else data.reading.warnings
        model = self
        if self.inlet.terms < self.inlet.inputs:
            data = self.encode(data)
            if (most := int(self._events(data).max(initial=0))) > self.inlet.terms:
                fault = f"refuses rows of over {counted(self.inlet.terms, 'event')}"
                told.append(_on_another_core(fault, f"--max-events {most}", engine))
                model = self.with_core(max_events=most)
        results, clipped = self._simulate(model.design, data, engine)
        if clipped and self.origin.unclipped:
            wider = self._stretched(model.spec, data)
            fault = f"would clip {self._outside(clipped)}"
            told.append(_on_another_core(fault, f"--input-format {wider.input_format}", engine))
            results = self._simulate(Design.of(wider, self.weights, self.stages), data, engine)[0]
        elif clipped:
            share = clipped / (len(results) * self.encoder.inputs)
            told.append(f"the core clipped {self._outside(clipped)}, or {100 * share:.3g}% of all")
        hidden_z = model._hidden_sums(data) if with_hidden and self.design.is_network else None
        return Answers(results, clipped, [for_caller(warning) for warning in told], hidden_z)

    def _outside(self, clipped: int) -> str:
        form = self.input_format
        return f"{counted(clipped, 'input')} outside {form} ({form.min:g} to {form.max:g})"

    def score(self, rows: Rows, engine: Target = "jit") -> Score:
        """Of this very core, on labelled rows. One that it has no room for counts as wrong."""
        if not isinstance(rows, Rows) or rows.labels is None:
            raise InputError("score takes encoded rows with labels; compare predict(data) with your labels")
        form, taken = self.input_format, np.ones(len(rows.labels), bool)
        if self.inlet.terms < self.inlet.inputs:
            taken = self._events(rows) <= self.inlet.terms
        predicted, clipped = np.full(len(taken), REFUSED), 0
        if taken.any():
            results, clipped = self._simulate(self.design, rows if taken.all() else rows.take(taken), engine)
            predicted[taken] = results.predicted
        if clipped and self.origin.unclipped:
            predicted[rows.outside(form)] = REFUSED  # as by the C driver
        return Score(rows.labels, predicted, clipped)

    def exemplars(self, rows: Rows, learn: bool = False, design: Design | None = None) -> Exemplars:
        """Encoded rows as its core takes them, or as that of a `design` with more room does."""
        design, labels = design or self.design, rows.labels if learn else None
        if not self.spec.raw_format:
            return Exemplars.quantise(design.inlet, rows.x, labels, banks=rows.banks)
        raw = Exemplars.quantise(
            design.inlet, scaling.raw_values(rows.x, self.encoder), labels, banks=rows.banks
        )
        return dataclasses.replace(
            raw, clipped=max(raw.clipped, self.input_format.quantise(rows.values).clipped)
        )

    def _simulate(self, design: Design, data: Table | Rows, engine: Target) -> tuple[Results, int]:
        """The results on this core, and how many inputs it clipped."""
        design = on_uart(design) if isinstance(engine, Port) else design
        runner, results, clipped = runners.take(self, design, engine), [], 0
        runner.expect(len(data.banks if isinstance(data, Rows) else data))
        for rows in self._blocks(data):
            for part in rows.blocks():
                exemplars = self.exemplars(part, design=design)
                results.append(runner.present(pack(design.inlet, exemplars)).results)
                clipped += exemplars.clipped
        runners.keep(self, runner)  # not after an error or Ctrl-C, which may leave it in mid-exemplar
        return Results.join(results), clipped

    def _hidden_sums(self, data: Table | Rows) -> Reals:
        units = HiddenUnits(self.design)
        parts = (part for rows in self._blocks(data) for part in rows.blocks())
        return np.concatenate([units.sums(self.exemplars(part)) for part in parts])

    def _events(self, rows: Rows) -> Indices:
        """How many each row has on the stream."""
        if self.spec.raw_format:
            rows = rows._replace(x=scaling.raw_values(rows.x, self.encoder))
        return rows.events(self.inlet.input_format)

    def _stretched(self, spec: CoreSpec, data: Table | Rows) -> CoreSpec:
        """`spec` with inputs wide enough for these rows, which are refused if there is no such core."""
        form = self.input_format
        lows, highs = zip(*(rows.span for rows in self._blocks(data)), strict=True)
        if not form.bipolar:
            with contextlib.suppress(InputError):
                wider = self.with_core(input_format=formats.stretched(form, min(lows), max(highs))).spec
                return spec.replace(input_format=wider.input_format)
        rows = self.encode(data)
        row = int(rows.outside(form).argmax())
        values = rows.x[row] if isinstance(rows.x, np.ndarray) else rows.x[[row]].toarray()[0]
        at = int(np.abs(values - values.clip(form.min, form.max)).argmax())
        raise InputError(
            f"row {row + 1} has {values[at]:g} for {self.encoder.input(at).name}, and the model's {form} "
            f"inputs hold {form.min:g} to {form.max:g}; correct it, or train anew with a wider --input-format"
        )

    def _blocks(self, data: Table | Rows) -> Iterator[Rows]:
        """`encode` in blocks. Sparse rows are small and a bad bank names its row, so those go whole."""
        step = 1 + BLOCK // self.encoder.inputs
        if isinstance(data, Rows) or len(data) <= step or self.encoder.sparse or self.bank is not None:
            return iter([self.encode(data)])
        return (self.encode(data.take(slice(at, at + step))) for at in range(0, len(data), step))

    def predict(self, data: Any, engine: str = "jit", **options: Any) -> NDArray[Any]:
        """The label of each row.

        The options are those of `read`, and a board's `port`, `baud` and `timeout`.
        """
        self.check_classifies()
        return self.classes.decode(self.answer(data, engine, **options).warned().results.predicted)

    def sums(self, data: Any, engine: str = "jit", **options: Any) -> Columns:
        """The label of each row, then each unit's sum and fire bit. Any hidden units come last."""
        self.check_classifies()
        return self.sums_of(self.answer(data, engine, with_hidden=True, **options).warned())

    def sums_of(self, answered: Answers) -> Columns:
        """The same table for answers that it has given."""
        results = answered.results
        columns = Columns(label=self.classes.decode(results.predicted))
        labels = self.design.outlet.unit_labels
        for unit, label in enumerate(labels):
            for name, values in (("z", results.z[:, unit]), ("fire", results.fire[:, unit].astype(int))):
                columns[of_unit(name, self.classes.labels[label], len(labels))] = values
        if answered.hidden_z is not None:
            columns.update(hidden_columns(answered.hidden_z, "fire"))
        return columns

    def energy(self, states: ArrayLike) -> Reals:
        """Of a symmetric network: `-s.W.s / 2 - b.s` for each state `s` of -1 and +1, or of fire bits."""
        if self.design.classifies:
            raise InputError("only a symmetric network has an energy; make one with store or symmetric")
        s, w, bias = real_array(states), self.weights.w[:, 0], self.weights.bias[:, 0]
        s = np.where(s, 1, -1) if s.dtype == bool else s
        if s.shape[-1:] != bias.shape or not (np.abs(s) == 1).all():
            raise InputError(
                f"a state has {len(bias):,} values; give them as -1 and +1, or as False and True"
            )
        return np.asarray(-((s @ w) * s).sum(axis=-1) / 2 - s @ bias + 0.0)[()]

    def check_classifies(self) -> None:
        if not self.design.classifies:
            raise InputError("this network recalls patterns and gives no label; in Python, use infer(x).fire")


def _on_another_core(fault: str, option: str, engine: Target) -> str:
    """The warning for rows that need a core with this option. A board cannot change its core."""
    if isinstance(engine, Port):
        raise InputError(f"the core on the board has no room for these rows; build it anew with {option}")
    return f"the model's core {fault}; these answers are those of one exported with {option}"
