"""`CoreSpec`: everything that decides what hardware is built, with whatever was left out derived."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

from hwperceptron._support.checks import flag, not_negative, whole
from hwperceptron._support.words import counted
from hwperceptron.errors import InputError
from hwperceptron.spec.bare import check_bare
from hwperceptron.spec.fitting import Budget, small_fpga
from hwperceptron.spec.formats import MAX_BITS, MAX_FRACTION, Format, index_bits
from hwperceptron.spec.limits import (
    EXACT_BITS,
    MAX_BANKS,
    MAX_DENSE_INPUTS,
    MAX_EVENT_INPUTS,
    MAX_EVENTS,
    MAX_HALVINGS,
    MAX_MULTIPLIERS,
    MAX_UNITS,
    check_core,
    check_dense,
)
from hwperceptron.spec.memory import describe_memory, memory_options
from hwperceptron.spec.ports import BEAT_BITS, DEFAULT_PORTS, port_options
from hwperceptron.spec.shape import Shape

DEFAULT_RULE = "rosenblatt"
DEFAULT_MAX_EVENTS = 1000  # with the pipeline's share, this fills a buffer of 1,024 frames


@dataclass(frozen=True, init=False)
class CoreSpec(Shape):
    """One core. Whatever is left out is derived, and a core that cannot be exact is refused.

    `lanes` inputs are taken per cycle, and the units take turns on the datapath in up to `passes` groups.
    The defaults suit a small FPGA, and with `lanes` there is one pass. `rate` is rounded to a binary
    fraction. `margin` is in the real units of the sum, and is the value after reset. An `events` core
    takes up to `max_events` (index, value) pairs in place of every input. `stream_width` fixes the bits
    of both TDATA ports. A `frozen` core has constant weights and only infers. `rule` names the learning rule.

    A host can halve the rate up to `halvings` times. With `raw_format`, exemplars come as raw codes, which
    the core scales into `input_format`. With `memory`, it keeps a sample of that many labelled exemplars, and
    learns from `rehearse` of them after each new one. With `balance` each class has its own share of the
    sample. With `horizon` the sample is mostly of that many recent exemplars.

    With `framing="batch"`, one TLAST ends a whole buffer of exemplars, and one ends its results. `bus`
    is one of axi, axi-lite, wishbone, uart and bare. A bare core has one datapath, whatever `lanes` and
    `passes` say.
    """

    def __init__(
        self,
        inputs: int,
        units: int = 1,
        lanes: int | None = None,
        input_format: Format | str = "s8/5",
        weight_format: Format | str | None = None,
        rate: float = 1.0,
        margin: float | None = None,
        events: bool = False,
        max_events: int | None = None,
        banks: int = 1,
        stream_width: int | None = None,
        frozen: bool = False,
        rule: str = DEFAULT_RULE,
        halvings: int | None = None,
        raw_format: Format | str | None = None,
        memory: int | None = None,
        rehearse: int | None = None,
        balance: bool = False,
        horizon: int | None = None,
        passes: int | None = None,
        framing: str = "packet",
        bus: str = "axi",
    ) -> None:
        def put(**fields: Any) -> None:
            vars(self).update(fields)

        put(events=flag("events", events), frozen=flag("frozen", frozen), rule=str(rule))
        put(
            inputs=whole("inputs", inputs, 1, MAX_EVENT_INPUTS),
            units=whole("units", units, 1, MAX_UNITS),
            banks=whole("banks", banks, 1, MAX_BANKS),
            input_format=Format.parse(input_format),
            rate=binary_rate(rate),
            margin=None if margin is None else not_negative("margin", margin),
            halvings=whole("halvings", halvings or 0, 0, MAX_HALVINGS) or None,
            raw_format=None if raw_format is None else Format.parse(raw_format),
        )
        put(**port_options(bus, stream_width, framing, self.events))
        put(**memory_options(memory, rehearse, balance, horizon, self.classes))
        if lanes is not None:
            lanes = whole("lanes", lanes, 1, MAX_DENSE_INPUTS if self.frozen else MAX_MULTIPLIERS)
        if self.bare:
            check_bare(vars(self))
            lanes, passes = self.inputs, 1  # an exemplar is one frame
        if self.events:
            put(lanes=_event_lanes(lanes), max_events=_event_limit(max_events, self.inputs))
        else:
            check_dense(self.inputs, max_events)
            put(max_events=None)
        put(weight_format=self._default_weights() if weight_format is None else Format.parse(weight_format))
        if passes is None:
            passes = 1 if lanes or self.frozen else self.fitting_passes
        put(passes=self._whole_passes(passes))
        if not self.events:
            put(lanes=lanes or self._default_lanes())
        check_core(self)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """The inverse of `options`, for text that came from a file."""
        given = checked_options(options)
        if "inputs" not in given:
            raise InputError("the core's number of inputs is not given; add --inputs N or a core file")
        return cls(**given)

    def options(self) -> dict[str, Any]:
        """The spec keyed by option name, with formats as text."""
        values = {name: getattr(self, name) for name in OPTIONS}
        return {key: str(value) if isinstance(value, Format) else value for key, value in values.items()}

    def replace(self, **changes: Any) -> Self:
        """A copy with some options changed. `None` has an option derived anew."""
        if changes.get("frozen"):
            changes = {"passes": None, "halvings": None, "memory": None} | changes
        if "memory" in changes and not changes["memory"]:  # its settings go with it
            changes = {"rehearse": None, "balance": False, "horizon": None} | changes
        if changes.get("bus", self.bus) != self.bus:
            changes = DEFAULT_PORTS | ({"lanes": None, "passes": None} if self.bare else {}) | changes
        return self.from_options(self.options() | changes)

    def describe(self) -> str:
        """The core in one line."""
        parts = [f"{self.inputs:,} x {self.input_format} inputs", f"{self.weight_format} weights"]
        parts += [counted(self.units, "unit"), self.describe_intake()]
        if self.passes > 1:
            parts.append(f"{self.passes:,} passes")
        if self.banks > 1:
            parts.append(counted(self.banks, "bank"))
        parts.append(self.describe_learning())
        if self.raw_format:
            parts.append(f"a scaler for raw {self.raw_format} codes")
        if self.memory:
            parts.append(describe_memory(self.memory, self.rehearse, self.balance, self.horizon))
        if self.stream_width:
            parts.append(f"{self.stream_width}-bit streams")
        if self.batches:
            parts.append("in batches")
        if self.bus != DEFAULT_PORTS["bus"]:
            parts.append(f"bus {self.bus}")
        return ", ".join(parts)

    def describe_intake(self) -> str:
        if self.bare:
            return "a bit at a time"
        return f"up to {counted(self.terms, 'event')}" if self.events else counted(self.lanes, "lane")

    def describe_learning(self) -> str:
        margin = "" if self.margin is None else f", margin {self.margin:.6g}"
        rate = f"{self.rate:.10g}" + (f" down to {self.least_rate:.10g}" if self.halvings else "")
        return "frozen" if self.frozen else f"rule {self.rule}, rate {rate}{margin}"

    @property
    def fitting_passes(self) -> int:
        """The fewest passes with which one lane fits a small FPGA."""
        return self._budget().passes(self.units)

    @property
    def most_lanes(self) -> int:
        """The most lanes that a learning core like this one could have."""
        return 1 if self.events else min(self.inputs, MAX_MULTIPLIERS // self.pass_units)

    def _budget(self) -> Budget:
        return small_fpga(self.input_format, self.weight_format, self.raw_format)

    def _whole_passes(self, most: int) -> int:
        """At most `most` passes, and fewer if one of them would have no units."""
        pass_units = math.ceil(self.units / whole("passes", most, 1, MAX_UNITS))
        return math.ceil(self.units / pass_units)

    def _default_lanes(self) -> int:
        if self.frozen:
            return self.inputs
        lanes = self._budget().lanes(self.inputs, self.pass_units, one_set=self.banks == self.passes == 1)
        if (word := BEAT_BITS[self.bus]) and not self.memory:  # more lanes than a word fills would only wait
            return min(lanes, max(1, word // (self.raw_format or self.input_format).bits))
        return lanes

    def _default_weights(self) -> Format:
        """At least 16 bits, and room for 256 of the largest updates where exactness allows."""
        x, fraction = self.input_format, min(self.grid_fraction, MAX_FRACTION)
        largest = Fraction(self.rate).numerator * max(-x.min_code, x.max_code + 1, 1 << x.fraction)
        largest *= Fraction(self.least_rate).denominator // Fraction(self.rate).denominator
        room = EXACT_BITS - max(x.bits, x.fraction) - self.terms.bit_length()
        return Format(max(2, min(max(16, index_bits(largest) + 9), room, MAX_BITS)), fraction)


changed: Callable[..., CoreSpec] = lru_cache(maxsize=1024)(CoreSpec.replace)
"""`CoreSpec.replace` with a cache: stages derive the same few specs many times."""

OPTIONS = tuple(field.name for field in dataclasses.fields(CoreSpec))


def checked_options(options: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """`options` keyed as `CoreSpec`'s fields, from any spelling of their names. Others are refused."""
    given = {str(key).strip().lower().replace("-", "_"): value for key, value in options.items()}
    if unknown := [key for key in given if key not in OPTIONS]:
        raise InputError(f"{unknown[0]!r}{where} is not a core option; use {', '.join(OPTIONS)}")
    return given


