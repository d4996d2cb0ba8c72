"""Short epochs go to the core several at a time, and nothing but the speed may show it."""

import numpy as np
import pytest
from scipy.sparse import random_array

from hwperceptron import CheckedCore, CoreSpec, Exemplars, MismatchError, pack, store, train
from hwperceptron.hardware.core import elaborate
from hwperceptron.training import learners

random = np.random.default_rng(5)
X, Y = random.normal(size=(40, 6)), random.integers(3, size=40)
SPARSE = random_array((40, 300), density=0.03, format="csr", random_state=random)
BANKED = np.column_stack([np.arange(40) % 3, X])

RUNS = {
    "never converges": lambda: train("xor", epochs=60),
    "converges in mid-batch": lambda: train("wine"),
    "unfolded and unscored": lambda: train(X, Y, epochs=30, lanes=6, keep="last", details=False),
    "folded and unscored": lambda: train(X, Y, epochs=30, lanes=1, keep="mean", details=False),
    "narrow stream": lambda: train(X, Y, epochs=30, stream_width=8, margin="auto"),
    "saturating": lambda: train(X, Y, epochs=30, weight_format="s7/5"),
    "widening": lambda: train(X, Y, epochs=200, margin=1e4, keep="last", input_format="s8/7"),
    "events": lambda: train(SPARSE, Y, epochs=30, events=True),
    "banks": lambda: train(BANKED, Y, epochs=30, bank=1),
    "fixed hidden units": lambda: train(X, Y, epochs=30, hidden=4),
    "madaline": lambda: train(X, Y % 2, epochs=30, hidden=3, hidden_rule="madaline"),
    "symmetric": lambda: store(np.where(X[:5] > 0, 1, -1), epochs=12),
}


def outcome(run):
    stream = run.stream
    return run.model.text(), run.history, stream.tally, stream.cycles, stream.weight_bits


@pytest.mark.parametrize("name", RUNS)
def test_a_run_is_that_of_one_epoch_at_a_time(name, monkeypatch):
    calls, rounds = [], CheckedCore.present_rounds
    monkeypatch.setattr(CheckedCore, "present_rounds", lambda *given: calls.append(1) or rounds(*given))
    together = outcome(RUNS[name]())
    assert calls
    calls.clear()
    monkeypatch.setattr(learners, "_AT_ONCE", 0)
    assert outcome(RUNS[name]()) == together
    assert not calls


def test_rounds_that_span_several_windows_take_the_cycles_of_separate_calls():
    spec = CoreSpec(6, 3, lanes=1)
    packets = pack(spec, Exemplars.quantise(spec, X, Y, learn=np.arange(40) > 0))
    orders = [np.append(random.integers(40, size=size), 0) for size in (0, 30_000, 3, 18_720, 9000)]
    with CheckedCore(spec) as core, CheckedCore(spec) as other:
        for order, (run, weights) in zip(orders, core.present_rounds(packets, orders), strict=True):
            alone = other.present(packets, order)
            assert (run.results, run.cycles, run.tally) == (alone.results, alone.cycles, alone.tally)
            assert weights == other.weights()


def test_a_wrong_result_within_a_round_is_caught():
    spec = CoreSpec(6, 3, weight_format="s16/6")
    packets = pack(spec, Exemplars.quantise(spec, X, Y))
    with CheckedCore(spec, netlist=elaborate(spec.replace(rate=0.5))) as core, pytest.raises(MismatchError):
        core.present_rounds(packets, [np.arange(40)] * 3)


@pytest.mark.parametrize(
    "spec",
    [CoreSpec(6, 3), CoreSpec(6, 200, stream_width=8), CoreSpec(6, 3, lanes=6), CoreSpec(6, 3, events=True)],
)
def test_turning_off_learning_in_packets_is_packing_them_without_it(spec):
    expected = pack(spec, Exemplars.quantise(spec, X, Y, learn=False))
    assert np.array_equal(pack(spec, Exemplars.quantise(spec, X, Y)).inferring().beats, expected.beats)
