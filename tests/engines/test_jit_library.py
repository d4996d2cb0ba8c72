import subprocess
import sys

PROGRAM = r"""
import gc
from hwperceptron.engines.jit import native
code = native.object_code("define i64 @one() {\nret i64 1\n}")
for _ in range(10):
    cycle = [native.Library(code)]
    cycle.append(cycle)
    del cycle
    gc.collect()
"""


def test_code_that_only_a_reference_cycle_holds_is_freed_without_a_crash():
    """As is that of a finished simulation, once many newer designs have run."""
    assert subprocess.run([sys.executable, "-c", PROGRAM], check=False).returncode == 0
