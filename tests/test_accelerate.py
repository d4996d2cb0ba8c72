import os
import subprocess
import sys

from hwperceptron._support.cache import cached

PROGRAM = """
from hwperceptron._support.accelerate import fastest
def square(number):
    return number * number
def total(term, count):
    return term(count) + term(count + 1)
print(fastest(total, square, seconds=60)(3))
"""


def test_a_damaged_cache_is_rebuilt(tmp_path):
    def run():
        environment = os.environ | {"HWPERCEPTRON_CACHE": str(tmp_path)}
        return float(subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment))

    assert run() == 25
    for suffix in ("nbc", "nbi"):
        (entry,) = tmp_path.rglob(f"*.{suffix}")
        entry.write_bytes(b"damaged")
        assert run() == 25
        assert entry.read_bytes() != b"damaged"


def test_cached_machine_code_is_private_whatever_the_umask(tmp_path):
    cache = tmp_path / "cache"
    program = PROGRAM + "import hwperceptron; hwperceptron.train('and')"
    environment = os.environ | {"HWPERCEPTRON_CACHE": str(cache)}
    subprocess.run([sys.executable, "-c", program], env=environment, umask=0o002, check=True)
    entries = [cache, *cache.rglob("*")]
    assert {".hwpcache", ".nbc", ".nbi"} <= {path.suffix for path in entries}
    assert [path for path in entries if path.stat().st_mode & 0o077] == []


def test_entries_that_others_could_have_changed_are_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("HWPERCEPTRON_CACHE", str(tmp_path))
    assert cached("kind", ["key"], lambda: b"first") == cached("kind", ["key"], lambda: b"second")
    (tmp_path / "kind").chmod(0o775)
    assert cached("kind", ["key"], lambda: b"third") == b"third"
    assert (tmp_path / "kind").stat().st_mode & 0o077 == 0