def binary_rate(rate: float) -> float:
    """The rate that a core uses: as given if whole or of up to 8 significant bits, else rounded to 4."""
    value = not_negative("rate", rate)
    if value == 0:
        raise InputError("rate must be above 0; the default is 1")
    mantissa, exponent = math.frexp(value)
    if value.is_integer() or (mantissa * 256).is_integer():
        return value
    return math.ldexp(round(mantissa * 16), exponent - 4)


def _event_lanes(lanes: int | None) -> int:
    if lanes not in (None, 1):
        raise InputError("an event core takes one event per cycle; leave out --lanes")
    return 1


def _event_limit(given: int | None, inputs: int) -> int:
    return min(inputs, DEFAULT_MAX_EVENTS if given is None else whole("max_events", given, 1, MAX_EVENTS))


REFERENCE_CORES = {
    "gate": CoreSpec(2, 1, 2, "u1/0", "s4/0"),
    "fast30": CoreSpec(30, 1, 30, "s8/5", "s16/5"),
    "small30": CoreSpec(30, 1, 1, "s8/5", "s16/5"),
    "digits": CoreSpec(64, 10, 4, "s8/5", "s16/5"),
    "wide256": CoreSpec(256, 1, 256, "s8/5", "s16/5"),
    "mnist": CoreSpec(784, 10, 4, "u8/8", "s18/8", passes=2),
}
