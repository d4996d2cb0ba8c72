import bz2
import gzip
import random
import re

import numpy as np
import pytest

from hwperceptron.data import Classes, Encoder, limits, read_for, read_table
from hwperceptron.errors import InputError

NAMES = ["length", "mass", "count", "kind"]
ROWS = [
    ["0.1", "1234.5", "3", "ant"],
    ["-2.2250738585072014e-308", "0.30000000000000004", "4", "bee"],
    ["8.41e21", "-17.25", "5", "ant"],
    ["9007199254740993", "2500.125", "6", "bee"],
]
VALUES = [[float(cell) for cell in row[:-1]] for row in ROWS]


def joined(separator, rows=(NAMES, *ROWS), end="\n"):
    return "".join(separator.join(row) + end for row in rows)


PLAIN = joined(",")
SAVED = {
    "plain": PLAIN,
    "no header": joined(",", ROWS),
    "byte-order mark": "\ufeff" + PLAIN,
    "byte-order mark, no header": "\ufeff" + joined(",", ROWS),
    "crlf": joined(",", end="\r\n").rstrip(),
    "cr": joined(",", end="\r"),
    "tabs": joined("\t"),
    "some doubled tabs": joined("\t").replace("\t4", "\t\t4"),
    "bars": joined("|"),
    "spaces": joined("   ", end=" \n  "),
    "spaces and decimal commas": joined(" ").replace(".", ","),
    "decimal commas": joined(";").replace(".", ","),
    "thousands points": joined(";").replace(".", ",").replace("1234", "1.234").replace("2500", "2.500"),
    "thousands commas": PLAIN.replace("1234.5", '"1,234.5"'),
    "quoted": '"' + joined('","', end='"\n"')[:-1],
    "spaces before quotes": '"' + joined('", "', end='"\n"')[:-1],
    "trailing separator": joined(",", end=",\n"),
    "blank lines": "\n" + joined(",", end="\n\n") + "  \n,,,\n",
    "title": "Insects\nExported,2024\n\n" + PLAIN,
    "title with crlf": ("Insects\n\n" + PLAIN).replace("\n", "\r\n"),
    "excel's separator line": "sep=;\n" + joined(";", ROWS),
    "comments": "# Insects, weighed\n" + PLAIN.replace("8.41", "# second day\n8.41"),
    "numpy header": "# " + joined(" "),
    "pandas index": joined(",", [["", *NAMES], *([str(at), *row] for at, row in enumerate(ROWS))]),
    "r row names": joined(",", [NAMES, *([f'"r{at}"', *row] for at, row in enumerate(ROWS))]),
    "numbered header": joined(",", [["0", "1", "2", "label"], *ROWS]),
    "markdown": "| " + joined(" | ", [NAMES, [":---"] * 4, *ROWS], end=" |\n| ")[:-2],
    "underlined": joined("  ", [NAMES, ["------"] * 4, *ROWS]),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "arff": "% c\n@RELATION r\n@attribute 'a b' real\n@attribute b NUMERIC\n@attribute c integer\n"
    "@attribute k {ant, 'bee'}\n@data\n" + joined(", ", ROWS).replace("bee", "'bee'") + "% end\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_floats(file, way):
    table = read_table(file(SAVED[way]))
    assert table.values.tolist() == VALUES
    assert table.labels.tolist() == ["ant", "bee", "ant", "bee"]


def test_long_files_round_as_python_does_even_when_late_rows_are_odd(file):
    values = np.random.default_rng(0).normal(size=(12_000, 2)) * [1e-7, 1e9]
    text = "".join(f"{a!r},{b!r},{at % 2}\n" for at, (a, b) in enumerate(values.tolist()))
    for ending in ("", "  \n", ",,\n"):
        assert np.array_equal(read_table(file(text + ending)).values, values)
    table = read_table(file(text + "none,1,0\n"))
    assert np.array_equal(table.values[:-1], values)
    assert table.reading.missing == {"column 1": 1}
    assert len(read_table(file(text.replace(",", "\t") + "1\t\t2\t0\n"))) == 12_001
    with pytest.raises(InputError, match="line 12002, column 2: 'oops'"):
        read_table(file(text + "\n1,oops,0\n"))


@pytest.mark.parametrize("text", ["1,a\r\n2,b\r\n3,a", "1,a\n2,b\n3,a\n\n"])
def test_line_ends_make_no_class_and_no_row(file, text):
    table = read_table(file(text))
    assert (len(table), Classes.fit(table).labels) == (3, ("a", "b"))


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("colour,size,ok\n" + "red,big,yes\nblue,small,no\n" * 3, True, 6),
        ("green,big,yes\n" + "red,big,yes\nblue,small,no\n" * 3, False, 7),
        ("1,2,a\n3,4,b\n5,6,b\n", False, 3),
        ("0,1,1\n0,0,0\n1,0,1\n", False, 3),
        ("?,2,a\n3,4,b\n5,6,a\n", False, 3),
        ("400,410,420,class\n" + "0.5,0.25,0.75,a\n0.1,0.2,0.3,b\n" * 3, True, 6),
        ("0,1,2\n" + "0.5,0.25,1\n0.1,0.2,0\n" * 3, True, 6),
        ("#1,5,a\n#2,6,b\n#3,7,a\n", False, 3),
        ("#,x,y\n1,5,a\n2,6,b\n", True, 2),
    ],
)
def test_a_header_is_told_from_a_first_row(file, text, header, rows):
    reading = read_table(file(text)).reading
    assert (reading.header, reading.rows) == (header, rows)


