# Needs only Python 3.11+ and make. uv is installed beside the checkout, and sets up the rest from uv.lock.
PYTHON ?= python3
UV := .tools/bin/uv
BENCHMARKS ?= runs environment text_sent sweep_concurrency analyze_many_runs server gym_bus gym_compare gym_search rules_judges
RUN := $(UV) run --frozen --quiet
# Without cached bytecode, each command that a test or a benchmark starts would compile its libraries again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-slow test-seeds test-install test-live lint lint-server bench

demo: $(UV)
	$(RUN) glossogen run veyru --config knobs_default round_count=3
	@echo; echo "That team was built in. Two language models played this run, and invented their own code:"; echo
	$(RUN) glossogen dictionary examples/runs/veyru/1798215598

test: $(UV)
	$(RUN) pytest --numprocesses auto --quiet -m "not slow"

# For use while editing. Add what you are working on, as in `make test-quick ALSO=tests/gym`.
test-quick: $(UV)
	$(RUN) pytest --numprocesses auto --quiet -m "not slow" $(addprefix tests/,engine authoring journal environment cli) $(ALSO)

test-slow: $(UV)
	$(RUN) pytest --numprocesses auto --quiet -m slow

test-seeds: $(UV)
	$(RUN) pytest --numprocesses auto --quiet tests/scenarios/test_conformance.py -k team --seeds 50

test-install: $(UV)
	$(RUN) pytest --numprocesses auto --quiet tests/install_check.py

# It calls real providers and costs money, so CI never runs it.
test-live: $(UV)
	$(RUN) pytest --quiet -rs tests/live_check.py

bench: $(UV)
	for name in $(BENCHMARKS); do $(RUN) python -m benchmarks.$$name || exit; done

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
