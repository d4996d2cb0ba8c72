"""Where the fields of packets, results and addresses lie, for the comment at the top of a core's file."""

from collections.abc import Iterator, Sequence

from hwperceptron._support.words import counted
from hwperceptron.design import Design
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import Field, Framing, exemplar_layout, result_layout, weight_layout
from hwperceptron.spec.mailbox import MAILBOX_BUSES, SLOTS, Mailbox
from hwperceptron.spec.registers import RegisterMap

_UPDATE = (
    "w[i] += rate * x[i] and b += rate for a unit that steps up, -= for one that steps down; both saturate"
)


def details(design: Design) -> Iterator[tuple[str, str]]:
    """Pairs of a topic and its text, to follow `describe.summary`."""
    if not design.spec.frozen:
        yield "Update", _UPDATE
    yield "Packet", _packet(design.inlet)
    yield "Result", _result(design.outlet)
    if design.registers and design.spec.bare:
        yield "Weight", f"a packet with packet_weight high: {_spans(weight_layout(design.inlet))}"
    elif design.registers:
        yield "Addresses", _addresses(design.registers)
    if design.spec.bus in MAILBOX_BUSES:
        mailbox = Mailbox.above(design.registers)
        yield "Mailbox", ", ".join(_register(slot.name, mailbox.address(slot), slot.fields) for slot in SLOTS)


def bit_range(field: Field, count: int = 1) -> str:
    """Such as `7:4` or `3`: the bits of a field, or of a run of `count` of them."""
    high = field.item(count - 1).end - 1
    return f"{high}:{field.low}" if high > field.low else str(field.low)


def _packet(spec: CoreSpec) -> str:
    layout = exemplar_layout(spec)
    header = (layout.label, layout.learn, layout.bank)
    if spec.folded:
        frames = counted(layout.frames - 1, "frame")
        if spec.events:
            frames = f"up to {frames}"
        text = f"a frame of {_spans(header)}; then {frames} of {_spans([layout.index, layout.x], spec.lanes)}"
    else:
        text = f"one frame: {_spans([*header, layout.index, layout.x], spec.lanes)}"
    text += _beats(layout.framing)
    return f"{text}; a batch is packets end to end" if spec.batches else text


def _result(spec: CoreSpec) -> str:
    layout = result_layout(spec)
    fields = (layout.updated, layout.bad, layout.winner, layout.fire, layout.z)
    return f"one frame: {_spans(fields, spec.units)}{_beats(layout.framing)}"


def _spans(fields: Sequence[Field], last_count: int = 1) -> str:
    """The bits and the name of each field that has any. The last comes `last_count` times in a row."""
    spans = []
    for number, field in enumerate(fields, 1):
        count = last_count if number == len(fields) else 1
        name = f"{field.name}[0..{count - 1}]" if count > 1 else field.name
        if field.bits:
            spans.append(f"[{bit_range(field, count)}] {name}")
    return ", ".join(spans)


def _beats(framing: Framing) -> str:
    return f"; a frame is {framing.beats:,} beats, lowest bits first" if framing.beats > 1 else ""


def _addresses(window: RegisterMap) -> str:
    """The byte address of each register, bias, weight and array."""

    def steps(*fields: Field) -> str:
        return "".join(f" + {1 << field.low}*{field.name}" for field in fields if field.bits)

    words = [_register(r.name, r.address, () if r.constant else r.fields) for r in window.registers.values()]
    words.append(f"bias=0x{window.bias_address():X}{steps(window.unit, window.bank)}")
    words.append(
        f"weight=0x{window.weight_address(0):X}{steps(window.lane, window.row, window.unit, window.bank)}"
    )
    words += [f"{array.name}=0x{array.address:X}" for array in window.arrays]
    return ", ".join(words)


def _register(name: str, address: int, flags: Sequence[Field]) -> str:
    text = f"{name}=0x{address:02X}"
    if flags:
        text += f" (from bit 0: {', '.join(flag.name for flag in flags)})"
    return text
