"""Two pipelined trees over a row of weights: the count of saturations, and the host's read."""

import functools
import itertools
import math

import pyrtl

from hwperceptron.hardware.core.register_file import RegisterFile
from hwperceptron.hardware.lib.clock import Clock
from hwperceptron.hardware.lib.idioms import bits_of, or_of
from hwperceptron.hardware.lib.marks import label, label_row
from hwperceptron.hardware.lib.wires import Grid, Wire, add, const, equals, join, resize
from hwperceptron.spec.formats import index_bits

_TERMS_PER_STAGE = 8  # of an OR, or of a sum of narrow counts


def count_saturations(clock: Clock, csr: RegisterFile, updating: Wire, clipped: Grid) -> Wire:
    """Add the flags to SATURATIONS.

    The result is high until they are counted, and the adders run only then.
    """
    flags = list(itertools.chain(*clipped))
    latency = max(1, math.ceil(index_bits(len(flags)) / index_bits(_TERMS_PER_STAGE)))
    word = label("clipped_flags", join(_in_whole_groups(flags)))
    fresh = clock.register("clipped_fresh", updating, reset=0)
    stages = pyrtl.Register(latency + 1, "clipped_stages")
    counting = label("saturations_pending", fresh | ~equals(stages, 0))
    any_clipped = label("any_clipped", fresh & ~equals(word, 0))
    clock.when(counting).load(stages, join([any_clipped, stages[:-1]]), reset=0)
    moving = clock.when(counting).when(label("adding", any_clipped | ~equals(stages, 0)))
    counts = bits_of(word)
    for level in range(1, latency + 1):
        counts = _in_whole_groups(counts)
        groups = math.ceil(len(counts) / _TERMS_PER_STAGE)
        plus = functools.partial(
            add, bits=min(len(flags), _TERMS_PER_STAGE**level).bit_length(), signed=False
        )
        counts = moving.row(
            f"clipped_count{level}", [functools.reduce(plus, counts[n::groups]) for n in range(groups)]
        )
    csr.counter("SATURATIONS", moving.when(stages[latency - 1]), counts[0])
    return counting


def read_back(clock: Clock, slot: Wire, values: Grid, chosen: Grid) -> tuple[Wire, Wire]:
    """A pulse some cycles after `slot`, and the value that was chosen then; zero at other times."""
    pairs = zip(itertools.chain(*values), itertools.chain(*chosen), strict=True)
    words, levels = _in_whole_groups([value & resize(flag, len(value)) for value, flag in pairs]), 0
    label_row("masked", words)
    while not levels or len(words) > _TERMS_PER_STAGE:
        levels += 1
        groups = (words[first : first + _TERMS_PER_STAGE] for first in range(0, len(words), _TERMS_PER_STAGE))
        words = clock.row(f"read_stage{levels}", [or_of(group) for group in groups])
    done = label("weight_done", clock.delay("read_back", slot, levels, reset=0)[-1])
    return done, label("weight_word", or_of(words))


def _in_whole_groups(words: list[Wire]) -> list[Wire]:
    """Words that need several groups are padded with zeros, so that the HDL can loop over the groups."""
    missing = -len(words) % _TERMS_PER_STAGE if len(words) > _TERMS_PER_STAGE else 0
    return words + [words[0] & const(0, len(words[0])) for _ in range(missing)]