def test_the_record_says_what_was_read(file):
    rows = [
        f"p{at};2024-03-0{at % 2 + 1};{at},5;;{'?' if at < 2 else 'xy'[at % 2]};7;{at % 2}"
        for at in range(12)
    ]
    table = read_table(file("who;day;size;note;sort;junk;ill\n" + "\n".join(rows)), drop="JUNK")
    assert table.names == ["size", "sort"]
    assert table.reading.lines()[0].endswith(
        "12 rows x 7 columns (text separated by semicolons, with a header)"
    )
    record = table.reading.to_json()
    assert (record["label"], record["missing"]) == ("ill", {"sort": 2})
    assert record["left_out"] == {
        "who": "text that only identifies a row",
        "day": "dates or times",
        "note": "empty",
        "junk": "--drop",
    }


def test_levels_units_truths_and_spellings(file):
    rows = "2,$5,TRUE,Oslo,Aa,Yes\n4,$7.5,false,Oslo,AA,No\n5more,$9,true,oslo,aa,Yes\n"
    table = read_table(file(rows * 2 + "2,$1,true,Lima,aa,yes\n"))
    encoder = Encoder.fit(table, "none")
    assert encoder.categories == {0: ["2", "4", "5more"], 3: ["Lima", "Oslo"], 4: ["AA", "Aa", "aa"]}
    assert table.values[:2, 1:3].tolist() == [[5, 1], [7.5, 0]]
    assert Classes.fit(table).labels == ("No", "Yes")
    assert "column 6: read 'yes' as 'Yes'" in table.reading.notes


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b,c\n", {}, "no rows"),
        (bytes(range(256)), {}, "not UTF-8"),
        (bytes(64), {}, "binary"),
        ("1 1:1,5 2:2\n-1 1:3,5 2:4\n", {}, "line 1: '1:1,5' is not index:value"),
        ("1 1: 1 2: 2\n-1 1: 3 2: 4\n", {}, "line 1: '1:' is not index:value"),
        (b"PAR1\x15\x04\xff", {}, "a Parquet file"),
        ("{\\rtf1\\ansi 0,1,1}", {}, "rich text"),
        ('[{"a": 1, "b": 2}]', {}, "JSON"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], {}, "cut short"),
        ("1,setosa\n2,virginica\n" * 10 + "3,virg", {}, "line 21, column 2: the file seems cut short"),
        ("1,2,a\n3,4,b\n5,b\n6,7,a\n", {}, "line 3 .* has 2 cells"),
        ("1,a\n2,3,b\n4,a\n", {}, "line 2 .* has 3 cells"),
        ("1,2\n3,4,b\n5,6,a\n6,7,a\n", {}, "line 1 .* has 2 cells"),
        ('1,a\n2,"b\n3,a\n4,b\n', {}, "line 2 has a broken quote"),
        ("x,y\n1,a\n\nl2,b\n3,a\n", {}, "line 4, x: 'l2' is not a number.*drop=1"),
        ("#DIV/0!,2,a\n3,4,b\n5,6,a\n7,8,b\n", {}, "line 1, column 1: '#DIV/0!'"),
        ("1,a\n1e999,b\n", {}, "line 2, column 1: the value is infinite"),
        ("1,a\n2,\n3,b\n", {}, "line 2, column 2: the label is missing"),
        ("1,234;a\n5,678;b\n", {}, "line 1, column 1: .*'1,234'.*decimal="),
        ("1;a\n" * 400 + "1,500;b\n", {}, "line 401, column 1: .*decimal="),
        ("x,y\n1.5,2,a\n2.5,3,b\n", {}, "line 2 .* the header has 2"),
        ("1.5;a\n2,5;b\n3.500;a\n", {}, "line 3, column 1: .*'3.500'.*decimal="),
        ("x,y\n1 kg,a\n2,b\n", {}, "has another unit"),
        ("1\n2\n3\n", {}, "no label column"),
        (PLAIN, {"label": "colour"}, "label='colour' is not a column; give one of 'length'"),
        (PLAIN, {"drop": [5]}, "from 1 to 4"),
        (PLAIN, {"label": 4, "drop": ["kind"]}, "both the label and dropped"),
        (PLAIN, {"drop": ["1,2,count"]}, "no column is left"),
        ("1," * 70_000 + "1\n", {}, "over the limit of 65,536"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bad_files_get_one_sentence(file, content, options, message):
    path = file(content)
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: .*{message}") as refusal:
        read_table(path, **options)
    assert "\n" not in str(refusal.value)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match=r"no such file.*iris"):
        read_table(tmp_path / "absent")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)


