"""The designs that faults are planted in: one of each kind small enough for proofs, and some of real size."""

from typing import Any, NamedTuple

import numpy as np

from hwperceptron.design import Design, Layer, LearningHidden, Madaline
from hwperceptron.design.buses import BUSES
from hwperceptron.spec import REFERENCE_CORES, CoreSpec
from hwperceptron.spec.scaling import GAINS, OFFSETS
from hwperceptron.training import feed_forward, layer, recurrent, symmetric
from hwperceptron.values import Weights
from hwperceptron.verification.specs import design_to_test


class Target(NamedTuple):
    design: Design
    base: CoreSpec | None = None  # a core that it is built round, whose parts get no faults


def _whole(spec: CoreSpec) -> Target:
    return Target(design_to_test(spec, None, seed=0))


def _option(spec: CoreSpec, **options: Any) -> Target:
    return Target(Design.of(spec.replace(**options)), spec)


def _scaling(spec: CoreSpec, **options: Any) -> Target:
    """With other offsets and gains for each input, as in a model. Equal ones hide a wrong address."""
    design, random = Design.of(spec.replace(**options)), np.random.default_rng(spec.inputs)
    arrays = {
        each.name: each.form.real(random.integers(each.max_code + 1, size=each.shape))
        for each in design.arrays
        if each.name in (OFFSETS, GAINS)
    }
    return Target(design.with_weights(Weights.zeros(design.spec).with_arrays(arrays)), spec)


def _network(design: Design) -> Target:
    return Target(design, design.spec)


def _fixed(units: int, inputs: int, **core: Any) -> Layer:
    random = np.random.default_rng([units, inputs])
    return layer(random.integers(-3, 4, (units, inputs)), random.integers(-1, 2, units), **core)


def _learning(last: CoreSpec, hidden: CoreSpec, recurrent: bool = False) -> Target:
    return _network(Design.of(last, None, (LearningHidden(hidden, recurrent),)))


_PLAIN = CoreSpec(3, 1, 2, "s3/1", "s5/1")
_BEHIND_HIDDEN = CoreSpec(3, 3, 2, "bipolar", "s4/0", margin=2, rule="winner")

SMALL = {
    "gate": _whole(REFERENCE_CORES["gate"]),
    "parallel": _whole(CoreSpec(3, 3, 3, "s3/1", "s5/1", margin=1)),
    "folded": _whole(CoreSpec(5, 2, 2, "u2/1", "s5/2", rate=1.5, stream_width=8)),
    "overlapped": _whole(CoreSpec(8, 2, 1, "s2/0", "s4/0")),
    "events": _whole(CoreSpec(6, 1, 1, "s2/0", "s4/0", events=True, max_events=3)),
    "banks": _whole(_PLAIN.replace(banks=3)),
    "passes": _whole(CoreSpec(3, 3, 2, "s3/1", "s5/1", passes=2)),
    "frozen": _whole(CoreSpec(4, 3, 4, "s3/1", "s5/1", frozen=True)),
    "batches": _option(_PLAIN, framing="batch"),
    **{bus: _option(_PLAIN, bus=bus) for bus in BUSES if bus != _PLAIN.bus},
    "winner": _option(CoreSpec(2, 3, 2, "s3/1", "s7/3", margin=1), rule="winner", halvings=2),
    "memory": _option(_PLAIN, memory=6, rehearse=2, balance=True, horizon=12),
    "scaler": _scaling(_PLAIN, raw_format="u4/0"),
    "hidden": _learning(_BEHIND_HIDDEN, CoreSpec(3, 2, 2, "s3/1", "s5/1")),
    "recurrent": _learning(_BEHIND_HIDDEN, CoreSpec(5, 2, 2, "u1/0", "s4/0"), recurrent=True),
    "fixed": _network(feed_forward(_fixed(3, 3, input_format="s3/1"), _fixed(1, 3, lanes=3)).design),
    "feedback": _network(recurrent(_fixed(2, 5, input_format="s3/1", lanes=2)).design),
    "madaline": _network(Design.of(_PLAIN.replace(banks=3), None, (Madaline(),))),
    "symmetric": _network(symmetric(np.zeros((4, 4)), margin=3, lanes=2, weight_format="s3/0").design),
}
LARGE = {
    "fast30": _whole(REFERENCE_CORES["fast30"]),
    "small30": _whole(REFERENCE_CORES["small30"]),
    "digits": _whole(REFERENCE_CORES["digits"].replace(passes=2, rule="winner", margin=64)),
    "events4096": _whole(CoreSpec(4096, 1, 1, "u1/0", "s16/0", events=True, max_events=64, banks=2)),
    "frozen30": _whole(CoreSpec(30, 1, 30, "s8/5", "s8/5", frozen=True)),
    "sensor": _scaling(CoreSpec(5, 1, 1, "s8/5", "s16/5"), raw_format="u12/0", memory=256, rehearse=8),
    "hidden32": _learning(
        CoreSpec(32, 4, 2, "bipolar", "s8/0", margin=16, rule="winner"), CoreSpec(16, 8, 2, "s8/5", "s16/5")
    ),
}
TARGETS = SMALL | LARGE
