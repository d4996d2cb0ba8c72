"""The layer that learns: its components, wired together."""

from typing import NamedTuple

import pyrtl

from hwperceptron.hardware.core import comparator, passes
from hwperceptron.hardware.core.backward import backward
from hwperceptron.hardware.core.host_access import host_access
from hwperceptron.hardware.core.register_file import RegisterFile, in_registers
from hwperceptron.hardware.core.result_queue import Result, result_queue
from hwperceptron.hardware.core.rule import RuleCircuit, Steps, Summed
from hwperceptron.hardware.core.sequencer import Pipeline, Requests, from_header, sequencer
from hwperceptron.hardware.core.summed_input import summed_input
from hwperceptron.hardware.core.timing import Timing
from hwperceptron.hardware.core.weight_memory import weight_memory
from hwperceptron.hardware.interfaces import Frames, Outputs, RegisterPort, Trace
from hwperceptron.hardware.lib import marks
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import drive_all, zero_if, zero_unless
from hwperceptron.hardware.lib.marks import component
from hwperceptron.hardware.lib.wires import (
    Wire,
    any_of,
    const,
    drive,
    equals,
    extract,
    incremented,
    join,
    named,
    resize,
)
from hwperceptron.spec.formats import index_bits
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import BUSY, CLEARING, FREEZE, HOLD, USE_MARGIN, WORD_BITS, register_map
from hwperceptron.values import Weights


def learning_layer(
    clock: Clock,
    timing: Timing,
    rule: RuleCircuit,
    initial: Weights | None,
    frames: Frames,
    port: RegisterPort,
) -> Outputs:
    """Frames in, results out, and registers and weights on `port`. `timing` has the latency and the pace.

    The weights after reset are `initial`, or zero. All outputs but the port's come from registers.
    """
    spec = timing.spec
    settled, weight_done = Wire(1), Wire(1)
    access = host_access(clock, spec, port, settled, weight_done)
    csr = RegisterFile(register_map(spec), access)

    hold = csr.flag("CONTROL", HOLD)
    requests = Requests(Wire(1), Wire(1), access.grant, access.barrier, hold, Wire(1), Wire(1))
    pipeline = sequencer(clock, timing, frames, requests)
    drive(settled, pipeline.settled)

    flight, steps = pipeline.frames, Steps.wires(spec.units)
    moving, numbers = steps, (flight.refetch or flight).number
    if numbers:
        with component("passes", "The sums of the earlier passes, and the steps of the present one."):
            moving = passes.steps_of_pass(
                clock, join(steps.taken), join(steps.up), numbers[-1], spec.pass_units
            )
    stores = weight_memory(clock, timing, flight, moving, access, csr, initial)
    drive(requests.clearing, stores.clearing)
    drive(requests.storing, stores.storing)
    drive(weight_done, stores.host_done)

    valid, head = flight.summing[timing.operands :], flight.head[timing.operands :]
    z = summed_input(clock, spec, stores.x, stores.weights, stores.bias, valid, head)
    if numbers:
        with component("passes"):
            summed = flight.summing[timing.sums] & flight.last[timing.sums]
            z = passes.gathered(clock.when(marks.label("pass_summed", summed)), spec, z)

    with component(
        "rule", f"The learning rule: which units take a step. It decides in stage {timing.decision}."
    ):
        decided = _decide(clock, timing, rule, pipeline, csr, z)
        drive(requests.learns, marks.label("must_learn", any_of(decided.steps.taken)))
        on_update = clock.when(pipeline.update)
        taken = on_update.row("step_taken", decided.steps.taken) if spec.units > 1 else [const(1)]
        up = on_update.row("step_up", decided.steps.up)
        drive_all(steps.taken + steps.up, taken + up)  # they hold through the exemplar's refetch

    with component("results", "Counts each committed exemplar, and queues its result for the sink."):
        answered = pipeline.commit
        if pipeline.rehearsal:
            answered = answered & ~pipeline.rehearsal[timing.decision]
        done, result = _result(clock, timing, pipeline, answered, csr, decided)
        results = result_queue(clock, done, result, timing.queue_bits)
        unsent = pyrtl.Register(timing.queue_bits + 1, "unsent_results")
        clock.load(unsent, (incremented(unsent, answered) - results.moves)[: len(unsent)], reset=0)
        drive(requests.full, marks.label("queue_full", unsent[-1]))
        sending = marks.label("sending", ~equals(unsent, 0))

    working = [pipeline.occupied, sending, stores.counting, stores.clearing, stores.storing]
    with in_registers():
        busy = named("busy", any_of(working))
        bad_packet = marks.label("bad_packet", frames.moves & frames.bad)
    csr.status("STATUS", {BUSY: busy, CLEARING: stores.clearing})
    faults = [frames.faults & resize(bad_packet, len(frames.faults)), access.strobe & access.refused]
    csr.sticky("ERRORS", clock, bad_packet, join(faults))
    drive(port.read_data, csr.read_data() | resize(stores.host_value, WORD_BITS))
    trace = Trace(pipeline.commit, access.strobe, busy, pipeline.fetch, pipeline.fetch_address)
    return Outputs(results, trace, hold, lambda: backward(clock, timing, pipeline, stores.weights, steps))


