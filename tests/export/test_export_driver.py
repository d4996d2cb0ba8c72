"""The C header, compiled and called: against Python's packing, and against a simulated core's bus."""

import csv
import ctypes
import re
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_size_t, c_uint32
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import simpy
from exported import STRICT, assert_header_compiles

from hwperceptron import CoreSpec, train
from hwperceptron._support import tools
from hwperceptron.conformance import CheckedDevice
from hwperceptron.design import Design
from hwperceptron.export import core_files
from hwperceptron.export.c_header import c_header
from hwperceptron.packets import pack, pack_results
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.values import Exemplars, Results, Weights

INFER = -1
BUS = ctypes.CFUNCTYPE(c_uint32, c_uint32, ctypes.c_int, c_uint32)
# `base` is a function that makes one access, and the header's functions are made visible.
LIBRARY = """
#include <stdint.h>
#include <math.h>
#include <string.h>
typedef uint32_t (*bus)(uint32_t, int, uint32_t);
#define D_READ32(base, address) ((bus)(uintptr_t)(base))(address, 0, 0)
#define D_WRITE32(base, address, word) ((bus)(uintptr_t)(base))(address, 1, word)
#include "d.h"
"""


@pytest.fixture
def driver(tmp_path, need):
    need("cc", "c++")

    def compiled(spec, model=None, blank=False):
        header = "".join(c_header(Design.built(model or spec, blank), "d", model))
        (tmp_path / "d.h").write_text(header)
        assert_header_compiles(tmp_path, "d")
        (tmp_path / "d.h").write_text(header.replace("static inline ", ""))
        (tmp_path / "d.c").write_text(LIBRARY)
        tools.run(["cc", "-std=c99", "-O1", *STRICT, "-shared", "-fPIC", "-o", "d.so", "d.c"], tmp_path)
        return ctypes.CDLL(str(tmp_path / "d.so"))

    return compiled


def pointer(array):
    return array.ctypes.data_as(POINTER(ctypes.c_char))


def c_pack(library, spec, row, label=INFER, bank=0, clipped=None):
    layout, guard = exemplar_layout(spec), 64
    room = np.full(
        layout.frames * layout.framing.beats * layout.framing.tdata_bits // 8 + guard, 0xAA, np.uint8
    )
    row = np.ascontiguousarray(row, np.float64)
    size = library.d_pack(pointer(room), pointer(row), int(label), int(bank), clipped)
    assert (room[-guard:] == 0xAA).all()
    return room[:size].tobytes()


def assert_packs_alike(library, spec, raw, exemplars):
    packets, clipped = pack(spec, exemplars), c_size_t(0)
    beats = packets.beats[:, : exemplar_layout(spec).framing.tdata_bits // 8]
    labels = np.where(exemplars.learn, exemplars.labels.astype(int), INFER)
    wanted = np.split(beats, packets.starts[1:-1])
    for row, label, bank, packet in zip(raw, labels, exemplars.banks, wanted, strict=True):
        assert c_pack(library, spec, row, label, bank, byref(clipped)) == packet.tobytes()
    assert clipped.value == exemplars.clipped


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("breast_cancer", {}),
        ("breast_cancer", {"lanes": 30, "stream_width": 32, "input_format": "s13/9"}),
        ("digits", {"events": True}),
    ],
)
def test_c_packs_every_row_of_real_data_as_python_does(driver, data, options):
    model = train(data, epochs=1, **options).model
    table = model.read(data, labelled=True)
    rows = model.encode(table)
    exemplars = Exemplars.quantise(model.spec, rows.x, rows.labels)
    assert len(exemplars) > 500
    assert_packs_alike(driver(model.spec, model), model.spec, table.values, exemplars)


def test_very_wide_data_has_one_scale_and_a_small_header(driver):
    x = scipy.sparse.random_array((6, 100_000), density=0.001, format="csr", random_state=0) * 50
    model = train(x, [0, 1] * 3, epochs=0).model
    assert len(model.text()) < 2000 and sum(map(len, c_header(model.design, "d", model))) < 30_000
    exemplars = Exemplars.quantise(model.spec, x / np.sqrt((x.data**2).mean()))
    assert_packs_alike(driver(model.spec, model), model.spec, x.toarray(), exemplars)


