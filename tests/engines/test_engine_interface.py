"""The promises of `engines.base`, the cache, and the errors."""

import contextlib
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyrtl
import pytest
from lockstep import check_against_pyrtl, rows
from random_netlists import arbitrary

from hwperceptron._support import cache, tools
from hwperceptron._support.collector import uncollected
from hwperceptron.engines import link, start
from hwperceptron.engines.base import Forecast
from hwperceptron.engines.jit import executable, native
from hwperceptron.errors import InputError


def counter_and_logger():
    """Two blocks that feed each other, through an output, a register and an inner wire."""
    counter, logger = pyrtl.Block(), pyrtl.Block()
    pyrtl.wire._reset_wire_indexers()
    with pyrtl.set_working_block(counter):
        count = pyrtl.Register(16, "count", reset_value=3)
        count.next <<= count + pyrtl.Input(8, "step") + pyrtl.Input(1, "extra")
        square, at_limit = pyrtl.WireVector(32, "square"), pyrtl.Output(1, "at_limit")
        square <<= count * count
        at_limit <<= count == pyrtl.Input(16, "limit")
    pyrtl.wire._reset_wire_indexers()
    with pyrtl.set_working_block(logger):
        slot = pyrtl.Register(4, "slot")
        slot.next <<= slot + 1
        pyrtl.MemBlock(40, 4, "log")[slot] <<= pyrtl.concat(pyrtl.Input(8, "step"), pyrtl.Input(32, "square"))
        pyrtl.MemBlock(70, 2, "unused")
        extra, halt = pyrtl.Output(1, "extra"), pyrtl.Output(1, "halt")
        extra <<= pyrtl.Input(16, "count") == 7
        halt <<= pyrtl.Input(1, "at_limit")
    return [counter, logger]


def contents(block):
    return sorted(map(str, block.logic)), sorted(wire.name for wire in block.wirevector_set)


def test_linked_blocks_run_halt_and_resume(engine_name):
    blocks = counter_and_logger()
    before = [contents(block) for block in blocks]
    with contextlib.closing(start(engine_name, blocks)) as engine:
        assert (engine.get("count"), engine.run(0), engine.run(1), engine.get("count")) == (3, 0, 1, 3)
        engine.set("step", 2)
        engine.set("limit", 12)
        assert (engine.run(10**30), engine.get("count")) == (5, 14)
        expected = [9, *(2 << 32 | count**2 for count in (3, 5, 7, 10, 12)), 0]
        assert np.array_equal(engine.read("log", 0, 7), rows(expected, 40))
        assert (engine.run(100), engine.get("count")) == (100, 214)

        words = rows([1 << 69, 5], 70)
        engine.write("unused", 2, words)
        engine.read("unused", 0, 4)[:] = 255
        assert np.array_equal(engine.read("unused", 1, 3), rows([0, 1 << 69, 5], 70))
        assert engine.read("log", 16, 0).shape == (0, 8)

        for value in (256, -1):
            with pytest.raises(ValueError, match="8 unsigned bits of step"):
                engine.set("step", value)
        with pytest.raises(KeyError):
            engine.set("extra", 1)
        with pytest.raises(IndexError, match="do not fit"):
            engine.write("unused", 3, words)
        with pytest.raises(IndexError, match="do not fit"):
            engine.read("log", -1, 2)
        with pytest.raises(ValueError, match="rows of 8 bytes"):
            engine.write("log", 0, words)
    assert [contents(block) for block in blocks] == before


def test_a_view_is_the_memory_itself():
    engine = start("jit", counter_and_logger())
    engine.set("step", 5)
    view = engine.view("log")
    view[9, 0] = 77
    engine.run(2)
    assert view.view("<u8")[[0, 1, 9], 0].tolist() == [5 << 32 | 9, 5 << 32 | 64, 77]
    assert engine.read("log", 9, 1)[0, 0] == 77


