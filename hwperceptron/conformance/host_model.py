"""What the AXI4-Lite port should answer, and what its writes should do to the golden model."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from hwperceptron import registers
from hwperceptron.conformance.compare import mismatch
from hwperceptron.golden import Golden
from hwperceptron.layout import Field
from hwperceptron.packets import Bytes
from hwperceptron.registers import OKAY, SLVERR, WORD_BITS, Fault, Register, register_map
from hwperceptron.simulation.host import Records
from hwperceptron.values import Indices

_WORD = (1 << WORD_BITS) - 1

Check = Callable[[Records], None]
"""Raises unless the responses are right."""


class HostModel:
    def __init__(self, golden: Golden) -> None:
        self._golden, self._spec, self._map = golden, golden.spec, register_map(golden.spec)
        self._by_address = {register.address: register for register in self._map.registers.values()}
        self._held = {name: register.reset for name, register in self._map.registers.items()}
        self._unsure = 0  # error flags that were cleared while packets were coming in

    def count(self, faults: Bytes | None) -> None:
        """Take note of the golden model's counts, and of what was wrong with any bad packets."""
        self._held.update({name: getattr(self._golden, name.lower()) for name in registers.COUNTERS})
        if faults is not None:
            self._held["ERRORS"] |= int(np.bitwise_or.reduce(faults))

    def __getitem__(self, name: str) -> int:
        """What a register holds once the core is idle. Counters do not wrap here."""
        return self._held[name]

    def follow(self, requests: Records, responses: Records) -> None:
        """Check and apply accesses that all came between the same two exemplars."""
        region, busy = requests["address"] >> self._map.region.low, responses["busy"]
        kind = np.where(region == registers.REGISTERS, -np.arange(1, len(region) + 1), requests["writes"])
        for first, end in runs(kind):
            self.act(requests[first:end], bool(busy[first]))(responses[first:end])

    def act(self, requests: Records, busy: bool) -> Check:
        """Apply one register access, or a run of other reads or of other writes. The check may come later."""
        if requests.item(0)[0] >> self._map.region.low == registers.REGISTERS:
            good, check_values = self._register(requests, busy)
        else:
            good, check_values = self._weights(requests)
        if not all(good):
            self._held["ERRORS"] |= Fault.ACCESS.value

        def check(responses: Records) -> None:
            codes, expected = responses["code"].tolist(), [OKAY if each else SLVERR for each in good]
            if codes != expected:
                k = int(np.not_equal(codes, expected).argmax())
                raise mismatch(_place(requests, responses, k), "the response", codes[k], expected[k])
            if check_values:
                check_values(responses)

        return check

    def _weights(self, requests: Records) -> tuple[list[bool], Check | None]:
        spec, form, addresses = self._spec, self._spec.weight_format, requests["address"].astype(np.int64)

        def part(field: Field) -> Indices:
            return (addresses & field.mask) >> field.low

        bank, unit, lane = part(self._map.bank), part(self._map.unit), part(self._map.lane)
        index, words = part(self._map.row) * spec.lanes + lane, addresses & ~3
        good = (bank < spec.banks) & (unit < spec.units)
        codes, writes = requests["data"].astype(np.int32), requests["writes"][0]
        if writes:
            good &= (requests["strobe"] == 15) & (codes >= form.min_code) & (codes <= form.max_code)
        bias = good & (words == self._map.bias_address(unit, bank))
        w = good & (index < spec.inputs) & (words == self._map.weight_address(index, unit, bank))
        weights, good = self._golden.weights, w | bias
        if writes:
            weights.w[bank[w], unit[w], index[w]] = form.real(codes[w])
            weights.bias[bank[bias], unit[bias]] = form.real(codes[bias])
            return good.tolist(), None
        expected = np.zeros(len(requests))
        expected[w] = weights.w[bank[w], unit[w], index[w]]
        expected[bias] = weights.bias[bank[bias], unit[bias]]

        def check(responses: Records) -> None:
            values = form.real(responses["value"].astype(np.int32))
            for k in np.flatnonzero(values != expected)[:1]:
                what = f"weight {index[k]} of unit {unit[k]}" if w[k] else f"the bias of unit {unit[k]}"
                place = _place(requests, responses, k)
                raise mismatch(place, what if good[k] else "RDATA", values[k], expected[k])

        return good.tolist(), check

    def _register(self, requests: Records, busy: bool) -> tuple[list[bool], Check | None]:
        address, data, writes, strobe, _ = requests.item(0)
        register = self._by_address.get(address & ~3)
        if writes:
            good = register and register.writable and strobe == 15 and data >> register.bits == 0
            if register and good:
                self._write(register, data, busy)
            return [bool(good)], None
        name, unsure = register.name if register else "RDATA", self._unsure
        held = self._held.get(name, 0) & _WORD

        def check(responses: Records) -> None:
            value = int(responses["value"][0])
            if value != (expected := _expected(name, held, value, busy, unsure)):
                raise mismatch(_place(requests, responses, 0), name, value, expected)

        return [register is not None], check

    def _write(self, register: Register, data: int, busy: bool) -> None:
        held, golden = self._held, self._golden
        if register.name == "ERRORS":
            held["ERRORS"] &= ~data
            self._unsure = self._unsure | data & ~Fault.ACCESS.value if busy else self._unsure & ~data
            return
        held[register.name] = data
        if held["CONTROL"] & registers.CLEAR.mask:
            held["CONTROL"] ^= registers.CLEAR.mask
            golden.weights.w[...] = golden.weights.bias[...] = 0
        margin = sum(held[word.name] << n * WORD_BITS for n, word in enumerate(self._map.margin_words))
        golden.margin = margin * self._spec.z_step if held["CONTROL"] & registers.USE_MARGIN.mask else None
        golden.frozen = bool(held["CONTROL"] & registers.FREEZE.mask)


def runs(values: Indices) -> Iterator[tuple[int, int]]:
    """Where each run of equal values starts and ends."""
    changes = ((values[1:] != values[:-1]).nonzero()[0] + 1).tolist()
    return itertools.pairwise([0, *changes, len(values)] if len(values) else [])


def _expected(name: str, held: int, value: int, busy: bool, unsure: int) -> int:
    """What a register read should give, taking from `value` whatever depends on the exact cycle."""
    if name == "STATUS":
        return registers.BUSY.mask | value & registers.CLEARING.mask if busy else 0
    if name == "ERRORS":
        flags = value & (1 << len(Fault)) - 1
        early = flags & ~Fault.ACCESS.value if busy else 0
        return (held | early) & ~unsure | flags & unsure
    lags = name in registers.COUNTERS and busy
    return value if lags and (held - value) & _WORD < 1 << WORD_BITS - 1 else held


def _place(requests: Records, responses: Records, k: int) -> str:
    verb = "write" if requests["writes"][k] else "read"
    return f"host {verb} of {requests['address'][k]:#x}, cycle {responses['cycle'][k]}"
