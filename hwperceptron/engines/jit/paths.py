"""Paths: the logic of a cycle, written again for each of the control states that are common.

A pipeline goes through a few phases: streaming, updating, filling again. In each, most of its flags have
known values, so most of its control logic folds away. Which path a cycle takes is tested before it runs, so
a poor choice of paths costs time and never changes a result.
"""

import itertools
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwperceptron.engines.jit.graph import DagNode, reachable
from hwperceptron.engines.jit.layout import MIN_LANES, StateLayout, Store
from hwperceptron.engines.jit.profile import Profile, is_cheap_comparison, is_scalar_register
from hwperceptron.engines.jit.specialise import assuming

MAX_PATHS = 12
MAX_NODES = 40_000
"""In all paths together. A larger netlist spends its time on data, and gains little from more paths."""
MAX_ASSUMED = 80
"""Once the paths assume so many values in all, testing for another costs as much as it saves."""
MAX_CONTROLS = 128
"""From which those values are chosen."""
LEAST_SHARE = 0.01
"""Of the samples, for a path."""
_COMMON = 0.4
"""A control has one value in at least this share of the samples. Data seldom does."""
_TOGETHER = 0.75
"""A value joins a control state if it holds in this share of that state's samples."""
_SEEDS = 24
"""Values around which a control state is sought, for each path."""

Values = dict[DagNode, int]
SampleSet = int
"""Some of the samples, as a bit for each."""


class Path(NamedTuple):
    assumed: Values
    """What registers and comparisons must be for a cycle to take it."""
    stores: list[Store]
    share: float
    """Of all cycles, those that are expected to."""
    profile: Profile


def forecast_path(
    layout: StateLayout, stores: list[Store], profile: Profile, usual: Mapping[str, int]
) -> list[Path]:
    """The path on which the registers in `usual` have those values, if it differs from `stores`."""
    values = {layout.scalars[name]: value for name, value in usual.items() if name in layout.scalars}
    live, assumed = assuming(layout, values, stores)
    return [Path(assumed, live, 0.8, profile)] if assumed else []


def sampled_paths(layout: StateLayout, stores: list[Store], profile: Profile) -> list[Path]:
    """Each is for the commonest control state of the samples that no earlier path takes."""
    values = [
        (control, value)
        for control in _controls(layout, stores, profile)[:MAX_CONTROLS]
        for value, share in profile.shares(control).items()
        if share >= LEAST_SHARE
    ]
    holds = [_as_samples(profile.equal(*pair)) for pair in values]
    size = len(reachable((node for store in stores for node in store.values), set()))
    paths: list[Path] = []
    left = np.ones(len(profile), bool)
    while values and len(paths) < min(MAX_PATHS, 1 + MAX_NODES // size) and left.mean() >= LEAST_SHARE:
        untaken = _as_samples(left)
        state = _commonest_state([samples & untaken for samples in holds])
        live, assumed = assuming(layout, dict(values[k] for k in state), stores)
        taken = np.all([left, *(profile.equal(*pair) for pair in assumed.items())], axis=0)
        if not assumed or taken.mean() < LEAST_SHARE:
            break
        paths.append(Path(assumed, live, float(taken.mean()), profile.among(taken)))
        left &= ~taken
        if sum(len(path.assumed) for path in paths) >= MAX_ASSUMED:
            break
    return paths


def known_after(layout: StateLayout, path: Path) -> Values:
    """The registers whose values are certain after a cycle on this path."""
    known = {node: value for node, value in path.assumed.items() if is_scalar_register(node)}
    for register, stores in _by_register(layout, path.stores).items():
        known.pop(register, None)
        if len(stores) == 1 and not stores[0].guard and stores[0].values[0].op == "const":
            known[register] = stores[0].values[0].param
    return known


def _controls(layout: StateLayout, stores: list[Store], profile: Profile) -> list[DagNode]:
    """The registers and comparisons that decide which stores are made, and those that decide them."""
    loads, seen, found = _by_register(layout, stores), set[DagNode](), []
    logic = reachable((node for store in stores for node in store.values), set())
    roots = [node for store in stores for node in store.guard]
    roots += [node for node in _lone_comparisons(logic) if len(profile.shares(node)) == 1]
    while roots:
        nodes, roots = reachable(roots, seen), []
        for node in nodes:
            own = loads.get(node, [])
            # A word that is loaded now and then, such as a weight, may well not keep its sampled value.
            holds_data = node.width > 1 and any(store.guard and not store.overrides for store in own)
            if holds_data or not (is_scalar_register(node) or is_cheap_comparison(node)):
                continue
            if max(profile.shares(node).values(), default=0) >= _COMMON:
                found.append(node)
                roots += [value for store in own for value in store.values]
    return found


def _lone_comparisons(nodes: list[DagNode]) -> list[DagNode]:
    """The cheap ones, but for decoders: a value that is compared with each unit's number is data."""
    comparisons = [node for node in nodes if is_cheap_comparison(node)]
    uses = Counter(node.args[0] for node in comparisons)
    return [node for node in comparisons if uses[node.args[0]] < MIN_LANES]


def _commonest_state(holds: list[SampleSet]) -> list[int]:
    """Values that are many and often hold all at once, by number. Each of `holds` says when one does."""
    best, best_score, tried = [], 0, set[int]()
    commonest_first = sorted(range(len(holds)), key=lambda value: -holds[value].bit_count())
    seeds = (value for value in commonest_first if holds[value] and value not in tried)
    for seed in itertools.islice(seeds, _SEEDS):
        state, samples = _state_around(seed, holds)
        tried.update(state)
        if (score := samples.bit_count() * len(state) ** 2) > best_score:
            best, best_score = state, score
    return best


def _state_around(seed: int, holds: list[SampleSet]) -> tuple[list[int], SampleSet]:
    """A value and those that mostly come with it, and the samples in which they all hold."""
    state, samples, others = list[int](), holds[seed], list(range(len(holds)))
    while True:
        counts = {value: (holds[value] & samples).bit_count() for value in others}
        total = samples.bit_count()
        state += [value for value, count in counts.items() if count == total]
        others = [value for value, count in counts.items() if 0 < count < total]
        likeliest = max(others, key=counts.__getitem__, default=None)
        if likeliest is None or counts[likeliest] < _TOGETHER * total:
            return state, samples
        samples &= holds[likeliest]


def _as_samples(chosen: NDArray[np.bool_]) -> SampleSet:
    return int.from_bytes(np.packbits(chosen).tobytes())


def _by_register(layout: StateLayout, stores: list[Store]) -> dict[DagNode, list[Store]]:
    """The stores of each scalar register."""
    found: dict[DagNode, list[Store]] = {}
    for store in stores:
        if store.address is None and store.column.count == 1:
            found.setdefault(layout.fields(store.column)[0], []).append(store)
    return found
