"""The model that training starts from: whatever the user left out is derived from the training rows."""

import contextlib
import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from hwperceptron.data import Classes, Encoder, Table, limits
from hwperceptron.data.classes import NO_LABELS
from hwperceptron.errors import InputError
from hwperceptron.model import Model, Origin, Rows, State, formats, scaling
from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.formats import MAX_BITS, Format
from hwperceptron.spec.limits import MAX_BANKS, MAX_DENSE_INPUTS, MAX_EVENTS, MAX_UNITS
from hwperceptron.training import scalings
from hwperceptron.training.banks import split_bank
from hwperceptron.training.defaults import auto_margin, given_options
from hwperceptron.training.outliers import without_outliers
from hwperceptron.training.tails import with_tails
from hwperceptron.values import Weights

_WIDE = 4096  # columns, beyond which mostly empty sparse data takes an event core
_SPARE_FRAMES = 24  # of an event buffer, left to the pipeline so that the whole is a power of two
_FIXED = ("inputs", "units", "events", "banks", "raw_format")  # a resumed model's encoder depends on these


def new_model(
    table: Table, options: Mapping[str, Any], scale: str, classes: Classes | None, bank: str | int | None
) -> tuple[Model, Rows]:
    """An untrained model for these training rows, and the rows encoded."""
    given = given_options(options)
    classes = classes or Classes.fit(table)
    if classes.units > MAX_UNITS:
        raise InputError(
            f"{len(classes):,} classes exceed the limit of {MAX_UNITS:,}; choose another column with --label"
        )
    events = given.setdefault("events", "max_events" in given or _too_wide(table, given))
    features, banks = features_of(table, events), None
    if bank is not None:
        count = given.get("banks")
        valid = isinstance(count, numbers.Integral) and 0 < int(count) <= MAX_BANKS
        features, banks = split_bank(table, bank, count if valid else None)
        given.setdefault("banks", banks.inputs)
    key = scalings.key(features, classes, bool(events)) if scale == "auto" else None
    known = scalings.recall(key, features)
    encoder = known or Encoder.fit(features, scale, keep_zeros=bool(events))
    rows = _labelled(Rows.of(table, encoder, classes, banks), table)
    if scale == "auto" and not known:
        encoder, rows = _rescaled(encoder, features, rows)
        scalings.keep(key, encoder)

    derived: dict[str, Any] = {"inputs": encoder.inputs, "units": classes.units}
    if events and "max_events" not in given:
        derived["max_events"] = _event_buffer(rows)
    if "input_format" not in given:
        terms = min(encoder.inputs, derived.get("max_events", encoder.inputs))
        derived["input_format"] = formats.input_format(rows.values, scale, terms)
    spec = fitted_spec(derived | given, rows)
    inputs_widen = "input_format" not in given and not spec.raw_format
    origin = Origin(unclipped=inputs_widen and _unscaled(spec, scale))
    model = Model(spec, Weights.zeros(spec).seal(), encoder, classes, banks, origin=origin)
    if spec.raw_format:  # the scaler's offsets and gains are near to the fitted ones
        rows = raw_checked(model, rows._replace(x=model.encoder.transform(table)))
    state = State(
        model.weights, scale=scale, inputs_widen=inputs_widen, weights_widen="weight_format" not in given
    )
    return dataclasses.replace(model, state=state), rows


def raw_checked(model: Model, rows: Rows) -> Rows:
    """`rows`, unless the core takes raw codes and they hold other numbers."""
    if model.spec.raw_format:
        scaling.check_codes(model.spec.raw_format, rows.x, model.encoder)
    return rows


def features_of(table: Table, events: bool) -> Table:
    """As the core takes them: an event core's stay sparse."""
    return table if events else table.to_dense()


def resumed_model(model: Model, table: Table, options: Mapping[str, Any]) -> tuple[Model, Rows]:
    """`model`, ready to learn these rows. Formats that were derived grow if the rows need it."""
    rows = raw_checked(model, _labelled(model.encode(table), table))
    if model.spec.frozen:
        model = model.with_core(frozen=False, weight_format=_weights_for(model.spec, model.spec))
    spec, state = model.spec, model.state or State(model.weights)
    if model.state is None and model.origin.unclipped and not model.stages:
        state = state.replace(scale="none", inputs_widen=True)
    given = given_options(options)
    for name in _FIXED:
        check_as_resumed(name, given.get(name), getattr(spec, name))
    if "input_format" in given:
        state = state.replace(inputs_widen=False)
    if "weight_format" in given:
        state = state.replace(weights_widen=False)
    if (most := given.pop("max_events", None)) or rows.most_events > model.inlet.terms:
        model = model.with_core(max_events=most or _event_buffer(rows))
        spec = model.spec
    if "memory" in given and not given["memory"]:
        given = {"rehearse": None, "balance": False, "horizon": None} | given
    if state.inputs_widen:
        given["input_format"] = _covering(spec, rows, state.scale)
    if any(value != getattr(spec, name, None) for name, value in given.items()):
        if state.weights_widen:
            fresh = fitted_spec(spec.options() | given | {"weight_format": None}, rows)
            given["weight_format"] = _weights_for(fresh, spec)
        model = model.with_core(**fitted_spec(spec.options() | given, rows).options())
        if state.inputs_widen:
            model = _with_unclipped(model, _unscaled(model.spec, state.scale))
    return model if state is model.state else dataclasses.replace(model, state=state), rows


