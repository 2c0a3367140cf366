PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test contract lint wheel-check screenshots snapshots docs prices bench

demo: .venv/.run
	$(BIN)/agenttop demo

test: .venv/.dev
	$(BIN)/pytest -q -n auto

# A release of Claude Code, or `checked`. Set here, so that a shell's own $VERSION is not taken for one.
VERSION := latest
contract: .venv/.run
	$(BIN)/python -m contract --version "$(or $(VERSION),latest)" $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform linux -p contract
	$(BIN)/lint-imports
	$(BIN)/python scripts/doc_tables.py --check

docs: .venv/.dev
	$(BIN)/python scripts/doc_tables.py

prices: .venv/.dev
	$(BIN)/python scripts/prices.py

# Config folders to read in place of simulated ones. Set here, so that a desktop's own $SESSION is not taken for one.
SESSION :=
HISTORY :=
bench: .venv/.dev
	$(BIN)/python -m benchmarks.run $(ONLY) $(if $(SESSION),--session "$(SESSION)") $(if $(HISTORY),--history "$(HISTORY)")

wheel-check: .venv/.dev
	$(BIN)/python scripts/check_wheel.py

screenshots: .venv/.dev
	$(BIN)/python -m scripts.screenshots

# Accepts the screen as it is now: read the change before you commit it.
snapshots: .venv/.dev
	$(BIN)/pytest -q tests/tui/test_snapshots.py --snapshot-update

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/.run
