# Needs only Python 3.11+ and make. uv is installed beside the checkout, and sets up the rest from uv.lock.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --frozen --quiet
# Without cached bytecode, each command that a test or a benchmark starts would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-seeds test-install lint lint-server bench

demo: $(UV)
	$(RUN) glossogen run veyru --config knobs_default round_count=3

test: $(UV)
	$(RUN) pytest --numprocesses auto --quiet

test-seeds: $(UV)
	$(RUN) pytest --numprocesses auto --quiet tests/scenarios/test_conformance.py -k team --seeds 50

test-install: $(UV)
	$(RUN) pytest --numprocesses auto --quiet tests/install_check.py

bench: $(UV)
	$(RUN) python -m benchmarks.runs

lint: lint-server
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

lint-server: $(UV)
	$(RUN) glossogen lint-prompts src

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
