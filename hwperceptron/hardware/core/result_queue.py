"""Where results wait for their receiver."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.interfaces import ResultStream
from hwperceptron.hardware.lib.clock import Clock, memory
from hwperceptron.hardware.lib.marks import label
from hwperceptron.hardware.lib.wires import Wire, const, drive, incremented, join, split


class Result(NamedTuple):
    """The fields of `ResultStream`, with no handshake."""

    z: list[Wire]
    winner: Wire
    updated: Wire
    bad: Wire

    @property
    def flags(self) -> Wire:
        """All but `z`, as one word. A lone unit is always the winner, which takes no bit."""
        return join([self.updated, self.bad, self.winner] if len(self.z) > 1 else [self.updated, self.bad])

    def with_flags(self, word: Wire) -> "Result":
        return Result(self.z, word[2:] if len(self.z) > 1 else const(0), word[0], word[1])


def result_register(clock: Clock, load: Wire, result: Result, ready: Wire) -> ResultStream:
    """Room for one result. Latency 1. Only `load` it when it is empty, or as its result moves on."""
    valid = pyrtl.Register(1, "out_valid")
    clock.load(valid, load | valid & ~ready, reset=0)
    z = [clock.when(load).register(f"out_z_{unit}", value, reset=0) for unit, value in enumerate(result.z)]
    held = result.with_flags(clock.when(load).register("out_flags", result.flags, reset=0))
    fields = zip(Result._fields[1:], held[1:], strict=True)
    return ResultStream(valid, ready, z, *(label(f"out_{name}", wire) for name, wire in fields))


def result_queue(clock: Clock, push: Wire, result: Result, address_bits: int) -> ResultStream:
    """Room for `2 ** address_bits` results, which must not be exceeded. Latency 2, or 1 for one result."""
    ready = Wire(1)
    if not address_bits:
        return result_register(clock, push, result, ready)
    tail, head = clock.counter("queue_tail", address_bits, push), pyrtl.Register(address_bits, "queue_head")

    def queued(name: str, fields: list[Wire]) -> list[Wire]:
        word = join(fields)
        queue = memory(name, len(word), address_bits)
        clock.write(queue, tail, word)  # the slot at the tail is always free
        return split(pyrtl.as_wires(queue[head]), map(len, fields))

    if len(result.z) > 1:  # a row of sums has a memory to itself, which a simulator can copy as whole bytes
        *z, flags = *queued("queue_z", result.z), *queued("queue_flags", [result.flags])
    else:
        *z, flags = queued("queue", [*result.z, result.flags])
    oldest = result._replace(z=z).with_flags(flags)
    pop = Wire(1)
    results = result_register(clock, pop, oldest, ready)
    drive(pop, label("queue_pop", (head != tail) & (~results.valid | ready)))
    clock.load(head, incremented(head, pop), reset=0)
    return results
