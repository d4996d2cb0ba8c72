"""The weight-update adder: w = saturate(w +/- C * x)."""

from typing import NamedTuple

from hwperceptron.hardware.lib.idioms import fits_signed, zero_unless
from hwperceptron.hardware.lib.marks import label, part
from hwperceptron.hardware.lib.wires import Wire, add, choose, const, join, resize, shifted
from hwperceptron.spec.formats import Format, signed_bits


class Update(NamedTuple):
    weight: Wire  # as wide as the old one
    clipped: Wire  # the true sum did not fit


class Saturated(NamedTuple):
    weight: Wire


def step_size(x: Wire, form: Format, gain: int) -> Wire:
    """Signed `gain * x`, by shifts and adds. Combinational."""
    bits = signed_bits(gain * form.min_code, gain * form.max_code)
    if form.bits == 1:
        one, zero = (1, -1) if form.bipolar else (form.min_code + form.max_code, 0)
        return choose(x, const(gain * one, bits), const(gain * zero, bits))
    total, *others = (
        resize(shifted(x, place), bits, form.signed)
        for place in range(gain.bit_length())
        if gain >> place & 1
    )
    for other in others:
        total = add(total, other, bits)
    return total


def halved(step: Wire, times: Wire | None) -> Wire:
    """A signed step halved `times` times, which must leave it whole. Combinational."""
    if times is None:
        return step
    for place in range(len(times)):
        step = choose(times[place], resize(step[min(1 << place, len(step) - 1) :], len(step)), step)
    return step


@part("One weight's update: weight + step if `up`, else weight - step, saturating. 0 unless `enable`.")
def update_adder(weight: Wire, step: Wire, up: Wire, enable: Wire) -> Update:
    """`weight + step` if `up`, else `weight - step`, saturating; 0 unless `enable`. Combinational."""
    total = _sum(weight, choose(up, step, ~step), ~up)
    return Update(_saturated(total, enable), total.clipped)


@part("The first half of one weight's update: its sum, which is the weight itself unless it `moves`.")
def step_adder(weight: Wire, step: Wire, up: Wire, moves: Wire) -> Update:
    """As `update_adder`, but a sum that does not fit has only its true sign. Combinational."""
    total = _sum(weight, zero_unless(moves, choose(up, step, ~step)), moves & ~up)
    return Update(total.weight, moves & total.clipped)


@part("The second half: the sum, saturated if it was `clipped`. 0 unless `enable`.")
def saturator(total: Wire, clipped: Wire, enable: Wire) -> Saturated:
    """What `update_adder` would have given, from the result of `step_adder`. Combinational."""
    return Saturated(_saturated(Update(total, clipped), enable))


def _sum(weight: Wire, operand: Wire, carry: Wire) -> Update:
    """The sum's low bits, under its true sign. Subtracting is adding the complement and a carry."""
    bits, wide = len(weight), max(len(weight), len(operand)) + 1
    operand = resize(label("operand", operand), wide)
    # The extra low bit takes the carry in.
    total = label("total", (join([carry, resize(weight, wide)]) + join([carry, operand]))[1 : wide + 1])
    clipped = total[-2] ^ total[-1] if wide == bits + 1 else ~fits_signed(total, bits)
    return Update(join([total[: bits - 1], total[-1]]), clipped)


def _saturated(total: Update, enable: Wire) -> Wire:
    # In this form each bit depends on two shared signals, and leaves its LUT an input to spare.
    low, negative, clipped = total.weight[:-1], label("negative", total.weight[-1]), total.clipped
    zero = const(0, len(low))
    in_range = label("in_range", choose(enable & ~clipped, low, zero))
    largest = label("largest", choose(enable & clipped & ~negative, const(-1, len(low)), zero))
    return join([in_range | largest, enable & negative])
