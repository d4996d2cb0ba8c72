"""What training takes each column for: numbers, categories, labels, or nothing to learn from."""

import numpy as np
import pandas as pd
import pytest

from hwperceptron import HardwarePerceptron, InputError, from_weights, train
from hwperceptron.data import Classes, Encoder, Table, read_table

CHANCE = np.random.default_rng(0)
COUNTS, LEVELS = CHANCE.integers(300, 400, 120).tolist(), (CHANCE.integers(-99, 99, 120) / 100).tolist()
ROWS = [(count, level, n % 2) for n, (count, level) in enumerate(zip(COUNTS, LEVELS, strict=True))]


def lines(form, rows=ROWS):
    return "".join(form.format(*row) + "\n" for row in rows)


LOGGED = {
    "hex": lines("0x{:04X},{},{}"),
    "glued unit": "count,level,y\n" + lines("{},{}V,{}"),
    "named values": lines("adc:{},level={},{}"),
    "named without a mark": lines("ADC {},L{},{}"),
    "space after the sign": lines("{},{:+},{}").replace("+", "+ ").replace("-", "- "),
    "tuples": lines("({}, {}, {})"),
    "braces": lines("{{{}, {}, {}}},"),
    "lists": lines("[{}, {}, {}]"),
    "serial monitor": "09:30:00.120 -> count,level,y\n" + lines("09:30:01.{0} -> {0},{1},{2}"),
    "terminal log": lines("[2031-05-06 09:30:01.{0}] {0},{1},{2}"),
    "bare time": lines("09:30:01.{0} {0},{1},{2}"),
    "row of units": "count,level,y\nticks,m/s2,\n" + lines("{},{},{}"),
    "header again": "".join("count,level,y\n" + lines("{},{},{}", part) for part in (ROWS[:7], ROWS[7:])),
}


@pytest.mark.parametrize("way", LOGGED)
def test_numbers_as_instruments_print_them(file, way):
    table = read_table(file(LOGGED[way]))
    assert np.column_stack([table.values, table.labels]).tolist() == [list(row) for row in ROWS]


@pytest.mark.parametrize("words", [["A11", "A12", "A14"], ["room 1", "room 2"], ["1st", "2nd", "3rd"]])
def test_numbered_names_stay_categories(file, words):
    assert read_table(file("x,y\n" + lines("{},p", zip(words * 3)))).words == {0: words}


def test_mixed_units_are_refused(file):
    with pytest.raises(InputError, match="line 121, column 2: '900mV' has another unit"):
        read_table(file(lines("{},{}V,{}") + "300,900mV,0\n"))


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("t (°C);y\n1,5;a\n2,5;b\n".encode("cp1252"), {"encoding": "cp1252"}, [1.5, 2.5]),
        ("t\ty\n1.5\ta\n2.5\tb\n".encode("utf-16"), {"encoding": "utf-16"}, [1.5, 2.5]),
        ("t\ty\n1.5\ta\n2.5\tb\n".encode("utf-16-le"), {"encoding": "utf-16-le"}, [1.5, 2.5]),
        ("110,221;a\n120,500;b\n", {"decimal": "comma"}, [110.221, 120.5]),
        ("110,221;a\n120,500;b\n", {"decimal": "point"}, [110221, 120500]),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(file, text, options, rows):
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        read_table(file(text))
    assert read_table(file(text), **options).values[:, 0].tolist() == rows


def test_an_unknown_encoding_is_refused(file):
    with pytest.raises(InputError, match="encoding='klingon' is unknown"):
        read_table(file("1,a\n"), encoding="klingon")


@pytest.mark.parametrize("header", ["", "note,x,y\n"])
def test_a_cell_that_starts_like_a_comment_is_data(file, header):
    table = read_table(file(header + '"# 1 seller",5,p\nother,6,q\n# a remark\n# 1 seller,7,p\nother,8,q\n'))
    assert (table.values[:, 1].tolist(), table.words[0]) == ([5, 6, 7, 8], ["# 1 seller", "other"])


