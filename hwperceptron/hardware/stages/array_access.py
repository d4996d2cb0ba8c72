"""A stage's end of the register port: it answers for its own arrays, and passes every other access on."""

from collections.abc import Mapping

from hwperceptron.hardware.interfaces import Outputs, RegisterPort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import field_or_zero, fits_signed, or_of, zero_unless
from hwperceptron.hardware.lib.wires import Wire, any_of, at_least, choose, const, drive, equals, join, resize
from hwperceptron.spec.arrays import RegisterArray, Role
from hwperceptron.spec.formats import Format
from hwperceptron.spec.registers import UNMAPPED, WORD_BITS, RegisterMap


class ArrayAccess:
    """`address_map` is the map with this stage's arrays, and `inner` that of what lies behind it.

    `strobe` pulses a cycle after a good access to one of them begins, and the request holds until the stage's
    `answer`. A bad one goes `onward` to an unmapped address, for the layer to refuse and to flag.
    The gate lets an access in only when every stage is idle, so none waits for its turn.
    """

    def __init__(
        self, clock: Clock, address_map: RegisterMap, inner: RegisterMap, port: RegisterPort
    ) -> None:
        self._address_map, self._port = address_map, port
        self.clock, self.data, self.write = clock.when(port.valid), port.write_data, port.write
        decoded = self.clock.register("array_decoded", ~port.ready, reset=0)
        self._chosen = {
            array.name: self.clock.register(f"{array.name.lower()}_chosen", _reaches(array, port))
            for array in address_map.arrays[len(inner.arrays) :]
        }
        self.active = decoded & any_of(self._chosen.values())  # from `strobe` to the answer
        self.strobe = self.active & self.clock.register("array_fresh", ~decoded)
        beyond = at_least(port.address, 1 << inner.address_bits)
        unmapped = const(UNMAPPED << inner.region.low, inner.address_bits)
        address = choose(beyond, unmapped, port.address[: inner.address_bits])
        self.onward = RegisterPort.request(
            decoded & ~self.active, port.write, address, port.write_data, port.whole_word
        )

    def chosen(self, name: str) -> Wire:
        return self._chosen[name]

    def written(self, name: str) -> Wire:
        """A pulse, with `strobe`."""
        return self.strobe & self.write & self._chosen[name]

    def index(self, name: str, axis: int) -> tuple[Wire, Wire]:
        """The row and the lane that are addressed along an axis."""
        row, lane = self._address_map.array(name).fields[axis]
        return field_or_zero(self._port.address, row), field_or_zero(self._port.address, lane)

    def setting(self, name: str, reset: int) -> Wire:
        """The register of an array with no axes that only the host changes."""
        bits = self._address_map.array(name).form.bits
        return self.clock.when(self.written(name)).register(name.lower(), self.data[:bits], reset)

    def answer(self, values: Mapping[str, Wire], done: Wire) -> None:
        """End the access a cycle after `done` pulses, with the chosen array's code in `values`."""
        port, onward = self._port, self.onward
        words = [
            zero_unless(self._chosen[name], _word(value, self._address_map.array(name).form))
            for name, value in values.items()
        ]
        word = self.clock.when(done).register("array_word", or_of(words))
        drive(port.ready, self.clock.register("array_done", done, reset=0) | onward.ready)
        drive(port.read_data, choose(self.active, word, onward.read_data))
        drive(port.error, ~self.active & onward.error)

    def after(self, cycles: int) -> Wire:
        """`strobe`, so many cycles later."""
        return self.clock.delay(f"array_wait{cycles}", self.strobe, cycles, reset=0)[-1]

    def traced(self, outputs: Outputs) -> Outputs:
        """The outputs of what lies behind, with this stage's accesses in their trace."""
        return outputs._replace(trace=outputs.trace._replace(access=outputs.trace.access | self.strobe))


def _reaches(array: RegisterArray, port: RegisterPort) -> Wire:
    """Whether the request is a read of one of its elements, or a write that fits."""
    address, data = port.address, port.write_data
    inside = equals(address[array.offset_bits :], array.address >> array.offset_bits)
    for axis, (row, lane) in zip(array.axes, array.fields, strict=True):
        if row.end > lane.low:
            last_row, last_lane = divmod(axis.size - 1, axis.lanes)
            past_the_end = at_least(address[lane.low : row.end], (last_row << lane.bits | last_lane) + 1)
            inside = inside & ~past_the_end & ~at_least(field_or_zero(address, lane), axis.lanes)
    if array.role is Role.VIEW:
        return inside & ~port.write
    fits = fits_signed(data, array.form.bits) if array.form.signed else ~at_least(data, array.max_code + 1)
    return inside & (~port.write | port.whole_word & fits)


def _word(code: Wire, form: Format) -> Wire:
    code = join([const(1), ~code]) if form.bipolar else code
    return resize(code, WORD_BITS, form.signed)
