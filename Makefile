# Each target sets up what it needs under .venv. None needs root.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet -c constraints.txt
# Tests on measured recordings run when HWRES_DATA names their folder: see docs/benchmarks.md.
MEASURED := $(if $(HWRES_DATA),,and not measured)
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto --dist worksteal

.PHONY: demo test slow lint dev bench clean

demo: .venv/installed
	$(BIN)/hwres demo -o build/demo

test: dev
	$(PYTEST) -m "not slow $(MEASURED)"

slow: dev
	$(PYTEST) -m "slow $(MEASURED)"

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dev: .venv/installed-dev

# sysidentpy asks for an older NumPy than ours, and runs with it all the same.
bench: dev
	$(PIP) -e ".[bench]"
	$(PIP) --no-deps sysidentpy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e ".[dev]"
	touch $@ .venv/installed

clean:
	rm -rf .venv build dist
