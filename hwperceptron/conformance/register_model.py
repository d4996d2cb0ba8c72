"""What accesses to the registers do to the golden model, and what they should read."""

from collections.abc import Callable
from typing import Any

from hwperceptron.conformance.compare import mismatch
from hwperceptron.conformance.responses import ALL_BYTES, VALUE, WORD, Record, check_code, place
from hwperceptron.golden import GoldenLayer
from hwperceptron.simulation.accesses import Settings
from hwperceptron.spec import registers
from hwperceptron.spec.registers import WORD_BITS, Behaviour, Fault, Register, RegisterMap

_FAULTS = (1 << len(Fault)) - 1


class RegisterModel:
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

    def flag(self, faults: int) -> None:
        """Set these bits of ERRORS."""
        self._held["ERRORS"] |= faults

    def access(self, request: Record, meant: Any, busy: bool) -> Callable[[Record], None]:
        """Apply one access to a register. These come a few at a time, so they are plain tuples."""
        address, data, writes, strobe, _ = request
        register = self._by_address.get(address & ~3)
        if register is None or (
            writes and not (register.writable and strobe == ALL_BYTES and data < register.limit)
        ):
            self.flag(Fault.ACCESS.value)
            register = None
        elif writes and register.behaviour is Behaviour.STICKY:
            self._held[register.name] &= ~data
            self._unsure = self._unsure | data & ~Fault.ACCESS.value if busy else self._unsure & ~data
        elif writes:
            self._write_setting(register, data, meant)
        held, unsure = self._holds(register) if register else 0, self._unsure

        def check(response: Record) -> None:
            check_code(request, response, register is not None)
            value = response[VALUE]
            expected = _expected(register, held, value, busy, unsure) if register else 0
            if not writes and value != expected:
                raise mismatch(
                    place(request, response), register.name if register else "RDATA", value, expected
                )

        return check

    def _holds(self, register: Register) -> int:
        """What a register holds once the core is idle."""
        if register.behaviour is Behaviour.COUNTER:
            return self._layer.count(register.name.lower()) & WORD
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


def _expected(register: Register, held: int, value: int, busy: bool, unsure: int) -> int:
    """What a register read should give, taking from `value` whatever depends on the exact cycle."""
    match register.behaviour:
        case Behaviour.STATUS:
            return registers.BUSY.mask | value & registers.CLEARING.mask if busy else 0
        case Behaviour.STICKY:
            flags = value & _FAULTS
            early = flags & ~Fault.ACCESS.value if busy else 0
            return (held | early) & ~unsure | flags & unsure
        case Behaviour.COUNTER if busy and (held - value) & WORD < 1 << WORD_BITS - 1:
            return value  # it may lag
    return held
