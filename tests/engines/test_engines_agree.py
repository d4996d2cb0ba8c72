"""Every engine against a bare `pyrtl.Simulation`, on every register and memory word after every burst."""

import pyrtl
import pytest
from lockstep import check_against_pyrtl
from random_netlists import arbitrary, laned, observe

from hwperceptron.engines.jit import executable


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("build", [arbitrary, laned])
def test_jit_agrees_on_random_netlists(build, seed):
    check_against_pyrtl("jit", build(seed), seed)


@pytest.mark.parametrize("seed", range(100, 125))
@pytest.mark.parametrize("build", [arbitrary, laned])
def test_jit_variants_agree_although_their_guesses_keep_failing(build, seed, monkeypatch):
    for name, value in {"WARM_UP": 2, "SNAPSHOTS": 4, "MAX_GAP": 2}.items():
        monkeypatch.setattr(executable, name, value)
    block = build(seed)
    check_against_pyrtl("jit", block, seed, bursts=50, activity=0.2)
    assert executable.executable((block,)).variants


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["pyrtl", "icarus"])
def test_slow_engines_agree_on_random_netlists(name, seed, need):
    need(*(["iverilog", "vvp"] if name == "icarus" else []))
    check_against_pyrtl(name, arbitrary(seed), seed)
    check_against_pyrtl(name, laned(seed), seed)


def test_verilator_agrees_on_a_random_netlist(need):
    need("verilator", "make")
    check_against_pyrtl("verilator", arbitrary(7, size=150), 7)


def test_the_random_netlists_use_every_operation():
    assert {net.op for seed in range(5) for net in arbitrary(seed).logic} == pyrtl.Block().legal_ops


def test_jit_compiles_a_path_longer_than_pythons_recursion_limit():
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        step = value = pyrtl.Input(16, "step")
        for index in range(1200):
            value = pyrtl.select(value[index % 16], (value + step)[:16], ~value)
        observe(value, "end")
    check_against_pyrtl("jit", block, 0, bursts=3)
