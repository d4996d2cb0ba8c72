"""Formats, specs, packets and the golden model."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import Perceptron

from hwperceptron import CoreSpec, Format, InputError
from hwperceptron._support import accelerate
from hwperceptron.design import Design
from hwperceptron.packets import from_bytes, pack, pack_results, to_bytes
from hwperceptron.values import Exemplars, Weights


@pytest.mark.parametrize(
    ("form", "values", "codes", "clipped"),
    [
        ("s8/0", [0.5, 1.5, 2.5, -0.5, -1.5], [0, 2, 2, 0, -2], 0),
        ("s8/7", [1.0, -1.0], [127, -128], 1),
        ("s8/0", [200, -1e308], [127, -128], 2),
        ("u8/8", [-0.1, 0.5, 1e308], [0, 128, 255], 2),
        ("u32/0", [2**32 - 1, 2**32], [2**32 - 1] * 2, 1),
        ("bipolar", [-1, 0, 0.2, 1], [-1, -1, 1, 1], 0),
    ],
)
def test_quantising_rounds_half_to_even_and_saturates(form, values, codes, clipped):
    result = Format.parse(form).quantise(values)
    assert (result.codes.tolist(), result.clipped) == (codes, clipped)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_nan_and_infinity_are_refused(value):
    with pytest.raises(InputError, match="NaN and infinity"):
        Exemplars.quantise(CoreSpec(1), [[value]])


def test_any_text_is_a_format_or_a_clear_error():
    random, parsed = np.random.default_rng(0), 0
    for _ in range(3000):
        text = "".join(random.choice(list("sSu0189/ -.٣"), random.integers(6)))
        try:
            form = Format.parse(text)
        except InputError:
            continue
        parsed += 1
        assert Format.parse(str(form)) == form
    assert parsed > 20


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"input_format": "s8/0", "weight_format": "s8/0", "rate": 0.25}, "weight format s10/2"),
        ({"weight_format": "u16/5"}, "must be signed"),
        ({"input_format": "s26/0", "weight_format": "s27/0"}, "55 bits"),
        ({"lanes": 5}, "use 1 to 4"),
        ({"inputs": 100_000}, "events=True"),
        ({"events": True, "lanes": 2}, "one event per cycle"),
        ({"inputs": 2.5}, "whole number"),
        ({"rate": 0}, "above 0"),
        ({"rate": float("nan")}, "finite"),
        ({"margin": -1}, "not negative"),
        ({"stream_width": 12}, "whole bytes"),
        ({"inputs": 1 << 24, "events": True, "units": 8}, "exceed the limit"),
    ],
)
def test_impossible_specs_are_refused_with_the_remedy(options, words):
    with pytest.raises(InputError, match=words):
        CoreSpec(**{"inputs": 4} | options)


def test_a_rate_becomes_a_nearby_binary_fraction_that_the_default_weights_hold():
    spec = CoreSpec(4, rate=0.1)
    assert (spec.rate, spec.weight_format.fraction) == (13 / 128, 5 + 7)
    assert CoreSpec.from_options(spec.options()) == spec


@pytest.mark.parametrize("form", ["s2/1", "u2/3", "bipolar", "u1/0"])
def test_the_sum_has_exactly_the_bits_it_needs(form):
    spec = CoreSpec(2, input_format=form, weight_format="s3/3")
    xs = {-1, 1} if form == "bipolar" else range(spec.input_format.min_code, spec.input_format.max_code + 1)
    products = {w * x for w in range(-4, 4) for x in xs}
    bias = [b << spec.input_format.fraction for b in range(-4, 4)]
    sums = [sum(terms) for terms in itertools.product(products, products, bias)]
    assert spec.z_range == (min(sums), max(sums))
    assert 2 ** (spec.z_bits - 2) <= max(max(sums), -min(sums) - 1) < 2 ** (spec.z_bits - 1)


@pytest.fixture(params=["interpreted", "compiled"])
def either_rule(request, monkeypatch):
    monkeypatch.setattr(accelerate, "_LOAD_SECONDS", -1 if request.param == "compiled" else np.inf)


def test_the_golden_model_with_margin_zero_is_scikit_learn(either_rule):
    x, y = load_digits(return_X_y=True)
    spec = CoreSpec(64, 10, input_format="u5/0", margin=0)
    model = Design.of(spec).golden()
    model.present(Exemplars.quantise(spec, x, y))
    peer = Perceptron(shuffle=False, tol=None, max_iter=1).fit(x, y)
    assert model.weights == Weights(peer.coef_[None], peer.intercept_[None])


@pytest.mark.parametrize("events", [False, True])
def test_the_golden_model_equals_the_rule_in_exact_fractions(either_rule, events):
    spec = CoreSpec(3, input_format="s4/2", weight_format="s6/4", rate=0.75, margin=0.3, events=events)
    random = np.random.default_rng(0)
    x, labels = random.integers(-8, 8, (300, 3)) / 4, random.integers(2, size=300)
    w, sums, clipped = [Fraction(0)] * 4, [], 0
    for row, label in zip(x.tolist(), labels.tolist(), strict=True):
        inputs = [*map(Fraction, row), 1]
        sums.append(z := sum(a * b for a, b in zip(w, inputs, strict=True)))
        if (z >= 0) != label or abs(z) <= Fraction(3, 10):
            moved = [a + Fraction(3, 4) * (2 * label - 1) * b for a, b in zip(w, inputs, strict=True)]
            w = [max(-2, min(Fraction(31, 16), value)) for value in moved]
            clipped += sum(a != b for a, b in zip(w, moved, strict=True))
    model = Design.of(spec).golden()
    assert model.present(Exemplars.quantise(spec, x, labels)).z[:, 0].tolist() == sums
    assert (model.weights, model.count("saturations")) == (
        Weights.of(spec, np.array(w[:3], float), float(w[3])),
        clipped,
    )
    assert clipped


@pytest.mark.parametrize(
    ("spec", "beats"),
    [
        (CoreSpec(3, 1, 3, "s4/0"), ["81f10201"]),
        (CoreSpec(3, 1, 2, "s8/0"), ["81000000", "01ff0000", "02000100"]),
        (CoreSpec(3, 1, 3, "s8/0", stream_width=16), ["81010000", "ff020100"]),
        (CoreSpec(3, 1, 3, "bipolar", banks=2), ["81000501"]),
        (CoreSpec(3, 1, 1, "s8/0", events=True), ["81000000", "00010000", "01ff0000", "02020100"]),
    ],
)
def test_beats_are_laid_out_as_the_datasheet_says(spec, beats):
    packets = pack(spec, Exemplars.quantise(spec, [[1, -1, 2]], [1]))
    assert [row.tobytes().hex() for row in packets.beats] == beats


def test_a_result_is_laid_out_as_the_datasheet_says():
    spec = CoreSpec(1, 3, 1, "s4/0", "s4/0")
    results = (
        Design.of(spec, Weights.of(spec, [[-1], [2], [1]]))
        .golden()
        .present(Exemplars.quantise(spec, [[3]], [0]))
    )
    assert pack_results(spec, results).tobytes().hex() == "010106fd06030100"


@pytest.mark.parametrize("bits", [2, 7, 8, 18, 31, 32])
def test_codes_pack_end_to_end(bits):
    codes = np.random.default_rng(bits).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (4, 5))
    raw = to_bytes(codes, bits)
    words = [sum(code % 2**bits << k * bits for k, code in enumerate(row)) for row in codes.tolist()]
    assert [int.from_bytes(row.tobytes(), "little") for row in raw] == words
    assert np.array_equal(from_bytes(raw, bits, 5), codes)
