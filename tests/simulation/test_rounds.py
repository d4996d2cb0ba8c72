"""Epochs that go in together give what they give one by one."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from hwperceptron import CoreSpec, MismatchError, train
from hwperceptron.conformance import Runner
from hwperceptron.design import Design
from hwperceptron.packets import pack
from hwperceptron.simulation import sizing
from hwperceptron.values import Exemplars

ROWS = 300
random = np.random.default_rng(0)
X, Y = random.integers(-60, 60, (ROWS, 12)) / 32, random.integers(2, size=ROWS)
CORES = {
    "a row a cycle": CoreSpec(12, lanes=12),
    "folded": CoreSpec(12, lanes=5, margin=3),
    "overlapped updates": CoreSpec(12, lanes=1),
    "three units": CoreSpec(12, 3, lanes=4),
    "events": CoreSpec(12, events=True),
}


def packets_for(spec):
    x = csr_array((X > 0.5).astype(float)) if spec.events else X
    return pack(spec, Exemplars.quantise(spec, x, Y))


def some_rounds():
    random = np.random.default_rng(1)
    return [random.permutation(ROWS)[:count] for count in (ROWS, 1, 77, ROWS)]


@pytest.mark.parametrize("name", CORES)
@pytest.mark.parametrize("cramped", [False, True], ids=["one window", "many windows and bursts"])
def test_rounds_give_the_results_cycles_and_weights_of_separate_transfers(name, cramped, monkeypatch):
    design, packets = Design.of(CORES[name]), packets_for(CORES[name])
    with Runner(design) as alone:
        expected = [(alone.present(packets, order), alone.weights()) for order in some_rounds()]
    if cramped:
        monkeypatch.setattr(sizing, "_WINDOW_BYTES", 512)
    with Runner(design, burst=101 if cramped else None) as together:
        rounds = together.present_rounds(packets, some_rounds())
        together.check_registers()
    for (done, weights), (wanted, wanted_weights) in zip(rounds, expected, strict=True):
        assert done.results == wanted.results
        assert done.result_cycles.tolist() == wanted.result_cycles.tolist()
        assert (done.cycles, done.updates, done.mistakes) == (wanted.cycles, wanted.updates, wanted.mistakes)
        assert weights == wanted_weights
    assert sum(done.updates for done, _ in rounds) > 100


def test_a_wrong_weight_after_one_round_is_caught_and_placed(monkeypatch):
    design = Design.of(CORES["folded"])
    read, reads = type(design.layer).stored_weights, []

    def second_is_wrong(layer, engine):
        reads.append(read(layer, engine))
        reads[-1].bias[...] += len(reads) == 2
        return reads[-1]

    with Runner(design) as runner:
        monkeypatch.setattr(type(design.layer), "stored_weights", second_is_wrong)
        with pytest.raises(MismatchError, match=f"after exemplar {ROWS}"):
            runner.present_rounds(packets_for(design.spec), some_rounds())


@pytest.mark.parametrize("options", [{}, {"keep": "best"}, {"balance": True, "lanes": 3}, {"keep": "mean"}])
@pytest.mark.parametrize("separable", [False, True])
def test_a_run_is_the_same_with_its_epochs_one_by_one(options, separable, monkeypatch):
    """One that converges has run epochs beyond its last, which must leave no mark."""
    clear = np.abs(X[:, 0] - X[:, 1]) > 0.1
    x, y = (X[clear], X[clear, 0] > X[clear, 1]) if separable else (X, Y)

    def run():
        done = train(x, y, scale="none", input_format="s8/5", margin=None, epochs=40, **options)
        stream, history = done.stream, [(*epoch[:4], epoch.weights.w.tolist()) for epoch in done.history]
        counts = stream.cycles, stream.exemplars, stream.updates, stream.weight_bits
        return done.state.converged, counts, history, done.model.predict(X).tolist()

    present, calls = Runner.present_rounds, []
    monkeypatch.setattr(Runner, "present_rounds", lambda *a, **k: calls.append(a) or present(*a, **k))
    together = run()
    assert calls and together[0] == separable
    calls.clear()
    monkeypatch.setattr(Runner, "rows_in_rounds", 0)
    assert run() == together and not calls
