"""A processor on Wishbone."""

import pyrtl

from hwperceptron.hardware.buses import wishbone
from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.lib.wires import choose, drive, equals, resize
from hwperceptron.simulation.bench import Channel
from hwperceptron.simulation.masters.processor import processor, strobes
from hwperceptron.simulation.masters.whims import Whims
from hwperceptron.spec.mailbox import FLAGS, Mailbox


def master(bench: Attachment, sizes: Sizes, whims: Whims) -> None:
    """In a pause the pins carry noise, with CYC or STB low. On a whim it gives up a read of FLAGS."""
    bus, access, noise = wishbone.pins(sizes, master=True), processor(bench, sizes, whims), whims.noise
    begun = pyrtl.Register(1, "master_begun")
    harmless = ~access.write & equals(access.address, Mailbox.above(sizes.window).address(FLAGS))
    gives_up = harmless & whims.paused[Channel.B] & equals(noise[-8:-5], 0)
    offered = access.valid & choose(begun, ~gives_up, ~whims.paused[Channel.AW])
    drive(access.ready, bus.ack_o | bus.err_o)
    bench.clock.load(begun, offered & ~access.ready, reset=0)
    drive(bus.cyc_i, offered | noise[-1] & noise[-2])
    drive(bus.stb_i, offered | noise[-1] & ~noise[-2])
    for pin, value in (
        (bus.we_i, access.write),
        (bus.adr_i, access.address[2:]),
        (bus.sel_i, strobes(access)),
        (bus.dat_i, access.write_data),
    ):
        drive(pin, choose(offered, value, resize(noise, len(pin))))
    drive(access.read_data, bus.dat_o)
    drive(access.error, bus.err_o)
