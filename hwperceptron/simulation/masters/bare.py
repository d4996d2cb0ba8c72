"""A sender and a receiver on the bare pins. It makes a weight packet of each of the bench's accesses."""

import pyrtl

from hwperceptron.hardware.buses import bare
from hwperceptron.hardware.buses.attachment import Attachment, Sizes
from hwperceptron.hardware.interfaces import RegisterPort, Stream
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.wires import (
    Wire,
    assemble,
    choose,
    const,
    drive,
    equals,
    extract,
    incremented,
    join,
    pick,
    resize,
    split,
)
from hwperceptron.simulation.bench import Channel
from hwperceptron.simulation.masters.disturbance import Disturbance
from hwperceptron.spec import CoreSpec, registers
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import Field, exemplar_layout, result_layout, weight_layout
from hwperceptron.spec.registers import WORD_BITS, RegisterMap

_COUNT_BITS = 3  # of packets, which tell apart more than a bare core can hold


def master(bench: Attachment, sizes: Sizes, disturbance: Disturbance) -> None:
    """It adds no cycle to the streams. In a pause it takes its offer back, and the pins carry noise."""
    packets, results = bare.pins(bare.PACKET, sends=True), bare.pins(bare.RESULT, sends=False)
    offer, answers = bench.exemplars, bench.results
    if not sizes.address_map or isinstance(bench.port.valid, pyrtl.Const):  # the bench has no host
        bench.port.refuse_all()
        marked = const(0) if sizes.address_map else None
    else:
        offer, answers = Stream.wires(len(packets.tdata)), Stream.wires(len(results.tdata))
        marked = _with_accesses(bench, sizes, sizes.address_map, disturbance, offer, answers)
    willing = ~disturbance.paused[Channel.AW]
    offered = offer.tvalid & willing
    drive(packets.tvalid, offered)
    drive(offer.tready, packets.tready & willing)
    payload = [(packets.tdata, offer.tdata), (packets.tlast, offer.tlast)]
    payload += [] if marked is None else [(pyrtl.Output(1, bare.WEIGHT_PIN), marked)]
    for number, (pin, value) in enumerate(payload):
        drive(pin, choose(offered, value, disturbance.noise[8 * number :][: len(pin)]))
    drive(answers.tdata, results.tdata)
    drive(answers.tvalid, results.tvalid)
    drive(answers.tlast, results.tlast)
    drive(results.tready, answers.tready)


def _with_accesses(
    bench: Attachment,
    sizes: Sizes,
    window: RegisterMap,
    disturbance: Disturbance,
    offer: Stream,
    answers: Stream,
) -> Wire:
    """Put a weight packet between two exemplars, and take its result out.

    Returns whether `offer` is of one.
    """
    clock, source, sink, host = bench.clock, bench.exemplars, bench.results, bench.port
    sent, inside = pyrtl.Register(1, "master_sent"), pyrtl.Register(1, "master_in_exemplar")
    marked = host.valid & ~sent & ~inside
    data, last = _weight_bytes(clock, sizes.spec, window, host, disturbance, marked & offer.tready)
    ends = offer.moves & offer.tlast
    clock.when(offer.moves & ~marked).load(inside, ~source.tlast, reset=0)
    clock.load(sent, (sent | marked & ends) & ~host.ready, reset=0)
    drive(offer.tvalid, marked | source.tvalid)
    drive(offer.tdata, choose(marked, data, source.tdata))
    drive(offer.tlast, choose(marked, last, source.tlast))
    drive(source.tready, offer.tready & ~marked)

    # Results come in order. One may come before its packet has ended, if that is too long.
    packet = clock.counter("master_packets", _COUNT_BITS, ends)
    answered = clock.counter("master_results", _COUNT_BITS, answers.moves & answers.tlast)
    turn = clock.when(marked).register("master_turn", packet, reset=0)
    got = pyrtl.Register(1, "master_got")
    ours = ~got & (marked & (packet == answered) | sent & (turn == answered))
    receiving = ours & answers.tvalid & ~disturbance.paused[Channel.R]
    drive(answers.tready, choose(ours, ~disturbance.paused[Channel.R], sink.tready))
    drive(sink.tvalid, answers.tvalid & ~ours)
    drive(sink.tdata, answers.tdata)
    drive(sink.tlast, answers.tlast)
    clock.load(got, (got | receiving & answers.tlast) & ~host.ready, reset=0)

    layout = result_layout(sizes.spec)
    result = pyrtl.Register(layout.framing.frame_bits, "master_result")
    clock.when(receiving).load(result, join([result[len(answers.tdata) :], answers.tdata]), reset=0)
    sums = [extract(result, layout.z.item(unit)) for unit in range(sizes.spec.units)]
    drive(host.ready, got & sent)
    drive(host.error, extract(result, layout.bad))
    drive(host.read_data, resize(pick(_part(host.address, window.unit), sums), WORD_BITS))
    return marked


