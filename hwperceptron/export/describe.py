"""What a core is and how to make it again, for the top of its files."""

import hashlib
import textwrap

from hwperceptron._support.words import counted
from hwperceptron.design import Design
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import Field, Framing, exemplar_layout, result_layout, weight_layout
from hwperceptron.spec.mailbox import MAILBOX_BUSES, SLOTS, Mailbox
from hwperceptron.spec.ports import DEFAULT_PORTS
from hwperceptron.spec.registers import RegisterMap
from hwperceptron.values import Weights

_TURNED_OFF = {"events": "--no-events", "margin": "--margin=none"}  # a model may have been trained with them
_UPDATE = (
    "w[i] += rate * x[i] and b += rate for a unit that steps up, -= for one that steps down; both saturate"
)


def summary(design: Design) -> list[tuple[str, str]]:
    """Pairs of a topic and what there is to say on it."""
    spec, weights = design.spec, design.layer.weights
    held = "zero" if weights is None else f"a model's (fingerprint {_fingerprint(weights)})"
    stages = design.describe_stages()
    if hidden := hidden_fingerprint(design):
        stages.append(f"the hidden layers are built in, and their fingerprint is 0x{hidden}")
    if stages:
        stages.append("the lines below and any registers are those of its last layer")
    units = f"{spec.units:,}" + f", in {spec.passes:,} passes of {spec.pass_units:,}" * (spec.passes > 1)
    return [
        *(("Network", line) for line in stages),
        ("Inputs", f"{spec.inputs:,} x {spec.input_format}, {spec.describe_intake()}"),
        ("Units", units + (f", with {spec.banks:,} banks of weights" if spec.banks > 1 else "")),
        ("Weights", f"{spec.weight_format}; after reset, {held}"),
        ("Sum", f"z = b + sum(w[i] * x[i]), exact in s{spec.z_bits}/{spec.z_fraction}; fires when z >= 0"),
        ("Learning", design.layer.describe_learning()),
        *((type(stage).__name__, text) for stage, text in design.descriptions() if not stage.has_units),
    ]


def details(design: Design) -> list[tuple[str, str]]:
    """The same for what an update does, and where the fields lie: in a packet, in a result and in the address
    space.
    """
    inlet, outlet = design.inlet, design.outlet
    packet, result = exemplar_layout(inlet), result_layout(outlet)
    header, body = [*map(_span, (packet.label, packet.learn, packet.bank))], [_span(packet.index)]
    body.append(_span(packet.x, inlet.lanes))
    frames = f"{'up to ' * inlet.events}{counted(packet.frames - 1, 'frame')}"
    sent = f"a frame of {_listed(header)}; then {frames} of {_listed(body)}"
    if not inlet.folded:
        sent = f"one frame: {_listed(header + body)}"
    fields = [
        *map(_span, (result.updated, result.bad, result.winner, result.fire)),
        _span(result.z, outlet.units),
    ]
    lines = [] if design.spec.frozen else [("Update", _UPDATE)]
    lines += [
        ("Packet", sent + _beats(packet.framing) + "; a batch is packets end to end" * inlet.batches),
        ("Result", f"one frame: {_listed(fields)}{_beats(result.framing)}"),
    ]
    if design.registers and design.spec.bare:
        lines.append(
            ("Weight", f"a packet with packet_weight high: {_listed([*map(_span, weight_layout(inlet))])}")
        )
    elif design.registers:
        lines.append(("Addresses", _addresses(design.registers)))
    if design.spec.bus in MAILBOX_BUSES:
        mailbox = Mailbox.above(design.registers)
        lines.append(("Mailbox", _listed([_word(s.name, mailbox.address(s), s.fields) for s in SLOTS])))
    return lines


def _addresses(window: RegisterMap) -> str:
    """Of bytes."""

    def steps(*fields: Field) -> str:
        return "".join(f" + {1 << field.low}*{field.name}" for field in fields if field.bits)

    words = [_word(r.name, r.address, () if r.constant else r.fields) for r in window.registers.values()]
    words.append(f"bias=0x{window.bias_address():X}{steps(window.unit, window.bank)}")
    words.append(
        f"weight=0x{window.weight_address(0):X}{steps(window.lane, window.row, window.unit, window.bank)}"
    )
    return _listed([*words, *(f"{array.name}=0x{array.address:X}" for array in window.arrays)])


def _word(name: str, address: int, flags: tuple[Field, ...]) -> str:
    return f"{name}=0x{address:02X}" + f" (from bit 0: {_listed([each.name for each in flags])})" * bool(
        flags
    )


def _span(field: Field, count: int = 1) -> str:
    end, name = field.item(count - 1).end, f"{field.name}[0..{count - 1}]" if count > 1 else field.name
    return f"[{f'{end - 1}:' * (end - field.low > 1)}{field.low}] {name}" if field.bits else ""


def _beats(framing: Framing) -> str:
    return f"; a frame is {framing.beats:,} beats, lowest bits first" * (framing.beats > 1)


def _listed(words: list[str]) -> str:
    return ", ".join(filter(None, words))


def command(
    spec: CoreSpec, name: str, has_model: bool, language: str = "verilog", blank: bool = False
) -> list[str]:
    """Lines of a shell command that gives the same files. It names no path, so no export depends on one."""
    words = ["hwperceptron export" + " MODEL.json" * has_model, f"--name={name}", "--out=DIR"]
    words += [f"--language={language}"] * (language != "verilog") + ["--blank"] * blank
    for key, value in spec.options().items():
        if (key, value) in DEFAULT_PORTS.items() and not has_model:
            continue
        option = key.replace("_", "-")
        if value is True:
            words.append(f"--{option}")
        elif value is not None and value is not False:
            words.append(f"--{option}={value}")
        elif has_model and key in _TURNED_OFF:
            words.append(_TURNED_OFF[key])
    lines = textwrap.wrap(" ".join(words), 96, subsequent_indent="    ", break_on_hyphens=False)
    return [f"{line} \\" for line in lines[:-1]] + lines[-1:]


def hidden_fingerprint(design: Design) -> str | None:
    """Of the weights that no register shows, if there are any."""
    built_in = [weights for stage in design.stages for weights in stage.built_in_weights()]
    return _fingerprint(*built_in) if built_in else None


def _fingerprint(*layers: Weights) -> str:
    digest = hashlib.sha256()
    for values in (values for weights in layers for values in (weights.w, weights.bias)):
        digest.update((values + 0.0).astype("<f8", order="C", copy=False).data)  # adding turns -0 into 0
    return digest.hexdigest()[:12]
