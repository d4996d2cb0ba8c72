"""Time and memory of ever longer checked runs of fast30, to beyond a billion cycles.

usage: python sim/long_run.py
"""

import resource
import time

import numpy as np
import simpy

from hwperceptron import CheckedDevice, Exemplars, pack
from hwperceptron.spec import REFERENCE_CORES

spec, random = REFERENCE_CORES["fast30"], np.random.default_rng(0)
x = random.normal(size=(10_000, spec.inputs))
packets = pack(spec, Exemplars.quantise(spec, x, x.sum(axis=1) + random.normal(size=len(x)) > 0))

print("| Exemplars | Cycles | CPU seconds | Peak memory, MB |\n|---|---|---|---|")
for row, count in enumerate((7_000_000, 7_000_000, 70_000_000, 700_000_000)):
    env = simpy.Environment()
    with CheckedDevice(env, spec) as device:
        start = time.process_time()
        env.run(device.stream(packets, count))
        env.run(device.check_state())
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if row:  # the first run compiles
        print(
            f"| {device.scoreboard.checked:,} | {env.now:,} | {seconds:.2f} | {peak / 1024:.0f} |", flush=True
        )
