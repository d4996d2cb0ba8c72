"""The weights and everything that touches them: lookup, updates, host access and clearing."""

import functools
import itertools
import operator
from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core import passes, update_adder
from hwperceptron.hardware.core.host_access import HostAccess
from hwperceptron.hardware.core.overlap import Refetch
from hwperceptron.hardware.core.register_file import RegisterFile
from hwperceptron.hardware.core.rule import Steps
from hwperceptron.hardware.core.sequencer import InFlight, from_header
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.weight_rows import to_rows
from hwperceptron.hardware.core.weight_store import BIAS, WEIGHT, WeightStore, address_bits, read_only
from hwperceptron.hardware.core.write_port import WritePort
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.marks import (
    component,
    heading,
    label,
    label_row,
    symbol,
)
from hwperceptron.hardware.lib.wires import (
    Grid,
    Wire,
    add,
    any_of,
    choose,
    const,
    equals,
    extract,
    incremented,
    join,
    named,
    resize,
    split,
)
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, index_bits, signed_bits
from hwperceptron.spec.layout import Field, exemplar_layout
from hwperceptron.spec.registers import CLEAR, register_map
from hwperceptron.values import Weights

_TERMS_PER_STAGE = 8  # of an OR, or of a sum of narrow counts


class WeightMemory(NamedTuple):
    x: list[Wire]  # these three are in the operand stage
    weights: Grid
    bias: list[Wire]
    clearing: Wire  # the weights are being initialised
    storing: Wire  # a write has not yet reached the RAM
    counting: Wire  # SATURATIONS is not yet up to date
    host_done: Wire  # pulse: the host's weight has been written, or is in `host_value`
    host_value: Wire  # zero at other times


class _Sweep(NamedTuple):
    """Writes to every row in turn: after reset, and on the host's command."""

    stages: list[Wire]
    row: Wire | None
    loading: Wire | None  # in the operand stage: this is the sweep after reset of a core with a model


