"""The formal proofs, mutation testing and the campaign, run as a user runs them."""

import dataclasses
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from evidence import ports
from evidence.equivalence import equivalence
from evidence.mutants import KINDS, SELECT, STUCK, Mutant, draw_mutants, mutate
from evidence.prover import Proof

from hwperceptron.design import Design
from hwperceptron.spec import REFERENCE_CORES
from hwperceptron.verification.harness import Subject
from hwperceptron.verification.suite import design_scenarios

ROOT = Path(__file__).parents[2]
PROVE = runpy.run_path(str(ROOT / "rtl" / "formal" / "prove.py"))
GATE = REFERENCE_CORES["gate"]


def script(*words):
    done = subprocess.run([sys.executable, *words, "--jobs", "1"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", PROVE["CLAIMS"])
def test_a_property_is_proved_and_is_not_vacuous(name, need):
    need("yosys", "yosys-abc")
    assert PROVE["check"](PROVE["CLAIMS"][name]) == {
        "holds": True,
        "cover reached": True,
        "planted fault found": True,
    }


@pytest.mark.parametrize(("banks", "harmful"), [(1, Proof.FAILS), (2, Proof.UNDECIDED)])
def test_only_a_harmless_mutant_is_proved_harmless(banks, harmful, need, monkeypatch):
    """A large memory is cut out, and a difference may then be a false alarm."""
    need("yosys", "yosys-abc")
    monkeypatch.setattr("evidence.equivalence._LARGE_MEMORY", 8 if banks > 1 else 2048)
    padding = [Mutant(STUCK, "m_axis_tdata", bit=5, value=value) for value in (0, 1)]
    assert list(equivalence(Design.of(GATE.replace(banks=banks)), padding, 60)) == [Proof.HOLDS, harmful]


def test_a_fault_that_only_an_inner_wire_shows_is_not_caught():
    simulate, design = runpy.run_path(str(ROOT / "sim" / "mutation.py"))["simulate"], Design.of(GATE)
    faults = [Mutant(STUCK, "trace_busy"), Mutant(STUCK, "m_axis_tdata", bit=5, value=1)]
    mutated = Subject.of(design, "jit", mutate(design.netlist(), faults))
    sound, inner, outer = (dataclasses.replace(mutated, straps={SELECT: number}) for number in range(3))
    scenarios = [each for each in design_scenarios(design, 0, 0) if each.name == "back pressure"]
    expected = [ports.play(sound, scenarios[0])[1]]
    assert ports.play(inner, scenarios[0])[0]
    assert [simulate(each, scenarios, expected) for each in (inner, outer)] == ["undecided", "caught"]


def test_mutants_are_seeded_different_and_of_every_kind():
    mutants = draw_mutants(Design.of(GATE).netlist(), 100, 3)
    assert mutants == draw_mutants(Design.of(GATE).netlist(), 100, 3)
    assert len(set(mutants)) == 100 and {mutant.kind for mutant in mutants} == set(KINDS)


def test_most_mutants_are_caught(need):
    need("yosys", "yosys-abc")
    said = script("sim/mutation.py", "--mutants", "16", "--designs", "gate", "--seconds", "1")
    assert int(re.search(r"all +(\d+)", said)[1]) >= 10


def test_a_campaign_adds_up(tmp_path):
    said = script("sim/campaign.py", "--specs", "2", "--exemplars", "20000", "--out", tmp_path)
    totals = {name: int(count.replace(",", "")) for count, name in re.findall(r"([\d,]+)  (.*)", said)}
    assert totals["cores"] == 2 and totals["exemplars"] >= 20000 and totals["mismatches"] == 0
