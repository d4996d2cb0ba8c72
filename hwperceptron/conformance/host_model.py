"""What the AXI4-Lite port should answer, and what its writes should do to the golden model."""

import itertools

import numpy as np

from hwperceptron import registers
from hwperceptron.conformance.compare import mismatch
from hwperceptron.golden import Golden
from hwperceptron.layout import Field
from hwperceptron.packets import Bytes
from hwperceptron.registers import OKAY, SLVERR, WORD_BITS, Fault, Register, register_map
from hwperceptron.simulation.host import Records
from hwperceptron.values import Flags, Indices, Results

_WORD = (1 << WORD_BITS) - 1


class HostModel:
    def __init__(self, golden: Golden) -> None:
        self._golden, self._spec, self._map = golden, golden.spec, register_map(golden.spec)
        self._by_address = {register.address: register for register in self._map.registers.values()}
        self._held = {name: register.reset for name, register in self._map.registers.items()}
        self._unsure = 0  # error flags that were cleared while packets were coming in

    def count(self, results: Results, faults: Bytes | None) -> None:
        """Take note of good exemplars' results, and of what was wrong with any bad packets."""
        self._held["EXEMPLARS"] += len(results)
        self._held["UPDATES"] += int(np.count_nonzero(results.updated))
        self._held.update(MISTAKES=self._golden.mistakes, SATURATIONS=self._golden.saturations)
        if faults is not None:
            self._held["ERRORS"] |= int(np.bitwise_or.reduce(faults))

    def __getitem__(self, name: str) -> int:
        """What a register holds once the core is idle. Counters do not wrap here."""
        return self._held[name]

    def follow(self, requests: Records, responses: Records) -> None:
        """Check and apply accesses that all came between the same two exemplars."""
        region = requests["address"] >> self._map.region.low
        kind = np.where(region == registers.REGISTERS, -np.arange(1, len(region) + 1), requests["writes"])
        edges = [0, *np.flatnonzero(kind[1:] != kind[:-1]) + 1, len(kind)]
        for first, end in itertools.pairwise(edges):
            follow = self._register if kind[first] < 0 else self._weights
            follow(requests[first:end], responses[first:end])

    def _weights(self, requests: Records, responses: Records) -> None:
        """A run of reads, or of writes, outside the registers."""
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
        self._check_codes(requests, responses, w | bias)
        weights = self._golden.weights
        if writes:
            weights.w[bank[w], unit[w], index[w]] = form.real(codes[w])
            weights.bias[bank[bias], unit[bias]] = form.real(codes[bias])
            return
        expected = np.zeros(len(requests))
        expected[w], expected[bias] = (
            weights.w[bank[w], unit[w], index[w]],
            weights.bias[bank[bias], unit[bias]],
        )
        values = form.real(responses["value"].astype(np.int32))
        for k in np.flatnonzero(values != expected)[:1]:
            what = f"weight {index[k]} of unit {unit[k]}" if w[k] else f"the bias of unit {unit[k]}"
            raise mismatch(
                _place(requests, responses, k), what if w[k] | bias[k] else "RDATA", values[k], expected[k]
            )

    def _register(self, requests: Records, responses: Records) -> None:
        (address, data, writes, strobe, _), busy = requests[0].item(), bool(responses["busy"][0])
        register = self._by_address.get(address & ~3)
        if writes and register and not (register.writable and strobe == 15 and data >> register.bits == 0):
            register = None
        if register is None or responses["code"][0] != OKAY:
            self._check_codes(requests, responses, np.array([register is not None]))
        if writes and register:
            self._write(register, data, busy)
        elif not writes:
            value = int(responses["value"][0])
            expected = self._read(register, value, busy) if register else 0
            if value != expected:
                raise mismatch(
                    _place(requests, responses, 0), register.name if register else "RDATA", value, expected
                )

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

    def _read(self, register: Register, value: int, busy: bool) -> int:
        """What a read should give, taking from `value` whatever depends on the exact cycle."""
        expected = self._held[register.name] & _WORD
        if register.name == "STATUS":
            return registers.BUSY.mask | value & registers.CLEARING.mask if busy else 0
        if register.name == "ERRORS":
            early = value & (1 << len(Fault)) - 1 & ~Fault.ACCESS.value if busy else 0
            return (expected | early) & ~self._unsure | value & self._unsure & (1 << len(Fault)) - 1
        lags = register.name in registers.COUNTERS and busy
        return value if lags and (expected - value) & _WORD < 1 << WORD_BITS - 1 else expected

    def _check_codes(self, requests: Records, responses: Records, good: Flags) -> None:
        expected = np.where(good, OKAY, SLVERR)
        for k in np.flatnonzero(responses["code"] != expected)[:1]:
            raise mismatch(_place(requests, responses, k), "the response", responses["code"][k], expected[k])
        if not good.all():
            self._held["ERRORS"] |= Fault.ACCESS.value


def _place(requests: Records, responses: Records, k: int) -> str:
    verb = "write" if requests["writes"][k] else "read"
    return f"host {verb} of {requests['address'][k]:#x}, cycle {responses['cycle'][k]}"
