import pytest

from hwperceptron.engines import ENGINES

PROGRAMS = {"icarus": ("iverilog", "vvp"), "verilator": ("verilator", "make"), "ghdl": ("ghdl",)}


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """An empty cache, in place of the one that the tests share."""
    monkeypatch.setenv("HWPERCEPTRON_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(params=ENGINES)
def engine_name(request, need):
    need(*PROGRAMS.get(request.param, ()))
    return request.param
