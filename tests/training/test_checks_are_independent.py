"""The golden model takes nothing from the driver's encoding, and a run's weights come from the circuit."""

import numpy as np
import pytest

from hwperceptron import CoreSpec, MismatchError, train
from hwperceptron.cli.main import main
from hwperceptron.design import design, layer
from hwperceptron.golden import GoldenLayer
from hwperceptron.simulation.host import Host
from hwperceptron.spec import registers


@pytest.fixture(autouse=True)
def nothing_shared():
    """Circuits and register maps that hold a planted fault must serve no other test."""
    caches = design._shared_netlist, registers.register_map
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


def wrong_margin(patch):
    code = CoreSpec.margin_code
    patch.setattr(CoreSpec, "margin_code", lambda spec, margin: code(spec, margin) + 1)


def wrong_rate(patch):
    gain = CoreSpec.bias_gain.fget
    patch.setattr(CoreSpec, "bias_gain", property(lambda spec: 2 * gain(spec)))


def wrong_weight(patch):
    submit = Host._submit

    def flip_a_bit(host, addresses, writes, data, *more, meant=None):
        return submit(host, addresses, writes, data ^ isinstance(meant, np.ndarray), *more, meant=meant)

    patch.setattr(Host, "_submit", flip_a_bit)


def wrong_address(patch):
    address = registers.RegisterMap.weight_address
    patch.setattr(registers.RegisterMap, "weight_address", lambda map, i, *more: address(map, i ^ 1, *more))


@pytest.mark.parametrize("plant", [wrong_margin, wrong_rate, wrong_weight, wrong_address])
def test_a_fault_in_the_drivers_encoding_makes_run_exit_1(plant, monkeypatch, capsys):
    words = ["run", "and", "--margin", "2", "--weights", "1,3", "--threshold", "1"]
    plant(monkeypatch)
    assert main(words) == 1
    assert "golden model" in "".join(capsys.readouterr())


@pytest.mark.parametrize("keep", ["best", "last", "mean"])
def test_every_epochs_weights_were_read_from_the_circuit(keep, monkeypatch):
    read, seen = layer.stored_weights, []
    monkeypatch.setattr(layer, "stored_weights", lambda *given: seen.append(read(*given)) or seen[-1])
    run = train("xor", epochs=300, keep=keep)
    from_circuit = set(map(id, seen))
    assert len(run.history) == 300
    assert all(id(epoch.weights) in from_circuit for epoch in run.history)
    assert all(id(weights) in from_circuit for weights in run.stream.snapshots.values())


def test_a_weight_that_differs_in_the_circuit_ends_the_run(monkeypatch):
    read = layer.stored_weights

    def one_off(*given):
        weights = read(*given)
        weights.bias[...] += 1
        return weights

    monkeypatch.setattr(layer, "stored_weights", one_off)
    with pytest.raises(MismatchError, match="bias"):
        train("xor", epochs=3)


def test_a_counter_that_differs_ends_the_run(monkeypatch):
    count = GoldenLayer.count
    monkeypatch.setattr(
        GoldenLayer,
        "count",
        lambda self, name: count(self, name) + (name == "saturations" and count(self, "exemplars") > 4),
    )
    with pytest.raises(MismatchError, match="SATURATIONS"):
        train("xor", epochs=3, weight_format="s8/0", details=False)