@pytest.mark.parametrize("events", [False, True])
def test_words_missing_cells_and_banks(driver, tmp_path, events):
    colours, labels = ["red", 'a*/b"', "é??/", "back\\"], ["module", "a*/b\n#é"]
    rng = np.random.default_rng(0)
    cells = [(rng.choice(["", *colours]), rng.choice(["", "1.5", "-7", "0"]), "pq"[n % 2]) for n in range(60)]
    lines = [[c, x, site, labels[n % 3 == 0]] for n, (c, x, site) in enumerate(cells)]
    with (tmp_path / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["colour */", "size", "site", "kind"], *lines])
    model = train(tmp_path / "rows.csv", bank="site", epochs=1, events=events).model
    library = driver(model.spec, model)
    library.d_category.restype = c_double
    library.d_label.restype = library.d_bank_name.restype = c_char_p
    assert [library.d_label(n).decode() for n in range(2)] == list(model.classes.labels)
    assert [library.d_bank_name(n) for n in range(3)] == [b"p", b"q", None]
    assert library.d_category(0, b"mauve") == -1

    raw = [
        [library.d_category(0, colour.encode()) if colour else np.nan, float(size or "nan"), 0]
        for colour, size, _ in cells
    ]
    rows = model.encode(model.read(tmp_path / "rows.csv", labelled=True))
    exemplars = Exemplars.quantise(model.spec, rows.x, rows.labels, banks=rows.banks)
    assert_packs_alike(library, model.spec, raw, exemplars)
    assert c_pack(library, model.spec, [5, 0, 0]) == c_pack(library, model.spec, [0.5, 0, 0]) == b""


