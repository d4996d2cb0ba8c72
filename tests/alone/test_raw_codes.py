"""The scaler, and a host that changes a running core."""

import subprocess
from fractions import Fraction

import numpy as np
import pytest
import simpy
from export.exported import STRICT, assert_passes, icarus_bench

from hwperceptron import (
    CheckedCore,
    CheckedDevice,
    CoreSpec,
    Exemplars,
    InputError,
    Model,
    Weights,
    export_core,
    pack,
    train,
    verify,
    write_run,
)
from hwperceptron.export.testbench import Vectors, bench_files
from hwperceptron.packets import pack_results

random = np.random.default_rng(0)
Y = random.integers(2, size=400)
CODES = np.rint(random.normal([2000, 900, 40], [400, 30, 3], (400, 3)) + np.outer(Y, [500, 0, 5])).astype(int)


def scaled_by_hand(model, codes):
    offsets, gains = (model.weights.arrays[name].tolist() for name in ("SCALER_OFFSETS", "SCALER_GAINS"))
    exact = [
        [
            (code - Fraction(offset)) * Fraction(gain) * 32
            for code, offset, gain in zip(row, offsets, gains, strict=True)
        ]
        for row in codes.tolist()
    ]
    return np.clip([[(2 * value + 1) // 2 for value in row] for row in exact], -128, 127)


@pytest.mark.parametrize(
    "options",
    [
        {"lanes": 5, "raw_format": "u12/0"},
        {"lanes": 2, "raw_format": "s10/3", "input_format": "u4/2", "memory": 4, "rehearse": 1},
        {"events": True, "raw_format": "u24/0"},
        {"frozen": True, "raw_format": "u8/0"},
    ],
)
def test_it_is_exact_under_any_traffic_and_hits_every_bin(options):
    report = verify(CoreSpec(5, **options), exemplars=400)
    assert report.failure is None
    assert all(report.coverage.to_json()["bins"][name] for name in report.coverage.network.stage_bins)


@pytest.mark.parametrize("options", [{"lanes": 3}, {"lanes": 1}, {"frozen": True}])
def test_the_core_scales_raw_codes_in_integers(options, tmp_path):
    run = train(CODES, Y, raw_format="u12/0", **options)
    write_run(run, tmp_path)
    model, every = Model.load(tmp_path), np.vstack([CODES, [[0] * 3, [4095] * 3]])
    with pytest.warns(UserWarning, match="clipped"):
        z = model.infer(every).z[:, 0]
    assert np.array_equal(
        z, scaled_by_hand(model, every) / 32 @ model.weights.w[0, 0] + model.weights.bias[0, 0]
    )
    assert np.abs(scaled_by_hand(model, CODES).std(axis=0) / 32 - 1).max() < 0.03
    assert run.scores.train.accuracy > train(CODES, Y).scores.train.accuracy - 0.02


@pytest.mark.parametrize("options", [{"lanes": 2}, {"events": True}])
def test_a_frozen_network_scales_row_by_row(options):
    """Even codes fill their range, so no gain makes them clip."""
    codes = np.random.default_rng(1).integers(4096, size=(200, 5))
    model = train(
        codes, codes[:, 0] > codes[:, 1], hidden=3, frozen=True, raw_format="u12/0", **options
    ).model
    assert model.design.inlet.rows > 1
    report = verify(model, exemplars=100)
    assert report.failure is None and "scaler_clips" not in report.coverage.missed


def test_a_model_that_the_host_scaled_can_get_a_scaler():
    model = train(CODES, Y).model
    assert np.mean(model.with_core(raw_format="u12/0").predict(CODES) == model.predict(CODES)) > 0.98
    with pytest.raises(InputError, match="not trained on codes in u8/0"):
        model.with_core(raw_format="u8/0")


@pytest.mark.parametrize(("x", "words"), [(CODES + 0.5, "no code in u12/0"), (CODES * 3, "0 to 4095")])
def test_numbers_that_are_no_codes_are_refused(x, words):
    with pytest.raises(InputError, match=words):
        train(x, Y, raw_format="u12/0")


def test_the_c_driver_scales_and_packs_in_integers(tmp_path, need):
    need("cc")
    model = train(CODES, Y, raw_format="u12/0", lanes=3, memory=8, halvings=2, epochs=1).model
    export_core(model, tmp_path, "d")
    assert "math.h" not in (tmp_path / "d.h").read_text()
    (tmp_path / "main.c").write_text(
        """
        #define D_CODES_ONLY
        #define double no_floating_point
        #include "d.h"
        #undef double
        #include <stdio.h>
        int main(void) {
            int32_t codes[3];
            uint8_t packet[D_PACKET_BYTES];
            while (scanf("%d %d %d", codes, codes + 1, codes + 2) == 3) {
                size_t size = d_pack_codes(packet, codes, 1, 0);
                for (uint32_t i = 0; i < 3; i++) printf("%d ", d_scale(i, codes[i]));
                for (size_t k = 0; k < size; k++) printf("%d ", packet[k]);
                puts("");
            }
            return 0;
        }
        """
    )
    subprocess.run(["cc", "-std=c99", *STRICT, "main.c"], cwd=tmp_path, check=True)
    codes = np.vstack([CODES, random.integers(4096, size=(200, 3))])
    text = "\n".join(" ".join(map(str, row)) for row in codes)
    lines = subprocess.run(
        [tmp_path / "a.out"], input=text, text=True, capture_output=True
    ).stdout.splitlines()
    found = np.array([line.split() for line in lines], int)
    beats = pack(model.inlet, Exemplars.quantise(model.inlet, codes, 1)).beats
    assert np.array_equal(found[:, :3], scaled_by_hand(model, codes))
    assert np.array_equal(found[:, 3:], beats[:, : found.shape[1] - 3])


def test_the_exported_verilog_learns_from_blank_what_an_online_run_reports(tmp_path, need):
    """After the stream, twenty more rows show the weights in their sums."""
    need("iverilog")
    options = {"raw_format": "u12/0", "online": True, "memory": 32, "rehearse": 4}
    blank, learnt = (train(CODES[:150], Y[:150], epochs=epochs, **options).model for epochs in (0, 1))
    export_core(blank, tmp_path)
    inlet, probes = blank.inlet, CODES[150:170]
    exemplars = Exemplars.quantise(inlet, CODES[:170], Y[:170], learn=np.arange(170) < 150)
    results = blank.design.golden().present(exemplars)
    z = scaled_by_hand(learnt, probes) / 32 @ learnt.weights.w[0, 0] + learnt.weights.bias[0, 0]
    assert np.array_equal(results.z[150:, 0], z)
    vectors = Vectors(pack(inlet, exemplars).beats, pack_results(blank.design.outlet, results), 5000)
    for path, text in bench_files(blank.design.netlist(), "perceptron", vectors).items():
        (tmp_path / path).write_text(text)
    assert_passes(icarus_bench(tmp_path, "perceptron"), tmp_path / "tb")


def test_what_a_chip_has_learnt_goes_back_into_its_model():
    model = train(CODES, Y, raw_format="u12/0", epochs=0).model
    with CheckedCore(model) as core:
        core.wait(core.device.host.write_array("SCALER_OFFSETS", [2100, 910, 41]))
        core.present(pack(model.inlet, Exemplars.quantise(model.inlet, CODES, Y)))
        answers = core.present(pack(model.inlet, Exemplars.quantise(model.inlet, CODES))).results
        weights = core.wait(core.device.host.read_weights())
    learnt = model.with_weights(weights)
    assert learnt.encoder.offset.tolist() == [2100, 910, 41]
    assert learnt.infer(CODES) == answers
    gains = weights.arrays["SCALER_GAINS"] * 2**14
    words = np.concatenate([weights.w[0, 0] * 32, weights.bias[0] * 32, [2100, 910, 41], gains]).astype(int)
    assert model.with_weights(words).weights == weights
    with pytest.raises(InputError, match="10 whole numbers"):
        model.with_weights(words[1:])


@pytest.mark.parametrize("options", [{"lanes": 8}, {"lanes": 2}, {"lanes": 2, "memory": 4}])
def test_no_exemplar_is_answered_on_half_loaded_weights(options):
    spec, env = CoreSpec(8, input_format="u1/0", **options), simpy.Environment()
    with CheckedDevice(env, spec, weights=Weights.of(spec, 1, 1)) as device:
        sent = device.send(pack(spec, Exemplars.quantise(spec, np.ones((600, 8)))))
        env.run(100)
        device.host.load_weights(Weights.of(spec, 2, 2))
        assert set(env.run(sent).results.z[:, 0]) == {9, 18}


def test_the_host_halves_the_rate():
    spec = CoreSpec(1, input_format="s4/0", margin=1000, halvings=3)
    with CheckedCore(spec) as core:
        for rate in (1, 0.125, 0.5):
            core.wait(core.device.host.set_rate(rate))
            core.present(pack(spec, Exemplars.quantise(spec, [[-3]], [1])))
        assert core.weights() == Weights.of(spec, -3 * 1.625, 1.625)
        with pytest.raises(InputError, match=r"1, 0\.5, 0\.25, 0\.125"):
            core.device.host.set_rate(0.3)
