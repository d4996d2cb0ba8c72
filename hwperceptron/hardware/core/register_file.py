"""The control and status registers, built from their declarations."""

import functools

import pyrtl

from hwperceptron.hardware.core.host_access import HostAccess
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import or_of, zero_unless
from hwperceptron.hardware.lib.marks import component, label, symbol
from hwperceptron.hardware.lib.wires import Wire, assemble, at_least, choose, const, equals, extract, resize
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import Field
from hwperceptron.spec.registers import WORD_BITS, Behaviour, Register, RegisterMap

in_registers = functools.partial(
    component, "host_access", title="The settings, the error flags, and the value that a register read gives"
)


class RegisterFile:
    """Constants and settings need only their declaration. The circuit connects each other register by name.

    A setting holds its new value from the cycle after the access's `strobe`.
    """

    @in_registers()
    def __init__(self, address_map: RegisterMap, access: HostAccess) -> None:
        self._address_map, self._access = address_map, access
        self._writing = label("register_write", access.strobe & access.write & access.register)
        self._values = {
            setting.name: access.clock.when(self._written(setting)).register(
                setting.name.lower(),
                access.data[: setting.bits]
                & symbol(f"{setting.name}_stored_mask", const(~setting.commands, setting.bits)),
                setting.reset,
            )
            for setting in address_map.having(Behaviour.SETTING)
        }

    def setting(self, name: str) -> Wire:
        return self._values[name]

    @in_registers()
    def flag(self, name: str, field: Field) -> Wire:
        """One bit of a setting."""
        return label(field.name, extract(self._values[name], field))

    @in_registers()
    def command(self, name: str, field: Field) -> Wire:
        """A pulse as the host writes 1 to this bit of a setting."""
        pulse = self._written(self._address_map[name]) & extract(self._access.data, field)
        return label(f"{field.name}_command", pulse)

    def status(self, name: str, fields: dict[Field, Wire]) -> None:
        self._values[name] = assemble(self._address_map[name].bits, fields.items())

    def counter(self, name: str, clock: Clock, by: Wire | None = None) -> None:
        """It counts in the cycles that `clock` enables."""
        self._values[name] = clock.counter(name.lower(), self._address_map[name].bits, by)

    @in_registers()
    def sticky(self, name: str, clock: Clock, raising: Wire, flags: Wire) -> None:
        """Set `flags`, which are zero unless `raising` or `strobe` is high. That wins over clearing."""
        held = self._values[name] = pyrtl.Register(len(flags), name.lower())
        kept = choose(self._written(self._address_map[name]), held & ~self._access.data[: len(held)], held)
        clock.when(raising | self._access.strobe).load(held, kept | flags, reset=0)

    @in_registers()
    def read_data(self) -> Wire:
        """The addressed register as it was a cycle ago, or else zero. Call it once all are connected.

        Clearing a flip-flop is free, so an OR of cleared copies takes half the LUTs of a multiplexer.
        """
        access, constants = self._access, self._address_map.having(Behaviour.CONSTANT)  # these come first
        *table, word = (symbol(constant.name, const(constant.reset, WORD_BITS)) for constant in constants)
        place = label("constant", access.number[: index_bits(len(constants))])
        for number, value in reversed(list(enumerate(table))):
            word = choose(equals(place, number), value, word)
        sources = {"constant": (~at_least(access.number, len(constants)), label("constant_word", word))}
        for register in list(self._address_map.registers.values())[len(constants) :]:
            sources[register.name.lower()] = access.selects(register), self._values[register.name]
        words = []
        for name, (chosen, value) in sources.items():
            copy = zero_unless(access.register & chosen, resize(value, WORD_BITS, signed=False))
            words.append(access.clock.register(f"read_{name}", copy))
        return label("register_word", or_of(words))

    def _written(self, register: Register) -> Wire:
        return self._writing & self._access.selects(register)
