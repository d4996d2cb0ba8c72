"""The HDL writers rewrite logic to be readable, so each rewriting is run beside PyRTL's simulator."""

import re
from typing import NamedTuple

import pyrtl
import pytest
from lockstep import check_against_pyrtl
from random_netlists import arbitrary, laned, observe

from hwperceptron.export import block_verilog
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.marks import component, heading, label, label_row, part
from hwperceptron.hardware.lib.wires import add, const, join, new_block


@pytest.fixture(params=["icarus", "ghdl"])
def simulator(request, need):
    need(*(["iverilog", "vvp"] if request.param == "icarus" else ["ghdl"]))
    return request.param


@pytest.mark.parametrize("seed", range(100, 116))
def test_random_netlists_keep_their_values(seed, simulator):
    check_against_pyrtl(simulator, arbitrary(seed), seed, bursts=12)


def test_rewritings_keep_their_values(simulator):
    with new_block() as block:
        a, b, c = pyrtl.Input(4, "a"), pyrtl.Input(3, "logic"), pyrtl.Input(1, "c [0]")
        table = pyrtl.MemBlock(7, 7, "table", asynchronous=True, max_read_ports=None)
        table[pyrtl.signed_mult(a, b)] <<= pyrtl.signed_mult(b, a)
        deep = a
        for _ in range(400):
            deep = pyrtl.select(c, ~deep, deep ^ a)
        total = a + b
        values = [
            pyrtl.signed_mult(a, b),
            pyrtl.signed_mult(a, b.zero_extended(4)) + 1,
            a.sign_extended(6) * b.sign_extended(6),  # the upper half is that of an unsigned product
            pyrtl.signed_mult(a, pyrtl.Const(-3, 3, signed=True)),
            ~a + ~b,
            pyrtl.concat(total[4], total[:4], (a - b)[1:3], a[::-1], a[2:], a[:2]),
            pyrtl.concat(a, b.sign_extended(9), pyrtl.Const(5, 3))[2:14],
            pyrtl.concat(~(a < b), ~(a > b), ~(a == b), ~~c, c == 0, c & 1, c | 1, a & 0),
            table[(a.zero_extended(7) + 125)[:7]],
            deep,
        ]
        for number, value in enumerate(values):
            observe(value, f"seen{number}")
    check_against_pyrtl(simulator, block, 0, bursts=60)


@pytest.mark.parametrize(
    ("drivers", "complaint"), [("", "never driven"), ("aa", "multiple drivers"), ("w", "combinational loop")]
)
def test_a_wire_needs_one_driver_that_is_not_itself(drivers, complaint):
    with new_block() as block:
        wires = {"a": pyrtl.Input(1, "a"), "w": pyrtl.WireVector(1, "w")}
        observe(wires["w"], "w")
        for name in drivers:
            wires["w"] <<= ~wires[name]
    with pytest.raises(pyrtl.PyrtlError, match=complaint):
        block_verilog(block, "dut")


def test_resets_and_enables_read_as_a_person_would_write_them():
    with new_block() as block:
        clock, go = Clock(pyrtl.Input(1, "aresetn")), pyrtl.Input(1, "go")
        heading("Counting")
        clock.when(go).counter("count", 4)
    wanted = """
    // Counting
    reg [3:0] count;
    always @(posedge aclk) begin
        if (go) count <= count + 4'd1;
        if (!aresetn) count <= 0;
    end
"""
    assert wanted in block_verilog(block, "dut")


def test_only_the_bits_that_are_dropped_are_kept_from_lint():
    with new_block() as block:
        a, b = pyrtl.Input(8, "a"), pyrtl.Input(8, "b")
        pyrtl.Input(1, "idle")
        observe(join([a[2:6] == 15, (a[2:6] + b[:4])[1:4], b[4:] != 0]), "seen")
    text = block_verilog(block, "dut")
    sink = re.search(r"wire unused = &\{(.*)\};", text)[1].split(", ")
    assert sink[:3] == ["a[7:6]", "a[1:0]", "idle"] and sum("_wide[0]" in each for each in sink) == 1
    assert not any(each.startswith("b") for each in sink)
    assert "|b[7:4]" in text and "&a[5:2]" in text
    assert (
        text.index("`default_nettype none") < text.index("module dut") < text.index("`default_nettype wire")
    )


@pytest.mark.parametrize("seed", range(100, 106))
def test_lanes_that_are_nearly_alike_keep_their_values(seed, simulator):
    check_against_pyrtl(simulator, laned(seed), seed, bursts=8)


class Pair(NamedTuple):
    total: pyrtl.WireVector
    same: pyrtl.WireVector


def test_marks_change_no_value(simulator):
    """Calls of a part differ, one reaches outside it, and components read each other's unnamed logic."""
    with new_block() as block:
        clock, a = Clock(pyrtl.Input(1, "aresetn")), pyrtl.Input(12, "a")

        @part("Adds.")
        def adder(left, right, extra=0):
            more = outside if extra < 0 else const(extra, 4)
            return Pair(add(label("inner", add(left, right, 4)), more, 4), left == right)

        with component("first", "Lanes."):
            outside = clock.register("outside", a[8:], reset=9)
            pairs = [adder(a[n : n + 4], a[8:], extra=[0, 0, 0, 0, 1, -1][n]) for n in range(6)]
            totals = label_row("total", [pair.total for pair in pairs])
            held = [clock.when(a[n]).register(f"held_{n}", totals[n], reset=3 * n) for n in range(6)]
            unnamed = held[0] ^ held[5]
        with component("second", "Two dimensions, with one odd word."):
            grid = [[add(held[i], const(j + (i + j == 7), 4), 4) for j in range(3)] for i in range(6)]
            observe(join([word for row in clock.grid("grid", grid) for word in row]), "all")
        observe(join([unnamed, *(pair.same for pair in pairs)]), "rest")
    text = block_verilog(block, "dut")
    assert "generate for" in text and "module dut_adder2" in text and "module dut_adder3" not in text
    check_against_pyrtl(simulator, block, 0, bursts=40)
