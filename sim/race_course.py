"""What race.py races on: a core, and rows of which 10 to 15% update."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.packets import pack, pack_results
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout, result_layout
from hwperceptron.values import Exemplars

CYCLES = 8_000_000
_WRONG_LABEL_STEPS = 16
_AT_ONCE = 1 << 16


class Lap(NamedTuple):
    cycles: int
    seconds: float
    checksum: int

    @property
    def rate(self):
        return self.cycles / self.seconds


class UnfairError(Exception):
    """No share of wrong labels makes 10 to 15% of the exemplars update."""


def dense_rows(spec, rows, random):
    form = spec.input_format
    if form.bits == 1:
        x = random.integers(2, size=(rows, spec.inputs))
        return x, x.all(axis=1).astype(int)
    labels = random.integers(spec.classes, size=rows)
    centres = random.uniform(form.min, form.max, (spec.classes, spec.inputs))
    return 0.7 * centres[labels] + 0.3 * random.uniform(form.min, form.max, (rows, spec.inputs)), labels


def sparse_rows(spec, rows, random):
    """Events all over the weight RAM. Each row comes eight times, or its wrong label would be memorised."""
    events, band = spec.max_events, spec.inputs // spec.max_events
    index = np.tile(random.integers(band, size=(rows // 8, events)) + np.arange(events) * band, (8, 1))
    x = csr_array((np.ones(index.size), index.ravel(), np.arange(rows + 1) * events), (rows, spec.inputs))
    return x, index[:, 0] % 2


class Course:
    """Rows that come round and round, with just enough wrong labels. By default it takes about `CYCLES`."""

    def __init__(self, spec, rows=8192, epochs=None):
        self.spec, self.design, self.frames = spec, Design.of(spec), exemplar_layout(spec).frames
        penalty = self.design.layer.timing.update_penalty(self.frames)
        self.long_count = int(CYCLES / (self.frames * spec.passes + 0.125 * penalty))
        self.rows, self.count = rows, rows * epochs if epochs else self.long_count
        random = np.random.default_rng(0)
        x, labels = (sparse_rows if spec.events else dense_rows)(spec, rows, random)
        chance, low, high = random.random(rows), 0.0, 0.25
        for _ in range(_WRONG_LABEL_STEPS):
            wrong = chance < (low + high) / 2
            self.exemplars = Exemplars.quantise(spec, x, (labels + wrong) % spec.classes)
            self.updating = sum(part.updated.sum() for part in self._results(self.count)) / self.count
            if 0.11 < self.updating < 0.14:
                break
            low, high = ((low + high) / 2, high) if self.updating < 0.125 else (low, (low + high) / 2)
        if not 0.10 <= self.updating <= 0.15:
            raise UnfairError(spec.describe())
        self.packets = pack(spec, self.exemplars)
        self.out_bytes = result_layout(spec).framing.tdata_bits // 8
        self._expected = {}
        self.wake_up = self.design.layer.timing.startup + 17

    def _results(self, count):
        golden = self.design.golden()
        for first in range(0, count, _AT_ONCE):
            yield golden.present(self.exemplars, np.arange(first, min(count, first + _AT_ONCE)) % self.rows)

    def expected(self, count):
        """The checksum of the golden model's first results."""
        if count not in self._expected:
            parts = (pack_results(self.spec, part) for part in self._results(count))
            self._expected[count] = sum(map(self.checksum, parts))
        return self._expected[count]

    def checksum(self, beats):
        """The 32-bit words of TDATA, summed. Each result is one beat, with TLAST in the byte after TDATA."""
        tlast = 1 << 8 * (self.out_bytes % 4)
        return int(beats.view(np.uint32).sum(dtype=np.uint32)) - tlast * len(beats)

    def laps(self, run, count=None, tries=3):
        """`run(count)` some times, each of which must give the golden model's outputs."""
        count = count or self.long_count
        laps = [run(count) for _ in range(tries)]
        expected = self.expected(count)
        assert all((lap.checksum - expected) % 2**32 == 0 for lap in laps), (
            "the outputs differ from the golden model's"
        )
        return laps

    def best_rate(self, run, count=None, tries=3):
        return max(lap.rate for lap in self.laps(run, count, tries))

    def write_csv(self, path):
        table = np.column_stack([self.exemplars.x * self.exemplars.step, self.exemplars.labels])
        header = ",".join([*(f"x{k}" for k in range(self.spec.inputs)), "label"])
        np.savetxt(path, table, "%.12g", ",", header=header, comments="")


def random_spec(random):
    """A dense core of up to 300 inputs, 10 units and 128 multipliers. A third take a whole row at once."""
    while True:
        inputs = round(math.exp(random.uniform(math.log(4), math.log(300))))
        units = int(random.choice([1, 1, 1, 3, 4, 5, 7, 10]))
        lanes = inputs if random.random() < 1 / 3 else int(random.integers(1, min(inputs, 32) + 1))
        bits = int(random.integers(4, 13))
        fraction = int(random.integers(1, bits))
        inputs_in = f"{random.choice(['s', 's', 'u'])}{bits}/{fraction}"
        weights_in = f"s{bits + random.integers(5, 11)}/{fraction}"
        try:
            if lanes * units <= 128:
                return CoreSpec(inputs, units, lanes, inputs_in, weights_in)
        except InputError:
            continue
