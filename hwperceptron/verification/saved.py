"""A scenario as a file: the core, its initial weights and every step, with packets as beats in hex."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from hwperceptron._support.checks import whole
from hwperceptron._support.files import MARK
from hwperceptron.design import Design, Layer
from hwperceptron.engines.words import from_words, to_words
from hwperceptron.errors import InputError
from hwperceptron.model import Model
from hwperceptron.model.saved import stages_from_json, stages_json
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout
from hwperceptron.spec.registers import WORD_BITS
from hwperceptron.values import Weights
from hwperceptron.verification.decode import decode
from hwperceptron.verification.latency import has_latency
from hwperceptron.verification.script import has_registers
from hwperceptron.verification.specs import stands_alone
from hwperceptron.verification.stimulus import (
    Abandon,
    Access,
    Drain,
    Pauses,
    Preset,
    Reset,
    Scenario,
    Send,
    Step,
    Wait,
)

FORMAT = 2
MAX_BYTES = 1 << 28
_MOST_CYCLES = 1 << 28  # of one wait or reset


def scenario_text(design: Design, scenario: Scenario, mismatch: str | None) -> str:
    """JSON with a line for each step."""
    spec, weights = design.spec, design.layer.weights
    head: dict[str, Any] = {
        "about": f"{MARK}. Run it with: hwperceptron replay FILE",
        "format": FORMAT,
        "scenario": scenario.name,
        "mismatch": mismatch,
        "core": spec.options(),
        "stages": stages_json(design.stages),
        "pauses": scenario.pauses._asdict(),
        "watched": scenario.watched,
        "weights": None,
    }
    if weights is not None:
        at = np.flatnonzero(weights.w)
        head["weights"] = {
            "at": at.tolist(),
            "w": weights.w.flat[at].tolist(),
            "bias": weights.bias,
            "arrays": weights.arrays,
        }
    lines = [
        f" {json.dumps(key)}: {json.dumps(value, default=np.ndarray.tolist)},\n"
        for key, value in head.items()
    ]
    steps = ",\n".join(f"  {json.dumps(_plain(design.inlet, step))}" for step in scenario.steps)
    return f'{{\n{"".join(lines)} "steps": [\n{steps}\n ]\n}}\n'


def read_scenario(path: Path) -> tuple[Design, Scenario]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MB")
        saved = json.loads(path.read_bytes())
        if saved["format"] == 1:  # which kept a network's stages in a model file beside it
            network = Model.load(path.parent / saved["network"]).stages if "network" in saved else ()
            saved["stages"] = stages_json(network)
        elif saved["format"] != FORMAT:
            raise ValueError(f"its format is not {FORMAT}")
        spec, weights = CoreSpec.from_options(saved["core"]), None
        if given := saved["weights"]:
            w = Weights.zeros(spec).w
            w.flat[given["at"]] = given["w"]
            weights = Weights.of(spec, w, given["bias"]).with_arrays(given.get("arrays", {}))
        gaps, stalls, host, seed, overlap = Pauses(**saved["pauses"])
        pauses = Pauses(float(gaps), float(stalls), float(host), whole("seed", seed), float(overlap))
        design = Design(Layer.of(spec, weights), stages_from_json(saved["stages"]))
        steps = tuple(_step(design, step) for step in saved["steps"])
        return design, Scenario(str(saved["scenario"]), steps, pauses, bool(saved.get("watched", True)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; give a file that verify saved") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a saved scenario ({cause}); give a file that verify saved") from None


def _plain(spec: CoreSpec, step: Step) -> dict[str, Any]:
    match step:
        case Send(packets, order, timed):
            size, starts = exemplar_layout(spec).framing.tdata_bits // 8, packets.starts
            beats = (from_words(packets.beats[starts[row] : starts[row + 1], :size]) for row in order)
            lines = [" ".join(f"{beat:0{2 * size}x}" for beat in packet) for packet in beats]
            return {"timed" if timed else "send": lines}
        case Abandon(beats):
            return {"abandon": " ".join(beat[::-1].tobytes().hex() for beat in beats)}
        case Access(rows):
            return {"access": [_access_text(*row) for row in rows.tolist()]}
        case Wait(number) | Reset(number) | Preset(number):
            return {type(step).__name__.lower(): number}
    return {"drain": True}


def _access_text(address: int, writes: int, data: int, strobe: int) -> str:
    return f"write {address:x} {data:x} {strobe:x}" if writes else f"read {address:x}"


def _step(design: Design, plain: dict[str, Any]) -> Step:
    ((kind, value),) = plain.items()
    inlet = design.inlet
    layout = exemplar_layout(inlet)
    bits = layout.framing.tdata_bits
    if kind == "timed" and not (stands_alone(design) or has_latency(design)):
        raise ValueError("'timed' is not a step for this bus, or for a stage of your own")
    if kind in ("send", "timed"):
        if not value:
            raise ValueError("a step sends no packet")
        beats = []
        for packet in value:
            *body, last = _beats(packet, bits)
            beats += [*body, last | 1 << bits]
        return Send(decode(inlet, to_words(beats, bits + 1)), np.arange(len(value)), kind == "timed")
    if kind == "abandon" and has_registers(design):
        beats, most = _beats(value, bits), layout.frames * layout.framing.beats - inlet.batches
        whole("the number of beats abandoned", len(beats), 1, most)
        return Abandon(to_words(beats, bits)[:, : bits // 8])
    if kind == "access":
        return Access(np.array([_access(design, *text.split()) for text in value], np.int64).reshape(-1, 4))
    if kind == "drain":
        return Drain()
    if kind == "preset" and design.open_pipeline:
        return Preset(whole(kind, value, 0, (1 << WORD_BITS) - 1))
    if kind not in ("wait", "reset"):
        raise ValueError(f"{kind!r} is not a step")
    return (Wait if kind == "wait" else Reset)(whole(kind, value, 0, _MOST_CYCLES))


def _beats(packet: str, bits: int) -> list[int]:
    return [whole("a beat", int(beat, 16), 0, (1 << bits) - 1) for beat in packet.split()]


def _access(design: Design, verb: str, address: str, data: str = "0", strobe: str = "f") -> list[int]:
    limits = (1 << design.registers.address_bits if design.registers else 0, 1 << WORD_BITS, 16)
    at, *rest = (
        whole(verb, int(text, 16), 0, limit - 1)
        for text, limit in zip((address, data, strobe), limits, strict=True)
    )
    return [at, ["read", "write"].index(verb), *rest]
