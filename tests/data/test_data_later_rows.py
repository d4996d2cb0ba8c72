"""Later rows are read as the training rows were: each gets one answer, or the file is refused."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hwperceptron import HardwarePerceptron, InputError, Model, train
from hwperceptron.cli.main import main
from hwperceptron.data import Encoder, Table, read_for, read_table

PAIRS = [(a, b) for a in range(1, 10) for b in range(1, 10) if abs(a - b) > 1]
GREATER = "a,b,y\n" + "".join(f"{a},{b},{int(a > b)}\n" for a, b in PAIRS)
COLOURS = "colour,a,b,y\n" + "red,1,5,p\nblue,2,6,q\nblue,3,7,q\n"
COMMAS, POINTS = "a;b;y\n1,5;2,5;p\n3,5;0,5;q\n", "a;b;y\n1.5;2.5;p\n3.5;0.5;q\n"
VOLTS, SHARES = "u,y\n2.1 V,p\n3.3 V,q\n", "share,y\n40%,p\n80%,q\n"
UNITS = "u,t,y\nV,K,\n1,5,p\n2,6,q\n"


@pytest.fixture
def inputs(file):
    def read(training, later, **options):
        saved = json.dumps(Encoder.fit(read_table(file(training, "old")), "none").to_json())
        encoder = Encoder.from_json(json.loads(saved))
        later = file(later) if isinstance(later, str | bytes) else later
        return encoder.transform(read_for(encoder, later, **options)).tolist()

    return read


@pytest.mark.parametrize(
    ("training", "later", "rows"),
    [
        (GREATER, "a,b\n9,1\n,\n1,9\n", [[9, 1], [5, 5], [1, 9]]),
        (GREATER, "9\t1\n\t\n?\t?\n", [[9, 1], [5, 5], [5, 5]]),
        (GREATER, "9,1\n# checked\n\n1,9\n", [[9, 1], [1, 9]]),
        (GREATER, "Today,\nB,A\n9,1\nB,A\n1,9\n", [[1, 9], [9, 1]]),
        (COLOURS, "red,,\nblue,3,7\n", [[0, 1, 2, 6], [1, 0, 3, 7]]),
        (COLOURS, "red,,\n", [[0, 1, 2, 6]]),
        (COLOURS, "# 1,1,5\nred,3,7\n# 2,1,5\n", [[0, 0, 1, 5], [0, 1, 3, 7], [0, 0, 1, 5]]),
        ("word,y\ndark red,p\nblue,q\nblue,q\n", "dark red\n", [[0, 1]]),
        ("gear,y\n1:2,p\n1:3,q\n1:3,q\n", "1:3\n", [[0, 1]]),
        (COMMAS, "1,250;2,500\n", [[1.25, 2.5]]),
        (COMMAS, "1.250,2.5\n", [[1.25, 2.5]]),
        (POINTS, "1,25;2,5\n", [[1.25, 2.5]]),
        (POINTS.replace("1.5", "1,001.5"), "1,250;2.500\n", [[1250, 2.5]]),
        (VOLTS, "u\n0.9V\n4\n", [[0.9], [4]]),
        (SHARES, "share\n90 %\n", [[90]]),
        (UNITS, "t,u\nK,V\n7,3\n", [[3, 7]]),
        (UNITS, "u,t\n3,7\n", [[3, 7]]),
    ],
)
def test_each_row_gives_its_inputs(inputs, training, later, rows):
    assert inputs(training, later) == rows


@pytest.mark.parametrize(
    ("training", "later", "message"),
    [
        (GREATER, "# 1,2\n3,4\n", "line 1, column 1: '# 1'"),
        (GREATER, "9,\na,b\n1,9\n", "line 2, column 1: 'a'"),
        (GREATER, "9,1\n1,9\n3\n", "line 3 .* has 1 cell"),
        (GREATER, "a,b\noops,?\n1,2\n", "neither numbers nor the units"),
        (COLOURS, "colour,a,b\nred,1,5\nblue,2,6\nTotal,3,11\n", "line 4 holds totals"),
        ("c,d,y\n" + "red,big,p\nblue,small,q\n" * 2, "pink,huge\nred,big\n", "header=True or header=False"),
        (COMMAS, "1.250,2.500\n", "decimal="),
        (POINTS, "1,250;2,500\n", "decimal="),
        (POINTS, '"1,250","2,500"\n', "decimal="),
        (POINTS, "1.250;2,5\n", "decimal="),
        (VOLTS, "u\n900 mV\n", "line 2, u: '900 mV' has another unit.*'12V'"),
        (GREATER, "a,b\n1 kg,2\n", "'1 kg' has another unit"),
        (UNITS, "u,t\nmV,K\n3,7\n", "nor the units of training"),
    ],
)
def test_what_could_be_misread_is_refused(inputs, training, later, message):
    with pytest.raises(InputError, match=message):
        inputs(training, later)


def test_an_option_settles_what_was_refused(inputs):
    assert inputs(COMMAS, "1.250,2.500\n", decimal="point") == [[1.25, 2.5]]
    assert inputs(COMMAS, "1.250;2.500\n", decimal="comma") == [[1250, 2500]]
    assert inputs(COLOURS, "pink,,\n", header=False) == [[0, 0, 2, 6]]
    assert inputs(GREATER, "a,b\n9,1\n".encode("utf-16"), encoding="utf-16") == [[9, 1]]


def test_a_sheets_percentage_is_not_taken_for_a_hundredth_of_it(inputs, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "share", 0.9
    book.active["A2"].number_format = "0%"
    book.save(tmp_path / "new.xlsx")
    with pytest.raises(InputError, match=r"row 2, share: '0\.9' has another unit"):
        inputs(SHARES, tmp_path / "new.xlsx")


def test_empty_cells_below_the_data_are_told(file):
    table = read_for(Encoder.fit(read_table(file(GREATER))), file("a,b\n9,1\n,\n,\n"))
    assert (len(table), table.reading.warnings) == (1, ["skipped 2 rows of empty cells below the data"])


def test_a_dropped_id_and_a_label_are_not_taken_for_each_other(file):
    rows = "".join(f"{100 + n},{a},{b},{int(a > b)}\n" for n, (a, b) in enumerate(PAIRS))
    model = train(file("id,a,b,y\n" + rows), drop="id").model
    for labelled in (False, True):
        with pytest.raises(InputError, match=r"may lack the label, or what training left out \(id\)"):
            model.read(file("9,1,1\n1,9,0\n"), labelled)
    for later in ("9,1\n1,9\n", "7,9,1,1\n8,1,9,0\n", "7,9,2\n8,2,9\n", "a,b,y\n9,1,1\n1,9,0\n"):
        assert model.predict(file(later)).tolist() == [1, 0]


@pytest.mark.parametrize("words", [["true", "false", "unknown"], ["1", "2", "none", "many"]])
def test_rows_of_a_frame_that_look_like_another_kind_keep_their_categories(words):
    frame = pd.DataFrame({"word": words * 5})
    encoder = Encoder.fit(Table.from_arrays(frame))
    whole = encoder.transform(Table.from_arrays(frame))
    assert whole.sum(axis=0).tolist() == [5] * len(words)
    for rows in (frame[:2], frame[:2].map(json.loads)):
        assert np.array_equal(encoder.transform(Table.from_arrays(rows)), whole[:2])
        assert np.array_equal(encoder.transform(read_for(encoder, rows)), whole[:2])


def test_an_unseen_category_brings_a_warning_in_python():
    fitted = HardwarePerceptron().fit(pd.DataFrame({"colour": ["red", "blue"] * 3}), [0, 1] * 3)
    for predict in (fitted.predict, fitted.model_.predict):
        with pytest.warns(UserWarning, match="never saw.*1 cell, in colour"):
            predict(pd.DataFrame({"colour": ["red", "pink"]}))


def test_a_declared_column_is_kept_however_many_levels_it_has():
    frame = pd.DataFrame({"site": pd.Categorical([f"s{n}" for n in range(50)]), "x": [0.5, 1.5] * 25})
    assert HardwarePerceptron().fit(frame, [0, 1] * 25).coef_.shape == (1, 51)


def test_the_options_of_a_file_reach_every_command_that_reads_one(file, tmp_path, capsys):
    path = file("Größe;y\n1,250;klein\n2,500;groß\n".encode("cp1252"))
    options, model = ["--encoding", "cp1252", "--decimal", "comma", "--header"], tmp_path / "out/model.json"
    for command in (
        ["analyze", path],
        ["run", path, "--test", path, "--out", model.parent],
        ["export", model, "--test", path, "--out", tmp_path / "export"],
        ["predict", model, path],
    ):
        assert main(list(map(str, command))) == 2
        assert "--encoding" in capsys.readouterr().err
        assert main([*map(str, command), *options]) == 0
    assert capsys.readouterr().out == "klein\ngroß\n"
    assert Model.load(model).predict(path, encoding="cp1252").tolist() == ["klein", "groß"]
