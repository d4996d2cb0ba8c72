"""What the AXI4-Lite port should answer, and what its writes do to the golden model.

A write by the driver does what the driver meant by it. Any other does what the register map says of its bits.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from hwperceptron.conformance.array_model import array_accesses
from hwperceptron.conformance.compare import at_cycle, mismatch
from hwperceptron.golden import GoldenLayer
from hwperceptron.packets import Bytes
from hwperceptron.simulation.bench import RESPONSE
from hwperceptron.simulation.host import Accesses, Records, Settings
from hwperceptron.spec import registers
from hwperceptron.spec.layout import Field
from hwperceptron.spec.registers import OKAY, SLVERR, WORD_BITS, Behaviour, Fault, Register, RegisterMap
from hwperceptron.values import Flags, Indices

_WORD = (1 << WORD_BITS) - 1
_FAULTS = (1 << len(Fault)) - 1
_REGISTER, _ARRAY = -1, 2  # kinds of access, beside reads (0) and writes (1) of weights. 3 writes an array
_EMPTY = -2  # a write with no byte enabled
_CYCLE, _VALUE, _CODE, _BUSY = map(list(RESPONSE.fields or ()).index, ("cycle", "value", "code", "busy"))

Record = tuple[Any, ...]

Check = Callable[[Records], None]
"""Raises unless the responses are right."""


class HostModel:
    def __init__(self, layer: GoldenLayer, window: RegisterMap) -> None:
        self._layer, self._spec, self._map = layer, layer.spec, window
        self._by_address = {register.address: register for register in self._map.registers.values()}
        self._held = {name: register.reset for name, register in self._map.registers.items()}
        self._held.setdefault("ERRORS", 0)  # a bare core has no registers, so nothing shows this one
        self._settings = {
            "margin": layer.margin or 0,
            "use_margin": layer.margin is not None,
            "freeze": False,
            "rate": layer.rate,
        }
        self._unsure = 0  # error flags that were cleared while packets were coming in

    def refused(self, faults: Bytes) -> None:
        """Take note of what was wrong with bad packets."""
        self._held["ERRORS"] |= int(np.bitwise_or.reduce(faults))

    def follow(self, accesses: Accesses) -> None:
        """Check and apply accesses that all came between the same two exemplars."""
        for kind, first, end in runs(self._kinds(accesses.requests)):
            some = accesses.part(first, end)
            if kind == _REGISTER:
                for request, response in zip(some.requests.tolist(), some.responses.tolist(), strict=True):
                    self._register(request, some.meant, response[_BUSY])(response)
            else:
                self._apply(kind, some)(some.responses)

    def act(self, access: Accesses, busy: bool) -> Check:
        """Apply one access, whose response will come later."""
        if (kind := self._kinds(access.requests)[0]) != _REGISTER:
            return self._apply(kind, access)
        check = self._register(access.requests.item(0), access.meant, busy)
        return lambda responses: check(responses.item(0))

    def _kinds(self, requests: Records) -> Indices:
        region = requests["address"] >> self._map.region.low
        others = requests["writes"] + _ARRAY * (region > registers.UNMAPPED)
        kinds = np.where(region == registers.REGISTERS, _REGISTER, others)
        empty = requests["writes"] & (requests["strobe"] == 0) & (not self._spec.bare)
        return np.where(empty, _EMPTY, kinds)

    def _apply(self, kind: int, accesses: Accesses) -> Check:
        """Apply a run of one kind, other than to registers."""
        if kind == _EMPTY:  # wherever they go, they do nothing
            return lambda responses: _check_codes(accesses.requests, responses, np.ones(len(responses), bool))
        return (self._arrays if kind >= _ARRAY else self._weights)(accesses)

    def _arrays(self, accesses: Accesses) -> Check:
        """Apply a run of reads, or one of writes, above the layer's addresses."""
        requests = accesses.requests
        good, expected = array_accesses(self._map.arrays, self._layer.arrays, accesses)
        if not good.all():
            self._held["ERRORS"] |= Fault.ACCESS.value

        def check(responses: Records) -> None:
            _check_codes(requests, responses, good)
            wrong = ~requests["writes"] & ~np.isnan(expected) & (responses["value"] != expected % (_WORD + 1))
            for k in np.flatnonzero(wrong)[:1]:
                address = requests["address"][k]
                name = next(
                    (each.name for each in self._map.arrays if each.address <= address < each.end), "RDATA"
                )
                place = _place(requests.item(k), responses.item(k))
                raise mismatch(place, name, responses["value"][k], int(expected[k]) & _WORD)

        return check

    def _weights(self, accesses: Accesses) -> Check:
        """Apply a run of reads, or one of writes, outside the registers."""
        requests, form, weights = accesses.requests, self._spec.weight_format, self._layer.weights
        meant = accesses.meant if isinstance(accesses.meant, np.ndarray) else None
        places, good = self._decode(requests) if meant is None else (meant, np.ones(len(meant), bool))
        if not good.all():
            self._held["ERRORS"] |= Fault.ACCESS.value
        bank, unit, index = places["bank"], places["unit"], places["input"]
        w, bias = good & (index >= 0), good & (index < 0)
        writes, expected = requests["writes"][0], np.zeros(len(requests))
        if writes:
            weights.w[bank[w], unit[w], index[w]] = places["value"][w]
            weights.bias[bank[bias], unit[bias]] = places["value"][bias]
        else:
            expected[w] = weights.w[bank[w], unit[w], index[w]]
            expected[bias] = weights.bias[bank[bias], unit[bias]]

        def check(responses: Records) -> None:
            _check_codes(requests, responses, good)
            values = responses["value"].astype(np.int32) * form.step
            for k in () if writes else np.flatnonzero(values != expected)[:1]:
                what = f"weight {index[k]} of unit {unit[k]}" if w[k] else f"the bias of unit {unit[k]}"
                place = _place(requests.item(k), responses.item(k))
                raise mismatch(place, what if good[k] else "RDATA", values[k], expected[k])

        return check

    def _decode(self, requests: Records) -> tuple[dict[str, Any], Flags]:
        """The fields of `WEIGHT_WRITE` for each request, and whether the core should take it."""
        spec, form, addresses = self._spec, self._spec.weight_format, requests["address"].astype(np.int64)

        def part(field: Field) -> Indices:
            return (addresses & field.mask) >> field.low

        bank, unit, lane = part(self._map.bank), part(self._map.unit), part(self._map.lane)
        index, words = part(self._map.row) * spec.lanes + lane, addresses & ~3
        bias = words == self._map.bias_address(unit, bank)
        weight = (index < spec.inputs) & (words == self._map.weight_address(index, unit, bank))
        good, codes = (
            (bank < spec.banks) & (unit < spec.units) & (bias | weight),
            requests["data"].astype(np.int32),
        )
        if requests["writes"][0]:
            good &= (requests["strobe"] == 15) & (codes >= form.min_code) & (codes <= form.max_code)
        return {
            "bank": bank,
            "unit": unit,
            "input": np.where(bias, -1, index),
            "value": codes * form.step,
        }, good

    def _register(self, request: Record, meant: Any, busy: bool) -> Callable[[Record], None]:
        """Apply one access to a register. These come a few at a time, so they are plain tuples."""
        address, data, writes, strobe, _ = request
        register = self._by_address.get(address & ~3)
        if register is None or (
            writes and not (register.writable and strobe == 15 and data < register.limit)
        ):
            self._held["ERRORS"] |= Fault.ACCESS.value
            register = None
        elif writes and register.behaviour is Behaviour.STICKY:
            self._held[register.name] &= ~data
            self._unsure = self._unsure | data & ~Fault.ACCESS.value if busy else self._unsure & ~data
        elif writes:
            self._write_setting(register, data, meant)
        held, unsure = self._holds(register) if register else 0, self._unsure

        def check(response: Record) -> None:
            _check_code(request, response, register is not None)
            value = response[_VALUE]
            expected = _expected(register, held, value, busy, unsure) if register else 0
            if not writes and value != expected:
                raise mismatch(
                    _place(request, response), register.name if register else "RDATA", value, expected
                )

        return check

    def _holds(self, register: Register) -> int:
        """What a register holds once the core is idle."""
        if register.behaviour is Behaviour.COUNTER:
            return self._layer.count(register.name.lower()) & _WORD
        return self._held[register.name]

    def _write_setting(self, register: Register, data: int, meant: Settings | None) -> None:
        self._held[register.name] = data & ~register.commands
        written: dict[str, Any] = {field.name: bool(data & field.mask) for field in register.fields}
        if register in (words := self._map.margin_words):
            code = sum(self._held[word.name] << number * WORD_BITS for number, word in enumerate(words))
            written["margin"] = code * self._spec.z_step
        if register.name == "HALVINGS":
            written["rate"] = self._spec.rate / 2**data
        for name, value in (meant or {}).items():
            if not self._stands_for(name, written.get(name), value):
                raise mismatch(f"host write of {register.name}", name, written.get(name), value)
        settings = self._settings = self._settings | written | dict(meant or {})
        if settings.pop("clear", False):
            self._layer.weights.w[...] = self._layer.weights.bias[...] = 0
        self._layer.margin = settings["margin"] if settings["use_margin"] else None
        self._layer.learning, self._layer.rate = not settings["freeze"], settings["rate"]

    def _stands_for(self, name: str, written: Any, meant: float | bool) -> bool:
        """A margin is written as the step of z below it, or else as one that every lead lies within."""
        if name != "margin" or written is None:
            return bool(written == meant)
        widest = (2.0**self._spec.z_bits - 1) * self._spec.z_step
        return bool(written <= min(meant, widest) < written + self._spec.z_step)


