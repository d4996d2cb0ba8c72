"""What a core is and how to make it again, for the top of its files."""

import hashlib
import textwrap

from hwperceptron.networks import Chain
from hwperceptron.spec import CoreSpec
from hwperceptron.topology import ALONE, Topology
from hwperceptron.values import Weights


def summary(spec: CoreSpec, weights: Weights | None, topology: Topology = ALONE) -> list[tuple[str, str]]:
    """Pairs of a topic and what there is to say on it."""
    taken = f"as up to {spec.max_events:,} address events" if spec.events else f"{spec.lanes:,} per cycle"
    margin = "" if spec.margin is None else f" or when abs(z) <= {spec.margin!r}"
    held = "zero" if weights is None else f"a model's (fingerprint {_fingerprint(weights)})"
    network = [("Network", line) for line in topology.describe(spec)]
    if hidden := hidden_fingerprint(topology):
        network.append(("Network", f"the hidden layers are built in, and their fingerprint is 0x{hidden}"))
    return [
        *network,
        *[("Network", "the lines below and any registers are its main core's")] * bool(network),
        ("Inputs", f"{spec.inputs:,} x {spec.input_format}, {taken}"),
        ("Units", f"{spec.units:,}" + (f", with {spec.banks:,} banks of weights" if spec.banks > 1 else "")),
        ("Weights", f"{spec.weight_format}; {'constant,' if spec.frozen else 'after reset,'} {held}"),
        ("Sum", f"z = b + sum(w[i] * x[i]), exact in s{spec.z_bits}/{spec.z_fraction}; fires when z >= 0"),
        (
            "Learning",
            "none" if spec.frozen else f"Rosenblatt's rule at rate {spec.rate!r}, on a mistake{margin}",
        ),
    ]


def command(spec: CoreSpec, name: str, has_model: bool) -> list[str]:
    """Lines of a shell command that gives the same files. It names no path, so no export depends on one."""
    words = ["hwperceptron export" + " MODEL.json" * has_model, f"--name={name}", "--out=DIR"]
    for key, value in spec.options().items():
        option = key.replace("_", "-")
        if value is True:
            words.append(f"--{option}")
        elif value is not None and value is not False:
            words.append(f"--{option}={value}")
        elif has_model and key in ("events", "margin"):  # the model may have been trained with them
            words.append("--no-events" if key == "events" else "--margin=none")
    lines = textwrap.wrap(" ".join(words), 96, subsequent_indent="    ", break_on_hyphens=False)
    return [f"{line} \\" for line in lines[:-1]] + lines[-1:]


def hidden_fingerprint(topology: Topology) -> str | None:
    """Of the layers that no register shows, if there are any."""
    layers = topology.hidden if isinstance(topology, Chain) else ()
    return _fingerprint(*(layer.weights for layer in layers)) if layers else None


def _fingerprint(*layers: Weights) -> str:
    digest = hashlib.sha256()
    for values in (values for weights in layers for values in (weights.w, weights.bias)):
        digest.update((values + 0.0).astype("<f8", order="C", copy=False).data)  # adding turns -0 into 0
    return digest.hexdigest()[:12]
