"""Learn online from a drifting stream, while a host takes snapshots of the weights.

usage: python sim/drifting_stream.py [TABLE]

TABLE is any table in time order with its label last, such as the Elec2 electricity prices. Without one,
the stream is a boundary that slowly turns. Each row is predicted before it is learnt, so the accuracy is
that of a deployed core. A second core in the same simulation stops learning after the first tenth.
"""

import itertools
import sys

import numpy as np
import simpy

from hwperceptron import CheckedDevice, CoreSpec, Exemplars, InputError, Traffic, pack
from hwperceptron.data import Classes, Encoder, read_table

PERIOD = 200  # cycles between rows
PARTS = 10


def read_stream(path):
    """Inputs and class numbers. Only the first tenth is used for scaling: the rest has not happened yet."""
    table = read_table(path)
    x = Encoder.fit(table.take(np.arange(len(table.labels) // PARTS))).transform(table)
    return x, Classes.fit(table).indices(table.labels)


def turning_boundary(rows=20_000):
    x, angle = np.random.default_rng(0).normal(size=(rows, 2)), np.linspace(0, np.pi, rows)
    return x, (x[:, 0] * np.cos(angle) + x[:, 1] * np.sin(angle) > 0).astype(int)


def snapshots(env, device, every, taken):
    for cycle in itertools.count(every - PERIOD // 2, every):  # between two rows
        yield env.timeout(cycle - env.now)
        yield device.host.freeze()  # so that all the words belong to one moment
        taken.append((yield device.host.read_weights()))
        yield device.host.freeze(False)


def freeze_at(env, device, cycle):
    yield env.timeout(cycle)
    yield device.host.freeze()


def main(x, labels):
    classes = int(labels.max()) + 1
    spec = CoreSpec(x.shape[1], units=1 if classes == 2 else classes)
    packets, part = pack(spec, Exemplars.quantise(spec, x, labels)), len(x) // PARTS * PERIOD
    env, taken = simpy.Environment(), []
    learner, fixed = (CheckedDevice(env, spec, traffic=Traffic()) for _ in range(2))
    env.process(snapshots(env, learner, part, taken))
    env.process(freeze_at(env, fixed, part))
    sent = [device.send(packets, arrivals=np.arange(len(x)) * PERIOD) for device in (learner, fixed)]
    env.run(env.all_of(sent))
    taken.append(env.run(learner.host.read_weights()))

    right = [event.value.results.predicted == labels for event in sent]
    print("part  learning  frozen  first unit's weights")
    for number, rows in enumerate(np.array_split(np.arange(len(x)), PARTS)):
        weights = np.array2string(taken[number].w[0, 0, :8], precision=1, suppress_small=True)
        print(f"{number + 1:4}  {right[0][rows].mean():8.1%}  {right[1][rows].mean():6.1%}  {weights}")
    print(f" all  {right[0].mean():8.1%}  {right[1].mean():6.1%}")
    print(f"Repeating the last label would score {(labels[1:] == labels[:-1]).mean():.1%}.")


if __name__ == "__main__":
    try:
        main(*(read_stream(sys.argv[1]) if sys.argv[1:] else turning_boundary()))
    except InputError as error:
        sys.exit(str(error))
