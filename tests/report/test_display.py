"""How results and errors read in Python and in a notebook."""

import base64
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from hwperceptron import CoreSpec, InputError, analyze, explore, show, store, train, verify
from hwperceptron.cli.main import main
from hwperceptron.errors import ToolError, for_caller

RESULTS = {
    "run": lambda: train("breast_cancer", epochs=2),
    "model": lambda: train("digits", epochs=1, details=False).model,
    "network": lambda: train("xor", hidden=3, hidden_rule="madaline", epochs=2).model,
    "storing": lambda: store([[1, -1, 1, -1]]),
    "analysis": lambda: analyze("xor"),
    "exploration": lambda: explore("and", jobs=1, epochs=6, input_format="u1/0", lanes=2),
    "verification": lambda: verify(CoreSpec(2, frozen=True), exemplars=20),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_is_a_line_a_summary_and_a_few_pictures(kind):
    result = RESULTS[kind]()
    line, summary, html = repr(result), str(result), result._repr_html_()
    assert line.startswith(f"<{type(result).__name__}: ") and len(line) < 160 and "\n" not in line
    assert 3 <= len(summary.splitlines()) < 40 and len(html) < 40_000
    assert not re.search(r" --[a-z]", summary + html)
    assert line.partition(": ")[2][:-1] in html and not re.search("<style|<script", html)
    for picture in re.findall(r"svg\+xml;base64,([^\"]*)", html):
        assert ElementTree.fromstring(base64.b64decode(picture)).tag == "{http://www.w3.org/2000/svg}svg"
    assert ("<img" in html) == (kind not in ("network", "verification"))


def test_a_run_prints_what_the_command_prints(capsys):
    assert main(["run", "and"]) == 0
    printed, ours = (
        re.sub(r"in \S+ s by", "", text) for text in (capsys.readouterr().out, f"{train('and')}\n")
    )
    assert ours == printed


def test_show_picks_figures_and_lists_them_if_asked_for_another():
    run = train("and")
    assert [each.title for each in show(run, "The feasible", "Trace").figures] == [
        "The feasible cone",
        "Exemplar by exemplar",
    ]
    with pytest.raises(InputError, match=r"no figure or section 'Pie'.*'Weight space'"):
        show(run, "Pie")


def test_labels_stay_text_in_a_notebook():
    run = train(np.eye(2), ["<script>", "\x1b[2J"])
    for result in (run, run.model):
        assert "<script>" not in result._repr_html_() and "\x1b" not in f"{result}{result._repr_html_()}"


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("use --max-events 71.", "use max_events=71."),
        ("add --hidden H, or --weight-format s16/5", 'add hidden=H, or weight_format="s16/5"'),
        ("Use --rule winner --margin auto for it", 'Use rule="winner", margin="auto" for it'),
        ("give --header or --no-header", "give header=True or header=False"),
        ("--test and --holdout both choose", "test= and holdout= both choose"),
        (
            "such as --encoding utf-16-le; (--drop 'a --b')",
            """such as encoding="utf-16-le"; (drop='a --b')""",
        ),
        ("the model's '--x' isn't --part ecp5-85f", """the model's '--x' isn't part="ecp5-85f\""""),
        ("cannot read --odd.csv, a--b or -- 5", "cannot read --odd.csv, a--b or -- 5"),
    ],
)
def test_flags_become_keywords_but_the_users_text_stays(flags, keywords):
    assert for_caller(flags) == for_caller(keywords) == keywords
    assert str(pickle.loads(pickle.dumps(InputError(flags)))) == keywords and str(ToolError(flags)) == flags


def test_one_message_names_flags_on_the_command_line_and_keywords_in_python(capsys):
    assert main(["run", "and", "--online", "--balance"]) == 2
    assert "add --memory 1024" in capsys.readouterr().err
    with pytest.raises(InputError, match="add memory=1024"):
        train("and", online=True, balance=True)
    assert (
        "use another input_format= or scale="
        in train("wine", scale="none", input_format="s4/0", epochs=1).warnings[0]
    )
