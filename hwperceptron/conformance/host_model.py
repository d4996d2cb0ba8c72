"""What the AXI4-Lite port should answer, and what its writes do to the golden model.

A write by the driver does what the driver meant by it. Any other does what the register map says of its bits.
"""

import enum
import itertools

import numpy as np

from hwperceptron.conformance.array_model import array_accesses
from hwperceptron.conformance.register_model import RegisterModel
from hwperceptron.conformance.responses import BUSY, Check, check_codes
from hwperceptron.conformance.weight_model import weight_accesses
from hwperceptron.golden import GoldenLayer
from hwperceptron.packets import Bytes
from hwperceptron.simulation.accesses import Accesses, Records
from hwperceptron.spec import registers
from hwperceptron.spec.registers import Fault, RegisterMap
from hwperceptron.values import Indices


class _Kind(enum.IntEnum):
    """Accesses of one kind that follow each other are applied together. A write comes just after its read."""

    READ_WEIGHT, WRITE_WEIGHT, READ_ARRAY, WRITE_ARRAY, REGISTER, WRITE_NO_BYTE = range(6)


class HostModel:
    def __init__(self, layer: GoldenLayer, window: RegisterMap) -> None:
        self._layer, self._map, self._registers = layer, window, RegisterModel(layer, window)

    def refused(self, faults: Bytes) -> None:
        """Take note of what was wrong with bad packets."""
        self._registers.flag(int(np.bitwise_or.reduce(faults)))

    def follow(self, accesses: Accesses) -> None:
        """Check and apply accesses that all came between the same two exemplars."""
        for kind, first, end in runs(self._kinds(accesses.requests)):
            some = accesses.part(first, end)
            if kind == _Kind.REGISTER:
                for request, response in zip(some.requests.tolist(), some.responses.tolist(), strict=True):
                    check = self._registers.access(request, some.meant, response[BUSY])
                    check(response)
            else:
                self._apply(kind, some)(some.responses)

    def act(self, access: Accesses, busy: bool) -> Check:
        """Apply one access, whose response will come later."""
        if (kind := self._kinds(access.requests)[0]) != _Kind.REGISTER:
            return self._apply(kind, access)
        check = self._registers.access(access.requests.item(0), access.meant, busy)
        return lambda responses: check(responses.item(0))

    def _kinds(self, requests: Records) -> Indices:
        region, writes = requests["address"] >> self._map.region.low, requests["writes"]
        kinds: Indices = np.where(region > registers.UNMAPPED, _Kind.READ_ARRAY, _Kind.READ_WEIGHT) + writes
        kinds[region == registers.REGISTERS] = _Kind.REGISTER
        if not self._layer.spec.bare:
            kinds[writes & (requests["strobe"] == 0)] = _Kind.WRITE_NO_BYTE
        return kinds

    def _apply(self, kind: int, accesses: Accesses) -> Check:
        """Apply a run of one kind, other than to registers."""
        if kind == _Kind.WRITE_NO_BYTE:  # wherever they go, they do nothing
            return lambda responses: check_codes(accesses.requests, responses, np.ones(len(responses), bool))
        apply = array_accesses if kind in (_Kind.READ_ARRAY, _Kind.WRITE_ARRAY) else weight_accesses
        good, check = apply(self._map, self._layer, accesses)
        if not good.all():
            self._registers.flag(Fault.ACCESS.value)
        return check


def runs(values: Indices) -> list[tuple[int, int, int]]:
    """Each run of equal values: the value, and where it starts and ends."""
    firsts = [0, *((values[1:] != values[:-1]).nonzero()[0] + 1).tolist()] if len(values) else []
    return [(int(values[first]), first, end) for first, end in itertools.pairwise([*firsts, len(values)])]
