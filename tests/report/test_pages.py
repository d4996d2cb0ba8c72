import base64
import dataclasses
import io
import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.metrics import confusion_matrix

from hwperceptron import InputError, analyze, train, write_report
from hwperceptron.cli.main import main
from hwperceptron.exploration import explore
from hwperceptron.report import report_html, report_page
from hwperceptron.simulation import Traffic, periodic

HOSTILE = ["$x^", "<script>alert(1)</script>", '"><img src=x>', "{{ 7*7 }} &amp; -->", "nul\0 \x1b[31m"]
TAGS = (
    "html head meta title style body header div p b h1 h2 h3 nav a main strong section figure figcaption "
    "ul li i table tr th td span pre code footer img svg g path rect text"
)


class Read(HTMLParser):
    """A page as a browser would take it, checked to be inert, self-contained and free of NaN."""

    def __init__(self, html):
        super().__init__()
        self.texts = []
        self.feed(html)
        self.text = "\n".join(self.texts)
        assert "url(" not in html and "@import" not in html

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS.split()
        for name, value in attributes:
            assert not name.startswith("on")
            assert name not in ("src", "href") or value.startswith(("data:image/png;", "#"))
            assert name not in ("d", "x", "y", "style") or not re.search("nan|inf", value)

    def handle_data(self, data):
        self.texts.append(data)


def figures(result):
    page = report_page(result)
    Read(page.html())
    return {figure.title: figure for section in page.sections.values() for figure in section}


def cells(figure):
    return {row[0]: [getattr(cell, "text", cell) for cell in row[1:]] for row in figure.body.rows}


def blobs(classes, inputs, rows=200):
    random = np.random.default_rng(0)
    y = np.arange(rows) % classes
    return random.normal(size=(classes, inputs))[y] + random.normal(size=(rows, inputs)), y


def test_the_verdict_comes_first_and_agrees_with_json(tmp_path, capsys):
    assert main(["run", "iris", "--holdout", "0.3", "--epochs", "5", "--json", "--out", str(tmp_path)]) == 0
    said = json.loads(capsys.readouterr().out)
    assert str(tmp_path / "report.html") in said["files"]
    text = Read((tmp_path / "report.html").read_text(encoding="utf-8")).text
    verdict = text[: text.index("Mistakes per epoch")]
    for figure in (f"{said['test_accuracy']:.1%}", f"{said['cycles']:,} cycles", "0 mismatches", "4 x s8/5"):
        assert figure in verdict


def test_tables_agree_with_scikit_learn():
    x, y = blobs(4, 3)
    run = train(x[:150], y[:150], test=(x[150:], y[150:]), epochs=3, input_format="s3/0")
    found, predicted = figures(run), run.model.predict(x[150:])
    shown = [
        [int(n.replace("·", "0")) for n in row]
        for row in cells(found["Confusion matrix, test rows"]).values()
    ]
    assert shown == confusion_matrix(y[150:], predicted).tolist()
    against = cells(found["Fixed point against float"])
    assert against["Fixed point, on the core"][1] == f"{np.mean(predicted == y[150:]):.1%}"
    gap = int(against["Only float is right"][1]) - int(against["Only the core is right"][1])
    assert against["Quantisation loss"][1] == f"{100 * gap / 50:.1f} points"


def test_the_float_curve_is_the_rule_on_unrounded_inputs():
    x, y = blobs(2, 2, 60)
    run = train(x, y, epochs=4, shuffle=False, scale="none", input_format="s3/0")
    v, mistakes = np.zeros(3), [0] * 4
    for epoch in range(4):
        for row, label in zip(np.column_stack([x, np.ones(60)]), y, strict=True):
            if (row @ v >= 0) != label:
                v += row if label else -row
                mistakes[epoch] += 1
    assert run.unquantised_mistakes == mistakes != [epoch.mistakes for epoch in run.history]


@pytest.mark.parametrize("make", [train, analyze])
@pytest.mark.parametrize("classes", [2, 5])
def test_labels_and_column_names_stay_text(make, classes):
    x, y = blobs(classes, 2, 40)
    result = make(pd.DataFrame(x, columns=HOSTILE[1:3]), np.array(HOSTILE, object)[y])
    html = report_html(result, command="</code><script>")
    text = Read(html).text
    assert all(word in text for word in [*HOSTILE[: min(4, max(3, classes))], "</code><script>"])
    assert "\0" not in html and "\x1b" not in html


def test_latency_without_traffic_is_what_a_metered_run_measures():
    options = {"data": "iris", "epochs": 1}
    measured = train(**options, traffic=Traffic()).stream.statistics
    shown = cells(figures(train(**options))["Throughput"])
    assert shown["Cycles of latency in an idle core"][0] == str(
        measured.latency.summary()["min"] + 1
    )  # both ends
    assert shown["Cycles"][0] == f"{measured.cycles:,}"


def test_drops_and_saturations_are_warned_of():
    run = train("iris", epochs=2, weight_format="s7/5", traffic=Traffic(periodic(2), fifo=2, drop=True))
    warnings = " ".join(report_page(run).warnings)
    assert f"dropped {run.stream.statistics.dropped} " in warnings
    assert f"{run.stream.saturations} saturations" in warnings
    assert "FIFO occupancy" in figures(run)