def runs(values: Indices) -> list[tuple[int, int, int]]:
    """Each run of equal values: the value, and where it starts and ends."""
    firsts = [0, *((values[1:] != values[:-1]).nonzero()[0] + 1).tolist()] if len(values) else []
    return [(int(values[first]), first, end) for first, end in itertools.pairwise([*firsts, len(values)])]


def _expected(register: Register, held: int, value: int, busy: bool, unsure: int) -> int:
    """What a register read should give, taking from `value` whatever depends on the exact cycle."""
    match register.behaviour:
        case Behaviour.STATUS:
            return registers.BUSY.mask | value & registers.CLEARING.mask if busy else 0
        case Behaviour.STICKY:
            flags = value & _FAULTS
            early = flags & ~Fault.ACCESS.value if busy else 0
            return (held | early) & ~unsure | flags & unsure
        case Behaviour.COUNTER if busy and (held - value) & _WORD < 1 << WORD_BITS - 1:
            return value  # it may lag
    return held


def _check_codes(requests: Records, responses: Records, good: Flags) -> None:
    for k in np.flatnonzero(responses["code"] != np.where(good, OKAY, SLVERR))[:1]:
        _check_code(requests.item(k), responses.item(k), good[k])


def _check_code(request: Record, response: Record, good: bool) -> None:
    if response[_CODE] != (expected := OKAY if good else SLVERR):
        raise mismatch(_place(request, response), "the response", response[_CODE], expected)


def _place(request: Record, response: Record) -> str:
    address, _, writes, *_ = request
    return f"host {'write' if writes else 'read'} of {address:#x}{at_cycle(response[_CYCLE])}"
