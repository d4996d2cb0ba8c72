"""A processor on Wishbone."""

import pyrtl

from hwperceptron.hardware.buses import wishbone
from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.lib.wires import choose, const, drive, equals, resize
from hwperceptron.simulation.bench import Channel
from hwperceptron.simulation.masters.disturbance import Disturbance
from hwperceptron.simulation.masters.processor import processor, strobes
from hwperceptron.spec.mailbox import FLAGS, Mailbox


def master(bench: Attachment, sizes: Sizes, disturbance: Disturbance) -> None:
    """In a pause the pins carry noise, with CYC or STB low. When disturbed it gives up a read of FLAGS or of
    ID.

    After giving up on ID, which is slow to answer, it reads FLAGS, which must not get ID's answer.
    """
    bus, access, noise = (
        wishbone.pins(sizes, master=True),
        processor(bench, sizes, disturbance),
        disturbance.noise,
    )
    begun, detour = pyrtl.Register(1, "master_begun"), pyrtl.Register(1, "master_detour")
    flags = const(Mailbox.above(sizes.address_map).address(FLAGS), len(access.address))
    reads_flags = ~access.write & (access.address == flags)
    reads_id = (
        ~access.write & equals(access.address, sizes.address_map["ID"].address)
        if sizes.address_map
        else const(0)
    )
    gives_up = disturbance.paused[Channel.B] & (
        reads_flags & equals(noise[-8:-5], 0) | reads_id & noise[-6] & ~detour
    )
    offered, answered = (
        access.valid & choose(begun, ~gives_up, ~disturbance.paused[Channel.AW]),
        bus.ack_o | bus.err_o,
    )
    drive(access.ready, answered & ~detour)
    bench.clock.load(detour, begun & gives_up & reads_id | detour & ~answered, reset=0)
    bench.clock.load(begun, offered & ~answered, reset=0)
    drive(bus.cyc_i, offered | noise[-1] & noise[-2])
    drive(bus.stb_i, offered | noise[-1] & ~noise[-2])
    for pin, value in (
        (bus.we_i, access.write),
        (bus.adr_i, choose(detour, flags, access.address)[2:]),
        (bus.sel_i, strobes(access)),
        (bus.dat_i, access.write_data),
    ):
        drive(pin, choose(offered, value, resize(noise, len(pin))))
    drive(access.read_data, bus.dat_o)
    drive(access.error, bus.err_o)
