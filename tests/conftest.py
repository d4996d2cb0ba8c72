import gc
import importlib.util
import os
import shutil

import pytest


def pytest_configure(config):
    """Keep compiled netlists out of the user's own cache."""
    if hasattr(config, "cache"):
        os.environ.setdefault("HWPERCEPTRON_CACHE", str(config.cache.mkdir("compiled")))


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """No test cuts the power. Commands that run in their own process still sync their files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)  # which also refuses a closed file
        yield


def pytest_collection_finish():
    """Imported modules and cached netlists are millions of objects: search them for cycles seldom."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 30)


@pytest.fixture(scope="session")
def need():
    """Ask for programs or a module: one that is missing fails in CI and skips the test elsewhere."""

    def check(*programs, module=None):
        missing = [program for program in programs if not shutil.which(program)]
        if module and not importlib.util.find_spec(module):
            missing.append(module)
        if missing:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"{', '.join(missing)} is not installed")

    return check
