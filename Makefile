# Needs only Python 3.11 or later. The first target that you make sets up .venv.
PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11 python,\
	$(shell $(name) -c 'import sys; assert sys.version_info >= (3, 11); print("$(name)")' 2>/dev/null)))
BIN := .venv/bin

.PHONY: run test lint tools rtl

run: .venv/installed-test
	$(BIN)/hwperceptron run breast_cancer --out out

# The tests start Python hundreds of times, so it keeps its bytecode whatever the environment says.
# There is a worker for each core, so NumPy starts no threads of its own.
test: export PYTHONDONTWRITEBYTECODE =
test: export OMP_NUM_THREADS = 1
test: export OPENBLAS_NUM_THREADS = 1
test: .venv/installed-test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest -q -n auto --maxprocesses 8 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Every optional Python package, so that no test skips for want of one.
tools: .venv/installed-test .venv/installed-dev .venv/installed-board .venv/installed-dask

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later was not found; try: make PYTHON=/path/to/python"; exit 2; }
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".[$*]"
	touch $@
