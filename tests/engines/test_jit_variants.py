"""Variants of a real core, which has the idle buses and rare events that they are made for."""

import random

import pyrtl
import pytest

from hwperceptron.design import Design
from hwperceptron.engines import start
from hwperceptron.engines.jit import executable
from hwperceptron.spec import REFERENCE_CORES


@pytest.mark.parametrize("name", ["gate", "small30", "digits"])
def test_variants_keep_the_state_of_the_general_code(name, monkeypatch):
    spec = REFERENCE_CORES[name]
    blocks = [Design.of(spec).elaborate(), Design.of(spec).elaborate()]
    monkeypatch.setattr(executable, "SNAPSHOTS", 200)
    monkeypatch.setattr(executable, "MAX_GAP", 3)
    general = start("jit", blocks[:1])
    monkeypatch.setattr(executable, "WARM_UP", 500)
    varied = start("jit", blocks[1:])
    registers = sorted(wire.name for wire in blocks[0].wirevector_subset(pyrtl.Register))
    inputs = sorted(blocks[0].wirevector_subset(pyrtl.Input), key=lambda wire: wire.name)
    frames, rng, sent = 1 + spec.rows if spec.folded else 1, random.Random(0), 0
    for cycle in range(8000):
        unrest = 0.0 if cycle < 2000 else 0.02
        values = {wire.name: rng.getrandbits(len(wire)) * (rng.random() < unrest) for wire in inputs}
        values |= {
            "aresetn": int(cycle % 3500 > 0),
            "s_axis_tdata": rng.getrandbits(len(blocks[0].wirevector_by_name["s_axis_tdata"])) & ~0x7E,
            "s_axis_tvalid": int(rng.random() >= unrest),
            "s_axis_tlast": int(sent % frames == frames - 1),
            "m_axis_tready": int(rng.random() >= 10 * unrest),
        }
        sent = (sent + (values["s_axis_tvalid"] & general.get("in_ready"))) * values["aresetn"]
        for engine in (general, varied):
            for port, value in values.items():
                engine.set(port, value)
            engine.run(1)
        if cycle % 10 == 0:
            assert {r: varied.get(r) for r in registers} == {r: general.get(r) for r in registers}, cycle
    assert general.get("updates")
    assert executable.executable((blocks[1],)).variants
    assert not executable.executable((blocks[0],)).variants


def test_a_variant_outlasts_the_growth_of_a_count(monkeypatch):
    for name, value in {"WARM_UP": 1000, "SNAPSHOTS": 200, "MAX_GAP": 3}.items():
        monkeypatch.setattr(executable, name, value)
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        count, total = pyrtl.Register(32, "count"), pyrtl.Register(32, "total")
        count.next <<= count + 1
        total.next <<= pyrtl.select(count[12:] == 0, total + 1, total + 3)
    engine = start("jit", [block])
    engine.run(50_000)
    assert engine.get("total") == 4096 + 3 * (50_000 - 4096)
    assert executable.executable((block,)).variants == 1