def check_as_resumed(name: str, asked: Any, has: Any) -> None:
    """Refuse an option that a resumed model cannot change."""
    if asked is not None and (Format.parse(asked) if name.endswith("_format") else asked) != has:
        shown = "none" if has is None else has
        raise InputError(f"the resumed model has {name} {shown}; leave out --{name.replace('_', '-')}")


def with_room(model: Model, rows: Rows, options: Mapping[str, Any]) -> Model:
    """`model` on a core that takes these test rows too, as far as its sizes were derived and can grow.

    Only the event buffer and the whole bits of unscaled inputs grow, so nothing that is learnt changes.
    """
    spec, unclipped = model.spec, model.origin.unclipped
    with contextlib.suppress(InputError):  # rows for which there is no room are scored as refused
        if rows.most_events > model.inlet.terms and options.get("max_events") is None:
            model = model.with_core(max_events=_event_buffer(rows))
        if unclipped:
            form = formats.stretched(spec.input_format, *rows.span)
            model = _with_unclipped(model.with_core(input_format=form), True)
    return model


def fitted_spec(options: Mapping[str, Any], rows: Rows) -> CoreSpec:
    """With any margin `auto` fitted to these rows."""
    if options.get("margin") != "auto":
        return CoreSpec.from_options(options)
    spec = CoreSpec.from_options({**options, "margin": None})
    return spec.replace(margin=auto_margin(spec, rows))


def _rescaled(encoder: Encoder, table: Table, rows: Rows) -> tuple[Encoder, Rows]:
    """Scales that neither outliers set nor clip a boundary between classes, and the rows under them."""
    if (robust := without_outliers(encoder, table, rows.x)) is not encoder:
        rows = rows._replace(x=robust.transform(table))
    if (wider := with_tails(robust, rows)) is not robust:
        rows = rows._replace(x=wider.transform(table))
    return wider, rows


def _unscaled(spec: CoreSpec, scale: str) -> bool:
    return scale == "none" or spec.input_format == formats.BIT


def _with_unclipped(model: Model, unclipped: bool) -> Model:
    return dataclasses.replace(model, origin=dataclasses.replace(model.origin, unclipped=unclipped))


def _too_wide(table: Table, given: Mapping[str, Any]) -> bool:
    rows, columns = table.values.shape
    if not table.sparse or given.get("lanes", 1) != 1:
        return False
    too_big = columns > MAX_DENSE_INPUTS or rows * columns > limits.MAX_CELLS
    return bool(too_big or (columns > _WIDE and table.values.nnz * 10 < rows * columns))


def _event_buffer(rows: Rows) -> int:
    """Room for rows twice as full as any of these."""
    if rows.most_events > MAX_EVENTS:
        raise InputError(
            f"a row has {rows.most_events:,} active inputs, over the limit of {MAX_EVENTS:,}; use fewer"
        )
    return min(MAX_EVENTS, (1 << (2 * rows.most_events + _SPARE_FRAMES).bit_length()) - _SPARE_FRAMES)


def _labelled(rows: Rows, table: Table) -> Rows:
    if rows.labels is None or table.labels is None:
        raise InputError(NO_LABELS)
    if (unseen := table.labels[rows.labels < 0]).size:
        raise InputError(
            f"the label {unseen[:1].tolist()[0]!r} is not one of the model's classes; "
            "remove its rows, or train anew with every class"
        )
    return rows


def _covering(spec: CoreSpec, rows: Rows, scale: str) -> Format:
    """An input format for these rows as well as for those that the core has seen."""
    form = spec.input_format
    if (scale == "auto" and form != formats.BIT) or formats.holds(form, rows.values):
        return form
    terms = spec.terms
    if formats.input_format(rows.values, scale, terms) == form:
        return form
    return formats.input_format(np.append(rows.values, [form.min, form.max, form.step]), scale, terms)


def _weights_for(fresh: CoreSpec, old: CoreSpec) -> Format:
    """A format that suits `fresh` and also holds every weight of `old`."""
    was = old.weight_format
    new = fresh.replace(frozen=False, lanes=None, weight_format=None).weight_format
    fraction = max(new.fraction, was.fraction)
    return Format(min(MAX_BITS, max(new.bits, was.bits - was.fraction + fraction)), fraction)