@pytest.mark.parametrize(
    "spec",
    [
        CoreSpec(7, 200, 3, "s5/2", banks=300, stream_width=24),
        CoreSpec(11, 1, 11, "bipolar"),
        CoreSpec(3, 3, 2, "u32/8", "s16/8"),
        CoreSpec(300, input_format="bipolar", events=True),
        CoreSpec(9, 9, input_format="u1/0", events=True, stream_width=64),
    ],
)
def test_any_layout_in_both_directions(driver, spec):
    library, rng, form = driver(spec), np.random.default_rng(2), spec.input_format
    raw = rng.integers(2 * form.min_code - 4, 2 * form.max_code + 5, (50, spec.inputs)) * form.step / 2
    raw[0], raw[1], raw[2] = 0, 1e308, -1e308
    learn = rng.random(50) < 0.5
    labels, banks = rng.integers(spec.classes, size=50) * learn, rng.integers(spec.banks, size=50)
    assert_packs_alike(library, spec, raw, Exemplars.quantise(spec, raw, labels, learn, banks))

    class Result(ctypes.Structure):
        _fields_ = (
            *(("z", c_int64 * spec.units), ("fire", ctypes.c_uint8 * spec.units)),
            *(
                ("winner", c_uint32),
                ("predicted", c_uint32),
                ("updated", ctypes.c_uint8),
                ("bad", ctypes.c_uint8),
            ),
        )

    codes = rng.integers(*spec.z_range, (20, spec.units))
    results = Results(codes * spec.z_step, codes >= 0, codes.argmax(axis=1), *(rng.random((2, 20)) < 0.5))
    beats = pack_results(spec, results)[:, : result_layout(spec).framing.tdata_bits // 8]
    for n, answer in enumerate(beats.reshape(20, -1)):
        got = Result()
        library.d_unpack(byref(got), answer.tobytes())
        assert (list(got.z), list(got.fire)) == (codes[n].tolist(), results.fire[n].tolist())
        wanted = (results.winner[n], results.predicted[n], results.updated[n], results.bad[n])
        assert (got.winner, got.predicted, got.updated, got.bad) == wanted


def test_rounding_and_refusals(driver):
    spec = CoreSpec(4, input_format="s8/0", events=True, max_events=2)
    library = driver(spec)
    library.d_input_code.restype = c_int64
    values = [0.5, 1.5, 2.5, -0.5, -1.5, 0.49999999999999994, -0.5000000000000001, 200, -128.5, 127.5]
    codes = [library.d_input_code(c_double(value), None) for value in values]
    assert codes == [0, 2, 2, 0, -2, 0, -1, 127, -128, 127]
    assert c_pack(library, spec, [1, 0, 2, 0], 1) == bytes([0x81, 0, 0, 1, 2, 2])
    for row in ([np.nan, 0, 0, 0], [0, np.inf, 0, 0], [1, 1, 1, 0]):
        assert c_pack(library, spec, row) == b""
    for label, bank in ((2, 0), (-2, 0), (0, 1)):
        assert c_pack(library, spec, [0] * 4, label, bank) == b""
    room = ctypes.create_string_buffer(6)
    size = library.d_add_code(room, c_size_t(library.d_begin(room, INFER, 0)), 2, c_int64(5))
    assert [library.d_add_code(room, c_size_t(size), at, c_int64(5)) for at in (1, 2, 4, 3)] == [0, 0, 0, 6]


def test_driver_works_a_simulated_core(driver):
    model = train("wine", epochs=2, lanes=3, banks=3, input_format="s16/5", weight_format="s24/5").model
    spec, env, codes = model.spec, simpy.Environment(), []
    library, device = driver(spec, model), CheckedDevice(env, spec)

    @BUS
    def bus(address, writes, word):
        (answer,) = env.run(device.host.access(address, bool(writes), word))
        codes.append(int(answer["code"]))
        return int(answer["value"])

    try:
        assert library.d_probe(BUS(lambda *_: 0)) == -1
        row = np.arange(-6, 7, dtype=np.int32)
        assert library.d_load_unit(bus, 2, 1, pointer(row), -9) == 0
        wanted = Weights.zeros(spec)
        wanted.w[2, 1], wanted.bias[2, 1] = row / 32, -9 / 32
        assert library.d_load_unit(bus, 0, 0, pointer(row), 1 << 23) == -1
        assert library.d_load_unit(bus, 3, 0, pointer(row), 0) == -1
        assert env.run(device.check_state()) == wanted

        assert library.d_load_model(bus) == 0
        assert env.run(device.check_state()) == model.weights
        bias = ctypes.c_int32()
        assert library.d_read_unit(bus, 0, 2, pointer(row), byref(bias)) == 0
        assert [*row, bias.value] == [*(model.weights.w[0, 2] * 32), model.weights.bias[0, 2] * 32]

        library.d_control(bus, 1, 1)
        library.d_set_margin(bus, c_double(2.0**23 + 1.5))
        assert env.run(device.host.read("CONTROL", "MARGIN", "MARGIN_HIGH")) == [3, 1536, 2]
        library.d_set_margin(bus, c_double(-1))
        assert env.run(device.host.read("CONTROL")) == 1
        assert set(codes) == {0}
    finally:
        device.close()


def test_the_driver_loads_every_layer_into_a_blank_network(driver):
    model = train("iris", hidden=6, passes=2, lanes=1, epochs=2).model
    env, library = simpy.Environment(), driver(model.spec, model, blank=True)
    with CheckedDevice(env, model.design.blank) as device:

        @BUS
        def bus(address, writes, word):
            return int(env.run(device.host.access(address, bool(writes), word))["value"][0])

        assert not env.run(device.check_state()).w.any()
        assert library.d_load_model(bus) == 0
        assert env.run(device.check_state()) == model.weights
        assert env.run(device.host.read("MARGIN")) == model.spec.margin_code(model.spec.margin)


def test_a_retrained_network_loads_only_behind_its_own_hidden_layer(driver):
    built, other = (
        train("iris", hidden=6, hidden_rule="fixed", epochs=1, seed=seed).model for seed in (0, 1)
    )
    resumed = train("iris", resume=built, epochs=2).model.with_core(margin=3)
    assert resumed.weights != built.weights

    def fingerprint(model):
        return ctypes.c_uint64(int(re.search(r"0x\w{12}", core_files(model, "d")[Path("d.v")])[0], 16))

    env, library = simpy.Environment(), driver(resumed.spec, resumed)
    with CheckedDevice(env, built.spec, weights=built.weights, topology=built.topology) as device:

        @BUS
        def bus(address, writes, word):
            return int(env.run(device.host.access(address, bool(writes), word))["value"][0])

        assert library.d_load_model(bus, fingerprint(other)) == -1
        assert env.run(device.check_state()) == built.weights
        assert library.d_load_model(bus, fingerprint(built)) == 0
        assert env.run(device.check_state()) == resumed.weights
        assert env.run(device.host.read("CONTROL", "MARGIN")) == [2, 3]
