"""Figures of the weights: how much of their range they use, the largest, and as pictures."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from hwperceptron._support.words import counted
from hwperceptron.data import Encoder
from hwperceptron.model import Model
from hwperceptron.report.chart import BLUE, GREY, ORANGE, RED, Axis, Chart
from hwperceptron.report.facts import in_bank
from hwperceptron.report.page import Cell, Figure, Gallery, HtmlTable, Key
from hwperceptron.report.pictures import heat_map
from hwperceptron.report.words import class_name, short
from hwperceptron.spec.formats import Format, Reals
from hwperceptron.values import Indices, Weights

_BLOCK = 1 << 18
_MOST_LISTED = 8
_MOST_PICTURES = 30
_MOST_PIXELS = 96
_SMALLEST_SIDE = 5  # below which a square number of inputs is too likely to be chance


def of_model(model: Model, bank: int = 0, image_shape: tuple[int, int] | None = None) -> list[Figure]:
    """Of the units that learn from its inputs, or else of its last layer."""
    design, where = model.design, in_bank(model, bank)
    if not design.classifies:
        pairs = model.weights.w[:, 0]
        picture = heat_map(pairs / (abs(pairs).max() or 1), "weights between the units", 256)
        return [Figure("Weights between the units", picture, "Blue is positive, and orange negative.")]
    w, bias = model.weights.w[bank], model.weights.bias[bank]
    units = [class_name(model.classes.labels[label]) for label in model.spec.unit_labels]
    if (hidden := design.hidden_units) and not any(stage.built_in_weights() for stage in design.stages):
        w, bias = hidden.w[0], hidden.bias[0]
        units = [_hidden_unit(number) for number in range(len(w))]
    elif design.is_network:  # the last layer's inputs are fire bits
        return [largest_weights(w, bias, _hidden_unit, units, where)]
    largest = largest_weights(w, bias, lambda index: model.encoder.input(index).name, units, where)
    return [largest, *weight_pictures(w, units, image_shape, model.encoder, where)]


def _hidden_unit(index: int) -> str:
    return f"hidden unit {index + 1}"


def widths(weights: Weights, form: Format) -> Indices:
    """How many weights and biases need each number of bits. Those that are zero count as needing none."""
    counts = np.zeros(form.bits + 1, np.int64)
    for values in (weights.w.reshape(-1), weights.bias.reshape(-1)):
        for start in range(0, values.size, _BLOCK):
            block = values[start : start + _BLOCK]
            codes = block[block != 0] / form.step
            counts[0] += len(block) - len(codes)
            _, magnitude_bits = np.frexp(np.where(codes < 0, -codes - 1, codes))
            counts += np.bincount(1 + magnitude_bits, minlength=len(counts))
    return counts


def weight_range(weights: Weights, form: Format, peak: int | None, saturations: int) -> Figure:
    """`peak` is the most bits that any weight needed during learning, if that is known."""
    counts = widths(weights, form)
    used = int(np.flatnonzero(counts).max())
    chart = Chart(
        Axis("bits needed, with the sign", 0.4, form.bits + 0.6, whole=True),
        Axis("weights and biases", 0, 1.16 * max(1, counts[1:].max()), whole=True),
    )
    keys, needed = [], max(used, peak or 0)
    if needed < form.bits:
        chart.area(np.maximum(chart.box, (needed + 0.5, 0)), GREY, 0.2)
        keys.append(Key("never used" if peak else "not used by these weights", GREY, "area"))
    for bits in (np.flatnonzero(counts[1:]) + 1).tolist():
        colour = RED if saturations and bits == form.bits else BLUE
        chart.bar(bits, 0.8, counts[bits], colour, f"{counts[bits]:,} need {counted(bits, 'bit')}")
    if peak and not saturations:
        chart.rule(peak + 0.5, f"peak in learning: {counted(peak, 'bit')}")
    low, high = min(weights.w.min(), weights.bias.min()), max(weights.w.max(), weights.bias.max())
    zeros = ""
    if counts[0]:
        zeros = f", and {counts[0]:,} of {counts.sum():,} {'is' if counts[0] == 1 else 'are'} zero"
    span = f"{low + 0.0:g} to {high + 0.0:g}"
    caption = f"{form} holds {form.min:g} to {form.max:g}. Weights and biases span {span}{zeros}."
    if saturations:
        keys.append(Key("weights that fill the word", RED))
        caption += f" Learning hit the limits: {counted(saturations, 'saturation')}."
    elif peak and peak < form.bits:
        caption += f" This run would have been the same with {Format(peak, form.fraction)}."
    return Figure("Use of the weight range", chart, caption, keys)


def largest_weights(
    w: Reals, bias: Reals, input_name: Callable[[int], str], units: Sequence[str], where: str
) -> Figure:
    """`w` has a row for each of the named `units`."""
    flat = w.reshape(-1)
    at = np.arange(flat.size) if flat.size <= _MOST_LISTED else np.flatnonzero(flat)
    if len(at) > _MOST_LISTED:
        at = np.sort(at[np.argpartition(-abs(flat[at]), _MOST_LISTED)[:_MOST_LISTED]])
    if flat.size > _MOST_LISTED:
        at = at[np.argsort(-abs(flat[at]), kind="stable")]
    entries = [(short(input_name(k % w.shape[1])), k // w.shape[1], flat[k]) for k in at.tolist()]
    entries += [("bias", 0, bias[0])] * (len(units) == 1)
    scale = max((abs(value) for _, _, value in entries), default=0) or 1
    several = len(units) > 1
    rows: list[list[str | Cell]] = [
        [name, *[units[unit]] * several, Cell(f"{value + 0.0:.6g}", bar=value / scale)]
        for name, unit, value in entries
    ]
    title = "Kept weights" if flat.size <= _MOST_LISTED else "Largest weights"
    towards = "the unit's firing" if several else units[0]
    caption = f"They act on the inputs as the core gets them. A positive weight favours {towards}."
    return Figure(title + where, HtmlTable(rows, ["Input", *["Unit"] * several, "Weight"]), caption)


def image_shape(known: tuple[int, int] | None, encoder: Encoder) -> tuple[int, int] | None:
    """The shape that the data came in, or else a square if the inputs make one."""
    if known and math.prod(known) == encoder.inputs:
        return known
    side = math.isqrt(encoder.inputs)
    square = side >= _SMALLEST_SIDE and side**2 == encoder.inputs and not encoder.categories
    return (side, side) if square else None


def weight_pictures(
    w: Reals, units: Sequence[str], known: tuple[int, int] | None, encoder: Encoder, where: str = ""
) -> list[Figure]:
    """Nothing, unless the inputs are an image. `known` is the shape that the data came in, if any."""
    if not (shape := image_shape(known, encoder)):
        return []
    panels = []
    for name, weights in zip(units[:_MOST_PICTURES], w, strict=False):
        sizes = abs(weights[weights != 0])
        full = np.percentile(sizes, 99) if len(sizes) else 1.0  # so that one outlier does not pale the rest
        panels.append((name, heat_map(weights.reshape(shape) / full, f"weights for {name}", _MOST_PIXELS)))
    caption = f"Each unit's weights, as {shape[0]} by {shape[1]} pixels on a scale of its own."
    caption += " The inputs are taken for an image because their number is a square." * (shape != known)
    caption += f" The first {len(panels)} of {len(units):,} units are shown." * (len(panels) < len(units))
    keys = [Key("positive", BLUE), Key("negative", ORANGE)]
    return [Figure(f"Weights as pictures{where}", Gallery(panels), caption, keys, width="full")]
