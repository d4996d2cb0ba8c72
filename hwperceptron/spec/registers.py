"""The registers and the address map, from which circuit, scoreboard, drivers and docs are all made."""

import dataclasses
import enum
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from hwperceptron.spec.arrays import RegisterArray
from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.formats import Format, index_bits
from hwperceptron.spec.layout import Field

WORD_BITS = 32
CORE_ID = 0x48575001  # "HWP", then the version of this map
OKAY, SLVERR = 0, 2

FREEZE = Field("freeze", 0, 1, "no exemplar learns while this is 1")
USE_MARGIN = Field("use_margin", 1, 1, "also learn when abs(z) <= MARGIN")
CLEAR = Field("clear", 2, 1, "write 1 to zero every weight and bias; reads 0")
HOLD = Field("hold", 3, 1, "exemplars wait while this is 1, so that a model can be loaded whole")
FLUSH = Field("flush", 4, 1, "write 1 to end a half-sent packet, as one that is too short; reads 0")
BUSY = Field("busy", 0, 1, "a packet, even half of one, an update, a result or clearing is under way")
CLEARING = Field("clearing", 1, 1, "weights are being initialised; exemplars wait")


class Fault(enum.IntFlag):
    """The sticky bits of ERRORS."""

    SHORT = 1
    LONG = 2
    LABEL = 4
    BANK = 8
    INDEX = 16
    ORDER = 32
    ACCESS = 64


PACKET_FAULTS = [fault for fault in Fault if fault is not Fault.ACCESS]

_FAULTS = {
    Fault.SHORT: "a packet ended early",
    Fault.LONG: "a packet ended late, or had too many events",
    Fault.LABEL: "a label was out of range",
    Fault.BANK: "a bank was out of range",
    Fault.INDEX: "an event's index was out of range",
    Fault.ORDER: "an event's index did not rise",
    Fault.ACCESS: "a register access was refused",
}
_FAULT_FIELDS = tuple(Field(str(f.name).lower(), index_bits(f), 1, text) for f, text in _FAULTS.items())
_FORMAT = (
    Field("bits", 0, 8, "bits in all"),
    Field("fraction", 8, 8, "fractional bits"),
    Field("signed", 16, 1, "two's complement"),
    Field("bipolar", 17, 1, "one bit, meaning -1 or +1"),
)
_SHAPE = (Field("units", 0, 16, "threshold units"), Field("lanes", 16, 16, "inputs taken per cycle"))


class Behaviour(enum.Enum):
    CONSTANT = "always reads as its reset value"
    SETTING = "holds what the host writes, from the next exemplar on"
    STATUS = "shows wires of the circuit"
    STICKY = "the circuit sets a bit, and the host clears it by writing 1"
    COUNTER = "the circuit counts up, and wraps"


class Register(NamedTuple):
    name: str
    address: int
    behaviour: Behaviour
    meaning: str
    bits: int = WORD_BITS  # a write with any higher bit set is refused
    reset: int = 0
    fields: tuple[Field, ...] = ()
    commands: int = 0  # a mask of a setting's bits that are not held: writing 1 gives a pulse
    most: int | None = None  # a write of more is refused too

    @property
    def writable(self) -> bool:
        return self.behaviour in (Behaviour.SETTING, Behaviour.STICKY)

    @property
    def constant(self) -> bool:
        return self.behaviour is Behaviour.CONSTANT

    @property
    def limit(self) -> int:
        """The least value that is refused."""
        return 1 << self.bits if self.most is None else self.most + 1


