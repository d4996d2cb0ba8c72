"""What a core is and how to make it again, for the top of its files."""

import hashlib
import textwrap

from hwperceptron.design import Design
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.ports import DEFAULT_PORTS
from hwperceptron.values import Weights

_TURNED_OFF = {"events": "--no-events", "margin": "--margin=none"}  # a model may have been trained with them


def summary(design: Design) -> list[tuple[str, str]]:
    """Pairs of a topic and what there is to say on it."""
    spec, weights = design.spec, design.layer.weights
    held = "zero" if weights is None else f"a model's (fingerprint {_fingerprint(weights)})"
    stages = design.describe_stages()
    if hidden := hidden_fingerprint(design):
        stages.append(f"the hidden layers are built in, and their fingerprint is 0x{hidden}")
    if stages:
        stages.append("the lines below and any registers are those of its last layer")
    units = f"{spec.units:,}"
    if spec.passes > 1:
        units += f", in {spec.passes:,} passes of {spec.pass_units:,}"
    if spec.banks > 1:
        units += f", with {spec.banks:,} banks of weights"
    return [
        *(("Network", line) for line in stages),
        ("Inputs", f"{spec.inputs:,} x {spec.input_format}, {spec.describe_intake()}"),
        ("Units", units),
        ("Weights", f"{spec.weight_format}; after reset, {held}"),
        ("Sum", f"z = b + sum(w[i] * x[i]), exact in s{spec.z_bits}/{spec.z_fraction}; fires when z >= 0"),
        ("Learning", design.layer.describe_learning()),
        *((type(stage).__name__, text) for stage, text in design.descriptions() if not stage.has_units),
    ]


def command(
    spec: CoreSpec, name: str, has_model: bool, language: str = "verilog", blank: bool = False
) -> list[str]:
    """Lines of a shell command that gives the same files. It names no path, so no export depends on one."""
    words = ["hwperceptron export MODEL.json" if has_model else "hwperceptron export"]
    words += [f"--name={name}", "--out=DIR"]
    if language != "verilog":
        words.append(f"--language={language}")
    if blank:
        words.append("--blank")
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