@component("weights", "The weights and biases, and all that changes them: updates, host writes and clearing.")
def weight_memory(
    clock: Clock,
    timing: Timing,
    pipeline: InFlight,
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
    sweep = _sweep(clock, timing, csr.command("CONTROL", CLEAR) if csr else const(0), has_model=bool(rows))
    host_slots = access.clock.delay(
        "host_slot_late", access.grant & (access.weight | access.bias), at, reset=0
    )
    label("host_slot", host_slots[0])
    storing = [label(f"storing_stage{n}", slot & access.write) for n, slot in enumerate(host_slots)]

    host_pass, host_unit = None, _field(access, register_map(spec).unit)
    if spec.passes > 1:
        host_pass, host_unit = passes.place_of_unit(access.clock, spec, host_unit)

    address = None
    if sweep.row is not None:
        streamed = _frame_row(clock, spec, _addressing(pipeline), bias_row)
        other = choose(host_slots[1], _host_row(spec, access, host_pass, bias_row), sweep.row)
        address = clock.register("address", choose(host_slots[1] | sweep.stages[1], other, streamed))
    weights = WeightStore(clock, WEIGHT, (spec.lanes, spec.pass_units), bits, address, rows.get(WEIGHT))
    biases = None
    if not bias_row:
        biases = WeightStore(clock, BIAS, (1, spec.pass_units), bits, _bank(spec, address), rows.get(BIAS))
    x = steps_x = _inputs(clock, timing, pipeline.data)
    marks = pipeline.refetch or pipeline
    if pipeline.refetch:
        steps_x = _refetched_inputs(clock, timing, pipeline.refetch)

    given = clock.register("stored_value", choose(storing[at - 1], access.data[:bits], const(0, bits)))
    # A register of its own, because it steers every weight's multiplexer.
    overriding = clock.register("overriding", storing[at - 1] | sweep.stages[at - 1], reset=0)
    updating = pipeline.updating[at]
    writing = named("writing", updating | overriding)
    every_row = bool(pipeline.refetch) and spec.passes > 1  # the next exemplar takes only what is written
    port = WritePort(
        clock,
        steps,
        updating,
        overriding,
        writing,
        given,
        storing[at],
        sweep.stages[at],
        sweep.loading,
        every_row,
    )

    # Lanes past the last input never learn, so their weights stay zero and their inputs do not matter.
    body = ~marks.head[at] if spec.folded else const(1)
    filled = spec.inputs - (spec.rows - 1) * spec.lanes
    padded = body & ~marks.last[at]
    active = [body if lane < filled else padded for lane in range(spec.lanes)]
    halvings = csr.setting("HALVINGS") if csr and spec.halvings else None
    sizes = [
        update_adder.halved(update_adder.step_size(value, spec.input_format, spec.gain), halvings)
        for value in steps_x
    ]
    if spec.gain > 1:
        label_row("step", sizes)
    bias_step = symbol("bias_step", const(spec.bias_gain, max(signed_bits(0, spec.bias_gain), len(sizes[0]))))
    bias_size = update_adder.halved(bias_step, halvings)

    addressed = functools.partial(_addressed, spec, access, host_unit)
    if biases is None:
        sizes[0] = choose(marks.head[at], bias_size, resize(sizes[0], len(bias_size)))
        active[0] = const(1)
        values, chosen = weights.values, addressed("weight_chosen", host_slots[at - 1], spec.lanes)
        clipped = port.connect(weights, sizes, active, chosen)
    else:
        weight_chosen = addressed("weight_chosen", host_slots[at - 1] & access.weight, spec.lanes)
        bias_chosen = addressed("bias_chosen", host_slots[at - 1] & access.bias, 1)
        values, chosen = weights.values + biases.values, weight_chosen + bias_chosen
        clipped = port.connect(weights, sizes, active, weight_chosen)
        clipped += port.connect(biases, [bias_size], [marks.head[at]], bias_chosen)
    summed, bias = weights.values, (biases or weights).values[0]
    if pipeline.refetch:
        summed, bias = weights.newest(), (biases or weights).newest()[0]

    heading("Count the weights that saturated")
    counting = _count_saturations(clock, csr, updating, clipped) if csr else const(0)
    heading("Read a weight for the host: an OR of all, each masked unless it is chosen")
    done, value = _read_back(access.clock, host_slots[at], values, chosen)
    unwritten = label("unwritten", any_of(wire for line in (storing, sweep.stages) for wire in line[1:at]))
    return WeightMemory(x, summed, bias, sweep.stages[0], unwritten, counting, done, value)


@component("weights", "The weights and biases, which never change.")
def weight_table(
    clock: Clock, timing: Timing, pipeline: InFlight, weights: Weights, bias_row: bool
) -> WeightMemory:
    """As `weight_memory`, from a ROM alone."""
    spec, low = timing.spec, const(0)
    bits, rows = spec.weight_format.bits, to_rows(spec, weights, bias_row)
    address = None
    if timing.ram_stages:
        address = clock.register("address", _frame_row(clock, spec, pipeline, bias_row))
    values = read_only(clock, WEIGHT, bits, address, rows[WEIGHT])
    biases = values if bias_row else read_only(clock, BIAS, bits, _bank(spec, address), rows[BIAS])
    return WeightMemory(_inputs(clock, timing, pipeline.data), values, biases[0], low, low, low, low, low)


def _sweep(clock: Clock, timing: Timing, clear: Wire, has_model: bool) -> _Sweep:
    bits, stages = address_bits(timing.spec)[WEIGHT], timing.operands
    if not bits:
        once = clock.register("clearing", clear, reset=int(not has_model))
        return _Sweep(clock.delay("clearing_late", once, stages, reset=0), None, None)
    clearing = pyrtl.Register(1, "clearing")
    line = clock.delay("clearing_late", clearing, stages, reset=0)
    # The counter runs in stage 1, where the address is chosen, so it is one row behind `clearing`.
    row = clock.when(line[1]).counter("sweep_row", bits)
    clock.load(clearing, clear | clearing & ~(line[1] & equals(row, -2)), reset=1)
    if not has_model:
        return _Sweep(line, row, None)
    first = pyrtl.Register(1, "first_sweep")
    clock.load(first, first & ~clear, reset=1)
    return _Sweep(line, row, named("loading", first & line[stages]))


def _addressing(pipeline: InFlight) -> InFlight:
    """The marks in stage 1 of the frame that reads the RAM. An update's goes before one that is summed."""
    if not (refetch := pipeline.refetch):
        return pipeline

    def chosen(name: str, ours: list[Wire], theirs: list[Wire]) -> list[Wire]:
        return [theirs[0], label(name, choose(refetch.updating[1], ours[1], theirs[1]))]

    number = refetch.number and pipeline.number and chosen("row_pass", refetch.number, pipeline.number)
    return pipeline._replace(head=chosen("row_head", refetch.head, pipeline.head), number=number)


def _frame_row(clock: Clock, spec: CoreSpec, pipeline: InFlight, bias_row: bool) -> Wire:
    """The RAM address of the frame in stage 1."""
    layout, bits, parts = exemplar_layout(spec), address_bits(spec), []
    if row_bits := bits[WEIGHT] - bits[BIAS]:
        if layout.index.bits:
            row = resize(extract(pipeline.data, layout.index), row_bits)
        else:
            row = pyrtl.Register(row_bits, "row")
            following = choose(pipeline.head[1], const(0, row_bits), incremented(row))
            clock.when(pipeline.summing[1] | pipeline.updating[1]).load(row, following)
        parts.append(row | resize(pipeline.head[1], row_bits) if bias_row else row)
    if pipeline.number:
        parts.append(pipeline.number[1])
    if spec.bank_bits:
        bank = resize(extract(pipeline.data, layout.bank), spec.bank_bits)
        parts.append(from_header(clock, spec, "bank", pipeline, bank))
    return join(parts) if spec.row_bits or bits[BIAS] else const(0)


def _host_row(spec: CoreSpec, access: HostAccess, host_pass: Wire | None, bias_row: bool) -> Wire:
    """The RAM address of the weight or bias that the host asks for."""
    window, parts = register_map(spec), []
    if spec.row_bits:
        row = extract(access.address, window.row)
        parts.append(row | resize(access.bias, len(row)) if bias_row else row)
    if host_pass is not None:
        parts.append(host_pass)
    if spec.bank_bits:
        parts.append(extract(access.address, window.bank))
    return join(parts) if parts else const(0)


def _bank(spec: CoreSpec, address: Wire | None) -> Wire | None:
    """The part of a row's address that is its biases' address, if they have one."""
    bits = address_bits(spec)[BIAS]
    return address[-bits:] if address is not None and bits else None


def _inputs(clock: Clock, timing: Timing, frame: Wire) -> list[Wire]:
    """Each lane's input, delayed to meet its weights. An event with no value stands for 1."""
    spec = timing.spec
    field = exemplar_layout(spec).x
    if not field.bits:
        return [const(1)]
    lanes = frame[field.low : field.item(spec.lanes - 1).end]
    for stage in range(2, timing.operands + 1):
        lanes = clock.register(f"x_stage{stage}", lanes)
    return [
        named(f"x_{lane}", extract(lanes, field._replace(low=0).item(lane))) for lane in range(spec.lanes)
    ]


def _refetched_inputs(clock: Clock, timing: Timing, refetch: Refetch) -> list[Wire]:
    """The same for an update that has inputs of its own."""
    lanes, spec = refetch.inputs, timing.spec
    for stage in range(3, timing.operands + 1):
        lanes = clock.register(f"refetched_stage{stage}", lanes)
    return label_row("refetched_x", split(lanes, [spec.input_format.bits] * spec.lanes))


def _count_saturations(clock: Clock, csr: RegisterFile, updating: Wire, clipped: Grid) -> Wire:
    """Add the flags to SATURATIONS. The adders only run after one was set, while the result is high."""
    flags = list(itertools.chain(*clipped))
    latency = max(1, -(-index_bits(len(flags)) // index_bits(_TERMS_PER_STAGE)))
    word = label("clipped_flags", join(_in_whole_groups(flags)))
    fresh = clock.register("clipped_fresh", updating, reset=0)
    stages = pyrtl.Register(latency + 1, "clipped_stages")
    counting = label("saturations_pending", fresh | ~equals(stages, 0))
    any_clipped = label("any_clipped", fresh & ~equals(word, 0))
    clock.when(counting).load(stages, join([any_clipped, stages[:-1]]), reset=0)
    moving = clock.when(counting).when(label("adding", any_clipped | ~equals(stages, 0)))
    counts = split(word, [1] * len(word))
    for level in range(1, latency + 1):
        counts = _in_whole_groups(counts)
        groups = -(-len(counts) // _TERMS_PER_STAGE)
        plus = functools.partial(
            add, bits=min(len(flags), _TERMS_PER_STAGE**level).bit_length(), signed=False
        )
        counts = moving.row(
            f"clipped_count{level}", [functools.reduce(plus, counts[n::groups]) for n in range(groups)]
        )
    csr.counter("SATURATIONS", moving.when(stages[latency - 1]), counts[0])
    return counting


def _in_whole_groups(words: list[Wire]) -> list[Wire]:
    """With zeros added, if they need several groups, so that the groups are alike."""
    missing = -len(words) % _TERMS_PER_STAGE if len(words) > _TERMS_PER_STAGE else 0
    return words + [words[0] & const(0, len(words[0])) for _ in range(missing)]


def _read_back(clock: Clock, slot: Wire, values: Grid, chosen: Grid) -> tuple[Wire, Wire]:
    """A pulse some cycles after `slot`, and the value that was chosen then; zero at other times."""
    pairs = zip(itertools.chain(*values), itertools.chain(*chosen), strict=True)
    words, levels = _in_whole_groups([value & resize(flag, len(value)) for value, flag in pairs]), 0
    label_row("masked", words)
    while not levels or len(words) > _TERMS_PER_STAGE:
        levels += 1
        groups = (words[first : first + _TERMS_PER_STAGE] for first in range(0, len(words), _TERMS_PER_STAGE))
        words = clock.row(f"read_stage{levels}", [functools.reduce(operator.or_, group) for group in groups])
    done = label("weight_done", clock.delay("read_back", slot, levels, reset=0)[-1])
    return done, label("weight_word", functools.reduce(operator.or_, words))


def _addressed(spec: CoreSpec, access: HostAccess, unit: Wire, name: str, when: Wire, lanes: int) -> Grid:
    """By lane and unit: `when`, a cycle later, for the one that the host addresses."""

    def decoded(number: Wire, count: int, alone: bool) -> list[Wire]:
        return [const(1) if alone else equals(number, n) for n in range(count)]

    units = [when & flag for flag in decoded(unit, spec.pass_units, spec.pass_units == 1)]
    by_lane = decoded(_field(access, register_map(spec).lane), lanes, spec.lanes == 1)
    return access.clock.grid(name, [[lane & flag for flag in units] for lane in by_lane])


def _field(access: HostAccess, field: Field) -> Wire:
    return extract(access.address, field) if field.bits else const(0)
