"""The receiving end of a register port: each access is decoded, and given its place between exemplars."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.interfaces import RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import fits_signed
from hwperceptron.hardware.lib.marks import component, label, symbol
from hwperceptron.hardware.lib.wires import Wire, any_of, at_least, const, drive, extract, named
from hwperceptron.spec import CoreSpec, registers
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import Field
from hwperceptron.spec.registers import Behaviour, Register, register_map


class HostAccess(NamedTuple):
    """The access under way. All but the pulses hold until it is done."""

    clock: Clock  # enabled while there is one
    address: Wire
    data: Wire
    write: Wire
    weight: Wire  # it is a valid access to a weight
    bias: Wire
    register: Wire
    number: Wire  # of that register
    refused: Wire  # it is none of the three
    strobe: Wire  # pulse: it takes effect
    grant: Wire  # pulse, with `strobe`: it has this cycle's slot in the pipeline
    barrier: Wire  # pulse, with `grant`: it is a write, so exemplars in flight must start again

    def selects(self, register: Register) -> Wire:
        return _selects(self.number, register)


@component(
    "host_access",
    "Decodes each register access, gives it its place between two exemplars, and holds the registers.",
)
def host_access(
    clock: Clock, spec: CoreSpec, port: RegisterPort, settled: Wire, weight_done: Wire
) -> HostAccess:
    """Drives the port's `ready` and `error`. A write that is not a whole word, or does not fit, is refused.

    `strobe` comes 2 cycles after the request, or for a weight or a write to a setting, once the weights have
    `settled`. `ready` follows a cycle later, or for a weight with `weight_done`.
    """
    address_map, clock, data = register_map(spec), clock.when(port.valid), port.write_data
    decoding = ~clock.register("host_decoded", ~port.ready, reset=0)
    word = port.address[2 : address_map.region.low]
    number = label("register_number", word[: index_bits(len(address_map.registers))])
    in_registers = _in_region(extract(port.address, address_map.region), "registers", registers.REGISTERS)
    is_register = in_registers & ~at_least(word, len(address_map.registers))
    fits_register = any_of(
        _selects(number, register) & ~at_least(data, register.limit)
        for register in address_map.registers.values()
        if register.writable
    )
    label("fits_register", fits_register)
    in_range = fits_signed(data, spec.weight_format.bits)
    fits_weight = label("fits_weight", ~port.write | port.whole_word & in_range)
    is_weight, is_bias = _decode(spec, port.address)
    decode = clock.when(decoding)
    weight = decode.register("host_weight", is_weight & fits_weight)
    bias = decode.register("host_bias", is_bias & fits_weight)
    register = decode.register("host_register", is_register & (~port.write | port.whole_word & fits_register))
    stored = label("host_stored", weight | bias)
    refused = named("host_refused", ~(stored | register))

    # Clearing sticky flags changes no result, so it need not disturb the stream.
    sticky = any_of(_selects(number, each) for each in address_map.having(Behaviour.STICKY))
    needs_slot = label("needs_slot", stored | register & port.write & ~sticky)
    pending = pyrtl.Register(1, "host_pending")
    goes = label("host_goes", pending & (settled | ~needs_slot))
    clock.load(pending, decoding | pending & ~goes, reset=0)
    strobe = clock.register("host_strobe", goes, reset=0)
    grant = clock.register("host_grant", goes & needs_slot, reset=0)
    barrier = clock.register("host_barrier", goes & needs_slot & port.write, reset=0)

    register_done = clock.register("host_register_done", strobe & ~stored, reset=0)
    drive(port.ready, label("host_done", register_done | weight_done))
    drive(port.error, refused)
    return HostAccess(
        clock, port.address, data, port.write, weight, bias, register, number, refused, strobe, grant, barrier
    )


def _selects(number: Wire, register: Register) -> Wire:
    return number == symbol(f"{register.name}_register", const(register.address // 4, len(number)))


def _in_region(region: Wire, name: str, code: int) -> Wire:
    return region == symbol(f"{name}_region", const(code, len(region)))


def _decode(spec: CoreSpec, address: Wire) -> tuple[Wire, Wire]:
    """Whether the address is that of a weight, and whether it is that of a bias."""
    address_map = register_map(spec)
    lane, row, unit, bank = address_map.lane, address_map.row, address_map.unit, address_map.bank

    def beyond(field: Field, count: int, name: str = "") -> Wire:
        return at_least(extract(address, field), count, name) if field.bits else const(0)

    spare = Field("spare", bank.end, address_map.region.low - bank.end)
    index = Field("index" if row.bits else "lane", lane.low, row.end - lane.low)
    last_index = (address_map.weight_address(spec.inputs - 1) & index.mask) >> index.low
    no_unit, no_bank = beyond(unit, spec.units, "unit_count"), beyond(bank, spec.banks, "bank_count")
    outside = any_of([no_unit, no_bank, beyond(spare, 1)])
    no_input = beyond(lane, spec.lanes, "lane_count")
    if row.bits:
        no_input = no_input | beyond(index, last_index + 1, "index_end")
    region = extract(address, address_map.region)
    return (
        _in_region(region, "weights", registers.WEIGHTS) & ~outside & ~no_input,
        _in_region(region, "biases", registers.BIASES) & ~outside & ~beyond(index, 1),
    )
