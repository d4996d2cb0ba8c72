"""The weights and everything that touches them: lookup, updates, host access and clearing."""

import functools
from typing import NamedTuple

from hwperceptron.hardware.core import passes
from hwperceptron.hardware.core.host_access import HostAccess
from hwperceptron.hardware.core.overlap import Refetch
from hwperceptron.hardware.core.register_file import RegisterFile
from hwperceptron.hardware.core.rule import Steps
from hwperceptron.hardware.core.sequencer import InFlight
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.update_adder import halved, step_size
from hwperceptron.hardware.core.weight_address import bias_address, frame_row, host_choice, host_row, sweeper
from hwperceptron.hardware.core.weight_rows import to_rows
from hwperceptron.hardware.core.weight_store import BIAS, WEIGHT, WeightStore, read_only
from hwperceptron.hardware.core.weight_trees import count_saturations, read_back
from hwperceptron.hardware.core.write_port import WritePort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import field_or_zero, zero_unless
from hwperceptron.hardware.lib.marks import component, heading, label, label_row, symbol
from hwperceptron.hardware.lib.wires import Grid, Wire, any_of, choose, const, extract, named, resize, split
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, signed_bits
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import CLEAR, register_map
from hwperceptron.values import Weights


class WeightMemory(NamedTuple):
    x: list[Wire]  # these three are in the operand stage
    weights: Grid
    bias: list[Wire]
    clearing: Wire  # the weights are being initialised
    storing: Wire  # a write has not yet reached the RAM
    counting: Wire  # SATURATIONS is not yet up to date
    host_done: Wire  # pulse: the host's weight has been written, or is in `host_value`
    host_value: Wire  # zero at other times


@component("weights", "The weights and biases, and all that changes them: updates, host writes and clearing.")
def weight_memory(
    clock: Clock,
    timing: Timing,
    frames: InFlight,
    steps: Steps,
    access: HostAccess,
    csr: RegisterFile | None,
    initial: Weights | None,
    bias_row: bool = False,
) -> WeightMemory:
    """Gives each frame of the pipeline its row of weights, in stage `timing.operands`.

    In that stage one of three things may rewrite the row, and the sequencer keeps them apart. A frame on its
    refetch moves the weights of the units that take `steps`. The host replaces one weight, in the slot
    that it was granted. A sweep fills every row in turn: with `initial` after reset, and with zeros on
    CONTROL.clear. With no `csr`, nothing clears the weights and saturations are not counted.

    With `bias_row`, which needs a spare row, the biases are that row's first lane and share its adders.
    """
    spec, at = timing.spec, timing.operands
    bits = spec.weight_format.bits
    heading("On a refetch each adder moves its weight. Overridden, it gives 0 and `stored_value` is stored")
    rows: dict[str, Codes] = {} if initial is None else to_rows(spec, initial, bias_row)
    clear = csr.command("CONTROL", CLEAR) if csr else const(0)
    sweep = sweeper(clock, timing, clear, has_model=bool(rows))
    granted = access.grant & (access.weight | access.bias)
    host_slots = access.clock.delay("host_slot_late", granted, at, reset=0)
    label("host_slot", host_slots[0])
    storing = [label(f"storing_stage{n}", slot & access.write) for n, slot in enumerate(host_slots)]

    host_pass, host_unit = None, field_or_zero(access.address, register_map(spec).unit)
    if spec.passes > 1:
        host_pass, host_unit = passes.place_of_unit(access.clock, spec, host_unit)

    address = None
    if sweep.row is not None:
        streamed = frame_row(clock, spec, frames, bias_row)
        other = choose(host_slots[1], host_row(spec, access, host_pass, bias_row), sweep.row)
        address = clock.register("address", choose(host_slots[1] | sweep.stages[1], other, streamed))
    weights = WeightStore(clock, WEIGHT, (spec.lanes, spec.pass_units), bits, address, rows.get(WEIGHT))
    biases = None
    if not bias_row:
        bias_at = bias_address(spec, address)
        biases = WeightStore(clock, BIAS, (1, spec.pass_units), bits, bias_at, rows.get(BIAS))
    x, flags = _inputs(clock, timing, frames.data), frames.refetch or frames
    steps_x = _refetched_inputs(clock, timing, frames.refetch) if frames.refetch else x

    given = clock.register("stored_value", zero_unless(storing[at - 1], access.data[:bits]))
    # A register of its own, because it steers every weight's multiplexer.
    overriding = clock.register("overriding", storing[at - 1] | sweep.stages[at - 1], reset=0)
    updating = frames.updating[at]
    writing = named("writing", updating | overriding)
    port = WritePort(
        clock,
        steps,
        updating,
        overriding,
        writing,
        given,
        host_writes=storing[at],
        sweeping=sweep.stages[at],
        loading=sweep.loading,
        every_row=bool(frames.refetch) and spec.passes > 1,  # the next exemplar takes only what is written
    )

    active = _learning_lanes(spec, flags.head[at], flags.last[at])
    sizes, bias_size = _step_sizes(spec, steps_x, csr.setting("HALVINGS") if csr and spec.halvings else None)

    addressed = functools.partial(host_choice, spec, access, host_unit)
    if biases is None:
        sizes[0] = choose(flags.head[at], bias_size, resize(sizes[0], len(bias_size)))
        active[0] = const(1)
        values, chosen = weights.values, addressed("weight_chosen", host_slots[at - 1], spec.lanes)
        clipped = port.connect(weights, sizes, active, chosen)
    else:
        weight_chosen = addressed("weight_chosen", host_slots[at - 1] & access.weight, spec.lanes)
        bias_chosen = addressed("bias_chosen", host_slots[at - 1] & access.bias, 1)
        values, chosen = weights.values + biases.values, weight_chosen + bias_chosen
        clipped = port.connect(weights, sizes, active, weight_chosen)
        clipped += port.connect(biases, [bias_size], [flags.head[at]], bias_chosen)
    summed, bias = weights.values, (biases or weights).values[0]
    if frames.refetch:
        summed, bias = weights.newest(), (biases or weights).newest()[0]

    heading("Count the weights that saturated")
    counting = count_saturations(clock, csr, updating, clipped) if csr else const(0)
    heading("Read a weight for the host: an OR of all, each masked unless it is chosen")
    done, value = read_back(access.clock, host_slots[at], values, chosen)
    unwritten = label("unwritten", any_of(wire for line in (storing, sweep.stages) for wire in line[1:at]))
    return WeightMemory(x, summed, bias, sweep.stages[0], unwritten, counting, done, value)


