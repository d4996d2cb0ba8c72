"""The mailbox, which puts both streams behind a register port. `spec.mailbox` declares its registers."""

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment
from hwperceptron.hardware.buses.beats import flush_command
from hwperceptron.hardware.interfaces import RegisterPort, Stream
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.marks import component, label, symbol
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    assemble,
    choose,
    const,
    drive,
    equals,
    extract,
    resize,
)
from hwperceptron.spec import mailbox as declared
from hwperceptron.spec.mailbox import Slot
from hwperceptron.spec.registers import WORD_BITS, RegisterMap

INTERRUPT = "irq"


def mailbox(clock: Clock, address_map: RegisterMap | None, host: RegisterPort) -> Attachment:
    """Answers an access to its own registers in the same cycle, and passes any other on to the design.

    It never makes the bus wait, since a processor that waited to send could not receive. A word that it
    cannot take or give is refused, and `FLAGS.missed` tells that to a processor that sees no bus errors.
    """
    exemplars, results = Stream.wires(WORD_BITS), Stream.wires(WORD_BITS)
    label("word_taken", exemplars.tready)
    label("result_word", results.tdata)
    label("has_result", results.tvalid)
    if address_map:
        ours = label("in_mailbox", host.address[-1])
        valid = label("core_access", host.valid & ~ours)
        port = RegisterPort.request(valid, host.write, host.address[:-1], host.write_data, host.whole_word)
        asked = flush_command(address_map, port)
    else:
        ours, port, asked = const(1), RegisterPort.idle(None), const(0)

    with component("mailbox", "Registers that send exemplars and receive results, and the interrupt."):
        word = label("mailbox_word", host.address[2 : -1 if address_map else None])
        mine = label("mailbox_access", host.valid & ours)

        def accessed(slot: Slot, write: bool) -> Wire:
            selected = word == symbol(f"{slot.name}_register", const(slot.number, len(word)))
            way = host.write & host.whole_word if write else ~host.write
            return label(f"{'writes' if write else 'reads'}_{slot.name.lower()}", mine & selected & way)

        writes = {slot: accessed(slot, True) for slot in declared.SLOTS if slot.writable}
        reads = {slot: accessed(slot, False) for slot in declared.SLOTS if slot.readable}

        # A flush comes after the word that is held, as it did on the bus.
        holding, flushing = pyrtl.Register(1, "holding"), pyrtl.Register(1, "flush_waiting")
        clock.load(flushing, asked | flushing & holding, reset=0)
        room = label("room", ~holding & ~flushing)
        sending = label("sending", writes[declared.SEND] | writes[declared.SEND_LAST])
        clock.load(holding, sending & room | holding & ~exemplars.tready, reset=0)
        on_send = clock.when(sending & room)
        drive(exemplars.tvalid, holding)
        drive(exemplars.tdata, on_send.register("held_word", host.write_data))
        drive(exemplars.tlast, on_send.register("held_last", writes[declared.SEND_LAST]))
        drive(results.tready, reads[declared.RECEIVE])

        missing = label("missing", sending & ~room | reads[declared.RECEIVE] & ~results.tvalid)
        missed = pyrtl.Register(1, "missed")
        cleared = writes[declared.FLAGS] & extract(host.write_data, declared.MISSED)
        clock.load(missed, missing | missed & ~cleared, reset=0)
        shown = [(declared.ROOM, room), (declared.RESULT, results.tvalid), (declared.MISSED, missed)]
        flags = label("flags", assemble(declared.MISSED.end, shown))
        enabled = clock.when(writes[declared.INTERRUPTS]).register(
            "interrupts", host.write_data[: len(flags)], reset=0
        )
        interrupt = clock.register("interrupt", ~equals(flags & enabled, 0), reset=0)

        value = const(0, WORD_BITS)
        for read, source in (
            (reads[declared.FLAGS], flags),
            (reads[declared.INTERRUPTS], enabled),
            (reads[declared.RECEIVE] & results.tvalid, results.tdata),
        ):
            value = choose(read, resize(source, WORD_BITS, signed=False), value)
        refused = label("mailbox_refused", missing | ~any_of([*writes.values(), *reads.values()]))
        drive(host.ready, label("bus_done", mine | port.ready))
        drive(host.error, label("bus_error", choose(ours, refused, port.error)))
        drive(host.read_data, label("bus_word", choose(ours, value, port.read_data)))
        flush = label("flush_now", flushing & ~holding) if address_map else None
    drive(pyrtl.Output(1, INTERRUPT), interrupt)
    return Attachment(clock, exemplars, results, port, flush, holding)