def test_784_inputs_are_drawn_as_the_image_that_they_are():
    w = np.zeros((28, 28))
    w[3, 20], w[25, 1] = 1, -1
    run = train(np.eye(784)[[3 * 28 + 20, 25 * 28 + 1]], [1, 0], weights=w.ravel(), epochs=0, lanes=1)
    ((_, picture),) = figures(run)["Weights as pictures"].body.panels
    pixels = np.asarray(
        Image.open(io.BytesIO(base64.b64decode(picture.uri.partition(",")[2]))).convert("RGB")
    )
    assert np.array_equal((pixels != 255).any(axis=2), w != 0)
    assert pixels[3, 20].argmax() == 2 and pixels[25, 1].argmax() == 0  # blue, and orange


def events():
    random = np.random.default_rng(0)
    columns = random.integers(1_000_003, size=3000 * 8)
    x = sparse.csr_array((np.ones(len(columns)), columns, np.arange(3001) * 8), (3000, 1_000_003))
    return train(x, np.arange(3000) % 2, epochs=1, scale="none")


def banked():
    x, y = blobs(2, 2)
    return train(np.column_stack([x, np.minimum(np.arange(200) % 5, 2)]), y, bank=3, epochs=2)


KINDS = {
    "one input": (lambda: train("not"), "Weight space"),
    "a cone": (lambda: train("and"), "The feasible cone"),
    "no cone": (lambda: train("xor", epochs=2000), "Weight space"),
    "no epochs": (lambda: train("and", epochs=0), "Throughput"),
    "resumed": (lambda: train("xor", resume=train("xor", epochs=3).model, epochs=2), "Mistakes per epoch"),
    "constant rows": (lambda: train(np.ones((6, 3)), [0, 1] * 3, epochs=2), "Input space"),
    "frozen": (lambda: train("iris", epochs=2, frozen=True, weight_format="s4/0"), "Throughput"),
    "many rows": (lambda: train(*blobs(10, 2, 50_000), epochs=1), "Input space: all units"),
    "many classes": (
        lambda: train(*blobs(40, 3), epochs=1),
        "The 10 classes with the lowest recall, training rows",
    ),
    "events": (events, "Input space"),
    "banks": (banked, "Kept weights in bank 2, the busiest of 3"),
    "hidden": (lambda: train("xor", hidden=4), "The last layer's inputs"),
    "madaline": (lambda: train("xor", hidden=3, hidden_rule="madaline"), "Input space: the hidden units"),
    "truth table": (lambda: analyze("xor"), "The truth table as inequalities"),
    "wide analysis": (lambda: analyze(*blobs(3, 25, 30)), "Weights as pictures: the planes of widest margin"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_job_gets_a_small_page(kind):
    make, title = KINDS[kind]
    html = report_html(make())
    assert title in Read(html).texts
    assert len(html) < 200_000


def test_a_search_labels_estimates_and_says_when_nothing_fits(tmp_path):
    assert main(["explore", "and", "--jobs", "1", "--out", str(tmp_path)]) == 0
    text = Read((tmp_path / "exploration.html").read_text(encoding="utf-8")).text
    found = explore("and", jobs=1, out=tmp_path)
    core = found.recommended
    assert f"≈{core.luts} LUTs" in text
    assert "the smallest core with about the best accuracy" in text
    assert f'weight_format = "{core.spec.weight_format}"' in text

    real = dataclasses.replace(core, synthesized=True, luts=1234)
    page = report_page(dataclasses.replace(found, recommended=real, finalists=[real], source=HOSTILE[2]))
    assert {"1,234 LUTs", HOSTILE[2]} <= set(Read(page.html()).texts)
    assert (
        "no core meets the needs; try"
        in Read(report_html(explore("and", jobs=1, out=tmp_path, max_luts=0))).text
    )


@pytest.mark.parametrize(
    ("command", "name"), [("run", "report"), ("analyze", "analysis"), ("explore", "exploration")]
)
def test_a_foreign_page_is_refused_before_any_work(command, name, tmp_path):
    (page := tmp_path / f"{name}.html").write_text("mine")
    assert main([command, "and", "--out", str(tmp_path)]) == 2
    assert list(tmp_path.iterdir()) == [page] and page.read_text() == "mine"


def test_python_writes_to_a_folder_or_a_file_and_the_same_each_time(tmp_path):
    first = write_report(train("and"), tmp_path)
    assert first == tmp_path / "report.html"
    assert write_report(train("and"), tmp_path / "b.html").read_bytes() == first.read_bytes()
    assert write_report(analyze("and"), tmp_path) == tmp_path / "analysis.html"
    with pytest.raises(InputError, match="a Model has no report"):
        write_report(train("and").model, tmp_path)


def test_a_run_without_out_loads_nothing_for_reports():
    code = "import sys; from hwperceptron.cli.main import main; main(['run', 'and']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "hwperceptron.training" in loaded.split()
    assert not {"hwperceptron.report", "jinja2", "PIL"} & set(loaded.split())


def test_the_page_of_a_frozen_network_speaks_of_no_learning_in_its_core():
    page = report_page(train("xor", hidden=8, frozen=True))
    assert page.tiles[-1].detail.endswith("frozen")
    assert [figure.title for figure in page.sections["Timing"]] == ["Throughput"]
    assert "update" not in page.sections["Timing"][0].caption


@pytest.mark.parametrize(("options", "drawn"), [({}, True), ({"memory": 16}, False)])
def test_the_legend_names_earlier_lines_only_if_some_can_be_seen(options, drawn):
    """Behind a gate, one pass leaves only the first weights, which are zero, and the last."""
    html = report_html(train("breast_cancer", online=True, **options))
    assert (
        ("<title>after " in html) == ("during learning, early" in html) == ("Earlier lines" in html) == drawn
    )