def test_link_gives_a_block_for_pyrtls_other_simulators():
    simulation = pyrtl.FastSimulation(tracer=None, block=link(counter_and_logger()))
    halts = []
    for _ in range(6):
        simulation.step({"step": 2, "limit": 12})
        halts.append(simulation.inspect("halt"))
    assert halts == [0, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("name", ["jit", "pyrtl", "icarus"])
def test_a_linked_block_can_be_linked_again(name, need):
    need(*(["iverilog", "vvp"] if name == "icarus" else []))
    once = link([arbitrary(3)])
    assert any(memory.writeport_nets for memory in once.memblock_by_name.values())
    check_against_pyrtl(name, link([link([once])]), 3, bursts=10)
    link([link(counter_and_logger()), counter_and_logger()[0]]).sanity_check()


@pytest.mark.parametrize("enabled", [True, False])
def test_the_cycle_collector_is_left_as_it_was(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        start("jit", counter_and_logger())
        with pytest.raises(ZeroDivisionError), uncollected():
            assert not gc.isenabled()
            raise ZeroDivisionError
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_blocks_that_disagree_on_a_width_are_refused():
    other = pyrtl.Block()
    pyrtl.Input(15, "count", block=other)
    with pytest.raises(ValueError, match="count has 16 bits in one block and 15"):
        start("jit", [*counter_and_logger(), other])


@pytest.mark.parametrize("urgent", [False, True])
def test_an_urgent_run_never_stops_to_compile(urgent, monkeypatch):
    monkeypatch.setattr(executable, "WARM_UP", 1000)
    monkeypatch.setattr(executable, "SNAPSHOTS", 50)
    blocks = counter_and_logger()
    engine = start("jit", blocks)
    engine.expect(Forecast(0, urgent=urgent))
    engine.set("step", 8)
    assert engine.run(30_000) == 30_000
    assert bool(executable.executable(tuple(blocks)).variants) != urgent


def test_jit_engines_share_code_but_not_state_across_threads_and_variants(monkeypatch):
    monkeypatch.setattr(executable, "WARM_UP", 1000)
    monkeypatch.setattr(executable, "SNAPSHOTS", 50)
    blocks = counter_and_logger()

    def count_after(step):
        engine = start("jit", blocks)
        engine.set("step", step)
        assert engine.run(300_001) == 300_001
        return engine.get("count")

    steps = [0, 8, 16, 24]  # These never reach 7 or the limit, 0.
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_after, steps)) == [(3 + 300_001 * step) % 65536 for step in steps]
    assert executable.executable(tuple(blocks)).variants


def memory_of(address_bits):
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        address = pyrtl.Input(address_bits, "address")
        memory = pyrtl.MemBlock(16, address_bits, "big")
        memory[address] <<= (memory[address] + 1)[:16]
    return block


def test_jit_reaches_the_end_of_a_large_memory_and_refuses_a_vast_one():
    engine = start("jit", [memory_of(26)])
    engine.set("address", (1 << 26) - 1)
    engine.run(300)
    assert np.array_equal(engine.read("big", (1 << 26) - 2, 2), rows([0, 300], 16))
    with pytest.raises(InputError, match="at most 16 GiB"):
        start("jit", [memory_of(40)])


def test_jit_reuses_the_disk_cache_and_replaces_a_damaged_entry(cache_folder, monkeypatch):
    compiled, object_code = [], native.object_code
    monkeypatch.setattr(
        native, "object_code", lambda text, **how: compiled.append(text) or object_code(text, **how)
    )

    def compilations():
        engine = start("jit", counter_and_logger())
        engine.set("step", 1)
        assert (engine.run(2), engine.get("count")) == (2, 5)
        return len(compiled)

    assert (compilations(), compilations()) == (1, 1)
    (entry,) = (cache_folder / "jit").iterdir()
    entry.write_bytes(entry.read_bytes()[:-40] + bytes(range(40)))
    assert (compilations(), compilations()) == (2, 2)
    assert compiled[0] == compiled[1]


def test_a_cache_that_cannot_be_written_is_harmless(cache_folder):
    cache_folder.write_text("a file where the folder should be")
    assert cache.cached("kind", ["key"], lambda: b"built") == b"built"


def test_the_cache_stays_within_its_size_and_leaves_other_files(cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 3500)
    (cache_folder / "kind").mkdir(parents=True)
    (cache_folder / "kind" / "notes.txt").write_bytes(bytes(9000))
    for key in "abcdef":
        cache.cached("kind", [key], lambda: bytes(1000))
    assert sorted(path.stat().st_size > 2000 for path in (cache_folder / "kind").iterdir()) == [0, 0, 0, 1]


@pytest.mark.parametrize(("name", "package"), [("icarus", "iverilog"), ("verilator", "verilator")])
def test_a_missing_simulator_gives_its_install_command(name, package, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=f"apt install {package}"):
        start(name, counter_and_logger())


def test_a_failing_program_shows_its_last_lines():
    command = [sys.executable, "-c", "print('the cause'); raise SystemExit(3)"]
    assert tools.run(command, check=False).returncode == 3
    with pytest.raises(InputError, match=r"(?s)status 3.*the cause"):
        tools.run(command)


def test_an_unknown_engine_lists_the_real_ones():
    with pytest.raises(InputError, match="jit, pyrtl, icarus, verilator"):
        start("vcs", [])


def test_importing_the_package_loads_no_engine():
    code = "import sys, hwperceptron.engines; print(*{'llvmlite', 'pyrtl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
