"""The limits on a core, and the refusal of one that cannot be built or cannot be exact."""

from hwperceptron.errors import InputError
from hwperceptron.spec.formats import MAX_BITS, MAX_FRACTION
from hwperceptron.spec.shape import Shape

EXACT_BITS = 53
"""Integers of this many bits are exact in the golden model's float64."""

MAX_DENSE_INPUTS = 1 << 16
MAX_EVENT_INPUTS = 1 << 24
MAX_EVENTS = 1 << 16
MAX_UNITS = 1024
MAX_BANKS = 1 << 16
MAX_MULTIPLIERS = 4096
MAX_WEIGHTS = 1 << 26
MAX_HALVINGS = 15


def check_core(core: Shape) -> None:
    _check_size(core)
    _check_weight_format(core)
    if core.frozen:
        _check_frozen(core)
    else:
        _check_learning(core)
    _check_exact(core)


def check_dense(inputs: int, max_events: int | None) -> None:
    if max_events is not None:
        raise InputError("max_events only applies to an event core; add --events or leave it out")
    if inputs > MAX_DENSE_INPUTS:
        raise InputError(
            f"a dense core takes up to {MAX_DENSE_INPUTS:,} inputs, not {inputs:,}; use --events"
        )


def _check_size(core: Shape) -> None:
    if core.lanes > core.inputs:
        raise InputError(f"{core.lanes} lanes exceed the {core.inputs} inputs; use 1 to {core.inputs}")
    if (weights := core.weight_count) > MAX_WEIGHTS:
        raise InputError(
            f"{weights:,} weights exceed the limit of {MAX_WEIGHTS:,}; use fewer inputs, units or banks"
        )


def _check_weight_format(core: Shape) -> None:
    x, w = core.input_format, core.weight_format
    if not w.signed or w.bits < 2:
        raise InputError(f"weights must be signed and 2 bits or wider, not {w}; try s16/{x.fraction}")


def _check_frozen(core: Shape) -> None:
    if core.weights_in_ram:
        raise InputError(
            "a frozen core takes all its inputs at once; leave out lanes, passes, events and banks"
        )
    if core.memory or core.halvings:
        raise InputError("a frozen core does not learn; leave out memory and halvings")


def _check_learning(core: Shape) -> None:
    x, w = core.input_format, core.weight_format
    if core.lanes * core.pass_units > MAX_MULTIPLIERS:
        raise InputError(
            f"{core.lanes} lanes for {core.pass_units} units exceed the limit of {MAX_MULTIPLIERS:,} "
            f"multipliers; use at most --lanes {MAX_MULTIPLIERS // core.pass_units}, or more --passes"
        )
    if (missing := core.grid_fraction - w.fraction) > 0:
        if w.fraction + missing > MAX_FRACTION:
            raise InputError(f"the rate {core.least_rate:g} is too fine for {x} inputs; use a larger rate")
        raise InputError(
            f"rate {core.least_rate:g} times a {x} input falls between the steps of {w} weights; "
            f"use the weight format s{min(w.bits + missing, MAX_BITS)}/{w.fraction + missing}"
        )
    update_bits = (core.gain * max(-x.min_code, x.max_code) - w.min_code).bit_length() + 1
    if core.bias_gain >> MAX_BITS or update_bits > EXACT_BITS:
        raise InputError(
            f"one update at rate {core.rate:g} is far beyond the range of {w} weights; "
            "use a lower rate or fewer fractional bits"
        )


def _check_exact(core: Shape) -> None:
    x, w = core.input_format, core.weight_format
    if (excess := core.z_bits - EXACT_BITS) > 0:
        raise InputError(
            f"the sum of {x} inputs times {w} weights needs {core.z_bits} bits, and the golden model "
            f"is exact up to {EXACT_BITS}; take {excess} off the bits of the two formats"
        )
