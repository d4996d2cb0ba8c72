"""Seeded random cores, and designs that are built round them."""

import contextlib
import functools
from typing import Any

import numpy as np

from hwperceptron.design import Design, LearningHidden
from hwperceptron.errors import InputError
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.arrays import Role
from hwperceptron.spec.formats import Format, index_bits
from hwperceptron.spec.mailbox import MAILBOX_BUSES
from hwperceptron.values import Weights
from hwperceptron.verification.specs import random_weights

_KINDS = {"parallel": 0.25, "folded": 0.2, "many rows": 0.2, "events": 0.25, "frozen": 0.1}
_CHANCES = {"winner": 0.5, "halvings": 0.2, "memory": 0.3, "scaler": 0.3, "hidden": 0.3, "mailbox": 0.15}
_HIDDEN_KINDS = ("dense", "events", "recurrent")


def random_core(seed: int) -> tuple[CoreSpec, Weights | None]:
    """A small core of any kind, and for one in four its weights after reset. Every option varies."""
    random = np.random.default_rng([seed, 5])
    while True:
        with contextlib.suppress(InputError):  # the draw could not be exact
            spec = _draw(random)
            return spec, random_weights(spec, seed) if spec.frozen or random.random() < 0.25 else None


def random_design(seed: int) -> Design:
    """A random core, perhaps with the rule winner, halvings, a memory, a scaler, a mailbox or hidden units.

    Those are chosen first, so that a choice is not made rarer by the many cores that cannot have it.
    """
    random = np.random.default_rng([seed, 7])
    wanted = {name for name, chance in _CHANCES.items() if random.random() < chance}
    hidden = random.choice(_HIDDEN_KINDS) if "hidden" in wanted else None
    if hidden == "recurrent":
        wanted.discard("memory")
    stages: tuple[LearningHidden, ...]
    while True:
        with contextlib.suppress(InputError):
            spec, stages = _draw(random), ()
            if hidden:
                spec, stages = _behind_hidden_units(random, spec, hidden)
            design = Design.of(spec.replace(**_options(random, spec, wanted)), None, stages)
            return _with_random_weights(design, seed) if spec.frozen or random.random() < 0.25 else design


def _size(random: np.random.Generator, most: int) -> int:
    """From 1 to `most`, each octave as likely as any other."""
    return int(np.exp(random.uniform(0, np.log(most + 1))))


def _sometimes(random: np.random.Generator, chance: float, value: int) -> int | None:
    return value if random.random() < chance else None


def _options(random: np.random.Generator, spec: CoreSpec, wanted: set[str]) -> dict[str, Any]:
    options: dict[str, Any] = {"rule": "winner"} if "winner" in wanted else {}
    if "mailbox" in wanted:
        options["bus"] = random.choice(MAILBOX_BUSES)
    if "halvings" in wanted:
        halvings, w = _size(random, 4), spec.weight_format
        options |= {"halvings": halvings, "weight_format": Format(w.bits + halvings, w.fraction + halvings)}
    if "scaler" in wanted:
        bits = 1 + _size(random, 23)
        options["raw_format"] = Format(bits, int(random.integers(bits + 1)), bool(random.integers(2)))
    if "memory" in wanted:
        slots = _size(random, 80)
        options |= {"memory": slots, "rehearse": _size(random, 6), "balance": bool(random.random() < 0.4)}
        options["horizon"] = _sometimes(random, 0.4, slots - 1 + _size(random, 100))
    return options


def _behind_hidden_units(
    random: np.random.Generator, drawn: CoreSpec, kind: str
) -> tuple[CoreSpec, tuple[LearningHidden]]:
    """The hidden layer has the inputs and formats that were drawn, and the last layer has the units."""
    units, recurrent = _size(random, 12), kind == "recurrent"
    if drawn.events != (kind == "events"):
        raise InputError("the core that was drawn is of another kind")
    own = CoreSpec(
        drawn.inputs + units * recurrent,
        _size(random, units),
        drawn.lanes,
        drawn.input_format,
        drawn.weight_format,
        events=drawn.events,
        max_events=drawn.max_events,
    )
    last = CoreSpec(
        units,
        drawn.units,
        units if drawn.frozen else _size(random, units),
        "bipolar",
        Format(2 + _size(random, 10)),
        margin=_sometimes(random, 0.6, _size(random, 40)),
        stream_width=drawn.stream_width,
        frozen=drawn.frozen,
        rule="winner",
    )
    return last, (LearningHidden(own, recurrent),)


def _with_random_weights(design: Design, seed: int) -> Design:
    random = np.random.default_rng([seed, 8])
    arrays = {
        array.name: array.form.real(
            random.integers(array.form.min_code, array.form.max_code + 1, array.shape)
        )
        for array in design.arrays
        if array.role is Role.MODEL
    }
    return design.with_weights(random_weights(design.spec, seed).with_arrays(arrays))


def _draw(random: np.random.Generator) -> CoreSpec:
    size, sometimes = functools.partial(_size, random), functools.partial(_sometimes, random)
    kind = random.choice(list(_KINDS), p=list(_KINDS.values()))
    inputs = size(600) if kind == "events" else size(16) + (kind == "folded")
    lanes = {"folded": size(max(1, inputs - 1)), "events": 1, "many rows": size(3)}.get(kind, inputs)
    if kind == "many rows":  # enough for an update to overlap the next sum
        inputs += 7 * lanes
    bits = size(32)
    x = Format(bits, int(random.integers(bits + 2)), bool(random.integers(2)))
    x = Format.parse("bipolar") if random.random() < 0.12 else x
    rate, rate_bits = (1.0, 0) if random.integers(2) else (size(15), int(random.integers(4)))
    fraction = x.fraction + rate_bits + int(random.choice([0, 0, 1, 3]))
    w = Format(min(32, int(random.choice([1 + size(31), index_bits(size(64)) + 2 + bits]))), fraction)
    return CoreSpec(
        inputs,
        units=sometimes(0.5, size(6)) or 1,
        lanes=lanes,
        input_format=x,
        weight_format=w,
        rate=rate / 2**rate_bits,
        margin=(size(1 << w.bits) - 1) * w.step if random.random() < 0.3 else None,
        events=kind == "events",
        max_events=size(24) if kind == "events" else None,
        banks=sometimes(0.3 * (kind != "frozen"), size(9)) or 1,
        stream_width=sometimes(0.3, 8 * size(16)),
        frozen=kind == "frozen",
        passes=sometimes(0.5 * (kind != "frozen"), 1 + size(5)) or 1,
    )