@component("weights", "The weights and biases, which never change.")
def weight_table(
    clock: Clock, timing: Timing, frames: InFlight, weights: Weights, bias_row: bool
) -> WeightMemory:
    """As `weight_memory`, from a ROM alone."""
    spec, low = timing.spec, const(0)
    bits, rows = spec.weight_format.bits, to_rows(spec, weights, bias_row)
    address = None
    if timing.ram_stages:
        address = clock.register("address", frame_row(clock, spec, frames, bias_row))
    values = read_only(clock, WEIGHT, bits, address, rows[WEIGHT])
    biases = values if bias_row else read_only(clock, BIAS, bits, bias_address(spec, address), rows[BIAS])
    return WeightMemory(_inputs(clock, timing, frames.data), values, biases[0], low, low, low, low, low)


def _learning_lanes(spec: CoreSpec, head: Wire, last: Wire) -> list[Wire]:
    """Lanes past the last input never learn, so their weights stay zero and their inputs do not matter."""
    body = ~head if spec.folded else const(1)
    filled = spec.inputs - (spec.rows - 1) * spec.lanes
    before_last = body & ~last
    return [body if lane < filled else before_last for lane in range(spec.lanes)]


def _step_sizes(spec: CoreSpec, x: list[Wire], halvings: Wire | None) -> tuple[list[Wire], Wire]:
    """What a step up adds to the weight of each lane, and to the bias."""
    sizes = [halved(step_size(value, spec.input_format, spec.gain), halvings) for value in x]
    if spec.gain > 1:
        label_row("step", sizes)
    bias_step = symbol("bias_step", const(spec.bias_gain, max(signed_bits(0, spec.bias_gain), len(sizes[0]))))
    return sizes, halved(bias_step, halvings)


def _inputs(clock: Clock, timing: Timing, frame: Wire) -> list[Wire]:
    """Each lane's input, delayed to meet its weights. An event with no value stands for 1."""
    spec = timing.spec
    field = exemplar_layout(spec).x
    if not field.bits:
        return [const(1)]
    lanes = frame[field.low : field.item(spec.lanes - 1).end]
    for stage in range(2, timing.operands + 1):
        lanes = clock.register(f"x_stage{stage}", lanes)
    first = field._replace(low=0)
    return [named(f"x_{lane}", extract(lanes, first.item(lane))) for lane in range(spec.lanes)]


def _refetched_inputs(clock: Clock, timing: Timing, refetch: Refetch) -> list[Wire]:
    """As `_inputs`, for an overlapped update, which reads its own copy of the frames."""
    lanes, spec = refetch.inputs, timing.spec
    for stage in range(3, timing.operands + 1):
        lanes = clock.register(f"refetched_stage{stage}", lanes)
    return label_row("refetched_x", split(lanes, [spec.input_format.bits] * spec.lanes))