class _Decided(NamedTuple):
    """An exemplar in the decision stage."""

    z: list[Wire]
    steps: Steps
    winner: Wire | None  # if the units were ranked
    header: Wire  # the label, and above it the learn flag


def _decide(
    clock: Clock, timing: Timing, rule: RuleCircuit, pipeline: Pipeline, csr: RegisterFile, z: list[Wire]
) -> _Decided:
    """From the sums in stage `timing.sums` to the rule's verdict in stage `timing.decision`."""
    spec, layout, at = timing.spec, exemplar_layout(timing.spec), timing.decision - 1
    label = resize(extract(pipeline.frames.data, layout.label), index_bits(spec.classes))
    learn = extract(pipeline.frames.data, layout.learn)
    if timing.ranked:  # an inference's label may be anything, and the ranking needs one that exists
        label = zero_unless(learn, label)
    header = from_header(clock, spec, "label", pipeline.frames, join([label, learn]))
    headers = [header, *clock.delay("headers", header, at)]
    labels = [marks.label(f"label_stage{stage}", each[:-1]) for stage, each in enumerate(headers)]

    def in_stage(stage: int) -> Clock:
        """A folded core only has work to do when an exemplar's last frame is there."""
        return clock.when(pipeline.ending[stage] if spec.folded or spec.passes > 1 else None)

    ranking = None
    if at > timing.sums:
        ranking, z = comparator.rank(
            [*map(in_stage, range(timing.sums, at))], z, labels[timing.sums :], spec.passes
        )
    margin = join([csr.setting(word.name) for word in register_map(spec).margin_words])
    summed = Summed(z, labels[at], labels[at - 1], margin, csr.flag("CONTROL", USE_MARGIN), ranking)
    taken, up = rule(in_stage(at - 1), spec, summed)

    bad, deciding = pipeline.bad[at], in_stage(at)
    learn = marks.label(f"learn_stage{at}", headers[at][-1])
    may_learn = marks.label("may_learn", learn & ~csr.flag("CONTROL", FREEZE) & ~bad)

    return _Decided(
        deciding.row("z", [zero_if(bad, value) for value in z]),
        Steps(deciding.row("learns", [may_learn & flag for flag in taken]), deciding.row("up", up)),
        ranking and deciding.register("winner", zero_if(bad, ranking.winner)),
        marks.label("decided_header", headers[at + 1]),
    )


def _result(
    clock: Clock, timing: Timing, pipeline: Pipeline, answered: Wire, csr: RegisterFile, decided: _Decided
) -> tuple[Wire, Result]:
    """A pulse in stage `timing.result` of an exemplar that is `answered`, and its result."""
    valid = clock.delay("committed", answered, timing.result - timing.decision, reset=0)
    clocks = [clock.when(flag) for flag in valid[:-1]]
    z, winner = decided.z, decided.winner
    if winner is None:
        winner, _, z = comparator.largest(clocks, z, spacing=timing.spec.passes, steady=timing.spec.passes)
    flags = join([pipeline.update, pipeline.bad[timing.decision], decided.header])
    for level, on_level in enumerate(clocks, 1):
        flags = on_level.register(f"result_flags{level}", flags)
    updated, bad, label, learn = flags[0], flags[1], flags[2:-1], flags[-1]
    predicted = comparator.fires(z[0]) if len(z) == 1 else winner
    on_result, wrong = clock.when(valid[-1]), marks.label("mistaken", learn & (predicted != label))
    csr.counter("EXEMPLARS", on_result.when(~bad))
    csr.counter("MISTAKES", on_result.when(~bad & wrong))
    csr.counter("UPDATES", on_result.when(updated))
    return valid[-1], Result(z, winner, updated, bad)
