"""How deep a FIFO does a bursty sensor need?

usage: python sim/fifo_sizing.py

A sensor sends bursts of 24 readings to a one-lane core that learns from each. Updates make the service
time vary, and so does a DMA engine that is ready a fifth of the time, so the answer takes a simulation.
"""

import numpy as np
import simpy

from hwperceptron import CheckedDevice, CoreSpec, Exemplars, Traffic, pack
from hwperceptron.simulation import bursty

READINGS = 200_000
spec = CoreSpec(inputs=30, lanes=1)

random = np.random.default_rng(0)
x = random.normal(size=(10_000, spec.inputs))
labels = x @ random.normal(size=spec.inputs) + random.normal(size=len(x)) > 0
packets = pack(spec, Exemplars.quantise(spec, x, labels))

print("depth  dropped  most held  p99 latency")
for depth in range(4, 65, 4):
    sensor = bursty(size=24, period=1000, spacing=8)
    env = simpy.Environment()
    with CheckedDevice(env, spec, traffic=Traffic(sensor, fifo=depth, drop=True, stalls=0.8)) as device:
        env.run(device.stream(packets, READINGS))
        stats = device.statistics()
    microseconds = stats.latency.percentile(99) / stats.clock_mhz
    print(f"{depth:5}  {stats.dropped:7}  {stats.occupancy.max:9}  {microseconds:8.2f} us")
    if not stats.dropped:
        print(f"A FIFO of {depth} exemplars loses none of {READINGS:,} readings.")
        break