def _weight_bytes(
    clock: Clock,
    spec: CoreSpec,
    window: RegisterMap,
    host: RegisterPort,
    disturbance: Disturbance,
    moves: Wire,
) -> tuple[Wire, Wire]:
    """The next byte of the access's packet, and whether it is the last.

    The core does all the refusing. An access that the fields cannot express is spoilt in a way that the noise
    picks: too short, too long, or for a unit or a slot that does not exist.
    """
    exemplar, fields, address = exemplar_layout(spec), weight_layout(spec), host.address
    unit, index, region = (_part(address, field) for field in (window.unit, window.lane, window.region))
    is_bias = equals(region, registers.BIASES)
    spare = _part(address, Field("spare", window.unit.end, window.region.low - window.unit.end))
    sign = host.write_data[fields.value.bits - 1 :]
    fits = host.whole_word & (equals(sign, 0) | equals(sign, -1))
    expressible = (
        (is_bias & equals(index, 0) | equals(region, registers.WEIGHTS))
        & equals(spare, 0)
        & choose(host.write, fits, resize(unit, WORD_BITS, signed=False) < const(spec.units, WORD_BITS))
    )
    wide = resize(index, fields.slot.bits + 1, signed=False)
    slot = incremented(wide, ~is_bias)
    expressible = expressible & ~slot[-1]

    noise = clock.when(~host.valid).register("master_whim", disturbance.noise, reset=0)
    cut, stretched, no_unit = (~expressible & equals(noise[:2], way) for way in (1, 2, 3))
    no_unit = no_unit & host.write & const(spec.units < 1 << fields.unit.bits)
    no_slot = ~expressible & ~cut & ~stretched & ~no_unit

    def beyond(field: Field, count: int, wrong: Wire, value: Wire) -> tuple[Field, Wire]:
        """If it is to be `wrong`, the first value out of range or the last."""
        outside = choose(noise[2], const(count, field.bits), const(-1, field.bits))
        return field, choose(wrong, outside, resize(value, field.bits, signed=False))

    parts = [beyond(fields.unit, spec.units, no_unit, unit), (fields.write, host.write)]
    parts.append(beyond(fields.slot, spec.inputs + 1, no_slot, slot))
    parts.append((fields.value, host.write_data[: fields.value.bits]))
    beats, bits = exemplar.framing.beats, exemplar.framing.frame_bits
    frame = assemble(fields.value.end, parts)
    frame = resize(join([frame, noise]), bits)  # the bits that mean nothing carry noise

    beat = pyrtl.Register(index_bits(beats + 1), "master_beat")
    last = choose(
        cut, equals(beat, beats - 2), choose(stretched, equals(beat, beats), equals(beat, beats - 1))
    )
    clock.when(moves).load(beat, choose(last, const(0, len(beat)), incremented(beat)), reset=0)
    return pick(beat, split(frame, [exemplar.framing.tdata_bits] * beats)), last


def _part(address: Wire, field: Field) -> Wire:
    return extract(address, field) if field.bits else const(0)
