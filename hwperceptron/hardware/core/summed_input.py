"""The summed input, z = b + sum(w * x), exact and pipelined."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.lib import gates
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import zero_unless
from hwperceptron.hardware.lib.marks import component, label_grid, label_row, remark
from hwperceptron.hardware.lib.wires import Grid, Wire, add, add_apart, choose, const, resize, shifted
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Format, index_bits

ADDS_PER_STAGE = 2  # two adders in series take about as long as a multiplier
_NARROW = 6  # sums of up to this many bits are smaller without a carry chain each


class Sums(NamedTuple):
    values: list[Wire]  # one per unit
    latency: int


def product(weight: Wire, x: Wire, form: Format) -> Wire:
    """Signed `weight * x`. Combinational; a one-bit input needs no multiplier."""
    bits = len(weight) + form.bits
    if form.bits > 1:
        # Given a plain 0 as the sign, Yosys takes the product to be unsigned and wide, and uses two DSPs.
        # This 0 is only seen through once the DSPs have been chosen.
        factor = x if form.signed else pyrtl.concat(x[0] & x[1] & ~x[0], x)
        return (resize(weight, bits) * resize(factor, bits))[:bits]
    if not form.signed:
        return zero_unless(x, weight)
    plus, zero = resize(weight, bits), const(0, bits)
    minus = (zero - plus)[:bits]
    return choose(x, plus, minus) if form.bipolar else choose(x, minus, zero)


def adder_tree(clock: Clock, name: str, terms: Grid, most_bits: int) -> Sums:
    """Each unit's terms summed over the lanes, with a register after every `ADDS_PER_STAGE` levels.

    Sums wrap at `most_bits`, which is exact whenever the total fits. Lane i is paired with lane i + half,
    which lets a simulator treat a level as one vector addition.
    """
    levels = index_bits(len(terms))
    unpaired = 4 * len(terms) < 3 << levels  # some products skip the first level, and meet in the second
    for level in range(1, levels + 1):
        half = 1 << levels - level
        bits = min(max(len(term) for lane in terms for term in lane) + 1, most_bits)
        registered = level % ADDS_PER_STAGE == 0
        adder = add_apart if bits > _NARROW and (not registered or (level == 2 and unpaired)) else add
        terms = [
            [adder(a, b, bits) for a, b in zip(terms[i], terms[i + half], strict=True)]
            if i + half < len(terms)
            else [resize(a, bits) for a in terms[i]]
            for i in range(half)
        ]
        if registered:
            terms = clock.grid(f"{name}_level{level}", terms)
        else:
            label_grid(f"{name}_level{level}", terms)
    return Sums(terms[0], levels // ADDS_PER_STAGE)


def latency(spec: CoreSpec) -> int:
    """The cycles of `summed_input`: any copy, the products, the adder tree, and any accumulator."""
    leaves = spec.lanes if spec.folded else spec.lanes + 1  # with no accumulator, the bias is a leaf
    return _copies(spec) + 1 + index_bits(leaves) // ADDS_PER_STAGE + spec.folded


def _copies(spec: CoreSpec) -> int:
    """1 if weight registers get a copy beside their multipliers, which may lie far across the chip."""
    return int(not spec.weights_in_ram and spec.input_format.bits > 1)


@component("summed_input", "z = b + sum(w * x), exact: the products, then a tree of adders.")
def summed_input(
    clock: Clock,
    spec: CoreSpec,
    x: list[Wire],
    weights: Grid,
    bias: list[Wire],
    valid: list[Wire],
    head: list[Wire],
) -> list[Wire]:
    """Every unit's z, `latency(spec)` cycles after the operands of an exemplar's last frame.

    A folded core starts from the bias at the `head` frame and accumulates the `valid` ones; those two
    are given as they are 0, 1, 2... cycles after the operands. There is time for one more addition
    after the result.
    """
    form, bits = spec.input_format, spec.z_bits
    if spec.lanes > 1:
        remark("A spare low bit keeps Yosys from merging an adder with the next, and is then optimised away.")
    if copies := _copies(spec):
        x, weights = clock.row("factor_x", x), clock.grid("factor_weight", weights)
    products = [[product(w, value, form) for w in lane] for lane, value in zip(weights, x, strict=True)]
    terms = clock.grid("product", products)

    def bias_after(cycles: int) -> list[Wire]:
        late = bias
        for cycle in range(1, cycles + 1):
            late = clock.row(f"bias_delay{cycle}", late)
        return label_row("bias_term", [shifted(value, form.fraction) for value in late])

    if not spec.folded and spec.lanes.bit_count() > 1:  # the tree has a free leaf for the bias
        tree = adder_tree(clock, "sum", [*terms, bias_after(copies + 1)], bits)
        return label_row("summed_z", [resize(value, bits) for value in tree.values])

    tree = adder_tree(clock, "sum", terms, bits)
    summed = copies + 1 + tree.latency
    pairs = list(zip(tree.values, bias_after(summed), strict=True))
    if not spec.folded:
        totals = [add(value, start, bits) for value, start in pairs]
        return clock.row("total", totals) if latency(spec) > summed else label_row("summed_z", totals)

    totals = []
    for unit, (value, start) in enumerate(pairs):
        total = gates.register(bits, f"total_{unit}")
        clock.when(valid[summed]).load(
            total, choose(head[summed], resize(start, bits), add(total, value, bits))
        )
        totals.append(total)
    return totals