@pytest.mark.parametrize("labels", [("007", "7"), (2**53, 2**53 + 1), (2**70, 2**70 + 1), ("0x01", "0x02")])
def test_labels_that_differ_are_kept_apart(file, labels):
    path = file(lines("{},{}", enumerate(labels * 2)))
    assert train(path, test=path, epochs=0).model.classes.labels == labels


def test_labels_that_differ_only_in_case_are_refused_unless_declared(file):
    path = file(lines("{}.5,{}", enumerate(["GO", "go", "NG", "GO"])))
    with pytest.raises(InputError, match=r"line 2, column 2: 'go' and 'GO' differ only.*categories=2"):
        read_table(path)
    assert Classes.fit(read_table(path, categories=2)).labels == ("GO", "NG", "go")


RUNNING = np.arange(120)
IDENTIFIERS = [
    ("timestamp", CHANCE.permutation(RUNNING) + 1_900_000_000),
    ("zeit", np.cumsum(COUNTS) + 1_900_000_000_000),
    ("when", RUNNING // 4 + 47_000),
    ("millis", np.cumsum(CHANCE.integers(1, 900, 120))),
    ("time (s)", RUNNING / 50),
    ("n", RUNNING + 17),
    ("n", CHANCE.permutation(RUNNING)),
    ("takt", RUNNING * 20),
    ("PatientId", CHANCE.permutation(9999)[:120]),
    ("sample", [f"S{n:03}" for n in RUNNING]),
]
MEASUREMENTS = [
    ("mass", np.sort(CHANCE.normal(50, 9, 120))),
    ("age", np.sort(CHANCE.integers(20, 80, 120))),
    ("time", CHANCE.uniform(1, 9, 120)),
    ("hertz", CHANCE.integers(1_500_000_000, 1_600_000_000, 120)),
    ("fluid", CHANCE.permutation(9999)[:120]),
]


@pytest.mark.parametrize(
    ("name", "column"), IDENTIFIERS + MEASUREMENTS, ids=lambda it: it * isinstance(it, str)
)
def test_time_stamps_and_ids_are_left_out_and_named_unless_included(file, name, column):
    path = file(f"level,{name},y\n" + lines("{},{},{}", zip(LEVELS, column, RUNNING // 60, strict=True)))
    left_out = [name for _, its in IDENTIFIERS if its is column]
    assert list(read_table(path).reading.left_out) == left_out
    assert read_table(path, include=name).names == ["level", name]


def test_a_time_stamp_does_not_stand_in_for_the_class(file):
    def day(start):
        rows = [(start + n, level + n // 60 * 3, n // 60) for n, level in enumerate(LEVELS)]
        return file("stamp,level,y\n" + lines("{},{},{}", rows), str(start))

    assert train(day(1_900_000_000), test=day(1_900_086_400)).scores.test.accuracy == 1


def test_a_running_number_is_kept_if_it_is_all_there_is_or_has_a_weight():
    frame = pd.DataFrame({"id": RUNNING, "level": LEVELS})
    assert Table.from_arrays(frame[["id"]]).names == ["id"]
    assert from_weights([1, 0], 60, frame).agreement == 1
    with pytest.warns(UserWarning, match=r"left out id .* include="):
        assert HardwarePerceptron().fit(frame, RUNNING // 60).coef_.shape == (1, 1)
    assert HardwarePerceptron(include="id").fit(frame, RUNNING // 60).coef_.shape == (1, 2)


@pytest.mark.parametrize(("kind", "tick"), [("{t}", "t"), ("{1}", "1"), ("numeric", "3")])
def test_a_column_that_is_ticked_or_missing_tells_the_two_apart(file, kind, tick):
    head = f"@relation r\n@attribute milk {kind}\n@attribute y {{high,low}}\n@data\n"
    path = file(head + f"{tick},high\n?,low\n" * 5)
    assert train(path).model.predict(path).tolist() == ["high", "low"] * 5


def test_a_missing_word_is_the_commonest_if_training_had_none():
    encoder = Encoder.fit(Table.from_arrays(pd.DataFrame({"c": ["red", "red", "blue"]})))
    assert encoder.transform(Table.from_arrays(pd.DataFrame({"c": [None]}))).tolist() == [[0, 1]]
