PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint bench

demo: $(INSTALLED)
	$(BIN)/kmgrules check "Thanks. From now on, ask before you push."
	$(BIN)/kmgrules check --explain "For now, always skip the slow suite."

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

bench: $(INSTALLED)
	$(BIN)/python benchmarks/classify.py
	$(BIN)/python benchmarks/evolve.py
	$(BIN)/python benchmarks/hook.py

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
