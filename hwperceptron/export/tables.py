"""A core's interface as Markdown tables, made from the layouts, the register map and the timing."""

from collections.abc import Iterable, Sequence

import pyrtl

from hwperceptron._support.words import counted
from hwperceptron.design import Layer
from hwperceptron.export.fields import bit_range
from hwperceptron.export.ports import ports
from hwperceptron.spec import CoreSpec, uart
from hwperceptron.spec.arrays import RegisterArray, Role
from hwperceptron.spec.layout import Field, exemplar_layout, result_layout, weight_layout
from hwperceptron.spec.mailbox import FLAGS, SLOTS, Mailbox
from hwperceptron.spec.registers import RegisterMap, register_map
from hwperceptron.values import Weights


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def port_table(block: pyrtl.Block) -> str:
    return table(("Port", "Direction", "Bits"), ((f"`{p.name}`", p.direction, p.bits) for p in ports(block)))


def exemplar_table(spec: CoreSpec) -> str:
    layout = exemplar_layout(spec)
    body = f"1 to {layout.frames - 1}" if layout.frames > 2 else str(layout.frames - 1)
    rows = [("0", *_field(field)) for field in (layout.label, layout.learn, layout.bank) if field.bits]
    if layout.index.bits:
        rows.append((body, *_field(layout.index)))
    if layout.x.bits:
        rows.append((body, *_field(layout.x, spec.lanes)))
    return table(("Frame", "Bits", "Field", "Meaning"), rows)


def result_table(spec: CoreSpec) -> str:
    layout = result_layout(spec)
    rows = [_field(field) for field in (layout.updated, layout.bad, layout.winner, layout.fire)]
    return table(("Bits", "Field", "Meaning"), [*rows, _field(layout.z, spec.units)])


def weight_table(spec: CoreSpec) -> str:
    return table(("Bits", "Field", "Meaning"), map(_field, weight_layout(spec)))


def register_table(spec: CoreSpec) -> str:
    rows = (
        (f"0x{r.address:02X}", f"`{r.name}`", "RW" if r.writable else "R", f"0x{r.reset:X}", r.meaning)
        for r in register_map(spec).registers.values()
    )
    return table(("Address", "Register", "Access", "After reset", "Meaning"), rows)


def field_table(spec: CoreSpec) -> str:
    rows = (
        (f"`{r.name}`", *_field(field)) for r in register_map(spec).registers.values() for field in r.fields
    )
    return table(("Register", "Bits", "Field", "Meaning"), rows)


def mailbox_table(place: Mailbox) -> str:
    rows = (
        (
            f"0x{place.address(slot):02X}",
            f"`{slot.name}`",
            "R" * slot.readable + "W" * slot.writable,
            slot.meaning,
        )
        for slot in SLOTS
    )
    return table(("Address", "Register", "Access", "Meaning"), rows)


def mailbox_field_table() -> str:
    return table(("Bit of `FLAGS`", "Field", "Meaning"), map(_field, FLAGS.fields))


def command_table() -> str:
    """Of the bus uart."""
    rows = ((c.code, f"`{c.name}`", c.operands, c.reply, c.meaning) for c in uart.COMMANDS)
    return table(("Code", "Command", "Then", "Reply", "Meaning"), rows)


def status_table() -> str:
    """Of an answer on the bus uart."""
    rows = [(ending.value, f"`{ending.name}`", meaning) for ending, meaning in uart.ENDINGS.items()]
    return table(
        ("Status", "Name", "Meaning"), [*rows, (f"+ {uart.FIRST.mask}", "`FIRST`", uart.FIRST.meaning)]
    )


def address_table(spec: CoreSpec) -> str:
    """The fields of a weight's byte address."""
    window = register_map(spec)
    fields = (window.lane, window.row, window.unit, window.bank, window.region)
    return table(("Address bits", "Field", "Meaning"), (_field(field) for field in fields if field.bits))


def array_table(window: RegisterMap) -> str:
    def index(array: RegisterArray) -> str:
        fields = (field for pair in array.fields for field in pair if field.bits)
        return "; ".join(f"bits {bit_range(field)}: {field.meaning}" for field in fields)

    rows = (
        (
            f"0x{a.address:X}",
            f"`{a.name}`",
            "R" if a.role is Role.VIEW else "RW",
            f"`{a.form}`",
            index(a),
            a.meaning,
        )
        for a in window.arrays
    )
    return table(("Address", "Array", "Access", "Format", "Index in the address", "Meaning"), rows)


def timing_table(spec: CoreSpec, weights: Weights | None = None) -> str:
    """For the shortest and the longest packet, if they differ."""
    layer, layout = Layer.of(spec, weights), exemplar_layout(spec)
    timing = layer.timing
    frames = sorted({layout.fewest_frames, layout.frames})
    spans = {
        "Between exemplars, when none updates": [layer.interval(n) for n in frames],
        "From a packet's first beat to its result's last, in an idle core": [
            timing.latency(n) for n in frames
        ],
        "Taken from the datapath by an update": [timing.update_penalty(n) for n in frames],
    }
    if (late := timing.late_update_penalty(layout.frames)) > timing.update_penalty(layout.frames):
        spans["The same, at most, if the next packet is late, pauses or is faulty"] = [late]
    heads = [f"Cycles, for a packet of {counted(count, 'frame')}" for count in frames]
    return table(
        ("Span", *heads),
        ((span, *map("{:,}".format, cycles)) for span, cycles in spans.items() if any(cycles)),
    )


def _field(field: Field, count: int = 1) -> tuple[str, str, str]:
    """Bits, name and meaning of a field, or of a run of `count` of them."""
    span = bit_range(field, count)
    if count == 1:
        return span, f"`{field.name}`", field.meaning
    start = f"{field.low} + {field.bits}k" if field.low else f"{field.bits}k"
    run = f"`{field.name}[k]` starts at bit {start}"
    return span, f"`{field.name}[0]` to `{field.name}[{count - 1}]`", f"{field.meaning}; {run}"
