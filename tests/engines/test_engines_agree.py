"""Every engine against a bare `pyrtl.Simulation`, on every register and memory word after every burst."""

import itertools
import operator
import random

import pyrtl
import pytest
from lockstep import check_against_pyrtl, named
from random_netlists import arbitrary, fit, laned, observe

from hwperceptron.engines.base import Forecast
from hwperceptron.engines.jit import executable, schedule


@pytest.mark.parametrize("seed", range(40))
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


@pytest.mark.parametrize("seed", range(300, 320))
@pytest.mark.parametrize("build", [arbitrary, laned])
def test_jit_agrees_whatever_it_was_forecast(build, seed):
    block, rng = build(seed), random.Random(seed)
    names = [wire.name for wire in named(block.wirevector_subset((pyrtl.Input, pyrtl.Register)))]
    steady = [name for name in names if rng.random() < seed % 4 / 6]
    usual, constant = (
        {name: rng.choice([0, 0, 1, -1]) for name in rng.sample(names, n)} for n in (2, seed % 3)
    )
    forecast = Forecast(executable.SHORT_JOB, (*steady, "no such name"), usual, constant)
    check_against_pyrtl("jit", block, seed, bursts=40, activity=0.3, forecast=forecast)
    assert executable.executable((block,)).variants == 1


@pytest.mark.parametrize("seed", range(200, 215))
@pytest.mark.parametrize("build", [arbitrary, laned])
def test_jit_agrees_when_it_treats_every_scope_as_a_long_one(build, seed, monkeypatch):
    monkeypatch.setattr(schedule, "MAX_SORTED", 0)
    monkeypatch.setattr(schedule, "BLOCK_LINES", 5)
    check_against_pyrtl("jit", build(seed), seed)


@pytest.mark.parametrize("lanes", [130, 300])
def test_jit_agrees_on_long_vectors_that_are_mostly_padding(lanes):
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        step, row = pyrtl.Input(9, "step"), [pyrtl.Register(9, f"r_{k}", k) for k in range(lanes)]
        for lane, register in enumerate(row):
            register.next <<= register + (row[lane - 1] ^ step)
        observe(pyrtl.rtl_any(*[register == step for register in row]), "found")
    check_against_pyrtl("jit", block, 0, bursts=9, forecast=Forecast(executable.SHORT_JOB))


def test_jit_agrees_on_adders_that_low_bits_go_round():
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        a, b = pyrtl.Input(6, "a"), pyrtl.Input(5, "b")
        cases = itertools.product((operator.add, operator.sub), (True, False), (5, 9, 40), (1, 4), (0, 1))
        for number, (op, signed, bits, shift, skipped) in enumerate(cases):
            for place in (shift, bits - 2):
                whole = fit(a, bits + skipped, signed)
                upper = op(whole[place + skipped :], fit(b, bits - place, signed))[: bits - place]
                observe(pyrtl.concat(upper, whole[:place]), f"{number}at{place}")
    check_against_pyrtl("jit", block, 0, bursts=60)


@pytest.mark.parametrize("optimised", [False, True])
def test_jit_agrees_on_carries_in_and_on_flags_that_are_joined_chosen_and_split(optimised):
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        a, b, c = pyrtl.Input(6, "a"), pyrtl.Input(5, "b"), pyrtl.Input(1, "c")
        carries = itertools.product((c, ~c, pyrtl.Const(0), pyrtl.Const(1)), repeat=2)
        for number, ((left, right), signed) in enumerate(itertools.product(carries, (True, False))):
            total = fit(pyrtl.concat(a, left), 8, signed) + fit(pyrtl.concat(b, right), 8, signed)
            observe(total[1 : 5 + number % 5], f"sum{number}")
        observe(a[0] & a[1] & ~a[0] | a[2] & a[3] & ~a[4], "never")
        flags = [pyrtl.Register(1, f"flag_{lane}") for lane in range(11)]
        chosen = pyrtl.select(c, pyrtl.concat(*flags[:5]), pyrtl.concat(*flags[6:10]))
        for lane, flag in enumerate(flags):
            flag.next <<= chosen[lane % 5] ^ a[lane % 6]
        observe(pyrtl.concat_list(flags[2:7]), "word")
    forecast = Forecast(executable.SHORT_JOB) if optimised else None
    check_against_pyrtl("jit", block, 0, bursts=80, forecast=forecast)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["pyrtl", "icarus", "ghdl"])
def test_slow_engines_agree_on_random_netlists(name, seed, need):
    need(*{"icarus": ["iverilog", "vvp"], "ghdl": ["ghdl"]}.get(name, []))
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


@pytest.mark.parametrize("bits", [8, 20_000])
def test_the_pyrtl_engine_takes_any_names_and_widths(bits):
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        value = pyrtl.Input(bits, "a")
        for name in ("d", "regs", "outs", "int"):
            named = pyrtl.WireVector(bits, name)
            named <<= ~value
            value = named
        last = pyrtl.Register(bits, "last")
        last.next <<= value[::-1]
    check_against_pyrtl("pyrtl", block, 0, bursts=3)
