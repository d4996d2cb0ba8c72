"""A processor that polls a mailbox.

It reads FLAGS, makes the one access that is then due, and reads again.
"""

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.interfaces import RegisterPort
from hwperceptron.hardware.lib.wires import (
    Wire,
    choose,
    const,
    drive,
    equals,
    extract,
    join,
    pick,
    resize,
    shifted,
    split,
)
from hwperceptron.simulation.bench import Channel
from hwperceptron.simulation.masters.disturbance import Disturbance
from hwperceptron.spec import mailbox
from hwperceptron.spec.mailbox import Mailbox, Slot
from hwperceptron.spec.registers import WORD_BITS


def processor(bench: Attachment, sizes: Sizes, disturbance: Disturbance) -> RegisterPort:
    """Its accesses, which follow each other with no gap.

    When disturbed it ignores FLAGS, or makes a stray access.
    """
    clock, source, sink, host = bench.clock, bench.exemplars, bench.results, bench.port
    place, noise = Mailbox.above(sizes.address_map), disturbance.noise
    bits, widths = place.address_bits, (1, place.address_bits, WORD_BITS, 1)

    def request(write: Wire, address: Wire, data: Wire, whole_word: Wire) -> Wire:
        return join([write, resize(address, bits, signed=False), data, whole_word])

    def at(slot: Slot) -> Wire:
        return const(place.address(slot), bits)

    present = pyrtl.Register(sum(widths), "master_request")
    bus = RegisterPort.request(clock.register("master_awake", const(1), reset=0), *split(present, widths))
    polling, hosting, sending, receiving, hosted, has_word = (
        pyrtl.Register(1, f"master_{name}")
        for name in ("polling", "hosting", "sending", "receiving", "hosted", "has_word")
    )

    careless = disturbance.paused[Channel.AR] & equals(noise[-2:], 0)
    may_receive = (extract(bus.read_data, mailbox.RESULT) | careless & noise[-3]) & ~has_word
    may_send = (extract(bus.read_data, mailbox.ROOM) | careless & noise[-4]) & source.tvalid
    stray = polling & careless & ~noise[-3] & ~noise[-4]
    free = polling & ~stray
    to_host = free & host.valid & ~(hosted & (may_receive | may_send))  # it takes turns with the streams
    to_receive = free & ~to_host & may_receive & ~(may_send & disturbance.paused[Channel.R])
    to_send = free & ~to_host & ~to_receive & may_send

    poll = request(const(0), at(mailbox.FLAGS), noise, const(1))
    following = poll
    for chosen, access in (
        (stray, request(*_stray(place, noise))),
        (to_host, request(host.write, host.address, host.write_data, host.whole_word)),
        (to_receive, request(const(0), at(mailbox.RECEIVE), noise, const(1))),
        (
            to_send,
            request(
                const(1),
                choose(source.tlast, at(mailbox.SEND_LAST), at(mailbox.SEND)),
                source.tdata,
                const(1),
            ),
        ),
    ):
        following = choose(chosen, access, following)
    on_done = clock.when(bus.ready)
    on_done.load(present, following, reset=place.address(mailbox.FLAGS) << 1)
    on_done.load(polling, ~(stray | to_host | to_receive | to_send), reset=1)
    for flag, chosen in ((hosting, to_host), (sending, to_send), (receiving, to_receive)):
        on_done.load(flag, chosen, reset=0)
    on_done.when(~polling).load(hosted, hosting, reset=0)

    drive(host.ready, bus.ready & hosting)
    drive(host.read_data, bus.read_data)
    drive(host.error, bus.error)
    drive(source.tready, bus.ready & sending & ~bus.error)
    received = bus.ready & receiving & ~bus.error
    clock.load(has_word, received | has_word & ~sink.tready, reset=0)
    drive(sink.tvalid, has_word & clock.aresetn)
    drive(sink.tdata, clock.when(received).register("master_word", bus.read_data, reset=0))
    drive(
        sink.tlast, clock.when(sink.tready & has_word).modulo_counter("master_beat", sizes.results.beats)[1]
    )
    return bus


def strobes(access: RegisterPort) -> Wire:
    """The bytes that a write enables. If it is not of a whole word, its data say which one is left out."""
    partial = pick(access.write_data[:2], [const(~(1 << byte), 4) for byte in range(4)])
    return choose(access.whole_word, const(-1, 4), partial)


def _stray(place: Mailbox, noise: Wire) -> tuple[Wire, Wire, Wire, Wire]:
    """Any access to the mailbox's part of the addresses, short of one that would send or receive a word."""
    number, upper = noise[8 : 8 + mailbox.NUMBER_BITS], noise[11:]
    offset = shifted(join([number, choose(noise[7] & noise[6], upper, const(0, len(upper)))]), 2)
    address = resize(offset, place.address_bits, signed=False) | const(place.base, place.address_bits)

    def hits(slot: Slot) -> Wire:
        return equals(address, place.address(slot))

    whole_word = (noise[4] | noise[5]) & ~hits(mailbox.SEND) & ~hits(mailbox.SEND_LAST)
    return noise[3] | hits(mailbox.RECEIVE), address, noise, whole_word