def test_limits_hold_after_decompression(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    with pytest.raises(InputError, match="over the limit of 1,000 cells"):
        read_table(file("1,a\n2,b\n" * 300))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="the data is over the limit"):
        read_table(file(gzip.compress(b"1,a\n2,b\n" * 300)))


def test_damaged_text_gives_a_table_or_an_input_error(file):
    chance = random.Random(0)
    texts = [text for text in SAVED.values() if isinstance(text, str)] + ["1 1:0.5 3:2\n-1 2:1\n1 4:1\n"]
    read = 0
    for _ in range(600):
        text = chance.choice(texts)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            text = (
                text[:at]
                + chance.choice(["", *",;\t \n\"'#?:{0-.x\0\xa0"])
                + text[at + chance.choice([0, 1, 9, 99]) :]
            )
        try:
            table = read_table(file(text))
            encoder = Encoder.fit(table)
            assert encoder.transform(table).shape[0] == len(table.labels)
            read_for(encoder, file(chance.choice(texts)))
            read += 1
        except InputError:
            pass
    assert read > 20


TRAINING = "id,size,doors,kind\n1,1.5,2,a\n2,2.5,5more,b\n3,3.5,2,a\n4,4.5,5more,b\n"


@pytest.mark.parametrize(
    ("text", "labelled"),
    [
        ("KIND;Doors;Size;extra\nb;2;7,5;x\n", True),
        ("doors,size\n2,7.5\n", False),
        ("9,7.5,2,b\n", True),
        ("7.5,2,b\n", True),
        ("9,7.5,2,?\n", False),
        ("9,7.5,2\n", False),
        ("7.5,2\n", False),
    ],
)
def test_later_files_are_matched_by_name_or_position(file, text, labelled):
    encoder = Encoder.fit(read_table(file(TRAINING), drop=["id"]), "none")
    table = read_for(Encoder.from_json(encoder.to_json()), file(text), labelled)
    assert encoder.transform(table).tolist() == [[7.5, 1, 0]]
    assert table.labels.tolist() == ["b"] if labelled else table.labels is None


def test_later_files_keep_the_conventions_of_training(file):
    encoder = Encoder.fit(read_table(file("1,5;red;a\n2.000,5;blue;b\n3,5;red;b\n")), "none")
    table = read_for(encoder, file("1.234;green\n1,234;RED\n"))
    assert encoder.transform(table).tolist() == [[1234, 0, 0], [1.234, 0, 1]]
    assert encoder.unseen(table) == {"column 2": 1}
    assert "1 cell, in column 2" in table.reading.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size,kind\n1,a\n", "needs the column 'doors'"),
        ("size,doors\n1,2\n", r"label column \(kind\) is missing"),
        ("size,doors,kind\nbig,2,a\n", "line 2, size: 'big' is not a number"),
        ("1,2,3,4,5\n", "5 columns"),
    ],
)
def test_later_files_that_do_not_fit(file, text, message):
    encoder = Encoder.fit(read_table(file(TRAINING), drop=["id"]))
    with pytest.raises(InputError, match=message):
        read_for(encoder, file(text), labelled=True)