@dataclass(frozen=True)
class RegisterMap:
    """The top two address bits choose the registers (0), the biases (1) or the weights (2).

    The other fields make up a weight's byte address. A bias is addressed as weight 0 of its unit.
    The `arrays` lie above all three regions, and make the address wider.
    """

    registers: dict[str, Register] = dataclasses.field(hash=False)
    lanes: int
    lane: Field
    row: Field
    unit: Field
    bank: Field
    region: Field
    arrays: tuple[RegisterArray, ...] = ()  # of the stages, at rising addresses

    def __getitem__(self, name: str) -> Register:
        return self.registers[name]

    @property
    def address_bits(self) -> int:
        return index_bits(self.end)

    @property
    def end(self) -> int:
        return self.arrays[-1].end if self.arrays else 1 << self.region.end

    def array(self, name: str) -> RegisterArray:
        return {array.name: array for array in self.arrays}[name]

    def with_arrays(self, arrays: Iterable[RegisterArray]) -> "RegisterMap":
        wider = self
        for array in arrays:
            wider = dataclasses.replace(wider, arrays=(*wider.arrays, array.placed(wider.end)))
        return wider

    def having(self, behaviour: Behaviour) -> list[Register]:
        return [register for register in self.registers.values() if register.behaviour is behaviour]

    @property
    def margin_words(self) -> list[Register]:
        """The registers that hold the margin, low word first."""
        return [register for name, register in self.registers.items() if name.startswith("MARGIN")]

    def bias_address(self, unit: Any = 0, bank: Any = 0) -> Any:
        """Takes integers or int64 arrays, as `weight_address` does."""
        return BIASES << self.region.low | bank << self.bank.low | unit << self.unit.low

    def weight_address(self, index: Any, unit: Any = 0, bank: Any = 0) -> Any:
        within = (index // self.lanes) << self.row.low | (index % self.lanes) << self.lane.low
        return WEIGHTS << self.region.low | bank << self.bank.low | unit << self.unit.low | within


REGISTERS, BIASES, WEIGHTS, UNMAPPED = range(4)
COUNTERS = {
    "EXEMPLARS": "good exemplars answered",
    "MISTAKES": "exemplars marked learn whose predicted class was wrong",
    "UPDATES": "exemplars from which some unit learnt",
    "SATURATIONS": "weights and biases that an update pushed past their range",
}


@functools.cache
def register_map(spec: CoreSpec) -> RegisterMap:
    registers: dict[str, Register] = {}

    def declare(name: str, behaviour: Behaviour, meaning: str, **details: Any) -> None:
        registers[name] = Register(name, 4 * len(registers), behaviour, meaning, **details)

    def constant(name: str, meaning: str, value: int, fields: tuple[Field, ...] = ()) -> None:
        declare(name, Behaviour.CONSTANT, meaning, reset=value, fields=fields)

    def setting(name: str, meaning: str, bits: int, reset: int, **details: Any) -> None:
        declare(name, Behaviour.SETTING, meaning, bits=bits, reset=reset, **details)

    constant("ID", '"HWP" and the version of this map', CORE_ID)
    constant("INPUTS", "inputs per exemplar", spec.inputs)
    constant("SHAPE", "size of the datapath", _pack(_SHAPE, spec), _SHAPE)
    constant("BANKS", "weight sets", spec.banks)
    constant("MAX_EVENTS", "most events per exemplar; 0 in a dense core", spec.max_events or 0)
    constant("INPUT_FORMAT", "format of the inputs", _pack(_FORMAT, spec.input_format), _FORMAT)
    constant("WEIGHT_FORMAT", "format of weights and biases", _pack(_FORMAT, spec.weight_format), _FORMAT)
    constant("RATE", "the learning rate, in weight steps", spec.bias_gain)

    control = 0 if spec.margin is None else USE_MARGIN.mask
    margin_high, margin_low = divmod(spec.margin_code(spec.margin or 0), 1 << WORD_BITS)
    flags = (FREEZE, USE_MARGIN, CLEAR, HOLD, FLUSH)
    setting("CONTROL", "settings", flags[-1].end, control, fields=flags, commands=CLEAR.mask | FLUSH.mask)
    declare("STATUS", Behaviour.STATUS, "what the core is doing", bits=CLEARING.end, fields=(BUSY, CLEARING))
    declare("ERRORS", Behaviour.STICKY, "sticky flags; write 1 to clear one", fields=_FAULT_FIELDS)
    setting("MARGIN", "the margin, in steps of z", min(spec.z_bits, WORD_BITS), margin_low)
    for name, meaning in COUNTERS.items():
        declare(name, Behaviour.COUNTER, f"{meaning}; wraps")
    if spec.z_bits > WORD_BITS:
        setting("MARGIN_HIGH", "the margin's upper bits", spec.z_bits - WORD_BITS, margin_high)
    if most := spec.halvings:
        setting("HALVINGS", "the rate in use is RATE, halved so many times", most.bit_length(), 0, most=most)

    lane = Field("lane", 2, index_bits(spec.lanes), "input number modulo the lanes")
    row = Field("row", lane.end, spec.row_bits, "input number divided by the lanes")
    unit = Field("unit", row.end, index_bits(spec.units), "which unit")
    bank = Field("bank", unit.end, spec.bank_bits, "which weight set")
    region = Field("region", max(bank.end, 8), 2, "0 registers, 1 biases, 2 weights")
    return RegisterMap(registers, spec.lanes, lane, row, unit, bank, region)


def _pack(fields: tuple[Field, ...], source: CoreSpec | Format) -> int:
    return sum(int(getattr(source, field.name)) << field.low for field in fields)
