PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: install install-dev demo test test-slow lint format protos bench triton
.DEFAULT_GOAL := install

install: .venv/.installed

# Adds torch (several gigabytes), the Triton client, and the test and lint tools.
install-dev: .venv/.installed-dev

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "facegauge needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'
	$(PIP) --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(PIP) --no-compile --editable '.[torch,triton]' --group test --group lint
	touch $@

.venv/.installed-bench: .venv/.installed-dev
	$(PIP) --group bench
	$(PIP) --group bench-runtimes --no-deps
	touch $@

demo: install
	$(BIN)/facegauge demo --out out/demo

# One process for each core, so each keeps its numerical libraries to one thread.
test: install-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 8 --dist loadfile

test-slow: install-dev
	$(BIN)/pytest --quiet -m slow

lint: install-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/python scripts/generate_stubs.py --check

format: install-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

protos: install-dev
	$(BIN)/python scripts/generate_stubs.py

# TOPICS picks some of benchmarks/bench_*.py, as in `make bench TOPICS=scorer`.
bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks $(TOPICS)

# A real Triton server for the tests, which skip without it.
triton: install
	scripts/setup_triton.sh

-include deploy.mk
