"""The bare adapter: the two streams are the pins, and one more pin marks a weight packet."""

import pyrtl

from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.core.packet_check import INPUT_HEADING
from hwperceptron.hardware.interfaces import RegisterPort, Stream
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.marks import section
from hwperceptron.hardware.lib.wires import Wire, drive

PACKET, RESULT, WEIGHT_PIN = "packet_", "result_", "packet_weight"
_SIGNALS = {"data": 8, "valid": 1, "ready": 1, "last": 1}  # in the order of `Stream`

PORTS = {
    "Packets in, a byte at a time": [*(PACKET + signal for signal in _SIGNALS), WEIGHT_PIN],
    "Results out, a byte at a time": [RESULT + signal for signal in _SIGNALS],
}


def pins(prefix: str, sends: bool) -> Stream:
    def pin(signal: str, bits: int) -> Wire:
        return (pyrtl.Input if (signal == "ready") == sends else pyrtl.Output)(bits, prefix + signal)

    return Stream(*(pin(*each) for each in _SIGNALS.items()))


@section(INPUT_HEADING)
def adapter(clock: Clock, sizes: Sizes) -> Attachment:
    """A frozen core has no weight packets, and no pin for them."""
    inlet, marked = pins(PACKET, sends=False), None
    packets = inlet._replace(tready=Wire(1))  # an output cannot be read
    drive(inlet.tready, packets.tready)
    if sizes.address_map:
        marked = clock.when(packets.tready).register("in_weight", pyrtl.Input(1, WEIGHT_PIN), reset=0)
    results, port = pins(RESULT, sends=True), RegisterPort.idle(sizes.address_map)
    return Attachment(clock, packets, results, port, flush=None, weight_packet=marked)
