import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from hwperceptron import CoreSpec, Format, train
from hwperceptron.report import polygons, report_page
from hwperceptron.report.chart import BLUE, GREEN, INK, ORANGE, Axis
from hwperceptron.report.geometry import _units
from hwperceptron.report.learning import envelope
from hwperceptron.report.pareto import staircase
from hwperceptron.report.pictures import heat_map
from hwperceptron.report.scene import Sample
from hwperceptron.report.trails import trails
from hwperceptron.report.weight_space import cone_faces
from hwperceptron.report.weights import widths
from hwperceptron.values import Weights

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


def marks(figure, **style):
    """The pixels of each path that has this style."""
    return [
        np.array(re.findall(r"[ML](\S+) ([-\d.]+)", path.get("d")), float)
        for path in ElementTree.fromstring(figure.body.__html__()).iter("path")
        if all(path.get(name.replace("_", "-")) == value for name, value in style.items())
    ]


def inside(polygon, points):
    edges, offsets = np.roll(polygon, -1, axis=0) - polygon, points[:, None] - polygon
    turns = edges[:, 0] * offsets[..., 1] - edges[:, 1] * offsets[..., 0]
    return (turns >= 0).all(axis=1) | (turns <= 0).all(axis=1)


@pytest.mark.parametrize("inputs", [1, 2, 30])
def test_the_tinted_side_holds_just_the_rows_that_fire(inputs):
    random, y = np.random.default_rng(inputs), np.arange(40) % 2
    x = (random.normal(size=(40, inputs)) + 7 * y[:, None]) * random.uniform(1, 50, inputs) + 100
    run = train(x, y, margin="auto")
    assert run.state.converged
    figure = report_page(run).sections["Geometry"][0]
    (tint,), (firing,), (quiet,) = (
        marks(figure, fill=ORANGE),
        marks(figure, stroke=ORANGE),
        marks(figure, stroke=BLUE),
    )
    assert inside(tint, firing).all() and not inside(tint, quiet).any()


def test_the_trail_is_every_step_of_the_rule():
    run, v, steps = train("and", shuffle=False), np.zeros(3), [[0, 0, 0]]
    for _, (a, b) in itertools.product(run.history, itertools.product((0, 1), repeat=2)):
        if (v @ (a, b, 1) >= 0) != (a and b):
            v += np.multiply((a, b, 1), 1 if a and b else -1)
            steps.append(v.tolist())
    (trail,) = trails(run, lambda w: np.append(w.w, w.bias)[None])
    assert [plane.tolist() for _, plane in trail] == steps


def test_the_trail_of_a_resumed_run_leads_from_its_first_weights_to_its_last():
    first = train("iris", epochs=2, seed=5, keep="last").model
    run = train("iris", resume=first, epochs=1)
    for unit, trail in enumerate(trails(run, lambda weights: weights.w[0])):
        assert np.array_equal(trail[0][1], first.weights.w[0, unit])
        assert np.array_equal(trail[-1][1], run.model.weights.w[0, unit])


def test_the_section_for_and_is_the_textbook_triangle():
    """With threshold 2: w1 < 2, w2 < 2 and w1 + w2 >= 2."""
    figure = report_page(train("and", weights=[1, 1], threshold=2, epochs=0)).sections["Geometry"][1]
    (triangle,), chart = marks(figure, fill=GREEN), figure.body
    chart.dots([(0, 2), (2, 0), (2, 2)], INK, 99)
    assert sorted(triangle.tolist()) == sorted(marks(figure, stroke_width="99")[0].tolist())
    assert not marks(report_page(train("xor", epochs=3)).sections["Geometry"][1], fill=GREEN)


def test_the_cones_walls_lie_on_their_planes_and_meet_every_demand():
    demands = np.array([(0, 0, -1), (0, -1, -1), (-1, 0, -1), (1, 1, 1)], float)
    faces = cone_faces(demands, np.array([2, 2, -3]) / 17**0.5, 5)
    assert [len(face) >= 3 and np.ptp(face) > 1 for face in faces] == [False, True, True, True]
    for demand, face in zip(demands, faces, strict=True):
        assert np.allclose(face @ demand, 0) and (face @ demands.T > -1e-9).all()


def test_regions_tile_the_box_and_no_line_crosses_one():
    lines = np.random.default_rng(0).normal(size=(12, 3))
    pieces = polygons.regions(SQUARE, list(lines))
    assert sum(map(polygons.area, pieces)) == pytest.approx(1) and len(pieces) > 4
    for heights in (piece @ lines[:, :2].T + lines[:, 2] for piece in pieces):
        assert ((heights > -1e-9).all(axis=0) | (heights < 1e-9).all(axis=0)).all()


def test_widths_are_those_of_twos_complement():
    form = Format.parse("s6/2")
    weights = Weights(np.arange(-32, 32).reshape(1, 1, -1) * form.step, np.zeros((1, 1)))
    assert widths(weights, form).tolist() == [2, 1, 2, 4, 8, 16, 32]


def test_thinning_keeps_what_is_rare():
    curve = np.column_stack([np.arange(10**5), np.full(10**5, 5)])
    curve[777, 1], curve[54321, 1] = 0, 9
    assert {(777, 0), (54321, 9)} <= set(map(tuple, envelope(curve).tolist())) and len(envelope(curve)) < 500

    labels = (np.arange(10**5) == 4321).astype(int)
    sample = Sample.of(CoreSpec(1), np.zeros((10**5, 1)), labels)
    assert 4321 in sample.rows and len(sample.rows) < 1300

    values = np.zeros((1000, 1000))
    values[999, 3] = -1
    assert heat_map(values, "", 100) != heat_map(values * 0, "", 100)


def test_the_staircase_only_rises():
    corners = staircase([(3, 5), (1, 2), (2, 1), (3, 7), (4, 6)], 9)
    assert corners == [(1, 2), (3, 2), (3, 7), (9, 7)]


@pytest.mark.parametrize("log", [False, True])
def test_ticks_are_few_distinct_and_inside(log):
    random = np.random.default_rng(0)
    for low, ratio in 10 ** random.uniform((-6, -9), (9, 6), (300, 2)):
        axis = Axis.around("", [low, low * (1 + ratio)], log=log)
        values, labels = zip(*axis.ticks(5), strict=True)
        assert 2 <= len(set(labels)) == len(labels) <= 7
        assert (abs(axis.share(values) - 0.5) <= 0.5001).all()


def test_under_the_winner_rule_a_plane_is_where_a_unit_ties_with_its_rival():
    run = train("iris", rule="winner", epochs=30)
    sample = Sample.of(run.spec, run.rows.x, run.rows.labels)
    z = run.model.infer(run.rows).z
    units = _units(run, 0, sample)
    assert [units[0].rival, units[2].rival] == [1, 1]  # versicolor lies between the other two
    for unit in units:
        assert np.array_equal(
            sample.x @ unit.plane[:-1] + unit.plane[-1], z[:, unit.label] - z[:, unit.rival]
        )
