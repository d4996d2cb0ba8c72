"""Which Boolean functions does one unit learn? Exactly the threshold functions, each within its bound.

    python sim/boolean_functions.py            # 2, 3 and 4 inputs: 14, 104 and 1,882 (OEIS A000609)
    python sim/boolean_functions.py 2 3

Every function has a weight bank of its own in one simulated core, and every exemplar is checked against the
golden model. No epoch limit decides the count: a function is learnt when an epoch makes no update, and is
never learnt when its weights come back to where an earlier epoch left them.
"""

import argparse
import itertools
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwperceptron import CoreSpec
from hwperceptron.analysis import analyze_inputs
from hwperceptron.conformance import CheckedCore
from hwperceptron.packets import pack
from hwperceptron.values import Exemplars


class Census(NamedTuple):
    """An entry per function. Bit `r` of a function's number is its output on row `r`."""

    learnt: NDArray[np.bool_]
    updates: NDArray[np.int64]
    separable: NDArray[np.bool_]
    bounds: NDArray[np.int64]

    @property
    def agrees(self) -> bool:
        within = self.updates[self.learnt] <= self.bounds[self.learnt]
        return bool((self.learnt == self.separable).all() and within.all())


def learn_all(
    spec: CoreSpec, x: NDArray[np.int64], outputs: NDArray[np.int64]
) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Whether the core learns each row of `outputs`, and its updates until that was known."""
    functions, rows = outputs.shape
    spec = spec.replace(banks=functions)
    banks = np.arange(functions).repeat(rows)
    packets = pack(spec, Exemplars.quantise(spec, np.tile(x, (functions, 1)), outputs.ravel(), banks=banks))
    learnt, updates = np.zeros(functions, bool), np.zeros(functions, np.int64)
    active, earlier, epoch = np.arange(functions), np.zeros((functions, spec.inputs + 1)), 0
    with CheckedCore(spec) as core:
        while len(active):
            results = core.present(packets, (active[:, None] * rows + np.arange(rows)).ravel()).results
            assert results is not None
            counts = results.updated.reshape(-1, rows).sum(axis=1)
            updates[active] += counts
            learnt[active] = counts == 0
            weights = core.weights()
            now = np.column_stack([weights.w[:, 0], weights.bias])
            active = active[(now != earlier)[active].any(axis=1) & (counts > 0)]
            epoch += 1
            if epoch.bit_count() == 1:  # Brent's method: ever longer waits catch a cycle of any length
                earlier = now
    return learnt, updates


def census(inputs: int) -> Census:
    spec = CoreSpec(inputs, input_format="u1/0", weight_format="s8/0")
    x = np.array(list(itertools.product((0, 1), repeat=inputs)))
    outputs = np.arange(2 ** len(x))[:, None] >> np.arange(len(x)) & 1
    separable, bounds = np.zeros(len(outputs), bool), np.zeros(len(outputs), np.int64)
    for function, labels in enumerate(outputs):
        analysis = analyze_inputs(x, labels, spec)
        if analysis.separable is None:
            raise RuntimeError(f"the analysis leaves function {function} undecided")
        separable[function], bounds[function] = analysis.separable, analysis.update_bound or 0
    return Census(*learn_all(spec, x, outputs), separable, bounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="*", type=int, help="1 to 4 (default: 2 3 4)")
    sizes = parser.parse_args().inputs or [2, 3, 4]
    if not set(sizes) <= {1, 2, 3, 4}:
        parser.error("give 1 to 4 inputs; 5 have over four billion functions")
    print("inputs  functions  learnt  separable  most updates  most of a bound  agree")
    failed = False
    for inputs in sizes:
        found = census(inputs)
        updates, bounds = found.updates[found.separable], found.bounds[found.separable]
        print(
            f"{inputs:6}  {len(found.learnt):9,}  {found.learnt.sum():6,}  {found.separable.sum():9,}  "
            f"{updates.max():12}  {(updates / bounds).max():15.0%}  {'yes' if found.agrees else 'NO':>5}",
            flush=True,
        )
        failed |= not found.agrees
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
