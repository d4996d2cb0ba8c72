"""Results of later exemplars may leave the core before the response to a host access does."""

import numpy as np
import pytest
import simpy

from hwperceptron.conformance import CheckedDevice
from hwperceptron.packets import pack
from hwperceptron.simulation import Traffic
from hwperceptron.spec import REFERENCE_CORES
from hwperceptron.values import Exemplars


@pytest.mark.parametrize("writes", [False, True])
def test_a_slow_response_is_judged_at_the_moment_of_its_access(writes):
    spec, random, env = REFERENCE_CORES["gate"], np.random.default_rng(0), simpy.Environment()
    exemplars = Exemplars.quantise(spec, random.integers(2, size=(150, 2)), random.integers(2, size=150))
    with CheckedDevice(env, spec, traffic=Traffic(host_pauses=0.95), burst=1) as device:
        accessed = device.host.access([device.host.map.bias_address()] * 8, writes, 7)
        env.run(device.send(pack(spec, exemplars)) & accessed)
        env.run(device.check_state())
        assert device.scoreboard.checked == 150
