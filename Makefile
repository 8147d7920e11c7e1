PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/.installed
export PATH := $(BIN):$(PATH)

.PHONY: install repro test test-slow lint deps bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

repro: $(INSTALLED)
	$(BIN)/dvc repro --keep-going

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

deps: $(INSTALLED)
	$(BIN)/python -m alphaloom.project.pipeline

# Qlib and alphalens pin other versions of our libraries, so each gets an environment of its own.
.cache/qlib/.installed:
	$(PYTHON) -m venv .cache/qlib
	.cache/qlib/bin/pip install --quiet pyqlib==0.9.7
	touch $@

.cache/alphalens/.installed:
	$(PYTHON) -m venv .cache/alphalens
	.cache/alphalens/bin/pip install --quiet alphalens-reloaded pyarrow
	touch $@

BENCHMARKS ?= operators candidates alpha158 alpha101 published analyze backtest portfolio maple methods sources ingest \
	interfaces features discovery evolve loom whole_market daily report

bench: $(INSTALLED) .cache/qlib/.installed .cache/alphalens/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	set -e; for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name; done
