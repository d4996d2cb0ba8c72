"""The geometry of a run: of a core alone, or of the layers of a network."""

import numpy as np

from hwperceptron.model import Rows
from hwperceptron.report import facts, polygons
from hwperceptron.report.chart import GREY, INK, PALETTE
from hwperceptron.report.input_space import input_space, sampled
from hwperceptron.report.page import SIZES, Figure, Key, Width
from hwperceptron.report.scene import MOST_UNITS, Sample, Scene, Unit
from hwperceptron.report.sheet import Sheet
from hwperceptron.report.trails import Trail, trails
from hwperceptron.report.weight_space import weight_space
from hwperceptron.spec.formats import Reals
from hwperceptron.training import Run
from hwperceptron.training.learners import float_classes
from hwperceptron.values import Indices, Weights

_MOST_HIDDEN = 32  # lines, which make up to 529 regions
_MOST_MOVES = 6


def geometry(run: Run, bank: int) -> list[Figure]:
    """The lines of any hidden units over the rows, and then those of the outputs over their own inputs."""
    model, design = run.model, run.model.design.without_scaler
    sample = Sample.of(design.inlet, run.rows.x, run.rows.labels, np.flatnonzero(run.rows.banks == bank))
    labels, inputs = model.classes.labels, design.layer_inputs(sample.x)
    if inputs is sample.x:  # no hidden layer
        scene = Scene(
            sample,
            _units(run, bank, sample),
            labels,
            model.encoder,
            f"kept weights{facts.in_bank(model, bank)}",
        )
        cones = weight_space(scene)
        return input_space(scene, cones[0].width if cones else "full") + cones
    if design.hidden_units is None:
        return []

    def hidden_planes(weights: Weights) -> Reals:
        return _planes(design.with_weights(weights).hidden_units or weights, 0, slice(None), sample.columns)

    moves = trails(run, hidden_planes)
    width: Width = "half" if inputs is not None and model.spec.units == 1 else "full"
    figures = [_hidden_units(run, sample, hidden_planes(model.weights), moves, width)]
    if inputs is not None:
        fired = Sample.of(model.spec, inputs, sample.labels, total=sample.total)
        figures += input_space(Scene(fired, _units(run, 0, fired), labels, None, "kept weights", True), width)
    return figures


def _planes(weights: Weights, bank: int, units: slice | list[int], columns: Indices) -> Reals:
    """A row for each of the `units`: its weights on these inputs, and then its bias."""
    return np.column_stack([weights.w[bank, units][:, columns], weights.bias[bank, units]])


def _units(run: Run, bank: int, sample: Sample) -> list[Unit]:
    """A rule that ranks the units gives no meaning to one's own plane, so its rival's is subtracted."""
    labels = run.spec.unit_labels[:MOST_UNITS]
    ranked = run.model.design.layer.rule.ranked and len(labels) > 1
    rivals = [_rival(run.model.weights, bank, sample, label) for label in labels] if ranked else []

    def planes(weights: Weights) -> Reals:
        own = _planes(weights, bank, slice(len(labels)), sample.columns)
        return own - _planes(weights, bank, rivals, sample.columns) if rivals else own

    parts = zip(labels, planes(run.model.weights), trails(run, planes), strict=True)
    return [Unit(*each, rival=rivals[unit] if rivals else None) for unit, each in enumerate(parts)]


def _rival(weights: Weights, bank: int, sample: Sample, label: int) -> int:
    """The other unit that most often has the largest sum on the rows of this class."""
    planes = _planes(weights, bank, slice(None), sample.columns)
    others = np.delete(np.arange(len(planes)), label)
    z = sample.x[sample.labels == label] @ planes[others, :-1].T + planes[others, -1]
    return int(others[np.bincount(z.argmax(axis=1), minlength=1).argmax()])


def _hidden_units(run: Run, sample: Sample, planes: Reals, moves: list[Trail], width: Width) -> Figure:
    """The rows and the first layer's lines, which cut the inputs into regions that each get one answer."""
    model = run.model
    scene = Scene(sample, [], model.classes.labels, model.encoder, "")
    sheet = Sheet(scene, Unit(1, None), SIZES[width])
    lines = [sheet.view.line(plane) for plane in planes[:_MOST_HIDDEN]]
    if sample.inputs > 2:
        caption = (
            f"A projection of {sample.inputs:,} quantised inputs. Across: from the mean of the other rows to "
            f"that of {scene.class_name(1)}. Up: the direction at right angles to that in which the "
            "rows spread most. Each line is where a hidden unit's plane cuts this sheet."
        )
    elif len(planes) > _MOST_HIDDEN:
        caption = "Each line is a hidden unit."
    else:
        caption = (
            "Each line is a hidden unit. Each region is tinted with the class that the network gives it."
        )
        regions = polygons.regions(sheet.chart.box, lines)
        inputs = np.array([region.mean(axis=0) for region in regions]) @ sheet.view.basis + sheet.view.origin
        rows = Rows(inputs, None, np.zeros(len(inputs), np.int64))
        answers = float_classes(model.design.without_scaler, rows)
        for region, label in zip(regions, answers.tolist(), strict=True):
            sheet.chart.area(region, (*PALETTE, GREY)[min(label, len(PALETTE))], 0.16)
    keys = sheet.every_class()
    for trail, plane in zip(moves, planes[:_MOST_HIDDEN], strict=False):
        sheet.trail(trail, plane, _MOST_MOVES)
    for number, plane in enumerate(planes[:_MOST_HIDDEN], 1):
        sheet.plane(plane, INK, 2 if len(planes) <= 8 else 0.8, tip=f"hidden unit {number}")
    keys += [Key("hidden unit", INK, "line")] + [Key("during learning", INK, "fade")] * sheet.has_trail
    caption += f" The first {_MOST_HIDDEN} of {len(planes):,} are shown." * (len(planes) > _MOST_HIDDEN)
    return Figure("Input space: the hidden units", sheet.chart, caption + sampled(sample), keys, width)
