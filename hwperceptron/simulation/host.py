"""The host: a driver whose register accesses are SimPy events."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import simpy
from numpy.typing import ArrayLike

from hwperceptron.errors import InputError
from hwperceptron.simulation.accesses import ARRAY_WRITE, WEIGHT_WRITE, Accesses, Job, Records, Settings
from hwperceptron.simulation.bench import REQUEST, RESPONSE
from hwperceptron.spec import CoreSpec, registers
from hwperceptron.spec.arrays import RegisterArray, Role
from hwperceptron.spec.bare import refusal
from hwperceptron.spec.formats import Reals
from hwperceptron.spec.layout import Field
from hwperceptron.spec.registers import WORD_BITS, RegisterMap
from hwperceptron.values import Weights


class Host:
    """A processor on the core's AXI4-Lite port. Each method returns an event for a process to yield."""

    def __init__(
        self,
        env: simpy.Environment,
        spec: CoreSpec,
        window: RegisterMap,
        submit: Callable[[Job], None],
    ) -> None:
        self._env, self._spec, self.submit = env, spec, submit
        self.map = window
        self.reset()

    def reset(self) -> None:
        """As a driver would, it remembers what was last written to CONTROL."""
        self.control = self.map["CONTROL"].reset if self.map.registers else 0

    def read(self, *names: str) -> simpy.Event:
        """The value of the named register, or a list of the values of several."""
        addresses = [self._register(name).address for name in names]
        pick = 0 if len(names) == 1 else slice(None)
        return self._submit(addresses, False, 0, lambda responses: responses["value"][pick].tolist())

    def write(self, name: str, value: int, meant: Settings | None = None) -> simpy.Event:
        register = self._register(name)
        if not register.writable or not 0 <= value < register.limit:
            takes = f"takes 0 to {register.limit - 1}" if register.writable else "is read-only"
            raise InputError(f"cannot write {value} to {register.name}, which {takes}")
        if register.name == "CONTROL":
            self.control = value & ~register.commands
        return self._submit([register.address], True, value, meant=meant)

    def freeze(self, on: bool = True) -> simpy.Event:
        """Stop learning, or start again."""
        return self._set_control(registers.FREEZE, on)

    def hold(self, on: bool = True) -> simpy.Event:
        """Keep exemplars waiting, or let them go on."""
        return self._set_control(registers.HOLD, on)

    def set_rate(self, rate: float) -> simpy.Event:
        """The core's own rate, or that halved up to `halvings` times."""
        rates = [self._spec.rate / 2**times for times in range(1 + (self._spec.halvings or 0))]
        if rate not in rates or len(rates) == 1:
            can = ", ".join(f"{each:g}" for each in rates)
            raise InputError(f"this core's rate can be {can}; for others, build it with more halvings")
        return self.write("HALVINGS", rates.index(rate), {"rate": float(rate)})

    def clear(self) -> simpy.Event:
        """Zero every weight and bias."""
        return self._set_control(registers.CLEAR, True)

    def set_margin(self, margin: float | None) -> simpy.Event:
        """In the real units of z; `None` for the plain rule."""
        code, words = self._spec.margin_code(margin or 0), self.map.margin_words
        for number, word in enumerate(words):
            meant = {"margin": margin or 0} if word is words[-1] else None
            self.write(word.name, code >> number * WORD_BITS & (1 << WORD_BITS) - 1, meant)
        return self._set_control(registers.USE_MARGIN, margin is not None)

    def _set_control(self, flag: Field, on: bool) -> simpy.Event:
        return self.write("CONTROL", self.control & ~flag.mask | bool(on) << flag.low, {flag.name: bool(on)})

    def read_array(self, name: str) -> simpy.Event:
        """The real values of one of the stages' register arrays."""
        array = self._array(name)
        return self._submit(
            array.addresses, False, 0, lambda got: array.real(got["value"]).reshape(array.shape)
        )

    def write_array(self, name: str, values: ArrayLike, held: Reals | None = None) -> simpy.Event:
        """Write real values to all its elements, or only those that differ from what it is known to hold."""
        array = self._array(name)
        reals = np.asarray(values, float) if np.ndim(values) else np.full(array.shape, values, float)
        array.check(reals)
        reals = reals.ravel()
        if array.role is Role.VIEW or reals.max() > array.max_code * array.form.step:
            takes = "is read-only" if array.role is Role.VIEW else f"takes at most {array.max_code}"
            raise InputError(f"cannot write these values to {array.name}, which {takes}")
        changed = np.flatnonzero(reals != (np.nan if held is None else held.ravel()))
        meant = np.zeros(len(changed), ARRAY_WRITE)
        meant["array"], meant["element"], meant["value"] = (
            self.map.arrays.index(array),
            changed,
            reals[changed],
        )
        return self._submit(
            array.addresses[changed], True, array.form.quantise(meant["value"]).codes, meant=meant
        )

    def read_model_arrays(self) -> Generator[simpy.Event, Any, dict[str, Reals]]:
        """For a process to yield from: the arrays that `Weights` hold."""
        arrays = {}
        for array in self.map.arrays:
            if array.role is Role.MODEL:
                arrays[array.name] = yield self.read_array(array.name)
        return arrays

    def read_weights(self) -> simpy.Event:
        """All `Weights`, a word at a time. Freeze a learning core first for a snapshot of one moment."""
        spec = self._spec
        bank, unit, index = np.indices((spec.banks, spec.units, spec.inputs), sparse=True)
        w, bias = self.map.weight_address(index, unit, bank), self.map.bias_address(unit, bank)[..., 0]
        reading = self._submit(np.concatenate([w.ravel(), bias.ravel()]), False, 0, lambda got: got["value"])

        def read() -> Generator[simpy.Event, Any, Weights]:
            values = spec.weight_format.real((yield reading).astype(np.int32))
            arrays = yield from self.read_model_arrays()
            return Weights(values[: w.size].reshape(w.shape), values[w.size :].reshape(bias.shape), arrays)

        return self._env.process(read())

    def load_weights(self, weights: Weights, held: Weights | None = None) -> simpy.Event:
        """Write every weight, or only those that differ from what the core is known to hold.

        Exemplars are held meanwhile, so each is answered on the old weights or the new, and none on a
        mixture. A bare core cannot hold them: send it none until this is done.
        """
        weights, was_held = weights.on(self._spec), bool(self.control & registers.HOLD.mask)
        for name, values in weights.arrays.items():
            self._array(name).check(values)
        w = np.nonzero(weights.w != (np.nan if held is None else held.w))
        bias = np.nonzero(weights.bias != (np.nan if held is None else held.bias))
        meant = np.zeros(len(w[0]) + len(bias[0]), WEIGHT_WRITE)
        places = zip(w, (*bias, np.full(len(bias[0]), -1)), strict=True)
        meant["bank"], meant["unit"], meant["input"] = map(np.concatenate, places)
        meant["value"] = np.concatenate([weights.w[w], weights.bias[bias]])
        addresses = np.concatenate([self.map.weight_address(*w[::-1]), self.map.bias_address(*bias[::-1])])
        codes = self._spec.weight_format.quantise(meant["value"]).codes
        if self._spec.bare:
            return self._submit(addresses, True, codes, meant=meant)
        self.hold()
        self._submit(addresses, True, codes, meant=meant)
        for name, values in weights.arrays.items():
            self.write_array(name, values, held.arrays[name] if held else None)
        return self.hold(was_held)

    def access(
        self, addresses: ArrayLike, writes: ArrayLike = False, data: ArrayLike = 0, strobe: ArrayLike = 15
    ) -> simpy.Event:
        """Any accesses, good or bad. The value has fields `value`, `code` (0 is OKAY) and `cycle`."""
        given = np.atleast_1d(addresses)
        if given.size and not 0 <= given.min() <= given.max() < 1 << self.map.address_bits:
            raise InputError(f"this core's addresses run from 0 to {(1 << self.map.address_bits) - 1:#x}")
        return self._submit(given, writes, data, lambda responses: responses, strobe)

    def _submit(
        self,
        addresses: Any,
        writes: ArrayLike,
        data: ArrayLike,
        convert: Callable[[Records], Any] = lambda _: None,
        strobe: ArrayLike = 15,
        meant: Settings | Records | None = None,
    ) -> simpy.Event:
        requests, done = np.zeros(len(addresses), REQUEST), self._env.event()
        requests["address"], requests["writes"], requests["strobe"] = addresses, writes, strobe
        requests["data"] = np.asarray(data, np.int64).astype(np.uint32)
        if not len(requests):
            return done.succeed(convert(np.zeros(0, RESPONSE)))
        self.submit(Job(done, Accesses(requests, np.zeros(len(requests), RESPONSE), meant), convert))
        return done

    def _register(self, name: str) -> registers.Register:
        if self._spec.bare:
            raise refusal("has no registers; read and load only its weights")
        if (register := self.map.registers.get(str(name).upper())) is None:
            raise InputError(f"there is no register {name!r}; choose from {', '.join(self.map.registers)}")
        return register

    def _array(self, name: str) -> RegisterArray:
        arrays = {array.name: array for array in self.map.arrays}
        if (array := arrays.get(str(name).upper())) is None:
            known = f"choose from {', '.join(arrays)}" if arrays else "this design has none"
            raise InputError(f"there is no register array {name!r}; {known}")
        return array


def required_host(host: Host | None) -> Host:
    if host is None:
        raise InputError("a frozen core has no registers; use a learning core, or only its streams")
    return host
