import os
import subprocess
import sys

PROGRAM = """
import numpy as np
from hwperceptron import CoreSpec, Exemplars
from hwperceptron.golden import Golden
spec = CoreSpec(1, input_format="u8/0")
print(Golden(spec).present(Exemplars.quantise(spec, np.full((100_000, 1), 200), 0)).z[-1, 0])
"""


def test_a_damaged_cache_is_rebuilt(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return float(subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment))

    assert run() == -200 * 200 - 1
    for suffix in ("nbc", "nbi"):
        (entry,) = tmp_path.rglob(f"*.{suffix}")
        entry.write_bytes(b"damaged")
        assert run() == -200 * 200 - 1
        assert entry.read_bytes() != b"damaged"
